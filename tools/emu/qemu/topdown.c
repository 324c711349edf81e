/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * PERF_METRICS. Each of its bytes is the share of the slots that one metric has
 * had, in 255ths, since the register was last written.
 */
#include "qemu/osdep.h"
#include "intel.h"

#define WHOLE           255
#define FIRST_LEVEL     4

/* For each metric, the instructions that add to it, and how many slots each. */
static const struct {
    unsigned classes, slots;
} metrics[] = {
    { SET_INSNS, EMU_RETIRING_SLOTS },
    { SET_MISSES, LOST_SLOTS },                             /* speculation */
    { SET_FETCHES, LOST_SLOTS },                            /* front end */
    { SET_STALLS, LOST_SLOTS },                             /* back end */
    { SET_FAR, EMU_RETIRING_SLOTS },                        /* heavy ones */
    { SET_MISSES, LOST_SLOTS },                             /* mispredicts */
    { SET_FETCHES, LOST_SLOTS / 2 },                        /* fetch latency */
    { BIT(CLASS_PLAIN), LOST_SLOTS / 2 },                   /* memory bound */
};

static unsigned nr_metrics(EmuPmu *pmu)
{
    return core_of(pmu)->second_level ? ARRAY_SIZE(metrics) : FIRST_LEVEL;
}

/* The shares are of the slots that the counter holds, so that comes first. */
static void written(EmuPmu *pmu)
{
    EmuBank *bank = pmu->bank;

    for (unsigned n = 0; n < nr_metrics(pmu); n++) {
        bank->metric_slots[n] = bank->counter[SLOTS_COUNTER] *
                                extract64(bank->metrics, 8 * n, 8) / WHOLE;
    }
}

void emu_topdown_create(EmuPmu *pmu)
{
    emu_add_reg(pmu, MSR_PERF_METRICS, (EmuReg) {
        .value = &pmu->bank->metrics,
        .valid = emu_bits(8 * nr_metrics(pmu)),
        .junk = UINT32_MAX,
        .written = written,
    });
}

void emu_topdown_retired(EmuPmu *pmu, EmuMode mode, const uint64_t *insns)
{
    EmuBank *bank = pmu->bank;
    uint64_t all = 0;

    if (!(pmu->running & BIT_ULL(SLOTS_COUNTER)) ||
        !(pmu->rate[SLOTS_COUNTER].modes & BIT(mode))) {
        return;
    }
    for (unsigned n = 0; n < nr_metrics(pmu); n++) {
        bank->metric_slots[n] += emu_sum(insns, metrics[n].classes) *
                                 metrics[n].slots;
        all += n < FIRST_LEVEL ? bank->metric_slots[n] : 0;
    }
    for (unsigned n = 0; all && n < nr_metrics(pmu); n++) {
        uint64_t share = ((__uint128_t)bank->metric_slots[n] * WHOLE +
                          all / 2) / all;

        bank->metrics = deposit64(bank->metrics, 8 * n, 8, share);
    }
}
