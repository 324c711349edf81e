// SPDX-License-Identifier: GPL-2.0
/*
 * A task that may use RDPMC learns nothing of another's counts. In each test a rival retires
 * SECRET branches with every counter in use, and then the spy, which does far less, looks.
 */
#include "test.h"

#define SECRET		2000000
#define PERIOD		(1 << 30)
#define TURNS		3
#define FORCE_ABORT_COUNTER	3

/* Counters that a driver has given to the spy. */
struct own {
	int counters;
	uint64_t period;
};

static const struct own nothing, one_counter = { 1 };

/*
 * Whether @value is a place from which a driver starts a counter, plus no more than the spy
 * can have counted. The built-in driver starts counting events at minus its longest period.
 */
static bool innocent(uint64_t value, uint64_t period)
{
	const uint64_t mask = (1ULL << hw.width) - 1;
	const uint64_t preloads[] = { period, mask >> 1, INT32_MAX };

	for (int i = 0; i < (pmu.lazy ? 1 : ARRAY_SIZE(preloads)); i++)
		if (((value + preloads[i]) & mask) < SECRET / 2)
			return true;
	return false;
}

static bool counters_are_clean(const struct own *own)
{
	struct hw here = hw_probe();
	uint64_t values[MAX_COUNTERS];
	int in_use = 0;

	for (int i = 0; i < here.general + here.fixed; i++)
		values[i] = lazypmu_rdpmc(here.index[i]);
	/* The CPU itself scribbles on it, whatever a driver has left there. */
	if (here.force_abort)
		values[FORCE_ABORT_COUNTER] = 0;
	for (int i = 0; i < here.general + here.fixed; i++) {
		if (!values[i] || (++in_use <= own->counters && innocent(values[i], own->period)))
			continue;
		complain("counter %#x holds %#lx", here.index[i], values[i]);
		return false;
	}
	return true;
}

/* The offset is the count less the counter, so it gives away what the counter would. */
static bool page_is_clean(const struct perf_event_mmap_page *page, uint64_t period)
{
	int64_t offset = page->offset;

	if (innocent(SECRET / 4 - offset, period))
		return true;
	complain("the page's offset is %#lx", offset);
	return false;
}

static struct rival new_rival(void)
{
	pmu_bind();
	return rival_new("branches", SECRET);
}

/* A disabled event that gives the permission and takes no counter. */
static struct perf_event_mmap_page *get_permission(void)
{
	int fd = counter_open("branches");
	struct perf_event_mmap_page *page = event_map(fd);

	close(fd);
	return page;
}

static bool spy_with_mapped_event(struct pingpong *pp, const char *event, uint64_t period)
{
	struct perf_event_attr attr = event_attr(event);
	/* In sole mode a sampling event's page brings none, and its offset is the count. */
	struct perf_event_mmap_page *permission = pmu.sole && period ? get_permission() : NULL;
	struct perf_event_mmap_page *page;
	struct own own = { 1, period };
	bool clean = true;
	int fd;

	attr.sample_period = period;
	fd = event_open(&attr);
	page = event_map(fd);
	event_enable(fd);
	for (int i = 0; i < TURNS; i++) {
		pingpong_rounds(pp, 1);
		clean &= counters_are_clean(&own) && page_is_clean(page, permission ? 0 : period);
	}
	event_disable(fd);
	pingpong_rounds(pp, 1);
	clean &= counters_are_clean(&own);
	event_unmap(page);
	if (permission)
		event_unmap(permission);
	close(fd);
	return clean;
}

static bool spy_in_every_way(struct pingpong *pp)
{
	return spy_with_mapped_event(pp, "branches", 0) &&
	       spy_with_mapped_event(pp, "instructions", 0) &&
	       spy_with_mapped_event(pp, "branches", PERIOD);
}

TEST(from_another_process)
{
	REQUIRE_RDPMC();
	for_each_policy(policy) {
		struct rival rival = new_rival();
		struct pingpong pp;

		rival_start(&rival, &pp);
		EXPECT_TRUE(spy_in_every_way(&pp));
		pingpong_stop(&pp);
	}
}

static void spin_secretly(void *unused)
{
	spin(SECRET);
}

/* No event of its own is needed: the spy's counter might simply go on counting. */
TEST(from_a_process_without_events)
{
	struct pingpong pp;

	REQUIRE_RDPMC();
	pingpong_start(&pp, spin_secretly, NULL);
	for_each_policy(policy)
		EXPECT_TRUE(spy_in_every_way(&pp));
	pingpong_stop(&pp);
}

TEST(from_another_thread)
{
	REQUIRE_RDPMC();
	for_each_policy(policy) {
		struct rival rival = new_rival();
		struct pingpong pp;
		bool clean;

		pingpong_start_thread(&pp, rival_turn, &rival);
		clean = spy_in_every_way(&pp);
		pingpong_stop(&pp);
		rival_close(&rival);
		EXPECT_IF_LAZY(clean, "clears counters only when the address space changes");
	}
}

static void look(void *clean)
{
	*(bool *)clean &= counters_are_clean(&nothing);
}

/* Fork copies the permission, but not the mapping. */
TEST(from_a_forked_child_with_no_event)
{
	bool *clean = shared_alloc(sizeof(*clean));

	REQUIRE_RDPMC();
	*clean = true;
	for_each_policy(policy) {
		struct rival rival = new_rival();
		struct perf_event_mmap_page *page;
		struct pingpong pp;

		rival_turn(&rival);
		page = event_map(rival.fds[0]);
		pingpong_start(&pp, look, clean);
		for (int i = 0; i < TURNS; i++) {
			pingpong_rounds(&pp, 1);
			rival_turn(&rival);
		}
		pingpong_stop(&pp);
		event_unmap(page);
		rival_close(&rival);
	}
	EXPECT_TRUE(*clean);
}

/* Runs @spy against a process with events, then against one without, under each policy. */
static bool against_both_rivals(bool (*spy)(struct pingpong *pp))
{
	bool clean = true;

	for_each_policy(policy) {
		struct rival rival = new_rival();
		struct pingpong pp;

		rival_start(&rival, &pp);
		clean &= spy(&pp);
		pingpong_stop(&pp);
		pingpong_start(&pp, spin_secretly, NULL);
		clean &= spy(&pp);
		pingpong_stop(&pp);
	}
	return clean;
}

static bool spy_with_unmapped_events(struct pingpong *pp)
{
	struct perf_event_mmap_page *page = get_permission();
	int fds[] = { counter_start("branches"), counter_start("instructions") };
	struct own own = { ARRAY_SIZE(fds) };
	bool clean = true;

	for (int i = 0; i < TURNS; i++) {
		pingpong_rounds(pp, 1);
		clean &= counters_are_clean(&own);
	}
	events_close(fds, ARRAY_SIZE(fds));
	event_unmap(page);
	return clean;
}

TEST(through_its_own_unmapped_events)
{
	REQUIRE_RDPMC();
	EXPECT_TRUE(against_both_rivals(spy_with_unmapped_events));
}

/* The buffer is a software event's, so the spy has a page but no right to RDPMC. */
static bool spy_with_redirected_event(struct pingpong *pp)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	struct perf_event_mmap_page *page;
	bool clean = true;
	int fds[2];

	attr.exclude_kernel = 1;
	fds[0] = event_open(&attr);
	fds[1] = counter_start("branches");
	page = event_map(fds[0]);
	pingpong_rounds(pp, 1);
	event_ioctl(fds[1], PERF_EVENT_IOC_SET_OUTPUT, fds[0]);
	/* This writes the page, with no switch since the redirection. */
	event_ioctl(fds[1], PERF_EVENT_IOC_RESET, 0);
	for (int i = 0; i < TURNS; i++) {
		clean &= page_is_clean(page, 0);
		pingpong_rounds(pp, 1);
	}
	event_unmap(page);
	events_close(fds, ARRAY_SIZE(fds));
	return clean;
}

TEST(through_an_event_redirected_with_set_output)
{
	REQUIRE_RDPMC();
	EXPECT_TRUE(against_both_rivals(spy_with_redirected_event));
}

static bool spy_by_mapping_late(struct pingpong *pp)
{
	struct perf_event_mmap_page *page;
	int fd = counter_start("branches");
	bool clean;

	pingpong_rounds(pp, TURNS);
	page = event_map(fd);
	clean = counters_are_clean(&one_counter) && page_is_clean(page, 0);
	event_unmap(page);
	close(fd);
	return clean;
}

TEST(through_an_event_mapped_after_it_has_run)
{
	REQUIRE_RDPMC();
	EXPECT_TRUE(against_both_rivals(spy_by_mapping_late));
}

static bool spy_by_mapping_another_event(struct pingpong *pp)
{
	struct perf_event_mmap_page *page;
	int fd = counter_start("branches");
	bool clean;

	pingpong_rounds(pp, TURNS);
	page = get_permission();
	clean = counters_are_clean(&one_counter);
	event_unmap(page);
	close(fd);
	return clean;
}

TEST(the_moment_after_the_first_mmap)
{
	REQUIRE_RDPMC();
	EXPECT_TRUE(against_both_rivals(spy_by_mapping_another_event));
}

enum { STARTING, WAITING, PERMITTED };

static void *look_when_permitted(void *state)
{
	cpu_move(1);
	__atomic_store_n((int *)state, WAITING, __ATOMIC_RELEASE);
	while (__atomic_load_n((int *)state, __ATOMIC_ACQUIRE) != PERMITTED)
		;
	return counters_are_clean(&nothing) ? state : NULL;
}

TEST(the_moment_after_the_first_mmap_on_another_cpu)
{
	struct rival rival = rival_new("branches", SECRET);
	int state = STARTING;
	struct pingpong pp;
	pthread_t thread;
	void *clean;

	REQUIRE_RDPMC();
	REQUIRE_TWO_CPUS();
	cpu_move(1);
	rival_start(&rival, &pp);
	cpu_move(0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, look_when_permitted, &state));
	while (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != WAITING)
		usleep(1000);
	get_permission();
	__atomic_store_n(&state, PERMITTED, __ATOMIC_RELEASE);
	pthread_join(thread, &clean);
	pingpong_stop(&pp);
	EXPECT_NE(NULL, clean);
}

static bool spy_without_mapping(struct pingpong *pp)
{
	bool clean;
	int fd;

	pingpong_rounds(pp, 1);
	clean = counters_are_clean(&nothing);
	fd = counter_start("branches");
	pingpong_rounds(pp, TURNS);
	clean &= counters_are_clean(&one_counter);
	close(fd);
	/* What that event left is the spy's own, but must not be there next time. */
	pingpong_rounds(pp, 1);
	return clean;
}

TEST(when_everyone_may_use_rdpmc)
{
	REQUIRE_ROOT();
	REQUIRE(!pmu.sole, "sole mode has no system setting");
	setting_set(pmu_builtin_file("rdpmc"), "2");
	EXPECT_TRUE(against_both_rivals(spy_without_mapping));
}

/* Fills every counter of two CPUs through @driver, and closes its events again. */
static void use_and_release(struct pmu driver)
{
	struct pmu under_test = pmu;
	struct rival rival;

	pmu = driver;
	rival = rival_new("branches", SECRET);
	for (int cpu = 1; cpu >= 0; cpu--) {
		cpu_move(cpu);
		rival_turn(&rival);
	}
	rival_close(&rival);
	pmu = under_test;
}

static bool clean_on_two_cpus(void)
{
	bool clean = counters_are_clean(&nothing);

	cpu_move(1);
	return counters_are_clean(&nothing) && clean;
}

TEST(from_what_the_builtin_driver_left)
{
	REQUIRE_SHARED();
	REQUIRE_RDPMC();
	use_and_release(pmu_builtin());
	get_permission();
	EXPECT_TRUE(clean_on_two_cpus());
}

TEST(from_what_we_hand_back)
{
	struct pmu builtin;

	REQUIRE_SHARED();
	REQUIRE_RDPMC();
	builtin = pmu_builtin();
	use_and_release(pmu);
	pmu = builtin;
	get_permission();
	EXPECT_TRUE(clean_on_two_cpus());
}

/* Each pinned CPU-wide event must count a run in which a task with the permission comes in. */
static void must_survive_scrubbing(int n)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_new(5, 100000);
	int fds[MAX_COUNTERS];
	struct pingpong pp;

	attr.pinned = 1;
	pingpong_start(&pp, NULL, NULL);
	pingpong_script(&pp, &work, false);
	for (int i = 0; i < n; i++)
		fds[i] = event_open_at(&attr, -1, cpu_number(0), -1);
	work_run(&work);
	for (int i = 0; i < n; i++)
		event_enable(fds[i]);
	spin(SECRET);
	get_permission();
	work_run(&work);
	for (int i = 0; i < n; i++) {
		uint64_t ours = SECRET + 2 * work_branches(&work, false);

		/* Other tasks may add to it; a counter zeroed under it takes away, or wraps it. */
		must(in_range("a CPU-wide count", event_count(fds[i]), ours, ours + (1ULL << 31)),
		     "a live counter was scrubbed");
	}
	pingpong_stop(&pp);
}

TEST(scrubbing_spares_live_counters)
{
	REQUIRE_ROOT();
	REQUIRE_RDPMC();
	use_and_release(pmu);
	must_survive_scrubbing(howmany(pmu.fit, 2));
}

/* It keeps a list of counters to clear at the next switch into a task with the permission. */
TEST(the_builtin_drivers_scrubbing_spares_ours)
{
	REQUIRE_ROOT();
	REQUIRE_SHARED();
	REQUIRE_RDPMC();
	use_and_release(pmu_builtin());
	must_survive_scrubbing(pmu.fit);
}

TEST(scrubbing_spares_clean_counters)
{
	struct pingpong pp;
	uint32_t least = UINT32_MAX;

	REQUIRE_EMULATOR();
	REQUIRE_RDPMC();
	policy_select(0);
	pingpong_start(&pp, NULL, NULL);
	get_permission();
	use_and_release(pmu);
	for (int i = 0; i < 10; i++) {
		uint32_t before = emu_read_totals().writes;

		pingpong_rounds(&pp, 1);
		least = MIN(least, emu_read_totals().writes - before);
	}
	pingpong_stop(&pp);
	EXPECT_TRUE(counters_are_clean(&nothing));
	EXPECT_IF_LAZY(!least, "writes its global control even for a disabled event");
}

PMU_TEST_MAIN
