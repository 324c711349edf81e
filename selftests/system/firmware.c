// SPDX-License-Identifier: GPL-2.0
/* What firmware does on Intel, and what it or an earlier kernel leaves in the registers. */
#include "reload.h"

#define MSR_DEBUGCTL		0x1d9
#define MSR_CAPABILITIES	0x345
#define MSR_FIXED_CTRL		0x38d
#define MSR_CFG_B(n)		(0x1902 + 4 * (n))
#define MSR_FIXED_CFG_B(n)	(0x1982 + 4 * (n))

/* Fixed counters 1 and 2 count in both modes, and do not interrupt. */
#define TWO_LEFT_RUNNING	0x330
#define SMI_BRANCHES		(1ULL << 40)

static void poke_everywhere(uint32_t msr, uint64_t value)
{
	for (int cpu = cpu_count() - 1; cpu >= 0; cpu--) {
		cpu_move(cpu);
		must(emu_poke(msr, value), "cannot set MSR %#x", msr);
	}
}

static uint64_t work_cycles(const struct work *work, bool children)
{
	return EMU_CYCLES * work_instructions(work, children);
}

static uint64_t work_ref_cycles(const struct work *work, bool children)
{
	return work_instructions(work, children) +
	       EMU_REF_CYCLES_PER_BRANCH * work_branches(work, children);
}

TEST(fixed_counters_that_were_left_running_are_used)
{
	REQUIRE_RELOADABLE();
	REQUIRE_PROFILE("skylake");
	module_unload();
	poke_everywhere(MSR_FIXED_CTRL, TWO_LEFT_RUNNING);
	module_load();
	EXPECT_EQ(pmu.fit + 1, full_group_is_exact("cycles", work_cycles));
	EXPECT_EQ(1, full_group_is_exact("ref-cycles", work_ref_cycles));
}

/* Any overflow would reload every counter, which spoils the meter's counting event. */
TEST(auto_counter_reload_is_switched_off)
{
	REQUIRE_EMULATOR();
	REQUIRE_LAZYPMU("trusts CFG_B to be zero at boot");
	REQUIRE(hw.version >= 6, "needs Intel's version 6");
	for (int n = 0; n < hw.general; n++)
		poke_everywhere(MSR_CFG_B(n), UINT64_MAX);
	for (int n = 0; n < hw.fixed; n++)
		poke_everywhere(MSR_FIXED_CFG_B(n), UINT64_MAX);
	driver_works(&pmu);
}

TEST(system_management_mode_is_not_counted)
{
	struct perf_event_attr attr = event_attr("branches");
	int fd;

	REQUIRE_EMULATOR();
	REQUIRE(peek(MSR_CAPABILITIES), "needs Intel with PERF_CAPABILITIES");
	/* This is its value at boot, if the built-in driver is not there to set it. */
	if (pmu.sole)
		poke_everywhere(MSR_DEBUGCTL, 0);
	attr.exclude_kernel = 0;
	attr.disabled = 0;
	fd = event_open(&attr);
	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		cpu_move(cpu);
		ASSERT_TRUE(emu_fault(EMU_FAULT_SMI, SMI_BRANCHES));
	}
	EXPECT_RANGE(1, SMI_BRANCHES - 1, event_count(fd));
}

PMU_TEST_MAIN
