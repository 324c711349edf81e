// SPDX-License-Identifier: GPL-2.0
/* Each generic and cache event counts the same under both drivers, or gives the same errno. */
#include "test.h"

#define SPINS		20000
#define STACK_LINES	8
#define MISS		(PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

/* The built-in driver for the @n-th CPU. The emulator's odd CPUs are the Atom ones. */
static uint64_t builtin_type(int n)
{
	if (hw.hybrid && cpu_number(n) % 2)
		return file_number("/sys/bus/event_source/devices/cpu_atom/type", 0);
	return hw.hybrid ? pmu_builtin().type : 0;
}

/* A Pentium 4's events do not see the caches. The built-in driver miscounts there at a switch. */
static long long count_on_p4(int fd, const struct work *work, bool builtin)
{
	long before = switches();

	work_run(work);
	return builtin && switches() != before ? -EAGAIN : event_count(fd);
}

/* The first run brings the caches into a known state. */
static long long count_second_run(int fd, const struct work *work)
{
	for (int run = 0; run < 2; run++) {
		event_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
		event_enable(fd);
		walk_far();
		work_run(work);
	}
	return event_count(fd);
}

/* Counts an event of @driver in a fixed workload on the @n-th CPU, or gives a negative errno. */
static long long measure(uint64_t driver, int n, uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = generic_attr(type, config);
	struct work work = work_spin(SPINS);
	long long count;
	int fd;

	attr.config = driver << PERF_PMU_TYPE_SHIFT | config;
	fd = event_try(&attr, 0, cpu_move(n), -1);
	if (fd == -ENOENT || fd == -EINVAL)
		return fd;
	must(fd >= 0, "opening type %u, config %#llx: %s", type, attr.config, strerror(-fd));

	count = hw.p4 ? count_on_p4(fd, &work, driver != pmu.type) : count_second_run(fd, &work);
	close(fd);
	return count;
}

/*
 * The built-in driver loads a Pentium 4 counter with the period that it had last. So its count is
 * right only in the second of two measurements in a row that no switch has interrupted.
 */
static long long measure_builtin(int n, uint32_t type, uint64_t config)
{
	long long count;
	int in_a_row = 0;

	do {
		count = measure(builtin_type(n), n, type, config);
		in_a_row = count == -EAGAIN ? 0 : in_a_row + 1;
	} while (hw.p4 && in_a_row < 2);
	return count;
}

/* The events that only the built-in driver opens. */
static bool left_out(uint32_t type, uint64_t config)
{
	unsigned int cache = config & 0xff;

	/* The hardware lacks these, and that driver counts nothing for them. */
	if (type == PERF_TYPE_HARDWARE && hw.p4)
		return config >= PERF_COUNT_HW_STALLED_CYCLES_FRONTEND;
	if (type == PERF_TYPE_HARDWARE)
		return hw.version == 1 && config == PERF_COUNT_HW_REF_CPU_CYCLES;

	/* See Documentation/families.rst. */
	if (hw.p4)
		return cache != PERF_COUNT_HW_CACHE_ITLB;
	return hw.amd && cache == PERF_COUNT_HW_CACHE_NODE;
}

/* The events for which the built-in driver has another core's codes. */
static bool builtin_is_wrong(uint32_t type, uint64_t config)
{
	bool old = !strcmp(getenv("LAZYPMU_KERNEL") ?: "", "6.12");
	unsigned int cache = config & 0xff;

	/* Linux 6.12 gives Alder Lake the offcore values of Sapphire Rapids and Tremont. */
	if (type == PERF_TYPE_HW_CACHE && old && hw.hybrid)
		return cache == PERF_COUNT_HW_CACHE_LL || cache == PERF_COUNT_HW_CACHE_NODE;
	/* Linux 7.3 has corrected two values of Sapphire Rapids itself. */
	if (type == PERF_TYPE_HW_CACHE)
		return old && profile_is("sapphire") && cache == PERF_COUNT_HW_CACHE_NODE;

	/* Hygon's Zen core gets those of K8. */
	return profile_is("hygon") &&
	       (config == PERF_COUNT_HW_CACHE_REFERENCES || config == PERF_COUNT_HW_CACHE_MISSES ||
		config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
		config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
}

/* Returns whether the event counted anything. */
static bool compare(struct __test_metadata *_metadata, uint32_t type, uint64_t config)
{
	bool counted = false;

	for (int n = 0; n < (hw.hybrid ? 2 : 1); n++) {
		long long ours = measure(pmu.type, n, type, config);
		long long theirs = measure_builtin(n, type, config);

		counted |= ours > 0;
		if (builtin_is_wrong(type, config))
			continue;
		/* The two measurements have their stacks in different cache lines. */
		if (ours > SPINS && llabs(ours - theirs) <= STACK_LINES)
			continue;
		EXPECT_EQ(left_out(type, config) && theirs >= 0 ? -ENOENT : theirs, ours)
			TH_LOG("config %#lx on CPU %d", config, cpu_number(n));
	}
	return counted;
}

#define REQUIRE_COMPARABLE() do {						\
	REQUIRE_EMULATOR();							\
	REQUIRE_SHARED();							\
	REQUIRE_GENERIC_ON_A_CPU();						\
	REQUIRE(!profile_has("smt=on"), "with SMT, lazypmu refuses some events");	\
} while (0)

TEST(hardware_events)
{
	int counted = 0;

	REQUIRE_COMPARABLE();
	for (int id = 0; id <= PERF_COUNT_HW_MAX; id++)
		counted += compare(_metadata, PERF_TYPE_HARDWARE, id);

	/* Cycles, instructions, and branches and cache references with their misses. */
	EXPECT_GE(counted, 6);
}

TEST(cache_events)
{
	bool listed = pmu_has("events/hw-itlb-load-misses");
	int counted = 0;

	REQUIRE_COMPARABLE();
	/* Each loop goes one past the last valid value. */
	for (int cache = 0; cache <= PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (int op = 0; op <= PERF_COUNT_HW_CACHE_OP_MAX; op++) {
			counted += compare(_metadata, PERF_TYPE_HW_CACHE, cache | op << 8);
			counted += compare(_metadata, PERF_TYPE_HW_CACHE, cache | op << 8 | MISS);
		}
	}
	compare(_metadata, PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_RESULT_MAX << 16);
	TH_LOG("%d cache events counted", counted);
	EXPECT_TRUE(counted || !listed);
}

PMU_TEST_MAIN
