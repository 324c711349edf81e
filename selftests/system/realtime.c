// SPDX-License-Identifier: GPL-2.0
/* A real-time task that never sleeps keeps nothing on another CPU waiting, and can be measured. */
#include "module.h"
#include "spinner.h"

#define SPINS	30000

static void get_past_a_spinner(bool thread)
{
	struct spinner *spinner = spinner_start(TOP_PRIORITY, thread);

	for (int turn = 0; turn < 3; turn++)
		use_the_first_cpu(spinner);
	spinner_stop(spinner);
	driver_works(&pmu);
}

TEST(open_map_and_close_get_past_another_process)
{
	REQUIRE_SPINNER();
	get_past_a_spinner(false);
}

TEST(open_map_and_close_get_past_a_thread_of_this_process)
{
	REQUIRE_SPINNER();
	get_past_a_spinner(true);
}

static void run_work(void *work)
{
	work_run(work);
}

static void measure_itself(void *unused)
{
	struct work work = work_spin(3 * METER_PERIOD);
	struct meter meter;

	meter_open(&meter, &pmu);
	meter_run(&meter, &work);
	meter_close(&meter);
}

TEST(spinner_measures_itself)
{
	struct spinner *spinner;

	REQUIRE_SPINNER();
	spinner = spinner_start(TOP_PRIORITY, false);
	for (int turn = 0; turn < 3; turn++)
		spinner_do(spinner, measure_itself, NULL);
	spinner_stop(spinner);
}

/* The spinner switches these events on and off itself, so it must share the descriptors. */
static void count_the_spinner(bool cpu_wide)
{
	struct spinner *spinner = spinner_start(TOP_PRIORITY, true);
	struct perf_event_attr attr = sampling_attr("branches", METER_PERIOD);
	struct perf_event_attr member = event_attr("instructions");
	struct work work = work_spin(3 * METER_PERIOD + SPINS);
	pid_t pid = cpu_wide ? -1 : spinner->tid;
	int cpu = cpu_wide ? cpu_number(1) : -1;

	member.disabled = 0;
	for (int turn = 0; turn < 3; turn++) {
		struct ring ring;
		int fd;

		ring_map(&ring, event_open_at(&attr, pid, cpu, -1), &attr);
		fd = event_open_at(&member, pid, cpu, ring.fd);
		spinner_passed(spinner, "opening and mapping its events");
		work_gate(&work, ring.fd);
		spinner_do(spinner, run_work, &work);
		must_count("the branch count", event_count(ring.fd), work_branches(&work, false));
		must_count("the instruction count", event_count(fd), work_instructions(&work, false));
		must_sample(ring.fd, ring_drain(&ring), work_branches(&work, false), METER_PERIOD);
		/* The events are closed while they run. */
		event_enable(ring.fd);
		close(fd);
		ring_close(&ring);
		spinner_passed(spinner, "unmapping and closing its events");
	}
	must(!spinner_stop(spinner) || kernel_checks_itself(), "the spinner was preempted");
}

TEST(spinner_is_measured_from_another_cpu)
{
	REQUIRE_SPINNER();
	count_the_spinner(false);
}

TEST(its_cpu_is_measured_from_another)
{
	REQUIRE_SPINNER();
	count_the_spinner(true);
}

/* This comes last, as the PMU may have another type afterwards. */
TEST(load_and_unload_get_past_it)
{
	struct perf_event_attr attr;
	struct spinner *spinner;
	int fd;

	REQUIRE_SPINNER();
	REQUIRE_MODULE();
	refresh();
	spinner = spinner_start(TOP_PRIORITY, false);
	for (int turn = 0; turn < 2; turn++) {
		/* This gives the module something to undo on the spinner's CPU. */
		attr = event_attr("branches");
		attr.disabled = 0;
		fd = event_open_at(&attr, spinner->tid, -1, -1);
		spinner_passed(spinner, "the open");
		while (!event_count(fd) && !spinner->gave_up)
			usleep(1000);
		close(fd);
		spinner_passed(spinner, "the close");
		unload();
		spinner_passed(spinner, "the unload");
		load();
		spinner_passed(spinner, "the load");
	}
	spinner_stop(spinner);
	driver_works(&pmu);
}

PMU_TEST_MAIN
