/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's harness and all the helpers, for a program that ends with PMU_TEST_MAIN. Each
 * test is a process of its own that starts on the first CPU, so it need not close its events.
 */
#ifndef SELFTESTS_TEST_H
#define SELFTESTS_TEST_H

#include <kselftest_harness.h>
#include <sys/param.h>

#include "check.h"
#include "emu_abi.h"
#include "event.h"
#include "pingpong.h"
#include "ring.h"
#include "rival.h"
#include "shapes.h"
#include "work.h"

/* Only a hang should reach this, even on an emulated CPU of a loaded machine. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240

#define EXPECT_COUNT(expected, count)	EXPECT_TRUE(count_is(#count, count, expected))
#define EXPECT_RANGE(low, high, value)	EXPECT_TRUE(in_range(#value, value, low, high))

/* Skip the test, giving the cause, unless @condition holds. */
#define REQUIRE(condition, ...) do {				\
	if (!(condition))					\
		SKIP(_exit(KSFT_SKIP), __VA_ARGS__);		\
} while (0)

#define REQUIRE_ROOT()		REQUIRE(!geteuid(), "needs root")
#define REQUIRE_EMULATOR()	REQUIRE(emu_present(), "needs the emulated PMU")
#define REQUIRE_TWO_CPUS()	REQUIRE(cpu_count() > 1, "%s has only one CPU here", pmu.name)
/* The first is about who opens the events, and the second about who switches them. */
#define REQUIRE_LAZYPMU(why)	REQUIRE(!pmu.builtin, "the built-in driver " why)
#define REQUIRE_LAZY(why)	REQUIRE(pmu.lazy, "the built-in driver " why)

#define REQUIRE_PROFILE(name)	REQUIRE(profile_is(name), "needs the emulator's profile " name)
#define REQUIRE_SHARED()	\
	REQUIRE(!pmu.builtin && !pmu.sole && !pmu.dropin, "needs lazypmu in shared mode")
#define REQUIRE_GENERIC_ON_A_CPU()						\
	REQUIRE(!hw.hybrid || pmu.builtin || pmu.sole || assumes_idle(),	\
		"needs assume_idle=1 on a hybrid CPU")
#define REQUIRE_LBR()		REQUIRE(emulates_lbr(), "needs an emulated CPU with LBR")
#define REQUIRE_ICE_LAKE()	REQUIRE(emulates_ice_lake(), "needs an emulated Ice Lake or later")
#define REQUIRE_RDPMC()		REQUIRE(rdpmc_by_mapping(), "needs rdpmc=1 in sysfs")

/*
 * Expect @condition of lazypmu. The built-in driver is known to differ, in the way that @how
 * states: if it does, the test ends as an expected failure, unless it has failed already.
 */
#define EXPECT_UNLESS(builtin, condition, how) do {				\
	bool holds = (condition);						\
										\
	if (!holds && (builtin) && _metadata->exit_code == KSFT_PASS) {		\
		snprintf(_metadata->results->reason,			\
			 sizeof(_metadata->results->reason),		\
			 "the built-in driver %s", how);		\
		_exit(KSFT_XFAIL);						\
	}									\
	EXPECT_TRUE(holds) TH_LOG("%s", #condition);				\
} while (0)

/* As above, the first is for opening and the second for switching. */
#define EXPECT_UNLESS_BUILTIN(condition, how)	EXPECT_UNLESS(pmu.builtin, condition, how)
#define EXPECT_IF_LAZY(condition, how)		EXPECT_UNLESS(!pmu.lazy, condition, how)

static inline bool assumes_idle(void)
{
	char line[LINE_BYTES];

	return file_read("/sys/module/lazypmu/parameters/assume_idle", line) && *line == 'Y';
}

/* These go by the profile, so that a driver that misses a feature fails its tests. */
static inline bool emulates_lbr(void)
{
	return profile_is("skylake") || profile_is("icelake") || profile_is("zen4");
}

static inline bool emulates_ice_lake(void)
{
	return profile_is("icelake") || profile_is("sapphire") || profile_is("hybrid");
}

/* Takes the caches through a known state, and past the size of the last. */
static inline void walk_far(void)
{
	static char array[2 * EMU_LLC_BYTES];

	walk(array, sizeof(array) / WALK_STRIDE);
}

static inline bool rdpmc_by_mapping(void)
{
	return file_number(pmu_file("rdpmc"), 0) == 1 &&
	       (pmu.sole || file_number(pmu_builtin_file("rdpmc"), 0) == 1);
}

#define PMU_TEST_MAIN						\
	int main(int argc, char **argv)				\
	{							\
		settings_init();				\
		pmu_init();					\
		await_retake();					\
		exit(test_harness_run(argc, argv));		\
	}

#endif
