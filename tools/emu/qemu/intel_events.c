/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of Intel's cores. */
#include "qemu/osdep.h"
#include "intel.h"

#define STAND_IN(code, mask)    { code, SET_BRANCHES, .counters = mask }
#define MISS(code, mask)        { code, SET_BRANCHES, 1, .counters = mask }
#define EXTRA(code, msr, mask)  { code, SET_BRANCHES, 0, mask, msr }

/* An Atom core has five slots in a cycle. */
#define ATOM_LOST_SLOTS         (5 * EMU_CYCLES - EMU_RETIRING_SLOTS)

static const EmuEvent architectural[] = {
    { 0x003c, SET_INSNS, EMU_CYCLES },
    { 0x00c0, SET_INSNS, 1 },
    REF_CYCLES(0x013c),
    { 0x4f2e, SET_LLC_REFS, 1 },
    { 0x412e, SET_LLC_MISSES, 1 },
    { 0x00c4, SET_BRANCHES, 1 },
    { 0x00c5, SET_MISSES, 1 },
    { 0x01a4, SET_INSNS, EMU_SLOTS },
    { }
};

static const EmuEvent branches[] = {
    { 0x01c4, SET_COND, 1 },
    { 0x02c4, SET_CALLS, 1 },
    { 0x04c4, SET_BRANCHES, 1 },
    { 0x08c4, SET_RETURNS, 1 },
    { 0x10c4, SET_NOT_TAKEN, 1 },
    { 0x11c4, SET_COND, 1 },
    { 0x20c4, SET_NEAR_TAKEN, 1 },
    { 0x40c4, SET_FAR, 1 },
    { 0x04c5, SET_MISSES, 1 },
    { }
};

/* Since Ice Lake, unit mask 1 is the taken half of the conditional branches. */
static const EmuEvent newer_branches[] = {
    { 0x01c4, SET_COND_TAKEN, 1 },
    { 0x80c4, SET_INDIRECT, 1 },
    { }
};

static const EmuEvent nehalem[] = {
    EXTRA(0x01b7, MSR_OFFCORE_RSP0, 0),
    EXTRA(0x100b, MSR_LOAD_LATENCY, 0),
    { 0x01c0, SET_INSNS, 1 },
    STAND_IN(0x010b, 0),
    STAND_IN(0x020b, 0),
    STAND_IN(0x0380, 0),
    MISS(0x0108, 0),
    MISS(0x010c, 0),
    MISS(0x0280, 0),
    MISS(0x03e8, 0),
    MISS(0x20c8, 0),
    MISS(0x51 | ANY_UMASK, 0x3),
    STAND_IN(0x40 | ANY_UMASK, 0x3),
    STAND_IN(0x41 | ANY_UMASK, 0x3),
    STAND_IN(0x42 | ANY_UMASK, 0x3),
    STAND_IN(0x43 | ANY_UMASK, 0x3),
    STAND_IN(0x4e | ANY_UMASK, 0x3),
    STAND_IN(0x63 | ANY_UMASK, 0x3),
    { }
};

/* Haswell and its successors keep these on the first four counters. */
static const EmuEvent memory[] = {
    STAND_IN(0xd0 | ANY_UMASK, 0xf),
    STAND_IN(0xd1 | ANY_UMASK, 0xf),
    STAND_IN(0xd2 | ANY_UMASK, 0xf),
    STAND_IN(0xd3 | ANY_UMASK, 0xf),
    MISS(0x0151, 0xf),
    STAND_IN(0x03 | ANY_UMASK, 0xf),
    STAND_IN(0x24 | ANY_UMASK, 0xf),
    STAND_IN(0x48 | ANY_UMASK, 0xf),
    STAND_IN(0x51 | ANY_UMASK, 0xf),
    { }
};

/* On the cores with PEBS these count what they say, so records have data. */
static const EmuEvent accesses[] = {
    { 0x81d0, SET_LOADS, 1, 0xf },
    { 0x82d0, SET_STORES, 1, 0xf },
    { 0x01cd, SET_LOADS, 1, 0, MSR_LOAD_LATENCY },
    { 0x0151, SET_LLC_REFS, 1, 0xf },
    { }
};

static const EmuEvent haswell[] = {
    EXTRA(0x01b7, MSR_OFFCORE_RSP0, 0),
    EXTRA(0x01bb, MSR_OFFCORE_RSP1, 0),
    EXTRA(0x01cd, MSR_LOAD_LATENCY, 0x8),
    { 0x01c0, SET_INSNS, 1, 0x2 },
    STAND_IN(0x0148, 0x4),
    STAND_IN(0x6085, 0),
    MISS(0x0108, 0),
    MISS(0x0149, 0),
    MISS(0x0185, 0),
    MISS(0x0280, 0),
    { }
};

/* Skylake has only four counters, so there 0xf restricts nothing. */
static const EmuEvent skylake[] = {
    EXTRA(0x01b7, MSR_OFFCORE_RSP0, 0xf),
    EXTRA(0x01bb, MSR_OFFCORE_RSP1, 0xf),
    EXTRA(0x01cd, MSR_LOAD_LATENCY, 0),
    EXTRA(0x01c6, MSR_FRONTEND, 0),
    { 0x01c0, SET_INSNS, 1, 0x2 },
    MISS(0x0283, 0xf),
    MISS(0x0e08, 0xf),
    MISS(0x0e49, 0xf),
    MISS(0x0e85, 0xf),
    STAND_IN(0x08 | ANY_UMASK, 0xf),
    STAND_IN(0x49 | ANY_UMASK, 0xf),
    STAND_IN(0x60 | ANY_UMASK, 0xf),
    STAND_IN(0x79 | ANY_UMASK, 0xf),
    STAND_IN(0x80 | ANY_UMASK, 0xf),
    STAND_IN(0x83 | ANY_UMASK, 0xf),
    STAND_IN(0x85 | ANY_UMASK, 0xf),
    { }
};

static const EmuEvent golden_cove[] = {
    EXTRA(0x012a, MSR_OFFCORE_RSP0, 0xf),
    EXTRA(0x012b, MSR_OFFCORE_RSP1, 0xf),
    { 0x01cd, SET_LOADS, 1, 0xfe, MSR_LOAD_LATENCY },
    { 0x02cd, SET_STORES, 1, 0x1 },
    EXTRA(0x01c6, MSR_FRONTEND, 0),
    { 0xe124, SET_LLC_REFS & SET_LOADS, 1, 0xf },
    MISS(0xe424, 0xf),
    MISS(0x11 | ANY_UMASK, 0xf),
    MISS(0x12 | ANY_UMASK, 0xf),
    MISS(0x13 | ANY_UMASK, 0xf),
    { 0x02c2, SET_INSNS, EMU_RETIRING_SLOTS },
    { 0x04a4, SET_MISSES, LOST_SLOTS, 0x1 },
    { 0x019c, SET_FETCHES, LOST_SLOTS },
    { 0x02a4, SET_STALLS, LOST_SLOTS },
    STAND_IN(0x08a4, 0x1),
    { }
};

static const EmuEvent gracemont[] = {
    EXTRA(0x01b7, MSR_OFFCORE_RSP0, 0),
    EXTRA(0x02b7, MSR_OFFCORE_RSP1, 0),
    { 0x7ec4, SET_COND, 1 },
    { 0xbfc4, SET_FAR, 1 },
    { 0xc0c4, SET_NEAR_TAKEN, 1 },
    { 0xf7c4, SET_RETURNS, 1 },
    { 0xf9c4, SET_CALLS, 1 },
    { 0xfec4, SET_COND_TAKEN, 1 },
    STAND_IN(0x0380, 0),
    { 0x05d0, SET_LOADS, 1, 0x3, MSR_LOAD_LATENCY },
    { 0x06d0, SET_STORES, 1 },
    { 0x00c2, SET_INSNS, EMU_RETIRING_SLOTS },
    { 0x0073, SET_MISSES, ATOM_LOST_SLOTS },
    { 0x0071, SET_FETCHES, ATOM_LOST_SLOTS },
    { 0x0074, SET_STALLS, ATOM_LOST_SLOTS },
    { 0x81d0, SET_LOADS, 1 },
    { 0x82d0, SET_STORES, 1 },
    MISS(0x0280, 0),
    MISS(0x0481, 0),
    MISS(0x0e08, 0),
    MISS(0x0e49, 0),
    { }
};

#define ALL_EXTRAS \
    { MSR_OFFCORE_RSP0, MSR_OFFCORE_RSP1, MSR_LOAD_LATENCY, MSR_FRONTEND }

static const IntelCore atom = {
    .events = { architectural, gracemont },
    .extras = { MSR_OFFCORE_RSP0, MSR_OFFCORE_RSP1, MSR_LOAD_LATENCY },
    .core_type = 0x20,
};

static const IntelCore cores[] = {
    {
        .name = "v1",
        .events = { architectural, branches },
    }, {
        .name = "nehalem",
        .events = { architectural, branches, nehalem },
        .extras = { MSR_OFFCORE_RSP0, MSR_LOAD_LATENCY },
        .shares_extras = true,
    }, {
        .name = "haswell",
        .events = { architectural, branches, haswell, memory },
        .extras = { MSR_OFFCORE_RSP0, MSR_OFFCORE_RSP1, MSR_LOAD_LATENCY },
        .leaks_to_sibling = true,
    }, {
        .name = "skylake",
        .events = { architectural, branches, skylake, memory },
        .extras = ALL_EXTRAS,
    }, {
        .name = "icelake",
        .events = { architectural, newer_branches, branches, accesses, skylake,
                    memory },
        .extras = ALL_EXTRAS,
    }, {
        .name = "golden_cove",
        .events = { architectural, newer_branches, branches, golden_cove,
                    accesses, memory },
        .extras = ALL_EXTRAS,
        .second_level = true,
    }, {
        .name = "v6",
        .events = { architectural, newer_branches, branches },
    }, {
        .name = "hybrid",
        .events = { architectural, newer_branches, branches, golden_cove,
                    accesses, memory },
        .extras = ALL_EXTRAS,
        .second_level = true,
        .core_type = 0x40,
        .more_counters = 2,
        .more_fixed = 1,
        .odd_cores = &atom,
    },
};

const IntelCore *emu_intel_core(const char *name)
{
    for (int i = 0; i < ARRAY_SIZE(cores); i++) {
        if (!g_strcmp0(cores[i].name, name)) {
            return &cores[i];
        }
    }
    return NULL;
}
