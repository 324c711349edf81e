// SPDX-License-Identifier: GPL-2.0
/* The topdown metrics divide a task's own slots, whatever runs between its turns. */
#include "test.h"

#define SLOTS_CONFIG	0x0400
#define METRIC_CONFIG	0x8000
#define LOST_SLOTS	(EMU_SLOTS - EMU_RETIRING_SLOTS)
#define SPINS		100000

enum { RETIRING, BAD_SPECULATION, FRONT_END, BACK_END, FIRST_LEVEL, FETCH_LATENCY = 6, METRICS = 8 };

struct topdown {
	int slots, metric[METRICS];
};

static struct perf_event_attr metric_attr(int n)
{
	return raw_attr(METRIC_CONFIG + (n << 8));
}

static struct topdown topdown_open(int metrics)
{
	struct perf_event_attr attr = raw_attr(SLOTS_CONFIG);
	struct topdown group = { event_open(&attr) };

	for (int n = 0; n < metrics; n++)
		group.metric[n] = event_join(group.slots, metric_attr(n));
	return group;
}

/* A share is rounded to a 255th, and the calls round the loop are not quite like it. */
static bool is_share(int fd, uint64_t expected, uint64_t slots)
{
	uint64_t slack = slots / 255;

	return in_range("a metric", event_count(fd) + slack, expected, expected + 2 * slack);
}

/* Of the three instructions of a spin, the branch is bound by the front end. */
static bool is_spin(const struct topdown *group, uint64_t instructions)
{
	uint64_t slots = instructions * EMU_SLOTS, turns = instructions / SPIN_LENGTH;

	return count_is("the slots", event_count(group->slots), slots) &&
	       is_share(group->metric[RETIRING], instructions * EMU_RETIRING_SLOTS, slots) &&
	       is_share(group->metric[BAD_SPECULATION], 0, slots) &&
	       is_share(group->metric[FRONT_END], turns * LOST_SLOTS, slots) &&
	       is_share(group->metric[BACK_END], 2 * turns * LOST_SLOTS, slots);
}

/* Most of its instructions are taken branches. */
static void rival_trails(void *unused)
{
	static struct topdown group;

	if (!group.slots) {
		group = topdown_open(FIRST_LEVEL);
		event_enable(group.slots);
	}
	trail(SPINS);
}

TEST(shares_are_the_tasks_own)
{
	REQUIRE_ICE_LAKE();
	pmu_bind();
	for_each_policy(policy) {
		struct work work = work_new(10, SPINS / 10);
		struct topdown group;
		struct pingpong pp;

		pingpong_start(&pp, rival_trails, NULL);
		pingpong_script(&pp, &work, false);
		work_sleep(&work);
		group = topdown_open(FIRST_LEVEL);
		work_gate(&work, group.slots);
		work_run(&work);
		EXPECT_TRUE(is_spin(&group, work_instructions(&work, false)));
		pingpong_stop(&pp);
		events_close(group.metric, FIRST_LEVEL);
		close(group.slots);
	}
}

/* One turn of the second phase is far too short to move a share of the whole by a 255th. */
TEST(short_turns_after_a_long_one_are_not_rounded_away)
{
	const int turns = 200, length = 2000;
	uint64_t slots, front_end;
	struct topdown group;

	REQUIRE_ICE_LAKE();
	REQUIRE_LAZY("writes the rounded shares back at each switch");
	pmu_bind();
	group = topdown_open(FIRST_LEVEL);
	event_enable(group.slots);
	spin(30 * SPINS);
	for (int turn = 0; turn < turns; turn++) {
		usleep(1);
		trail(length);
	}
	event_disable(group.slots);
	slots = event_count(group.slots);
	front_end = (30 * SPINS + turns * length * TRAIL_BRANCHES) * LOST_SLOTS;
	EXPECT_TRUE(is_share(group.metric[FRONT_END], front_end, slots));
}

TEST(a_running_group_can_be_read_at_any_time)
{
	uint64_t last = 0;
	struct topdown group;

	REQUIRE_ICE_LAKE();
	pmu_bind();
	group = topdown_open(FIRST_LEVEL);
	event_enable(group.slots);
	for (int i = 0; i < 20; i++) {
		uint64_t slots = SPINS * SPIN_LENGTH * EMU_SLOTS;

		spin(SPINS);
		EXPECT_TRUE(is_share(group.metric[FRONT_END], last + SPINS * LOST_SLOTS, 2 * slots));
		last = event_count(group.metric[FRONT_END]);
	}
}

TEST(a_metric_counts_only_while_it_is_enabled)
{
	struct topdown group;

	REQUIRE_ICE_LAKE();
	REQUIRE_LAZY("gives a metric the slots from before it was enabled");
	pmu_bind();
	group = topdown_open(FIRST_LEVEL);
	event_enable(group.slots);
	spin(SPINS);
	event_disable(group.metric[FRONT_END]);
	trail(SPINS);
	event_enable(group.metric[FRONT_END]);
	spin(SPINS);
	event_disable(group.slots);
	EXPECT_TRUE(is_share(group.metric[FRONT_END], 2 * SPINS * LOST_SLOTS,
			     event_count(group.slots)));
}

TEST(second_level)
{
	struct perf_event_attr attr = metric_attr(FETCH_LATENCY);
	struct work work = work_spin(SPINS);
	struct topdown group;

	REQUIRE_ICE_LAKE();
	pmu_bind();
	if (profile_is("icelake")) {
		EXPECT_UNLESS_BUILTIN(event_try(&attr, 0, -1, topdown_open(0).slots) == -EOPNOTSUPP,
				      "takes it for an ordinary event");
		return;
	}
	group = topdown_open(METRICS);
	work_gate(&work, group.slots);
	work_run(&work);
	EXPECT_TRUE(is_share(group.metric[FETCH_LATENCY], SPINS * LOST_SLOTS / 2,
			     event_count(group.slots)));
}

TEST(a_metric_needs_its_leader_and_cannot_sample)
{
	struct perf_event_attr attr = metric_attr(RETIRING);
	struct topdown group;

	REQUIRE_ICE_LAKE();
	pmu_bind();
	EXPECT_EQ(EINVAL, event_error(&attr));
	EXPECT_EQ(-EINVAL, event_try(&attr, 0, pmu.cpu, counter_open("cycles")));
	group = topdown_open(1);
	attr.sample_period = SPINS;
	EXPECT_EQ(-EINVAL, event_try(&attr, 0, pmu.cpu, group.slots));

	event_enable(group.slots);
	close(group.slots);
	EXPECT_TRUE(event_in_error(group.metric[RETIRING]));
}

PMU_TEST_MAIN
