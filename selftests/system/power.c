// SPDX-License-Identifier: GPL-2.0
/* Counts stay exact across CPU hotplug and suspend. Run it with the profile option scramble=on. */
#include "test.h"
#include "system.h"

#define REQUIRE_GUEST() do {	\
	REQUIRE_EMULATOR();	\
	REQUIRE_TWO_CPUS();	\
} while (0)

static const char *online_file(void)
{
	static char path[LINE_BYTES];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu_number(1));
	return path;
}

static void work_write(struct work *work, const char *path, const char *text)
{
	work_call(work, SYS_write, sys(open(path, O_WRONLY), path), (long)text, strlen(text));
}

/* The second CPU holds this task's settings when it goes, and is given the same when it is back. */
static void measure_around(const struct work *work, int times)
{
	for_each_policy(policy) {
		struct meter meter;

		meter_open(&meter, &pmu);
		for (int i = 0; i < times; i++)
			meter_run(&meter, work);
		meter_close(&meter);
	}
}

TEST(task_events_across_hotplug)
{
	struct work work = work_everywhere();

	REQUIRE_GUEST();
	setting_set(online_file(), "1");
	work_write(&work, online_file(), "0");
	work_write(&work, online_file(), "1");
	work_migrate(&work);
	measure_around(&work, rounds(2, 40));
}

TEST(cpu_goes_offline_under_a_running_task)
{
	struct work work = work_new(1, 3 * METER_PERIOD);

	REQUIRE_GUEST();
	setting_set(online_file(), "1");
	work_call(&work, SYS_sched_setaffinity, 0, sizeof(cpu_set_t), (long)cpu_mask(1));
	work_write(&work, online_file(), "0");
	work_write(&work, online_file(), "1");
	work_migrate(&work);
	measure_around(&work, rounds(2, 40));
}

TEST(cpu_that_was_offline_at_the_first_open)
{
	struct work work = work_everywhere();
	struct meter meter;

	REQUIRE_GUEST();
	setting_set(online_file(), "0");
	meter_open(&meter, &pmu);
	setting_set(online_file(), "1");
	meter_run(&meter, &work);
}

TEST(cpu_that_was_offline_at_the_last_close)
{
	struct work work = work_everywhere();
	struct meter meter;

	REQUIRE_GUEST();
	meter_open(&meter, &pmu);
	meter_run(&meter, &work);
	setting_set(online_file(), "0");
	meter_close(&meter);
	setting_set(online_file(), "1");
	cpu_move(1);
	EXPECT_EQ(0, enabled_counters());
	cpu_move(0);
	if (!pmu.sole) {
		struct pmu builtin = pmu_builtin();

		driver_works(&builtin);
	}
	driver_works(&pmu);
}

/* Keeps moving. Whenever it is left on a CPU outside its affinity, it maps an event there. */
static void move_and_map(void *strays)
{
	struct perf_event_attr attr = event_attr("branches");
	int fd = event_open(&attr);
	cpu_set_t allowed;

	for (int n = 0; ; n = !n) {
		sched_setaffinity(0, sizeof(allowed), cpu_mask(n));
		sched_getaffinity(0, sizeof(allowed), &allowed);
		if (sched_getcpu() == cpu_number(0) && !CPU_ISSET(cpu_number(0), &allowed)) {
			event_unmap(event_map(fd));
			++*(int *)strays;
		}
	}
}

/* A task stays where it is if the CPU that it is being moved to goes offline just then. */
TEST(task_maps_on_a_cpu_outside_its_affinity)
{
	int *strays = shared_alloc(sizeof(*strays)), klog;
	uint64_t end = now_ns() + 30 * 1000000000ULL;
	pid_t movers[4];

	REQUIRE_GUEST();
	REQUIRE(system("uname -v | grep -q PREEMPT_RT"), "PREEMPT_RT's own locks would warn");
	klog = klog_open();
	for (int i = 0; i < ARRAY_SIZE(movers); i++)
		movers[i] = child_start(move_and_map, strays);
	while (*strays < 2 && now_ns() < end) {
		usleep(5000);
		cpu_set_online(1, false);
		cpu_set_online(1, true);
	}
	for (int i = 0; i < ARRAY_SIZE(movers); i++)
		child_kill(movers[i]);
	REQUIRE(*strays, "no move fell together with the loss of its CPU");
	EXPECT_EQ(0, klog_count(klog, "affine_move_task"));
}

/* perf's core ends a CPU's own events for good when it goes offline. */
TEST(cpu_wide_event_keeps_its_count_and_frees_its_counter)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_spin(10000);
	int fds[MAX_COUNTERS], old;
	uint64_t count;

	REQUIRE_GUEST();
	attr.pinned = 1;
	old = event_open_at(&attr, -1, cpu_move(1), -1);
	event_enable(old);
	spin(10000);
	cpu_move(0);
	setting_set(online_file(), "0");
	count = event_count(old);
	EXPECT_GE(count, 10000);
	setting_set(online_file(), "1");

	cpu_move(1);
	attr.pinned = 0;
	group_open(fds, pmu.fit, &attr);
	work_gate(&work, fds[0]);
	work_run(&work);
	for (int i = 0; i < pmu.fit; i++)
		EXPECT_COUNT(work_branches(&work, false), event_count(fds[i]));
	EXPECT_EQ(count, event_count(old));
}

static long suspends(void)
{
	return file_number("/sys/power/suspend_stats/success", 0);
}

/* tools/vm/run wakes the guest. */
static struct work work_suspend(void)
{
	struct work work = work_everywhere();

	must(!file_write("/sys/power/mem_sleep", "deep"), "the machine cannot suspend to RAM");
	work_write(&work, "/sys/power/state", "mem");
	work_migrate(&work);
	return work;
}

TEST(task_events_across_suspend)
{
	long before = suspends();
	struct work work;

	REQUIRE_GUEST();
	REQUIRE_LAZY("counts what a resume leaves in the boot CPU's counters");
	work = work_suspend();
	measure_around(&work, rounds(1, 10));
	EXPECT_GT(suspends(), before);
}

/* Such an event stays on its counter throughout: no switch sets it up again. */
TEST(cpu_wide_events_across_suspend)
{
	struct perf_event_attr counting = event_attr("branches");
	struct perf_event_attr sampling = sampling_attr("branches", METER_PERIOD);
	struct work work = work_spin(5 * METER_PERIOD), suspend;
	uint64_t least = UINT64_MAX;
	struct lazypmu_value value;
	struct ring ring;
	int fd;

	REQUIRE_GUEST();
	REQUIRE_LAZY("does not restore the counters of the boot CPU");
	suspend = work_suspend();
	suspend.begin = (struct call) { SYS_getppid };
	suspend.end = suspend.begin;
	fd = event_open_at(&counting, -1, cpu_number(0), -1);
	ring_map(&ring, event_open_at(&sampling, -1, cpu_number(0), -1), &sampling);
	event_enable(fd);
	event_enable(ring.fd);
	work_run(&suspend);
	/* Other tasks add a little. Junk from a scrambled counter would add far more. */
	EXPECT_RANGE(suspend.spins, 100 * suspend.spins, event_count(fd));

	work.begin = (struct call) { SYS_ioctl, { fd, PERF_EVENT_IOC_RESET } };
	work.end = (struct call) { SYS_read, { fd, (long)&value, sizeof(value) } };
	for (int i = 0; i < 5; i++) {
		work_run(&work);
		least = MIN(least, value.count);
	}
	EXPECT_COUNT(work_branches(&work, false), least);
	event_disable(ring.fd);
	EXPECT_GE(event_count(ring.fd), 5 * work.spins);
	EXPECT_COUNT(event_count(ring.fd) / METER_PERIOD, ring_drain(&ring));
}

PMU_TEST_MAIN
