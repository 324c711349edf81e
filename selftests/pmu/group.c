// SPDX-License-Identifier: GPL-2.0
/* A group is one interval: its members, software ones too, advance together or not at all. */
#include "test.h"

#define FAULTS		64
/* Kernel-mode branches between starting two counters, where no register starts both. */
#define SKEW_PER_SWITCH	400

enum { SWITCHES, MIGRATIONS, PAGE_FAULTS, TASK_CLOCK, NR_SOFTWARE };

static const uint64_t software_events[NR_SOFTWARE] = {
	PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_PAGE_FAULTS,
	PERF_COUNT_SW_TASK_CLOCK,
};

struct mixed_group {
	int leader, hardware[MAX_COUNTERS], software[NR_SOFTWARE];
};

static void open_mixed(struct mixed_group *group, int nr_hardware, bool software_leads)
{
	struct perf_event_attr branches = event_attr("branches");
	struct perf_event_attr first = software_attr(software_events[0]);

	group->leader = event_open(software_leads ? &first : &branches);
	for (int i = 0; i < NR_SOFTWARE; i++)
		group->software[i] = software_leads && !i ? group->leader :
			event_join(group->leader, software_attr(software_events[i]));
	for (int i = 0; i < nr_hardware; i++)
		group->hardware[i] = !software_leads && !i ? group->leader :
			event_join(group->leader, branches);
}

/* Makes every one of the software events advance. */
static void stir(void)
{
	char *memory = shared_alloc(FAULTS * PAGE_BYTES);

	for (int i = 0; i < FAULTS; i++)
		__atomic_store_n(&memory[i * PAGE_BYTES], 1, __ATOMIC_RELAXED);
	munmap(memory, FAULTS * PAGE_BYTES);
	cpu_move(1);
	cpu_move(0);
	usleep(200);
	spin(100000);
}

TEST(all_members_or_none)
{
	struct perf_event_attr attr = event_attr("branches"), pinned = attr;
	struct work work = work_new(5, 100000);
	int fds[MAX_COUNTERS], blocker;

	pmu_bind();
	pinned.pinned = 1;
	pinned.disabled = 0;
	work_sleep(&work);
	for_each_policy(policy) {
		blocker = event_open(&pinned);
		group_open(fds, pmu.fit, &attr);
		work_gate(&work, fds[0]);
		work_run(&work);
		for (int i = 0; i < pmu.fit; i++) {
			EXPECT_EQ(0, event_count(fds[i]));
			EXPECT_EQ(0, event_value(fds[i]).running);
		}
		close(blocker);
		work_run(&work);
		for (int i = 0; i < pmu.fit; i++)
			EXPECT_COUNT(work_branches(&work, false), event_count(fds[i]));
		events_close(fds, pmu.fit);
	}
}

/* Each switch tries the group, places some members, and has to take them back. */
TEST(a_group_that_does_not_fit_disturbs_nobody)
{
	struct perf_event_attr attr = event_attr("branches"), pinned = attr;
	struct work work = work_new(20, 10000);
	int fds[MAX_COUNTERS], fd;

	pmu_bind();
	pinned.pinned = 1;
	fd = event_open(&pinned);
	group_open(fds, pmu.fit, &attr);
	event_enable(fds[0]);
	work_gate(&work, fd);
	work_sleep(&work);
	work_run(&work);
	EXPECT_COUNT(work_branches(&work, false), event_count(fd));
}

TEST(read_as_one)
{
	struct perf_event_attr attr = event_attr("branches");
	struct { uint64_t nr, branches, instructions; } before, after;
	struct work work = work_new(5, 10000);

	attr.read_format = PERF_FORMAT_GROUP;
	attr.disabled = 0;
	work_sleep(&work);
	for_each_policy(policy) {
		int fds[] = { event_open(&attr), event_join(fds[0], event_attr("instructions")) };

		work_watch(&work, fds[0], &before, &after, sizeof(before));
		work_run(&work);
		EXPECT_EQ(2, after.nr);
		EXPECT_COUNT(work_branches(&work, false), after.branches - before.branches);
		EXPECT_COUNT(work_instructions(&work, false),
			     after.instructions - before.instructions);
		events_close(fds, ARRAY_SIZE(fds));
	}
}

TEST(member_that_is_disabled_or_closed_on_the_way)
{
	struct perf_event_attr attr = event_attr("instructions");
	struct work work = work_new(1, 10000);
	int leader = event_open(&attr), member = event_join(leader, event_attr("branches"));

	work_gate(&work, leader);
	work_call(&work, SYS_ioctl, member, PERF_EVENT_IOC_DISABLE, 0);
	work_sleep(&work);
	work_run(&work);
	EXPECT_RANGE(work.spins, work.spins + COUNT_SLACK, event_count(member));

	event_enable(member);
	work.calls[0] = (struct call) { SYS_close, { member } };
	work_run(&work);
	EXPECT_COUNT(2 * work_instructions(&work, false), event_count(leader));
}

TEST(member_of_another_hardware_pmu)
{
	struct perf_event_attr attrs[2] = { event_attr("branches") };
	struct pmu builtin;

	REQUIRE_SHARED();
	builtin = pmu_builtin();
	attrs[1] = event_attr_on(&builtin, "branches");
	for (int i = 0; i < 2; i++) {
		int leader = event_open(&attrs[i]), err = event_try(&attrs[!i], 0, -1, leader);

		/* Whichever notices first: the group's check, or the counters' reservation. */
		EXPECT_TRUE(err == -EINVAL || err == -EBUSY) TH_LOG("got %d", err);
		close(leader);
	}
}

/* Kernel mode shows whether the members really start and stop at the same instant. */
TEST(identical_members_in_kernel_mode)
{
	struct perf_event_attr attr = event_attr("branches");
	struct perf_event_attr switches = software_attr(PERF_COUNT_SW_CONTEXT_SWITCHES);
	struct work work = work_new(20, 100);
	int fds[MAX_COUNTERS];

	REQUIRE_ROOT();
	attr.exclude_kernel = 0;
	work_sleep(&work);
	work_migrate(&work);
	for_each_policy(policy) {
		uint64_t least = UINT64_MAX, most = 0, starts;

		group_open(fds, pmu.fit, &attr);
		fds[pmu.fit] = event_join(fds[0], switches);
		work_gate(&work, fds[0]);
		work_run(&work);
		for (int i = 0; i < pmu.fit; i++) {
			least = MIN(least, event_count(fds[i]));
			most = MAX(most, event_count(fds[i]));
		}
		starts = event_count(fds[pmu.fit]) + 1;
		EXPECT_GT(least, 2 * work_branches(&work, false));
		if (hw.global_control) {
			EXPECT_COUNT(least, most);
		} else {
			note("%d members differ by %lu branches a switch", pmu.fit,
			     (most - least) / starts);
			EXPECT_RANGE(0, starts * (pmu.fit - 1) * SKEW_PER_SWITCH, most - least);
		}
		events_close(fds, pmu.fit + 1);
	}
}

FIXTURE(mixed) {};

FIXTURE_VARIANT(mixed) {
	bool software_leads;
};

FIXTURE_VARIANT_ADD(mixed, hardware_leads) { false };
FIXTURE_VARIANT_ADD(mixed, software_leads) { true };

FIXTURE_SETUP(mixed)
{
	REQUIRE_ROOT();
	REQUIRE_TWO_CPUS();
}

FIXTURE_TEARDOWN(mixed)
{
}

TEST_F(mixed, software_members_stop_with_the_group)
{
	uint64_t counts[NR_SOFTWARE];
	struct mixed_group group;

	open_mixed(&group, 1, variant->software_leads);
	stir();
	for (int i = 0; i < NR_SOFTWARE; i++)
		EXPECT_EQ(0, event_count(group.software[i]));

	event_enable(group.leader);
	stir();
	event_disable(group.leader);
	for (int i = 0; i < NR_SOFTWARE; i++) {
		counts[i] = event_count(group.software[i]);
		EXPECT_GT(counts[i], 0);
	}
	EXPECT_GT(event_count(group.hardware[0]), 0);
	stir();
	for (int i = 0; i < NR_SOFTWARE; i++)
		EXPECT_EQ(counts[i], event_count(group.software[i]));
}

/*
 * No call starts a group and another event at the same instant. So each member has two twins
 * outside the group: one whose interval lies within the group's, and one whose interval holds it.
 * The twins differ only if the task was preempted between two of those calls.
 */
TEST_F(mixed, switches_and_migrations_equal_their_twins)
{
	int inner[MIGRATIONS + 1], outer[MIGRATIONS + 1];
	struct mixed_group group;

	open_mixed(&group, 1, variant->software_leads);
	for (int i = 0; i < ARRAY_SIZE(outer); i++) {
		struct perf_event_attr attr = software_attr(software_events[i]);

		inner[i] = event_open(&attr);
		outer[i] = event_open(&attr);
		event_enable(outer[i]);
	}
	event_enable(group.leader);
	for (int i = 0; i < ARRAY_SIZE(inner); i++)
		event_enable(inner[i]);
	for (int i = 0; i < 3; i++)
		stir();
	for (int i = 0; i < ARRAY_SIZE(inner); i++)
		event_disable(inner[i]);
	event_disable(group.leader);
	for (int i = 0; i < ARRAY_SIZE(outer); i++)
		event_disable(outer[i]);

	for (int i = 0; i < ARRAY_SIZE(outer); i++) {
		EXPECT_GE(event_count(inner[i]), 6);
		EXPECT_RANGE(event_count(inner[i]), event_count(outer[i]),
			     event_count(group.software[i]));
	}
	EXPECT_EQ(6, event_count(outer[MIGRATIONS]));
}

/*
 * Faults @page in, and checks what the two groups make of it. @twin counts faults all the time,
 * and so shows whether this code took any besides. Returns the group that ran throughout, or -1
 * if they changed places: the kernel hands out a fault with interrupts on, so a rotation just
 * then can give it to both groups or to neither.
 */
static int check_one_fault(const struct mixed_group groups[2], int twin, char *page)
{
	struct lazypmu_value before[2], after[2];
	uint64_t faults = event_count(twin);
	int running = -1;

	for (int i = 0; i < 2; i++)
		before[i] = event_value(groups[i].software[PAGE_FAULTS]);
	__atomic_store_n(page, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < 2; i++)
		after[i] = event_value(groups[i].software[PAGE_FAULTS]);
	faults = event_count(twin) - faults;
	must(before[1].running + after[0].running <= after[0].enabled, "both groups run at once");

	for (int i = 0; i < 2; i++) {
		bool waited = after[i].running == before[i].running;
		bool other_waited = after[!i].running == before[!i].running;

		must(in_range("a group's faults", after[i].count - before[i].count,
			      other_waited, waited ? 0 : faults),
		     "group %d %s", i, waited ? "was waiting" : "ran");
		if (other_waited)
			running = i;
	}
	return running;
}

/* Each group needs every counter, so at any time just one of them runs. */
TEST_F(mixed, software_members_follow_multiplexing)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS);
	struct mixed_group groups[2];
	int twin, faults[2] = {};

	pmu_bind();
	twin = event_open(&attr);
	event_enable(twin);
	for (int i = 0; i < 2; i++)
		open_mixed(&groups[i], pmu.fit, variant->software_leads);
	for (int i = 0; i < 2; i++)
		event_enable(groups[i].leader);
	while (MIN(faults[0], faults[1]) < 4 * FAULTS) {
		char *memory = shared_alloc(FAULTS * PAGE_BYTES);

		for (int i = 0; i < FAULTS; i++) {
			int running = check_one_fault(groups, twin, memory + i * PAGE_BYTES);

			if (running >= 0)
				faults[running]++;
		}
		munmap(memory, FAULTS * PAGE_BYTES);
		stir();
		spin(1000000);
	}

	for (int i = 0; i < 2; i++) {
		struct lazypmu_value value;

		event_disable(groups[i].leader);
		value = event_value(groups[i].hardware[0]);
		EXPECT_LT(value.running, value.enabled);
		EXPECT_EQ(value.running, event_value(groups[i].software[PAGE_FAULTS]).running);
		EXPECT_RANGE(value.running - value.running / 10, value.running + value.running / 10,
			     event_count(groups[i].software[TASK_CLOCK]));
	}
}

/* There is room for both, so if they take turns, that is the flag's doing. */
TEST(exclusive_group_runs_alone)
{
	struct perf_event_attr attr = event_attr("instructions");
	struct work work = work_spin(5000000);
	int alone, other = counter_open("branches");
	uint64_t runs = 0;

	attr.exclusive = 1;
	alone = event_open(&attr);
	for (; !event_count(alone) || !event_count(other) || runs < 3; runs++)
		work_run(&work);
	EXPECT_RANGE(1, runs * work_branches(&work, false) + COUNT_SLACK,
		     event_count(other) + event_count(alone) / SPIN_LENGTH);
}

PMU_TEST_MAIN
