// SPDX-License-Identifier: GPL-2.0
/* Sampling in all its forms. interrupt.c has the storms and the interrupts that misbehave. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "test.h"

#define PERIOD		20011
#define FREQUENCY	500

static int signals, hangups;

/* A script that spins for @periods periods and a half. */
static struct work spin_periods(long periods, long period)
{
	return work_spin(periods * period + period / 2);
}

static bool in_work(uint64_t ip)
{
	return ip >= (uint64_t)work_text_start && ip < (uint64_t)work_text_end;
}

/* One run of @work must give one sample for each period, all of them in the work. */
static void sample_work(struct ring *ring, const struct work *work)
{
	uint64_t total = work_branches(work, false), period = ring->attr.sample_period, samples = 0;
	struct sample sample;

	work_run(work);
	must_count("the sampling event's count", event_count(ring->fd), total);
	for (; ring_next(ring, &sample); samples++) {
		must(sample.tid == gettid(), "a sample of task %u", sample.tid);
		must(!(ring->attr.sample_type & PERF_SAMPLE_PERIOD) || sample.period == period,
		     "a sample's period is %lu", sample.period);
		/* If SYSCALL is the branch that overflows, the built-in driver reports the skid. */
		must(sample.kernel ? !pmu.lazy : in_work(sample.ip), "a sample at %#lx", sample.ip);
	}
	must_sample(ring->fd, samples, total, period);
}

/* The module delivers samples in one way if they hold their period, in another if not. */
static void sample_both_ways(const struct work *work)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct ring ring;

	for (int i = 0; i < 2; i++, attr.sample_type |= PERF_SAMPLE_PERIOD) {
		ring_open(&ring, &attr);
		sample_work(&ring, work);
		ring_close(&ring);
	}
}

TEST(one_sample_for_each_period)
{
	struct work work = spin_periods(25, PERIOD);

	for_each_policy(policy)
		sample_both_ways(&work);
}

TEST(periods_span_sleeps)
{
	struct work work = work_new(20, 7000);

	work_sleep(&work);
	for_each_policy(policy)
		sample_both_ways(&work);
}

TEST(periods_span_migrations)
{
	struct work work = work_new(10, 7000);

	REQUIRE_TWO_CPUS();
	work_migrate(&work);
	for_each_policy(policy)
		sample_both_ways(&work);
}

static void sample_against_rival(uint64_t rival_period)
{
	for_each_policy(policy) {
		struct rival rival = rival_new("branches", 30000);
		struct work work = work_new(10, 7000);
		struct pingpong pp;

		rival.attr.sample_period = rival_period;
		rival_start(&rival, &pp);
		pingpong_script(&pp, &work, false);
		sample_both_ways(&work);
		pingpong_stop(&pp);
	}
}

TEST(periods_span_a_task_that_counts_on_every_counter)
{
	sample_against_rival(0);
}

TEST(periods_span_a_task_that_samples_on_every_counter)
{
	sample_against_rival(5 * PERIOD);
}

TEST(periods_span_disable_and_enable)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = work_spin(7000);
	struct ring ring;

	ring_open(&ring, &attr);
	for (int i = 0; i < 30; i++) {
		work_run(&work);
		spin(PERIOD);
	}
	must_sample(ring.fd, ring_drain(&ring), 30 * work_branches(&work, false), PERIOD);
}

/* The first two overflow together; instructions take a fixed counter if there is one. */
TEST(several_events_at_once)
{
	struct perf_event_attr attrs[] = {
		sampling_attr("instructions", SPIN_LENGTH * PERIOD),
		sampling_attr("branches", PERIOD),
		sampling_attr("branches", PERIOD),
		sampling_attr("branches", 33331),
	};
	int n = MIN(ARRAY_SIZE(attrs), pmu.fit + (hw.fixed || hw.p4));
	struct work work = spin_periods(20, PERIOD);
	struct ring rings[ARRAY_SIZE(attrs)];

	for (int i = 0; i < n; i++)
		ring_open(&rings[i], &attrs[i]);
	work_run(&work);
	for (int i = 0; i < n; i++) {
		uint64_t total = (i ? work_branches : work_instructions)(&work, false);

		context("event %d", i);
		EXPECT_COUNT(total, event_count(rings[i].fd));
		must_sample(rings[i].fd, ring_drain(&rings[i]), total, attrs[i].sample_period);
	}
}

TEST(frequency)
{
	struct perf_event_attr attr = sampling_attr("branches", FREQUENCY);
	uint64_t samples = 0, longest = 0, runs = 0, start;
	struct work work = work_spin(2000000);
	struct sample sample;
	struct ring ring;

	attr.freq = 1;
	attr.sample_type |= PERF_SAMPLE_PERIOD;
	ring_open(&ring, &attr);
	for (start = now_ns(); samples < 60; runs++) {
		work_run(&work);
		for (; ring_next(&ring, &sample); samples++)
			longest = MAX(longest, sample.period);
	}
	EXPECT_COUNT(runs * work_branches(&work, false), event_count(ring.fd));
	/* The period starts at 1, and takes some samples to grow. */
	EXPECT_GT(longest, 1000);
	EXPECT_RANGE(60, 60 + 4 * FREQUENCY * (now_ns() - start) / 1000000000, samples);
}

static noinline uint64_t run_and_name_caller(const struct work *work)
{
	work_run(work);
	return (uint64_t)__builtin_return_address(0);
}

static bool chain_holds(const struct sample *sample, uint64_t ip)
{
	for (int i = 0; i < sample->nr_ips; i++)
		if (sample->ips[i] == ip)
			return true;
	return false;
}

TEST(call_chains)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = spin_periods(5, PERIOD);
	uint64_t caller, samples = 0;
	struct sample sample;
	struct ring ring;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ring_open(&ring, &attr);
	caller = run_and_name_caller(&work);
	for (; ring_next(&ring, &sample); samples++) {
		EXPECT_TRUE(chain_holds(&sample, PERF_CONTEXT_USER));
		EXPECT_TRUE(chain_holds(&sample, caller));
	}
	must_sample(ring.fd, samples, work_branches(&work, false), PERIOD);
}

TEST(kernel_mode)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = work_new(2000, 100);
	int samples = 0, in_kernel = 0;
	struct sample sample;
	struct ring ring;

	REQUIRE_ROOT();
	attr.exclude_user = 1;
	attr.exclude_kernel = 0;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	work_call(&work, SYS_getppid, 0, 0, 0);
	ring_open(&ring, &attr);
	while (event_count(ring.fd) < 20 * PERIOD)
		work_run(&work);
	for (; ring_next(&ring, &sample); samples++)
		in_kernel += sample.kernel && (int64_t)sample.ip < 0 &&
			     chain_holds(&sample, PERF_CONTEXT_KERNEL);
	/* An overflow on the way out of the kernel may land in user mode. */
	EXPECT_RANGE(10, event_count(ring.fd) / PERIOD, samples);
	EXPECT_RANGE(samples / 2, samples, in_kernel);
}

static void on_overflow(int signo, siginfo_t *info, void *context)
{
	signals++;
	hangups += info->si_code == POLL_HUP;
}

static void open_signalling(struct ring *ring)
{
	struct sigaction action = { .sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO };
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);

	attr.wakeup_events = 1;
	ring_open(ring, &attr);
	sys(sigaction(SIGRTMIN, &action, NULL), "sigaction");
	sys(fcntl(ring->fd, F_SETOWN, getpid()), "F_SETOWN");
	sys(fcntl(ring->fd, F_SETSIG, SIGRTMIN), "F_SETSIG");
	sys(fcntl(ring->fd, F_SETFL, O_ASYNC), "O_ASYNC");
}

TEST(a_signal_for_each_sample)
{
	struct work work = spin_periods(10, PERIOD);
	struct ring ring;

	open_signalling(&ring);
	work_run(&work);
	EXPECT_EQ(ring_drain(&ring), signals);
	must_sample(ring.fd, signals, work_branches(&work, false), PERIOD);
}

TEST(refresh_stops_at_its_limit)
{
	struct ring ring;

	open_signalling(&ring);
	for (int limit = 1, total = 1; limit <= 3; total += ++limit) {
		event_ioctl(ring.fd, PERF_EVENT_IOC_REFRESH, limit);
		spin(10 * PERIOD);
		EXPECT_EQ(limit, ring_drain(&ring));
		EXPECT_EQ(total, signals);
		EXPECT_EQ(limit, hangups);
		EXPECT_RANGE(total * PERIOD, total * PERIOD + PERIOD / 2, event_count(ring.fd));
	}
}

TEST(poll_wakes_after_enough_samples)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = spin_periods(2, PERIOD);
	struct pollfd waiter = { .events = POLLIN };
	struct ring ring;

	attr.wakeup_events = 4;
	ring_open(&ring, &attr);
	waiter.fd = ring.fd;
	work_run(&work);
	EXPECT_EQ(0, poll(&waiter, 1, 0));
	work_run(&work);
	EXPECT_EQ(1, poll(&waiter, 1, 10000));
	EXPECT_EQ(POLLIN, waiter.revents);
}

static void change_period(bool running)
{
	static const uint64_t periods[] = { 1 << 30, PERIOD, 3 * PERIOD, 5003 };
	struct perf_event_attr attr = sampling_attr("branches", periods[0]);
	struct ring ring;

	ring_open(&ring, &attr);
	for (int i = 1; i < ARRAY_SIZE(periods); i++) {
		struct work work = spin_periods(7, periods[i]);

		if (running) {
			event_enable(ring.fd);
			work.begin = (struct call) {
				SYS_ioctl, { ring.fd, PERF_EVENT_IOC_PERIOD, (long)&periods[i] }
			};
		} else {
			event_ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, (long)&periods[i]);
		}
		work_run(&work);
		must_sample(ring.fd, ring_drain(&ring), work_branches(&work, false), periods[i]);
	}
	ring_close(&ring);
}

TEST(new_period_for_a_running_event)
{
	for_each_policy(policy)
		change_period(true);
}

TEST(new_period_for_a_stopped_event)
{
	for_each_policy(policy)
		change_period(false);
}

/* As perf record -e '{branches,instructions}:S' does, while a rival rewrites every selector. */
TEST(samples_read_their_group)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	for_each_policy(policy) {
		struct rival rival = rival_new("branch-misses", 30000);
		struct work work = work_new(10, 7000);
		uint64_t samples = 0, off = 100 + count_tolerance(PERIOD);
		struct sample sample;
		struct pingpong pp;
		struct ring ring;
		int member;

		rival_start(&rival, &pp);
		pingpong_script(&pp, &work, false);
		ring_open(&ring, &attr);
		member = event_join(ring.fd, event_attr("instructions"));
		work_gate(&work, ring.fd);
		work_run(&work);
		while (ring_next(&ring, &sample)) {
			uint64_t due = ++samples * PERIOD;

			ASSERT_EQ(2, sample.nr_values);
			EXPECT_RANGE(due, due + off, sample.values[0]);
			/* Outside its spin loop, the script has a few more instructions a branch. */
			EXPECT_RANGE(SPIN_LENGTH * (due - off), SPIN_LENGTH * (due + 2 * off),
				     sample.values[1]);
		}
		EXPECT_EQ(work_branches(&work, false) / PERIOD, samples);
		EXPECT_COUNT(work_instructions(&work, false), event_count(member));
		close(member);
		ring_close(&ring);
		pingpong_stop(&pp);
	}
}

TEST(members_stop_with_their_leader)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	int leader = event_open(&attr), member = event_join(leader, event_attr("instructions"));

	event_ioctl(leader, PERF_EVENT_IOC_REFRESH, 2);
	spin(20 * PERIOD);
	EXPECT_RANGE(2 * PERIOD, 3 * PERIOD, event_count(leader));
	EXPECT_RANGE(SPIN_LENGTH * 2 * PERIOD - COUNT_SLACK, SPIN_LENGTH * 3 * PERIOD,
		     event_count(member));
}

/* How many samples of other tasks a run gives, in which two children spin for 5 periods each. */
static long samples_of_children(const struct perf_event_attr *attr, pid_t pid)
{
	struct work work = work_new(2, 5 * PERIOD + PERIOD / 2);
	struct sample sample;
	struct ring ring;
	long others = 0;

	work_fork(&work);
	ring_map(&ring, event_open_at(attr, pid, cpu_number(0), -1), attr);
	work_run(&work);
	while (ring_next(&ring, &sample)) {
		must(sample.cpu == cpu_number(0), "a sample of CPU %u", sample.cpu);
		others += sample.pid != getpid() && in_work(sample.ip);
	}
	ring_close(&ring);
	return others;
}

TEST(inherited)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);

	EXPECT_EQ(0, samples_of_children(&attr, 0));
	/* A child may take over its parent's context, and so the rest of its period. */
	attr.inherit = 1;
	EXPECT_RANGE(10, 12, samples_of_children(&attr, 0));
}

TEST(cpu_wide)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);

	REQUIRE_ROOT();
	/* A child that is preempted comes back to another point of the period. */
	set_realtime(true);
	EXPECT_RANGE(10, 12, samples_of_children(&attr, -1));
}

PMU_TEST_MAIN
