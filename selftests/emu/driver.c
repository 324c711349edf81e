// SPDX-License-Identifier: GPL-2.0
/*
 * The emulator under the kernel's own driver.
 *
 * On the Pentium 4 that driver loads a counter with the period before the current one. Only what
 * it counts between two switches is right, so there the tests keep to such stretches.
 */
#include "test.h"
#include "emu_test.h"

#define PERIOD		1000
#define LONG_DELAY	20000000
#define MSR_STATUS	0x38e

/* Elsewhere a switch wipes out the overflow, and the driver then disowns its NMI. */
#define REQUIRE_STATUS()	REQUIRE(hw.version > 1, "needs Intel's status register")

#define OLD_INTEL	"v1 nehalem haswell skylake cannonlake"
#define NEW_INTEL	"icelake sapphire v6 hybrid"
#define SKYLAKES	"skylake cannonlake icelake"
#define ZEN		"zen3 zen4 hygon"
#define AMD		"k8 fam15h " ZEN

static const struct raw_event {
	const char *profiles;
	uint64_t config, config1, per_turn;
} raw_events[] = {
	{ OLD_INTEL, 0x01c4, 0, MIX_COND },
	{ NEW_INTEL, 0x11c4, 0, MIX_COND },
	{ NEW_INTEL, 0x01c4, 0, MIX_COND - MIX_NOT_TAKEN },
	{ OLD_INTEL " " NEW_INTEL, 0x02c4, 0, MIX_CALLS },
	{ OLD_INTEL " " NEW_INTEL, 0x08c4, 0, MIX_RETURNS },
	{ OLD_INTEL " " NEW_INTEL, 0x10c4, 0, MIX_NOT_TAKEN },
	{ OLD_INTEL " " NEW_INTEL, 0x20c4, 0, MIX_TAKEN },
	{ OLD_INTEL " " NEW_INTEL, 0x40c4, 0, MIX_FAR },
	{ "atom", 0x7ec4, 0, MIX_COND },
	{ "atom", 0xf9c4, 0, MIX_CALLS },
	{ "atom", 0xf7c4, 0, MIX_RETURNS },
	{ "atom", 0xc0c4, 0, MIX_TAKEN },
	{ "atom", 0xbfc4, 0, MIX_FAR },
	{ ZEN, 0xd1, 0, MIX_COND },
	{ AMD, 0xc8, 0, MIX_RETURNS },
	{ AMD, 0xc4, 0, MIX_TAKEN },
	{ AMD, 0xc6, 0, MIX_FAR },

	/* Counter mask, invert and edge. */
	{ OLD_INTEL " " NEW_INTEL " " AMD, 0x010000c0, 0, MIX_INSNS },
	{ OLD_INTEL " " NEW_INTEL " " AMD, 0x020000c0, 0, 0 },
	{ OLD_INTEL " " NEW_INTEL " " AMD, 0x010400c0, 0, MIX_BRANCHES },
	{ OLD_INTEL " " NEW_INTEL, 0x018000c4, 0, MIX_INSNS - MIX_BRANCHES },
	{ AMD, 0x018000c2, 0, MIX_INSNS - MIX_BRANCHES },

	/* Extra registers, restricted events and pairs. */
	{ SKYLAKES " haswell nehalem", 0x01b7, 0x101, MIX_BRANCHES * EMU_WEIGHT(0x101) },
	{ SKYLAKES " haswell nehalem", 0x01b7, 0x102, MIX_BRANCHES * EMU_WEIGHT(0x102) },
	{ SKYLAKES " haswell", 0x01bb, 0x10004, MIX_BRANCHES * EMU_WEIGHT(0x10004) },
	{ "skylake haswell", 0x01cd, 8, MIX_BRANCHES * EMU_WEIGHT(8) },
	{ SKYLAKES " hybrid", 0x01c6, 0x11, MIX_BRANCHES * EMU_WEIGHT(0x11) },
	{ "hybrid", 0x012b, 0x10001, MIX_BRANCHES * EMU_WEIGHT(0x10001) },
	{ "atom", 0x02b7, 0x10001, MIX_BRANCHES * EMU_WEIGHT(0x10001) },
	{ SKYLAKES " haswell hybrid", 0x01d1, 0, MIX_BRANCHES * EMU_WEIGHT(0x01d1) },
	{ "fam15h", 0x002e, 0, MIX_BRANCHES * EMU_WEIGHT(0x002e) },
	{ ZEN, 0xff03, 0, MIX_BRANCHES * EMU_PAIR_WEIGHT },
};

static bool applies(const struct raw_event *event)
{
	/* The driver knows no extra register on a model that it does not list. */
	if (event->config1 && profile_in("cannonlake"))
		return false;
	return on_atom() ? !strcmp(event->profiles, "atom") : profile_in(event->profiles);
}

static struct perf_event_attr branches(void)
{
	return generic(PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

static uint64_t counts(struct perf_event_attr attr, void (*workload)(long turns))
{
	struct gauge gauge = { read_event, event_open(&attr), .alone = hw.p4 };
	uint64_t count;

	event_enable(gauge.arg);
	count = per_turn(&gauge, workload);
	close(gauge.arg);
	return count;
}

static void sampler_open(struct ring *ring, struct perf_event_attr attr, uint64_t period)
{
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ;
	attr.read_format = 0;
	ring_open(ring, &attr);
	if (hw.p4) {
		/* This makes the period before the current one about the same. */
		event_enable(ring->fd);
		event_disable(ring->fd);
	}
	event_enable(ring->fd);
}

static uint32_t interrupts(void)
{
	return emu_read_interrupts().delivered;
}

TEST(generic_events_are_exact_on_every_cpu)
{
	for_each_cpu(cpu) {
		EXPECT_EQ(MIX_INSNS, counts(generic(PERF_COUNT_HW_INSTRUCTIONS), mix));
		EXPECT_EQ(MIX_BRANCHES - (hw.p4 ? MIX_FAR : 0), counts(branches(), mix));
		EXPECT_EQ(MIX_INSNS * EMU_CYCLES, counts(generic(PERF_COUNT_HW_CPU_CYCLES), mix));
		if (hw.fixed > 2)
			EXPECT_EQ(MIX_INSNS + MIX_BRANCHES * EMU_REF_CYCLES_PER_BRANCH,
				  counts(generic(PERF_COUNT_HW_REF_CPU_CYCLES), mix));
	}
}

/* The misses of the second of two walks over @bytes, beyond a few on the stack. */
static uint64_t misses(uint64_t config, size_t bytes)
{
	struct perf_event_attr attr = generic(config);
	void *array = shared_alloc(bytes);
	int fd = event_open(&attr);
	uint64_t count = 0;

	event_enable(fd);
	for (int i = 0; i < 2; i++) {
		count = event_count(fd);
		walk(array, bytes / WALK_STRIDE);
	}
	count = event_count(fd) - count;
	close(fd);
	return count / 64 * 64;
}

TEST(caches_miss_when_an_array_outgrows_them)
{
	const size_t small = EMU_L1_BYTES / 2, medium = EMU_LLC_BYTES / 4, large = 2 * EMU_LLC_BYTES;

	REQUIRE(!hw.p4 && !profile_is("hygon"), "its cache events are stand-ins");
	EXPECT_EQ(0, misses(PERF_COUNT_HW_CACHE_REFERENCES, small));
	EXPECT_EQ(medium / WALK_STRIDE, misses(PERF_COUNT_HW_CACHE_REFERENCES, medium));
	EXPECT_EQ(0, misses(PERF_COUNT_HW_CACHE_MISSES, medium));
	/* The last level fetches lines in pairs. */
	EXPECT_EQ(large / WALK_STRIDE / 2, misses(PERF_COUNT_HW_CACHE_MISSES, large));
}

TEST(raw_events_count_as_documented)
{
	REQUIRE(!hw.p4, "the Pentium 4's raw events are tested through its registers");
	for_each_cpu(cpu) {
		for (int i = 0; i < ARRAY_SIZE(raw_events); i++) {
			const struct raw_event *event = &raw_events[i];
			struct perf_event_attr attr = branches();

			if (!applies(event))
				continue;
			context("CPU %d, config %#lx", cpu, event->config);
			attr.type = pmu.type;
			attr.config = event->config;
			attr.config1 = event->config1;
			EXPECT_COUNT(event->per_turn, counts(attr, mix));
		}
	}
}

TEST(a_block_that_rewrites_itself_counts_once)
{
	void *code = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, code);
	memcpy(code, patch_self, patch_self_end - patch_self);
	EXPECT_EQ(PATCH_INSNS, counts(generic(PERF_COUNT_HW_INSTRUCTIONS), code));
}

static void spin_long(long turns)
{
	spin(turns * 1000000);
}

TEST(interrupts_and_switches_add_nothing)
{
	pid_t rival;

	REQUIRE(!hw.p4, "the built-in driver miscounts across a switch");
	rival = child_start(spin_forever, NULL);
	EXPECT_EQ(1000000 * SPIN_LENGTH, counts(generic(PERF_COUNT_HW_INSTRUCTIONS), spin_long));
	EXPECT_EQ(1000000, counts(branches(), spin_long));
	child_kill(rival);
}

/* Each turn leaves one loop, against the prediction. */
static void leave_loops(long turns)
{
	while (turns--)
		spin(3);
}

TEST(only_the_end_of_a_loop_is_mispredicted)
{
	struct perf_event_attr attr = generic(PERF_COUNT_HW_BRANCH_MISSES);
	struct gauge gauge = { read_event, event_open(&attr), .alone = true };

	event_enable(gauge.arg);
	/* The margin is for the branches that read the event. */
	EXPECT_RANGE(1000, 1020, measure(&gauge, leave_loops, 1000));
	EXPECT_RANGE(1, 20, measure(&gauge, spin, 1000));
}

TEST(one_global_write_starts_and_stops_a_whole_group)
{
	struct perf_event_attr attr = branches();
	int fds[2];

	REQUIRE(hw.global_control, "there is no global control");
	attr.exclude_kernel = 0;
	attr.read_format = 0;
	group_open(fds, 2, &attr);
	event_enable(fds[0]);
	mix(100);
	event_disable(fds[0]);
	EXPECT_LT(100 * MIX_BRANCHES, event_count(fds[0]));
	EXPECT_EQ(event_count(fds[0]), event_count(fds[1]));
}

TEST(each_period_gives_one_sample_without_skid)
{
	struct sample sample;
	struct ring ring;
	long samples = 0;

	REQUIRE(!hw.p4, "the built-in driver loads the wrong period");
	sampler_open(&ring, branches(), PERIOD);
	spin(100 * PERIOD + PERIOD / 2);
	event_disable(ring.fd);
	while (ring_next(&ring, &sample)) {
		uint64_t skid = sample.values[0] - ++samples * PERIOD;

		EXPECT_RANGE(0, option("skid", 0) / SPIN_LENGTH + !!option("skid", 0), skid);
		EXPECT_RANGE((uint64_t)work_text_start, (uint64_t)work_text_end, sample.ip);
	}
	EXPECT_EQ(100, samples);
}

TEST(a_pentium_4_interrupts_one_event_late)
{
	uint64_t counter;
	struct ring ring;
	uint32_t start;
	long before;

	REQUIRE(hw.p4, "not a Pentium 4");
	for (bool alone = false; !alone; ring_close(&ring)) {
		uint32_t at_zero, at_one;

		before = switches();
		sampler_open(&ring, branches(), 1000 * PERIOD);
		start = interrupts();
		/* Branches take counter 4. CPUID is no branch, and so adds nothing. */
		emu_peek(0x304, &counter);
		emu_fault(EMU_FAULT_BRANCHES, _BITULL(hw.width) - counter);
		at_zero = interrupts();
		spin(1);
		at_one = interrupts();
		alone = switches() == before;
		if (alone) {
			EXPECT_EQ(start, at_zero);
			EXPECT_EQ(start + 1, at_one);
			EXPECT_EQ(1, ring_drain(&ring));
		}
	}
}

TEST(an_overflow_arrives_before_the_next_kernel_entry)
{
	/* Each overflow falls one instruction later in the turn than the one before. */
	const long period = 10 * FAULT_INSNS + 1, sweeps = 5;
	long samples = 0, in_kernel = 0;
	struct sample sample;
	struct ring ring;

	REQUIRE(!hw.p4, "the built-in driver loads the wrong period");
	REQUIRE(!option("skid", 0), "interrupts are late on request");
	sampler_open(&ring, generic(PERF_COUNT_HW_INSTRUCTIONS), period);
	fault_turns(sweeps * period);
	event_disable(ring.fd);
	while (ring_next(&ring, &sample)) {
		samples++;
		in_kernel += sample.kernel;
	}
	EXPECT_RANGE(sweeps * FAULT_INSNS, sweeps * FAULT_INSNS + 1, samples);
	/* SYSCALL itself is counted in user mode, and ends in the kernel. */
	EXPECT_RANGE(sweeps, sweeps + 1, in_kernel);
}

TEST(an_interrupt_can_be_late)
{
	struct ring ring;
	uint32_t start;

	REQUIRE_STATUS();
	sampler_open(&ring, branches(), 1000ULL * LONG_DELAY);
	start = interrupts();
	ASSERT_TRUE(emu_fault(EMU_FAULT_LATE, LONG_DELAY));
	ASSERT_TRUE(emu_fault(EMU_FAULT_BRANCHES, 1000ULL * LONG_DELAY));
	spin(PERIOD);
	EXPECT_EQ(start, interrupts());
	spin(LONG_DELAY / SPIN_LENGTH);
	EXPECT_EQ(start + 1, interrupts());
}

TEST(an_interrupt_can_be_lost)
{
	struct emu_interrupts start = emu_read_interrupts();
	struct ring ring;

	REQUIRE(!hw.p4, "the interrupt repeats");
	ASSERT_TRUE(emu_fault(EMU_FAULT_LOSE, 1));
	sampler_open(&ring, branches(), 100 * PERIOD);
	spin(150 * PERIOD);
	EXPECT_EQ(start.lost + 1, emu_read_interrupts().lost);
	EXPECT_EQ(start.delivered, interrupts());
}

/* An overflow whose interrupt is lost gives the driver a reason for any later NMI. */
static void expect_nmi(struct __test_metadata *_metadata, enum emu_fault fault, int through_lvtpc)
{
	uint32_t start = interrupts();
	struct ring ring;
	uint64_t status;

	REQUIRE_STATUS();
	emu_fault(EMU_FAULT_LOSE, 1);
	sampler_open(&ring, branches(), 100 * PERIOD);
	spin(110 * PERIOD);
	emu_peek(MSR_STATUS, &status);
	EXPECT_NE(0, status);
	ASSERT_TRUE(emu_fault(fault, 0));
	/* Only the driver's handler clears it. */
	spin(1);
	emu_peek(MSR_STATUS, &status);
	EXPECT_EQ(0, status);
	EXPECT_EQ(start + through_lvtpc, interrupts());
}

TEST(a_foreign_nmi_bypasses_lvtpc)
{
	expect_nmi(_metadata, EMU_FAULT_NMI, 0);
}

TEST(a_spurious_interrupt_goes_through_lvtpc)
{
	expect_nmi(_metadata, EMU_FAULT_SPURIOUS, 1);
}

EMU_TEST_MAIN
