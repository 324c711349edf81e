// SPDX-License-Identifier: GPL-2.0
/*
 * The drop-in mode is loaded and unloaded at random, under tasks whose counts must stay exact,
 * while CPUs change hands, come and go, and the machine sleeps. Set LAZYPMU_FUZZ_SEED and
 * LAZYPMU_FUZZ_SECONDS.
 */
#include "dropin.h"

#define MIN_LOADS	4
#define PERIOD		50021

static struct progress {
	uint64_t seed, runs, restarts;
} *progress;

static long below(long limit)
{
	return lrand48() % limit;
}

static void roam(long worker)
{
	cpu_set_t all;

	CPU_ZERO(&all);
	for (int n = 0; n < cpu_count(); n++)
		CPU_SET(cpu_number(n), &all);
	sys(sched_setaffinity(0, sizeof(all), &all), "sched_setaffinity");
	srand48(progress->seed * 8 + worker);
}

/*
 * A suspend freezes the tasks, and that can make one repeat a system call. It then truly retires
 * one more instruction, which is a branch. Such a call first ends with one of the kernel's own
 * errors, -512 to -516. The scripts turn this event on and off together with the task's others.
 */
static int watch_restarts(void)
{
	struct perf_event_attr attr;
	int fd;

	must(!lazypmu_parse("raw_syscalls:sys_exit", &attr), "there is no tracepoint sys_exit");
	attr.disabled = 1;
	attr.inherit = 1;
	attr.read_format = READ_TIMES;
	fd = event_open(&attr);
	event_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (long)"ret <= -512 && ret >= -516");
	return fd;
}

/* Runs @work, and returns how many system calls it has repeated. */
static uint64_t run_with_restarts(const struct work *work, int restarts)
{
	uint64_t before = event_count(restarts), repeated;

	work_run(work);
	repeated = event_count(restarts) - before;
	__atomic_add_fetch(&progress->restarts, repeated, __ATOMIC_RELAXED);
	return repeated;
}

static void count_run(void)
{
	__atomic_add_fetch(&progress->runs, 1, __ATOMIC_RELAXED);
}

/* Its events are older than some loads and younger than others. */
static void count_with_children(void *unused)
{
	struct perf_event_attr attr = event_attr("instructions");
	int restarts = watch_restarts();

	roam(1);
	attr.inherit = 1;
	for (;;) {
		int fd = event_open(&attr);
		uint64_t expected = 0;

		for (long runs = 1 + below(200); runs; runs--, count_run()) {
			struct work work = work_new(2, 1 + below(50000));

			work_fork(&work);
			work_sleep(&work);
			expected += run_with_restarts(&work, restarts) + work_instructions(&work, true);
			must_count("the inherited count", event_count(fd), expected);
			usleep(below(5000));
		}
		close(fd);
	}
}

/* The built-in driver drops a sample that falls due at a switch, so a few may be missing. */
static void sample_with_changing_periods(void *unused)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	int restarts = watch_restarts();

	roam(2);
	for (;;) {
		uint64_t expected = 0;
		struct ring ring;

		attr.sample_type = PERF_SAMPLE_IP | below(2) * PERF_SAMPLE_PERIOD;
		ring_open(&ring, &attr);
		for (long runs = 1 + below(200); runs; runs--, count_run()) {
			uint64_t period = PERIOD + below(PERIOD), due;
			struct work work = work_new(3, 1 + below(2 * PERIOD));

			event_ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, (long)&period);
			work_sleep(&work);
			expected += run_with_restarts(&work, restarts) + work_branches(&work, false);
			must_count("the sampler's count", event_count(ring.fd), expected);
			due = work_branches(&work, false) / period;
			must(in_range("the samples", ring_drain(&ring), due - !!due, due + 1),
			     "the period is %lu", period);
			usleep(below(5000));
		}
		ring_close(&ring);
	}
}

/* Each child gets the overflow handler of its parent, which may be the module's. */
static void fork_under_a_sampler(void *unused)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = work_new(20, PERIOD);
	int restarts = watch_restarts();

	roam(3);
	attr.sample_type |= PERF_SAMPLE_PERIOD;
	attr.inherit = 1;
	work_fork(&work);
	for (;; count_run()) {
		int fd = event_open(&attr);
		uint64_t expected = run_with_restarts(&work, restarts) + work_branches(&work, true);

		must_count("the forking count", event_count(fd), expected);
		close(fd);
		usleep(below(50000));
	}
}

static void come_and_go_unserved(void *unused)
{
	struct perf_event_attr attr = unserved_attr("branches");

	roam(4);
	for (;; count_run()) {
		struct work work = work_spin(1 + below(50000));
		int fd = event_open(&attr);

		work_run(&work);
		must_count("the unserved count", event_count(fd), work_branches(&work, false));
		close(fd);
		usleep(below(200000));
	}
}

TEST(counts_stay_exact_through_loads_and_unloads)
{
	static void (*const workers[])(void *) = {
		count_with_children, sample_with_changing_periods, fork_under_a_sampler,
		come_and_go_unserved,
	};
	uint64_t end = now_ns() + env_number("LAZYPMU_FUZZ_SECONDS", 0) * 1000000000;
	long loads = 0, plugs = 0, sleeps = 0, changes = 0;
	pid_t pids[ARRAY_SIZE(workers)];
	bool online = true;

	REQUIRE_DROPIN();
	REQUIRE_TWO_CPUS();
	progress = shared_alloc(sizeof(*progress));
	progress->seed = env_number("LAZYPMU_FUZZ_SEED", 1);
	srand48(progress->seed);
	retake_after("1");
	must(!file_write("/sys/power/mem_sleep", "deep"), "the machine cannot suspend to RAM");
	for (int i = 0; i < ARRAY_SIZE(workers); i++)
		pids[i] = child_start(workers[i], NULL);

	while (loads < MIN_LOADS || !plugs || !sleeps || now_ns() < end) {
		long choice = below(10);

		if (choice < 6 && dropin_loaded()) {
			changes += hands_of(cpu_number(0)).changes;
			dropin_unload();
		} else if (choice < 7) {
			loads += !dropin_loaded();
			dropin_load("retake_ms=1");
		} else if (choice < 9) {
			online = !online;
			cpu_set_online(1, online);
			plugs++;
		} else {
			must(!file_write("/sys/power/state", "mem"), "cannot suspend");
			sleeps++;
		}
		usleep(below(dropin_loaded() ? 2000000 : 300000));
		for (int i = 0; i < ARRAY_SIZE(workers); i++)
			must(!waitpid(pids[i], NULL, WNOHANG), "worker %d has failed", i);
	}
	for (int i = 0; i < ARRAY_SIZE(workers); i++)
		child_kill(pids[i]);
	dropin_load("");
	note("LAZYPMU_FUZZ_SEED=%lu: %ld loads, %ld hotplugs, %ld sleeps, %ld changes of hands on the first CPU, %lu exact runs, %lu repeated calls",
	     progress->seed, loads, plugs, sleeps, changes, progress->runs, progress->restarts);
	EXPECT_GT(changes, loads);
}

PMU_TEST_MAIN
