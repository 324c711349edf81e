// SPDX-License-Identifier: GPL-2.0
/* A counter that no event uses is soon stopped, and one that has not moved is not read again. */
#include "test.h"
#include "budget.h"
#include "system.h"

#define PATIENCE_NS	(10 * 1000000000ULL)
#define TRIES		50

static void require_lazy(struct __test_metadata *_metadata)
{
	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	REQUIRE_LAZY("stops each counter at once");
	policy_select(0);
}

static uint32_t counter_msr(int n)
{
	return hw.amd ? selector_msr(&hw, n) + (hw.general > 4 ? 1 : 4) : 0xc1 + n;
}

/* A running counter would count this function's own branches. */
static bool counters_are_zero(void)
{
	uint64_t any = 0;

	for (int n = 0; n < hw.general; n++)
		any |= peek(counter_msr(n));
	return !any;
}

static void count_a_while(void *work)
{
	static int fd = -1, runs;

	if (fd < 0)
		fd = counter_open("branches");
	work_run(work);
	must_count("the count", event_count(fd), ++runs * work_branches(work, false));
}

TEST(idle_counter_is_stopped_and_its_event_counts_on)
{
	struct work work = work_spin(5000);
	struct pingpong pp;

	require_lazy(_metadata);
	pingpong_start(&pp, count_a_while, &work);
	for (int turn = 0; turn < 3; turn++) {
		uint64_t start = now_ns();

		pingpong_rounds(&pp, 2);
		while (!counters_are_zero() && now_ns() - start < PATIENCE_NS)
			spin(1000);
		EXPECT_TRUE(counters_are_zero());
	}
	pingpong_stop(&pp);
}

TEST(no_baseline_is_read_after_idle)
{
	struct perf_event_attr attr = event_attr("branches");
	uint32_t least = UINT32_MAX;
	int fds[2];

	require_lazy(_metadata);
	attr.disabled = 0;
	events_open(fds, ARRAY_SIZE(fds), &attr);
	for (int i = 0; i < TRIES; i++) {
		uint32_t before = emu_read_totals().rdpmcs;

		usleep(1000);
		least = MIN(least, emu_read_totals().rdpmcs - before ?: UINT32_MAX);
	}
	EXPECT_EQ(ARRAY_SIZE(fds), least);
}

TEST(no_baseline_is_read_when_an_event_takes_a_counter_over)
{
	const struct budget_row *row = &budget_rows[ROW_SAME_FOUR];

	require_lazy(_metadata);
	EXPECT_EQ((row->a + row->b) * BUDGET_ROUNDS, budget_measure(&pmu, row).reads);
}

PMU_TEST_MAIN
