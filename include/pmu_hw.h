/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions that reach the hardware. The unit tests put their own file
 * of this name first on the include path.
 */
#ifndef LAZYPMU_HW_H
#define LAZYPMU_HW_H

#include "compat.h"

#include <asm/apic.h>
#include <asm/cpufeature.h>

static __always_inline u64 lpmu_hw_read(u32 addr)
{
	return __rdmsr(addr);
}

/* This bypasses the write_msr tracepoint, so host/foreign.c sees only the writes of others. */
static __always_inline void lpmu_hw_write(u32 addr, u64 value)
{
	native_wrmsrq(addr, value);
}

/* The kernel's helper has a tracepoint, which would cost each caller a stack frame. */
static __always_inline u64 lpmu_hw_rdpmc(u32 index)
{
	u64 low, high;

	asm volatile("rdpmc" : "=a" (low), "=d" (high) : "c" (index));
	return low | high << 32;
}

/* Whether user mode may execute RDPMC. */
static __always_inline bool lpmu_hw_user_rdpmc(void)
{
	return lpmu_read_cr4() & X86_CR4_PCE;
}

static inline bool lpmu_hw_has_virt(void)
{
	return boot_cpu_has(X86_FEATURE_SVM) || boot_cpu_has(X86_FEATURE_VMX);
}

/* Whether AMD's virtualization is on. While it is off, a host-only selector counts nothing. */
static inline bool lpmu_hw_virt_on(void)
{
	return boot_cpu_has(X86_FEATURE_SVM) && (__rdmsr(MSR_EFER) & EFER_SVME);
}

/* Routes overflows to the NMI. Intel masks the entry at each delivery. */
static __always_inline void lpmu_hw_unmask(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

#endif /* LAZYPMU_HW_H */
