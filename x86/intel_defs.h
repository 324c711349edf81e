/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Intel's architectural PMU. CPUID decides which registers there are; the
 * model only selects events, constraints and errata.
 */
#ifndef LAZYPMU_X86_INTEL_DEFS_H
#define LAZYPMU_X86_INTEL_DEFS_H

#include "x86.h"

#define LPMU_SEL_PIN		BIT_ULL(19)
#define LPMU_SEL_ANY		BIT_ULL(21)
#define LPMU_SEL_IN_TX		BIT_ULL(32)
#define LPMU_SEL_IN_TXCP	BIT_ULL(33)
#define LPMU_SEL_EQ		BIT_ULL(36)
#define LPMU_SEL_UMASK2		GENMASK_ULL(47, 40)

#define LPMU_INTEL_MAX_GENERAL	16
#define LPMU_INTEL_MAX_FIXED	8
#define LPMU_INTEL_FIXED_RDPMC	BIT(30)
#define LPMU_INTEL_FIXED_BITS	4	/* of FIXED_CTR_CTRL, for each counter */
#define LPMU_INTEL_FIXED_INT	BIT_ULL(3)
#define LPMU_INTEL_SLOTS	3	/* the fixed counter that counts them */

/* Core types, in the top byte of CPUID leaf 0x1a. */
#define LPMU_INTEL_ATOM		0x20
#define LPMU_INTEL_CORE		0x40

/* &lpmu_desc.features has a bit for each of these that the CPU has. */
enum lpmu_intel_arch_event {
	LPMU_ARCH_CYCLES,
	LPMU_ARCH_INSTRUCTIONS,
	LPMU_ARCH_REF_CYCLES,
	LPMU_ARCH_LLC_REFERENCES,
	LPMU_ARCH_LLC_MISSES,
	LPMU_ARCH_BRANCHES,
	LPMU_ARCH_MISPREDICTS,
	LPMU_ARCH_EVENTS
};

/**
 * struct lpmu_intel_constraint - the general counters that some events can use
 * @first:	the first event select of a range
 * @last:	the last
 * @umask_bits:	the bits of the unit mask that matter
 * @umask:	their value
 * @counters:	their mask; 0 ends a table
 *
 * Rows are sorted by @first, and the first that matches holds.
 * Without one, every counter will do.
 */
struct lpmu_intel_constraint {
	u8 first;
	u8 last;
	u8 umask_bits;
	u8 umask;
	u16 counters;
};

/**
 * struct lpmu_intel_extra_reg - a register that holds an event's config1
 * @name:	for reports
 * @addr:	its address
 * @term:	config1's name in the raw encoding
 * @term_bits:	the width of that term
 */
struct lpmu_intel_extra_reg {
	const char *name;
	u32 addr;
	const char *term;
	u64 term_bits;
};

/**
 * struct lpmu_intel_extra - an event that needs an extra register
 * @regs:	the register of each way; NULL ends a table
 * @way:	one or two ways to count it
 * @way.code:	the unit mask and event select, or 0 for no second way
 * @way.valid:	the bits that may be set in its register
 */
struct lpmu_intel_extra {
	const struct lpmu_intel_extra_reg *regs;
	struct {
		u16 code;
		u64 valid;
	} way[LPMU_MAX_OPTIONS];
};

/**
 * struct lpmu_intel_offcore - the cache events that go through an extra register
 * @ll:		config1 for the last level cache, as in &struct lpmu_x86_caches
 * @node:	likewise for the node's memory
 *
 * Their event is the first of &lpmu_intel_core.extras.
 */
struct lpmu_intel_offcore {
	u64 ll[LPMU_CACHE_COLUMNS];
	u64 node[LPMU_CACHE_COLUMNS];
};

/* Events 0xd0 to 0xd3 leak into the sibling's counter (BJ122, BV98, HSD29). */
#define LPMU_INTEL_SMT_LEAK		BIT(0)
/* Siblings share the extra registers. */
#define LPMU_INTEL_SMT_EXTRAS		BIT(1)
/* Beside Atom cores, CPUID leaf 0xa shows only the counters that both have. */
#define LPMU_INTEL_COMMON_SUBSET	BIT(2)
/* A counter may count wrongly until it is reset (AAK100, AAP53, BD53). */
#define LPMU_INTEL_NEEDS_RESET		BIT(3)
/* Nothing is known but what CPUID says. */
#define LPMU_INTEL_UNLISTED		BIT(4)
/* It has Skylake's last branch records. */
#define LPMU_INTEL_LBR			BIT(5)

/* How a core's precise records name the places where data is found. */
enum lpmu_intel_places {
	LPMU_PLACES_UNKNOWN,
	LPMU_PLACES_CLIENT,
	LPMU_PLACES_SERVER,
	LPMU_PLACES_ATOM,
};

/* A record has the latency of the instruction beside that of its access. */
#define LPMU_PEBS_TWO_LATENCIES		BIT(0)
/* With precise_ip=3, a period must not be short. */
#define LPMU_PEBS_LONG_PERIODS		BIT(1)
/* Counter 0 cannot sample instructions, and a record says what blocked a load. */
#define LPMU_PEBS_GOLDEN_COVE		BIT(2)
/* A load's source is right only while another event is counted too. */
#define LPMU_PEBS_NEEDS_HELPER		BIT(3)

/**
 * struct lpmu_intel_pebs - what differs between the cores that have adaptive PEBS
 * @distributing: the counters that serve precise_ip=3, other than that for instructions
 * @places:	an &enum lpmu_intel_places
 * @flags:	LPMU_PEBS_*
 */
struct lpmu_intel_pebs {
	u32 distributing;
	u8 places;
	u8 flags;
};

/**
 * struct lpmu_intel_core - a microarchitecture
 * @constraints: its restricted events, or NULL
 * @extras:	its events with an extra register, or NULL
 * @caches:	its cache events, or NULL
 * @offcore:	more of them, or NULL
 * @stalled_frontend: the raw config of that generic event, or 0
 * @stalled_backend: likewise
 * @mispredicts: stands in for the architectural event where CPUID denies it
 * @fixed_alias: by fixed counter, a general event that counts the same, other
 *		than the architectural ones for instructions and cycles
 * @min_period:	for every event, if an erratum sets one
 * @inst_all_period: the minimum period of INST_RETIRED.ALL, likewise
 * @inst_all_align: what its period must be a multiple of, likewise
 * @flags:	LPMU_INTEL_*
 * @unmask:	for &lpmu_desc.unmask; the built-in driver's choice
 * @metrics:	how many topdown metrics it has in a register
 * @pebs:	its precise sampling, if the CPU says that it has that
 */
struct lpmu_intel_core {
	const struct lpmu_intel_constraint *constraints;
	const struct lpmu_intel_extra *extras;
	const struct lpmu_x86_caches *caches;
	const struct lpmu_intel_offcore *offcore;
	u32 stalled_frontend;
	u32 stalled_backend;
	u16 mispredicts;
	u16 fixed_alias[LPMU_INTEL_MAX_FIXED];
	u16 min_period;
	u16 inst_all_period;
	u16 inst_all_align;
	u16 flags;
	u8 unmask;
	u8 metrics;
	struct lpmu_intel_pebs pebs;
};

/**
 * lpmu_intel_find_core() - look up a CPU's microarchitecture
 * @cpu:	the CPU
 * @core_id:	EAX of its CPUID leaf 0x1a
 * @name:	gets the name for &lpmu_desc.name
 *
 * Return: never NULL; an unknown CPU gets one with %LPMU_INTEL_UNLISTED.
 */
const struct lpmu_intel_core *lpmu_intel_find_core(const struct lpmu_x86_cpu *cpu, u32 core_id,
						   const char **name);

extern const struct lpmu_family lpmu_intel_family;

#endif /* LAZYPMU_X86_INTEL_DEFS_H */
