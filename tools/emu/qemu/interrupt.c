/* SPDX-License-Identifier: GPL-2.0-only */
/* The way from an overflow to the CPU: skid, faults, LVTPC, and priority. */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "pmu.h"
#include "hw/i386/apic_internal.h"

static uint32_t *lvtpc(EmuPmu *pmu)
{
    DeviceState *apic = env_archcpu(pmu->env)->apic_state;

    return apic ? &APIC_COMMON(apic)->lvt[APIC_LVT_PERFORM] : NULL;
}

uint32_t emu_lvtpc(EmuPmu *pmu)
{
    uint32_t *entry = lvtpc(pmu);

    return entry ? *entry : APIC_LVT_MASKED;
}

void emu_deliver(EmuPmu *pmu)
{
    CPUState *cs = env_cpu(pmu->env);
    bool could_do_io = cs->neg.can_do_io;

    BQL_LOCK_GUARD();

    if (emu_lvtpc(pmu) & APIC_LVT_MASKED) {
        pmu->pmi.masked++;
        return;
    }
    pmu->pmi.delivered++;
    /* With -icount, QEMU would refuse an interrupt from inside a block. */
    cs->neg.can_do_io = true;
    apic_deliver_pmi(env_archcpu(pmu->env)->apic_state);
    cs->neg.can_do_io = could_do_io;
    if (pmu->family->masks_lvtpc) {
        *lvtpc(pmu) |= APIC_LVT_MASKED;
    }
}

void emu_signal(EmuPmu *pmu)
{
    uint64_t delay = pmu->pmi.late ?: pmu->pmi.skid;

    emu_lbr_freeze(pmu);
    /* There is one line: this request merges with one that is on its way. */
    if (pmu->pmi.due) {
        return;
    }
    if (pmu->pmi.lose) {
        pmu->pmi.lose--;
        pmu->pmi.lost++;
    } else if (delay) {
        pmu->pmi.late = 0;
        pmu->pmi.due = emu_retired(pmu) + delay;
    } else {
        emu_deliver(pmu);
    }
}

/*
 * The deadline is checked at the start of a block. An interrupt or exception
 * can get in before the next one, and would carry an overflow of user mode into
 * the kernel.
 */
int emu_pmu_due_interrupts(CPUX86State *env)
{
    emu_poll(env->emu_pmu);
    return env_cpu(env)->interrupt_request & CPU_INTERRUPT_NMI;
}

bool emu_pmu_preempts_exception(CPUX86State *env)
{
    if (!emu_pmu_due_interrupts(env) || (env->hflags2 & HF2_NMI_MASK) ||
        (env->hflags & (HF_CPL_MASK | HF_GUEST_MASK)) != 3 ||
        env_cpu(env)->exception_index != EXCP0E_PAGE || env->exception_is_int) {
        return false;
    }
    env->old_exception = -1;
    return true;
}
