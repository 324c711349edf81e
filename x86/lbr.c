// SPDX-License-Identifier: GPL-2.0
/*
 * The last branch records. The two vendors differ in where the records are and how
 * they are laid out, but filter the branches in the same way.
 */
#include "lbr.h"

#define DEBUGCTL_LBR		BIT(0)
#define DEBUGCTL_FREEZE		BIT(11)
#define STATUS_FROZEN		BIT_ULL(58)

#define LPMU_MSR_INTEL_SELECT	0x01c8
#define LPMU_MSR_AMD_SELECT	0xc000010e
#define LPMU_MSR_AMD_DEBUG	0xc000010f
#define AMD_DEBUG_LBR		BIT(6)
#define LEAF_ADDRESS_SIZES	0x80000008

/* Each of these bits keeps some branches out. The first two go by where a branch ends. */
#define KERNEL			BIT(0)
#define USER			BIT(1)
#define CONDITIONAL		BIT(2)
#define DIRECT_CALLS		BIT(3)
#define INDIRECT_CALLS		BIT(4)
#define RETURNS			BIT(5)
#define INDIRECT_JUMPS		BIT(6)
#define FAR			BIT(8)
#define CALLS			(DIRECT_CALLS | INDIRECT_CALLS)

#define INFO_CYCLES		GENMASK_ULL(15, 0)
#define INFO_ABORT		BIT_ULL(61)
#define INFO_IN_TX		BIT_ULL(62)
#define INFO_MISPREDICTED	BIT_ULL(63)

#define AMD_FROM_MISPREDICTED	BIT_ULL(63)
#define AMD_TO_SPOILT		BIT_ULL(61)
#define AMD_TO_SPECULATIVE	BIT_ULL(62)
#define AMD_TO_VALID		BIT_ULL(63)

#define WANTS(name)		PERF_SAMPLE_BRANCH_##name
#define WANTS_NO_INFO		(WANTS(NO_FLAGS) | WANTS(NO_CYCLES))
/* These ask for no kind of branch. */
#define WANTS_FORM		(WANTS(HV) | WANTS_NO_INFO | WANTS(TYPE_SAVE) | WANTS(HW_INDEX) | \
				 WANTS(PRIV_SAVE))

/* The far branches are sorted out in software, by perf/branch_kind.c. */
static const struct {
	u32 wanted;
	u16 passes;
} filters[] = {
	{ WANTS(USER), USER },
	{ WANTS(KERNEL), KERNEL },
	{ WANTS(ANY), LPMU_LBR_NOTHING & ~(USER | KERNEL) },
	{ WANTS(ANY_CALL), CALLS | FAR },
	{ WANTS(ANY_RETURN), RETURNS | FAR },
	{ WANTS(CALL), DIRECT_CALLS },
	{ WANTS(IND_CALL), INDIRECT_CALLS },
	{ WANTS(IND_JUMP), INDIRECT_JUMPS },
	{ WANTS(COND), CONDITIONAL },
	{ WANTS(CALL_STACK), CALLS | RETURNS },
};

static void add(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, u32 select,
		const struct lpmu_lbr *lbr)
{
	if (!lpmu_x86_has_msr(cpu, select) || !lpmu_x86_has_msr(cpu, lbr->from))
		return;
	desc->lbr = *lbr;
	desc->lbr.select = lpmu_x86_add_pmc(desc, select, "LBR_SELECT", LPMU_NONE);
}

void lpmu_lbr_add_intel(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc,
			unsigned int version)
{
	add(cpu, desc, LPMU_MSR_INTEL_SELECT, &(struct lpmu_lbr){
		.depth	= 32,
		.stride	= 1,
		.top	= 0x01c9,
		.from	= 0x0680,
		.to	= 0x06c0,
		.info	= 0x0dc0,
		.frozen	= version >= 4 ? STATUS_FROZEN : 0,
		.gate	= { { LPMU_MSR_DEBUGCTL, DEBUGCTL_LBR, DEBUGCTL_FREEZE } },
	});
}

void lpmu_lbr_add_amd(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, unsigned int depth,
		      bool freezes)
{
	u8 address_bits = lpmu_x86_cpuid(cpu, LEAF_ADDRESS_SIZES, 0).eax >> 8;

	if (hweight32(depth) != 1 || depth > LPMU_MAX_BRANCHES || !address_bits || address_bits > 58)
		return;
	add(cpu, desc, LPMU_MSR_AMD_SELECT, &(struct lpmu_lbr){
		.depth	= depth,
		.stride	= 2,
		.address_bits = address_bits,
		.fuses	= true,
		.from	= 0xc0010300,
		.to	= 0xc0010301,
		.frozen	= STATUS_FROZEN,
		.gate	= {
			{ LPMU_MSR_AMD_DEBUG, AMD_DEBUG_LBR },
			{ freezes ? LPMU_MSR_DEBUGCTL : 0, 0, DEBUGCTL_FREEZE },
		},
	});
}

int lpmu_lbr_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		    struct lpmu_spec *spec, const char **why)
{
	const struct lpmu_lbr *lbr = &desc->lbr;
	u64 wanted = raw->branches;
	u64 kinds = wanted & ~(WANTS_FORM | WANTS(USER) | WANTS(KERNEL)), unknown = kinds;
	u16 filter = LPMU_LBR_NOTHING;
	unsigned int i;

	if (!wanted)
		return 0;
	if (!lbr->depth)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "no branch stacks on this CPU");

	for (i = 0; i < ARRAY_SIZE(filters); i++) {
		filter &= wanted & filters[i].wanted ? ~filters[i].passes : ~0;
		unknown &= ~(u64)filters[i].wanted;
	}
	if (unknown)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "no such filter for branches");

	if (wanted & WANTS(CALL_STACK)) {
		if (!lbr->top)
			return lpmu_x86_refuse(why, -EOPNOTSUPP, "no call-stack mode on this CPU");
		if (kinds != WANTS(CALL_STACK))
			return lpmu_x86_refuse(why, -EINVAL, "a call stack takes no other filter");
		filter |= LPMU_FILTER_CALL_STACK;
	}
	if (lbr->info && (wanted & WANTS_NO_INFO) != WANTS_NO_INFO)
		filter |= LPMU_FILTER_INFO;

	spec->flags |= LPMU_SPEC_BRANCHES;
	spec->branch_filter = filter;
	spec->more_pmcs |= BIT_ULL(lbr->select);
	return 0;
}

static u64 extend_address(const struct lpmu_lbr *lbr, u64 value)
{
	unsigned int shift = 64 - lbr->address_bits;

	return (s64)(value << shift) >> shift;
}

static bool decode_amd(const struct lpmu_lbr *lbr, const struct lpmu_branch *branch,
		       struct perf_branch_entry *entry)
{
	bool speculative = branch->to & AMD_TO_SPECULATIVE;

	entry->from = extend_address(lbr, branch->from);
	entry->to = extend_address(lbr, branch->to);
	entry->mispred = !!(branch->from & AMD_FROM_MISPREDICTED);
	entry->predicted = !entry->mispred;
	if (branch->to & AMD_TO_VALID)
		entry->spec = speculative ? PERF_BR_SPEC_CORRECT_PATH : PERF_BR_NON_SPEC_CORRECT_PATH;
	else if (speculative)
		entry->spec = PERF_BR_SPEC_WRONG_PATH;
	return entry->spec && !(branch->to & AMD_TO_SPOILT);
}

bool lpmu_lbr_decode(const struct lpmu_lbr *lbr, const struct lpmu_branch *branch, bool with_info,
		     struct perf_branch_entry *entry)
{
	*entry = (struct perf_branch_entry){ .from = branch->from, .to = branch->to };
	if (lbr->address_bits)
		return decode_amd(lbr, branch, entry);

	if (with_info) {
		entry->mispred = !!(branch->info & INFO_MISPREDICTED);
		entry->predicted = !entry->mispred;
		entry->in_tx = !!(branch->info & INFO_IN_TX);
		entry->abort = !!(branch->info & INFO_ABORT);
		entry->cycles = branch->info & INFO_CYCLES;
	}
	return true;
}
