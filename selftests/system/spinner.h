/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task that keeps the second CPU busy in user mode, while a test works on the first. A
 * real-time one lets no other thread run there, so whatever waits for such a thread hangs. To
 * end such a hang, the spinner gives up when the test has made no progress for a long time.
 *
 * These tests are for two kinds of boot: a plain one, and one with "nohz_full=1 isolcpus=1".
 */
#ifndef SELFTESTS_SPINNER_H
#define SELFTESTS_SPINNER_H

#include <stdatomic.h>
#include <sys/resource.h>

#include "test.h"
#include "system.h"

#define FAIR_RUNTIME	"/sys/kernel/debug/sched/fair_server/cpu%d/runtime"
#define SOFT_WATCHDOG	"/proc/sys/kernel/soft_watchdog"
#define TOP_PRIORITY	99
#define MID_PRIORITY	50
#define ORDINARY	0

#define REQUIRE_SPINNER() do {	\
	REQUIRE_EMULATOR();	\
	REQUIRE_TWO_CPUS();	\
} while (0)

/**
 * struct spinner - what the test and the spinner share
 * @priority: its SCHED_FIFO priority, or ORDINARY
 * @thread: its thread, if it is one of the test's process
 * @process: its process if it is not, or else 0
 * @tid: its thread's ID, once it is spinning
 * @job: what it is to do once
 * @arg: for @job
 * @busy: it has yet to finish @job
 * @deadline: when it gives up
 * @gave_up: it has
 * @stop: it is to end
 * @preemptions: how often it was switched out against its will; valid once it has ended
 */
struct spinner {
	int priority;
	pthread_t thread;
	pid_t process;
	atomic_int tid;
	void (*job)(void *arg);
	void *arg;
	atomic_bool busy;
	atomic_ulong deadline;
	atomic_bool gave_up, stop;
	long preemptions;
};

/* A process starts with no right to an isolated CPU, and pmu_init() would leave that one out. */
static void GNU_ATTRIBUTE(constructor) allow_every_cpu(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sys(sched_setaffinity(0, sizeof(all), &all), "sched_setaffinity");
}

/** second_cpu_is_isolated() - whether the kernel was booted so */
static inline bool second_cpu_is_isolated(void)
{
	char line[LINE_BYTES];

	return file_read("/sys/devices/system/cpu/isolated", line) && *line &&
	       atoi(line) == cpu_number(1);
}

static inline long own_preemptions(void)
{
	struct rusage usage;

	sys(getrusage(RUSAGE_THREAD, &usage), "getrusage");
	return usage.ru_nivcsw;
}

/*
 * The kernel lends a real-time task's CPU to ordinary threads once a second, unless this is 0.
 * Linux 6.12 warns if that is set while the CPU has no ordinary task, so the caller must be one.
 * The checking kernel has no such setting, so there a wait for an ordinary thread goes unnoticed.
 */
static inline void stop_the_fair_server(void)
{
	char path[LINE_BYTES];

	snprintf(path, sizeof(path), FAIR_RUNTIME, cpu_number(1));
	setting_set(path, "0");
}

static inline void spinner_main(void *arg)
{
	struct spinner *spinner = arg;
	struct sched_param param = { spinner->priority };
	long before;

	cpu_move(1);
	if (spinner->priority && !kernel_checks_itself())
		stop_the_fair_server();
	sys(sched_setscheduler(0, spinner->priority ? SCHED_FIFO : SCHED_OTHER, &param),
	    "sched_setscheduler");
	before = own_preemptions();
	spinner->tid = gettid();
	while (!spinner->stop && !spinner->gave_up) {
		if (spinner->busy) {
			spinner->job(spinner->arg);
			spinner->busy = false;
		}
		spin(1000);
		spinner->gave_up = now_ns() > spinner->deadline;
	}
	spinner->preemptions = own_preemptions() - before;
}

static inline void *spinner_thread(void *spinner)
{
	spinner_main(spinner);
	return NULL;
}

/** spinner_passed() - report that the test has done @step, which must not have hung */
static inline void spinner_passed(struct spinner *spinner, const char *step)
{
	must(!spinner->gave_up, "%s ended only when the spinner gave up its CPU", step);
	spinner->deadline = now_ns() + env_number("LAZYPMU_PATIENCE_SECONDS", 60) * 1000000000;
}

/** spinner_start() - start a spinner at @priority, as a @thread of this process or not */
static inline struct spinner *spinner_start(int priority, bool thread)
{
	struct spinner *spinner = shared_alloc(sizeof(*spinner));

	/* The detector of soft lock-ups preempts even a real-time task, every few seconds. */
	if (priority && !access(SOFT_WATCHDOG, F_OK))
		setting_set(SOFT_WATCHDOG, "0");
	spinner->priority = priority;
	spinner_passed(spinner, "the start");
	if (thread)
		must(!pthread_create(&spinner->thread, NULL, spinner_thread, spinner), "no thread");
	else
		spinner->process = child_start(spinner_main, spinner);
	while (!spinner->tid) {
		must(now_ns() < spinner->deadline, "the spinner has not started");
		usleep(1000);
	}
	return spinner;
}

/** spinner_do() - have the spinner call @job(@arg), and wait until it has */
static inline void spinner_do(struct spinner *spinner, void (*job)(void *), void *arg)
{
	spinner->arg = arg;
	spinner->job = job;
	spinner->busy = true;
	while (spinner->busy && !spinner->gave_up)
		usleep(1000);
	spinner_passed(spinner, "the wait for its job");
}

/** spinner_stop() - end the spinner, and return how often it was preempted */
static inline long spinner_stop(struct spinner *spinner)
{
	spinner_passed(spinner, "the test");
	spinner->stop = true;
	if (spinner->process)
		child_wait(spinner->process);
	else
		pthread_join(spinner->thread, NULL);
	return spinner->preemptions;
}

/** use_the_first_cpu() - open, map, count, sample and close there, from no event to no event */
static inline void use_the_first_cpu(struct spinner *spinner)
{
	struct work work = work_spin(2 * METER_PERIOD);
	struct perf_event_attr attr = event_attr("branches");
	struct perf_event_mmap_page *page;
	struct meter meter;
	int fd;

	attr.disabled = 0;
	fd = event_open_at(&attr, -1, cpu_number(0), -1);
	spinner_passed(spinner, "the first open");
	page = event_map(fd);
	spinner_passed(spinner, "the first mmap");
	page_check(fd, page);
	event_unmap(page);
	spinner_passed(spinner, "the last munmap");
	close(fd);
	spinner_passed(spinner, "the last close");

	meter_open(&meter, &pmu);
	meter_run(&meter, &work);
	meter_close(&meter);
	spinner_passed(spinner, "a measurement");
}

#endif
