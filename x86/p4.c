// SPDX-License-Identifier: GPL-2.0
/*
 * The Pentium 4's PMU. A counter has a CCCR of its own, which starts it and
 * selects an ESCR. The ESCR holds the event, and several counters share it.
 *
 * A raw config has the ESCR in its upper half and the CCCR in its lower half,
 * but the ESCR's event field holds an index into events[].
 */
#include "lbr.h"

#define LPMU_MSR_MISC_ENABLE	0x1a0
#define LPMU_MSR_P4_COUNTER	0x300	/* + n */
#define LPMU_MSR_P4_CCCR	0x360	/* + n */

#define MISC_ENABLE_PERFMON	BIT_ULL(7)
#define LEAF_PERFMON		0x0a

#define NR_COUNTERS		18
#define COUNTER_WIDTH		40

#define ESCR_MODES		GENMASK_ULL(3, 0)
#define ESCR_USR		BIT_ULL(2)
#define ESCR_OS			BIT_ULL(3)
#define ESCR_TAG		GENMASK_ULL(8, 4)
#define ESCR_MASK		GENMASK_ULL(24, 9)
#define ESCR_MASK_SHIFT		9
#define ESCR_EVENT		GENMASK_ULL(30, 25)
#define ESCR_EVENT_SHIFT	25

#define CCCR_ENABLE		BIT_ULL(12)
#define CCCR_SELECT		GENMASK_ULL(15, 13)
#define CCCR_SELECT_SHIFT	13
#define CCCR_ANY_THREAD		GENMASK_ULL(17, 16)
#define CCCR_COMPARE		BIT_ULL(18)
#define CCCR_EDGE		BIT_ULL(24)
#define CCCR_FILTER		GENMASK_ULL(24, 18)	/* from compare to edge */
#define CCCR_INT		BIT_ULL(26)
#define CCCR_INT_SIBLING	BIT_ULL(27)

/* The built-in driver keeps its own things in bits that the registers reserve. */
#define RAW_ESCR_SHIFT		32
#define RAW_REPLAY_TAG		GENMASK_ULL(8, 0)
#define RAW_HAS_ALIAS		BIT_ULL(9)
#define RAW_SIBLING		BIT_ULL(63)

#define RAW_VALID	(CCCR_FILTER | (ESCR_EVENT | ESCR_MASK | ESCR_TAG) << RAW_ESCR_SHIFT)
/* The event's attributes and its place decide these. */
#define RAW_IGNORED	(CCCR_ENABLE | CCCR_SELECT | CCCR_ANY_THREAD | CCCR_INT |	\
			 CCCR_INT_SIBLING | RAW_HAS_ALIAS | RAW_SIBLING |		\
			 ESCR_MODES << RAW_ESCR_SHIFT)
#define RAW(index, mask)								\
	(((u64)(index) << ESCR_EVENT_SHIFT | (u64)(mask) << ESCR_MASK_SHIFT) << RAW_ESCR_SHIFT)

/* Counter 1 is wired like counter 0, but is left unused because of an erratum. */
#define FAULTY_COUNTERS		BIT(1)

/* In &lpmu_desc.features. */
#define HAS_PRESCOTT_EVENTS	BIT(0)
#define FIRST_PRESCOTT_MODEL	3

enum p4_block { BPU_BLOCK, MS_BLOCK, FLAME_BLOCK, IQ_BLOCK };

/* By block, the counters that the first and the second ESCR of a unit feed. */
static const u32 blocks[][LPMU_MAX_OPTIONS] = {
	[BPU_BLOCK]	= { 0x00003, 0x0000c },
	[MS_BLOCK]	= { 0x00030, 0x000c0 },
	[FLAME_BLOCK]	= { 0x00300, 0x00c00 },
	[IQ_BLOCK]	= { 0x13000, 0x2c000 },
};

enum p4_unit_id {
	NO_UNIT, BPU, MOB, ITLB, PMH, FSB, BSU, MS, TC, TBPU, FIRM, SAAT, DAC, ALF, RAT,
	CRU, CRU2, NR_UNITS
};

/**
 * struct p4_unit - a pair of ESCRs
 * @name:	theirs, less the number
 * @addr:	the first one's; the second follows
 * @block:	the counters that they feed
 * @select:	what a CCCR selects them with
 * @number:	the first one's, for its name
 * @tags:	they can tag uops, which changes what other events count
 */
struct p4_unit {
	const char *name;
	u16 addr;
	u8 block;
	u8 select;
	u8 number;
	bool tags;
};

static const struct p4_unit units[NR_UNITS] = {
	[BPU]	= { "BPU_ESCR", 0x3b2, BPU_BLOCK, 0 },
	[MOB]	= { "MOB_ESCR", 0x3aa, BPU_BLOCK, 2 },
	[ITLB]	= { "ITLB_ESCR", 0x3b6, BPU_BLOCK, 3 },
	[PMH]	= { "PMH_ESCR", 0x3ac, BPU_BLOCK, 4 },
	[FSB]	= { "FSB_ESCR", 0x3a2, BPU_BLOCK, 6 },
	[BSU]	= { "BSU_ESCR", 0x3a0, BPU_BLOCK, 7 },
	[MS]	= { "MS_ESCR", 0x3c0, MS_BLOCK, 0 },
	[TC]	= { "TC_ESCR", 0x3c4, MS_BLOCK, 1 },
	[TBPU]	= { "TBPU_ESCR", 0x3c2, MS_BLOCK, 2 },
	[FIRM]	= { "FIRM_ESCR", 0x3a4, FLAME_BLOCK, 1, .tags = true },
	[SAAT]	= { "SAAT_ESCR", 0x3ae, FLAME_BLOCK, 2 },
	[DAC]	= { "DAC_ESCR", 0x3a8, FLAME_BLOCK, 5 },
	[ALF]	= { "ALF_ESCR", 0x3ca, IQ_BLOCK, 1 },
	[RAT]	= { "RAT_ESCR", 0x3bc, IQ_BLOCK, 2, .tags = true },
	[CRU]	= { "CRU_ESCR", 0x3b8, IQ_BLOCK, 4 },
	[CRU2]	= { "CRU_ESCR", 0x3cc, IQ_BLOCK, 5, .number = 2 },
};

#define NOT_FIRST_ESCR		BIT(0)
#define NOT_SECOND_ESCR		BIT(1)
#define PRESCOTT_ONLY		BIT(2)

/* The indices that are used by name. */
#define ITLB_REFERENCE		2
#define BSQ_CACHE_REFERENCE	9
#define FSB_DATA_ACTIVITY	12
#define GLOBAL_POWER_EVENTS	24
#define RETIRED_BRANCH_TYPE	28
#define REPLAY_EVENT		37
#define INSTR_RETIRED		38
#define MISPRED_BRANCH_RETIRED	42

/* The gaps, 31 to 34, are bus events whose masks are not published. */
static const struct p4_event {
	u8 unit;
	u8 code;
	u16 masks;
	u8 flags;
} events[] = {
	[0]			= { TC, 0x01, 0x007f },		/* TC_deliver_mode */
	[1]			= { BPU, 0x03, 0x0001 },	/* BPU_fetch_request */
	[ITLB_REFERENCE]	= { ITLB, 0x18, 0x0007 },
	[3]			= { DAC, 0x02, 0x000c },	/* memory_cancel */
	[4]			= { SAAT, 0x08, 0x0003 },	/* memory_complete */
	[5]			= { SAAT, 0x04, 0x0002 },	/* load_port_replay */
	[6]			= { SAAT, 0x05, 0x0002 },	/* store_port_replay */
	[7]			= { MOB, 0x03, 0x003a },	/* MOB_load_replay */
	[8]			= { PMH, 0x01, 0x0003 },	/* page_walk_type */
	[BSQ_CACHE_REFERENCE]	= { BSU, 0x0c, 0x073f },
	[10]			= { FSB, 0x03, 0xefe1 },	/* IOQ_allocation */
	[11]			= { FSB, 0x1a, 0xefe1, NOT_FIRST_ESCR },  /* IOQ_active_entries */
	[FSB_DATA_ACTIVITY]	= { FSB, 0x17, 0x003f },
	[13]			= { BSU, 0x05, 0x3fef, NOT_SECOND_ESCR }, /* BSQ_allocation */
	[14]			= { BSU, 0x06, 0x3fef, NOT_FIRST_ESCR },  /* BSQ_active_entries */
	[15]			= { FIRM, 0x34, 0x8000 },	/* SSE_input_assist */
	[16]			= { FIRM, 0x08, 0x8000 },	/* packed_SP_uop */
	[17]			= { FIRM, 0x0c, 0x8000 },	/* packed_DP_uop */
	[18]			= { FIRM, 0x0a, 0x8000 },	/* scalar_SP_uop */
	[19]			= { FIRM, 0x0e, 0x8000 },	/* scalar_DP_uop */
	[20]			= { FIRM, 0x02, 0x8000 },	/* 64bit_MMX_uop */
	[21]			= { FIRM, 0x1a, 0x8000 },	/* 128bit_MMX_uop */
	[22]			= { FIRM, 0x04, 0x8000 },	/* x87_FP_uop */
	[23]			= { TC, 0x06, 0x0010 },		/* TC_misc */
	[GLOBAL_POWER_EVENTS]	= { FSB, 0x13, 0x0001 },
	[25]			= { MS, 0x05, 0x0001 },		/* tc_ms_xfer */
	[26]			= { MS, 0x09, 0x0007 },		/* uop_queue_writes */
	[27]			= { TBPU, 0x05, 0x001e },	/* retired_mispred_branch_type */
	[RETIRED_BRANCH_TYPE]	= { TBPU, 0x04, 0x001e },
	[29]			= { ALF, 0x01, 0x0020 },	/* resource_stall */
	[30]			= { DAC, 0x05, 0x0003 },	/* WC_buffer */
	[35]			= { CRU2, 0x08, 0x0003 },	/* front_end_event */
	[36]			= { CRU2, 0x0c, 0x00ff },	/* execution_event */
	[REPLAY_EVENT]		= { CRU2, 0x09, 0x0003 },
	[INSTR_RETIRED]		= { CRU, 0x02, 0x000f },
	[39]			= { CRU, 0x01, 0x0003 },	/* uops_retired */
	[40]			= { RAT, 0x02, 0x0006 },	/* uop_type */
	[41]			= { CRU2, 0x06, 0x000f },	/* branch_retired */
	[MISPRED_BRANCH_RETIRED] = { CRU, 0x03, 0x0001 },
	[43]			= { CRU2, 0x03, 0x001f },	/* x87_assist */
	[44]			= { CRU2, 0x02, 0x0007 },	/* machine_clear */
	[45]			= { CRU, 0x07, 0x0003, PRESCOTT_ONLY },   /* instr_completed */
};

static const u64 generic[PERF_COUNT_HW_MAX] = {
	[PERF_COUNT_HW_CPU_CYCLES]		= RAW(GLOBAL_POWER_EVENTS, 0x001),
	[PERF_COUNT_HW_INSTRUCTIONS]		= RAW(INSTR_RETIRED, 0x005),
	[PERF_COUNT_HW_CACHE_REFERENCES]	= RAW(BSQ_CACHE_REFERENCE, 0x03f),
	[PERF_COUNT_HW_CACHE_MISSES]		= RAW(BSQ_CACHE_REFERENCE, 0x700),
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS]	= RAW(RETIRED_BRANCH_TYPE, 0x01e),
	[PERF_COUNT_HW_BRANCH_MISSES]		= RAW(MISPRED_BRANCH_RETIRED, 0x001),
	[PERF_COUNT_HW_BUS_CYCLES]		= RAW(FSB_DATA_ACTIVITY, 0x003) |
						  CCCR_COMPARE | CCCR_EDGE,
};

/* The misses of the data caches and TLB are replay events: see check_event(). */
static const struct lpmu_x86_caches caches = { {
	[LPMU_CACHE(ITLB)] = { RAW(ITLB_REFERENCE, 0x1), RAW(ITLB_REFERENCE, 0x2),
			       LPMU_LOADS_ONLY },
	[LPMU_CACHE(NODE)] = { LPMU_NEVER, LPMU_NEVER, LPMU_LOADS_ONLY },
} };

static int p4_map(const struct lpmu_desc *desc, u32 type, u64 config, struct lpmu_raw *raw)
{
	return lpmu_x86_map(generic, &caches, type, config, raw);
}

static int check_event(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		       unsigned int index, const char **why)
{
	u64 escr = raw->config >> RAW_ESCR_SHIFT;

	if (raw->config & ~(RAW_VALID | RAW_IGNORED | RAW_REPLAY_TAG))
		return lpmu_x86_refuse(why, -EINVAL, "config has reserved bits set");
	if (raw->config1)
		return lpmu_x86_refuse(why, -EINVAL, LPMU_X86_NO_CONFIG1);
	if (index >= ARRAY_SIZE(events) ||
	    ((events[index].flags & PRESCOTT_ONLY) && !(desc->features & HAS_PRESCOTT_EVENTS)))
		return lpmu_x86_refuse(why, -EINVAL, "this CPU has no event of that index");
	if (events[index].unit == NO_UNIT)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "the bus event's masks are not published");
	if (escr & ESCR_MASK & ~((u64)events[index].masks << ESCR_MASK_SHIFT))
		return lpmu_x86_refuse(why, -EINVAL, "the event has no such mask bit");
	if ((escr & ESCR_TAG) && !units[events[index].unit].tags)
		return lpmu_x86_refuse(why, -EINVAL, "the event cannot tag uops");
	/* Two PEBS registers choose what is tagged, for all counters at once. */
	if (index == REPLAY_EVENT || (raw->config & RAW_REPLAY_TAG))
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "replay tagging is not supported");
	if (raw->exclude_host)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, LPMU_X86_NO_EXCLUDE_HOST);
	return 0;
}

static int p4_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		     struct lpmu_spec *spec, const char **why)
{
	u64 escr = raw->config >> RAW_ESCR_SHIFT;
	unsigned int index = (escr & ESCR_EVENT) >> ESCR_EVENT_SHIFT;
	const struct p4_unit *unit;
	int side, err;
	u64 cccr;

	err = check_event(desc, raw, index, why);
	if (err)
		return err;

	unit = &units[events[index].unit];
	cccr = (raw->config & CCCR_FILTER) | unit->select << CCCR_SELECT_SHIFT | CCCR_ANY_THREAD |
	       (raw->sampling ? CCCR_INT : 0);

	lpmu_x86_init_spec(desc, spec);
	spec->flags = LPMU_SPEC_PORTABLE;
	spec->shared_value = (escr & (ESCR_MASK | ESCR_TAG)) |
			     (u64)events[index].code << ESCR_EVENT_SHIFT |
			     (raw->user ? ESCR_USR : 0) | (raw->kernel ? ESCR_OS : 0);

	for (side = 0; side < LPMU_MAX_OPTIONS; side++) {
		u32 pmds = blocks[unit->block][side] & desc->pmd_mask & ~FAULTY_COUNTERS;
		int shared = lpmu_x86_find_shared(desc, unit->addr + side);

		if (shared != LPMU_NONE && !(events[index].flags & (NOT_FIRST_ESCR << side)))
			lpmu_x86_add_option(spec, cccr, pmds, shared);
	}
	return lpmu_x86_check_spec(desc, raw, spec, why) ?: lpmu_lbr_encode(desc, raw, spec, why);
}

static const struct lpmu_family p4_family = {
	.map	= p4_map,
	.encode	= p4_encode,
};

static void add_escr(const struct lpmu_x86_cpu *cpu, const struct p4_unit *unit, int side,
		     struct lpmu_desc *desc)
{
	int n, pmc;

	if (!lpmu_x86_has_msr(cpu, unit->addr + side))
		return;

	pmc = lpmu_x86_add_pmc(desc, unit->addr + side, unit->name, unit->number + side);
	desc->shared_pmcs |= BIT_ULL(pmc);
	if (unit->tags)
		desc->release_pmcs |= BIT_ULL(pmc);

	for (n = 0; n < NR_COUNTERS; n++) {
		if (blocks[unit->block][side] & desc->pmd_mask & BIT(n))
			desc->pmd[n].dep_pmcs |= BIT_ULL(pmc);
	}
}

int lpmu_p4_describe(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, const char **why)
{
	u64 misc;
	int n;

	/* Hypervisors give this family number to CPUs of any age. */
	if (lpmu_x86_cpuid(cpu, LEAF_PERFMON, 0).eax)
		return lpmu_intel_describe(cpu, desc, why);
	if (cpu->probe->rdmsr(cpu->probe, LPMU_MSR_MISC_ENABLE, &misc) ||
	    !(misc & MISC_ENABLE_PERFMON))
		return lpmu_x86_refuse(why, -ENODEV, LPMU_X86_NO_PMU);

	desc->family = &p4_family;
	desc->name = "netburst";
	desc->features = cpu->model >= FIRST_PRESCOTT_MODEL ? HAS_PRESCOTT_EVENTS : 0;
	desc->flags = LPMU_DESC_STICKY_CTL | LPMU_DESC_WRITE_TWICE | LPMU_DESC_NO_SMT;
	/* The interrupt stays asserted for as long as a CCCR shows the overflow. */
	desc->unmask = LPMU_UNMASK_LAST;
	lpmu_x86_set_width(desc, COUNTER_WIDTH);

	for (n = 0; n < NR_COUNTERS; n++) {
		const struct lpmu_x86_counter counter = {
			.number		= n,
			.addr		= LPMU_MSR_P4_COUNTER + n,
			.ctl_addr	= LPMU_MSR_P4_CCCR + n,
			.ctl_name	= "CCCR",
			.enable		= CCCR_ENABLE,
		};

		lpmu_x86_add_counter(cpu, desc, &counter);
	}
	for (n = NO_UNIT + 1; n < NR_UNITS; n++) {
		add_escr(cpu, &units[n], 0, desc);
		add_escr(cpu, &units[n], 1, desc);
	}
	if (!desc->shared_pmcs)
		return lpmu_x86_refuse(why, -ENODEV, "every ESCR faults");

	lpmu_x86_add_format(desc, "cccr", 0, GENMASK_ULL(31, 0));
	lpmu_x86_add_format(desc, "escr", 0, GENMASK_ULL(62, RAW_ESCR_SHIFT));
	lpmu_x86_add_format(desc, "ht", 0, RAW_SIBLING);

	return lpmu_x86_check_counters(desc, NR_COUNTERS, why);
}
