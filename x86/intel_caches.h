/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The generic cache events of Intel's cores, for intel_models.c alone. They are
 * the raw events that the built-in driver chooses, so that counts compare.
 */
#ifndef LAZYPMU_X86_INTEL_CACHES_H
#define LAZYPMU_X86_INTEL_CACHES_H

#include "intel_defs.h"

static const struct lpmu_x86_caches core2_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x0f40, 0x0140, 0x0f41, 0x0141, 0x104e },
	[LPMU_CACHE(L1I)]	= { 0x0080, 0x0081, LPMU_NO_STORES },
	[LPMU_CACHE(LL)]	= { 0x4f29, 0x4129, 0x4f2a, 0x412a },
	[LPMU_CACHE(DTLB)]	= { 0x0f40, 0x0208, 0x0f41, 0x0808 },
	[LPMU_CACHE(ITLB)]	= { 0x00c0, 0x1282, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_x86_caches nehalem_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x010b, 0x0151, 0x020b, 0x0251, 0x014e, 0x024e },
	[LPMU_CACHE(L1I)]	= { 0x0380, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x0f40, 0x0108, 0x0f41, 0x010c },
	[LPMU_CACHE(ITLB)]	= { 0x01c0, 0x20c8, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x03e8, LPMU_LOADS_ONLY },
} };

static const struct lpmu_x86_caches westmere_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x010b, 0x0151, 0x020b, 0x0251, 0x014e, 0x024e },
	[LPMU_CACHE(L1I)]	= { 0x0380, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x010b, 0x0108, 0x020b, 0x010c },
	[LPMU_CACHE(ITLB)]	= { 0x01c0, 0x0185, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x03e8, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore nehalem_offcore = {
	.ll	= { 0xf701, 0xf001, 0xf70a, 0xf00a, 0xf730, 0xf030 },
	.node	= { 0x7001, 0x2001, 0x700a, 0x200a, 0x7030, 0x2030 },
};

static const struct lpmu_x86_caches sandybridge_caches = { {
	[LPMU_CACHE(L1D)]	= { 0xf1d0, 0x0151, 0xf2d0, 0x0851, 0, 0x024e },
	[LPMU_CACHE(L1I)]	= { 0, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0108, 0x82d0, 0x0149 },
	[LPMU_CACHE(ITLB)]	= { 0x1085, 0x0185, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_x86_caches ivybridge_caches = { {
	[LPMU_CACHE(L1D)]	= { 0xf1d0, 0x0151, 0xf2d0, 0x0851, 0, 0x024e },
	[LPMU_CACHE(L1I)]	= { 0, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x8108, 0x82d0, 0x0149 },
	[LPMU_CACHE(ITLB)]	= { 0x1085, 0x0185, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore sandybridge_offcore = {
	.ll	= { 0x10081, 0x3fffc00081, 0x10102, 0x3fffc00102, 0x10030, 0x3fffc00030 },
	.node	= { 0x1fffc00081, 0x1fff800081, 0x1fffc00102, 0x1fff800102,
		    0x1fffc00030, 0x1fff800030 },
};

static const struct lpmu_x86_caches haswell_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0x0151, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0108, 0x82d0, 0x0149 },
	[LPMU_CACHE(ITLB)]	= { 0x6085, 0x0185, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore haswell_offcore = {
	.ll	= { 0x10001, 0x3fb8400001, 0x10002, 0x3fb8400002 },
	.node	= { 0x1f80400001, 0x1fb8000001, 0x1f80400002, 0x1fb8000002 },
};

static const struct lpmu_intel_offcore broadwell_offcore = {
	.ll	= { 0x10001, 0x1fbc000001, 0x10002, 0x1fbc000002 },
	.node	= { 0x1f84000001, 0x1fb8000001, 0x1f84000002, 0x1fb8000002 },
};

static const struct lpmu_x86_caches skylake_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0x0151, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0, 0x0283, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0e08, 0x82d0, 0x0e49 },
	[LPMU_CACHE(ITLB)]	= { 0x2085, 0x0e85, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore skylake_offcore = {
	.ll	= { 0x3fc0010001, 0x3ffc020001, 0x3fc0010002, 0x3ffc020002 },
	.node	= { 0x1fc4000001, 0x1ff8000001, 0x1fc4000002, 0x1ff8000002 },
};

static const struct lpmu_x86_caches icelake_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0x0151, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0, 0x0283, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0e08, 0x82d0, 0x0e49 },
	[LPMU_CACHE(ITLB)]	= { LPMU_NEVER, 0x0e85, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore icelake_x_offcore = {
	.ll	= { 0x10001, 0x3fbfc00001, 0x3f3ffc0002, 0x3f3fc00002 },
	.node	= { 0x104000001, 0x730000001, 0x104000002, 0x730000002 },
};

static const struct lpmu_x86_caches golden_cove_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0xe124, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0, 0xe424, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0e12, 0x82d0, 0x0e13 },
	[LPMU_CACHE(ITLB)]	= { LPMU_NEVER, 0x0e11, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x04c4, 0x04c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore sapphire_rapids_offcore = {
	.ll	= { 0x10001, 0x3fbfc00001, 0x3f3ffc0002, 0x3f3fc00002 },
	.node	= { 0x104000001, 0x730000001 },
};

static const struct lpmu_intel_offcore alderlake_offcore = {
	.ll	= { 0x10001, 0x3fbfc00001, 0x10002, 0x3fbfc00002 },
};

static const struct lpmu_intel_offcore lunarlake_offcore = {
	.ll	= { 0x10001, 0x9e7fa000001, 0x10002, 0x9e7fa000002 },
};

static const struct lpmu_intel_offcore arrowlake_offcore = {
	.ll	= { 0x10001, 0xfe7f8000001, 0x10002, 0xfe7f8000002 },
};

static const struct lpmu_x86_caches panther_cove_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0xe124, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0, 0xe424, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0e12, 0x82d0, 0x0e13 },
	[LPMU_CACHE(ITLB)]	= { LPMU_NEVER, 0x0e11, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x04c4, 0x04c5, LPMU_LOADS_ONLY },
	[LPMU_CACHE(NODE)]	= { LPMU_NEVER, LPMU_NEVER },
} };

static const struct lpmu_intel_offcore panther_cove_offcore = {
	.ll	= { 0x4000000000000001, 0xfffff000000001, 0x4000000000000002, 0xfffff000000002 },
};

static const struct lpmu_intel_offcore coyote_cove_offcore = {
	.ll	= { 0x4000000000000001, 0xff03f000000001, 0x4000000000000002, 0xff03f000000002 },
};

static const struct lpmu_x86_caches bonnell_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x2140, 0, 0x2240 },
	[LPMU_CACHE(L1I)]	= { 0x0380, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(LL)]	= { 0x4f29, 0x4129, 0x4f2a, 0x412a },
	[LPMU_CACHE(DTLB)]	= { 0x2140, 0x0508, 0x2240, 0x0608 },
	[LPMU_CACHE(ITLB)]	= { 0x00c0, 0x0282, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_x86_caches silvermont_caches = { {
	[LPMU_CACHE(L1D)]	= { 0, 0x0104 },
	[LPMU_CACHE(L1I)]	= { 0x0380, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0, 0x0804 },
	[LPMU_CACHE(ITLB)]	= { 0x00c0, 0x40205, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore silvermont_offcore = {
	.ll	= { 0x10001, 0, 0x10002, 0x3680000002, 0x10030, 0x3680000030 },
};

static const struct lpmu_intel_offcore knights_landing_offcore = {
	.ll	= { 0x10001, 0, 0x10002, 0x3f81f80002, 0x10030, 0x3f81f80030 },
};

static const struct lpmu_x86_caches goldmont_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0x0380, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0, 0x82d0 },
	[LPMU_CACHE(ITLB)]	= { 0x00c0, 0x0481, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore goldmont_offcore = {
	.ll	= { 0x10001, 0x3600000001, 0x10002, 0x3600000002, 0x10030, 0x3600000030 },
};

static const struct lpmu_x86_caches goldmont_plus_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0x0380, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0e08, 0x82d0, 0x0e49 },
	[LPMU_CACHE(ITLB)]	= { 0x00c0, 0x0481, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore goldmont_plus_offcore = {
	.ll	= { 0x10001, 0x3600000001, 0x10002, 0x3600000002 },
};

static const struct lpmu_x86_caches tremont_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x81d0, 0, 0x82d0 },
	[LPMU_CACHE(L1I)]	= { 0x0380, 0x0280, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0x81d0, 0x0e08, 0x82d0, 0x0e49 },
	[LPMU_CACHE(ITLB)]	= { LPMU_NEVER, 0x0481, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c4, 0x00c5, LPMU_LOADS_ONLY },
} };

static const struct lpmu_intel_offcore tremont_offcore = {
	.ll	= { 0x10001, 0x3f04000001, 0x10002, 0x3f04000002 },
};

static const struct lpmu_intel_offcore gracemont_offcore = {
	.ll	= { 0x10001, 0x3f84400001, 0x10002, 0x3f84400002 },
};

static const struct lpmu_intel_offcore crestmont_offcore = {
	.ll	= { 0x10001, 0x3fbfc00001, 0x10002, 0x3fbfc00002 },
};

static const struct lpmu_intel_offcore skymont_offcore = {
	.ll	= { 0x10001, 0x13fbfc00001, 0x10002, 0x13fbfc00002 },
};

static const struct lpmu_intel_offcore darkmont_offcore = {
	.ll	= { 0x10001, 0x33fbfc00001, 0x10002, 0x33fbfc00002 },
};

static const struct lpmu_intel_offcore arctic_wolf_offcore = {
	.ll	= { 0x4000000000000009, 0xff03f000000009, 0x400000000000000a, 0xff03f00000000a },
};

#endif /* LAZYPMU_X86_INTEL_CACHES_H */
