/* SPDX-License-Identifier: GPL-2.0-only */
/* RDMSR, WRMSR and RDPMC. */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "pmu.h"
#include "tcg/helper-tcg.h"

#define MISC_ENABLE_PERFMON BIT_ULL(7)
#define MISC_ENABLE_NO_BTS  BIT_ULL(11)

/*
 * Where some PMU has registers. QEMU would read a missing one as zero, and so
 * hide a driver's mistake.
 */
static const struct {
    uint32_t first, last;
} pmu_ranges[] = {
    { 0x40, 0x67 },
    { 0xc1, 0xcc },
    { 0x10f, 0x10f },
    { 0x186, 0x195 },
    { 0x1a6, 0x1a7 },
    { 0x1c8, 0x1c9 },
    { 0x300, 0x3e1 },
    { 0x3f1, 0x3f2 },
    { 0x3f6, 0x3f7 },
    { 0x4c1, 0x4cf },
    { 0x600, 0x600 },
    { 0x680, 0x6df },
    { 0xdc0, 0xddf },
    { 0x1900, 0x19ff },
    { 0xc000010e, 0xc000010f },
    { 0xc0000300, 0xc0000303 },
    { 0xc0010000, 0xc0010007 },
    { 0xc0010200, 0xc001021f },
    { 0xc0010300, 0xc001031f },
};

/* Returns NULL for an MSR that has nothing to do with a PMU. */
static const EmuReg *find_or_fault(CPUX86State *env, uint32_t msr, uintptr_t ra)
{
    const EmuReg *reg = emu_find_reg(env->emu_pmu, msr);

    for (int i = 0; !reg && i < ARRAY_SIZE(pmu_ranges); i++) {
        if (msr >= pmu_ranges[i].first && msr <= pmu_ranges[i].last) {
            raise_exception_ra(env, EXCP0D_GPF, ra);
        }
    }
    return reg;
}

static unsigned lies_of_msr(EmuPmu *pmu, uint32_t msr)
{
    return msr >= pmu->lie.first && msr <= pmu->lie.last ? pmu->lie.kinds : 0;
}

/* @index is RDPMC's, and names a counter that exists. */
static unsigned lies_of_counter(EmuPmu *pmu, uint32_t index)
{
    unsigned n = index % EMU_FIXED + (index & RDPMC_FIXED ? EMU_FIXED : 0);

    if (index == RDPMC_METRICS) {
        return lies_of_msr(pmu, MSR_PERF_METRICS);
    }
    return pmu->lie.counters & BIT_ULL(n) ? pmu->lie.kinds : 0;
}

/* The guest's TSC follows the host's clock, so a cost is time spent here. */
static void spend(uint32_t ns)
{
    if (ns) {
        int64_t end = get_clock() + ns;

        while (get_clock() < end) {
            continue;
        }
    }
}

static void finish(CPUX86State *env, enum emu_access_kind kind, bool valid,
                   uint64_t value, uintptr_t ra)
{
    emu_end(env->emu_pmu);
    if (!valid) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    emu_log_access(env->emu_pmu, kind, env->regs[R_ECX], value);
    spend(qatomic_read(&emu_config->cost[kind]));
    if (kind != EMU_WRMSR) {
        env->regs[R_EAX] = (uint32_t)value;
        env->regs[R_EDX] = value >> 32;
    }
}

void emu_pmu_rdpmc(CPUX86State *env, uintptr_t ra)
{
    EmuPmu *pmu = env->emu_pmu;
    uint64_t value = 0;
    unsigned lies;
    bool valid;

    emu_begin(pmu);
    valid = pmu->counters && pmu->family->rdpmc(pmu, env->regs[R_ECX], &value);
    lies = valid ? lies_of_counter(pmu, env->regs[R_ECX]) : 0;
    finish(env, EMU_RDPMC, valid && !(lies & EMU_RDPMC_FAULTS),
           lies & EMU_RDPMC_ZERO ? 0 : value, ra);
}

bool emu_pmu_rdmsr(CPUX86State *env, uintptr_t ra)
{
    uint32_t msr = env->regs[R_ECX];
    const EmuReg *reg = find_or_fault(env, msr, ra);

    if (reg) {
        unsigned lies = lies_of_msr(env->emu_pmu, msr);

        emu_begin(env->emu_pmu);
        finish(env, EMU_RDMSR, !(lies & EMU_READS_FAULT),
               lies & EMU_READS_ZERO ? 0 : emu_read_reg(reg), ra);
    } else if (msr == MSR_IA32_MISC_ENABLE && env->emu_pmu->counters) {
        env->msr_ia32_misc_enable |= MISC_ENABLE_PERFMON | MISC_ENABLE_NO_BTS;
    }
    return reg;
}

bool emu_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t ra)
{
    EmuPmu *pmu = env->emu_pmu;
    uint32_t msr = env->regs[R_ECX];
    const EmuReg *reg = find_or_fault(env, msr, ra);

    if (reg) {
        unsigned lies = lies_of_msr(pmu, msr);
        bool valid = !(lies & EMU_WRITES_FAULT);

        emu_begin(pmu);
        if (valid && !(lies & EMU_WRITES_IGNORED)) {
            valid = emu_write_reg(pmu, reg, value);
        }
        finish(env, EMU_WRMSR, valid, value, ra);
    } else if (msr == MSR_EFER) {
        /* AMD's rates depend on SVME, which the caller is about to write. */
        emu_kick(pmu);
    }
    return reg;
}
