// SPDX-License-Identifier: GPL-2.0
/* Counts keep 64 bits however often the hardware wraps. The emulator fast-forwards for us. */
#include "test.h"

#define STEPS		10
/* Up to this width a driver's timer fires often enough to wait for. */
#define NARROW		32
/* Up to this one, a loop really wraps the counter in a moment. */
#define VERY_NARROW	26
#define PATIENCE_NS	30000000000ULL

#define REQUIRE_WIDTH(bits) \
	REQUIRE(hw.width <= (bits), "needs the emulator's option width=%d, or less", bits)

static uint64_t quarter_wrap(void)
{
	return 1ULL << (hw.width - 2);
}

static void fast_forward(uint64_t branches)
{
	must(emu_fault(EMU_FAULT_BRANCHES, branches), "the emulator refuses %lu branches", branches);
}

/*
 * Passes a quarter of a wrap, and then the time that this would have taken, without entering
 * the kernel: until lazypmu's timer has read a counter. The built-in driver takes interrupts.
 */
static void pass_quarter_wrap(void)
{
	struct emu_totals before, now;
	uint64_t start = now_ns();

	fast_forward(quarter_wrap());
	before = emu_read_totals();
	do {
		now = emu_read_totals();
		must(now_ns() - start < PATIENCE_NS, "nothing folds the counter in");
	} while (pmu.lazy && now.rdpmcs == before.rdpmcs && now.rdmsrs == before.rdmsrs);
}

/* The same code runs whatever @step is, so only the steps make a difference to the count. */
static uint64_t count_steps(const char *event, uint64_t step, bool sleep)
{
	int fd = counter_start(event);
	uint64_t count;

	for (int i = 0; i < STEPS; i++) {
		fast_forward(step);
		if (sleep)
			usleep(1000);
		else
			event_count(fd);
	}
	count = event_count(fd);
	close(fd);
	return count;
}

static void check_steps(struct __test_metadata *_metadata, bool sleep)
{
	static const char *const events[] = { "branches", "instructions" };

	REQUIRE_EMULATOR();
	for_each_policy(policy)
		for (int i = 0; i < ARRAY_SIZE(events); i++)
			EXPECT_COUNT(count_steps(events[i], 1, sleep) + STEPS * quarter_wrap(),
				     count_steps(events[i], 1 + quarter_wrap(), sleep));
}

TEST(between_reads)
{
	check_steps(_metadata, false);
}

TEST(between_switches)
{
	check_steps(_metadata, true);
}

static void wrap_and_a_quarter(void *unused)
{
	fast_forward(5 * quarter_wrap() - 12345);
}

TEST(while_another_task_runs)
{
	struct work work = work_new(STEPS, 10000);
	struct pingpong pp;

	REQUIRE_EMULATOR();
	pingpong_start(&pp, wrap_and_a_quarter, NULL);
	pingpong_script(&pp, &work, false);
	for_each_policy(policy)
		work_check(&work, false);
	pingpong_stop(&pp);
}

/* A CPU-wide event is never switched, so only a timer or an interrupt can save its count. */
TEST(with_no_read_and_no_switch)
{
	struct perf_event_attr attr = event_attr("branches");
	int fd;

	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	REQUIRE_WIDTH(NARROW);
	fd = event_open_at(&attr, -1, cpu_number(0), -1);
	event_enable(fd);
	for (int i = 0; i < STEPS; i++)
		pass_quarter_wrap();
	EXPECT_RANGE(STEPS * quarter_wrap(), (STEPS + 2) * quarter_wrap(), event_count(fd));
}

TEST(in_one_long_loop)
{
	struct work work = work_spin(5 * quarter_wrap());

	REQUIRE_WIDTH(VERY_NARROW);
	work_check(&work, false);
}

TEST(under_a_reader_of_the_page)
{
	struct perf_event_mmap_page *page;
	struct lazypmu_value value;
	int fd;

	REQUIRE_EMULATOR();
	REQUIRE_RDPMC();
	if (pmu.lazy)
		REQUIRE_WIDTH(NARROW);
	fd = counter_start("branches");
	page = event_map(fd);
	for (int i = 1; i <= STEPS; i++) {
		pass_quarter_wrap();
		/* Before any read(), which might put the page right. */
		EXPECT_TRUE(lazypmu_read_page(page, &value));
		EXPECT_RANGE(i * quarter_wrap(), event_count(fd), value.count);
	}
	page_check(fd, page);
}

/* The counter takes less than half a wrap at a time, or just 31 bits. */
TEST(period_longer_than_the_counter)
{
	struct perf_event_attr attr = sampling_attr("branches", 5 * quarter_wrap());
	struct perf_event_mmap_page *page;
	struct ring ring;

	REQUIRE_EMULATOR();
	ring_open(&ring, &attr);
	page = ring.page;
	event_enable(ring.fd);
	for (int i = 1; i <= 3 * 5 + 2; i++) {
		fast_forward(quarter_wrap());
		spin(10);
		EXPECT_EQ(i % 5 == 0, ring_drain(&ring)) TH_LOG("at step %d", i);
		if (page->index)
			page_check(ring.fd, page);
	}
	EXPECT_RANGE(17 * quarter_wrap(), 17 * quarter_wrap() + 100000, event_count(ring.fd));
}

/* A counting event's wrap leaves a status bit or an overflow flag behind. */
TEST(leaves_no_overflow_for_the_next_sampler)
{
	struct perf_event_attr attr = sampling_attr("branches", 100003);
	struct work work = work_spin(3 * attr.sample_period + 5000);
	struct rival rival = rival_new("branches", 1);
	struct ring ring;

	REQUIRE_EMULATOR();
	ring_open(&ring, &attr);
	rival_turn(&rival);
	for (int i = 0; i < 5; i++) {
		fast_forward(quarter_wrap());
		usleep(1000);
	}
	rival_close(&rival);
	work_run(&work);
	must_sample(ring.fd, ring_drain(&ring), work_branches(&work, false), attr.sample_period);
}

PMU_TEST_MAIN
