/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Single instructions. Tallies are enough for most counters, but the caches,
 * the last branch records and PEBS need addresses. While one of them is in use,
 * QEMU runs other translations of the same code, which report to this file.
 */
#include "qemu/osdep.h"
#include "pmu.h"
#include "exec/helper-proto.h"

/* Returns the tallies. What an instruction stores over its load is in L1. */
static unsigned tally_operand(EmuPmu *pmu, EmuMode mode, uint64_t access,
                              uint64_t address)
{
    unsigned level = emu_cache_access(pmu, address), tallies = 0, tally;

    if (access & STEP_LOADS) {
        tallies |= BIT(LOAD_L1 + level);
        level = 0;
    }
    if (access & STEP_STORES) {
        tallies |= BIT(STORE_L1 + level);
    }
    emu_for_each_bit(tally, tallies) {
        pmu->tally[mode].retired[tally]++;
    }
    return tallies;
}

void helper_pmu_step(CPUX86State *env, uint32_t mode, uint64_t what,
                     target_ulong from, target_ulong to, target_ulong operand)
{
    EmuStep step = { BIT((uint8_t)what), from, to, operand };
    EmuPmu *pmu = env->emu_pmu;

    if (what & (STEP_LOADS | STEP_STORES)) {
        step.tallies |= tally_operand(pmu, mode, what, operand);
    }
    /* INT has not left yet, and emu_pmu_diverted() records it when it does. */
    if ((step.tallies & SET_NEAR_TAKEN) ||
        ((step.tallies & SET_FAR) && to == env->eip)) {
        emu_lbr_record(pmu, &step);
    }
    if (step.tallies & pmu->pebs.tallies) {
        emu_begin(pmu);
        if (pmu->pebs.due) {
            emu_pebs_record(pmu, &step);
        }
        emu_end(pmu);
    }
}

void emu_pmu_diverted(CPUX86State *env, uint64_t from)
{
    emu_lbr_record(env->emu_pmu, &(EmuStep) { SET_FAR, from, env->eip });
}
