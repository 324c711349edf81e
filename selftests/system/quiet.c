// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU that runs none of the module's events is left alone: no task is preempted there, and no
 * timer of the module's expires. Run it with the profile option width=32, which makes the timer
 * that follows wrapping counters expire many times a second.
 */
#include "spinner.h"
#include "trace.h"

#define TURNS		10
#define MAX_TIMERS	8
/* Each of the module's timers would expire several times in this while. */
#define WATCH_US	700000
/* This one stops a counter at its second expiry, if the counter was in use since it started. */
#define IDLE_TIMER	"sweep"

#define REQUIRE_FAST_TIMERS() do {						\
	REQUIRE_SPINNER();							\
	REQUIRE(hw.width <= 32, "needs the emulator's option width=32");	\
} while (0)

/**
 * struct visits - what the module has run on one CPU
 * @threads: how often a thread of its own came in, or a worker did its work
 * @expiries: how often any of its timers expired
 * @most: the highest number for one timer
 * @timers: the function of each timer, and its number of expiries
 */
struct visits {
	int threads, expiries, most;
	struct {
		char function[LINE_BYTES];
		int expiries;
	} timers[MAX_TIMERS];
};

static void count_expiry(struct visits *visits, const char *line)
{
	char function[LINE_BYTES];
	int i = 0;

	must(sscanf(strstr(line, "function=") ?: "", "function=%255s", function) == 1,
	     "no function in: %s", line);
	while (visits->timers[i].expiries && strcmp(visits->timers[i].function, function))
		must(++i < MAX_TIMERS, "too many timers");
	memcpy(visits->timers[i].function, function, sizeof(function));
	visits->timers[i].expiries++;
	visits->expiries++;
	visits->most = MAX(visits->most, visits->timers[i].expiries);
}

/* The trace puts the module's name after each of its functions. */
static void count_visit(const char *line, void *arg)
{
	struct visits *visits = arg;

	if (strstr(line, "next_comm=lazypmu"))
		visits->threads++;
	else if (strstr(line, "[lazypmu]") && strstr(line, "workqueue_execute_start"))
		visits->threads++;
	else if (strstr(line, "[lazypmu]"))
		count_expiry(visits, line);
}

static void watch_for_visits(void)
{
	trace_select("sched/sched_switch", "next_comm ~ \"lazypmu*\"");
	trace_select("workqueue/workqueue_execute_start", IN_A_MODULE("function"));
	trace_select("timer/hrtimer_expire_entry", IN_A_MODULE("function"));
	trace_select("timer/timer_expire_entry", IN_A_MODULE("function"));
	/* A timer may still be due from an earlier test. */
	usleep(WATCH_US);
}

static struct visits visits_to(int n)
{
	struct visits visits = {};

	trace_stop();
	trace_read(cpu_number(n), count_visit, &visits);
	return visits;
}

/* The second CPU is busy, while events come, stay and go on the first. */
static struct visits visits_to_a_spinner(int priority, bool thread)
{
	struct perf_event_attr attr = event_attr("branches");
	struct spinner *spinner;
	long preemptions;
	int fd;

	watch_for_visits();
	spinner = spinner_start(priority, thread);
	trace_start();
	for (int turn = 0; turn < TURNS; turn++)
		use_the_first_cpu(spinner);
	attr.disabled = 0;
	fd = event_open_at(&attr, -1, cpu_number(0), -1);
	usleep(WATCH_US);
	close(fd);
	trace_stop();
	preemptions = spinner_stop(spinner);

	/* The kernel's own threads preempt an ordinary task, so only the trace can tell for one. */
	must(!priority || !preemptions, "the spinner was preempted %ld times", preemptions);
	must(!pmu.lazy || visits_to(0).expiries, "the trace shows no timer on the first CPU");
	return visits_to(1);
}

static void must_be_left_alone(int priority, bool thread)
{
	struct visits visits = visits_to_a_spinner(priority, thread);

	must(!visits.threads, "the module ran in %d threads on the second CPU", visits.threads);
	must(!visits.expiries, "its timers expired %d times there, first %s", visits.expiries,
	     visits.timers[0].function);
}

TEST(real_time_process_is_left_alone)
{
	REQUIRE_FAST_TIMERS();
	must_be_left_alone(MID_PRIORITY, false);
}

TEST(real_time_thread_of_this_process_is_left_alone)
{
	REQUIRE_FAST_TIMERS();
	must_be_left_alone(MID_PRIORITY, true);
}

TEST(ordinary_process_is_left_alone)
{
	REQUIRE_FAST_TIMERS();
	must_be_left_alone(ORDINARY, false);
}

/* Unless it is isolated, such a thread is preempted when its right to use RDPMC changes. */
TEST(ordinary_thread_of_this_process_is_preempted_only_for_rdpmc)
{
	/* Each turn maps a first event twice, and unmaps the last one twice. */
	int changes = 4 * TURNS;
	struct visits visits;

	REQUIRE_FAST_TIMERS();
	visits = visits_to_a_spinner(ORDINARY, true);
	EXPECT_RANGE(0, second_cpu_is_isolated() ? 0 : changes, visits.threads);
	EXPECT_EQ(0, visits.expiries);
}

/* A counter and a throttled sampler run on the second CPU, which starts every timer there is. */
static void run_events_on_the_second_cpu(int *fds, pid_t pid, int cpu)
{
	struct perf_event_attr attrs[] = { event_attr("branches"), sampling_attr("branches", 50) };
	uint64_t lost;

	watch_for_visits();
	trace_start();
	cpu_move(1);
	for (int i = 0; i < ARRAY_SIZE(attrs); i++) {
		attrs[i].disabled = 0;
		fds[i] = event_open_at(&attrs[i], pid, cpu, -1);
	}
	for (uint64_t end = now_ns() + WATCH_US * 1000ULL; now_ns() < end;)
		spin(10000);
	must(visits_to(1).most > 1, "the trace shows no timer that repeats");
	trace_clear();
	/* The events are to leave while the sampler is held back. */
	for (lost = event_lost(fds[1]); event_lost(fds[1]) < lost + 1000;)
		spin(10000);
	cpu_move(0);
}

static void timers_must_run_out(void)
{
	struct visits visits;

	trace_start();
	usleep(WATCH_US);
	visits = visits_to(1);
	for (int i = 0; i < MAX_TIMERS; i++)
		must(visits.timers[i].expiries <= 1 + !strcmp(visits.timers[i].function, IDLE_TIMER),
		     "%s expired %d more times", visits.timers[i].function,
		     visits.timers[i].expiries);
}

TEST(timers_run_out_when_a_task_has_left)
{
	int fds[2];

	REQUIRE_FAST_TIMERS();
	REQUIRE_LAZY("has no timers");
	run_events_on_the_second_cpu(fds, 0, -1);
	timers_must_run_out();
}

TEST(timers_run_out_when_a_cpu_has_lost_its_events)
{
	int fds[2];

	REQUIRE_FAST_TIMERS();
	REQUIRE_LAZY("has no timers");
	counters_hold();
	run_events_on_the_second_cpu(fds, -1, cpu_number(1));
	event_disable(fds[0]);
	close(fds[1]);
	timers_must_run_out();
}

PMU_TEST_MAIN
