// SPDX-License-Identifier: GPL-2.0
/* A load that runs out of memory leaves nothing behind. This needs the checking kernel. */
#include <limits.h>

#include "module.h"

/* The long form loads the module some 600 times, and each takes seconds on that kernel. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	5400

#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define FAILSLAB	"/sys/kernel/debug/failslab/"

/* Fails the @nth allocation. Returns how far the load stayed short of it. */
static int load_with_failure(int nth, const char *parameters, int *err)
{
	int file = module_file(), control = sys(open(FAIL_NTH, O_RDWR), FAIL_NTH);
	char left[LINE_BYTES] = "";

	sys(dprintf(control, "%d", nth), FAIL_NTH);
	*err = try_load(file, parameters);
	sys(pread(control, left, sizeof(left) - 1, 0), FAIL_NTH);
	sys(write(control, "0", 1), FAIL_NTH);
	close(control);
	close(file);
	return atoi(left);
}

static void fail_each(struct __test_metadata *_metadata, const char *parameters, int stride)
{
	int failures = 0, nth, err;

	REQUIRE_MODULE();
	REQUIRE(!access(FAILSLAB, F_OK), "needs fault injection: boot with --debug");
	setting_set(FAILSLAB "verbose", "0");
	setting_set(FAILSLAB "ignore-gfp-wait", "N");
	refresh();
	unload();
	/*
	 * The kernel warns if it cannot allocate the module's trace events. Those come before
	 * the parameters, so a bad one shows how many allocations to spare.
	 */
	nth = INT_MAX - load_with_failure(INT_MAX, "switch_policy=lazzy", &err);
	for (; !load_with_failure(nth, parameters, &err); nth += stride) {
		context("allocation %d failed: %s", nth, strerror(err));
		failures += !!err;
		if (err)
			nothing_remains();
		else
			unload();
	}
	note("%d loads failed, up to allocation %d", failures, nth);
	EXPECT_GT(failures, 0);
	ASSERT_EQ(0, err);
}

TEST(each_failure_at_load_unwinds)
{
	fail_each(_metadata, "", rounds(13, 1));
	refresh();
	driver_works(&pmu);
}

/* Most of its allocations are the same as above, so this tries only some. */
TEST(failure_in_drop_in_mode_unwinds)
{
	struct pmu builtin;

	fail_each(_metadata, "mode=dropin", 13);
	builtin = pmu_builtin();
	driver_works(&builtin);
	unload();
	load();
}

PMU_TEST_MAIN
