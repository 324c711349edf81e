// SPDX-License-Identifier: GPL-2.0
/* Generic, cache and raw events: by the PMU's type in shared mode, and plainly in sole mode. */
#include "test.h"

/* USR, OS, INT and EN, which libpfm4 and rr put into a raw config. */
#define CONTROL_BITS	0x530000
#define NR_CACHE_EVENTS	(PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * \
			 PERF_COUNT_HW_CACHE_RESULT_MAX)
#define NR_EVENTS	(PERF_COUNT_HW_MAX + NR_CACHE_EVENTS)

#define REQUIRE_PLAIN_EVENTS() \
	REQUIRE(pmu.sole || pmu.type == PERF_TYPE_RAW, "plain events go to the built-in driver")

static uint64_t count_one(const struct perf_event_attr *attr, const struct work *work)
{
	int fd = event_open(attr);
	struct work gated = *work;
	uint64_t count;

	work_gate(&gated, fd);
	work_run(&gated);
	count = event_count(fd);
	close(fd);
	return count;
}

static void check_exact_events(struct __test_metadata *_metadata, uint64_t config_mask)
{
	struct perf_event_attr attrs[] = {
		generic_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS),
		generic_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS),
	};
	struct work work = work_new(3, 10000);

	work_migrate(&work);
	attrs[0].config &= config_mask;
	attrs[1].config &= config_mask;
	EXPECT_COUNT(work_instructions(&work, false), count_one(&attrs[0], &work));
	EXPECT_COUNT(work_branches(&work, false), count_one(&attrs[1], &work));
}

TEST(hardware_events_that_name_the_pmu)
{
	check_exact_events(_metadata, UINT64_MAX);
}

TEST(plain_hardware_events)
{
	REQUIRE_PLAIN_EVENTS();
	check_exact_events(_metadata, PERF_HW_EVENT_MASK);
}

TEST(plain_events_stay_with_the_builtin_driver_in_shared_mode)
{
	struct perf_event_attr attr = generic_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	struct perf_event_attr ours = attr;

	REQUIRE_SHARED();
	REQUIRE(hw.version < 6, "on version 6 the kernel's reservation excludes nothing");
	attr.config &= PERF_HW_EVENT_MASK;
	event_open(&attr);
	EXPECT_EQ(-EBUSY, event_try(&ours, 0, -1, -1));
}

/* The attributes' filter wins over the config's, which here asks for both modes. */
TEST(control_bits_of_a_raw_config_are_ignored)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_new(3, 10000);

	REQUIRE(!hw.p4, "the Pentium 4 has an encoding of its own");
	work_sleep(&work);
	attr.config |= CONTROL_BITS;
	EXPECT_COUNT(work_branches(&work, false), count_one(&attr, &work));
	if (pmu.sole) {
		attr.type = PERF_TYPE_RAW;
		EXPECT_COUNT(work_branches(&work, false), count_one(&attr, &work));
	}
}

TEST(conditional_branches_as_rr_asks_for_them)
{
	struct perf_event_attr attr = raw_attr(0x5101c4);
	struct work work = work_spin(10000);

	REQUIRE_PROFILE("skylake");
	if (pmu.sole)
		attr.type = PERF_TYPE_RAW;
	/* All but its two system calls. */
	EXPECT_COUNT(work_branches(&work, false) - 2, count_one(&attr, &work));
}

static struct perf_event_attr nth_event(int n)
{
	int cache = n - PERF_COUNT_HW_MAX;

	if (cache < 0)
		return generic_attr(PERF_TYPE_HARDWARE, n);
	return generic_attr(PERF_TYPE_HW_CACHE, cache / 6 | cache / 2 % 3 << 8 | cache % 2 << 16);
}

/* Each generic event's count, or the negative errno of its refusal. */
static void count_every_event(int64_t *counts, uint64_t config_mask)
{
	struct work work = work_spin(1000);
	int keep = counters_hold();

	for (int n = 0; n < NR_EVENTS; n++) {
		struct perf_event_attr attr = nth_event(n);

		attr.config &= config_mask;
		counts[n] = -event_error(&attr) ?: (int64_t)count_one(&attr, &work);
	}
	close(keep);
}

/* perf falls back to a software event only on ENOENT. */
TEST(each_event_opens_or_does_not_exist)
{
	int64_t counts[NR_EVENTS];
	int cache_events = 0;

	REQUIRE_GENERIC_ON_A_CPU();
	pmu_bind();
	count_every_event(counts, pmu.sole ? PERF_HW_EVENT_MASK : UINT64_MAX);
	for (int n = 0; n < NR_EVENTS; n++) {
		EXPECT_TRUE(counts[n] >= 0 || counts[n] == -ENOENT ||
			    (n >= PERF_COUNT_HW_MAX && counts[n] == -EINVAL))
			TH_LOG("event %d gives %ld", n, counts[n]);
		cache_events += n >= PERF_COUNT_HW_MAX && counts[n] > 0;
	}
	/* Neither driver has a table for these models. */
	if (!profile_is("v6") && !profile_is("cannonlake") && !profile_is("v1"))
		EXPECT_GT(cache_events, 0);
}

/*
 * What each generic event gives, in nth_event()'s order: 0 if it opens, N for ENOENT and I for
 * EINVAL. A space comes before each cache's events. The built-in driver passes this too, so sole
 * mode is held to its answers.
 */
TEST(errnos_of_plain_events)
{
	const char *expected = profile_is("skylake") ?
		"0000000NN0 000NNN N0IINN 0000NN 0000NN 00IIII 00IIII 0000NN" :
		"000000N0NN 00NN0N 00IINN NNNNNN 00NNNN 00IIII 00IIII NNIIII";
	struct perf_event_attr past = generic_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX);
	char found[LINE_BYTES] = "", *next = found;
	int64_t counts[NR_EVENTS];

	REQUIRE_PLAIN_EVENTS();
	REQUIRE(profile_is("skylake") || profile_is("zen3"), "needs the profile skylake or zen3");
	count_every_event(counts, PERF_HW_EVENT_MASK);
	for (int n = 0; n < NR_EVENTS; n++) {
		if (n >= PERF_COUNT_HW_MAX && (n - PERF_COUNT_HW_MAX) % 6 == 0)
			*next++ = ' ';
		*next++ = counts[n] >= 0 ? '0' : counts[n] == -ENOENT ? 'N' :
			  counts[n] == -EINVAL ? 'I' : '?';
	}
	EXPECT_STREQ(expected, found);
	past.config &= PERF_HW_EVENT_MASK;
	EXPECT_EQ(EINVAL, event_error(&past));
}

/* Each cache event has a term of its name in format/, and no other event has. */
TEST(cache_events_by_name)
{
	static const char *const caches[] = {
		"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
	}, *const accesses[] = {
		"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses",
	};
	struct work work = work_spin(1000);
	int64_t counts[NR_EVENTS];

	REQUIRE_EMULATOR();
	REQUIRE_LAZYPMU("leaves these names to the perf tool");
	REQUIRE_GENERIC_ON_A_CPU();
	pmu_bind();
	count_every_event(counts, UINT64_MAX);
	counters_hold();
	for (int n = 0; n < NR_CACHE_EVENTS; n++) {
		int64_t count = counts[PERF_COUNT_HW_MAX + n];
		struct perf_event_attr attr = raw_attr(0);
		char file[LINE_BYTES], term[LINE_BYTES];
		int bit;

		snprintf(file, sizeof(file), "format/%s-%s", caches[n / 6], accesses[n % 6]);
		context("%s", file);
		/* The other type of core may have more. */
		if (count < 0) {
			EXPECT_TRUE(hw.hybrid || !pmu_has(file));
			continue;
		}
		ASSERT_TRUE(file_read(pmu_file(file), term));
		ASSERT_TRUE(sscanf(term, "config2:%d", &bit) == 1);
		attr.config2 = _BITULL(bit);
		EXPECT_COUNT(count, count_one(&attr, &work));
	}
}

PMU_TEST_MAIN
