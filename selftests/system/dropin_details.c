// SPDX-License-Identifier: GPL-2.0
/* In drop-in mode lazypmu keeps its CPUs for branch stacks, precise samples and topdown. */
#include "budget.h"
#include "dropin.h"

#define PERIOD		10007
#define FLIPS		20

#define REQUIRE_DETAILS() do {			\
	REQUIRE_DROPIN();			\
	REQUIRE_PROFILE("icelake");		\
	retake_after("1");			\
	await_ours(cpu_number(0));		\
} while (0)

TEST(no_cpu_changes_hands)
{
	long changes;

	REQUIRE_DETAILS();
	changes = hands_of(cpu_number(0)).changes;
	for (enum budget_kind kind = BUDGET_BRANCHES; kind < NR_BUDGET_KINDS; kind++) {
		struct budget_row row = budget_facility(kind);

		budget_measure(&pmu, &row);
		EXPECT_EQ(changes, hands_of(cpu_number(0)).changes) TH_LOG("%s", row.name);
	}
}

/* BPF reads the records that such an event turns on through the built-in driver. */
TEST(records_for_bpf_go_to_the_builtin_driver)
{
	struct perf_event_attr attr = budget_attr(&pmu, BUDGET_BRANCHES);

	REQUIRE_DETAILS();
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	event_enable(event_open_at(&attr, -1, cpu_number(0), -1));
	EXPECT_NE(NULL, strstr(hands_of(cpu_number(0)).line, "branch-stack"));
}

static void must_be_in_the_workload(uint64_t address)
{
	must(address >= (uintptr_t)work_text_start && address < (uintptr_t)work_text_end,
	     "%#lx is not in the workload", address);
}

static void sample_through_changes(enum budget_kind kind)
{
	struct perf_event_attr attr = budget_attr(&pmu, kind);
	long first = hands_of(cpu_number(0)).changes, runs = 0, samples = 0;
	/* With this length, no sample falls on a system call for thousands of runs. */
	struct work work = work_new(5, PERIOD + 33);
	struct sample sample;
	struct ring ring;

	context("%s", budget_facility(kind).name);
	attr.sample_period = PERIOD;
	attr.branch_sample_type = kind == BUDGET_BRANCHES ? PERF_SAMPLE_BRANCH_COND : 0;
	ring_open(&ring, &attr);
	work_sleep(&work);
	work_gate(&work, ring.fd);
	for (; hands_of(cpu_number(0)).changes < first + FLIPS; runs++) {
		work_run(&work);
		for (; ring_next(&ring, &sample); samples++) {
			must_be_in_the_workload(sample.ip);
			must(sample.exact == (kind == BUDGET_PRECISE), "a sample's flag is wrong");
			for (int i = 0; i < sample.nr_branches; i++)
				must_be_in_the_workload(sample.branches[i].from);
		}
	}
	must_count("the count", event_count(ring.fd), runs * work_branches(&work, false));
	must_count("the samples", samples, event_count(ring.fd) / PERIOD);
	ring_close(&ring);
}

TEST(samples_are_right_while_a_cpu_changes_hands)
{
	pid_t flipper;

	REQUIRE_DETAILS();
	flipper = child_start(flip_hands, (void *)cpu_mask(0));
	sample_through_changes(BUDGET_BRANCHES);
	sample_through_changes(BUDGET_PRECISE);
	child_kill(flipper);
}

TEST(topdown_is_right_while_a_cpu_changes_hands)
{
	struct budget_row row = budget_facility(BUDGET_TOPDOWN);
	struct work work = work_new(5, 10 * PERIOD);
	int fds[BUDGET_MAX_EVENTS];
	uint64_t slots = 0;
	pid_t flipper;
	long first;

	REQUIRE_DETAILS();
	first = hands_of(cpu_number(0)).changes;
	flipper = child_start(flip_hands, (void *)cpu_mask(0));
	budget_open(&pmu, &row, 0, fds);
	event_disable(fds[0]);
	event_ioctl(fds[0], PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	work_sleep(&work);
	work_gate(&work, fds[0]);
	while (hands_of(cpu_number(0)).changes < first + FLIPS) {
		work_run(&work);
		slots += work_instructions(&work, false) * EMU_SLOTS;
	}
	child_kill(flipper);
	EXPECT_COUNT(slots, event_count(fds[0]));
	EXPECT_RANGE(slots * 24 / 100, slots * 26 / 100, event_count(fds[1]));
}

PMU_TEST_MAIN
