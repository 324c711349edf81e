// SPDX-License-Identifier: GPL-2.0
/*
 * Events that cannot go just anywhere. These need the emulator, where an event on the wrong
 * counter counts nothing, and where each event and extra register has a weight of its own.
 */
#include "test.h"

#define MSR_TSX_FORCE_ABORT	0x10f
#define ALLOW_FORCE_ABORT	"allow_tsx_force_abort"
#define CORRUPTING_EVENT	0x81d0

/* For each profile, an event that counts only on the counters of @mask. */
static const struct restricted {
	const char *profile;
	uint64_t config;
	uint32_t mask;
	bool instructions;
} restricted_events[] = {
	{ "skylake", 0x01c0, 0x2, true }, { "icelake", 0x01d1, 0xf }, { "haswell", 0x0148, 0x4 },
	{ "nehalem", 0x0140, 0x3 }, { "hybrid", 0x01d1, 0xf }, { "fam15h", 0x0080, 0x7 },
};

struct group_counts {
	uint64_t nr, counts[MAX_COUNTERS];
};

static const struct restricted *find_restricted(struct __test_metadata *_metadata)
{
	const struct restricted *event = NULL;

	for (int i = 0; i < ARRAY_SIZE(restricted_events); i++)
		if (profile_is(restricted_events[i].profile))
			event = &restricted_events[i];
	REQUIRE(event, "needs an emulator profile with restricted events");
	pmu_bind();
	return event;
}

static uint64_t restricted_count(const struct restricted *event, const struct work *work)
{
	return event->instructions ? work_instructions(work, false) :
				     work_branches(work, false) * EMU_WEIGHT(event->config);
}

/* Every counter is needed, and the restricted events arrive at each position in turn. */
TEST(fit_in_any_order_of_arrival)
{
	const struct restricted *event = find_restricted(_metadata);
	struct perf_event_attr restricted = raw_attr(event->config), any = event_attr("branches");
	int n = __builtin_popcount(event->mask), fds[MAX_COUNTERS];
	struct work work = work_new(3, 1000);

	work_sleep(&work);
	for (int first = 0; first + n <= pmu.fit; first++) {
		context("restricted events from position %d", first);
		for (int i = 0; i < pmu.fit; i++)
			fds[i] = event_open(i >= first && i < first + n ? &restricted : &any);
		work_run(&work);
		for (int i = 0; i < pmu.fit; i++)
			EXPECT_COUNT(i >= first && i < first + n ? restricted_count(event, &work) :
				     work_branches(&work, false), event_count(fds[i]));
		events_close(fds, pmu.fit);
	}
}

TEST(no_more_in_a_group_than_have_counters)
{
	const struct restricted *event = find_restricted(_metadata);
	struct perf_event_attr attr = raw_attr(event->config);

	EXPECT_EQ(__builtin_popcount(event->mask), events_fit(&attr, pmu.cpu));
}

/* Pinned events sit on all of the restricted event's counters, so one of them has to go. */
TEST(forced_move_keeps_the_count)
{
	const struct restricted *event = find_restricted(_metadata);
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	struct perf_event_mmap_page *pages[MAX_COUNTERS];
	int fds[MAX_COUNTERS], kept = 0, moves = 0, leader, intruder;
	struct work work = work_new(1, 10000);
	struct group_counts before, after;
	uint32_t counters[MAX_COUNTERS];

	REQUIRE_RDPMC();
	attr.pinned = 1;
	attr.disabled = 0;
	attr.exclude_kernel = 1;
	attr.read_format = PERF_FORMAT_GROUP;
	leader = event_open(&attr);
	for (int i = 0; i < pmu.fit; i++) {
		fds[i] = event_join(leader, event_attr("branches"));
		pages[i] = event_map(fds[i]);
	}
	for (int i = 0; i < pmu.fit; i++)
		counters[i] = page_counter(pages[i]);
	for (int i = 0; i < pmu.fit; i++) {
		if (event->mask & _BITUL(counters[i])) {
			fds[kept] = fds[i];
			pages[kept] = pages[i];
			counters[kept++] = counters[i];
		} else {
			event_unmap(pages[i]);
			close(fds[i]);
		}
	}
	ASSERT_EQ(__builtin_popcount(event->mask), kept);

	attr = raw_attr(event->config);
	intruder = event_open(&attr);
	work_watch(&work, leader, &before, &after, sizeof(before));
	work_call(&work, SYS_ioctl, intruder, PERF_EVENT_IOC_ENABLE, 0);
	work_call(&work, SYS_getppid, 0, 0, 0);
	work_run(&work);
	for (int i = 0; i < kept; i++) {
		EXPECT_COUNT(work_branches(&work, false), after.counts[i + 1] - before.counts[i + 1]);
		page_check(fds[i], pages[i]);
		moves += page_counter(pages[i]) != counters[i];
	}
	EXPECT_GT(event_count(intruder), work.spins);
	EXPECT_GT(moves, 0);
	EXPECT_IF_LAZY(moves == 1, "places every event afresh when one arrives");
}

/* An event that counts by the value of an extra register. */
static struct perf_event_attr extra_attr(uint64_t config, uint64_t value)
{
	struct perf_event_attr attr = raw_attr(config);

	attr.config1 = value;
	return attr;
}

static struct perf_event_attr offcore_attr(uint64_t value)
{
	return extra_attr(hw.hybrid || profile_is("sapphire") ? 0x012a : 0x01b7, value);
}

static bool siblings_share_extra(void)
{
	return profile_is("nehalem") && profile_has("smt=on");
}

static void require_extra(struct __test_metadata *_metadata, const char *format)
{
	REQUIRE_EMULATOR();
	REQUIRE(pmu_has(format), "%s has no %s", pmu.name, format);
	REQUIRE(!siblings_share_extra(), "the siblings share the register, so it is refused");
	pmu_bind();
}

/* All @n events must run as one group, and each must count by its own value. */
static void run_extra_group(const struct perf_event_attr *attrs, int n, struct work *work)
{
	int fds[MAX_COUNTERS] = { event_open(&attrs[0]) };

	for (int i = 1; i < n; i++)
		fds[i] = event_join(fds[0], attrs[i]);
	work_gate(work, fds[0]);
	work_run(work);
	for (int i = 0; i < n; i++)
		must_count("an event with an extra register", event_count(fds[i]),
			   work_branches(work, false) * EMU_WEIGHT(attrs[i].config1));
	events_close(fds, n);
}

TEST(equal_values_share_an_extra_register)
{
	struct perf_event_attr attrs[] = {
		offcore_attr(0x101), offcore_attr(0x101), offcore_attr(0x101),
	};
	struct work work = work_spin(1000);

	require_extra(_metadata, "format/offcore_rsp");
	run_extra_group(attrs, ARRAY_SIZE(attrs), &work);
}

TEST(other_values_take_the_other_register)
{
	struct perf_event_attr attrs[] = {
		offcore_attr(0x101), offcore_attr(0x102), offcore_attr(0x101), offcore_attr(0x102),
	};
	struct work work = work_new(3, 1000);

	require_extra(_metadata, "format/offcore_rsp");
	REQUIRE(!profile_is("nehalem"), "nehalem has just one such register");
	work_sleep(&work);
	for_each_policy(policy)
		run_extra_group(attrs, ARRAY_SIZE(attrs), &work);
}

TEST(more_values_than_registers)
{
	int registers = profile_is("nehalem") ? 1 : 2, fds[3];
	struct work work = work_spin(3000000);
	uint64_t runs = 0, least = 0, turns;
	struct perf_event_attr attrs[3];

	require_extra(_metadata, "format/offcore_rsp");
	for (int i = 0; i <= registers; i++)
		attrs[i] = offcore_attr(0x100 | 1 << i);
	for (int i = 0; i < registers; i++)
		fds[i] = i ? event_join(fds[0], attrs[i]) : event_open(&attrs[i]);
	attrs[registers].disabled = 0;
	EXPECT_EQ(-EINVAL, event_try(&attrs[registers], 0, pmu.cpu, fds[0]));
	attrs[registers].disabled = 1;
	events_close(fds, registers);

	/* Outside a group they take turns, and keep each register busy. */
	for (int i = 0; i <= registers; i++)
		fds[i] = event_open(&attrs[i]);
	for (; !least; runs++) {
		work_run(&work);
		least = UINT64_MAX;
		turns = 0;
		for (int i = 0; i <= registers; i++) {
			EXPECT_EQ(0, event_count(fds[i]) % EMU_WEIGHT(attrs[i].config1));
			least = MIN(least, event_count(fds[i]));
			turns += event_count(fds[i]) / EMU_WEIGHT(attrs[i].config1);
		}
	}
	EXPECT_COUNT(registers * runs * work_branches(&work, false), turns);
}

/* The selectors are equal, so only the extra register tells the two tasks apart. */
static void switch_extra_register(struct perf_event_attr ours, uint64_t theirs)
{
	for_each_policy(policy) {
		struct rival rival = { ours, 1000 };
		struct work work = work_new(10, 1000);
		struct pingpong pp;

		rival.attr.config1 = theirs;
		rival_start(&rival, &pp);
		pingpong_script(&pp, &work, false);
		run_extra_group(&ours, 1, &work);
		pingpong_stop(&pp);
	}
}

TEST(offcore_response_is_switched)
{
	require_extra(_metadata, "format/offcore_rsp");
	switch_extra_register(offcore_attr(0x101), 0x102);
}

TEST(load_latency_is_switched)
{
	require_extra(_metadata, "format/ldlat");
	REQUIRE(!emulates_ice_lake(), "here the event counts real loads, as pmu/precise shows");
	switch_extra_register(extra_attr(profile_is("nehalem") ? 0x100b : 0x01cd, 4), 8);
}

TEST(front_end_is_switched)
{
	require_extra(_metadata, "format/frontend");
	switch_extra_register(extra_attr(0x01c6, 0x11), 0x12);
}

TEST(reserved_bits_of_an_extra_register)
{
	struct perf_event_attr attr = offcore_attr(1ULL << 63 | 0x101);

	require_extra(_metadata, "format/offcore_rsp");
	EXPECT_EQ(EINVAL, event_error(&attr));
}

static bool aborting(void)
{
	uint64_t value;

	must(emu_peek(MSR_TSX_FORCE_ABORT, &value), "there is no TSX_FORCE_ABORT register");
	return value & 1;
}

static void must_not_abort(void *unused)
{
	must(!aborting(), "the transactions of a task with no events abort");
	spin(100);
}

static void require_force_abort(struct __test_metadata *_metadata)
{
	REQUIRE(profile_has("tfa=on"), "needs the emulator's option tfa=on");
	REQUIRE_ROOT();
	setting_set(pmu_file(ALLOW_FORCE_ABORT), "1");
}

/* The peer's code corrupts counter 3 at every turn. */
TEST(force_abort_only_while_counter_3_is_used)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_new(10, 1000);
	struct pingpong pp;
	int fds[4];

	require_force_abort(_metadata);
	pingpong_start(&pp, must_not_abort, NULL);
	pingpong_script(&pp, &work, false);
	for_each_policy(policy) {
		events_open(fds, 4, &attr);
		work_run(&work);
		EXPECT_FALSE(aborting());
		for (int i = 0; i < 4; i++)
			EXPECT_COUNT(work_branches(&work, false), event_count(fds[i]));
		for (int i = 0; i < 4; i++) {
			event_enable(fds[i]);
			pingpong_rounds(&pp, 1);
			EXPECT_EQ(i == 3, aborting()) TH_LOG("with %d events", i + 1);
		}
		events_close(fds, 4);
		EXPECT_FALSE(aborting());
	}
	pingpong_stop(&pp);
}

TEST(force_abort_forbidden)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_spin(5000000);
	uint64_t sum = 0;
	int fds[4];

	require_force_abort(_metadata);
	setting_set(pmu_file(ALLOW_FORCE_ABORT), "0");
	EXPECT_EQ(3, events_fit(&attr, -1));
	events_open(fds, 4, &attr);
	work_run(&work);
	for (int i = 0; i < 4; i++)
		sum += event_count(fds[i]);
	EXPECT_COUNT(3 * work_branches(&work, false), sum);
	EXPECT_NE(0, file_write(pmu_file(ALLOW_FORCE_ABORT), "maybe"));
}

/* Pinned events are never rotated, so nothing but the write can take counter 3 away. */
TEST(force_abort_forbidden_at_once_on_every_cpu)
{
	struct perf_event_attr attr = event_attr("branches");
	int fds[2][4];

	require_force_abort(_metadata);
	REQUIRE_TWO_CPUS();
	attr.pinned = 1;
	attr.disabled = 0;
	for (int cpu = 0; cpu < 2; cpu++) {
		cpu_move(cpu);
		for (int i = 0; i < 4; i++)
			fds[cpu][i] = event_open_at(&attr, -1, cpu_number(cpu), -1);
		EXPECT_TRUE(aborting());
	}
	setting_set(pmu_file(ALLOW_FORCE_ABORT), "0");
	for (int cpu = 1; cpu >= 0; cpu--) {
		cpu_move(cpu);
		EXPECT_FALSE(aborting());
		for (int i = 0; i < 4; i++)
			EXPECT_EQ(i == 3, event_in_error(fds[cpu][i]));
	}
	setting_set(pmu_file(ALLOW_FORCE_ABORT), "1");
	event_enable(fds[0][3]);
	EXPECT_FALSE(event_in_error(fds[0][3]));
	EXPECT_TRUE(aborting());
}

static void count_on_the_sibling(void *arg)
{
	struct perf_event_attr *attr = arg;

	cpu_move(1);
	event_enable(event_open(attr));
	__atomic_store_n(&attr->size, 0, __ATOMIC_RELEASE);
	spin_forever(NULL);
}

/* Starts a child that counts @attr on the sibling; 0 if such events are refused. */
static pid_t start_on_the_sibling(struct perf_event_attr attr)
{
	struct perf_event_attr *shared = shared_alloc(sizeof(attr));
	int err = event_error(&attr);
	pid_t pid;

	if (err) {
		must(err == EOPNOTSUPP || err == EINVAL, "refused with %s", strerror(err));
		note("refused while SMT is on");
		return 0;
	}
	*shared = attr;
	pid = child_start(count_on_the_sibling, shared);
	while (__atomic_load_n(&shared->size, __ATOMIC_ACQUIRE))
		usleep(1000);
	return pid;
}

TEST(event_that_corrupts_its_sibling)
{
	struct perf_event_attr attr = raw_attr(CORRUPTING_EVENT);
	struct work work = work_spin(5000000);
	pid_t pid;
	int fd;

	REQUIRE_PROFILE("haswell");
	if (!profile_has("smt=on")) {
		fd = event_open(&attr);
		work_run(&work);
		EXPECT_COUNT(work_branches(&work, false) * EMU_WEIGHT(attr.config), event_count(fd));
		return;
	}
	pid = start_on_the_sibling(attr);
	work_check(&work, false);
	if (pid)
		child_kill(pid);
}

TEST(extra_register_that_siblings_share)
{
	struct perf_event_attr attr = offcore_attr(0x101);
	struct work work = work_spin(1000000);
	struct lazypmu_value value;
	pid_t pid;
	int fd;

	REQUIRE(siblings_share_extra(), "needs nehalem,smt=on");
	pid = start_on_the_sibling(offcore_attr(0x102));
	if (!pid)
		return;
	/* It may wait for the register, but must never count by the sibling's value. */
	fd = event_open(&attr);
	work_run(&work);
	value = event_value(fd);
	EXPECT_EQ(0, value.count % EMU_WEIGHT(attr.config1));
	EXPECT_TRUE(!value.running || value.count);
	child_kill(pid);
}

PMU_TEST_MAIN
