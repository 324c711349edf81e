/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Two levels of data cache for each CPU, which go by linear addresses and drop
 * the line that was used least recently.
 */
#include "qemu/osdep.h"
#include "pmu.h"

#define WAYS        8
#define L1_LINE     64
/* The last level fetches lines in pairs. */
#define LLC_LINE    128

typedef struct EmuCaches {
    uint64_t l1[EMU_L1_BYTES / L1_LINE / WAYS][WAYS];
    uint64_t llc[EMU_LLC_BYTES / LLC_LINE / WAYS][WAYS];
} EmuCaches;

static const unsigned latencies[] = {
    EMU_L1_LATENCY, EMU_LLC_LATENCY, EMU_RAM_LATENCY,
};

/* Moves @line to the front of its set. Returns whether it was in the set. */
static bool touch(uint64_t (*sets)[WAYS], size_t nr_sets, uint64_t line)
{
    uint64_t *set = sets[line % nr_sets];
    unsigned way = 0;
    bool hit;

    while (way < WAYS - 1 && set[way] != line) {
        way++;
    }
    hit = set[way] == line;
    memmove(set + 1, set, way * sizeof(*set));
    set[0] = line;
    return hit;
}

unsigned emu_cache_access(EmuPmu *pmu, uint64_t address)
{
    EmuCaches *caches = pmu->caches ?: (pmu->caches = g_new0(EmuCaches, 1));

    if (touch(caches->l1, ARRAY_SIZE(caches->l1), address / L1_LINE)) {
        return 0;
    }
    return 2 - touch(caches->llc, ARRAY_SIZE(caches->llc), address / LLC_LINE);
}

static unsigned accesses_at(unsigned level)
{
    return BIT(LOAD_L1 + level) | BIT(STORE_L1 + level);
}

unsigned emu_latency(unsigned tallies)
{
    unsigned cycles = 0;

    for (unsigned level = 0; level < ARRAY_SIZE(latencies); level++) {
        cycles = tallies & accesses_at(level) ? latencies[level] : cycles;
    }
    return cycles;
}

unsigned emu_slower_than(unsigned cycles)
{
    unsigned tallies = 0;

    for (unsigned level = 0; level < ARRAY_SIZE(latencies); level++) {
        tallies |= latencies[level] > cycles ? accesses_at(level) : 0;
    }
    return tallies;
}
