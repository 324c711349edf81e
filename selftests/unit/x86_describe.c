// SPDX-License-Identifier: GPL-2.0
/*
 * Which registers the descriptions hold, and which CPUs they refuse or trim.
 */
#include "x86_test.h"

/* Whether a counter depends on the register at @addr. */
static bool depends(int pmd, u32 addr)
{
	int i;

	for (i = 0; i < desc.nr_pmcs; i++) {
		if (desc.pmc[i].addr == addr)
			return desc.pmd[pmd].dep_pmcs & BIT_ULL(i);
	}
	return false;
}

static void check_pmd(int pmd, u32 addr, u32 ctl, u32 rdpmc, u64 global_bit)
{
	CHECK_EQ(desc.pmd[pmd].addr, addr);
	CHECK_EQ(desc.pmc[desc.pmd[pmd].ctl].addr, ctl);
	CHECK_EQ(desc.pmd[pmd].rdpmc, rdpmc);
	CHECK_EQ(desc.pmd[pmd].global_bit, global_bit);
}

static void counters_by_cpu(void)
{
	static const struct {
		const char *cpu, *name;
		u32 pmds, fixed, width, global_ctl, shared;
	} rows[] = {
		{ "v1", "core", 0x3, 0, 40, 0, 0 },
		{ "core2", "core2", 0x1f, 0x1c, 40, 0x38f, 0 },
		{ "nehalem", "nehalem", 0x7f, 0x70, 48, 0x38f, 2 },
		{ "haswell", "haswell", 0x7f, 0x70, 48, 0x38f, 3 },
		{ "skylake", "skylake", 0x7f, 0x70, 48, 0x38f, 4 },
		{ "cannonlake", "architectural", 0x7f, 0x70, 48, 0x38f, 0 },
		{ "icelake", "icelake", 0xfff, 0xf00, 48, 0x38f, 4 },
		{ "v6", "architectural", 0xfff, 0xf00, 48, 0x38f, 0 },
		{ "hybrid-core", "alderlake_hybrid", 0xfff, 0xf00, 48, 0x38f, 4 },
		{ "hybrid-atom", "alderlake_hybrid", 0x1ff, 0x1c0, 48, 0x38f, 3 },
		{ "alderlake-core", "alderlake_hybrid", 0xfff, 0xf00, 48, 0x38f, 4 },
		{ "alderlake-atom", "alderlake_hybrid", 0x1ff, 0x1c0, 48, 0x38f, 3 },
		{ "lunarlake-core", "lunarlake_hybrid", 0x3fff, 0x3c00, 48, 0x38f, 4 },
		{ "novalake-atom", "novalake_hybrid", 0x7fff, 0x7f00, 48, 0x38f, 7 },
		{ "p4", "netburst", 0x3ffff, 0, 40, 0, 32 },
		{ "k8", "k8", 0xf, 0, 48, 0, 0 },
		{ "fam15h", "fam15h", 0x3f, 0, 48, 0, 0 },
		{ "zen1", "zen1", 0x3f, 0, 48, 0, 0 },
		{ "zen2", "zen2", 0x3f, 0, 48, 0, 0 },
		{ "hygon", "hygon", 0x3f, 0, 48, 0, 0 },
		{ "zen3", "zen3", 0x3f, 0, 48, 0, 0 },
		{ "zen4", "zen4", 0x3f, 0, 48, 0xc0000301, 0 },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		ktap_begin();
		use(rows[i].cpu);
		CHECK(!strcmp(desc.name, rows[i].name), "named %s", desc.name);
		CHECK_EQ(desc.pmd_mask, rows[i].pmds);
		CHECK_EQ(desc.fixed_pmds, rows[i].fixed);
		CHECK_EQ(desc.value_mask, BIT_ULL(rows[i].width) - 1);
		CHECK_EQ(desc.global_ctl, rows[i].global_ctl);
		CHECK_EQ(hweight64(desc.shared_pmcs), rows[i].shared);
		ktap_end("counters of %s", rows[i].cpu);
	}
}

static void intel_full_width(void)
{
	use("skylake");
	check_pmd(2, 0x4c3, 0x188, 2, BIT(2));
	check_pmd(5, 0x30a, 0x38d, 0x40000001, BIT_ULL(33));
	CHECK_EQ(desc.pmd[2].max_period, BIT_ULL(47) - 1);
	CHECK_EQ(desc.pmd[2].enable, BIT(22));
	CHECK_EQ(desc.pmd[5].ctl_mask, 0xf0);
	CHECK_EQ(desc.reserve_pmd[2], 0xc3);
	CHECK_EQ(desc.reserve_pmc[2], 0x188);
	CHECK_EQ(desc.global_ack, 0x390);
	CHECK_EQ(desc.flags, 0);
	CHECK_EQ(desc.note[0], 0);
}

static void intel_32_bit_writes(void)
{
	struct named_cpu cpu = cpu_named("v1");

	use("nehalem");
	check_pmd(2, 0xc3, 0x188, 2, BIT(2));
	CHECK_EQ(desc.pmd[2].max_period, 0x7fffffff);

	cpu.width = 24;
	CHECK_EQ(describe(cpu), 0);
	check_pmd(1, 0xc2, 0x187, 1, 0);
	CHECK_EQ(desc.pmd[1].max_period, 0x7fffff);
}

static void intel_v6_addresses(void)
{
	use("v6");
	check_pmd(7, 0x191c, 0x191d, 7, BIT(7));
	check_pmd(10, 0x1988, 0x38d, 0x40000002, BIT_ULL(34));
	CHECK_EQ(desc.flags, LPMU_DESC_NO_RESERVE);
	CHECK_TEXT(desc.note, "unlisted model 6/0xf0");
}

static void intel_extra_registers(void)
{
	static const u32 extras[] = { 0x1a6, 0x1a7, 0x3f6, 0x3f7 };
	struct named_cpu cpu = cpu_named("skylake");
	int i, pmd;

	use("skylake");
	for (i = 0; i < ARRAY_SIZE(extras); i++) {
		for (pmd = 0; pmd < 7; pmd++)
			CHECK_EQ(depends(pmd, extras[i]), pmd < 4);
	}
	CHECK_EQ(term("frontend"), 0xffffff);

	cpu.missing_msr = 0x3f7;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(depends(0, 0x3f7), false);
	CHECK_EQ(term("frontend"), 0);
	CHECK_EQ(term("ldlat"), 0xffff);
}

static void intel_force_abort(void)
{
	struct named_cpu cpu = cpu_named("skylake-tfa");
	int pmd;

	use("skylake");
	CHECK_EQ(desc.guard_pmcs | desc.guarded_pmds, 0);

	use("skylake-tfa");
	CHECK_EQ(desc.guarded_pmds, BIT(3));
	CHECK_EQ(desc.release_pmcs, desc.guard_pmcs);
	CHECK_EQ(desc.pmc[__ffs64(desc.guard_pmcs)].guard_value, 1);
	for (pmd = 0; pmd < 7; pmd++)
		CHECK_EQ(depends(pmd, 0x10f), pmd == 3);

	/* A counter that cannot be protected is not used. */
	cpu.missing_msr = 0x10f;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask & ~desc.fixed_pmds, 0x7);
	CHECK_EQ(desc.guard_pmcs, 0);
	CHECK_TEXT(desc.note, "3 of 4");

	cpu.missing_msr = 0x38f;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask, 0x7);
}

static void intel_core_types(void)
{
	struct named_cpu cpu = cpu_named("alderlake-core");

	use("arrowlake-atom");
	CHECK_EQ(desc.core_type, 0x20000003);
	use("arrowlake-lowpower");
	CHECK_EQ(desc.core_type, 0x20000002);

	/* With the Atom cores off, CPUID is right by itself. */
	cpu.general = 8;
	cpu.fixed = 4;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask, 0xfff);

	/* A guest gets the common subset, and must keep to it. */
	cpu = cpu_named("alderlake-core");
	cpu.flags = CPU_GUEST;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask, 0x1ff);
	CHECK_EQ(desc.core_type, 0);
}

static void intel_unreported_fixed_counters(void)
{
	struct named_cpu cpu = cpu_named("core2");

	cpu.fixed = 0;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.fixed_pmds, 0x1c);
	cpu.flags |= CPU_GUEST;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.fixed_pmds, 0);
}

static void amd_addresses(void)
{
	struct named_cpu cpu = cpu_named("zen4");

	use("k8");
	check_pmd(3, 0xc0010007, 0xc0010003, 3, 0);
	CHECK_EQ(desc.pair_config, 0);

	use("zen3");
	check_pmd(5, 0xc001020b, 0xc001020a, 5, 0);
	CHECK_EQ(desc.reserve_pmd[5], 0xc001020b);
	CHECK_EQ(desc.reserve_pmc[5], 0xc001020a);
	CHECK_EQ(desc.pair_config, 0xf000000ff);
	CHECK_EQ(desc.host_only, BIT_ULL(41));
	CHECK_EQ(term("event"), 0xf000000ff);

	cpu.general = 12;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask, 0xfff);
	check_pmd(11, 0xc0010217, 0xc0010216, 11, BIT(11));
	CHECK_EQ(desc.global_ack, 0xc0000302);
}

static void p4_dependencies(void)
{
	use("p4");
	check_pmd(16, 0x310, 0x370, 16, 0);
	CHECK_EQ(desc.pmd[16].enable, BIT(12));
	CHECK_EQ(hweight64(desc.pmd[16].dep_pmcs), 5);
	CHECK(depends(16, 0x3b8) && depends(16, 0x3cc) && depends(16, 0x3ca) && depends(16, 0x3bc),
	      "counter 16 lacks an ESCR");
	CHECK(depends(17, 0x3b9) && !depends(17, 0x3b8), "counter 17 has the wrong CRU ESCR");
	CHECK_EQ(hweight64(desc.release_pmcs), 4);
	CHECK_EQ(desc.flags, LPMU_DESC_STICKY_CTL | LPMU_DESC_WRITE_TWICE | LPMU_DESC_NO_SMT);
}

/* The order is that of the built-in driver's handler for the model. */
static void interrupt_handling(void)
{
	static const struct {
		const char *cpu;
		u8 unmask;
		bool late;
	} rows[] = {
		{ "v1", LPMU_UNMASK_FIRST },
		{ "ivybridge", LPMU_UNMASK_FIRST },
		{ "goldmontplus", LPMU_UNMASK_FIRST },
		{ "v6", LPMU_UNMASK_FIRST },
		{ "haswell", LPMU_UNMASK_LAST },
		{ "skylake", LPMU_UNMASK_LAST },
		{ "elkhartlake", LPMU_UNMASK_LAST },
		{ "lunarlake-core", LPMU_UNMASK_LAST },
		{ "p4", LPMU_UNMASK_LAST },
		{ "alderlaken", LPMU_UNMASK_BEFORE_START },
		{ "lunarlake-atom", LPMU_UNMASK_BEFORE_START },
		{ "k8", LPMU_UNMASK_FIRST, true },
		{ "zen4", LPMU_UNMASK_FIRST, true },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		use(rows[i].cpu);
		CHECK(desc.unmask == rows[i].unmask, "%s: order %u", rows[i].cpu, desc.unmask);
		CHECK_EQ(!!(desc.flags & LPMU_DESC_LATE_NMI), rows[i].late);
	}
}

static void check_refused(struct named_cpu cpu, const char *reason)
{
	CHECK_EQ(describe(cpu), -ENODEV);
	CHECK_TEXT(why, reason);
}

static void no_pmu(void)
{
	static const char * const names[] = { "skylake", "p4", "k8", "zen4" };
	struct named_cpu cpu;
	int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		cpu = cpu_named(names[i]);
		cpu.flags |= CPU_NO_MSRS;
		check_refused(cpu, "virtual machine");
	}

	cpu = cpu_named("skylake");
	cpu.version = 0;
	check_refused(cpu, "virtual machine");
	cpu = cpu_named("p4");
	cpu.general = 0;
	check_refused(cpu, "virtual machine");
	cpu = cpu_named("skylake");
	cpu.vendor = "CentaurHauls";
	check_refused(cpu, "unknown CPU vendor");
}

static void family_15_with_an_architectural_pmu(void)
{
	struct named_cpu cpu = cpu_named("skylake");

	cpu.family = 0xf;
	cpu.model = 6;
	CHECK_EQ(describe(cpu), 0);
	check_pmd(0, 0x4c1, 0x186, 0, BIT(0));
}

static void senseless_pmus_are_refused(void)
{
	static const unsigned int widths[] = { 0, 1, 15, 65, 255 };
	struct named_cpu cpu = cpu_named("skylake");
	int i;

	for (i = 0; i < ARRAY_SIZE(widths); i++) {
		cpu.width = widths[i];
		check_refused(cpu, "width");
	}

	cpu = cpu_named("skylake");
	cpu.general = 0;
	check_refused(cpu, "no general counters");
	cpu = cpu_named("zen4");
	cpu.general = 0;
	check_refused(cpu, "no general counters");
}

static void oversized_pmus_are_trimmed(void)
{
	struct named_cpu cpu = cpu_named("skylake");

	/* Selector 10 would be another register. */
	cpu.general = 255;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask & ~desc.fixed_pmds, 0x3ff);
	CHECK_TEXT(desc.note, "10 of 255 general");

	cpu = cpu_named("v6");
	cpu.general = 32;
	cpu.fixed = 31;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask, 0xffffff);
	CHECK_TEXT(desc.note, "unlisted");
	CHECK_TEXT(desc.note, "16 of 32 general");
	CHECK_TEXT(desc.note, "8 of 31 fixed counters");
}

static void missing_counters_are_left_out(void)
{
	struct named_cpu cpu = cpu_named("skylake");

	cpu.missing_msr = 0x187;
	CHECK_EQ(describe(cpu), 0);
	CHECK_EQ(desc.pmd_mask, 0x7d);
	check_pmd(2, 0x4c3, 0x188, 2, BIT(2));

	cpu.missing_msr = 0x30a;
	CHECK_EQ(describe(cpu), 0);
	check_pmd(5, 0x30b, 0x38d, 0x40000002, BIT_ULL(34));
	CHECK_TEXT(desc.note, "2 of 3 fixed");
}

int main(void)
{
	counters_by_cpu();
	RUN(intel_full_width);
	RUN(intel_32_bit_writes);
	RUN(intel_v6_addresses);
	RUN(intel_extra_registers);
	RUN(intel_force_abort);
	RUN(intel_core_types);
	RUN(intel_unreported_fixed_counters);
	RUN(amd_addresses);
	RUN(p4_dependencies);
	RUN(interrupt_handling);
	RUN(no_pmu);
	RUN(family_15_with_an_architectural_pmu);
	RUN(senseless_pmus_are_refused);
	RUN(oversized_pmus_are_trimmed);
	RUN(missing_counters_are_left_out);
	return ktap_done();
}
