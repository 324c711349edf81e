// SPDX-License-Identifier: GPL-2.0
/* Whoever used a counter before, the next event counts as on a PMU fresh from reset. */
#include "test.h"

/* Each is the event under test but for one setting, which a driver might fail to undo. */
static const struct predecessor {
	const char *items, *format;
	bool kernel_only;
	uint64_t period;
} predecessors[] = {
	{ "branches", .kernel_only = true },
	{ "instructions", .kernel_only = true },
	{ "branches", .period = 100003 },
	{ "instructions", .period = 100003 },
	{ "branch-misses" },
	{ "branches,cmask=2", "format/cmask" },
	{ "branches,cmask=1,inv", "format/inv" },
	{ "instructions,cmask=1,edge", "format/edge" },
};

static bool make_rival(const struct predecessor *before, struct rival *rival)
{
	if (before->format && !pmu_has(before->format))
		return false;
	context("after %s%s%s", before->items, before->kernel_only ? " in kernel mode" : "",
		before->period ? ", sampling" : "");
	*rival = rival_new(before->items, 150000);
	rival->attr.exclude_user = before->kernel_only;
	rival->attr.exclude_kernel = !before->kernel_only;
	rival->attr.sample_period = before->period;
	return true;
}

/* As work_check(), on every counter. No interrupt may come of it either. */
static void check_every_counter(struct work *work)
{
	struct perf_event_attr attr = event_attr("branches");
	uint32_t interrupts = emu_present() ? emu_read_interrupts().delivered : 0;
	int fds[MAX_COUNTERS];

	events_open(fds, pmu.fit, &attr);
	work_run(work);
	for (int i = 0; i < pmu.fit; i++)
		must_count("the branch count", event_count(fds[i]), work_branches(work, false));
	events_close(fds, pmu.fit);
	work_check(work, false);
	must(!emu_present() || work->nr_calls > 1 || emu_read_interrupts().delivered == interrupts,
	     "a counting event interrupted");
}

TEST(after_events_that_were_closed)
{
	struct work work = work_spin(300000);
	struct rival rival;

	REQUIRE_ROOT();
	pmu_bind();
	counters_hold();
	for (int i = 0; i < ARRAY_SIZE(predecessors); i++) {
		if (!make_rival(&predecessors[i], &rival))
			continue;
		rival_turn(&rival);
		rival_close(&rival);
		check_every_counter(&work);
	}
}

TEST(after_another_task)
{
	struct rival rival;

	REQUIRE_ROOT();
	pmu_bind();
	for (int i = 0; i < ARRAY_SIZE(predecessors); i++) {
		struct work work = work_new(3, 1000);
		struct pingpong pp;

		if (!make_rival(&predecessors[i], &rival))
			continue;
		rival_start(&rival, &pp);
		pingpong_script(&pp, &work, false);
		check_every_counter(&work);
		pingpong_stop(&pp);
	}
}

TEST(after_the_builtin_driver)
{
	struct work work = work_spin(300000);
	struct pmu ours = pmu, builtin;
	struct rival rival;

	REQUIRE_ROOT();
	REQUIRE_SHARED();
	builtin = pmu_builtin();
	for (int i = 0; i < ARRAY_SIZE(predecessors); i++) {
		pmu = i % 2 ? ours : builtin;
		if (!make_rival(&predecessors[i], &rival))
			continue;
		rival_turn(&rival);
		rival_close(&rival);
		/* Each driver in turn gets the counters from the other. */
		pmu = i % 2 ? builtin : ours;
		/* That driver loads a Pentium 4 counter with the period of its previous event. */
		if (pmu.lazy || !hw.p4)
			check_every_counter(&work);
	}
}

TEST(after_junk_from_firmware)
{
	struct work work = work_spin(1000);

	REQUIRE_EMULATOR();
	REQUIRE_LAZY("trusts registers that it wrote before it went idle");
	work_check(&work, false);
	ASSERT_TRUE(emu_fault(EMU_FAULT_SCRAMBLE, 0));
	check_every_counter(&work);
}

/* The other way round: the settings that must not be inherited do work when asked for. */
TEST(counter_mask_invert_and_edge)
{
	struct work work = work_new(3, 1000);
	int others, edges;

	REQUIRE_EMULATOR();
	REQUIRE(pmu_has("format/cmask"), "%s has no counter mask", pmu.name);
	pmu_bind();
	work_sleep(&work);
	work_check(&work, false);
	others = counter_open("branches,cmask=1,inv");
	edges = counter_open("instructions,cmask=1,edge");
	work_run(&work);
	EXPECT_COUNT(work_instructions(&work, false) - work_branches(&work, false),
		     event_count(others));
	EXPECT_COUNT(work_branches(&work, false), event_count(edges));
}

/* One register holds the filters of all the fixed counters. */
TEST(fixed_counters_keep_their_own_filters)
{
	struct perf_event_attr attr = event_attr("cycles");
	struct work work = work_new(3, 1000000);
	int instructions, cycles;

	REQUIRE_ROOT();
	REQUIRE(hw.fixed > 1, "this CPU has no fixed counters");
	attr.exclude_user = 1;
	attr.exclude_kernel = 0;
	attr.disabled = 0;
	cycles = event_open(&attr);
	instructions = counter_open("instructions");
	work_gate(&work, instructions);
	work_call(&work, SYS_ioctl, cycles, PERF_EVENT_IOC_DISABLE, 0);
	work_call(&work, SYS_ioctl, cycles, PERF_EVENT_IOC_ENABLE, 0);
	work_run(&work);
	EXPECT_COUNT(work_instructions(&work, false), event_count(instructions));
	EXPECT_GT(event_count(cycles), 0);
}

PMU_TEST_MAIN
