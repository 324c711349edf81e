// SPDX-License-Identifier: GPL-2.0
/*
 * The right to use RDPMC, on a CPU that the module may not disturb. A real-time or isolated
 * thread gets it late, when an event next runs on its CPU. It must neither fault nor read a
 * wrong count meanwhile, and its arrival must not spoil another's count.
 */
#include "spinner.h"

#define SPINS	30000

#define REQUIRE_RIGHT() do {	\
	REQUIRE_SPINNER();	\
	REQUIRE_RDPMC();	\
} while (0)

/**
 * struct reader - an event that the first CPU maps, and that the spinner reads
 * @fd: the event
 * @page: its mapping
 */
struct reader {
	int fd;
	struct perf_event_mmap_page *page;
};

/* A page that offers a counter to a thread without the right would end the test with SIGSEGV. */
static void read_while_running(void *arg)
{
	const struct reader *reader = arg;
	struct lazypmu_value value;

	for (int i = 0; i < 20; i++) {
		lazypmu_read_page(reader->page, &value);
		page_check(reader->fd, reader->page);
		spin(1000);
	}
}

static void count_a_known_run(void *arg)
{
	const struct reader *reader = arg;
	struct work work = work_spin(SPINS);
	struct lazypmu_value before, after;

	event_disable(reader->fd);
	lazypmu_read_page(reader->page, &before);
	work_gate(&work, reader->fd);
	work_run(&work);
	lazypmu_read_page(reader->page, &after);
	must_count("the page's count", after.count - before.count, work_branches(&work, false));
	must_count("the count", event_count(reader->fd), after.count);
}

static void start_and_read(void *arg)
{
	const struct reader *reader = arg;

	event_enable(reader->fd);
	read_while_running(arg);
}

static void start_and_use_the_right(void *arg)
{
	const struct reader *reader = arg;

	start_and_read(arg);
	page_counter(reader->page);
	must(rdpmc_allowed(), "RDPMC faults although an event has started on this CPU");
}

static void must_be_denied(void *unused)
{
	cpu_move(1);
	must(!rdpmc_allowed(), "RDPMC works with no event mapped");
}

static void read_on_a_busy_cpu(int priority, bool cpu_wide)
{
	struct perf_event_attr attr = event_attr("branches");

	for (int running = 0; running < 2; running++) {
		struct spinner *spinner = spinner_start(priority, true);
		struct reader reader;

		context("the event is %s when it is mapped", running ? "running" : "disabled");
		attr.disabled = !running;
		reader.fd = cpu_wide ? event_open_at(&attr, -1, cpu_number(1), -1) :
				       event_open_at(&attr, spinner->tid, -1, -1);
		reader.page = event_map(reader.fd);
		spinner_passed(spinner, "opening and mapping");
		spinner_do(spinner, read_while_running, &reader);
		spinner_do(spinner, count_a_known_run, &reader);
		spinner_do(spinner, priority == TOP_PRIORITY && !pmu.builtin ?
			   start_and_read : start_and_use_the_right, &reader);
		event_unmap(reader.page);
		close(reader.fd);
		spinner_passed(spinner, "unmapping and closing");
		spinner_stop(spinner);

		/* The right must not stay behind on that CPU, for another process or for this one. */
		child_wait(child_start(must_be_denied, NULL));
		must_be_denied(NULL);
		cpu_move(0);
	}
}

TEST(real_time_thread_reads_its_event)
{
	REQUIRE_RIGHT();
	read_on_a_busy_cpu(MID_PRIORITY, false);
}

TEST(real_time_thread_reads_the_event_of_its_cpu)
{
	REQUIRE_RIGHT();
	read_on_a_busy_cpu(MID_PRIORITY, true);
}

/* Nothing can preempt this thread to give it the right, so it has to fall back on read(). */
TEST(thread_of_the_top_priority_reads_its_event)
{
	REQUIRE_RIGHT();
	read_on_a_busy_cpu(TOP_PRIORITY, false);
}

TEST(ordinary_thread_reads_its_event)
{
	REQUIRE_RIGHT();
	read_on_a_busy_cpu(ORDINARY, false);
}

static void dirty_every_counter_of_the_second_cpu(void)
{
	struct pmu builtin = pmu_builtin();
	struct perf_event_attr attr = event_attr_on(&builtin, "branches");
	struct work work = work_spin(SPINS);
	int fds[MAX_COUNTERS];

	cpu_move(1);
	events_open(fds, builtin.fit, &attr);
	work_run(&work);
	events_close(fds, builtin.fit);
	cpu_move(0);
}

/* Spins once on the second CPU, and returns the number of branches that this takes there. */
static uint64_t visit_the_second_cpu(void)
{
	struct work work = work_new(1, SPINS), half;

	work.begin = (struct call) { SYS_getppid };
	work.end = work.begin;
	work_migrate(&work);
	work_run(&work);
	half = work;
	half.nr_calls = 1;
	return work_branches(&work, false) - work_branches(&half, false);
}

static void just_visit(void *unused)
{
	visit_the_second_cpu();
}

/*
 * The built-in driver zeroes the counters that it has used when a task with the right next
 * comes to that CPU, whoever is counting by then.
 */
static void arrive_with_the_right(bool taken_from_a_spinner)
{
	struct perf_event_attr attr = event_attr("branches");
	struct perf_event_attr elsewhere = event_attr("instructions");
	uint64_t start[MAX_COUNTERS], expected;
	int fds[MAX_COUNTERS], klog = klog_open();
	struct spinner *spinner = NULL;

	dirty_every_counter_of_the_second_cpu();
	if (taken_from_a_spinner)
		spinner = spinner_start(TOP_PRIORITY, false);
	attr.disabled = 0;
	for (int i = 0; i < pmu.fit; i++)
		fds[i] = event_open_at(&attr, -1, cpu_number(1), -1);
	if (spinner)
		spinner_stop(spinner);
	for (int i = 0; i < pmu.fit; i++)
		start[i] = event_count(fds[i]);

	expected = visit_the_second_cpu();
	event_map(event_open_at(&elsewhere, -1, cpu_number(0), -1));
	/* After another process has been there, this one's visit is a change of address space. */
	child_wait(child_start(just_visit, NULL));
	expected += 2 * visit_the_second_cpu();

	/* Other tasks may add a little, unless the CPU is isolated. */
	for (int i = 0; i < pmu.fit; i++)
		must(in_range("the count", event_count(fds[i]) - start[i], expected,
			      second_cpu_is_isolated() ? expected : 100 * expected),
		     "event %d is wrong", i);
	must(!klog_count(klog, "zeroed a running counter"), "the module reports a lost count");
}

TEST(arrival_spoils_no_count_after_the_builtin_driver)
{
	REQUIRE_RIGHT();
	REQUIRE(!pmu.sole, "needs the built-in driver");
	arrive_with_the_right(false);
}

TEST(arrival_spoils_no_count_on_a_cpu_that_was_taken_while_busy)
{
	REQUIRE_RIGHT();
	REQUIRE(!pmu.sole, "needs the built-in driver");
	arrive_with_the_right(true);
}

PMU_TEST_MAIN
