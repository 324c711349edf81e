// SPDX-License-Identifier: GPL-2.0
/* The drop-in mode: changes of hands, and events that are older or younger than the module. */
#include <sys/sysinfo.h>

#include "budget.h"
#include "dropin.h"

#define SPINS		30000
#define PERIOD		10007
/* Of what the built-in driver adds to a round trip without the module. */
#define LAZY_PERCENT	55
#define BUILTIN_PERCENT	110

static void begin(const char *retake_ms)
{
	retake_after(retake_ms);
	await_ours(cpu_number(0));
}

static struct hands here(void)
{
	return hands_of(cpu_number(0));
}

/* An unserved event runs here for a moment, and then lazypmu gets the CPU back. */
static void give_and_take(void)
{
	struct perf_event_attr attr = unserved_attr("instructions");
	struct work work = work_spin(SPINS);
	long changes = here().changes;
	int fd = event_open(&attr);

	work_gate(&work, fd);
	work_run(&work);
	must_count("the unserved count", event_count(fd), work_instructions(&work, false));
	close(fd);
	await_ours(cpu_number(0));
	must(here().changes >= changes + 2, "the CPU did not change hands");
}

TEST(lazypmu_has_each_cpu_after_the_load)
{
	REQUIRE_DROPIN();
	dropin_unload();
	dropin_load("");
	for (int cpu = 0; cpu < get_nprocs(); cpu++) {
		await_ours(cpu);
		EXPECT_EQ(1, hands_of(cpu).changes);
	}
}

TEST(status_names_the_event_that_has_a_cpu)
{
	struct perf_event_attr attr = unserved_attr("branches");
	char words[LINE_BYTES];
	uint64_t id;
	int fd;

	REQUIRE_DROPIN();
	begin("1");
	attr.disabled = 0;
	fd = event_open(&attr);
	event_ioctl(fd, PERF_EVENT_IOC_ID, (long)&id);
	snprintf(words, sizeof(words), "reason=special id=%lu type=%u config=%#llx pid=%d ", id,
		 attr.type, attr.config, getpid());
	EXPECT_FALSE(here().ours);
	EXPECT_NE(NULL, strstr(here().line, words)) TH_LOG("%s", here().line);
}

/* The instruction count is on a fixed counter, whose control the built-in driver remembers. */
TEST(task_events_are_exact_through_changes_of_hands)
{
	struct work work = work_new(40, METER_PERIOD / 3);
	long changes;
	pid_t flipper;

	REQUIRE_DROPIN();
	begin("1");
	changes = here().changes;
	flipper = child_start(flip_hands, (void *)cpu_mask(0));
	work_sleep(&work);
	for_each_policy(policy) {
		struct meter meter;

		meter_open(&meter, &pmu);
		while (here().changes < changes + 20 * (policy + 1))
			meter_run(&meter, &work);
		meter_close(&meter);
	}
	child_kill(flipper);
}

/* These stay added while the CPU changes hands, so each driver gets them half-way through. */
TEST(cpu_wide_events_are_exact_through_changes_of_hands)
{
	struct perf_event_attr counting = event_attr("branches");
	struct perf_event_attr sampling = sampling_attr("branches", METER_PERIOD);
	struct lazypmu_value value;
	struct ring ring;
	int member;

	REQUIRE_DROPIN();
	begin("1");
	ring_map(&ring, event_open_at(&sampling, -1, cpu_number(0), -1), &sampling);
	counting.disabled = 0;
	member = event_open_at(&counting, -1, cpu_number(0), ring.fd);
	event_enable(ring.fd);
	for (int i = 0; i < 10; i++) {
		spin(METER_PERIOD / 2);
		give_and_take();
	}
	event_disable(ring.fd);

	value = event_value(member);
	EXPECT_EQ(value.enabled, value.running);
	EXPECT_RANGE(5 * METER_PERIOD, 100 * METER_PERIOD, value.count);
	EXPECT_COUNT(value.count, event_count(ring.fd));
	EXPECT_COUNT(value.count / METER_PERIOD, ring_drain(&ring));
}

TEST(unserved_member_takes_its_whole_group_along)
{
	struct perf_event_attr served = event_attr("branches");
	struct work work = work_new(2, SPINS);
	int fds[3], beside;

	REQUIRE_DROPIN();
	work_sleep(&work);
	for (int odd = 0; odd < ARRAY_SIZE(fds); odd++) {
		context("member %d is unserved", odd);
		begin("1");
		beside = counter_start("instructions");
		for (int i = 0; i < ARRAY_SIZE(fds); i++) {
			struct perf_event_attr attr = i == odd ? unserved_attr("branches") : served;

			fds[i] = i ? event_join(fds[0], attr) : event_open(&attr);
		}
		work_gate(&work, fds[0]);
		work_run(&work);
		for (int i = 0; i < ARRAY_SIZE(fds); i++)
			EXPECT_COUNT(work_branches(&work, false), event_count(fds[i]));
		EXPECT_RANGE(work_instructions(&work, false), 2 * work_instructions(&work, false),
			     event_count(beside));
		events_close(fds, ARRAY_SIZE(fds));
		close(beside);
	}
}

TEST(unserved_group_that_does_not_fit_reports_no_running_time)
{
	struct perf_event_attr pinned = event_attr("branches"), attr = unserved_attr("branches");
	struct work work = work_new(3, SPINS);
	int fds[MAX_COUNTERS], leader, member;

	REQUIRE_DROPIN();
	begin("1");
	pinned.pinned = 1;
	events_open(fds, pmu.fit - 1, &pinned);
	pinned.pinned = 0;
	leader = event_open(&pinned);
	member = event_join(leader, attr);
	/* The run's end disables the pinned events first, and would so make room for the group. */
	work_call(&work, SYS_ioctl, leader, PERF_EVENT_IOC_ENABLE, 0);
	work_sleep(&work);
	work_call(&work, SYS_ioctl, leader, PERF_EVENT_IOC_DISABLE, 0);
	work_run(&work);
	for (int i = 0; i < pmu.fit - 1; i++)
		EXPECT_COUNT(work_branches(&work, false), event_count(fds[i]));
	EXPECT_GT(event_value(leader).enabled, 0);
	EXPECT_EQ(0, event_value(leader).running);
	EXPECT_EQ(0, event_value(member).running);
}

static void take_the_right(void *unused)
{
	event_map(counter_open("branches"));
	usleep(1000);
}

/* The built-in driver zeroes the counters that it has used once a task may use RDPMC. */
TEST(builtin_driver_zeroes_no_counter_of_ours)
{
	struct perf_event_attr attr = event_attr("branches");
	/* The unserved event needs a counter too. */
	int fds[MAX_COUNTERS], n = pmu.fit - !hw.fixed, klog;

	REQUIRE_DROPIN();
	begin("1");
	attr.disabled = 0;
	for (int i = 0; i < n; i++)
		fds[i] = event_open_at(&attr, -1, cpu_number(0), -1);
	give_and_take();
	klog = klog_open();
	spin(10 * SPINS);
	child_wait(child_start(take_the_right, NULL));
	for (int i = 0; i < n; i++)
		EXPECT_RANGE(11 * SPINS, 1000 * SPINS, event_count(fds[i]));
	EXPECT_EQ(0, klog_count(klog, "zeroed a running counter"));
}

/* With rdpmc=0 it keeps that for later. The counts must not jump when it comes. */
TEST(late_scrub_loses_counts_at_worst)
{
	struct perf_event_attr attr = event_attr("branches");
	int fds[MAX_COUNTERS], n = pmu.fit - !hw.fixed;

	REQUIRE_DROPIN();
	begin("1");
	setting_set(pmu_file("rdpmc"), "0");
	attr.disabled = 0;
	for (int i = 0; i < n; i++)
		fds[i] = event_open_at(&attr, -1, cpu_number(0), -1);
	give_and_take();
	/* The module starts to follow the built-in driver's writes a moment later. */
	usleep(300000);
	setting_set(pmu_file("rdpmc"), "2");
	spin(SPINS);
	for (int i = 0; i < n; i++)
		EXPECT_RANGE(2 * SPINS, 1000 * SPINS, event_count(fds[i]));
	/* That watch would stay on, and make the next tests' switches dearer. */
	setting_set(pmu_file("rdpmc"), "1");
	dropin_unload();
	dropin_load("");
}

TEST(mapped_page_is_right_under_either_driver)
{
	struct perf_event_attr attr = unserved_attr("branches");
	struct perf_event_mmap_page *page;
	int fd, other;

	REQUIRE_DROPIN();
	begin("1");
	fd = counter_start("branches");
	page = event_map(fd);
	attr.disabled = 0;
	for (int i = 0; i < 3; i++) {
		page_counter(page);
		page_check(fd, page);
		other = event_open(&attr);
		ASSERT_FALSE(here().ours);
		page_counter(page);
		page_check(fd, page);
		close(other);
		await_ours(cpu_number(0));
	}
}

TEST(changes_of_hands_are_rate_limited)
{
	uint64_t start = now_ns();
	pid_t flipper;
	long changes;

	REQUIRE_DROPIN();
	begin("500");
	changes = here().changes;
	flipper = child_start(flip_hands, (void *)cpu_mask(0));
	counter_start("branches");
	for (int i = 0; i < 1000; i++)
		usleep(1000);
	child_kill(flipper);
	changes = here().changes - changes;
	EXPECT_RANGE(1, 2 * (1 + (now_ns() - start) / 500000000), changes);
}

static const struct budget_row none = { "none, none" };

static uint64_t added_instructions(const struct budget_row *row, bool unserved)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	uint64_t bare, monitored;
	int fd = -1, hooks;

	/* While any task has an event, the bare ping-pong gets perf's scheduler hooks too. */
	hooks = event_open_at(&attr, getppid(), -1, -1);
	close(event_open(&attr));
	bare = budget_measure(&pmu, &none).instructions;
	if (unserved) {
		attr = unserved_attr("instructions");
		attr.disabled = 0;
		fd = event_open(&attr);
	}
	monitored = budget_measure(&pmu, row).instructions;
	close(fd);
	close(hooks);
	return (monitored - bare) / BUDGET_ROUNDS;
}

static void must_cost_at_most(const struct budget_row *row, bool unserved, int percent)
{
	uint64_t with, without;

	begin("500");
	with = added_instructions(row, unserved);
	dropin_unload();
	without = added_instructions(row, unserved);
	dropin_load("");
	note("%s%s: %lu instructions, and %lu without the module: %.3f", row->name,
	     unserved ? ", and an unserved event" : "", with, without, (double)with / without);
	must(in_range("the instructions", with, 1, without * percent / 100), "over the budget");
}

TEST(kernel_instructions)
{
	REQUIRE_DROPIN();
	REQUIRE(!kernel_checks_itself(), "a debug kernel's instructions say nothing of the budget");
	must_cost_at_most(&budget_rows[ROW_FOUR], false, LAZY_PERCENT);
	must_cost_at_most(&budget_rows[ROW_ONE], true, BUILTIN_PERCENT);
	must_cost_at_most(&budget_rows[ROW_FOUR_OTHERS], true, BUILTIN_PERCENT);
	must_cost_at_most(&none, true, BUILTIN_PERCENT);
}

TEST(events_older_than_the_module_are_adopted_and_outlive_it)
{
	struct work work = work_new(3, METER_PERIOD / 2);
	struct meter meter;

	REQUIRE_DROPIN();
	work_sleep(&work);
	dropin_unload();
	meter_open(&meter, &pmu);
	meter_run(&meter, &work);
	dropin_load("retake_ms=1");
	await_ours(cpu_number(0));
	meter_run(&meter, &work);
	EXPECT_EQ(1, here().changes);
	dropin_unload();
	meter_run(&meter, &work);
	dropin_load("");
}

/* Each sample beyond the first is throttled, so the load finds this event stopped. */
TEST(throttled_sampler_samples_on_after_the_load)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct ring ring;

	REQUIRE_DROPIN();
	dropin_unload();
	setting_set("/proc/sys/kernel/perf_cpu_time_max_percent", "99");
	setting_set("/proc/sys/kernel/perf_event_max_sample_rate", "1");
	attr.exclude_kernel = 0;
	attr.disabled = 0;
	ring_map(&ring, event_open_at(&attr, -1, cpu_number(0), -1), &attr);
	dropin_load("retake_ms=1");
	ring_drain(&ring);
	for (uint64_t end = now_ns() + 100000000; now_ns() < end;)
		spin(PERIOD);
	EXPECT_GT(ring_drain(&ring), 0);
}

static void spin_when_told(void *pipes)
{
	char byte;

	must(read(*(int *)pipes, &byte, 1) == 1, "the parent is gone");
	spin(SPINS);
}

static void must_have_periods(struct ring *ring)
{
	struct sample sample;
	int samples = 0;

	for (; ring_next(ring, &sample); samples++)
		must(sample.period == PERIOD, "a sample has the period %lu", sample.period);
	must(samples >= SPINS / PERIOD, "only %d samples", samples);
}

/* Such an event has an overflow handler of the module's, and its children get that too. */
TEST(inherited_sampler_keeps_its_period_after_the_unload)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct ring ring;
	int pipes[2];
	pid_t child;

	REQUIRE_DROPIN();
	begin("1");
	attr.sample_type |= PERF_SAMPLE_PERIOD;
	attr.inherit = 1;
	attr.disabled = 0;
	ring_map(&ring, event_open_at(&attr, 0, cpu_number(0), -1), &attr);
	sys(pipe(pipes), "pipe");
	child = child_start(spin_when_told, pipes);
	spin(SPINS);
	must_have_periods(&ring);
	EXPECT_TRUE(here().ours);

	dropin_unload();
	for (int i = 0; i < 2; i++) {
		sys(write(pipes[1], "", 1), "write");
		child_wait(i ? child_start(spin_when_told, pipes) : child);
		must_have_periods(&ring);
	}
	dropin_load("");
}

TEST(events_that_name_lazypmu_count_beside_the_rest)
{
	struct work work = work_new(2, SPINS);
	struct perf_event_attr attrs[3];
	struct pmu named;
	int fds[3];

	REQUIRE_DROPIN();
	named = pmu_describe("lazypmu");
	attrs[0] = event_attr("branches");
	attrs[1] = event_attr_on(&named, "hw-branches");
	attrs[2] = attrs[0];
	attrs[2].type = PERF_TYPE_HARDWARE;
	attrs[2].config = (uint64_t)named.type << PERF_PMU_TYPE_SHIFT |
			  PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	for (int i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = i ? event_join(fds[0], attrs[i]) : event_open(attrs);
	work_gate(&work, fds[0]);
	work_sleep(&work);
	work_run(&work);
	for (int i = 0; i < ARRAY_SIZE(fds); i++)
		EXPECT_COUNT(work_branches(&work, false), event_count(fds[i]));

	/* On a hybrid CPU, the last is of the other type. */
	attrs[1].disabled = 0;
	fds[1] = event_open_at(&attrs[1], -1, get_nprocs() - 1, -1);
	usleep(10000);
	EXPECT_GT(event_value(fds[1]).running, 0);
}

TEST(settings_are_checked)
{
	int file = module_file();

	REQUIRE_DROPIN();
	EXPECT_EQ(-EINVAL, file_write(RETAKE_MS, "0"));
	EXPECT_EQ(-EINVAL, file_write(RETAKE_MS, "60001"));
	dropin_unload();
	EXPECT_EQ(EINVAL, try_load(file, "mode=drop"));
	EXPECT_EQ(ENODEV, try_load(file, "mode=sole"));
	dropin_load("");
}

PMU_TEST_MAIN
