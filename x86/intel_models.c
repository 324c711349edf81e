// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's microarchitectures, and the CPU models that are built from them.
 */
#include "intel_defs.h"
#include "intel_caches.h"
#include "intel_constraints.h"

#define WHOLE			(~0ULL)

static const struct lpmu_intel_extra_reg rsp[] = {
	{ "OFFCORE_RSP0", 0x1a6, "offcore_rsp", WHOLE },
	{ "OFFCORE_RSP1", 0x1a7, "offcore_rsp", WHOLE },
};

static const struct lpmu_intel_extra_reg omr[] = {
	{ "OMR0", 0x3e0, "offmodule_rsp", WHOLE },
	{ "OMR1", 0x3e1, "offmodule_rsp", WHOLE },
	{ "OMR2", 0x3e2, "offmodule_rsp", WHOLE },
	{ "OMR3", 0x3e3, "offmodule_rsp", WHOLE },
};

static const struct lpmu_intel_extra_reg snoop[] = {
	{ "SNOOP_RSP0", 0x1328, "snoop_rsp", WHOLE },
	{ "SNOOP_RSP1", 0x1329, "snoop_rsp", WHOLE },
};

static const struct lpmu_intel_extra_reg ldlat = { "LD_LAT", 0x3f6, "ldlat", 0xffff };
static const struct lpmu_intel_extra_reg frontend = { "FRONTEND", 0x3f7, "frontend", 0xffffff };

static const struct lpmu_intel_extra nehalem_extras[] = {
	{ rsp, { { 0x01b7, 0xffff } } },
	{ &ldlat, { { 0x100b, 0xffff } } },
	{}
};

static const struct lpmu_intel_extra westmere_extras[] = {
	{ rsp, { { 0x01b7, 0xffff }, { 0x01bb, 0xffff } } },
	{ &ldlat, { { 0x100b, 0xffff } } },
	{}
};

static const struct lpmu_intel_extra sandybridge_extras[] = {
	{ rsp, { { 0x01b7, 0x3f807f8fff }, { 0x01bb, 0x3f807f8fff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{}
};

static const struct lpmu_intel_extra sandybridge_x_extras[] = {
	{ rsp, { { 0x01b7, 0x3fffff8fff }, { 0x01bb, 0x3fffff8fff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{}
};

static const struct lpmu_intel_extra skylake_extras[] = {
	{ rsp, { { 0x01b7, 0x3fffff8fff }, { 0x01bb, 0x3fffff8fff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{ &frontend, { { 0x01c6, 0x7fff17 } } },
	{}
};

static const struct lpmu_intel_extra icelake_extras[] = {
	{ rsp, { { 0x01b7, 0x3fffffbfff }, { 0x01bb, 0x3fffffbfff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{ &frontend, { { 0x01c6, 0x7fff17 } } },
	{}
};

static const struct lpmu_intel_extra golden_cove_extras[] = {
	{ rsp, { { 0x012a, 0x3fffffffff }, { 0x012b, 0x3fffffffff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{ &frontend, { { 0x01c6, 0x7fff1f } } },
	{ &frontend, { { 0x40ad, 0x7 } } },
	{ &frontend, { { 0x04c2, 0x8 } } },
	{}
};

static const struct lpmu_intel_extra redwood_cove_extras[] = {
	{ rsp, { { 0x012a, 0x3fffffffff }, { 0x012b, 0x3fffffffff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{ &frontend, { { 0x02c6, 0x9 } } },
	{ &frontend, { { 0x03c6, 0x7fff1f } } },
	{ &frontend, { { 0x40ad, 0x7 } } },
	{ &frontend, { { 0x04c2, 0x8 } } },
	{}
};

static const struct lpmu_intel_extra lion_cove_extras[] = {
	{ rsp, { { 0x012a, 0xfffffffffff }, { 0x012b, 0xfffffffffff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{ &frontend, { { 0x02c6, 0x9 } } },
	{ &frontend, { { 0x03c6, 0x7fff1f } } },
	{ &frontend, { { 0x40ad, 0xf } } },
	{ &frontend, { { 0x04c2, 0x8 } } },
	{}
};

static const struct lpmu_intel_extra panther_cove_extras[] = {
	{ omr, { { 0x012a, 0x40ffffff0000ffff }, { 0x022a, 0x40ffffff0000ffff } } },
	{ omr + 2, { { 0x042a, 0x40ffffff0000ffff }, { 0x082a, 0x40ffffff0000ffff } } },
	{ omr, { { 0x014f, 0x40ffffff0000ffff }, { 0x024f, 0x40ffffff0000ffff } } },
	{ omr + 2, { { 0x044f, 0x40ffffff0000ffff }, { 0x084f, 0x40ffffff0000ffff } } },
	{ omr, { { 0x01d6, 0x40ffffff0000ffff }, { 0x02d6, 0x40ffffff0000ffff } } },
	{ omr + 2, { { 0x04d6, 0x40ffffff0000ffff }, { 0x08d6, 0x40ffffff0000ffff } } },
	{ &ldlat, { { 0x01cd, 0xffff } } },
	{ &frontend, { { 0x02c6, 0x9 } } },
	{ &frontend, { { 0x03c6, 0x7fff1f } } },
	{ &frontend, { { 0x40ad, 0xf } } },
	{ &frontend, { { 0x04c2, 0x8 } } },
	{}
};

static const struct lpmu_intel_extra silvermont_extras[] = {
	{ rsp, { { 0x01b7, 0x768005ffff }, { 0x02b7, 0x368005ffff } } },
	{}
};

static const struct lpmu_intel_extra knights_landing_extras[] = {
	{ rsp, { { 0x01b7, 0x799ffbb6e7 }, { 0x02b7, 0x399ffbffe7 } } },
	{}
};

static const struct lpmu_intel_extra goldmont_extras[] = {
	{ rsp, { { 0x01b7, 0x760005ffbf }, { 0x02b7, 0x360005ffbf } } },
	{}
};

static const struct lpmu_intel_extra tremont_extras[] = {
	{ rsp, { { 0x01b7, 0x800ff0ffffff9fff }, { 0x02b7, 0xff0ffffff9fff } } },
	{}
};

static const struct lpmu_intel_extra gracemont_extras[] = {
	{ rsp, { { 0x01b7, 0x8003f03fffffffff }, { 0x02b7, 0x3f03fffffffff } } },
	{ &ldlat, { { 0x05d0, 0xffff } } },
	{}
};

static const struct lpmu_intel_extra crestmont_extras[] = {
	{ rsp, { { 0x01b7, 0x800ff3ffffffffff }, { 0x02b7, 0xff3ffffffffff } } },
	{ &ldlat, { { 0x05d0, 0xffff } } },
	{ snoop, { { 0x0127, WHOLE } } },
	{ snoop + 1, { { 0x0227, WHOLE } } },
	{}
};

static const struct lpmu_intel_extra arctic_wolf_extras[] = {
	{ omr, { { 0x01b7, 0xc0ffffffffffffff }, { 0x02b7, 0xc0ffffffffffffff } } },
	{ omr + 2, { { 0x04b7, 0xc0ffffffffffffff }, { 0x08b7, 0xc0ffffffffffffff } } },
	{ &ldlat, { { 0x05d0, 0xffff } } },
	{ snoop, { { 0x0127, WHOLE } } },
	{ snoop + 1, { { 0x0227, WHOLE } } },
	{}
};

/* A core's four tables, by the cores that they are named after. */
#define TABLES(constraints_of, extras_of, caches_of, offcore_of)	\
	.constraints	= constraints_of##_constraints,			\
	.extras		= extras_of##_extras,				\
	.caches		= &caches_of##_caches,				\
	.offcore	= &offcore_of##_offcore

/* The cycles in which an event does not happen. */
#define CYCLES_WITHOUT(code)	((code) | LPMU_SEL_INV | 1 << 24)
#define NOTHING_ISSUED		CYCLES_WITHOUT(0x010e)

#define REF_CYCLES_ALIAS	.fixed_alias = { [2] = 0x013c }
#define TOPDOWN_ALIASES		.fixed_alias = { [2] = 0x013c, [4] = 0x0073, 0x019c, 0x02c2 }

#define NEWER_PEBS		(LPMU_PEBS_TWO_LATENCIES | LPMU_PEBS_LONG_PERIODS)
#define SINCE_GRACEMONT(distributing, places)					\
	.pebs		= { distributing, LPMU_PLACES_##places, NEWER_PEBS }
#define SINCE_GOLDEN_COVE(distributing, places, more)				\
	.metrics	= 8,							\
	.pebs		= { distributing, LPMU_PLACES_##places,			\
			    NEWER_PEBS | LPMU_PEBS_GOLDEN_COVE | (more) }

static const struct lpmu_intel_core unlisted = {
	.flags		= LPMU_INTEL_UNLISTED,
};

static const struct lpmu_intel_core yonah = {
	.constraints	= yonah_constraints,
};

static const struct lpmu_intel_core core2 = {
	.constraints	= core2_constraints,
	.caches		= &core2_caches,
};

static const struct lpmu_intel_core nehalem = {
	TABLES(nehalem, nehalem, nehalem, nehalem),
	.stalled_frontend = NOTHING_ISSUED,
	.stalled_backend = CYCLES_WITHOUT(0x3fb1),
	.mispredicts	= 0x7f89,	/* erratum AAJ80 */
	.min_period	= 32,
	.flags		= LPMU_INTEL_SMT_EXTRAS | LPMU_INTEL_NEEDS_RESET,
};

static const struct lpmu_intel_core westmere = {
	TABLES(westmere, westmere, westmere, nehalem),
	.stalled_frontend = NOTHING_ISSUED,
	.stalled_backend = CYCLES_WITHOUT(0x3fb1),
	.flags		= LPMU_INTEL_SMT_EXTRAS | LPMU_INTEL_NEEDS_RESET,
};

static const struct lpmu_intel_core sandybridge = {
	TABLES(sandybridge, sandybridge, sandybridge, sandybridge),
	.stalled_frontend = NOTHING_ISSUED,
	.stalled_backend = CYCLES_WITHOUT(0x01b1),
	.flags		= LPMU_INTEL_SMT_LEAK,
};

static const struct lpmu_intel_core sandybridge_x = {
	TABLES(sandybridge, sandybridge_x, sandybridge, sandybridge),
	.stalled_frontend = NOTHING_ISSUED,
	.stalled_backend = CYCLES_WITHOUT(0x01b1),
	.flags		= LPMU_INTEL_SMT_LEAK,
};

static const struct lpmu_intel_core ivybridge = {
	TABLES(ivybridge, sandybridge, ivybridge, sandybridge),
	.stalled_frontend = NOTHING_ISSUED,
	.flags		= LPMU_INTEL_SMT_LEAK,
};

static const struct lpmu_intel_core ivybridge_x = {
	TABLES(ivybridge, sandybridge_x, ivybridge, sandybridge),
	.stalled_frontend = NOTHING_ISSUED,
	.flags		= LPMU_INTEL_SMT_LEAK,
};

static const struct lpmu_intel_core haswell = {
	TABLES(haswell, sandybridge_x, haswell, haswell),
	.min_period	= 32,
	.inst_all_period = 128,		/* erratum HSW11 */
	.flags		= LPMU_INTEL_SMT_LEAK,
	.unmask		= LPMU_UNMASK_LAST,
};

static const struct lpmu_intel_core broadwell = {
	TABLES(broadwell, sandybridge_x, haswell, broadwell),
	.inst_all_period = 128,		/* erratum BDM11 */
	.inst_all_align	= 64,		/* erratum BDM55 */
	.unmask		= LPMU_UNMASK_LAST,
};

static const struct lpmu_intel_core skylake = {
	TABLES(skylake, skylake, skylake, skylake),
	.unmask		= LPMU_UNMASK_LAST,
	.flags		= LPMU_INTEL_LBR,
};

static const struct lpmu_intel_core icelake = {
	TABLES(icelake, icelake, icelake, skylake),
	.fixed_alias	= { 0x01c0 },
	.unmask		= LPMU_UNMASK_LAST,
	.flags		= LPMU_INTEL_LBR,
	.metrics	= 4,
	.pebs		= { ~0U, LPMU_PLACES_CLIENT },
};

static const struct lpmu_intel_core icelake_x = {
	TABLES(icelake, icelake, icelake, icelake_x),
	.fixed_alias	= { 0x01c0 },
	.unmask		= LPMU_UNMASK_LAST,
	.flags		= LPMU_INTEL_LBR,
	.metrics	= 4,
	.pebs		= { ~0U, LPMU_PLACES_SERVER },
};

static const struct lpmu_intel_core sapphire_rapids = {
	TABLES(golden_cove, golden_cove, golden_cove, sapphire_rapids), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, SERVER, LPMU_PEBS_NEEDS_HELPER),
};

static const struct lpmu_intel_core alderlake = {
	TABLES(golden_cove, golden_cove, golden_cove, alderlake), REF_CYCLES_ALIAS,
	.flags		= LPMU_INTEL_COMMON_SUBSET,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, CLIENT, LPMU_PEBS_NEEDS_HELPER),
};

static const struct lpmu_intel_core granite_rapids = {
	TABLES(redwood_cove, redwood_cove, golden_cove, sapphire_rapids), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, SERVER, 0),
};

static const struct lpmu_intel_core meteorlake = {
	TABLES(redwood_cove, redwood_cove, golden_cove, alderlake), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, CLIENT, 0),
};

static const struct lpmu_intel_core lunarlake = {
	TABLES(lion_cove, lion_cove, golden_cove, lunarlake), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, UNKNOWN, 0),
};

static const struct lpmu_intel_core arrowlake = {
	TABLES(lion_cove, lion_cove, golden_cove, arrowlake), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, UNKNOWN, 0),
};

static const struct lpmu_intel_core diamond_rapids = {
	TABLES(panther_cove, panther_cove, panther_cove, panther_cove), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, UNKNOWN, 0),
};

static const struct lpmu_intel_core novalake = {
	TABLES(panther_cove, panther_cove, panther_cove, coyote_cove), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_LAST,
	SINCE_GOLDEN_COVE(0x1, UNKNOWN, 0),
};

static const struct lpmu_intel_core bonnell = {
	.constraints	= bonnell_constraints,
	.caches		= &bonnell_caches,
};

static const struct lpmu_intel_core silvermont = {
	TABLES(silvermont, silvermont, silvermont, silvermont),
};

static const struct lpmu_intel_core knights_landing = {
	TABLES(knights_landing, knights_landing, silvermont, knights_landing),
};

static const struct lpmu_intel_core goldmont = {
	TABLES(goldmont, goldmont, goldmont, goldmont),
};

static const struct lpmu_intel_core goldmont_plus = {
	TABLES(goldmont, goldmont, goldmont_plus, goldmont_plus),
	.flags		= LPMU_INTEL_LBR,
};

static const struct lpmu_intel_core tremont = {
	TABLES(tremont, tremont, tremont, tremont),
	.unmask		= LPMU_UNMASK_LAST,
	.flags		= LPMU_INTEL_LBR,
	.pebs		= { 0x1 },
};

static const struct lpmu_intel_core gracemont = {
	TABLES(gracemont, gracemont, tremont, gracemont), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_BEFORE_START,
	SINCE_GRACEMONT(0x1, ATOM),
};

static const struct lpmu_intel_core crestmont = {
	TABLES(crestmont, crestmont, tremont, crestmont), REF_CYCLES_ALIAS,
	.unmask		= LPMU_UNMASK_BEFORE_START,
	SINCE_GRACEMONT(0x3, UNKNOWN),
};

static const struct lpmu_intel_core skymont = {
	TABLES(skymont, crestmont, tremont, skymont), TOPDOWN_ALIASES,
	.unmask		= LPMU_UNMASK_BEFORE_START,
	SINCE_GRACEMONT(0x3, UNKNOWN),
};

static const struct lpmu_intel_core darkmont = {
	TABLES(skymont, crestmont, tremont, darkmont), TOPDOWN_ALIASES,
	.unmask		= LPMU_UNMASK_BEFORE_START,
	SINCE_GRACEMONT(0x3, UNKNOWN),
};

static const struct lpmu_intel_core arctic_wolf = {
	TABLES(arctic_wolf, arctic_wolf, tremont, arctic_wolf), TOPDOWN_ALIASES,
	.unmask		= LPMU_UNMASK_BEFORE_START,
	SINCE_GRACEMONT(0x3, UNKNOWN),
};

/* Arrow Lake H has two kinds of Atom core; this is the older one. */
#define CRESTMONT_CORE_ID	(LPMU_INTEL_ATOM << 24 | 2)

/**
 * struct intel_product - CPU models that have the same cores
 * @name:	the built-in driver's name for its PMU
 * @family:	their family
 * @models:	their model numbers, up to a 0
 * @core:	the only type of core, or the Core type of a hybrid
 * @atom:	the Atom type of a hybrid
 * @low_power:	its second Atom type
 */
struct intel_product {
	const char *name;
	u8 family;
	u8 models[8];
	const struct lpmu_intel_core *core;
	const struct lpmu_intel_core *atom;
	const struct lpmu_intel_core *low_power;
};

static const struct intel_product products[] = {
	{ "core", 6, { 0x0e }, &yonah },
	{ "core2", 6, { 0x0f, 0x16, 0x17, 0x1d }, &core2 },
	{ "nehalem", 6, { 0x1a, 0x1e, 0x1f, 0x2e }, &nehalem },
	{ "westmere", 6, { 0x25, 0x2c, 0x2f }, &westmere },
	{ "sandybridge", 6, { 0x2a }, &sandybridge },
	{ "sandybridge", 6, { 0x2d }, &sandybridge_x },
	{ "ivybridge", 6, { 0x3a }, &ivybridge },
	{ "ivybridge", 6, { 0x3e }, &ivybridge_x },
	{ "haswell", 6, { 0x3c, 0x3f, 0x45, 0x46 }, &haswell },
	{ "broadwell", 6, { 0x3d, 0x47, 0x4f, 0x56 }, &broadwell },
	{ "skylake", 6, { 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, &skylake },
	{ "icelake", 6, { 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, &icelake },
	{ "icelake", 6, { 0x6a, 0x6c }, &icelake_x },
	{ "sapphire_rapids", 6, { 0x8f, 0xcf }, &sapphire_rapids },
	{ "granite_rapids", 6, { 0xad, 0xae }, &granite_rapids },
	{ "panthercove", 19, { 0x01 }, &diamond_rapids },

	{ "alderlake_hybrid", 6, { 0x97, 0x9a, 0xb7, 0xba, 0xbf }, &alderlake, &gracemont },
	{ "meteorlake_hybrid", 6, { 0xaa, 0xac, 0xb5 }, &meteorlake, &crestmont },
	{ "lunarlake_hybrid", 6, { 0xbd }, &lunarlake, &skymont },
	{ "arrowlake_hybrid", 6, { 0xc6 }, &arrowlake, &skymont },
	{ "arrowlake_h_hybrid", 6, { 0xc5 }, &arrowlake, &skymont, &crestmont },
	{ "pantherlake_hybrid", 6, { 0xcc, 0xd5, 0xe5 }, &lunarlake, &skymont },
	{ "novalake_hybrid", 18, { 0x01, 0x03 }, &novalake, &arctic_wolf },

	{ "bonnell", 6, { 0x1c, 0x26, 0x27, 0x35, 0x36 }, &bonnell },
	{ "silvermont", 6, { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75 }, &silvermont },
	{ "knights-landing", 6, { 0x57, 0x85 }, &knights_landing },
	{ "goldmont", 6, { 0x5c, 0x5f }, &goldmont },
	{ "goldmont_plus", 6, { 0x7a }, &goldmont_plus },
	{ "tremont", 6, { 0x86, 0x96, 0x9c }, &tremont },
	{ "gracemont", 6, { 0xbe }, &gracemont },
	{ "crestmont", 6, { 0xaf, 0xb6 }, &crestmont },
	{ "darkmont", 6, { 0xdd }, &darkmont },
};

static const struct intel_product *find_product(const struct lpmu_x86_cpu *cpu)
{
	const struct intel_product *product;
	const u8 *model;

	for (product = products; product < products + ARRAY_SIZE(products); product++) {
		for (model = product->models; *model; model++) {
			if (product->family == cpu->family && *model == cpu->model)
				return product;
		}
	}
	return NULL;
}

const struct lpmu_intel_core *lpmu_intel_find_core(const struct lpmu_x86_cpu *cpu, u32 core_id,
						   const char **name)
{
	const struct intel_product *product = find_product(cpu);

	*name = product ? product->name : "architectural";
	if (!product)
		return &unlisted;
	if (product->low_power && core_id == CRESTMONT_CORE_ID)
		return product->low_power;
	/* A hybrid model that is sold without Atom cores gives no type. */
	if (product->atom && core_id >> 24 == LPMU_INTEL_ATOM)
		return product->atom;
	return product->core;
}
