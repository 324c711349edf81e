// SPDX-License-Identifier: GPL-2.0
/* How the families' overflow interrupts differ. */
#include <sys/syscall.h>

#include "test.h"

#define PERIOD		20011
#define SHORT_PERIOD	37
#define LVT_MASKED	_BITUL(16)
#define MSR_GLOBAL_CTRL	0x38f
#define MAX_TRIES	1000

/* Far later than any NMI on Intel, and well within what the built-in driver allows on AMD. */
#define LATE_NS		1000000
#define TOO_LATE_NS	10000000

/* Leaves in the emulator's log the accesses for one overflow, and for no switch. */
static void log_one_overflow(void)
{
	for (int try = 0; try < MAX_TRIES; try++) {
		long before = switches();
		uint32_t delivered = emu_read_interrupts().delivered;

		emu_log_start();
		spin(PERIOD);
		emu_log_stop();
		if (emu_read_interrupts().delivered == delivered + 1 && switches() == before)
			return;
	}
	must(false, "never had the CPU alone");
}

static bool is_reload(const struct emu_access *access)
{
	return (uint32_t)access->value >= (uint32_t)-PERIOD;
}

static bool is_restart(const struct emu_access *access)
{
	return access->address == MSR_GLOBAL_CTRL && access->value;
}

/* Moves *@index to the log's next write that is @wanted. Returns whether LVTPC was masked then. */
static bool masked_at(uint32_t *index, bool (*wanted)(const struct emu_access *))
{
	struct emu_access access;

	for (; emu_log_read(*index, &access); ++*index) {
		if (access.kind == EMU_WRMSR && wanted(&access))
			return emu_log_lvtpc(*index) & LVT_MASKED;
	}
	must(false, "the handler left out a write");
	return false;
}

/* In another order, these cores raise NMIs that nothing explains. */
TEST(the_interrupt_is_unmasked_when_the_core_needs_it)
{
	bool late = profile_is("haswell") || profile_is("skylake") || emulates_ice_lake() || hw.p4;
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct ring ring;

	REQUIRE_EMULATOR();
	REQUIRE(!hw.amd, "AMD does not mask the interrupt");
	ring_open(&ring, &attr);
	event_enable(ring.fd);
	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		bool atom = cpu_move(cpu) % 2 && hw.hybrid;
		uint32_t index = 0;

		log_one_overflow();
		EXPECT_EQ(late, masked_at(&index, is_reload));
		if (hw.global_control)
			EXPECT_EQ(late && !atom, masked_at(&index, is_restart));
		EXPECT_EQ(0, emu_read_interrupts().lvtpc & LVT_MASKED);
	}
}

/* The kernel would warn of an NMI that no handler claims. */
TEST(an_nmi_long_after_its_overflow_is_claimed)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	int klog = klog_open(), raised = 0;
	struct ring ring;

	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	REQUIRE(hw.amd, "only AMD's NMIs come so late");
	ring_open(&ring, &attr);
	for (int try = 0; try < MAX_TRIES && raised < 5; try++) {
		struct work work = work_spin(PERIOD);
		uint64_t start = now_ns(), end;

		work_run(&work);
		for (end = now_ns() + LATE_NS; now_ns() < end;)
			continue;
		if (ring_drain(&ring) && now_ns() - start < TOO_LATE_NS)
			raised += emu_fault(EMU_FAULT_SPURIOUS, 0);
		spin(100);
	}
	EXPECT_EQ(5, raised);
	EXPECT_EQ(0, klog_count(klog, "unknown reason"));
}

/*
 * A Pentium 4 interrupts one event after the overflow, and forgets to if the counter is stopped
 * in between. The period is a prime, so some toggle here comes at each point of it. Several
 * periods pass before the next toggle, which would otherwise find the overflow in time.
 * All the samples fit in what kernel.perf_event_max_sample_rate allows between two ticks.
 */
TEST(toggling_a_neighbour_loses_no_sample)
{
	struct perf_event_attr attr = sampling_attr("branches", SHORT_PERIOD);
	struct work work = work_new(SHORT_PERIOD, 3 * SHORT_PERIOD), longer;
	int neighbour = counter_open("instructions");
	uint64_t periods, samples;
	struct ring ring;

	REQUIRE_EMULATOR();
	REQUIRE_LAZYPMU("throttles so short a period");
	ring_open(&ring, &attr);
	work_call(&work, SYS_ioctl, neighbour, PERF_EVENT_IOC_ENABLE, 0);
	work_call(&work, SYS_ioctl, neighbour, PERF_EVENT_IOC_DISABLE, 0);
	work_gate(&work, ring.fd);
	longer = work;
	longer.rounds++;
	ASSERT_NE(0, (work_branches(&longer, false) - work_branches(&work, false)) % SHORT_PERIOD);
	work_run(&work);

	EXPECT_COUNT(work_branches(&work, false), event_count(ring.fd));
	periods = work_branches(&work, false) / SHORT_PERIOD;
	samples = ring_drain(&ring);
	/* The last interrupt may be yet to come, also where a counter has a minimum period. */
	EXPECT_RANGE(periods - (hw.p4 || pmu.min_period > 1), periods, samples);
	EXPECT_EQ(0, event_lost(ring.fd));
}

PMU_TEST_MAIN
