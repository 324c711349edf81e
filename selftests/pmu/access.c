// SPDX-License-Identifier: GPL-2.0
/* The emulator's log shows that a switch touches used registers and the global control only. */
#include "test.h"

#define MSR_FIXED_CTRL		0x38d
#define MSR_GLOBAL_CTRL		0x38f
#define MSR_AMD_GLOBAL_STATUS	0xc0000300
#define MSR_AMD_GLOBAL_CTL	0xc0000301
#define MSR_OFFCORE_RSP_0	0x1a6
#define MSR_OFFCORE_RSP_1	0x1a7
#define MSR_FIRST_ESCR		0x3a0
#define MSR_LAST_ESCR		0x3e1
#define FIRST_FIXED		32
#define ROUNDS			10
#define IDLE_PERIOD		(1 << 30)

/* Registers that belong to one counter each: @per_counter of them, every @stride addresses. */
static const struct bank {
	uint32_t base, counters, stride, per_counter, first;
} intel_banks[] = {
	{ 0xc1, 10, 1, 1 }, { 0x4c1, 10, 1, 1 }, { 0x186, 10, 1, 1 }, { 0x1900, 32, 4, 2 },
	{ 0x309, 16, 1, 1, FIRST_FIXED }, { 0x1980, 16, 4, 1, FIRST_FIXED }, {}
}, amd_banks[] = {
	{ 0xc0010000, 4, 1, 1 }, { 0xc0010004, 4, 1, 1 }, { 0xc0010200, 16, 2, 2 }, {}
}, p4_banks[] = {
	{ 0x300, 18, 1, 1 }, { 0x360, 18, 1, 1 }, {}
};

/* What some round trips touched: masks of counters, and of ESCRs or OFFCORE_RSP registers. */
struct touched {
	uint64_t counters;
	__uint128_t shared;
	bool fixed_control;
	uint32_t stray;
};

static uint64_t rdpmc_bit(uint32_t index)
{
	return 1ULL << (index & RDPMC_FIXED ? FIRST_FIXED + (index & 31) : index & 31);
}

static uint64_t counter_bit(uint32_t msr)
{
	const struct bank *bank = hw.p4 ? p4_banks : hw.amd ? amd_banks : intel_banks;

	for (; bank->base; bank++) {
		uint32_t offset = msr - bank->base;

		if (offset / bank->stride < bank->counters &&
		    offset % bank->stride < bank->per_counter)
			return 1ULL << (bank->first + offset / bank->stride);
	}
	return 0;
}

static void record(struct touched *touched, const struct emu_access *access)
{
	uint32_t msr = access->address;

	if (access->kind == EMU_RDPMC)
		touched->counters |= rdpmc_bit(access->address);
	else if (counter_bit(msr))
		touched->counters |= counter_bit(msr);
	else if (hw.p4 && msr >= MSR_FIRST_ESCR && msr <= MSR_LAST_ESCR)
		touched->shared |= (__uint128_t)1 << (msr - MSR_FIRST_ESCR);
	else if (msr == MSR_OFFCORE_RSP_0 || msr == MSR_OFFCORE_RSP_1)
		touched->shared |= 1 << (msr - MSR_OFFCORE_RSP_0);
	else if (msr == MSR_FIXED_CTRL)
		touched->fixed_control = true;
	else if (!pmu.lazy && msr == MSR_AMD_GLOBAL_STATUS)
		return; /* It looks for overflows at every stop. */
	else if (msr != MSR_GLOBAL_CTRL && msr != MSR_AMD_GLOBAL_CTL)
		touched->stray = msr;
}

static struct touched log_switches(struct pingpong *pp)
{
	struct touched touched = {};
	struct emu_access access;

	pingpong_rounds(pp, 2);
	emu_log_start();
	pingpong_rounds(pp, ROUNDS);
	emu_log_stop();
	for (uint32_t i = 0; emu_log_read(i, &access); i++)
		record(&touched, &access);
	return touched;
}

/* One event uses one counter, and at most one shared register. */
static void check_event(struct __test_metadata *_metadata, struct perf_event_attr attr, bool map)
{
	struct pingpong pp;

	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	pingpong_start(&pp, NULL, NULL);
	attr.disabled = 0;
	/* The third policy is eager, which touches everything by design. */
	for (int policy = 0; policy < 2 && policy_select(policy); policy++) {
		int fd = event_open(&attr);
		struct perf_event_mmap_page *page = map ? event_map(fd) : NULL;
		struct touched touched = log_switches(&pp);

		EXPECT_EQ(0, touched.stray) TH_LOG("MSR %#x", touched.stray);
		EXPECT_EQ(1, __builtin_popcountll(touched.counters));
		EXPECT_TRUE(!touched.fixed_control || touched.counters >> FIRST_FIXED);
		EXPECT_TRUE(!touched.shared || hw.p4 || attr.config1);
		EXPECT_FALSE(!!(touched.shared & (touched.shared - 1)));
		if (page) {
			EXPECT_EQ(rdpmc_bit(page_counter(page)), touched.counters);
			event_unmap(page);
		}
		close(fd);
	}
	pingpong_stop(&pp);
}

TEST(counting)
{
	check_event(_metadata, event_attr("branches"), false);
}

TEST(counting_instructions)
{
	check_event(_metadata, event_attr("instructions"), false);
}

TEST(sampling)
{
	check_event(_metadata, sampling_attr("branches", IDLE_PERIOD), false);
}

TEST(sampling_instructions)
{
	check_event(_metadata, sampling_attr("instructions", IDLE_PERIOD), false);
}

TEST(mapped)
{
	REQUIRE_RDPMC();
	check_event(_metadata, event_attr("branches"), true);
}

TEST(with_an_extra_register)
{
	REQUIRE_PROFILE("skylake");
	check_event(_metadata, event_attr("event=0xb7,umask=1,offcore_rsp=0x101"), false);
}

/* That the log can tell the difference, and that the reference policy is what it claims. */
TEST(eager_policy_touches_every_counter)
{
	struct touched touched;
	struct pingpong pp;

	REQUIRE_EMULATOR();
	REQUIRE_ROOT();
	REQUIRE_LAZY("has no policies");
	pingpong_start(&pp, NULL, NULL);
	setting_set(POLICY_PARAMETER, "eager");
	counter_start("branches");
	touched = log_switches(&pp);
	EXPECT_GE(__builtin_popcountll(touched.counters), pmu.fit);
	pingpong_stop(&pp);
}

PMU_TEST_MAIN
