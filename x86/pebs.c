// SPDX-License-Identifier: GPL-2.0
/*
 * Adaptive PEBS: its registers, the counters on which an event can be precise, and
 * what a record says of an access to memory.
 */
#include <linux/bitfield.h>
#include <linux/minmax.h>

#include "intel_defs.h"
#include "pebs.h"

#define LPMU_MSR_MISC_ENABLE	0x01a0
#define LPMU_MSR_PEBS_ENABLE	0x03f1
#define LPMU_MSR_PEBS_DATA_CFG	0x03f2
#define LPMU_MSR_DS_AREA	0x0600

#define LEAF_1_EDX_DS		BIT(21)
#define MISC_ENABLE_NO_PEBS	BIT_ULL(12)
#define CAPABILITIES_FORMAT	GENMASK_ULL(11, 8)
#define CAPABILITIES_ADAPTIVE	BIT_ULL(14)
#define FIRST_FORMAT		4
#define LAST_FORMAT		6
#define STATUS_BUFFER		BIT_ULL(62)

#define SEL_ADAPTIVE		BIT_ULL(34)
/* A fixed counter has a second field in the upper half of their control, which starts with it. */
#define FIXED_ADAPTIVE_SHIFT	32

/* At this level, the CPU spreads the samples evenly over the instructions. */
#define DISTRIBUTED		3
#define DISTRIBUTED_MIN_PERIOD	128

#define EVENT_INSTRUCTIONS	0xc0
#define CODE_LOAD_HELPER	0x8203
#define CODE_ATOM_LOAD		0x05d0
#define CODE_ATOM_STORE		0x06d0

/* In &lpmu_record.source. The Atom cores have the second and third the other way round. */
#define SOURCE_PLACE		GENMASK_ULL(3, 0)
#define SOURCE_TLB_MISS		BIT_ULL(4)
#define SOURCE_LOCKED		BIT_ULL(5)
#define SOURCE_DATA_BLOCKED	BIT_ULL(6)
#define SOURCE_ADDRESS_BLOCKED	BIT_ULL(7)
#define SOURCE_STORE_HIT	BIT_ULL(0)

#define MEM			PERF_MEM_S
#define UNKNOWN			(MEM(OP, NA) | MEM(LVL, NA) | MEM(SNOOP, NA) | MEM(LOCK, NA) | \
				 MEM(TLB, NA) | MEM(LVLNUM, NA))
#define NUMBERED(level)		(MEM(LVL, HIT) | MEM(LVLNUM, level))
#define CACHE(level)		(NUMBERED(level) | MEM(LVL, level))
#define LOCAL_RAM		(NUMBERED(RAM) | MEM(LVL, LOC_RAM))
#define FAR_AWAY		MEM(REMOTE, REMOTE)
#define UNSHARED		(MEM(SNOOP, NONE) | MEM(SNOOP, MISS))

#define PLACES_OF_ALL_CORES								\
	[0x0] = MEM(LVL, MISS) | MEM(LVLNUM, L3) | MEM(SNOOP, NA),			\
	[0x1] = CACHE(L1) | MEM(SNOOP, NONE),						\
	[0x2] = CACHE(LFB) | MEM(SNOOP, NONE),						\
	[0x3] = CACHE(L2) | MEM(SNOOP, NONE),						\
	[0x4] = CACHE(L3) | MEM(SNOOP, NONE),						\
	[0x7] = CACHE(L3) | MEM(SNOOP, HITM),						\
	[0xa] = LOCAL_RAM | MEM(SNOOP, HIT),						\
	[0xe] = NUMBERED(NA) | MEM(LVL, IO) | MEM(SNOOP, NONE),				\
	[0xf] = NUMBERED(NA) | MEM(LVL, UNC) | MEM(SNOOP, NONE)

/* Beyond L3, servers have persistent memory where clients may have another cache. */
#define PLACES_OF_BIG_CORES(beyond)							\
	[0x5] = CACHE(L3) | MEM(SNOOP, MISS),						\
	[0x6] = CACHE(L3) | MEM(SNOOP, HIT),						\
	[0x8] = NUMBERED(beyond) | MEM(SNOOP, HIT),					\
	[0x9] = NUMBERED(beyond) | FAR_AWAY | MEM(SNOOP, HIT),				\
	[0xb] = NUMBERED(RAM) | FAR_AWAY | MEM(SNOOP, NONE),				\
	[0xc] = NUMBERED(ANY_CACHE) | FAR_AWAY | MEM(SNOOPX, FWD),			\
	[0xd] = NUMBERED(ANY_CACHE) | FAR_AWAY | MEM(SNOOP, HITM)

static const u64 places[][SOURCE_PLACE + 1] = {
	[LPMU_PLACES_CLIENT] = { PLACES_OF_ALL_CORES, PLACES_OF_BIG_CORES(L4) },
	[LPMU_PLACES_SERVER] = { PLACES_OF_ALL_CORES, PLACES_OF_BIG_CORES(PMEM) },
	[LPMU_PLACES_ATOM] = {
		PLACES_OF_ALL_CORES,
		[0x5] = CACHE(L3) | MEM(SNOOP, HIT),
		[0x6] = CACHE(L3) | MEM(SNOOP, HITM),
		[0x8] = CACHE(L3) | MEM(SNOOPX, FWD),
		[0x9] = NUMBERED(L3) | MEM(LVL, REM_CCE1) | FAR_AWAY | MEM(SNOOP, HITM),
		[0xb] = NUMBERED(L3) | MEM(LVL, REM_RAM1) | FAR_AWAY | MEM(SNOOP, HIT),
		[0xc] = LOCAL_RAM | UNSHARED,
		[0xd] = NUMBERED(RAM) | MEM(LVL, REM_RAM1) | FAR_AWAY | UNSHARED,
	},
};

static const struct lpmu_intel_pebs *pebs_of(const struct lpmu_desc *desc)
{
	const struct lpmu_intel_core *core = desc->model;

	return &core->pebs;
}

void lpmu_pebs_add(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, u64 capabilities)
{
	unsigned int format = FIELD_GET(CAPABILITIES_FORMAT, capabilities), n;
	u64 misc;

	if (!(capabilities & CAPABILITIES_ADAPTIVE) || format < FIRST_FORMAT ||
	    format > LAST_FORMAT || !desc->global_ctl ||
	    !(lpmu_x86_cpuid(cpu, 1, 0).edx & LEAF_1_EDX_DS) ||
	    cpu->probe->rdmsr(cpu->probe, LPMU_MSR_MISC_ENABLE, &misc) ||
	    (misc & MISC_ENABLE_NO_PEBS))
		return;

	desc->pebs.levels = pebs_of(desc)->distributing ? DISTRIBUTED : DISTRIBUTED - 1;
	desc->pebs.enable = lpmu_x86_add_pmc(desc, LPMU_MSR_PEBS_ENABLE, "PEBS_ENABLE", LPMU_NONE);
	desc->pebs.groups = lpmu_x86_add_pmc(desc, LPMU_MSR_PEBS_DATA_CFG, "PEBS_DATA_CFG", LPMU_NONE);
	desc->pebs.area = LPMU_MSR_DS_AREA;
	desc->pebs.status = STATUS_BUFFER;
	for (n = 0; n < LPMU_MAX_PMDS; n++) {
		if (desc->fixed_pmds & BIT(n))
			desc->pmd[n].ctl_mask |= desc->pmd[n].ctl_mask << FIXED_ADAPTIVE_SHIFT;
	}
}

static enum lpmu_access access_of(u16 code)
{
	u8 event = code & LPMU_SEL_EVENT, umask = code >> 8;

	if (code == 0x01cd || code == CODE_ATOM_LOAD)
		return LPMU_TIMED_LOAD;
	if (code == 0x02cd || code == CODE_ATOM_STORE)
		return LPMU_TIMED_STORE;
	if (event == 0xd0 && (umask & 0xf) == 0x2)
		return LPMU_STORE;
	if ((event == 0xd0 && (umask & 0xf) == 0x1) || (event >= 0xd1 && event <= 0xd4))
		return LPMU_LOAD;
	return LPMU_NO_ACCESS;
}

/* The counters on which an event can be precise, if it can be counted there at all. */
static u32 precise_pmds(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
			const struct lpmu_spec *spec)
{
	const struct lpmu_intel_pebs *pebs = pebs_of(desc);
	u32 first_fixed = desc->fixed_pmds & -desc->fixed_pmds;
	u16 code = raw->config & (LPMU_SEL_UMASK | LPMU_SEL_EVENT);

	/* The other names of that counter's event ask for the even spread by themselves. */
	if (spec->option[0].pmds == first_fixed &&
	    (raw->precise == DISTRIBUTED || code != EVENT_INSTRUCTIONS))
		return first_fixed;
	if (raw->precise == DISTRIBUTED)
		return pebs->distributing;
	if (code == CODE_ATOM_LOAD || code == CODE_ATOM_STORE)
		return code == CODE_ATOM_LOAD ? 0x3 : 0xf;
	if ((code & LPMU_SEL_EVENT) == EVENT_INSTRUCTIONS && (pebs->flags & LPMU_PEBS_GOLDEN_COVE))
		return ~1U;
	return ~0U;
}

/* It is the record that interrupts, and not the overflow. */
static u64 precise_config(const struct lpmu_desc *desc, const struct lpmu_option *opt)
{
	unsigned int shift;

	if (!(opt->pmds & desc->fixed_pmds))
		return (opt->config & ~LPMU_SEL_INT) | SEL_ADAPTIVE;
	shift = __ffs(desc->pmd[__ffs(opt->pmds)].ctl_mask);
	return (opt->config & ~(LPMU_INTEL_FIXED_INT << shift)) |
	       BIT_ULL(FIXED_ADAPTIVE_SHIFT + shift);
}

int lpmu_pebs_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		     struct lpmu_spec *spec, const char **why)
{
	const struct lpmu_intel_pebs *pebs = pebs_of(desc);
	u32 pmds = precise_pmds(desc, raw, spec);
	struct lpmu_spec plain = *spec;
	unsigned int i;

	if (!raw->sampling)
		return lpmu_x86_refuse(why, -EINVAL, "only a sampling event can be precise");
	if (raw->exclude_host)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "no precise sampling of guests");

	spec->access = access_of(raw->config);
	if (raw->source && spec->access >= LPMU_TIMED_LOAD && !pebs->places)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "this CPU's data sources are not known");
	if (raw->source && spec->access == LPMU_TIMED_LOAD && (pebs->flags & LPMU_PEBS_NEEDS_HELPER))
		spec->helper = CODE_LOAD_HELPER;

	for (i = 0; i < LPMU_MAX_OPTIONS; i++)
		spec->option[i] = (struct lpmu_option){ .shared = LPMU_NONE };
	for (i = 0; i < LPMU_MAX_OPTIONS && plain.option[i].pmds; i++)
		lpmu_x86_add_option(spec, precise_config(desc, &plain.option[i]),
				    plain.option[i].pmds & pmds, plain.option[i].shared);
	/* On this errno, perf's tool tries a lower level. */
	if (!spec->option[0].pmds)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "no counter can sample it so precisely");

	if (raw->precise == DISTRIBUTED && (pebs->flags & LPMU_PEBS_LONG_PERIODS))
		spec->min_period = max_t(u16, spec->min_period, DISTRIBUTED_MIN_PERIOD);
	/* In a guest, the record would be written to the guest's memory. */
	spec->flags |= LPMU_SPEC_PRECISE | LPMU_SPEC_NO_GUEST;
	spec->more_pmcs |= BIT_ULL(desc->pebs.enable) | BIT_ULL(desc->pebs.groups);
	return 0;
}

static u64 blocked_by(u64 source)
{
	return (source & SOURCE_DATA_BLOCKED ? MEM(BLK, DATA) : 0) |
	       (source & SOURCE_ADDRESS_BLOCKED ? MEM(BLK, ADDR) : 0);
}

static u64 timed_source(const struct lpmu_intel_pebs *pebs, bool load, u64 source)
{
	bool atom = pebs->places == LPMU_PLACES_ATOM;
	u64 value = places[pebs->places][source & SOURCE_PLACE], blocked = 0;

	value |= (load ? MEM(OP, LOAD) : MEM(OP, STORE)) | MEM(TLB, L2);
	if (source & (atom ? SOURCE_LOCKED : SOURCE_TLB_MISS))
		value |= MEM(TLB, MISS);
	else
		value |= MEM(TLB, HIT) | MEM(TLB, L1);
	if (source & (atom ? SOURCE_TLB_MISS : SOURCE_LOCKED))
		value |= MEM(LOCK, LOCKED);

	if (atom)
		blocked = blocked_by(source & SOURCE_DATA_BLOCKED);
	else if (load && (pebs->flags & LPMU_PEBS_GOLDEN_COVE))
		blocked = blocked_by(source);
	return value | (blocked ?: MEM(BLK, NA));
}

u64 lpmu_pebs_source(const struct lpmu_desc *desc, enum lpmu_access access,
		     const struct lpmu_record *record)
{
	union perf_mem_data_src plain = { .val = UNKNOWN };

	switch (access) {
	case LPMU_TIMED_LOAD:
	case LPMU_TIMED_STORE:
		return timed_source(pebs_of(desc), access == LPMU_TIMED_LOAD, record->source);
	case LPMU_STORE:
		plain.mem_op = PERF_MEM_OP_STORE;
		plain.mem_lvl = PERF_MEM_LVL_L1 |
				(record->source & SOURCE_STORE_HIT ? PERF_MEM_LVL_HIT : PERF_MEM_LVL_MISS);
		break;
	case LPMU_LOAD:
		plain.mem_op = PERF_MEM_OP_LOAD;
		break;
	case LPMU_NO_ACCESS:
		break;
	}
	return plain.val;
}

union perf_sample_weight lpmu_pebs_weight(const struct lpmu_desc *desc,
					  const struct lpmu_record *record)
{
	union perf_sample_weight weight = {
		.var1_dw = record->latency,
		.var3_w = record->retire_latency,
	};

	if (pebs_of(desc)->flags & LPMU_PEBS_TWO_LATENCIES) {
		weight.var1_dw = (u16)(record->latency >> 32);
		weight.var2_w = record->latency;
	}
	return weight;
}
