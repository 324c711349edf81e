/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What QEMU calls in the emulated PMU at run time. All but emu_pmu_create()
 * run in the thread of the CPU that @env belongs to.
 */
#ifndef EMU_PMU_HOOKS_H
#define EMU_PMU_HOOKS_H

#include "cpu.h"

/** emu_pmu_create() - Give a CPU that is being realized its PMU. */
void emu_pmu_create(CPUX86State *env);

/** emu_pmu_init_signal() - The CPU has taken an INIT. */
void emu_pmu_init_signal(CPUX86State *env);

/** emu_pmu_cpuid() - Amend QEMU's answer to the leaf in the guest's EAX. */
void emu_pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
                   uint32_t *ecx, uint32_t *edx);

/** emu_pmu_hides_cpuid() - Is that leaf kept from a hypervisor's intercept? */
bool emu_pmu_hides_cpuid(CPUX86State *env);

/** emu_pmu_vmexit() - The CPU is leaving a guest of its own SVM. */
void emu_pmu_vmexit(CPUX86State *env);

/** emu_pmu_diverted() - An interrupt or exception has come at @from. */
void emu_pmu_diverted(CPUX86State *env, uint64_t from);

/** emu_pmu_rdpmc() - Execute RDPMC, or raise #GP at @ra. */
void emu_pmu_rdpmc(CPUX86State *env, uintptr_t ra);

/** emu_pmu_rdmsr() - Likewise RDMSR. Returns false for a foreign MSR. */
bool emu_pmu_rdmsr(CPUX86State *env, uintptr_t ra);

/** emu_pmu_wrmsr() - Likewise WRMSR. Returns false for a foreign MSR. */
bool emu_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t ra);

/**
 * emu_pmu_due_interrupts() - Raise what is due before an interrupt is chosen.
 *
 * Return: CPU_INTERRUPT_NMI if that has made an NMI pending, else 0.
 */
int emu_pmu_due_interrupts(CPUX86State *env);

/**
 * emu_pmu_preempts_exception() - Raise what is due before an exception.
 *
 * Return: true if the exception is to be dropped in favour of an NMI. It is
 * then a fault that will happen again.
 */
bool emu_pmu_preempts_exception(CPUX86State *env);

/** apic_deliver_pmi() - Signal LVTPC. The patch adds this to QEMU's APIC. */
void apic_deliver_pmi(DeviceState *dev);

#endif
