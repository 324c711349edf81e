// SPDX-License-Identifier: GPL-2.0
/* The emulator's registers, written through the msr driver while no event is open. */
#include <fcntl.h>
#include <setjmp.h>
#include <x86intrin.h>

#include "test.h"
#include "emu_test.h"

#define SEL_USR		_BITULL(16)
#define SEL_OS		_BITULL(17)
#define SEL_EN		_BITULL(22)
#define SEL_USER	(SEL_EN | SEL_USR)
#define SEL_IN_TX	_BITULL(32)
#define SEL_IN_TXCP	_BITULL(33)
#define SEL_GUEST_ONLY	_BITULL(40)
#define SEL_HOST_ONLY	_BITULL(41)
#define SEL_MERGE	0xf004000ffULL

#define MSR_FORCE_ABORT	0x10f
#define MSR_OFFCORE0	0x1a6
#define MSR_DEBUGCTL	0x1d9
#define MSR_FIXED_CTRL	0x38d
#define MSR_EFER	0xc0000080
#define EFER_SVME	_BITULL(12)

#define ESCR_CRU0	0x3b8
#define ESCR_TBPU0	0x3c2
#define ESCR_USER(event, mask)	((event) << 25 | (mask) << 9 | 4)
#define CCCR(escr_select)	(0x31000 | (escr_select) << 13)
#define CCCR_ENABLE	_BITULL(12)
#define CCCR_OVF	_BITULL(31)

#define EVENT_INSNS	0xc0
#define MAX_WRITES	128

/* The writes to undo, since the built-in driver takes over again after each test. */
static struct {
	int cpu;
	uint32_t msr;
	uint64_t value;
} undo[MAX_WRITES];
static int nr_undo;

static uint32_t select_msr(int n)
{
	if (hw.amd)
		return hw.general == 4 ? 0xc0010000 + n : 0xc0010200 + 2 * n;
	return hw.p4 ? 0x360 + n : hw.version >= 6 ? 0x1901 + 4 * n : 0x186 + n;
}

static uint32_t counter_msr(int n)
{
	if (hw.amd)
		return select_msr(n) + (hw.general == 4 ? 4 : 1);
	return hw.p4 ? 0x300 + n : hw.version >= 6 ? 0x1900 + 4 * n : 0xc1 + n;
}

static uint32_t status_msr(void)
{
	return hw.amd ? 0xc0000300 : 0x38e;
}

static uint32_t control_msr(void)
{
	return status_msr() + 1;
}

static uint32_t clear_msr(void)
{
	return status_msr() + 2;
}

static uint64_t width_mask(void)
{
	return _BITULL(option("width", hw.width)) - 1;
}

/* Returns false if the access faults. */
static bool msr_access(int cpu, uint32_t msr, uint64_t *value, bool write)
{
	char path[LINE_BYTES];
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	fd = sys(open(path, O_RDWR), path);
	size = write ? pwrite(fd, value, 8, msr) : pread(fd, value, 8, msr);
	must(size == 8 || errno == EIO, "MSR %#x: %m", msr);
	close(fd);
	return size == 8;
}

static bool msr_exists(uint32_t msr)
{
	uint64_t value;

	return msr_access(sched_getcpu(), msr, &value, false);
}

static uint64_t msr_get(uint32_t msr)
{
	uint64_t value;

	must(msr_access(sched_getcpu(), msr, &value, false), "cannot read MSR %#x", msr);
	return value;
}

static bool msr_try(uint32_t msr, uint64_t value)
{
	uint64_t old = msr_get(msr);

	if (!msr_access(sched_getcpu(), msr, &value, true))
		return false;
	must(nr_undo < MAX_WRITES, "too many writes to undo");
	undo[nr_undo].cpu = sched_getcpu();
	undo[nr_undo].msr = msr;
	undo[nr_undo++].value = old;
	return true;
}

static void msr_set(uint32_t msr, uint64_t value)
{
	must(msr_try(msr, value), "cannot write %#lx to MSR %#x", value, msr);
}

static uint64_t peek(long msr)
{
	uint64_t value;

	must(emu_peek(msr, &value), "there is no MSR %#lx", msr);
	return value;
}

static void start(int n, uint64_t select)
{
	if (hw.global_control)
		msr_set(control_msr(), msr_get(control_msr()) | _BITULL(n));
	msr_set(counter_msr(n), 0);
	msr_set(select_msr(n), select);
}

/* The counters are the CPU's, not the task's. */
static uint64_t counter_per_turn(int n)
{
	struct gauge gauge = { peek, counter_msr(n), .alone = true };

	return per_turn(&gauge, mix);
}

static uint64_t counts(int n, uint64_t select)
{
	uint64_t count;

	start(n, select);
	count = counter_per_turn(n);
	msr_set(select_msr(n), 0);
	return count;
}

static bool is_sound(int n)
{
	return n != option("dead", -1) && n != option("firmware", -1) &&
	       !(n == 3 && hw.force_abort);
}

FIXTURE(msr) {};

FIXTURE_SETUP(msr)
{
	setting_set("/sys/module/msr/parameters/allow_writes", "on");
}

FIXTURE_TEARDOWN(msr)
{
	while (nr_undo--)
		msr_access(undo[nr_undo].cpu, undo[nr_undo].msr, &undo[nr_undo].value, true);
}

TEST_F(msr, every_counter_in_cpuid_counts_and_no_other_exists)
{
	for_each_cpu(cpu) {
		for (int n = 0; n < hw.general && !hw.p4; n++)
			if (is_sound(n))
				EXPECT_EQ(MIX_INSNS, counts(n, SEL_USER | EVENT_INSNS));
		/* The K7's counters follow its selectors directly. */
		if (!profile_in("k8"))
			EXPECT_FALSE(msr_exists(counter_msr(hw.general)));
		EXPECT_EQ(hw.global_control, !hw.p4 && msr_exists(control_msr()));
		if (hw.hybrid && option("leaf23", 1))
			EXPECT_EQ(on_atom() ? 6 : 8, hw.general);
	}
}

TEST_F(msr, ring_0_instructions_agree_with_the_totals)
{
	uint64_t counter[2];
	uint32_t total[2];

	REQUIRE(!hw.p4, "not a selector of the Pentium 4");
	start(0, SEL_EN | SEL_OS | EVENT_INSNS);
	for (int i = 0; i < 2; i++) {
		mix(3);
		do {
			total[i] = emu_read_totals().kernel_insns;
			counter[i] = peek(counter_msr(0));
		} while (total[i] != emu_read_totals().kernel_insns);
	}
	EXPECT_LT(0, total[1] - total[0]);
	EXPECT_EQ(total[1] - total[0], counter[1] - counter[0]);
}

TEST_F(msr, writes_are_sign_extended_or_full_width)
{
	const uint64_t value = 0x1280000001 & width_mask();
	const uint64_t extended = (int32_t)value & width_mask();

	msr_set(hw.version ? 0xc1 : counter_msr(0), value);
	EXPECT_EQ(hw.version ? extended : value, msr_get(counter_msr(0)));
	if (hw.version && msr_exists(0x345)) {
		msr_set(0x4c1, value);
		EXPECT_EQ(value, msr_get(counter_msr(0)));
		EXPECT_FALSE(msr_try(0x4c1, width_mask() + 1));
	}
}

TEST_F(msr, a_reserved_bit_faults_except_on_amd)
{
	msr_set(select_msr(0), 0);
	EXPECT_EQ(hw.amd, msr_try(select_msr(0), _BITULL(63)));
	EXPECT_EQ(0, msr_get(select_msr(0)));
	if (hw.global_control) {
		EXPECT_EQ(hw.amd, msr_try(control_msr(), _BITULL(hw.general)));
		EXPECT_FALSE(msr_try(status_msr(), 0));
	}
}

static sigjmp_buf after_fault;

static void on_fault(int signo)
{
	siglongjmp(after_fault, 1);
}

static bool rdpmc_faults(uint32_t index)
{
	signal(SIGSEGV, on_fault);
	if (sigsetjmp(after_fault, 1))
		return true;
	lazypmu_rdpmc(index);
	return false;
}

TEST_F(msr, rdpmc_needs_the_right_and_a_good_index)
{
	EXPECT_TRUE(rdpmc_faults(0));
	setting_set(hw.hybrid ? LAZYPMU_DEVICES "/cpu_core/rdpmc" : LAZYPMU_DEVICES "/cpu/rdpmc",
		    "2");
	for (int i = 0; i < hw.general + hw.fixed; i++)
		EXPECT_FALSE(rdpmc_faults(hw.index[i]));
	EXPECT_TRUE(rdpmc_faults(hw.general));
	EXPECT_TRUE(rdpmc_faults(RDPMC_FIXED + hw.fixed));
	msr_set(counter_msr(0), 12345);
	EXPECT_EQ(12345, lazypmu_rdpmc(0));
}

TEST_F(msr, a_counter_wraps_at_its_width_and_says_so)
{
	int n = hw.p4 ? 4 : 0;

	if (hw.p4)
		msr_set(ESCR_TBPU0, ESCR_USER(0x04, 0x1e));
	if (hw.global_control)
		msr_set(clear_msr(), 1);
	start(n, hw.p4 ? CCCR(2) : SEL_USER | (hw.amd ? 0xc2 : 0xc4));
	emu_fault(EMU_FAULT_BRANCHES, width_mask() / 2 + 1);
	EXPECT_LT(width_mask() / 2, peek(counter_msr(n)));
	if (hw.global_control)
		EXPECT_EQ(0, peek(status_msr()) & 1);
	emu_fault(EMU_FAULT_BRANCHES, width_mask() / 2 + 1);
	EXPECT_GT(width_mask() / 2, peek(counter_msr(n)));
	if (hw.p4)
		EXPECT_EQ(CCCR(2) | CCCR_OVF, peek(select_msr(n)));
	if (hw.global_control) {
		EXPECT_EQ(1, peek(status_msr()) & 1);
		msr_set(clear_msr(), 1);
		EXPECT_EQ(0, peek(status_msr()) & 1);
	}
}

TEST_F(msr, the_global_control_gates_a_counter)
{
	REQUIRE(hw.global_control, "there is none");
	start(0, SEL_USER | EVENT_INSNS);
	msr_set(control_msr(), 0);
	EXPECT_EQ(0, counter_per_turn(0));
}

TEST_F(msr, a_restricted_event_counts_on_its_counters_only)
{
	static const struct {
		const char *profiles;
		uint32_t code, mask;
	} cases[] = {
		{ "icelake hybrid", 0x01d1, 0x0f },
		{ "hybrid", 0x08a4, 0x01 },
		{ "haswell", 0x0148, 0x04 },
		{ "nehalem", 0x0140, 0x03 },
		{ "fam15h", 0x002e, 0x09 },
		{ "fam15h", 0x0080, 0x07 },
		{ "fam15h", 0x0001, 0x38 },
		{ "fam15h", 0x0003, 0x08 },
	};

	REQUIRE(profile_in("icelake hybrid haswell nehalem fam15h"), "no such event here");
	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t count = MIX_BRANCHES * EMU_WEIGHT(cases[i].code);

		for (int n = 0; n < hw.general && profile_in(cases[i].profiles); n++) {
			context("event %#x on counter %d", cases[i].code, n);
			EXPECT_COUNT((cases[i].mask >> n & 1) * count,
				     counts(n, SEL_USER | cases[i].code));
		}
	}
}

TEST_F(msr, a_cccr_picks_the_escr_that_has_the_event)
{
	REQUIRE(hw.p4, "not a Pentium 4");
	msr_set(ESCR_CRU0, ESCR_USER(0x02, 0x05));
	msr_set(ESCR_CRU0 + 1, ESCR_USER(0x05, 0x01));
	EXPECT_EQ(MIX_INSNS, counts(12, CCCR(4)));
	EXPECT_EQ(MIX_INSNS, counts(16, CCCR(4)));
	EXPECT_EQ(MIX_BRANCHES * EMU_WEIGHT(0x50001), counts(14, CCCR(4)));
	EXPECT_EQ(MIX_BRANCHES * EMU_WEIGHT(0x50001), counts(17, CCCR(4)));
	EXPECT_EQ(0, counts(12, CCCR(4) & ~CCCR_ENABLE));
	EXPECT_EQ(0, counts(12, CCCR(3)));
	msr_set(ESCR_TBPU0, ESCR_USER(0x04, 0x02));
	EXPECT_EQ(MIX_COND, counts(4, CCCR(2)));
	msr_set(ESCR_TBPU0, ESCR_USER(0x04, 0x04));
	EXPECT_EQ(MIX_CALLS, counts(4, CCCR(2)));
	msr_set(ESCR_TBPU0, ESCR_USER(0x04, 0x08));
	EXPECT_EQ(MIX_RETURNS, counts(4, CCCR(2)));
}

TEST_F(msr, a_large_increment_needs_its_merge_event)
{
	REQUIRE(profile_in("zen3 zen4 hygon"), "not a Zen");
	EXPECT_EQ(MIX_BRANCHES * EMU_UNPAIRED_WEIGHT, counts(0, SEL_USER | 0xff03));
	start(1, SEL_MERGE);
	EXPECT_EQ(MIX_BRANCHES * EMU_PAIR_WEIGHT, counts(0, SEL_USER | 0xff03));
	start(0, SEL_USER | 0xff03);
	emu_fault(EMU_FAULT_BRANCHES, 3 * (width_mask() + 1) / EMU_PAIR_WEIGHT);
	EXPECT_EQ(3, peek(counter_msr(1)));
}

TEST_F(msr, host_only_counts_only_while_svm_is_on)
{
	REQUIRE(hw.amd, "not AMD");
	msr_set(MSR_EFER, msr_get(MSR_EFER) & ~EFER_SVME);
	start(0, SEL_USER | SEL_HOST_ONLY | EVENT_INSNS);
	EXPECT_EQ(0, counter_per_turn(0));
	msr_set(MSR_EFER, msr_get(MSR_EFER) | EFER_SVME);
	EXPECT_EQ(MIX_INSNS, counter_per_turn(0));
	EXPECT_EQ(0, counts(0, SEL_USER | SEL_GUEST_ONLY | EVENT_INSNS));
	EXPECT_EQ(MIX_INSNS, counts(0, SEL_USER | SEL_GUEST_ONLY | SEL_HOST_ONLY | EVENT_INSNS));
}

TEST_F(msr, the_transaction_bits_need_hle)
{
	REQUIRE(hw.version > 1, "not Intel's version 2 or later");
	EXPECT_FALSE(msr_try(select_msr(0), SEL_IN_TXCP));
	ASSERT_EQ(option("hle", 0), msr_try(select_msr(0), SEL_IN_TX));
	if (option("hle", 0)) {
		EXPECT_EQ(0, counts(0, SEL_USER | SEL_IN_TX | EVENT_INSNS));
		EXPECT_EQ(MIX_INSNS, counts(2, SEL_USER | SEL_IN_TXCP | EVENT_INSNS));
	}
}

TEST_F(msr, counter_3_needs_force_abort)
{
	uint64_t value;

	ASSERT_EQ(option("tfa", 0), hw.force_abort);
	ASSERT_EQ(hw.force_abort, msr_exists(MSR_FORCE_ABORT));
	REQUIRE(hw.force_abort, "needs tfa=on");
	msr_set(MSR_FORCE_ABORT, 1);
	EXPECT_EQ(MIX_INSNS, counts(3, SEL_USER | EVENT_INSNS));
	value = peek(counter_msr(3));
	EXPECT_EQ(value, peek(counter_msr(3)));
	msr_set(MSR_FORCE_ABORT, 0);
	EXPECT_NE(value, peek(counter_msr(3)));
	EXPECT_EQ(0, peek(select_msr(3)) & SEL_USER);
	value = peek(control_msr());
	while (peek(control_msr()) == value)
		continue;
	EXPECT_EQ(0, (peek(control_msr()) ^ value) & ~_BITULL(3));
}

TEST_F(msr, only_the_chosen_registers_lie)
{
	uint32_t msr = counter_msr(0);
	uint64_t value = 9;

	setting_set(hw.hybrid ? LAZYPMU_DEVICES "/cpu_core/rdpmc" : LAZYPMU_DEVICES "/cpu/rdpmc",
		    "2");
	msr_set(msr, 7);
	msr_set(counter_msr(1), 8);
	emu_lie(EMU_READS_ZERO | EMU_WRITES_IGNORED | EMU_RDPMC_ZERO, msr, msr);
	EXPECT_TRUE(msr_access(0, msr, &value, true));
	EXPECT_EQ(0, msr_get(msr));
	EXPECT_EQ(0, lazypmu_rdpmc(0));
	EXPECT_EQ(8, msr_get(counter_msr(1)));

	emu_lie(EMU_READS_FAULT | EMU_WRITES_FAULT | EMU_RDPMC_FAULTS, msr, msr);
	EXPECT_FALSE(msr_access(0, msr, &value, true));
	EXPECT_FALSE(msr_exists(msr));
	EXPECT_TRUE(rdpmc_faults(0));
	EXPECT_FALSE(rdpmc_faults(1));

	emu_lie(0, 0, 0);
	EXPECT_EQ(7, msr_get(msr));
}

TEST_F(msr, an_smi_is_counted_unless_the_counters_freeze)
{
	uint64_t debugctl;

	REQUIRE(hw.version > 1, "not Intel's version 2 or later");
	debugctl = peek(MSR_DEBUGCTL);
	start(0, SEL_EN | SEL_OS | 0xc4);
	/* The built-in driver has set FREEZE_IN_SMM. */
	emu_fault(EMU_FAULT_SMI, width_mask() / 2);
	EXPECT_GT(width_mask() / 2, peek(counter_msr(0)));
	msr_set(MSR_DEBUGCTL, 0);
	emu_fault(EMU_FAULT_SMI, width_mask() / 2);
	EXPECT_LE(width_mask() / 2, peek(counter_msr(0)));
	msr_set(MSR_DEBUGCTL, debugctl);
}

TEST_F(msr, an_overflow_reloads_the_counters_that_ask_for_it)
{
	REQUIRE(hw.version >= 6, "not Intel's version 6");
	msr_set(counter_msr(1) + 2, _BITULL(0));
	msr_set(counter_msr(1) + 3, (uint32_t)-5);
	msr_set(counter_msr(1), 0);
	start(0, SEL_USER | 0xc4);
	EXPECT_EQ(0, peek(counter_msr(1)));
	emu_fault(EMU_FAULT_BRANCHES, width_mask() + 1);
	EXPECT_EQ(-5 & width_mask(), peek(counter_msr(1)));
	msr_set(clear_msr(), 1);
}

TEST_F(msr, a_dead_counter_holds_a_value_but_never_counts)
{
	int n = option("dead", -1);

	REQUIRE(n >= 0 && n < hw.general && !hw.p4, "needs dead=N, with a selector");
	EXPECT_EQ(0, counts(n, SEL_USER | EVENT_INSNS));
	msr_set(counter_msr(n), 77);
	EXPECT_EQ(77, msr_get(counter_msr(n)));
}

static void expect_only_firmware_enabled(struct __test_metadata *_metadata)
{
	for (int n = 0; n < hw.general; n++)
		EXPECT_EQ(n == option("firmware", -1),
			  !!(peek(select_msr(n)) & (hw.p4 ? CCCR_ENABLE : SEL_EN)));
	if (hw.fixed)
		EXPECT_EQ(0, peek(MSR_FIXED_CTRL) & 0x3333);
}

TEST_F(msr, scrambling_enables_nothing_but_the_counter_of_firmware)
{
	/* Rewriting a value has it restored afterwards. */
	for (int n = 0; n < hw.general; n++)
		msr_set(select_msr(n), msr_get(select_msr(n)));
	if (hw.global_control)
		msr_set(control_msr(), msr_get(control_msr()));
	start(0, hw.p4 ? CCCR(0) : SEL_EN);
	ASSERT_TRUE(emu_fault(EMU_FAULT_SCRAMBLE, 0));
	EXPECT_NE(0, peek(counter_msr(0)));
	expect_only_firmware_enabled(_metadata);
	if (hw.global_control)
		msr_set(clear_msr(), msr_get(status_msr()));
}

TEST_F(msr, init_keeps_the_registers_unless_told_to_scramble)
{
	REQUIRE(visit_cpu(1), "needs two CPUs");
	msr_set(counter_msr(0), 12345);
	visit_cpu(0);
	ASSERT_EQ(0, file_write("/sys/devices/system/cpu/cpu1/online", "0"));
	ASSERT_EQ(0, file_write("/sys/devices/system/cpu/cpu1/online", "1"));
	ASSERT_TRUE(visit_cpu(1));
	EXPECT_EQ(!option("scramble", 0), peek(counter_msr(0)) == 12345);
	if (option("scramble", 0))
		expect_only_firmware_enabled(_metadata);
}

TEST_F(msr, siblings_share_what_the_model_shares)
{
	uint32_t msr = hw.p4 ? ESCR_CRU0 : MSR_OFFCORE0;

	REQUIRE(msr_exists(msr) && visit_cpu(1), "needs two CPUs with such a register");
	msr_set(msr, 0x10);
	visit_cpu(0);
	msr_set(msr, 0x20);
	visit_cpu(1);
	EXPECT_EQ(option("smt", 0) && profile_in("p4 nehalem") ? 0x20 : 0x10, msr_get(msr));
}

TEST_F(msr, memory_events_leak_to_a_haswell_sibling)
{
	REQUIRE(option("smt", 0) && hw.version, "needs Intel with smt=on");
	visit_cpu(1);
	start(0, SEL_EN);
	visit_cpu(0);
	counts(0, SEL_USER | 0x81d0);
	visit_cpu(1);
	EXPECT_EQ(profile_in("haswell"), peek(counter_msr(0)) > 0);
}

TEST_F(msr, accesses_are_logged_and_totalled_but_peeks_are_not)
{
	struct emu_totals before = emu_read_totals(), after;
	struct emu_access entry;
	uint64_t value = 42;

	emu_log_start();
	msr_access(0, counter_msr(0), &value, true);
	peek(counter_msr(0));
	msr_get(counter_msr(0));
	msr_get(MSR_EFER);
	ASSERT_EQ(2, emu_log_stop());
	after = emu_read_totals();
	msr_get(counter_msr(0));

	EXPECT_EQ(before.writes + 1, after.writes);
	EXPECT_EQ(before.rdmsrs + 1, after.rdmsrs);
	EXPECT_EQ(before.rdpmcs, after.rdpmcs);
	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(emu_log_read(i, &entry));
		EXPECT_EQ(i ? EMU_RDMSR : EMU_WRMSR, entry.kind);
		EXPECT_EQ(counter_msr(0), entry.address);
		EXPECT_EQ(42, entry.value);
	}
	EXPECT_FALSE(emu_log_read(2, &entry));
	EXPECT_FALSE(emu_peek(MSR_EFER, &value));
	EXPECT_FALSE(emu_fault(EMU_FAULT_NO_RECORD + 1, 0));
}

TEST_F(msr, an_access_takes_at_least_its_cost)
{
	const uint32_t cost = 1000000, usual = emu_set_cost(EMU_RDMSR, cost);
	uint64_t start = __rdtsc();

	for (int i = 0; i < 100; i++)
		msr_get(counter_msr(0));
	/* No TSC runs at less than 1 GHz. */
	EXPECT_LE(100ULL * cost, __rdtsc() - start);
	EXPECT_EQ(cost, emu_set_cost(EMU_RDMSR, usual));
}

static void __attribute__((__constructor__)) load_msr_driver(void)
{
	if (emu_present() && !geteuid())
		must(!system("modprobe msr"), "cannot load the msr driver");
}

EMU_TEST_MAIN
