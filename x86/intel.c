// SPDX-License-Identifier: GPL-2.0
/*
 * The registers of Intel's architectural PMU, versions 1 to 6.
 */
#include "intel_defs.h"
#include "lbr.h"
#include "pebs.h"

#define LPMU_MSR_PMC		0x00c1	/* + n; takes 32 bits */
#define LPMU_MSR_FORCE_ABORT	0x010f
#define LPMU_MSR_EVTSEL		0x0186	/* + n */
#define LPMU_MSR_FIXED		0x0309	/* + n */
#define LPMU_MSR_METRICS	0x0329
#define LPMU_MSR_CAPABILITIES	0x0345
#define LPMU_MSR_FIXED_CTRL	0x038d
#define LPMU_MSR_GLOBAL_CTRL	0x038f
#define LPMU_MSR_GLOBAL_ACK	0x0390
#define LPMU_MSR_FULL_PMC	0x04c1	/* + n */
#define LPMU_MSR_V6_PMC		0x1900	/* + 4n */
#define LPMU_MSR_V6_EVTSEL	0x1901	/* + 4n */
#define LPMU_MSR_V6_FIXED	0x1980	/* + 4n */
#define V6_CFG_B		2	/* from the address of its counter */

#define CAPABILITIES_LBR_FORMAT	GENMASK_ULL(5, 0)
#define LBR_FORMAT_WITH_TSX	5
#define LBR_FORMAT_WITHOUT_TSX	7
#define CAPABILITIES_SMM_FREEZE	BIT_ULL(12)
#define CAPABILITIES_FULL_WIDTH	BIT_ULL(13)
#define CAPABILITIES_METRICS	BIT_ULL(15)
#define METRICS_RDPMC		BIT(29)
#define METRICS_GLOBAL_BIT	BIT_ULL(48)
#define DEBUGCTL_FREEZE_IN_SMM	BIT_ULL(14)
#define FORCE_ABORT_ON		BIT_ULL(0)
#define FORCE_ABORT_COUNTER	3

#define LEAF_1_ECX_PDCM		BIT(15)
#define LEAF_7_EBX_TSX		(BIT(4) | BIT(11))
#define LEAF_7_EDX_ALWAYS_ABORT	BIT(11)
#define LEAF_7_EDX_FORCE_ABORT	BIT(13)
#define LEAF_7_EDX_HYBRID	BIT(15)
#define LEAF_7_1_EAX_EXTENDED	BIT(8)
#define LEAF_PERFMON		0x0a
#define PERFMON_EDX_NO_ANY	BIT(15)
#define LEAF_CORE_ID		0x1a
#define LEAF_EXTENDED		0x23
#define EXTENDED_EAX_COUNTERS	BIT(1)
#define EXTENDED_EAX_RELOAD	BIT(2)
#define EXTENDED_EBX_UMASK2	BIT(0)
#define EXTENDED_EBX_EQ		BIT(1)

/* Before version 6, the addresses beyond these belong to other registers. */
#define LEGACY_MAX_GENERAL	10
#define MIN_WIDTH		16
#define GLOBAL_FIXED_SHIFT	32

/**
 * struct perfmon - what CPUID says about the PMU
 * @version:	of the architecture
 * @general:	the general counters, as a mask
 * @nr_general:	how many they are; may be more than the mask holds
 * @fixed:	the fixed counters, as a mask
 * @width:	of the general counters
 * @fixed_width: of the fixed ones, or 0 if it is not given
 * @events:	the architectural events that exist, as a mask
 * @selector:	the optional selector bits that exist
 * @reloadable:	the counters with auto counter reload, as in the global control
 * @capabilities: what PERF_CAPABILITIES holds, or 0
 * @hybrid:	the CPU has several core types
 * @force_abort: TSX corrupts counter 3, unless it is forced to abort
 */
struct perfmon {
	unsigned int version;
	u32 general;
	unsigned int nr_general;
	u32 fixed;
	unsigned int width;
	unsigned int fixed_width;
	u32 events;
	u64 selector;
	u64 reloadable;
	u64 capabilities;
	bool hybrid;
	bool force_abort;
};

static u32 low_bits(unsigned int n)
{
	return n < 32 ? (1U << n) - 1 : ~0U;
}

static void read_features(const struct lpmu_x86_cpu *cpu, struct perfmon *pm)
{
	struct lpmu_x86_leaf leaf = lpmu_x86_cpuid(cpu, 7, 0);
	u64 caps;

	if (leaf.ebx & LEAF_7_EBX_TSX)
		pm->selector |= LPMU_SEL_IN_TX | LPMU_SEL_IN_TXCP;
	pm->hybrid = leaf.edx & LEAF_7_EDX_HYBRID;
	pm->force_abort = (leaf.edx & LEAF_7_EDX_FORCE_ABORT) &&
			  !(leaf.edx & LEAF_7_EDX_ALWAYS_ABORT);

	if ((lpmu_x86_cpuid(cpu, 1, 0).ecx & LEAF_1_ECX_PDCM) &&
	    !cpu->probe->rdmsr(cpu->probe, LPMU_MSR_CAPABILITIES, &caps))
		pm->capabilities = caps;
}

static void read_perfmon_leaf(const struct lpmu_x86_cpu *cpu, struct perfmon *pm)
{
	struct lpmu_x86_leaf leaf = lpmu_x86_cpuid(cpu, LEAF_PERFMON, 0);

	pm->version = leaf.eax & 0xff;
	pm->nr_general = (leaf.eax >> 8) & 0xff;
	pm->general = low_bits(pm->nr_general);
	pm->width = (leaf.eax >> 16) & 0xff;
	pm->events = ~leaf.ebx & low_bits(leaf.eax >> 24) & low_bits(LPMU_ARCH_EVENTS);

	if (pm->version >= 2) {
		pm->fixed = low_bits(leaf.edx & 0x1f);
		pm->fixed_width = (leaf.edx >> 5) & 0xff;
	}
	/* Early Core 2 steppings have three fixed counters, and do not say so. */
	if (pm->version == 2 && !cpu->guest)
		pm->fixed |= low_bits(3);
	if (pm->version >= 3 && !(leaf.edx & PERFMON_EDX_NO_ANY))
		pm->selector |= LPMU_SEL_ANY;
	if (pm->version >= 5)
		pm->fixed |= leaf.ecx;
}

/* Returns whether the leaf lists this core's own counters. */
static bool read_extended_leaf(const struct lpmu_x86_cpu *cpu, struct perfmon *pm)
{
	struct lpmu_x86_leaf leaf;

	if (pm->version < 2 || !(lpmu_x86_cpuid(cpu, 7, 1).eax & LEAF_7_1_EAX_EXTENDED))
		return false;

	leaf = lpmu_x86_cpuid(cpu, LEAF_EXTENDED, 0);
	if (leaf.ebx & EXTENDED_EBX_UMASK2)
		pm->selector |= LPMU_SEL_UMASK2;
	if (leaf.ebx & EXTENDED_EBX_EQ)
		pm->selector |= LPMU_SEL_EQ;
	if (leaf.eax & EXTENDED_EAX_RELOAD) {
		struct lpmu_x86_leaf reload = lpmu_x86_cpuid(cpu, LEAF_EXTENDED, 2);

		pm->reloadable = reload.eax | (u64)reload.ebx << GLOBAL_FIXED_SHIFT;
	}
	if (!(leaf.eax & EXTENDED_EAX_COUNTERS))
		return false;

	leaf = lpmu_x86_cpuid(cpu, LEAF_EXTENDED, 1);
	pm->general = leaf.eax;
	pm->nr_general = hweight32(leaf.eax);
	pm->fixed = leaf.ebx;
	return true;
}

/*
 * Alder Lake's Core type has two general counters and a fixed one more than its
 * Atom type. With the Atom cores switched off, CPUID shows them by itself.
 */
static void add_unreported(struct perfmon *pm)
{
	if (!pm->hybrid || pm->nr_general != 6 || pm->fixed != low_bits(3))
		return;

	pm->nr_general = 8;
	pm->general = low_bits(8);
	pm->fixed = low_bits(4);
}

static void add_general(const struct lpmu_x86_cpu *cpu, const struct perfmon *pm,
			struct lpmu_desc *desc, unsigned int n)
{
	bool full_width = pm->capabilities & CAPABILITIES_FULL_WIDTH;
	struct lpmu_x86_counter counter = {
		.number		= n,
		.addr		= (full_width ? LPMU_MSR_FULL_PMC : LPMU_MSR_PMC) + n,
		.ctl_addr	= LPMU_MSR_EVTSEL + n,
		.ctl_name	= "PERFEVTSEL",
		.enable		= LPMU_SEL_EN,
	};
	struct lpmu_pmd *pmd;

	if (pm->version >= 6) {
		counter.addr = LPMU_MSR_V6_PMC + 4 * n;
		counter.ctl_addr = LPMU_MSR_V6_EVTSEL + 4 * n;
	} else if (n >= LEGACY_MAX_GENERAL) {
		return;
	}

	pmd = lpmu_x86_add_counter(cpu, desc, &counter);
	if (!pmd)
		return;

	/* A write there extends bit 31 as the sign. */
	if (counter.addr == LPMU_MSR_PMC + n)
		pmd->max_period &= low_bits(31);

	/* The kernel's reservation knows the oldest addresses only. */
	desc->reserve_pmd[n] = LPMU_MSR_PMC + n;
	desc->reserve_pmc[n] = LPMU_MSR_EVTSEL + n;
}

/* Alder Lake reports only what both of its core types have. */
static void add_metrics(const struct lpmu_x86_cpu *cpu, const struct perfmon *pm,
			struct lpmu_desc *desc, unsigned int slots)
{
	const struct lpmu_intel_core *core = desc->model;

	if (!core->metrics || !(pm->hybrid || (pm->capabilities & CAPABILITIES_METRICS)) ||
	    !lpmu_x86_has_msr(cpu, LPMU_MSR_METRICS))
		return;

	desc->topdown = (struct lpmu_topdown){
		.pmds		= BIT(slots),
		.addr		= LPMU_MSR_METRICS,
		.rdpmc		= METRICS_RDPMC,
		.metrics	= core->metrics,
		.global_bit	= METRICS_GLOBAL_BIT,
	};
	desc->pmd[slots].global_bit |= METRICS_GLOBAL_BIT;
}

static void add_fixed(const struct lpmu_x86_cpu *cpu, const struct perfmon *pm,
		      struct lpmu_desc *desc, unsigned int n, int ctl)
{
	u32 addr = pm->version >= 6 ? LPMU_MSR_V6_FIXED + 4 * n : LPMU_MSR_FIXED + n;
	unsigned int index = fls(desc->pmd_mask);
	struct lpmu_pmd *pmd = &desc->pmd[index];

	if (!lpmu_x86_has_msr(cpu, addr))
		return;

	pmd->ctl = ctl;
	pmd->dep_pmcs = BIT_ULL(ctl);
	pmd->ctl_mask = (u64)low_bits(LPMU_INTEL_FIXED_BITS) << (n * LPMU_INTEL_FIXED_BITS);
	pmd->global_bit = BIT_ULL(GLOBAL_FIXED_SHIFT + n);
	pmd->max_period = desc->value_mask >> 1;
	pmd->addr = addr;
	pmd->rdpmc = LPMU_INTEL_FIXED_RDPMC | n;
	scnprintf(pmd->name, sizeof(pmd->name), "FIXED_CTR%u", n);

	desc->pmd_mask |= BIT(index);
	desc->fixed_pmds |= BIT(index);
	if (n == LPMU_INTEL_SLOTS)
		add_metrics(cpu, pm, desc, index);
}

static void add_fixed_counters(const struct lpmu_x86_cpu *cpu, const struct perfmon *pm,
			       struct lpmu_desc *desc)
{
	unsigned int n;
	int ctl;

	if (!pm->fixed)
		return;
	if (pm->fixed_width && pm->fixed_width != pm->width) {
		lpmu_x86_note(desc, "using no fixed counters: they have %u bits, the others %u",
			      pm->fixed_width, pm->width);
		return;
	}

	if (desc->global_ctl && lpmu_x86_has_msr(cpu, LPMU_MSR_FIXED_CTRL)) {
		ctl = lpmu_x86_add_pmc(desc, LPMU_MSR_FIXED_CTRL, "FIXED_CTR_CTRL", LPMU_NONE);
		for (n = 0; n < LPMU_INTEL_MAX_FIXED; n++) {
			if (pm->fixed & BIT(n))
				add_fixed(cpu, pm, desc, n, ctl);
		}
	}
	if (hweight32(desc->fixed_pmds) < hweight32(pm->fixed))
		lpmu_x86_note(desc, "using %u of %u fixed counters",
			      (unsigned int)hweight32(desc->fixed_pmds),
			      (unsigned int)hweight32(pm->fixed));
}

/* A hypervisor may show a model and withhold that model's extra registers. */
static void add_extra_reg(const struct lpmu_x86_cpu *cpu, const struct lpmu_intel_extra_reg *reg,
			  struct lpmu_desc *desc)
{
	if (lpmu_x86_find_shared(desc, reg->addr) != LPMU_NONE || !lpmu_x86_has_msr(cpu, reg->addr))
		return;

	desc->shared_pmcs |= BIT_ULL(lpmu_x86_add_pmc(desc, reg->addr, reg->name, LPMU_NONE));
	lpmu_x86_add_format(desc, reg->term, 1, reg->term_bits);
}

static void add_extra_regs(const struct lpmu_x86_cpu *cpu, const struct lpmu_intel_core *core,
			   struct lpmu_desc *desc)
{
	const struct lpmu_intel_extra *extra;
	unsigned int n;

	for (extra = core->extras; extra && extra->regs; extra++) {
		for (n = 0; n < LPMU_MAX_OPTIONS && extra->way[n].code; n++)
			add_extra_reg(cpu, &extra->regs[n], desc);
	}

	for (n = 0; n < LPMU_INTEL_MAX_GENERAL; n++) {
		if (desc->pmd_mask & ~desc->fixed_pmds & BIT(n))
			desc->pmd[n].dep_pmcs |= desc->shared_pmcs;
	}
}

static void add_force_abort(struct lpmu_desc *desc)
{
	int guard;

	if (!(desc->pmd_mask & ~desc->fixed_pmds & BIT(FORCE_ABORT_COUNTER)))
		return;

	guard = lpmu_x86_add_pmc(desc, LPMU_MSR_FORCE_ABORT, "TSX_FORCE_ABORT", LPMU_NONE);
	desc->pmc[guard].guard_value = FORCE_ABORT_ON;
	desc->guard_pmcs |= BIT_ULL(guard);
	desc->release_pmcs |= BIT_ULL(guard);
	desc->pmd[FORCE_ABORT_COUNTER].dep_pmcs |= BIT_ULL(guard);
	desc->guarded_pmds |= BIT(FORCE_ABORT_COUNTER);
}

static void add_lbr(const struct lpmu_x86_cpu *cpu, const struct perfmon *pm, struct lpmu_desc *desc)
{
	const struct lpmu_intel_core *core = desc->model;
	u64 format = pm->capabilities & CAPABILITIES_LBR_FORMAT;

	if ((core->flags & LPMU_INTEL_LBR) && desc->global_ctl &&
	    (format == LBR_FORMAT_WITH_TSX || format == LBR_FORMAT_WITHOUT_TSX))
		lpmu_lbr_add_intel(cpu, desc, pm->version);
}

static void add_setting(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc,
			struct lpmu_setting setting)
{
	if (lpmu_x86_has_msr(cpu, setting.addr))
		desc->setting[desc->nr_settings++] = setting;
}

static void add_settings(const struct lpmu_x86_cpu *cpu, const struct perfmon *pm,
			 struct lpmu_desc *desc)
{
	unsigned int n;

	/* Without this, the firmware's work counts as that of the task it interrupts. */
	if (pm->version >= 2 && (pm->capabilities & CAPABILITIES_SMM_FREEZE))
		add_setting(cpu, desc, (struct lpmu_setting){
			.addr		= LPMU_MSR_DEBUGCTL,
			.set		= DEBUGCTL_FREEZE_IN_SMM,
			.sole_only	= true,
		});

	/*
	 * CFG_B lists the counters whose overflow reloads this one. The built-in
	 * driver leaves it set after an event, and it outlives a kexec.
	 */
	for (n = 0; pm->version >= 6 && n < LPMU_MAX_PMDS; n++) {
		if (desc->pmd[n].global_bit & pm->reloadable)
			add_setting(cpu, desc, (struct lpmu_setting){
				.addr	= desc->pmd[n].addr + V6_CFG_B,
				.pmds	= BIT(n),
				.clear	= ~0ULL,
			});
	}
}

static void add_formats(const struct perfmon *pm, struct lpmu_desc *desc)
{
	static const struct lpmu_format terms[] = {
		{ "event", LPMU_SEL_EVENT },
		{ "umask", LPMU_SEL_UMASK | LPMU_SEL_UMASK2 },
		{ "edge", LPMU_SEL_EDGE },
		{ "pc", LPMU_SEL_PIN },
		{ "any", LPMU_SEL_ANY },
		{ "inv", LPMU_SEL_INV },
		{ "cmask", LPMU_SEL_CMASK },
		{ "in_tx", LPMU_SEL_IN_TX },
		{ "in_tx_cp", LPMU_SEL_IN_TXCP },
		{ "eq", LPMU_SEL_EQ },
	};
	u64 present = (GENMASK_ULL(31, 0) & ~LPMU_SEL_ANY) | pm->selector;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(terms); i++) {
		if (terms[i].mask & present)
			lpmu_x86_add_format(desc, terms[i].name, 0, terms[i].mask & present);
	}
}

static int add_registers(const struct lpmu_x86_cpu *cpu, const struct perfmon *pm,
			 struct lpmu_desc *desc, const char **why)
{
	u32 general = pm->general;
	unsigned int n;
	int err;

	if (pm->version >= 2 && lpmu_x86_has_msr(cpu, LPMU_MSR_GLOBAL_CTRL)) {
		desc->global_ctl = LPMU_MSR_GLOBAL_CTRL;
		desc->global_ack = LPMU_MSR_GLOBAL_ACK;
	}
	/* Transactions spoil counter 3 and its global enable bit, so it needs both registers. */
	if (pm->force_abort && !(desc->global_ctl && lpmu_x86_has_msr(cpu, LPMU_MSR_FORCE_ABORT)))
		general &= ~BIT(FORCE_ABORT_COUNTER);

	for (n = 0; n < LPMU_INTEL_MAX_GENERAL; n++) {
		if (general & BIT(n))
			add_general(cpu, pm, desc, n);
	}
	err = lpmu_x86_check_counters(desc, pm->nr_general, why);
	if (err)
		return err;

	add_fixed_counters(cpu, pm, desc);
	add_extra_regs(cpu, desc->model, desc);
	if (pm->force_abort)
		add_force_abort(desc);
	add_lbr(cpu, pm, desc);
	lpmu_pebs_add(cpu, desc, pm->capabilities);
	add_settings(cpu, pm, desc);
	return 0;
}

int lpmu_intel_describe(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, const char **why)
{
	u32 core_id = lpmu_x86_cpuid(cpu, LEAF_CORE_ID, 0).eax;
	const struct lpmu_intel_core *core = lpmu_intel_find_core(cpu, core_id, &desc->name);
	struct perfmon pm = {};

	read_perfmon_leaf(cpu, &pm);
	if (!pm.version)
		return lpmu_x86_refuse(why, -ENODEV, LPMU_X86_NO_PMU);
	if (pm.width < MIN_WIDTH || pm.width > 64)
		return lpmu_x86_refuse(why, -ENODEV,
				       "CPUID reports a counter width outside 16 to 64 bits");
	read_features(cpu, &pm);
	if (!read_extended_leaf(cpu, &pm) && (core->flags & LPMU_INTEL_COMMON_SUBSET))
		add_unreported(&pm);

	desc->family = &lpmu_intel_family;
	desc->model = core;
	desc->features = pm.events;
	desc->core_type = pm.hybrid ? core_id : 0;
	desc->flags = pm.version >= 6 ? LPMU_DESC_NO_RESERVE : 0;
	desc->unmask = core->unmask;
	if (core->min_period)
		desc->min_period = core->min_period;
	if (core->flags & LPMU_INTEL_UNLISTED)
		lpmu_x86_note(desc, "unlisted model %u/%#x: its own events keep to counters 0-3",
			      cpu->family, cpu->model);
	if (core->flags & LPMU_INTEL_NEEDS_RESET)
		lpmu_x86_note(desc, "no workaround for erratum AAK100: counts may be wrong");

	lpmu_x86_set_width(desc, pm.width);
	add_formats(&pm, desc);
	return add_registers(cpu, &pm, desc, why);
}
