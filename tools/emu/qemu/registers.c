/* SPDX-License-Identifier: GPL-2.0-only */
/* The set of registers that a PMU has, and how each kind behaves. */
#include "qemu/osdep.h"
#include "pmu.h"

void emu_add_reg(EmuPmu *pmu, uint32_t msr, EmuReg reg)
{
    g_hash_table_insert(pmu->regs, GUINT_TO_POINTER(msr),
                        g_memdup2(&reg, sizeof(reg)));
}

void emu_add_counter(EmuPmu *pmu, uint32_t msr, unsigned n, EmuRegKind kind)
{
    pmu->counters |= BIT_ULL(n);
    emu_add_reg(pmu, msr, (EmuReg) {
        .kind = kind,
        .value = &pmu->bank->counter[n],
        .valid = emu_bits(pmu->width),
        .junk = emu_bits(pmu->width),
    });
}

void emu_add_status_writer(EmuPmu *pmu, uint32_t msr, EmuRegKind kind,
                           uint64_t valid)
{
    emu_add_reg(pmu, msr, (EmuReg) {
        .kind = kind,
        .value = &pmu->bank->global_status,
        .valid = valid,
    });
}

const EmuReg *emu_find_reg(EmuPmu *pmu, uint32_t msr)
{
    return g_hash_table_lookup(pmu->regs, GUINT_TO_POINTER(msr));
}

static bool holds_value(const EmuReg *reg)
{
    return reg->kind != REG_CLEARS_BITS && reg->kind != REG_SETS_BITS;
}

uint64_t emu_read_reg(const EmuReg *reg)
{
    return holds_value(reg) ? *reg->value : 0;
}

static void registers_changed(EmuPmu *pmu)
{
    pmu->stale = true;
    if (pmu->sibling) {
        emu_kick(pmu->sibling);
    }
}

bool emu_write_reg(EmuPmu *pmu, const EmuReg *reg, uint64_t value)
{
    if (reg->kind == REG_SIGN_EXTENDED) {
        value = (int32_t)value & reg->valid;
    }
    if (reg->kind == REG_READ_ONLY ||
        ((value & ~reg->valid) && pmu->family->reserved_faults)) {
        return false;
    }
    value &= reg->valid;

    switch (reg->kind) {
    case REG_CLEARS_BITS:
        *reg->value &= ~value;
        break;
    case REG_SETS_BITS:
        *reg->value |= value;
        break;
    default:
        *reg->value = value;
    }
    if (reg->written) {
        reg->written(pmu);
    }
    registers_changed(pmu);
    return true;
}

void emu_set_lies(EmuPmu *pmu, unsigned lies, uint32_t first, uint32_t last)
{
    GHashTableIter iter;
    gpointer key, entry;
    unsigned n;

    pmu->lie.kinds = lies;
    pmu->lie.first = first;
    pmu->lie.last = last;
    pmu->lie.counters = 0;

    g_hash_table_iter_init(&iter, pmu->regs);
    while (g_hash_table_iter_next(&iter, &key, &entry)) {
        uint32_t msr = GPOINTER_TO_UINT(key);
        const EmuReg *reg = entry;

        emu_for_each_bit(n, msr >= first && msr <= last ? pmu->counters : 0) {
            if (reg->value == &pmu->bank->counter[n]) {
                pmu->lie.counters |= BIT_ULL(n);
            }
        }
    }
}

uint64_t emu_random(EmuPmu *pmu)
{
    uint64_t high = g_rand_int(pmu->rand);

    return high << 32 | g_rand_int(pmu->rand);
}

void emu_reset_regs(EmuPmu *pmu, bool scramble)
{
    GHashTableIter iter;
    gpointer entry;

    g_hash_table_iter_init(&iter, pmu->regs);
    while (g_hash_table_iter_next(&iter, NULL, &entry)) {
        const EmuReg *reg = entry;
        uint64_t junk = scramble ? reg->junk : 0;

        if (holds_value(reg)) {
            *reg->value = (reg->reset & ~junk) | (emu_random(pmu) & junk);
        }
    }
    memset(pmu->bank->metric_slots, 0, sizeof(pmu->bank->metric_slots));
    if (emu_has_counter(pmu, emu_config->firmware)) {
        pmu->family->claim(pmu, emu_config->firmware);
    }
    registers_changed(pmu);
}
