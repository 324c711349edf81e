/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between Intel's cores, beyond what CPUID enumerates. */
#ifndef EMU_PMU_INTEL_H
#define EMU_PMU_INTEL_H

#include "pmu.h"

#define MSR_OFFCORE_RSP0    0x1a6
#define MSR_OFFCORE_RSP1    0x1a7
#define MSR_LOAD_LATENCY    0x3f6
#define MSR_FRONTEND        0x3f7

#define SLOTS_COUNTER       (EMU_FIXED + 3)

/* The slots in which nothing retires go to one of three metrics. */
#define LOST_SLOTS          (EMU_SLOTS - EMU_RETIRING_SLOTS)
#define SET_FETCHES         ((SET_NEAR_TAKEN | SET_FAR) & ~SET_MISSES)
#define SET_STALLS          (SET_INSNS & ~SET_MISSES & ~SET_FETCHES)

/* In a selector, and for fixed counter @n in their control. */
#define SEL_ADAPTIVE        BIT_ULL(34)
#define FIXED_ADAPTIVE(n)   BIT_ULL(32 + 4 * (n))

/**
 * struct IntelCore - One microarchitecture.
 * @name: As in EmuConfig.events.
 * @events: Its event tables. The first match wins.
 * @extras: Its extra registers.
 * @shares_extras: SMT siblings have one set of them.
 * @leaks_to_sibling: Events 0xd0 to 0xd3 also count on the sibling.
 * @second_level: It has the second level of topdown metrics, and its PEBS
 *      records give an instruction's latency beside that of its access.
 * @core_type: In CPUID leaf 0x1a, if it is part of a hybrid CPU.
 * @more_counters: General counters beyond those that all core types have.
 * @more_fixed: Likewise, fixed counters.
 * @odd_cores: What every other core of a hybrid CPU is.
 */
typedef struct IntelCore {
    const char *name;
    const EmuEvent *events[7];
    uint32_t extras[4];
    bool shares_extras;
    bool leaks_to_sibling;
    bool second_level;
    uint8_t core_type;
    unsigned more_counters;
    unsigned more_fixed;
    const struct IntelCore *odd_cores;
} IntelCore;

static inline const IntelCore *core_of(EmuPmu *pmu)
{
    return pmu->model;
}

/** emu_intel_core() - The microarchitecture of this name, or NULL. */
const IntelCore *emu_intel_core(const char *name);

#endif
