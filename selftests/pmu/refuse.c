// SPDX-License-Identifier: GPL-2.0
/* What cannot work is refused at open, with the errno that perf expects, and leaves nothing. */
#include "test.h"

#define LONG_PERIOD	1000003

static bool bits_refused(int first, int last)
{
	bool refused = true;

	for (int bit = first; bit <= last; bit++) {
		struct perf_event_attr attr = event_attr("branches");

		attr.type = pmu.type;
		attr.config |= 1ULL << bit;
		refused &= event_error(&attr) == EINVAL;
	}
	return refused;
}

TEST(reserved_config_bits)
{
	counters_hold();
	EXPECT_UNLESS_BUILTIN(hw.p4 ? bits_refused(10, 11) : bits_refused(48, 63),
			      "drops reserved bits silently");
	/* The guest and host bits, 40 and 41, are ignored like the other filters. */
	if (hw.amd)
		EXPECT_TRUE(bits_refused(36, 39) && bits_refused(42, 47) &&
			    bits_refused(19, 19) && bits_refused(21, 21));
}

TEST(one_event_too_many_for_a_group)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_spin(1000);
	int fds[MAX_COUNTERS];

	pmu_bind();
	if (!hw.p4 && !hw.force_abort)
		EXPECT_EQ(hw.general, pmu.fit);
	group_open(fds, pmu.fit, &attr);
	attr.disabled = 0;
	EXPECT_EQ(-EINVAL, event_try(&attr, 0, pmu.cpu, fds[0]));

	work_gate(&work, fds[0]);
	work_run(&work);
	for (int i = 0; i < pmu.fit; i++)
		EXPECT_COUNT(work_branches(&work, false), event_count(fds[i]));
}

/* ENABLE does not ask the driver, so they would make a group that can never run. */
TEST(disabled_members_count_towards_a_full_group)
{
	struct perf_event_attr attr = event_attr("branches");
	int leader;

	pmu_bind();
	leader = event_open(&attr);
	for (int i = 1; i < pmu.fit; i++)
		event_open_at(&attr, 0, pmu.cpu, leader);
	EXPECT_UNLESS_BUILTIN(event_try(&attr, 0, pmu.cpu, leader) == -EINVAL,
			      "checks enabled members only");
}

TEST(precise_sampling)
{
	struct perf_event_attr attr = sampling_attr("instructions", LONG_PERIOD);

	REQUIRE(emu_present() && !emulates_ice_lake(), "needs an emulated CPU without PEBS");
	for (int level = 1; level <= 3; level++) {
		attr.precise_ip = level;
		EXPECT_UNLESS_BUILTIN(event_error(&attr) == EOPNOTSUPP, "has precise sampling");
	}
}

TEST(branch_stacks)
{
	struct perf_event_attr attr = sampling_attr("branches", LONG_PERIOD);

	REQUIRE(emu_present() && !emulates_lbr(), "needs an emulated CPU without LBR");
	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	EXPECT_UNLESS_BUILTIN(event_error(&attr) == EOPNOTSUPP, "takes branch stacks");
}

/* perf's core offers an event that nobody owns to every PMU, and stops at any other error. */
TEST(types_of_other_pmus)
{
	struct perf_event_attr attr = event_attr("branches");

	attr.type = 0x7fff;
	EXPECT_EQ(ENOENT, event_error(&attr));
	attr = software_attr(PERF_COUNT_SW_MAX + 100);
	attr.exclude_kernel = 1;
	EXPECT_EQ(ENOENT, event_error(&attr));
}

TEST(generic_events_that_do_not_exist)
{
	struct perf_event_attr hardware = generic_attr(PERF_TYPE_HARDWARE, 0xff);
	struct perf_event_attr cache = generic_attr(PERF_TYPE_HW_CACHE, 0xff);

	REQUIRE_GENERIC_ON_A_CPU();
	EXPECT_EQ(EINVAL, event_error(&hardware));
	EXPECT_EQ(EINVAL, event_error(&cache));
}

TEST(period_below_the_minimum)
{
	struct perf_event_attr attr = sampling_attr("branches", pmu.min_period);
	uint64_t period = pmu.min_period - 1;

	REQUIRE_LAZYPMU("states no minimum period");
	ASSERT_TRUE(in_range("caps/min_period", pmu.min_period, 1, 32));
	EXPECT_EQ(-1, ioctl(event_open(&attr), PERF_EVENT_IOC_PERIOD, &period));
	EXPECT_EQ(EINVAL, errno);
	attr.sample_period = period;
	EXPECT_EQ(period ? EINVAL : 0, event_error(&attr));
}

/* There is no guest here, so all that runs is the host. */
TEST(exclude_guest)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_spin(10000);
	int fd;

	attr.exclude_guest = 1;
	attr.exclude_hv = 1;
	fd = event_open(&attr);
	work_run(&work);
	EXPECT_COUNT(work_branches(&work, false), event_count(fd));
}

TEST(exclude_host)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_spin(10000);
	int fd;

	attr.exclude_host = 1;
	if (!pmu.builtin && !hw.amd && !hw.global_control) {
		EXPECT_EQ(EOPNOTSUPP, event_error(&attr));
		return;
	}
	fd = event_open(&attr);
	work_run(&work);
	EXPECT_UNLESS_BUILTIN(!event_count(fd), "ignores exclude_host without a global control");
}

TEST(the_driver_that_comes_second)
{
	struct perf_event_attr ours = event_attr("branches"), theirs;
	struct pmu builtin;
	int fd;

	REQUIRE_SHARED();
	REQUIRE(hw.version < 6, "on version 6 the kernel's reservation excludes nothing");
	builtin = pmu_builtin();
	theirs = event_attr_on(&builtin, "branches");

	fd = event_open(&ours);
	EXPECT_EQ(EBUSY, event_error(&theirs));
	close(fd);
	fd = event_open(&theirs);
	EXPECT_EQ(EBUSY, event_error(&ours));
	close(fd);

	/* A refusal must not keep the counters. */
	ours.precise_ip = 1;
	EXPECT_NE(0, event_error(&ours));
	EXPECT_EQ(0, event_error(&theirs));
}

PMU_TEST_MAIN
