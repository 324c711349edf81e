/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What lazypmu needs of the kernel, and every difference between kernels.
 * Kbuild defines the LPMU_HAVE_* macros from the kernel's headers.
 */
#ifndef LAZYPMU_COMPAT_H
#define LAZYPMU_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#error "lazypmu needs Linux 6.12 or later: this kernel is too old"
#endif
#ifndef CONFIG_X86_64
#error "lazypmu needs an x86-64 kernel (CONFIG_X86_64)"
#endif
#ifndef CONFIG_PERF_EVENTS
#error "lazypmu needs CONFIG_PERF_EVENTS"
#endif
#ifndef CONFIG_X86_LOCAL_APIC
#error "lazypmu needs CONFIG_X86_LOCAL_APIC, for the overflow interrupt"
#endif
#ifndef CONFIG_EVENT_TRACING
#error "lazypmu needs CONFIG_EVENT_TRACING, to write samples"
#endif
#ifndef CONFIG_USER_RETURN_NOTIFIER
#error "lazypmu needs CONFIG_USER_RETURN_NOTIFIER (CONFIG_KVM selects it), to scrub counters"
#endif

#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/mmap_lock.h>
#include <linux/perf_event.h>
#include <linux/syscore_ops.h>
#include <linux/workqueue.h>
#include <asm/msr.h>
#include <asm/tlbflush.h>
#ifdef LPMU_HAVE_CPUID_API
#include <asm/cpuid/api.h>
#else
#include <asm/cpuid.h>
#endif

/*
 * This one is about the perf command, which ships with the kernel. Older ones
 * send lazypmu/cycles/ to the built-in driver unless events/ has that name;
 * newer ones add us to a plain "-e cycles" if it has.
 */
#define LPMU_PERF_NEEDS_LEGACY_NAMES (LINUX_VERSION_CODE < KERNEL_VERSION(6, 19, 0))

#ifndef LPMU_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef LPMU_HAVE_MSRQ
#define native_wrmsrq	native_wrmsrl
#define rdmsrq_safe	rdmsrl_safe
#endif

#ifndef PERF_PMU_CAP_MEDIATED_VPMU
#define PERF_PMU_CAP_MEDIATED_VPMU	0
#endif

#ifndef LPMU_HAVE_DFL_WQ
#define system_dfl_wq	system_unbound_wq
#define system_percpu_wq system_wq
#endif

/* Defines @name, for register_syscore(), from two void functions. */
#ifdef LPMU_HAVE_SYSCORE
#define LPMU_DEFINE_SYSCORE(name, on_suspend, on_resume)		\
static int name##_suspend(void *data) { on_suspend(); return 0; }	\
static void name##_resume(void *data) { on_resume(); }			\
static const struct syscore_ops name##_ops = {				\
	.suspend = name##_suspend,					\
	.resume = name##_resume,					\
};									\
static struct syscore name = { .ops = &name##_ops }
#else
#define LPMU_DEFINE_SYSCORE(name, on_suspend, on_resume)		\
static int name##_suspend(void) { on_suspend(); return 0; }		\
static struct syscore_ops name = {					\
	.suspend = name##_suspend,					\
	.resume = on_resume,						\
}

#define register_syscore	register_syscore_ops
#define unregister_syscore	unregister_syscore_ops
#endif

#ifdef LPMU_HAVE_CR4_SHADOW
#define LPMU_CR4_READ_TRAPS	false
#define lpmu_read_cr4		cr4_read_shadow

static inline bool lpmu_mm_changes(struct mm_struct *mm, unsigned int *count)
{
	return false;
}
#else
/* On AMD, each read of the register itself is an exit to KVM. */
#define LPMU_CR4_READ_TRAPS	(cpu_feature_enabled(X86_FEATURE_HYPERVISOR) && \
				 boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)
#define lpmu_read_cr4		__read_cr4
/* Gets a number that rises with each change of the mappings. Returns false during one. */
#define lpmu_mm_changes		mmap_lock_speculate_try_begin
#endif

/* How often other CPUs have interrupted this one to call a function. */
#if !defined(CONFIG_SMP)
#define lpmu_remote_calls()	0
#elif defined(LPMU_HAVE_IRQ_COUNTS)
#define lpmu_remote_calls()	this_cpu_read(irq_stat.counts[IRQ_COUNT_CALL_FUNCTION])
#else
#define lpmu_remote_calls()	this_cpu_read(irq_stat.irq_call_count)
#endif

/* The per-CPU slot is the context or a pointer to it. */
static inline struct perf_cpu_pmu_context *lpmu_cpu_context(struct pmu *pmu, int cpu)
{
	void *slot = per_cpu_ptr(pmu->cpu_pmu_context, cpu);

	if (sizeof(*pmu->cpu_pmu_context) == sizeof(slot))
		return *(struct perf_cpu_pmu_context **)slot;
	return slot;
}

/* How many events refer to a PMU's part of a context. */
static inline int lpmu_context_users(struct perf_event_pmu_context *epc)
{
	/* Where the per-CPU slot is a pointer, it holds a reference too. */
	bool slot = epc->embedded && sizeof(*epc->pmu->cpu_pmu_context) == sizeof(void *);

	return atomic_read(&epc->refcount) - slot;
}

static inline void lpmu_pmu_unregister(struct pmu *pmu)
{
#ifdef LPMU_HAVE_PMU_REVOKE
	/* The last event lets go of the module just before it leaves the PMU's list. */
	while (perf_pmu_unregister(pmu) == -EBUSY)
		fsleep(USEC_PER_MSEC);
#else
	perf_pmu_unregister(pmu);
#endif
}

#endif /* LAZYPMU_COMPAT_H */
