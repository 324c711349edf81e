/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Intel Branch Monitoring. Documentation/branch-monitoring.rst lists what is
 * assumed here.
 */
#include "qemu/osdep.h"
#include "pmu.h"
#include "hw/registerfields.h"

#define MSR_CTRL        0x350
#define MSR_STATUS      0x351
#define MSR_CONFIG0     0x354
#define NR_COUNTERS     2

FIELD(CTRL, ENABLE, 0, 1)
FIELD(CTRL, INTERRUPT, 1, 1)
FIELD(CTRL, FREEZE_LBR, 2, 1)
FIELD(CTRL, WINDOW_SIZE, 8, 10)
FIELD(CTRL, WINDOW_UNIT, 24, 2)
FIELD(CTRL, AND_MODE, 26, 1)
#define CTRL_VALID      0x0703ff0fULL

FIELD(STATUS, SIGNALLED, 0, 1)
FIELD(STATUS, HIT, 8, NR_COUNTERS)
FIELD(STATUS, WINDOW, 16, 10)
FIELD(STATUS, COUNTS, 32, 8 * NR_COUNTERS)
#define STATUS_VALID    0xffff03ff0303ULL

FIELD(CONFIG, ENABLE, 0, 1)
FIELD(CONFIG, EVENT, 1, 7)
FIELD(CONFIG, THRESHOLD, 8, 7)
FIELD(CONFIG, CONSECUTIVE, 15, 1)
#define CONFIG_VALID    0xffffULL

/**
 * struct BmEvent - How an event's count moves with each class of instruction.
 * @up: Adds one.
 * @down: Subtracts one. The count is then signed.
 * @ends_run: Zeroes it, in consecutive mode.
 */
typedef struct BmEvent {
    unsigned up, down, ends_run;
} BmEvent;

#define MISSES_OF(set) \
    { .up = (set) & SET_MISSES, .ends_run = (set) & ~SET_MISSES }

/* An event that is not defined never counts. */
static const BmEvent events[1 << R_CONFIG_EVENT_LENGTH] = {
    { .up = SET_RETURNS },
    { .up = SET_RETURNS, .down = SET_CALLS },
    MISSES_OF(SET_RETURNS),
    MISSES_OF(SET_BRANCHES),
    MISSES_OF(SET_INDIRECT),
    { .up = SET_FAR },
};

static const unsigned window_units[] = {
    SET_INSNS, SET_BRANCHES, SET_RETURNS, SET_INDIRECT,
};

/* Bit 0 enables, or in the status asks for an interrupt: junk spares it. */
static void add_register(EmuPmu *pmu, uint32_t msr, uint64_t *value,
                         uint64_t valid)
{
    emu_add_reg(pmu, msr, (EmuReg) {
        .value = value,
        .valid = valid,
        .junk = valid & ~1,
    });
}

void emu_bm_create(EmuPmu *pmu)
{
    EmuBank *bank = pmu->bank;

    add_register(pmu, MSR_CTRL, &bank->bm_ctrl, CTRL_VALID);
    add_register(pmu, MSR_STATUS, &bank->bm_status, STATUS_VALID);
    for (unsigned n = 0; n < NR_COUNTERS; n++) {
        add_register(pmu, MSR_CONFIG0 + n, &bank->bm_config[n], CONFIG_VALID);
    }
}

bool emu_bm_running(EmuPmu *pmu)
{
    return FIELD_EX64(pmu->bank->bm_ctrl, CTRL, ENABLE) &&
           !FIELD_EX64(pmu->bank->bm_status, STATUS, SIGNALLED);
}

/* Returns whether counter @n is at its threshold afterwards. */
static bool step_counter(EmuBank *bank, unsigned n, unsigned class_bit)
{
    uint64_t config = bank->bm_config[n];
    const BmEvent *event = &events[FIELD_EX64(config, CONFIG, EVENT)];
    unsigned shift = R_STATUS_COUNTS_SHIFT + 8 * n;
    int count = event->down ? sextract64(bank->bm_status, shift, 8)
                            : extract64(bank->bm_status, shift, 8);

    if (event->up & class_bit) {
        count = MIN(count + 1, event->down ? INT8_MAX : UINT8_MAX);
    } else if (event->down & class_bit) {
        count = MAX(count - 1, INT8_MIN);
    } else if ((event->ends_run & class_bit) &&
               FIELD_EX64(config, CONFIG, CONSECUTIVE)) {
        count = 0;
    }
    bank->bm_status = deposit64(bank->bm_status, shift, 8, count);
    return MAX(count, 0) >= FIELD_EX64(config, CONFIG, THRESHOLD);
}

static void step_window(EmuBank *bank, unsigned class_bit, bool tripped)
{
    uint64_t ctrl = bank->bm_ctrl;
    unsigned window = FIELD_EX64(bank->bm_status, STATUS, WINDOW) + 1;
    unsigned size = FIELD_EX64(ctrl, CTRL, WINDOW_SIZE) ?:
                    1 << R_CTRL_WINDOW_SIZE_LENGTH;

    if (!(window_units[FIELD_EX64(ctrl, CTRL, WINDOW_UNIT)] & class_bit)) {
        return;
    }
    if (window >= size && !tripped) {
        window = 0;
        bank->bm_status &= ~R_STATUS_COUNTS_MASK;
    }
    bank->bm_status = deposit64(bank->bm_status, R_STATUS_WINDOW_SHIFT,
                                R_STATUS_WINDOW_LENGTH, window);
}

static void trip(EmuPmu *pmu)
{
    EmuBank *bank = pmu->bank;

    bank->bm_status |= R_STATUS_SIGNALLED_MASK;
    if (FIELD_EX64(bank->bm_ctrl, CTRL, FREEZE_LBR)) {
        bank->global_status |= STATUS_LBR_FROZEN;
    }
    if (FIELD_EX64(bank->bm_ctrl, CTRL, INTERRUPT)) {
        emu_signal(pmu);
    }
}

static void step(EmuPmu *pmu, EmuClass class)
{
    EmuBank *bank = pmu->bank;
    unsigned enabled = 0, hit = 0;
    bool tripped;

    for (unsigned n = 0; n < NR_COUNTERS; n++) {
        if (FIELD_EX64(bank->bm_config[n], CONFIG, ENABLE)) {
            enabled |= BIT(n);
            hit |= step_counter(bank, n, BIT(class)) << n;
        }
    }
    bank->bm_status |= hit << R_STATUS_HIT_SHIFT;
    tripped = hit && (hit == enabled ||
                      !FIELD_EX64(bank->bm_ctrl, CTRL, AND_MODE));
    step_window(bank, BIT(class), tripped);
    if (tripped) {
        trip(pmu);
    }
}

/* A block's only branch is its last instruction, so this is program order. */
void emu_bm_retired(EmuPmu *pmu, const uint64_t *insns)
{
    for (EmuClass class = CLASS_PLAIN; class < NR_CLASSES; class++) {
        for (uint64_t i = 0; i < insns[class] && emu_bm_running(pmu); i++) {
            step(pmu, class);
        }
    }
}
