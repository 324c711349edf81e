/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Last branch records. Skylake's are a ring with a register that names the
 * newest entry. In AMD's LbrExtV2 the newest is entry 0, and the others move.
 */
#include "qemu/osdep.h"
#include "pmu.h"

#define MSR_INTEL_SELECT    0x1c8
#define MSR_INTEL_TOP       0x1c9
#define MSR_INTEL_FROM0     0x680
#define MSR_INTEL_TO0       0x6c0
#define MSR_INTEL_INFO0     0xdc0
#define MSR_AMD_SELECT      0xc000010e
#define MSR_AMD_CTRL        0xc000010f
#define MSR_AMD_FROM0       0xc0010300

#define DEBUG_LBR           BIT_ULL(0)
#define DEBUG_FREEZE        BIT_ULL(11)
#define AMD_CTRL_LBR        BIT_ULL(6)

/* Each of the filter's bits suppresses some branches, but for the last. */
#define NO_KERNEL           BIT(0)
#define NO_USER             BIT(1)
#define FIRST_KIND_BIT      2
#define CALL_STACK          BIT(9)

#define MISPREDICTED        BIT_ULL(63)
#define AMD_VALID           BIT_ULL(63)
#define AMD_ADDRESS_BITS    61

static const unsigned kinds[] = {
    SET_COND, BIT(CLASS_CALL), SET_IND_CALLS, SET_RETURNS,
    SET_INDIRECT & ~SET_IND_CALLS, BIT(CLASS_JUMP), SET_FAR,
};

static bool is_amd(EmuPmu *pmu)
{
    return pmu->family == &emu_amd;
}

static void add_register(EmuPmu *pmu, uint32_t msr, uint64_t *value,
                         uint64_t valid, uint64_t junk)
{
    emu_add_reg(pmu, msr, (EmuReg) {
        .value = value,
        .valid = valid,
        .junk = junk,
    });
}

static void add_entry(EmuPmu *pmu, uint32_t msr, uint64_t *value)
{
    add_register(pmu, msr, value, UINT64_MAX, UINT32_MAX);
}

void emu_lbr_create(EmuPmu *pmu)
{
    EmuBank *bank = pmu->bank;

    if (is_amd(pmu)) {
        add_register(pmu, MSR_AMD_SELECT, &bank->lbr_select, CALL_STACK - 1,
                     CALL_STACK - 1);
        add_register(pmu, MSR_AMD_CTRL, &bank->lbr_ctrl, AMD_CTRL_LBR, 0);
        add_register(pmu, MSR_DEBUG_CTRL, &bank->debug_ctrl, UINT16_MAX, 0);
        for (unsigned n = 0; n < EMU_AMD_LBR_DEPTH; n++) {
            add_entry(pmu, MSR_AMD_FROM0 + 2 * n, &bank->lbr[n].from);
            add_entry(pmu, MSR_AMD_FROM0 + 2 * n + 1, &bank->lbr[n].to);
        }
        return;
    }
    add_register(pmu, MSR_INTEL_SELECT, &bank->lbr_select, 2 * CALL_STACK - 1,
                 CALL_STACK - 1);
    add_register(pmu, MSR_INTEL_TOP, &bank->lbr_top, EMU_MAX_LBR - 1,
                 EMU_MAX_LBR - 1);
    for (unsigned n = 0; n < EMU_MAX_LBR; n++) {
        add_entry(pmu, MSR_INTEL_FROM0 + n, &bank->lbr[n].from);
        add_entry(pmu, MSR_INTEL_TO0 + n, &bank->lbr[n].to);
        add_entry(pmu, MSR_INTEL_INFO0 + n, &bank->lbr[n].info);
    }
}

static bool is_on(EmuPmu *pmu)
{
    return emu_config->lbr && (is_amd(pmu) ? pmu->bank->lbr_ctrl & AMD_CTRL_LBR
                                           : pmu->bank->debug_ctrl & DEBUG_LBR);
}

unsigned emu_lbr_modes(EmuPmu *pmu)
{
    uint64_t select = pmu->bank->lbr_select;

    if (!is_on(pmu)) {
        return 0;
    }
    return (select & NO_KERNEL ? 0 : MODES_KERNEL) |
           (select & NO_USER ? 0 : MODES_USER);
}

/* Before version 4, Intel's freeze simply switches the recording off. */
void emu_lbr_freeze(EmuPmu *pmu)
{
    EmuBank *bank = pmu->bank;

    if (!is_on(pmu) || !(bank->debug_ctrl & DEBUG_FREEZE)) {
        return;
    }
    if (is_amd(pmu) || emu_config->version >= 4) {
        bank->global_status |= STATUS_LBR_FROZEN;
    } else {
        bank->debug_ctrl &= ~DEBUG_LBR;
    }
}

/* The privilege level that matters is the one at which the branch ends. */
static bool passes_filter(EmuPmu *pmu, const EmuStep *step)
{
    uint64_t select = pmu->bank->lbr_select;
    unsigned kind;

    emu_for_each_bit(kind, extract64(select, FIRST_KIND_BIT,
                                     ARRAY_SIZE(kinds))) {
        if (step->tallies & kinds[kind]) {
            return false;
        }
    }
    return !(select & (pmu->env->hflags & HF_CPL_MASK ? NO_USER : NO_KERNEL));
}

static void push_amd(EmuBank *bank, const EmuStep *step, uint64_t missed)
{
    memmove(&bank->lbr[1], &bank->lbr[0],
            (EMU_AMD_LBR_DEPTH - 1) * sizeof(bank->lbr[0]));
    bank->lbr[0].from = (step->from & ~MISPREDICTED) | missed;
    bank->lbr[0].to = (step->to & emu_bits(AMD_ADDRESS_BITS)) | AMD_VALID;
}

static void push_intel(EmuPmu *pmu, const EmuStep *step, uint64_t missed)
{
    EmuBank *bank = pmu->bank;
    uint64_t now = emu_retired(pmu) * EMU_CYCLES;
    unsigned top = bank->lbr_top = (bank->lbr_top + 1) % EMU_MAX_LBR;

    bank->lbr[top].from = step->from;
    bank->lbr[top].to = step->to;
    bank->lbr[top].info = missed | MIN(now - bank->lbr_clock, UINT16_MAX);
    bank->lbr_clock = now;
}

static void pop(EmuBank *bank)
{
    memset(&bank->lbr[bank->lbr_top], 0, sizeof(bank->lbr[0]));
    bank->lbr_top = (bank->lbr_top - 1) % EMU_MAX_LBR;
}

void emu_lbr_record(EmuPmu *pmu, const EmuStep *step)
{
    uint64_t missed = step->tallies & SET_MISSES ? MISPREDICTED : 0;
    EmuBank *bank = pmu->bank;

    if (!is_on(pmu) || (bank->global_status & STATUS_LBR_FROZEN) ||
        !passes_filter(pmu, step)) {
        return;
    }
    if (is_amd(pmu)) {
        push_amd(bank, step, missed);
    } else if ((bank->lbr_select & CALL_STACK) &&
               (step->tallies & SET_RETURNS)) {
        pop(bank);
    } else {
        push_intel(pmu, step, missed);
    }
}
