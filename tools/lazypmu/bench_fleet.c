// SPDX-License-Identifier: GPL-2.0
/* The benchmark's rows for what is left running on servers. bench_rows.c has the rules. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "bench.h"
#include "ring.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define PROFILER_HZ	99
/* perf starts a frequency event with a period of 1, and needs some ticks to find the right one. */
#define SETTLE_NS	100000000

static const char per_round_trip[] = "a round trip";

/* As under "perf stat COMMAND": both threads have inherited their events from a third. */
static void *play_in_thread(void *meter)
{
	struct pingpong pp;

	pingpong_start_thread(&pp, NULL, NULL);
	meter_round_trips(meter, &pp);
	pingpong_stop(&pp);
	return NULL;
}

static void run_threads(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	int fds[BUDGET_MAX_EVENTS], n = driver ? row->events.a : 0;
	pthread_t thread;

	if (driver) {
		struct perf_event_attr attr = event_attr_on(driver, "branches");

		attr.disabled = 0;
		attr.inherit = 1;
		events_open(fds, n, &attr);
	}
	must(!pthread_create(&thread, NULL, play_in_thread, meter), "cannot start a thread");
	pthread_join(thread, NULL);
	budget_verify(&row->events, fds, n);
}

static void move_to_cgroup(const char *dir, pid_t pid)
{
	char *path = format("%s/cgroup.procs", dir);
	int procs = sys(open(path, O_WRONLY), path);

	sys(dprintf(procs, "%d", pid), path);
	close(procs);
	free(path);
}

/**
 * struct cgroup_trial - a ping-pong between two cgroups
 * @row: its row
 * @driver: whose events to open in each, or NULL
 * @meter: gets the result
 * @dirs: the cgroups
 */
struct cgroup_trial {
	const struct row *row;
	const struct pmu *driver;
	struct meter *meter;
	char *dirs[2];
};

/* As under "perf stat --for-each-cgroup": each cgroup has the same events on this CPU. */
static void play_in_cgroups(void *arg)
{
	const struct cgroup_trial *trial = arg;
	int fds[BUDGET_MAX_EVENTS], n = 0;
	struct pingpong pp;

	pingpong_start(&pp, NULL, NULL);
	for (int i = 0; i < ARRAY_SIZE(trial->dirs); i++) {
		int dir = sys(open(trial->dirs[i], O_RDONLY), trial->dirs[i]);

		move_to_cgroup(trial->dirs[i], i ? pp.pid : 0);
		for (int e = 0; trial->driver && e < trial->row->events.a; e++) {
			struct perf_event_attr attr = event_attr_on(trial->driver, "branches");

			attr.disabled = 0;
			fds[n++] = sys(syscall(SYS_perf_event_open, &attr, dir, sched_getcpu(), -1,
					       PERF_FLAG_PID_CGROUP), "open a cgroup's event");
		}
	}
	meter_round_trips(trial->meter, &pp);
	while (n--)
		must(event_value(fds[n]).running, "a cgroup's event never ran");
	pingpong_stop(&pp);
}

/* The ping-pong has processes of its own, as only an empty cgroup can be removed. */
static void run_cgroups(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct cgroup_trial trial = { row, driver, meter };
	int made = 0, status = 0;

	while (made < ARRAY_SIZE(trial.dirs) && exists(CGROUP_ROOT "/cgroup.controllers")) {
		trial.dirs[made] = format(CGROUP_ROOT "/lazypmu-bench-%d-%d", getpid(), made);
		if (mkdir(trial.dirs[made], 0755))
			break;
		made++;
	}
	if (made == ARRAY_SIZE(trial.dirs))
		waitpid(child_start(play_in_cgroups, &trial), &status, 0);
	else
		meter_skip(meter, "needs root, and cgroup2 on " CGROUP_ROOT);
	while (made--)
		rmdir(trial.dirs[made]);
	must(!status, "the ping-pong between cgroups failed");
}

static void start_profiler(struct ring *ring, const struct pmu *driver)
{
	struct perf_event_attr attr = event_attr_on(driver, "cycles");
	uint64_t end = now_ns() + SETTLE_NS;

	attr.disabled = 0;
	attr.exclude_kernel = 0;
	attr.freq = 1;
	attr.sample_freq = PROFILER_HZ;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	ring_map(ring, event_open_at(&attr, -1, sched_getcpu(), -1), &attr);
	while (now_ns() < end)
		ring_drain(ring);
}

/**
 * struct profiler - a process that samples this CPU, and whose right to RDPMC is its own
 * @driver: whose event it opens
 * @ring: the event and its buffer
 */
struct profiler {
	const struct pmu *driver;
	struct ring ring;
};

static void profile(void *arg)
{
	struct profiler *profiler = arg;

	if (profiler->driver && !profiler->ring.page)
		start_profiler(&profiler->ring, profiler->driver);
}

static void run_profiler(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	int fds[BUDGET_MAX_EVENTS], n = 0;
	struct pingpong profiler, pp;

	if (!may_count_everything()) {
		meter_skip(meter, "needs root");
		return;
	}
	pingpong_start(&profiler, profile, &(struct profiler) { driver });
	pingpong_rounds(&profiler, 1);
	pingpong_start(&pp, NULL, NULL);
	if (driver)
		n = budget_open(driver, &row->events, pp.pid, fds);
	meter_round_trips(meter, &pp);
	budget_verify(&row->events, fds, n);
	pingpong_stop(&pp);
	pingpong_stop(&profiler);
}

struct row *fleet_rows(struct row *row, struct budget_row four)
{
	/* Where cycles have no counter of their own, the profiler takes a general one. */
	struct budget_row three = { four.name, .a = four.a - 1 };
	const struct row rows[] = {
		{ "fleet/threads", "two threads that inherit 4 events", per_round_trip,
		  run_threads, four },
		{ "fleet/cgroups", "two cgroups, each with 4 events", per_round_trip,
		  run_cgroups, four },
		{ "fleet/profiler", "3 counting beside a 99 Hz profiler", per_round_trip,
		  run_profiler, three, .needs_hardware = true },
	};

	memcpy(row, rows, sizeof(rows));
	return row + ARRAY_SIZE(rows);
}
