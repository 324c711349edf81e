// SPDX-License-Identifier: GPL-2.0
/* The mapped page's protocol: whatever happens, a reading lies between the read()s around it. */
#include "test.h"

#define PERIOD	50021

FIXTURE(page) {
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page;
	int fd;
};

FIXTURE_VARIANT(page) {
	const char *event;
	uint64_t period;
};

/* Instructions take a fixed counter where there is one. */
FIXTURE_VARIANT_ADD(page, general) { "branches" };
FIXTURE_VARIANT_ADD(page, fixed) { "instructions" };
FIXTURE_VARIANT_ADD(page, general_sampling) { "branches", PERIOD };
FIXTURE_VARIANT_ADD(page, fixed_sampling) { "instructions", PERIOD };

FIXTURE_SETUP(page)
{
	REQUIRE_RDPMC();
	self->attr = event_attr(variant->event);
	self->attr.sample_period = variant->period;
	self->attr.disabled = 0;
}

FIXTURE_TEARDOWN(page)
{
}

static void start(FIXTURE_DATA(page) * self)
{
	self->fd = event_open(&self->attr);
	self->page = event_map(self->fd);
}

static void finish(FIXTURE_DATA(page) * self)
{
	event_unmap(self->page);
	close(self->fd);
}

/* With no built-in driver the kernel publishes a width of 0, which a sampling event cannot use. */
static bool readable(const FIXTURE_DATA(page) * self)
{
	return !pmu.sole || !self->attr.sample_period;
}

static void check_running(FIXTURE_DATA(page) * self)
{
	for (int i = 0; i < 2; i++, spin(17000)) {
		must(!!self->page->index == readable(self), "the index is %#x", self->page->index);
		if (readable(self))
			page_check(self->fd, self->page);
	}
}

TEST_F(page, describes_the_counter)
{
	struct lazypmu_value before, value, after;
	bool listed = false;

	start(self);
	check_running(self);
	if (!readable(self))
		return;
	EXPECT_TRUE(!!self->page->cap_user_rdpmc);
	EXPECT_EQ(pmu.sole ? 0 : hw.width, self->page->pmc_width);
	for (int i = 0; i < hw.general + hw.fixed; i++)
		listed |= hw.index[i] == page_counter(self->page);
	EXPECT_TRUE(listed);
	EXPECT_EQ(hw.fixed && !strcmp(variant->event, "instructions"),
		  !!(page_counter(self->page) & RDPMC_FIXED));

	before = event_value(self->fd);
	usleep(1000);
	lazypmu_read_page(self->page, &value);
	after = event_value(self->fd);
	/* The page's clock is converted from the TSC, and so rounded. */
	EXPECT_RANGE(before.enabled - 1000, after.enabled + 1000, value.enabled);
	EXPECT_RANGE(before.running - 1000, after.running + 1000, value.running);
}

TEST_F(page, holds_the_count_while_off_the_counter)
{
	for_each_policy(policy) {
		start(self);
		for (int i = 0; i < 3; i++) {
			uint32_t lock = self->page->lock;

			check_running(self);
			event_disable(self->fd);
			spin(1000);
			EXPECT_EQ(0, self->page->index);
			EXPECT_EQ(event_count(self->fd), self->page->offset);
			EXPECT_NE(lock, self->page->lock);
			EXPECT_EQ(0, self->page->lock % 2);
			event_enable(self->fd);
		}
		finish(self);
	}
}

static void spin_a_while(void *unused)
{
	spin(100000);
}

TEST_F(page, across_switches_moves_and_migrations)
{
	for_each_policy(policy) {
		struct rival rival = rival_new("branch-misses", 100000);
		struct pingpong idle, busy;

		pingpong_start(&idle, spin_a_while, NULL);
		rival_start(&rival, &busy);
		start(self);
		for (int i = 0; i < 4; i++) {
			pingpong_rounds(&idle, 1);
			check_running(self);
			pingpong_rounds(&busy, 1);
			check_running(self);
			cpu_move(i + 1);
			check_running(self);
			cpu_move(0);
		}
		finish(self);
		pingpong_stop(&busy);
		pingpong_stop(&idle);
	}
}

TEST_F(page, across_reset)
{
	start(self);
	for (int i = 0; i < 3; i++) {
		struct lazypmu_value value;

		spin(300000);
		event_ioctl(self->fd, PERF_EVENT_IOC_RESET, 0);
		lazypmu_read_page(self->page, &value);
		EXPECT_IF_LAZY(value.count <= event_count(self->fd),
			       "publishes an offset that is a whole wrap off");
		EXPECT_RANGE(0, 10000, event_count(self->fd));
		check_running(self);
	}
}

TEST_F(page, across_multiplexing)
{
	struct perf_event_attr attr = event_attr(variant->event);
	int others[2 * MAX_COUNTERS], changes = 0;
	bool on = true;

	REQUIRE(readable(self), "sampling events offer no index in sole mode");
	pmu_bind();
	/* A long period keeps a run of many rotations clear of any throttle. */
	self->attr.sample_period *= 20;
	start(self);
	attr.disabled = 0;
	events_open(others, events_fit(&attr, pmu.cpu) + 1, &attr);
	while (changes < 4) {
		page_check(self->fd, self->page);
		spin(20000);
		changes += on != !!self->page->index;
		on = self->page->index;
	}
}

TEST_F(page, mapped_while_running)
{
	for_each_policy(policy) {
		self->fd = event_open(&self->attr);
		usleep(100);
		spin(100000);
		self->page = event_map(self->fd);
		/* perf's core fills the page in before it tells the driver, so it may lag. */
		if (self->page->index)
			page_check(self->fd, self->page);
		usleep(100);
		check_running(self);
		finish(self);
	}
}

/* No system call at all between the readings, and so no chance for the kernel to mend them. */
TEST_F(page, differences_are_exact)
{
	uint64_t deltas[2];

	REQUIRE(readable(self), "sampling events offer no index in sole mode");
	start(self);
	for (int attempt = 0, i = 0; i < 2; attempt++) {
		struct lazypmu_value before, after;
		uint32_t lock[2];

		ASSERT_LT(attempt, 1000);
		lock[0] = __atomic_load_n(&self->page->lock, __ATOMIC_SEQ_CST);
		lazypmu_read_page(self->page, &before);
		spin(1000 + 2000 * i);
		lazypmu_read_page(self->page, &after);
		lock[1] = __atomic_load_n(&self->page->lock, __ATOMIC_SEQ_CST);
		deltas[i] = after.count - before.count;
		/* A reader that had to go round again has counted that too. */
		i += lock[0] == lock[1];
	}
	EXPECT_COUNT(strcmp(variant->event, "branches") ? SPIN_LENGTH * 2000 : 2000,
		     deltas[1] - deltas[0]);
}

PMU_TEST_MAIN
