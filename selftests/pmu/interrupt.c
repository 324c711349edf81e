// SPDX-License-Identifier: GPL-2.0
/* Extreme periods, the throttle, and interrupts that come late, never, or for no reason. */
#include "test.h"
#include "throttle.h"

#define PERIOD		20011
#define STORM_NS	300000000
/* Longer than a throttle lasts, and than a driver claims stray NMIs after a real one. */
#define CALM_US		250000
#define LVT_MASKED	_BITUL(16)

/* Whatever came before, sampling must work now: the period in progress is all that is unknown. */
static void must_still_sample(struct ring *ring)
{
	struct work work = work_spin(10 * PERIOD);

	ring_drain(ring);
	work_run(&work);
	must(in_range("the number of samples", ring_drain(ring), 9, 11), "sampling did not go on");
}

/* Every period is either a sample or lost. */
static bool periods_add_up(struct ring *ring)
{
	uint64_t periods = event_count(ring->fd) / ring->attr.sample_period;
	/*
	 * A Pentium 4 signals an overflow with the next event, which may not have come. So does any
	 * counter with a period of 1, as no driver loads it with less than 2.
	 */
	int late = (hw.p4 || !emu_present()) + (ring->attr.sample_period == 1);

	return in_range("samples and lost samples", ring_drain(ring) + event_lost(ring->fd),
			periods - MIN(periods, late), periods);
}

TEST(periods_from_the_least_to_2_to_the_60)
{
	static const uint64_t periods[] = {
		1, 2, 3, 32, 1000, INT32_MAX, 1ULL << 31, 1ULL << 32, 1ULL << 47, 1ULL << 60,
	};

	for (int i = 0; i < ARRAY_SIZE(periods); i++) {
		struct perf_event_attr attr = sampling_attr("branches", periods[i]);
		struct work work = work_spin(MIN(periods[i], 1000) * 50);
		struct ring ring;

		if (periods[i] < pmu.min_period)
			continue;
		context("period %lu", periods[i]);
		ring_open(&ring, &attr);
		work_run(&work);
		/* A real CPU counts its own interrupts as branches. */
		if (emu_present() || periods[i] > 1000)
			EXPECT_COUNT(work_branches(&work, false), event_count(ring.fd));
		EXPECT_TRUE(periods_add_up(&ring));
		ring_close(&ring);
	}
}

/* Samples both modes on every CPU, while this task goes from one to the next and gets on. */
static void storm(struct perf_event_attr attr)
{
	static struct ring rings[MAX_CPUS];
	uint64_t start = now_ns();

	attr.exclude_kernel = 0;
	attr.disabled = 0;
	for (int cpu = 0; cpu < cpu_count(); cpu++)
		ring_map(&rings[cpu], event_open_at(&attr, -1, cpu_number(cpu), -1), &attr);
	for (int turn = 0; turn < 2 * cpu_count() || now_ns() - start < STORM_NS; turn++) {
		cpu_move(turn);
		spin(100000);
		usleep(1000);
	}
	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		event_disable(rings[cpu].fd);
		must(ring_drain(&rings[cpu]), "CPU %d took no sample", cpu_number(cpu));
		ring_close(&rings[cpu]);
	}
	cpu_move(0);
	usleep(CALM_US);
}

TEST(storm_at_the_least_period)
{
	REQUIRE_ROOT();
	tame_the_builtin_driver();
	/* Its handler loops, and then warns, if it overflows the counter itself. */
	storm(sampling_attr("instructions", pmu.lazy ? pmu.min_period : 10000));
}

TEST(storm_at_the_highest_frequency)
{
	struct perf_event_attr attr;

	REQUIRE_ROOT();
	tame_the_builtin_driver();
	attr = sampling_attr("cycles", file_number(MAX_SAMPLE_RATE, 1000));
	attr.freq = 1;
	storm(attr);
}

TEST(throttle_accounts_for_what_it_holds_back_and_ends)
{
	struct perf_event_attr attr = sampling_attr("branches", 50);
	struct work work = work_spin(500 * attr.sample_period);
	uint64_t period = PERIOD, samples = 0, runs = 0;
	struct ring ring;

	REQUIRE_ROOT();
	tame_the_builtin_driver();
	ring_open(&ring, &attr);
	/* Drained after each run, the buffer itself loses nothing. */
	for (; !event_lost(ring.fd) && !ring.throttles; runs++) {
		work_run(&work);
		samples += ring_drain(&ring);
	}
	if (pmu.lazy) {
		uint64_t periods = event_count(ring.fd) / attr.sample_period;

		if (emu_present())
			EXPECT_COUNT(runs * work_branches(&work, false), event_count(ring.fd));
		EXPECT_RANGE(periods - hw.p4, periods, samples + event_lost(ring.fd));
	}
	event_ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, (long)&period);
	usleep(CALM_US);
	if (pmu.lazy) {
		must_still_sample(&ring);
		return;
	}
	/* perf's core has lowered its limit to a few samples a tick by now. */
	work = work_spin(10 * PERIOD);
	work_run(&work);
	EXPECT_GT(ring_drain(&ring), 0);
}

/* With no switch and no ioctl to help: a timer has to end it. */
TEST(throttle_ends_by_itself_and_is_logged)
{
	struct perf_event_attr attr = sampling_attr("branches", 50);
	int klog = klog_open(), lines = 0;
	struct ring ring;

	REQUIRE_ROOT();
	REQUIRE_LAZY("has perf's own throttle, which stops the count and logs nothing");
	ring_map(&ring, event_open_at(&attr, -1, cpu_number(0), -1), &attr);
	event_enable(ring.fd);
	/* The line is rate-limited, and earlier tests may have used up the allowance. */
	while (!lines) {
		uint64_t lost = event_lost(ring.fd);

		for (; event_lost(ring.fd) < lost + 1000; ring_drain(&ring))
			spin(10000);
		while (!ring_drain(&ring))
			spin(10000);
		lines = klog_count(klog, "lazypmu");
	}
	EXPECT_RANGE(1, 10, lines);
	ring_close(&ring);
	usleep(CALM_US);
}

/* Many of these overflows come inside the driver, where the handler has to wait. */
TEST(overflows_in_the_middle_of_a_switch)
{
	struct perf_event_attr attr = sampling_attr("instructions", PERIOD);
	uint64_t samples = 0, periods;
	struct pingpong pp;
	struct ring ring;

	REQUIRE_ROOT();
	REQUIRE_LAZY("takes no sample for an overflow that it finds at a switch");
	attr.exclude_kernel = 0;
	pingpong_start(&pp, NULL, NULL);
	ring_open(&ring, &attr);
	event_enable(ring.fd);
	while (samples < 500) {
		pingpong_rounds(&pp, 10);
		samples += ring_drain(&ring);
	}
	event_disable(ring.fd);
	samples += ring_drain(&ring) + event_lost(ring.fd);
	/* The last period may have ended as the event was disabled. */
	periods = event_count(ring.fd) / PERIOD;
	EXPECT_RANGE(periods - 1, periods, samples);
	pingpong_stop(&pp);
}

/* The overflow is at the end of the spin, so each delay puts the NMI somewhere in @work's call. */
static void sweep_late_interrupts(struct ring *ring, struct work *work)
{
	uint64_t period = PERIOD;
	struct sample sample;

	for (uint64_t delay = 4; delay < 50000; delay += delay / 2) {
		context("%lu instructions late", delay);
		event_ioctl(ring->fd, PERF_EVENT_IOC_PERIOD, (long)&period);
		event_ioctl(ring->fd, PERF_EVENT_IOC_RESET, 0);
		emu_fault(EMU_FAULT_LATE, delay);
		work_run(work);
		spin(delay);
		must_count("the count", event_count(ring->fd), work_branches(work, false));
		while (ring_next(ring, &sample))
			must(sample.tid == gettid(), "task %u got our sample", sample.tid);
		must_still_sample(ring);
	}
}

static void check_late(struct __test_metadata *_metadata, bool with_switch)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = work_new(1, PERIOD + 1);
	int klog = klog_open(), peer_fd;
	struct ring ring, peer_ring;
	struct pingpong pp;

	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	REQUIRE(pmu.lazy || (hw.amd && !hw.global_control),
		"the built-in driver warns of so late an NMI");
	pingpong_start(&pp, NULL, NULL);
	if (with_switch) {
		pingpong_script(&pp, &work, false);
		/* Two calls, and so two spins. */
		work.spins = PERIOD / 2 + 1;
	} else {
		work_call(&work, SYS_getppid, 0, 0, 0);
	}
	ring_open(&ring, &attr);
	/* The peer's own event is far from any overflow. */
	attr.sample_period = 1 << 30;
	peer_fd = event_open_at(&attr, pp.pid, -1, -1);
	ring_map(&peer_ring, peer_fd, &attr);

	sweep_late_interrupts(&ring, &work);
	EXPECT_EQ(0, ring_drain(&peer_ring));
	EXPECT_EQ(0, event_lost(peer_fd));
	EXPECT_EQ(0, klog_count(klog, "unknown reason"));
	pingpong_stop(&pp);
}

TEST(late_interrupt_races_with_a_switch)
{
	check_late(_metadata, true);
}

TEST(late_interrupt_races_with_a_stop)
{
	check_late(_metadata, false);
}

TEST(late_interrupt_after_the_last_close)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = work_spin(PERIOD + 1);
	int klog = klog_open();

	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	REQUIRE_LAZY("takes a late NMI for an unknown one once it has no events");
	for (uint64_t delay = 1000; delay < 1000000; delay *= 3) {
		int fd = event_open(&attr);

		work.end = (struct call) { SYS_close, { fd } };
		emu_fault(EMU_FAULT_LATE, delay);
		work_run(&work);
		spin(delay);
	}
	EXPECT_EQ(0, klog_count(klog, "unknown reason"));
}

TEST(lost_interrupt_is_made_up_at_the_next_switch)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = work_new(1, 3 * PERIOD + 100);
	struct ring ring;

	REQUIRE_EMULATOR();
	work_sleep(&work);
	ring_open(&ring, &attr);
	emu_fault(EMU_FAULT_LOSE, 1);
	work_run(&work);
	EXPECT_COUNT(work_branches(&work, false), event_count(ring.fd));
	must_still_sample(&ring);
}

/* The kernel answers such an NMI with a warning, so this runs only when asked for. */
TEST(foreign_nmi_is_declined)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	int klog = klog_open();
	struct ring ring;

	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	REQUIRE(env_number("LAZYPMU_FOREIGN_NMI", 0), "needs LAZYPMU_FOREIGN_NMI=1");
	ring_open(&ring, &attr);
	/* Merged interrupts leave the driver expecting more, which steady sampling must not prolong. */
	if (pmu.lazy) {
		struct work work = work_spin(10 * PERIOD);
		int twin = event_open(&attr);

		work_run(&work);
		close(twin);
		for (uint64_t end = now_ns() + 1500000000; now_ns() < end; usleep(10000))
			must_still_sample(&ring);
		event_ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, (long)&attr.sample_period);
	}
	usleep(CALM_US);
	event_enable(ring.fd);
	/* Through LVTPC, which Intel then masks. */
	emu_fault(EMU_FAULT_SPURIOUS, 0);
	spin(100);
	EXPECT_EQ(0, emu_read_interrupts().lvtpc & LVT_MASKED);
	EXPECT_EQ(0, ring_drain(&ring));
	must_still_sample(&ring);
	usleep(CALM_US);
	EXPECT_EQ(1, klog_count(klog, "unknown reason"));
}

PMU_TEST_MAIN
