// SPDX-License-Identifier: GPL-2.0
/* Describes the machine's PMUs, and lists events that make each of them work hard. */
#include <linux/string.h>

#include "model.h"
#include "problem.h"

struct model model;

/* Besides the generic events. A family refuses what it does not know. */
static const struct lpmu_raw awkward[] = {
	{ 0x01b7, 0x10001 }, { 0x01b7, 0x10002 }, { 0x01b7, 0x10004 },	/* two shared PMCs */
	{ 0x012a, 0x10001 }, { 0x012a, 0x10002 }, { 0x012a, 0x10004 },
	{ 0x01c6, 0x11 }, { 0x01c6, 0x12 },				/* one shared PMC */
	{ 0x0003 }, { 0x0103 },						/* pairs */
	{ 0x01c0 }, { 0x0148 }, { 0x01d1 }, { 0x002e }, { 0x008f },	/* few counters */
	{ P4_EVENT(40, 2) }, { P4_EVENT(22, 0x8000) },			/* released ESCRs */
};

static bool same_registers(const struct lpmu_spec *a, const struct lpmu_spec *b)
{
	for (const struct lpmu_option *x = a->option; x < a->option + LPMU_MAX_OPTIONS; x++)
		for (const struct lpmu_option *y = b->option; y < b->option + LPMU_MAX_OPTIONS; y++)
			if (x->pmds & y->pmds && x->config == y->config && x->shared == y->shared &&
			    (x->shared == LPMU_NONE || a->shared_value == b->shared_value))
				return true;
	return false;
}

/* Adds @raw if each core can count it, and can tell it from the other kinds. */
static void add_kind(const struct lpmu_raw *raw)
{
	unsigned int n = model.nr_kinds;

	if (n == MAX_KINDS)
		return;
	for (struct core_type *type = model.type; type < model.type + model.nr_types; type++) {
		const char *why;

		type->spec[n] = (struct lpmu_spec){};
		if (type->desc.family->encode(&type->desc, raw, &type->spec[n], &why))
			return;
		for (unsigned int other = 0; other < n; other++)
			if (same_registers(&type->spec[n], &type->spec[other]))
				return;
	}
	model.kind[model.nr_kinds++] = *raw;
}

static void add_variants(struct lpmu_raw raw)
{
	for (int i = 0; i < 4; i++) {
		raw.user = true;
		raw.kernel = i & 1;
		raw.sampling = i & 2;
		add_kind(&raw);
	}
}

static void mutate(struct lpmu_desc *desc)
{
	for_each_pmd(pmd, desc->pmd_mask) {
		u64 *deps = &desc->pmd[pmd].dep_pmcs;

		if (model.mutation == NO_SELECTOR_DEPENDENCY && pmd == __fls(desc->pmd_mask))
			*deps &= ~BIT_ULL(desc->pmd[pmd].ctl);
		if (model.mutation == NO_SHARED_DEPENDENCY && pmd == __fls(desc->pmd_mask &
									    ~desc->fixed_pmds))
			*deps &= ~desc->shared_pmcs;
		if (model.mutation == NO_GUARD_DEPENDENCY)
			*deps &= ~desc->guard_pmcs;
	}
	if (model.mutation == NO_PAIR_DEPENDENCY)
		desc->pair_config = 1;
}

void model_init(const char *profile, enum mutation mutation)
{
	const struct lpmu_desc *desc = &model.type[0].desc;

	memset(&model, 0, sizeof(model));
	model.mutation = mutation;
	model.nr_types = strcmp(profile, "hybrid") ? 1 : 2;
	for (unsigned int i = 0; i < model.nr_types; i++) {
		describe_cpu(i ? "hybrid-atom" : profile, &model.type[i].desc);
		model.type[i].told.desc = model.type[i].desc;
		mutate(&model.type[i].told.desc);
	}

	for (u64 generic = 0; generic < PERF_COUNT_HW_MAX; generic++) {
		struct lpmu_raw raw = {};

		if (!desc->family->map(desc, PERF_TYPE_HARDWARE, generic, &raw))
			add_variants(raw);
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(awkward); i++)
		add_variants(awkward[i]);
}
