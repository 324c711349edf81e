// SPDX-License-Identifier: GPL-2.0
/*
 * What events need from the registers, and which ones are refused.
 */
#include "x86_test.h"

#define USR		BIT_ULL(16)
#define ANY		BIT_ULL(21)
#define CMASK_1		BIT_ULL(24)
#define IN_TX		BIT_ULL(32)
#define IN_TXCP		BIT_ULL(33)

#define P4(index, mask)	((u64)(index) << 57 | (u64)(mask) << 41)

#define PORTABLE	LPMU_SPEC_PORTABLE
#define NO_SMT		LPMU_SPEC_NO_SMT

static const struct {
	const char *cpu;
	u64 config, config1;
	u32 first, second, flags;
} placements[] = {
	/* Fixed counters come first, for events without modifiers. */
	{ "skylake", 0x00c0, 0, 0x10, 0xf, PORTABLE },
	{ "skylake", 0x003c, 0, 0x20, 0xf, PORTABLE },
	{ "skylake", 0x003c | ANY, 0, 0x20, 0xf, PORTABLE | LPMU_SPEC_PRIVILEGED },
	{ "skylake", 0x00c0 | CMASK_1, 0, 0xf, 0, PORTABLE },
	{ "skylake", 0x0300, 0, 0x40, 0, PORTABLE },
	{ "skylake", 0x013c, 0, 0xf, 0, PORTABLE },
	{ "sapphirerapids", 0x013c, 0, 0x400, 0xff, PORTABLE },
	{ "icelake", 0x0400, 0, 0x800, 0, LPMU_SPEC_SLOTS },
	{ "icelake", 0x01c0, 0, 0x100, 0xff, 0 },
	{ "lunarlake-atom", 0x019c, 0, 0x2000, 0xff, 0 },
	{ "v1", 0x00c0, 0, 0x3, 0, PORTABLE },

	{ "core2", 0x0012, 0, 0x2, 0, 0 },
	{ "nehalem", 0x0151, 0, 0x3, 0, 0 },
	{ "nehalem", 0x014c, 0, 0x3, 0, 0 },		/* in the event list only */
	{ "nehalem", 0x0248, 0, 0x3, 0, 0 },		/* in the built-in driver only */
	{ "nehalem", 0x01b7, 1, 0xf, 0, NO_SMT },
	{ "westmere", 0x0160, 0, 0x1, 0, 0 },
	{ "sandybridge", 0x81d0, 0, 0xf, 0, NO_SMT },
	{ "haswell", 0x01d3, 0, 0xf, 0, NO_SMT },
	{ "haswell", 0x0148, 0, 0x4, 0, 0 },
	{ "broadwell", 0x01d3, 0, 0xf, 0, 0 },
	{ "broadwell", 0x0ca3, 0, 0x4, 0, 0 },
	{ "broadwell", 0x04a3, 0, 0xf, 0, 0 },
	{ "skylake", 0x01c0, 0, 0x2, 0, 0 },
	{ "icelake", 0x01d1, 0, 0xf, 0, 0 },
	{ "icelake", 0x0ca3, 0, 0xf, 0, 0 },
	{ "icelake", 0x14a3, 0, 0xff, 0, 0 },
	{ "icelake", 0x00c4, 0, 0xff, 0, PORTABLE },
	{ "hybrid-core", 0x04a4, 0, 0x1, 0, 0 },
	{ "hybrid-core", 0x01cd, 3, 0xfe, 0, 0 },
	{ "hybrid-core", 0x412e, 0, 0xff, 0, PORTABLE },
	{ "hybrid-core", 0x81d0, 0, 0xf, 0, 0 },
	{ "hybrid-atom", 0x81d0, 0, 0x3f, 0, 0 },
	{ "hybrid-atom", 0x05d0, 4, 0x3f, 0, 0 },	/* restricted only when precise */
	{ "lunarlake-core", 0x01b1, 0, 0x8, 0, 0 },
	{ "lunarlake-core", 0x00c4, 0, 0x3ff, 0, PORTABLE },
	{ "novalake-atom", 0x04b7, 1, 0x4, 0x8, 0 },
	{ "v6", 0x00c4, 0, 0xff, 0, PORTABLE },
	{ "v6", 0x11c4, 0, 0xf, 0, 0 },
	{ "v6", 0x00c4 | BIT_ULL(40), 0, 0xf, 0, 0 },
	{ "skylakex", 0x00c0 | IN_TXCP, 0, 0x4, 0, PORTABLE },

	{ "k8", 0x0003, 0, 0xf, 0, PORTABLE },
	{ "fam15h", 0x0076, 0, 0x07, 0, PORTABLE },
	{ "fam15h", 0x00c0, 0, 0x3f, 0, PORTABLE },
	{ "fam15h", 0x002e, 0, 0x09, 0, PORTABLE },
	{ "fam15h", 0x0f00, 0, 0x38, 0, PORTABLE },
	{ "fam15h", 0x1100, 0, 0x08, 0, PORTABLE },
	{ "fam15h", 0x0204, 0, 0x38, 0, PORTABLE },
	{ "fam15h", 0x0304, 0, 0x08, 0, PORTABLE },
	{ "fam15h", 0x0131, 0, 0x07, 0, PORTABLE },
	{ "fam15h", 0x100000087, 0, 0x01, 0, PORTABLE },
	{ "fam15h", 0x1000000c0, 0, 0x38, 0, PORTABLE },
	{ "zen3", 0xff03, 0, 0x15, 0, PORTABLE | LPMU_SPEC_PAIR },
	{ "hygon", 0xff03, 0, 0x15, 0, PORTABLE | LPMU_SPEC_PAIR },
	{ "zen3", 0x100000003, 0, 0x3f, 0, PORTABLE },

	{ "p4", P4(38, 5), 0, 0x13000, 0x2c000, PORTABLE },
	{ "p4", P4(24, 1), 0, 0x1, 0xc, PORTABLE },
	{ "p4", P4(13, 1), 0, 0x1, 0, PORTABLE },
	{ "p4", P4(14, 1), 0, 0xc, 0, PORTABLE },
};

static const struct {
	const char *cpu;
	u64 config, config1;
	int err;
	const char *reason;
} refusals[] = {
	{ "skylake", 0xc4 | BIT_ULL(34), 0, -EINVAL, "reserved" },
	{ "skylake", 0xc4 | BIT_ULL(40), 0, -EINVAL, "reserved" },
	{ "core2", 0xc4 | ANY, 0, -EINVAL, "reserved" },
	{ "icelake", 0xc4 | ANY, 0, -EINVAL, "reserved" },
	{ "skylake", 0xc4, 1, -EINVAL, "config1" },
	{ "v6", 0x01b7, 1, -EINVAL, "config1" },
	{ "skylake", 0x01b7, BIT_ULL(12), -EINVAL, "register lacks" },
	{ "skylake", 0x01cd, BIT_ULL(16), -EINVAL, "register lacks" },
	{ "silvermont", 0x02b7, BIT_ULL(38), -EINVAL, "register lacks" },
	{ "skylake", 0x0400, 0, -EINVAL, "fixed counter" },
	{ "v1", 0x0300, 0, -EINVAL, "fixed counter" },
	{ "skylake", 0x0300 | CMASK_1, 0, -EINVAL, "modifier" },
	{ "skylake", 0x8000, 0, -EOPNOTSUPP, "topdown" },
	{ "icelake", 0x8400, 0, -EOPNOTSUPP, "topdown" },
	{ "skylakex", 0xc4 | IN_TX | ANY, 0, -EOPNOTSUPP, "any" },
	{ "skylakex", 0x01c0 | IN_TXCP, 0, -EINVAL, "no counter" },
	{ "zen3", 0xc2 | BIT_ULL(19), 0, -EINVAL, "reserved" },
	{ "zen3", 0xc2 | ANY, 0, -EINVAL, "reserved" },
	{ "zen3", 0xc2, 1, -EINVAL, "config1" },
	{ "zen3", 0xf000000ff, 0, -EINVAL, "merge" },
	{ "k8", 0x01e0, 0, -EOPNOTSUPP, "northbridge" },
	{ "fam15h", 0x01e0, 0, -EINVAL, "no counter" },
	{ "fam15h", 0x0331, 0, -EINVAL, "no counter" },
	{ "p4", P4(46, 1), 0, -EINVAL, "index" },
	{ "p4", P4(38, 0x10), 0, -EINVAL, "mask" },
	{ "p4", P4(38, 1) | BIT_ULL(30), 0, -EINVAL, "reserved" },
	{ "p4", P4(38, 1) | BIT_ULL(36), 0, -EINVAL, "tag" },
	{ "p4", P4(38, 1), 1, -EINVAL, "config1" },
	{ "p4", P4(31, 0), 0, -EOPNOTSUPP, "bus" },
	{ "p4", P4(37, 1) | 1, 0, -EOPNOTSUPP, "replay" },
};

#define HW		PERF_TYPE_HARDWARE
#define HW_CACHE	PERF_TYPE_HW_CACHE

/* A raw config of 0 stands for a refusal, with ENOENT unless the row names another errno. */
static const struct {
	const char *cpu;
	u32 type;
	u64 config, raw, raw1;
	int err;
} generics[] = {
	{ "skylake", HW, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0x00c4 },
	{ "skylake", HW, PERF_COUNT_HW_BUS_CYCLES, 0x013c },
	{ "skylake", HW, PERF_COUNT_HW_REF_CPU_CYCLES, 0x0300 },
	{ "hybrid-core", HW, PERF_COUNT_HW_REF_CPU_CYCLES, 0x013c },
	{ "hybrid-atom", HW, PERF_COUNT_HW_REF_CPU_CYCLES, 0x013c },
	{ "v1", HW, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "skylake", HW, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "nehalem", HW, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 0x1803fb1 },
	{ "skylake", HW_CACHE, CACHE(L1D, READ, MISS), 0x0151 },
	{ "skylake", HW_CACHE, CACHE(DTLB, WRITE, ACCESS), 0x82d0 },
	{ "skylake", HW_CACHE, CACHE(L1I, WRITE, MISS), .err = -EINVAL },
	{ "skylake", HW_CACHE, CACHE(L1I, PREFETCH, MISS) },
	{ "skylake", HW_CACHE, CACHE(BPU, PREFETCH, ACCESS), .err = -EINVAL },
	{ "icelake", HW_CACHE, CACHE(ITLB, READ, ACCESS), .err = -EINVAL },
	{ "sandybridge", HW_CACHE, CACHE(NODE, READ, MISS), .err = -EINVAL },
	{ "diamondrapids", HW_CACHE, CACHE(NODE, READ, MISS), .err = -EINVAL },
	{ "zen3", HW_CACHE, CACHE(NODE, WRITE, MISS), .err = -EINVAL },
	{ "v6", HW_CACHE, CACHE(BPU, PREFETCH, ACCESS) },
	{ "skylake", HW_CACHE, CACHE(LL, PREFETCH, MISS) },
	{ "nehalem", HW_CACHE, CACHE(NODE, PREFETCH, MISS), 0x01b7, 0x2030 },
	{ "hybrid-core", HW_CACHE, CACHE(LL, READ, ACCESS), 0x012a, 0x10001 },
	{ "hybrid-atom", HW_CACHE, CACHE(LL, READ, ACCESS), 0x01b7, 0x10001 },
	{ "v6", HW_CACHE, CACHE(L1D, READ, ACCESS) },
	{ "k8", HW, PERF_COUNT_HW_CACHE_MISSES, 0x077e },
	{ "k8", HW_CACHE, CACHE(NODE, READ, ACCESS) },
	{ "hygon", HW, PERF_COUNT_HW_CACHE_MISSES, 0x0964 },
	{ "zen3", HW, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "zen4", HW, PERF_COUNT_HW_REF_CPU_CYCLES, 0x100000120 },
	{ "zen3", HW_CACHE, CACHE(L1D, PREFETCH, ACCESS), 0xff5a },
	{ "p4", HW, PERF_COUNT_HW_INSTRUCTIONS, P4(38, 5) },
	{ "p4", HW_CACHE, CACHE(ITLB, READ, MISS), P4(2, 2) },
	{ "p4", HW_CACHE, CACHE(L1D, READ, MISS) },
};

static void run_tables(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(placements); i++) {
		ktap_begin();
		use(placements[i].cpu);
		CHECK(!encode(placements[i].config, placements[i].config1), "%s", why);
		CHECK_EQ(spec.option[0].pmds, placements[i].first);
		CHECK_EQ(spec.option[1].pmds, placements[i].second);
		CHECK_EQ(spec.flags, placements[i].flags);
		ktap_end("%s places %#llx", placements[i].cpu, placements[i].config);
	}
	for (i = 0; i < ARRAY_SIZE(refusals); i++) {
		ktap_begin();
		use(refusals[i].cpu);
		CHECK_EQ(encode(refusals[i].config, refusals[i].config1), refusals[i].err);
		CHECK_TEXT(why, refusals[i].reason);
		ktap_end("%s refuses %#llx", refusals[i].cpu, refusals[i].config);
	}
	for (i = 0; i < ARRAY_SIZE(generics); i++) {
		struct lpmu_raw raw = {};

		ktap_begin();
		use(generics[i].cpu);
		CHECK_EQ(desc.family->map(&desc, generics[i].type, generics[i].config, &raw),
			 generics[i].raw ? 0 : generics[i].err ?: -ENOENT);
		if (generics[i].raw) {
			CHECK_EQ(raw.config, generics[i].raw);
			CHECK_EQ(raw.config1, generics[i].raw1);
		}
		ktap_end("%s maps type %u, %#llx", generics[i].cpu, generics[i].type,
			 generics[i].config);
	}
}

static void attributes_decide_the_control_bits(void)
{
	use("skylake");
	CHECK_EQ(encode(0x5301c4, 0), 0);
	CHECK_EQ(spec.option[0].config, 0x0101c4);
	CHECK_EQ(encode_raw((struct lpmu_raw){ 0x51003c, .kernel = true, .sampling = true }), 0);
	CHECK_EQ(spec.option[0].config, 0x90);
	CHECK_EQ(spec.option[1].config, 0x12003c);
	CHECK_EQ(encode(0x0300 | ANY, 0), 0);
	CHECK_EQ(spec.option[0].config, 0x600);

	use("zen3");
	CHECK_EQ(encode(0x300005300d1, 0), 0);
	CHECK_EQ(spec.option[0].config, 0x0100d1);
}

static void tsx_bits(void)
{
	use("skylake");
	CHECK_EQ(term("in_tx"), 0);
	CHECK_EQ(encode(0x5101c4 | IN_TX | IN_TXCP, 0), 0);
	CHECK_EQ(spec.option[0].config, 0x01c4 | USR);
	CHECK_EQ(spec_pmds(), 0xf);

	use("skylakex");
	CHECK_EQ(encode(0x5101c4 | IN_TX, 0), 0);
	CHECK_EQ(spec.option[0].config, 0x01c4 | USR | IN_TX);
	CHECK_EQ(encode_raw((struct lpmu_raw){ 0x01c4 | IN_TXCP, .sampling = true }), -EOPNOTSUPP);
}

static void guests_and_hosts(void)
{
	struct lpmu_raw raw = { .config = 0xc0, .user = true, .exclude_guest = true };

	use("zen3");
	CHECK_EQ(encode_raw(raw), 0);
	CHECK_EQ(spec.option[0].config, 0xc0 | USR | BIT_ULL(41));
	use("v1");
	CHECK_EQ(encode_raw(raw), 0);
	CHECK_EQ(spec.option[0].config, 0xc0 | USR);

	raw.exclude_host = true;
	CHECK_EQ(encode_raw(raw), -EOPNOTSUPP);
	use("zen3");
	CHECK_EQ(encode_raw(raw), 0);
	CHECK_EQ(spec.option[0].config, 0xc0);
	raw.exclude_guest = false;
	CHECK_EQ(encode_raw(raw), 0);
	CHECK_EQ(spec.option[0].config, 0xc0 | USR | BIT_ULL(40));

	use("p4");
	raw.config = P4(38, 5);
	CHECK_EQ(encode_raw(raw), -EOPNOTSUPP);
}

static void offcore_takes_either_register(void)
{
	use("skylake");
	CHECK_EQ(encode(0x01bb | CMASK_1, 0x10001), 0);
	CHECK_EQ(spec.shared_value, 0x10001);
	CHECK_EQ(shared_addr(0), 0x1a7);
	CHECK_EQ(spec.option[0].config, 0x01bb | CMASK_1 | USR);
	CHECK_EQ(shared_addr(1), 0x1a6);
	CHECK_EQ(spec.option[1].config, 0x01b7 | CMASK_1 | USR);

	/* Only the first register has bit 38. */
	use("silvermont");
	CHECK_EQ(encode(0x01b7, 0x4000000001), 0);
	CHECK_EQ(shared_addr(0), 0x1a6);
	CHECK_EQ(spec.option[1].pmds, 0);
}

static void withheld_extra_registers(void)
{
	struct named_cpu cpu = cpu_named("skylake");
	struct lpmu_raw raw = {};

	cpu.missing_msr = 0x1a6;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(encode(0x01b7, 1), -EOPNOTSUPP);
	CHECK_EQ(encode(0x01bb, 1), 0);
	CHECK_EQ(spec.option[1].pmds, 0);
	CHECK_EQ(desc.family->map(&desc, HW_CACHE, CACHE(LL, READ, MISS), &raw), -ENXIO);
}

static void eight_counters_without_smt(void)
{
	struct named_cpu cpu = cpu_named("haswell");

	cpu.general = 8;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(encode(0x0151, 0), 0);
	CHECK_EQ(spec_pmds(), 0xff);
	CHECK_EQ(encode(0x01d1, 0), 0);
	CHECK_EQ(spec_pmds(), 0xf);
}

static void check_period(const char *cpu, u64 config, u16 min_period, u16 align)
{
	use(cpu);
	CHECK_EQ(encode(config, 0), 0);
	CHECK_EQ(spec.min_period, min_period);
	CHECK_EQ(spec.period_align, align);
}

static void minimum_periods(void)
{
	check_period("skylake", 0x01c4, 1, 1);
	check_period("zen3", 0x00d1, 1, 1);
	check_period("nehalem", 0x00c4, 32, 1);
	check_period("haswell", 0x00c4, 32, 1);
	check_period("haswell", 0x01c0, 128, 1);
	check_period("broadwell", 0x00c0, 1, 1);
	check_period("broadwell", 0x01c0, 128, 64);
}

static void p4_registers(void)
{
	struct named_cpu cpu = cpu_named("p4");
	struct lpmu_raw every_cycle = { P4(36, 0xff) | 0xfc0000, .kernel = true, .sampling = true };

	/* Branch misses, with the bits that libpfm4 adds. */
	use("p4");
	CHECK_EQ(encode(P4(42, 1) | 0xfULL << 32 | 0x39000, 0), 0);
	CHECK_EQ(spec.shared_value, 0x06000204);
	CHECK_EQ(spec.option[0].config, 0x38000);
	CHECK_EQ(shared_addr(0), 0x3b8);
	CHECK_EQ(shared_addr(1), 0x3b9);

	CHECK_EQ(encode_raw(every_cycle), 0);
	CHECK_EQ(spec.shared_value, 0x1801fe08);
	CHECK_EQ(spec.option[1].config, 0x4ffa000);

	CHECK_EQ(encode(P4(45, 1), 0), 0);
	cpu.model = 2;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(encode(P4(45, 1), 0), -EINVAL);
}

int main(void)
{
	run_tables();
	RUN(attributes_decide_the_control_bits);
	RUN(tsx_bits);
	RUN(guests_and_hosts);
	RUN(offcore_takes_either_register);
	RUN(withheld_extra_registers);
	RUN(eight_counters_without_smt);
	RUN(minimum_periods);
	RUN(p4_registers);
	return ktap_done();
}
