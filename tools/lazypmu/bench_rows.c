// SPDX-License-Identifier: GPL-2.0
/*
 * What the benchmark measures. Each run_*() has a process to itself, whose end closes its events.
 * It must reap its children, as the next driver cannot start while an event is open.
 */
#include <fcntl.h>
#include <sys/param.h>

#include "bench.h"
#include "ring.h"

#define MAX_EVENTS	(2 * MAX_COUNTERS)
#define CALLS		8	/* system calls or readings in a batch */
#define SAMPLE_PERIOD	100000
#define ROTATIONS	2	/* in a batch */
/* The kernel keeps its hooks for a second after the last task event is closed. */
#define QUIET_US	1300000
/* lazypmu has stopped an idle counter by then. */
#define SWEPT_US	150000
#define NAP_NS		20000
#define IDLE_THREADS	10000

/* Cycles come last, as the NMI watchdog may have their counter. */
static const char *const fixed_events[] = { "instructions", "ref-cycles", "cycles" };

void wait_for_quiet(void)
{
	usleep(QUIET_US);
}

static int start_event(const struct pmu *driver, const char *name)
{
	struct perf_event_attr attr = event_attr_on(driver, name);

	attr.disabled = 0;
	return event_open(&attr);
}

bool may_count_everything(void)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	int fd = event_try(&attr, -1, sched_getcpu(), -1);

	return fd >= 0 && !close(fd);
}

static bool is_impossible(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	if (!driver || row->events.kind < BUDGET_BRANCHES || budget_is_possible(driver, row->events.kind))
		return false;
	meter_skip(meter, "not on this CPU");
	return true;
}

/* A ping-pong with the row's events, and @row->size more on fixed counters. */
static void run_switch(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	const struct budget_row *events = &row->events;
	int fds[MAX_EVENTS], n = 0;
	struct pingpong pp;

	if (driver && (events->pinned || events->kind == BUDGET_KERNEL_GROUP) &&
	    !may_count_everything()) {
		meter_skip(meter, "needs root");
		return;
	}
	if (is_impossible(row, driver, meter))
		return;
	/* Forked before the mapping, the peer has no right to RDPMC. */
	pingpong_start(&pp, NULL, NULL);
	if (driver) {
		n = budget_open(driver, events, pp.pid, fds);
		for (int i = 0; i < row->size; i++)
			fds[n++] = start_event(driver, fixed_events[i]);
		if (events->kind == BUDGET_MAPPED)
			event_map(fds[0]);
	}
	meter_round_trips(meter, &pp);
	budget_verify(events, fds, n);
	pingpong_stop(&pp);
}

static void nap(void *unused)
{
	nanosleep(&(struct timespec) { .tv_nsec = NAP_NS }, NULL);
}

static void run_naps(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	int fds[MAX_EVENTS], n = driver ? budget_open(driver, &row->events, 0, fds) : 0;

	meter_run(meter, (struct workload) { nap });
	budget_verify(&row->events, fds, n);
}

/* One task of a chain in which each passes a byte on to the next. */
struct link {
	const struct row *row;
	const struct pmu *driver;
	int in, out, fds[MAX_EVENTS], nr_events;
};

static void link_monitor(struct link *link)
{
	if (link->driver)
		link->nr_events = budget_open(link->driver, &link->row->events, 0, link->fds);
}

/* Passes a zero on too, and then ends. */
static void link_relay(void *arg)
{
	struct link *link = arg;
	char byte;

	link_monitor(link);
	do {
		must(read(link->in, &byte, 1) == 1 && write(link->out, &byte, 1) == 1,
		     "a task of the chain is gone");
	} while (byte);
	budget_verify(&link->row->events, link->fds, link->nr_events);
}

static void link_send(const struct link *link, char byte)
{
	must(write(link->out, &byte, 1) == 1 && read(link->in, &byte, 1) == 1,
	     "the other end of the pipe is gone");
}

static void lap(void *link)
{
	link_send(link, '\n');
}

static void run_tasks(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	pid_t *pids = allocated(calloc(row->size, sizeof(*pids)));
	struct link link = { row, driver };
	int ends[2], first;

	sys(pipe(ends), "pipe");
	first = ends[1];
	for (int i = 1; i < row->size; i++) {
		link.in = ends[0];
		sys(pipe(ends), "pipe");
		link.out = ends[1];
		pids[i] = child_start(link_relay, &link);
		close(link.in);
		close(link.out);
	}
	link.in = ends[0];
	link.out = first;
	link_monitor(&link);
	meter_run(meter, (struct workload) { lap, &link, .units = row->size / 2.0,
					     .batches = MAX_BATCHES / 4 });
	link_send(&link, 0);
	for (int i = 1; i < row->size; i++)
		child_wait(pids[i]);
	free(pids);
}

struct script {
	char *text;
	int in, out;
};

static void script_exec(void *arg)
{
	const struct script *script = arg;

	/* This workload is about the switches that the usual scheduler makes. */
	sys(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param) {}), "sched_setscheduler");
	sys(dup2(script->in, STDIN_FILENO), "dup2");
	sys(dup2(script->out, STDOUT_FILENO), "dup2");
	sys(execl("/bin/sh", "sh", "-c", script->text, NULL), "/bin/sh");
}

static char *perf_stat_command(const struct row *row, const struct pmu *driver, int log)
{
	struct perf_event_attr attr = event_attr_on(driver, "branches");
	char *text = format("perf stat -x, --log-fd %d", log);

	for (int i = 0; i < row->events.a; i++) {
		char *longer = format("%s -e %s/config=%#llx/u", text, driver->name, attr.config);

		free(text);
		text = longer;
	}
	return text;
}

/* The workload waits for a line before each run, which keeps perf stat's own start out of it. */
static void run_messaging(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	int log = sys(memfd_create("perf stat", 0), "memfd_create"), to[2], from[2];
	char counts[PAGE_BYTES] = {};
	struct script script;
	pid_t pid;

	if (system("command -v perf >/dev/null")) {
		meter_skip(meter, "needs the perf command");
		return;
	}
	sys(pipe2(to, O_CLOEXEC), "pipe");
	sys(pipe2(from, O_CLOEXEC), "pipe");
	script.in = to[0];
	script.out = from[1];
	script.text = format("exec %s sh -c 'while read -r _ && %s >/dev/null; do echo; done'",
			     driver ? perf_stat_command(row, driver, log) : "",
			     "perf bench sched messaging --pipe --group 2 --nr_loops 5");
	pid = child_start(script_exec, &script);
	close(from[1]);
	meter_run(meter, (struct workload) { lap, &(struct link) { .in = from[0], .out = to[1] },
					     .batches = 3 });
	close(to[1]);
	child_wait(pid);

	sys(pread(log, counts, sizeof(counts) - 1, 0), "read perf's counts");
	must(!driver || (*counts && !strstr(counts, "<not ")), "perf did not count: %s", counts);
}

/* Twice as many events as counters, of two kinds so that a rotation changes a selector. */
static int oversubscribe(const struct row *row, const struct pmu *driver)
{
	int fd = -1;

	for (int i = 0; driver && i < row->size; i++)
		fd = start_event(driver, i < row->size / 2 ? "branches" : "branch-misses");
	return fd;
}

static void run_multiplexed(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct pingpong pp;

	pingpong_start(&pp, NULL, NULL);
	oversubscribe(row, driver);
	meter_round_trips(meter, &pp);
	pingpong_stop(&pp);
}

static void spin_for(void *nanoseconds)
{
	uint64_t end = now_ns() + *(uint64_t *)nanoseconds;

	while (now_ns() < end)
		spin(SAMPLE_PERIOD / 10);
}

static void run_rotation(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	uint64_t length = file_number(pmu_file("perf_event_mux_interval_ms"), 1) * 1000000;
	struct lazypmu_value last;
	int fd;

	if (meter->gauge == TIMED) {
		meter_skip(meter, "takes a fixed time, so only the emulator can measure it");
		return;
	}
	fd = oversubscribe(row, driver);
	length *= ROTATIONS;
	meter_run(meter, (struct workload) { spin_for, &length, .units = ROTATIONS,
					     .batches = MAX_BATCHES / 2 });
	if (!driver)
		return;
	last = event_value(fd);
	must(last.running && last.running < last.enabled, "the events did not take turns");
}

struct sampler {
	struct ring ring;
	long samples;
};

static void one_period(void *arg)
{
	struct sampler *sampler = arg;

	spin(SAMPLE_PERIOD);
	if (sampler->ring.page)
		sampler->samples += ring_drain(&sampler->ring);
}

static void run_sample(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct sampler sampler = {};
	long periods;

	if (is_impossible(row, driver, meter))
		return;
	if (driver) {
		struct perf_event_attr attr = budget_attr(driver, row->events.kind);

		attr.sample_period = SAMPLE_PERIOD;
		attr.disabled = 0;
		ring_open(&sampler.ring, &attr);
	}
	periods = meter_run(meter, (struct workload) { one_period, &sampler });
	if (!driver)
		return;
	/* The built-in driver holds precise samples back until its buffer is full. */
	event_disable(sampler.ring.fd);
	if (labs(sampler.samples + ring_drain(&sampler.ring) - periods) > periods / 10)
		meter_skip(meter, "not every period gave a sample: is sampling throttled?");
}

static void read_event(void *fd)
{
	event_count(*(int *)fd);
}

static void nothing(void *unused)
{
}

static void run_read(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	int fd = driver ? start_event(driver, "branches") : -1;

	meter_run(meter, (struct workload) { driver ? read_event : nothing, &fd, .steps = CALLS });
}

static void read_page(void *page)
{
	struct lazypmu_value value;

	must(lazypmu_read_page(page, &value), "the mapped event lost its counter");
}

static void run_rdpmc(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct perf_event_mmap_page *page = NULL;

	if (driver)
		page = event_map(start_event(driver, "branches"));
	if (page && !page->cap_user_rdpmc) {
		meter_skip(meter, "RDPMC is switched off");
		return;
	}
	meter_run(meter, (struct workload) { page ? read_page : nothing, page, .steps = CALLS });
}

static void open_and_close(void *attr)
{
	close(event_open(attr));
}

/* A driver's first event takes the counters over, and its last hands them back. */
static void run_open(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct perf_event_attr attr = {};

	if (driver) {
		attr = event_attr_on(driver, "branches");
		attr.disabled = 0;
		for (int i = 0; i < row->size; i++)
			event_open(&attr);
	}
	meter_run(meter, (struct workload) { driver ? open_and_close : nothing, &attr,
					     .batches = MAX_BATCHES / 4 });
}

static void *sleep_for_good(void *unused)
{
	pause();
	return NULL;
}

static void run_open_crowded(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	for (int i = 0; driver && i < IDLE_THREADS; i++) {
		if (pthread_create(&thread, &small, sleep_for_good, NULL)) {
			meter_skip(meter, "cannot start so many threads");
			return;
		}
	}
	/* They have this one's priority, so they have not run yet. */
	sched_yield();
	run_open(row, driver, meter);
}

static void monitor_self(void *arg)
{
	struct link *link = arg;

	if (link->nr_events)
		return;
	link_monitor(link);
	if (link->nr_events && link->row->events.kind == BUDGET_MAPPED)
		event_map(link->fds[0]);
}

/* Leaves a task asleep that has run on this CPU with the row's events. */
static void start_neighbour(struct pingpong *neighbour, const struct row *row,
			    const struct pmu *driver)
{
	pingpong_start(neighbour, monitor_self, &(struct link) { row, driver });
	pingpong_rounds(neighbour, 2);
	usleep(row->pause_us);
}

static void system_call(void *unused)
{
	syscall(SYS_getppid);
}

static void run_bystander_call(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct pingpong neighbour;

	start_neighbour(&neighbour, row, driver);
	meter_run(meter, (struct workload) { system_call, .steps = CALLS });
	pingpong_stop(&neighbour);
}

static void run_bystanders(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct pingpong neighbour;

	start_neighbour(&neighbour, row, driver);
	run_switch(row, NULL, meter);
	pingpong_stop(&neighbour);
}

static void run_idle(const struct row *row, const struct pmu *driver, struct meter *meter)
{
	struct pingpong neighbour;

	start_neighbour(&neighbour, row, driver);
	pingpong_stop(&neighbour);
	if (driver)
		wait_for_quiet();
	run_switch(row, NULL, meter);
}

static const char per_round_trip[] = "a round trip";

static struct row *add_budget_rows(struct row *row, int general)
{
	static const char *const names[NR_BUDGET_ROWS] = {
		[ROW_ONE] = "one",
		[ROW_FOUR] = "four",
		[ROW_SAME_FOUR] = "same-four",
		[ROW_TWO_OTHERS] = "two-others",
		[ROW_FOUR_OTHERS] = "four-others",
		[ROW_BESIDE_PINNED] = "pinned",
		[ROW_SAMPLING] = "sampling",
		[ROW_KERNEL_GROUP] = "group",
		[ROW_MAPPED] = "mapped",
		[ROW_MAPPED_AND_FOUR] = "mapped-four",
	};

	for (int i = 0; i < NR_BUDGET_ROWS; i++)
		*row++ = (struct row) {
			format("budget/%s", names[i]), format("%s", budget_rows[i].name),
			per_round_trip, run_switch, budget_scale(&budget_rows[i], general),
			.budgeted = true,
		};
	return row;
}

static struct row *add_scaling_rows(struct row *row, int general, int fixed,
				    struct budget_row four)
{
	static const int tasks[] = { 2, 10, 50, 200 };

	for (int n = 1; n <= general + MIN(fixed, (int)ARRAY_SIZE(fixed_events)); n++)
		*row++ = (struct row) {
			format("counters/%d", n),
			n > general ? format("%d counters, %d of them fixed", n, n - general) :
				      format("%d counter%s", n, n > 1 ? "s" : ""),
			per_round_trip, run_switch, { "counters", .a = MIN(n, general) },
			.size = MAX(n - general, 0),
		};
	for (int i = 0; i < ARRAY_SIZE(tasks); i++)
		*row++ = (struct row) {
			format("tasks/%d", tasks[i]),
			format("%d tasks, each with %d counting", tasks[i], four.a),
			"two switches", run_tasks, four, .size = tasks[i],
		};
	return row;
}

static struct row *add_facility_rows(struct row *row)
{
	static const char *const names[] = { "branches", "call-stack", "precise", "topdown" };

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		struct budget_row events = budget_facility(BUDGET_BRANCHES + i);

		*row++ = (struct row) {
			format("facility/%s", names[i]), format("%s", events.name), per_round_trip,
			run_switch, events, .needs_hardware = true,
		};
	}
	return row;
}

int rows_list(struct row *rows, int general, int fixed)
{
	const struct budget_row four = budget_scale(&budget_rows[ROW_FOUR], general);
	const struct budget_row mapped = budget_rows[ROW_MAPPED];
	const struct row others[] = {
		{ "sleep/four", "4 counting, idle", "a sleep", run_naps, four },
		{ "inherit/messaging", "perf stat on sched messaging", "a run",
		  run_messaging, four },
		{ "multiplex/switch", "twice as many events as counters", per_round_trip,
		  run_multiplexed, .size = 2 * general, .needs_hardware = true },
		{ "multiplex/rotation", "twice as many events as counters", "a rotation",
		  run_rotation, .size = 2 * general, .needs_hardware = true },
		{ "call/sample", "one sample", "a call", run_sample, budget_rows[ROW_SAMPLING],
		  .needs_hardware = true },
		{ "call/sample-branches", "one sample with a branch stack", "a call", run_sample,
		  budget_facility(BUDGET_BRANCHES), .needs_hardware = true },
		{ "call/sample-precise", "one precise sample", "a call", run_sample,
		  budget_facility(BUDGET_PRECISE), .needs_hardware = true },
		{ "call/read", "one read()", "a call", run_read },
		{ "call/rdpmc", "one RDPMC reading", "a call", run_rdpmc, .needs_hardware = true },
		{ "call/open", "open and close, beside another event", "a call", run_open,
		  .size = 1 },
		{ "call/open-first", "open and close of the only event", "a call", run_open },
		{ "call/open-threads", "the same, among 10,000 idle threads", "a call",
		  run_open_crowded },
		{ "unmonitored/syscall", "just after a task that counts", "a system call",
		  run_bystander_call, four },
		{ "unmonitored/syscall-mapped", "just after a task that maps an event",
		  "a system call", run_bystander_call, mapped },
		{ "unmonitored/syscall-later", "150 ms after a task that counts", "a system call",
		  run_bystander_call, four, .pause_us = SWEPT_US },
		{ "unmonitored/switch", "just after a task that counts", per_round_trip,
		  run_bystanders, four },
		{ "unmonitored/switch-later", "150 ms after a task that counts", per_round_trip,
		  run_bystanders, four, .pause_us = SWEPT_US },
		{ "unmonitored/idle", "with no event open any more", per_round_trip,
		  run_idle, mapped },
	};
	struct row *row = add_scaling_rows(add_budget_rows(rows, general), general, fixed, four);

	row = fleet_rows(add_facility_rows(row), four);
	memcpy(row, others, sizeof(others));
	return row - rows + ARRAY_SIZE(others);
}
