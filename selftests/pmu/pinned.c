// SPDX-License-Identifier: GPL-2.0
/* A pinned event holds a counter or is in error; flexible events share what is left. */
#include "test.h"

#define CHURN			1000
#define SCALING_PERCENT		5
#define SCALING_MIN_ROTATIONS	10
#define PATIENCE_NS		100000000000ULL

static struct perf_event_attr pinned_attr(void)
{
	struct perf_event_attr attr = event_attr("branches");

	attr.pinned = 1;
	attr.disabled = 0;
	return attr;
}

/* Over a run that sleeps, @fd must count exactly; no event is switched. */
static void must_hold_a_counter(int fd)
{
	struct work work = work_new(3, 10000);
	struct lazypmu_value before, after;

	work_sleep(&work);
	work_watch(&work, fd, &before, &after, sizeof(before));
	must(!event_in_error(fd), "a pinned event is in error");
	work_run(&work);
	must_count("its count", after.count - before.count, work_branches(&work, false));
}

TEST(one_too_many_is_in_error_until_revived)
{
	struct perf_event_attr attr = pinned_attr();
	int fds[MAX_COUNTERS];

	pmu_bind();
	for_each_policy(policy) {
		int last = pmu.fit;

		events_open(fds, last + 1, &attr);
		EXPECT_TRUE(event_in_error(fds[last]));
		event_enable(fds[last]);
		EXPECT_TRUE(event_in_error(fds[last]));
		for (int i = 0; i < last; i++)
			must_hold_a_counter(fds[i]);

		close(fds[0]);
		usleep(1000);
		EXPECT_TRUE(event_in_error(fds[last]));
		event_enable(fds[last]);
		must_hold_a_counter(fds[last]);
		events_close(fds + 1, last);
	}
}

TEST(cpu_wide_events_come_first)
{
	struct perf_event_attr attr = pinned_attr();
	int wide[MAX_COUNTERS], fd;
	uint64_t count;

	REQUIRE_ROOT();
	pmu_bind();
	fd = event_open(&attr);
	must_hold_a_counter(fd);
	count = event_count(fd);
	for (int i = 0; i < pmu.fit; i++)
		wide[i] = event_open_at(&attr, -1, cpu_number(0), -1);
	EXPECT_TRUE(event_in_error(fd));
	spin(10000000);

	/* It comes back with what it had, and nothing of the time between. */
	close(wide[0]);
	event_enable(fd);
	EXPECT_RANGE(count, count + 1000000, event_count(fd));
	must_hold_a_counter(fd);
}

static void pinned_among_flexible(bool pinned_first, pid_t flexible_pid)
{
	struct perf_event_attr pinned = pinned_attr(), flexible = event_attr("branch-misses");
	int fds[2 * MAX_COUNTERS], n = 0, fd = pinned_first ? event_open(&pinned) : -1;
	struct lazypmu_value value;

	flexible.disabled = 0;
	while (n < 2 * pmu.fit)
		fds[n++] = event_open_at(&flexible, flexible_pid, cpu_number(0), -1);
	if (!pinned_first)
		fd = event_open(&pinned);
	for (int i = 0; i < 5; i++) {
		spin(1000000);
		must_hold_a_counter(fd);
	}
	value = event_value(fd);
	must(value.running == value.enabled, "it was multiplexed");
	events_close(fds, n);
	close(fd);
}

TEST(flexible_events_never_displace_it)
{
	pinned_among_flexible(true, 0);
	pinned_among_flexible(false, 0);
}

TEST(nor_do_flexible_cpu_wide_events)
{
	REQUIRE_ROOT();
	pinned_among_flexible(true, -1);
	pinned_among_flexible(false, -1);
}

TEST(stays_put_while_events_come_and_go)
{
	/* On icelake the last needs one of the first four counters. */
	static const char *const names[] = { "branches", "branch-misses", "cycles", "config=0x1d1" };
	struct perf_event_attr attr = pinned_attr(), others[ARRAY_SIZE(names)];
	int kinds = ARRAY_SIZE(names) - !profile_is("icelake"), room, moves = 0;
	int fds[MAX_COUNTERS], fd, placeholder;
	struct perf_event_mmap_page *page;
	unsigned int seed = 1;
	uint32_t counter;

	REQUIRE_RDPMC();
	REQUIRE(pmu.fit > 1, "%s runs only one such event", pmu.name);
	for (int i = 0; i < kinds; i++) {
		others[i] = event_attr(names[i]);
		others[i].disabled = 0;
	}
	/* Start it on a counter that a scheduler working from scratch would not choose. */
	placeholder = event_open(&attr);
	fd = event_open(&attr);
	page = event_map(fd);
	counter = page_counter(page);
	close(placeholder);

	/* Cycles may be confined to three counters, and one of those is the pinned event's. */
	room = MIN(pmu.fit - 1, hw.family == 0x15 || hw.p4 ? 2 : 3);
	for (int i = 0; i < room; i++)
		fds[i] = event_open(&others[0]);
	for (int i = 0; i < CHURN; i++) {
		int slot = rand_r(&seed) % room;

		close(fds[slot]);
		fds[slot] = event_open(&others[rand_r(&seed) % kinds]);
		if (i % 100 == 0)
			usleep(100);
		moves += page_counter(page) != counter;
		counter = page_counter(page);
	}
	page_check(fd, page);
	must_hold_a_counter(fd);
	EXPECT_IF_LAZY(in_range("the number of moves", moves, 0, 0),
		       "places every event afresh when one arrives");
}

struct shares {
	uint64_t sum, worst_percent, least_running;
};

static struct shares read_shares(const int *fds, int n, uint64_t total)
{
	struct shares shares = { .least_running = UINT64_MAX };

	for (int i = 0; i < n; i++) {
		struct lazypmu_value value = event_value(fds[i]);
		uint64_t error = llabs((int64_t)(lazypmu_scaled(&value) - total));

		shares.sum += value.count;
		shares.worst_percent = MAX(shares.worst_percent, howmany(100 * error, total));
		shares.least_running = MIN(shares.least_running, value.running);
	}
	return shares;
}

/*
 * Scaling assumes a steady speed, which a loaded host gives only on average. So this runs
 * until the estimates have settled; a bias would keep them from doing so.
 */
TEST(twice_as_many_as_fit_scale_well)
{
	uint64_t rotation = file_number(pmu_file("perf_event_mux_interval_ms"), 4) * 1000000;
	struct perf_event_attr attr = event_attr("branches");
	uint64_t total = 0, start = now_ns();
	struct work work = work_spin(10000000);
	int fds[2 * MAX_COUNTERS];
	struct shares shares;

	pmu_bind();
	events_open(fds, 2 * pmu.fit, &attr);
	do {
		work_run(&work);
		total += work_branches(&work, false);
		shares = read_shares(fds, 2 * pmu.fit, total);
	} while ((shares.worst_percent > SCALING_PERCENT ||
		  shares.least_running < SCALING_MIN_ROTATIONS * rotation) &&
		 now_ns() - start < PATIENCE_NS);

	EXPECT_RANGE(0, SCALING_PERCENT, shares.worst_percent);
	/* Whatever the speed, every counter was in use all the time. */
	EXPECT_COUNT(pmu.fit * total, shares.sum);
}

PMU_TEST_MAIN
