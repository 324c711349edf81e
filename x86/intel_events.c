// SPDX-License-Identifier: GPL-2.0
/*
 * Events on Intel's architectural PMU: which raw event a generic one is, and
 * what a raw event needs from the registers.
 */
#include "intel_defs.h"
#include "lbr.h"
#include "pebs.h"
#include "topdown.h"

/* A code is 0xUUEE: the unit mask and the event select. */
#define SEL_CODE		(LPMU_SEL_UMASK | LPMU_SEL_EVENT)
#define SEL_TSX			(LPMU_SEL_IN_TX | LPMU_SEL_IN_TXCP)

#define CODE_INST_ALL		0x01c0
#define FIRST_LEAKING_EVENT	0xd0
#define LAST_LEAKING_EVENT	0xd3

/* Event 0 is perf's way to name what has no selector. */
#define PSEUDO_CODE(fixed)	(((fixed) + 1) << 8)
#define LAST_PSEUDO_CODE	PSEUDO_CODE(15)
#define FIRST_METRIC_CODE	0x8000

#define FIXED_INSTRUCTIONS	0
#define FIXED_CYCLES		1
#define FIXED_REF_CYCLES	2

#define FIXED_OS		BIT_ULL(0)
#define FIXED_USR		BIT_ULL(1)
#define FIXED_ANY		BIT_ULL(2)

#define CHECKPOINTED_COUNTER	BIT(2)

/* On the listed models, an event that is not bound to one counter works on these. */
#define CAUTIOUS_COUNTERS	0xf

static const struct {
	u16 code;
	u8 generic;
} arch_events[LPMU_ARCH_EVENTS] = {
	[LPMU_ARCH_CYCLES]		= { 0x003c, PERF_COUNT_HW_CPU_CYCLES },
	[LPMU_ARCH_INSTRUCTIONS]	= { 0x00c0, PERF_COUNT_HW_INSTRUCTIONS },
	[LPMU_ARCH_REF_CYCLES]		= { 0x013c, PERF_COUNT_HW_BUS_CYCLES },
	[LPMU_ARCH_LLC_REFERENCES]	= { 0x4f2e, PERF_COUNT_HW_CACHE_REFERENCES },
	[LPMU_ARCH_LLC_MISSES]		= { 0x412e, PERF_COUNT_HW_CACHE_MISSES },
	[LPMU_ARCH_BRANCHES]		= { 0x00c4, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	[LPMU_ARCH_MISPREDICTS]		= { 0x00c5, PERF_COUNT_HW_BRANCH_MISSES },
};

static bool is_architectural(const struct lpmu_desc *desc, u64 config)
{
	int i;

	for (i = 0; i < LPMU_ARCH_EVENTS; i++) {
		if ((config & (SEL_CODE | LPMU_SEL_UMASK2)) == arch_events[i].code)
			return desc->features & BIT(i);
	}
	return false;
}

/* Returns fixed counter @n as a mask of PMDs, which is empty if it is missing. */
static u32 fixed_pmd(const struct lpmu_desc *desc, unsigned int n)
{
	int i;

	for (i = 0; i < LPMU_MAX_PMDS; i++) {
		if (desc->pmd[i].rdpmc == (LPMU_INTEL_FIXED_RDPMC | n))
			return BIT(i);
	}
	return 0;
}

static void list_generic(const struct lpmu_desc *desc, u64 *generic)
{
	const struct lpmu_intel_core *core = desc->model;
	int i;

	generic[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = core->stalled_frontend;
	generic[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = core->stalled_backend;
	generic[PERF_COUNT_HW_BRANCH_MISSES] = core->mispredicts;
	for (i = 0; i < LPMU_ARCH_EVENTS; i++) {
		if (desc->features & BIT(i))
			generic[arch_events[i].generic] = arch_events[i].code;
	}

	/* Only on newer cores does the general event tick at the fixed one's rate. */
	if (core->fixed_alias[FIXED_REF_CYCLES] && (desc->features & BIT(LPMU_ARCH_REF_CYCLES)))
		generic[PERF_COUNT_HW_REF_CPU_CYCLES] = core->fixed_alias[FIXED_REF_CYCLES];
	else if (fixed_pmd(desc, FIXED_REF_CYCLES))
		generic[PERF_COUNT_HW_REF_CPU_CYCLES] = PSEUDO_CODE(FIXED_REF_CYCLES);
}

static int map_offcore(const struct lpmu_desc *desc, u64 config, struct lpmu_raw *raw)
{
	const struct lpmu_intel_core *core = desc->model;
	unsigned int row, column;

	if (!core->offcore || lpmu_x86_cache_cell(config, &row, &column))
		return -ENOENT;

	raw->config = core->extras->way[0].code;
	if (row == LPMU_CACHE(LL))
		raw->config1 = core->offcore->ll[column];
	else if (row == LPMU_CACHE(NODE))
		raw->config1 = core->offcore->node[column];

	if (!raw->config1)
		return -ENOENT;
	/* Client parts lack the bits for remote memory that some of these have. */
	if (raw->config1 & ~core->extras->way[0].valid)
		return -EINVAL;
	return lpmu_x86_find_shared(desc, core->extras->regs->addr) == LPMU_NONE ? -ENXIO : 0;
}

static int intel_map(const struct lpmu_desc *desc, u32 type, u64 config, struct lpmu_raw *raw)
{
	const struct lpmu_intel_core *core = desc->model;
	u64 generic[PERF_COUNT_HW_MAX] = {};
	int err;

	list_generic(desc, generic);
	err = lpmu_x86_map(generic, core->caches, type, config, raw);
	if (err == -ENOENT && type == PERF_TYPE_HW_CACHE)
		return map_offcore(desc, config, raw);
	return err;
}

/* Returns the general counters that can count @config. */
static u32 general_pmds(const struct lpmu_desc *desc, u64 config)
{
	const struct lpmu_intel_core *core = desc->model;
	const struct lpmu_intel_constraint *row;
	u32 pmds = desc->pmd_mask & ~desc->fixed_pmds;
	u8 event = config & LPMU_SEL_EVENT, umask = (config & LPMU_SEL_UMASK) >> 8;

	if (config & LPMU_SEL_IN_TXCP)
		pmds &= CHECKPOINTED_COUNTER;
	if ((core->flags & LPMU_INTEL_UNLISTED) && !is_architectural(desc, config))
		pmds &= CAUTIOUS_COUNTERS;

	for (row = core->constraints; row && row->counters && row->first <= event; row++) {
		if (event <= row->last && (umask & row->umask_bits) == row->umask)
			return pmds & row->counters;
	}
	return pmds;
}

static void add_general_option(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
			       u64 config, int shared, struct lpmu_spec *spec)
{
	lpmu_x86_add_option(spec, config | lpmu_x86_sel_control(raw), general_pmds(desc, config),
			    shared);
}

static void add_fixed_option(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
			     u64 config, unsigned int n, struct lpmu_spec *spec)
{
	u64 bits = (raw->kernel ? FIXED_OS : 0) | (raw->user ? FIXED_USR : 0) |
		   (raw->sampling ? LPMU_INTEL_FIXED_INT : 0) |
		   (config & LPMU_SEL_ANY ? FIXED_ANY : 0);

	/* A fixed counter has no other modifier. */
	if (config & ~(SEL_CODE | LPMU_SEL_ANY))
		return;
	bits <<= n * LPMU_INTEL_FIXED_BITS;
	lpmu_x86_add_option(spec, bits, fixed_pmd(desc, n), LPMU_NONE);
}

/* Returns the fixed counter that counts the same as a general event, if any. */
static int fixed_twin(const struct lpmu_intel_core *core, u16 code)
{
	int n;

	if (code == arch_events[LPMU_ARCH_INSTRUCTIONS].code)
		return FIXED_INSTRUCTIONS;
	if (code == arch_events[LPMU_ARCH_CYCLES].code)
		return FIXED_CYCLES;
	for (n = 0; code && n < LPMU_INTEL_MAX_FIXED; n++) {
		if (core->fixed_alias[n] == code)
			return n;
	}
	return LPMU_NONE;
}

u16 lpmu_topdown_general(unsigned int i)
{
	static const u16 codes[LPMU_TOPDOWN_EVENTS] = { 0, 0x02c2, 0x04a4, 0x019c, 0x02a4 };

	return codes[i];
}

const char *lpmu_topdown_event(const struct lpmu_desc *desc, unsigned int i, struct lpmu_raw *raw)
{
	static const char * const names[LPMU_TOPDOWN_EVENTS] = {
		"slots", "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound",
		"topdown-be-bound", "topdown-heavy-ops", "topdown-br-mispredict",
		"topdown-fetch-lat", "topdown-mem-bound",
	};

	if (!desc->topdown.pmds || i > desc->topdown.metrics)
		return NULL;
	raw->config = i ? FIRST_METRIC_CODE + ((i - 1) << 8) : PSEUDO_CODE(LPMU_INTEL_SLOTS);
	return names[i];
}

static int encode_metric(const struct lpmu_desc *desc, const struct lpmu_raw *raw, u64 config,
			 struct lpmu_spec *spec, const char **why)
{
	spec->metric = ((config & SEL_CODE) - FIRST_METRIC_CODE) >> 8;
	if (spec->metric >= desc->topdown.metrics)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "this CPU has no such topdown metric");
	if ((config & ~SEL_CODE) || raw->config1 || raw->sampling || raw->precise)
		return lpmu_x86_refuse(why, -EINVAL,
				       "a topdown metric takes no modifier, and cannot sample");
	spec->flags = LPMU_SPEC_METRIC;
	return 0;
}

static int encode_pseudo(const struct lpmu_desc *desc, const struct lpmu_raw *raw, u64 config,
			 struct lpmu_spec *spec, const char **why)
{
	u16 code = config & SEL_CODE;
	unsigned int n = (code >> 8) - 1;

	if (code > LAST_PSEUDO_CODE || !fixed_pmd(desc, n))
		return lpmu_x86_refuse(why, -EINVAL,
				       "the event names a fixed counter that this CPU lacks");

	add_fixed_option(desc, raw, config, n, spec);
	if (!spec->option[0].pmds)
		return lpmu_x86_refuse(why, -EINVAL, "a fixed counter takes no modifier but any");
	if (n <= FIXED_REF_CYCLES)
		spec->flags |= LPMU_SPEC_PORTABLE;
	if ((spec->option[0].pmds & desc->topdown.pmds) && !raw->sampling)
		spec->flags |= LPMU_SPEC_SLOTS;
	return 0;
}

static const struct lpmu_intel_extra *find_extra(const struct lpmu_intel_core *core, u16 code)
{
	const struct lpmu_intel_extra *extra;

	for (extra = core->extras; code && extra && extra->regs; extra++) {
		if (extra->way[0].code == code || extra->way[1].code == code)
			return extra;
	}
	return NULL;
}

/* The way that @config names comes first, and the other one second. */
static int encode_extra(const struct lpmu_desc *desc, const struct lpmu_raw *raw, u64 config,
			const struct lpmu_intel_extra *extra, struct lpmu_spec *spec,
			const char **why)
{
	const struct lpmu_intel_core *core = desc->model;
	int named = extra->way[0].code != (config & SEL_CODE), other = !named;
	int shared = lpmu_x86_find_shared(desc, extra->regs[named].addr);

	if (shared == LPMU_NONE)
		return lpmu_x86_refuse(why, -EOPNOTSUPP,
				       "the event needs an extra register that this machine lacks");
	if (raw->config1 & ~extra->way[named].valid)
		return lpmu_x86_refuse(why, -EINVAL,
				       "config1 has bits that the event's extra register lacks");

	spec->shared_value = raw->config1;
	if (core->flags & LPMU_INTEL_SMT_EXTRAS)
		spec->flags |= LPMU_SPEC_NO_SMT;
	add_general_option(desc, raw, config, shared, spec);

	if (!extra->way[other].code || (raw->config1 & ~extra->way[other].valid))
		return 0;
	shared = lpmu_x86_find_shared(desc, extra->regs[other].addr);
	config = (config & ~SEL_CODE) | extra->way[other].code;
	if (shared != LPMU_NONE)
		add_general_option(desc, raw, config, shared, spec);
	return 0;
}

static int encode_options(const struct lpmu_desc *desc, const struct lpmu_raw *raw, u64 config,
			  struct lpmu_spec *spec, const char **why)
{
	u16 code = config & SEL_CODE;
	const struct lpmu_intel_extra *extra = find_extra(desc->model, code);
	int fixed = fixed_twin(desc->model, code);

	if (extra)
		return encode_extra(desc, raw, config, extra, spec, why);
	if (raw->config1)
		return lpmu_x86_refuse(why, -EINVAL, LPMU_X86_NO_CONFIG1);
	if (code && !(code & LPMU_SEL_EVENT))
		return encode_pseudo(desc, raw, config, spec, why);

	if (fixed != LPMU_NONE)
		add_fixed_option(desc, raw, config, fixed, spec);
	add_general_option(desc, raw, config, LPMU_NONE, spec);
	if (is_architectural(desc, config))
		spec->flags |= LPMU_SPEC_PORTABLE;
	return 0;
}

static void apply_errata(const struct lpmu_intel_core *core, u64 config, struct lpmu_spec *spec)
{
	u8 event = config & LPMU_SEL_EVENT;

	if ((core->flags & LPMU_INTEL_SMT_LEAK) &&
	    event >= FIRST_LEAKING_EVENT && event <= LAST_LEAKING_EVENT)
		spec->flags |= LPMU_SPEC_NO_SMT;

	if ((config & SEL_CODE) != CODE_INST_ALL)
		return;
	if (core->inst_all_period)
		spec->min_period = core->inst_all_period;
	if (core->inst_all_align)
		spec->period_align = core->inst_all_align;
}

static int intel_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
			struct lpmu_spec *spec, const char **why)
{
	u64 valid = lpmu_x86_config_bits(desc);
	u64 config = raw->config & ~LPMU_SEL_CONTROL;
	int err;

	/*
	 * rr sets the TSX bits on any CPU, and without TSX they mean nothing.
	 * Pin control changes no count. The built-in driver drops both too.
	 */
	if (config & ~valid & ~SEL_TSX)
		return lpmu_x86_refuse(why, -EINVAL, "config has reserved bits set");
	config &= valid & ~LPMU_SEL_PIN;

	if (raw->exclude_host && !desc->global_ctl)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, LPMU_X86_NO_EXCLUDE_HOST);
	if ((config & SEL_TSX) && (config & LPMU_SEL_ANY))
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "in_tx and in_tx_cp do not work with any");
	/* The interrupt aborts the transaction, which takes the overflow back. */
	if ((config & LPMU_SEL_IN_TXCP) && raw->sampling)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "an in_tx_cp event cannot sample");

	lpmu_x86_init_spec(desc, spec);
	if (!(config & LPMU_SEL_EVENT) && (config & SEL_CODE) >= FIRST_METRIC_CODE)
		return encode_metric(desc, raw, config, spec, why);
	err = encode_options(desc, raw, config, spec, why);
	if (err)
		return err;

	if (raw->exclude_host)
		spec->flags |= LPMU_SPEC_NO_HOST;
	if (raw->exclude_guest)
		spec->flags |= LPMU_SPEC_NO_GUEST;
	if (config & LPMU_SEL_ANY)
		spec->flags |= LPMU_SPEC_PRIVILEGED;
	apply_errata(desc->model, config, spec);
	err = lpmu_x86_check_spec(desc, raw, spec, why) ?: lpmu_lbr_encode(desc, raw, spec, why);
	return err || !raw->precise ? err : lpmu_pebs_encode(desc, raw, spec, why);
}

const struct lpmu_family lpmu_intel_family = {
	.map	= intel_map,
	.encode	= intel_encode,
};
