// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for what others write to the PMU while the counters are ours.
 *
 * The reservation keeps the built-in driver's events away, but not its writes:
 *
 *  - It rewrites the global control at each NMI while Intel PT is in use, at each
 *    switch of a task whose software event was once in a group with that driver's
 *    events, and when KVM switches SVM on or off.
 *  - It zeroes counters that it once used, if builtin_scrub.c could not make it
 *    do so in time.
 *
 * Also, a host-only selector counts nothing while SVM is off, so we must know when
 * KVM changes that. All of these are MSR writes. The kernel has a tracepoint for
 * those, which our own writes bypass, so we attach to it and put things right.
 *
 * This would be needless if the built-in driver wrote nothing while it lacks the
 * reservation, and if KVM told other drivers when it switches SVM.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/platform_device.h>
#include <asm/cpufeature.h>
#include <asm/msr-trace.h>

#include "host/foreign.h"
#include "host/probe.h"
#include "host/unit.h"
#include "host/work.h"
#include "switch/life.h"

static DEFINE_PER_CPU(struct irq_work, resync_work);
static DEFINE_PER_CPU(bool, counts_lost);
static bool watch_wanted;
/* The built-in driver may have used a counter since lpmu_foreign_used_counters(). */
static bool counters_used;
static struct platform_device *sleep_device;

/* Protects changes to the two below. It is taken outside the hotplug lock. */
static DEFINE_MUTEX(probe_lock);
static bool watching;
static bool asleep;

bool lpmu_svm_matters(void)
{
	return lpmu_type(0)->desc.host_only && boot_cpu_has(X86_FEATURE_SVM);
}

/* Resets this CPU's PMU, and restores its events. */
static void resync(struct irq_work *work)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	lpmu_suspend(c);
	lpmu_resume(c);
	if (this_cpu_xchg(counts_lost, false))
		pr_warn_ratelimited("CPU %d: the built-in driver has zeroed a running counter, whose count is now too low; do not turn its rdpmc setting on while events are open\n",
				    smp_processor_id());
}

/* The built-in driver zeroes counters while it changes the mm, so no section is open. */
static void check_counters(struct lpmu_cpu *c, unsigned int msr)
{
	const struct lpmu_desc *desc = c->regs.desc;
	unsigned int pmd;

	lpmu_for_each(pmd, c->regs.writable) {
		if (desc->pmd[pmd].addr != msr)
			continue;
		if (lpmu_recover_zeroed(c, pmd))
			this_cpu_write(counts_lost, true);
		irq_work_queue(this_cpu_ptr(&resync_work));
	}
}

/* No event runs without a write to its selector. */
static void check_selectors(const struct lpmu_desc *desc, unsigned int msr)
{
	unsigned int pmd;

	lpmu_for_each(pmd, desc->pmd_mask) {
		if (desc->pmc[desc->pmd[pmd].ctl].addr == msr)
			WRITE_ONCE(counters_used, true);
	}
}

/* The record strips the host-only bit exactly if SVM was off at the last reset. */
static bool svm_changed(const struct lpmu_cpu *c, u64 efer)
{
	return lpmu_svm_matters() && !!(efer & EFER_SVME) == !!c->regs.strip;
}

/* Runs in any context, after a write that is not ours. */
static notrace void on_write_msr(void *data, unsigned int msr, u64 value, int failed)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	if (!READ_ONCE(watch_wanted) && !READ_ONCE(counters_used) && c->regs.desc)
		check_selectors(c->regs.desc, msr);
	if (!this_cpu_read(lpmu_core_cpu.claimed) || failed)
		return;

	guard(irqsave)();
	if (msr == c->regs.desc->global_ctl)
		lpmu_restore_global(&c->regs, value);
	else if (msr == MSR_EFER && svm_changed(c, value))
		irq_work_queue(this_cpu_ptr(&resync_work));
	else if (!value)
		check_counters(c, msr);
}

/*
 * A sampling event that has left may leave its counter stopped just below zero. A
 * foreign write to the global control starts that counter until we undo the write,
 * and it may overflow meanwhile. The resync wipes it, so it explains only one NMI.
 */
bool lpmu_foreign_overflow(void)
{
	struct lpmu_regs *r = &this_cpu_ptr(&lpmu_core_cpu)->regs;
	u64 sign = BIT_ULL(r->desc->width - 1);
	unsigned int pmd;

	if (lpmu_sole || !r->desc->global_ctl)
		return false;

	lpmu_for_each(pmd, r->dirty & ~r->running) {
		if ((r->pmd_val[pmd] & sign) && !(lpmu_rdpmc(r, r->desc->pmd[pmd].rdpmc) & sign)) {
			irq_work_queue(this_cpu_ptr(&resync_work));
			return true;
		}
	}
	return false;
}

/* Repairs what was written before the tracepoint was attached. */
static void catch_up(void *unused)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	if (!c->claimed)
		return;
	if (c->regs.desc->global_ctl)
		lpmu_restore_global(&c->regs, lpmu_read_reg(&c->regs, c->regs.desc->global_ctl));
	if (lpmu_svm_matters())
		on_write_msr(NULL, MSR_EFER, lpmu_hw_read(MSR_EFER), 0);
}

static void attach(void)
{
	if (register_trace_write_msr(on_write_msr, NULL)) {
		pr_err("cannot follow other writes to the PMU: counts may be wrong beside Intel PT or KVM\n");
	} else {
		WRITE_ONCE(counters_used, true);
		/* Whoever sees that we watch must also see that we did not before. */
		smp_store_release(&watching, true);
	}
	on_each_cpu_cond(lpmu_core_claimed, catch_up, NULL, true);
}

static bool probe_wanted(void)
{
	return READ_ONCE(watch_wanted) && !asleep;
}

/* This runs as work, since it takes the hotplug lock, which an open must not take. */
static void update_probe(struct work_struct *work)
{
	guard(mutex)(&probe_lock);
	if (watching && !probe_wanted()) {
		/* Either lpmu_foreign_watch() sees this, or we see its wish below. */
		smp_store_mb(watching, false);
		unregister_trace_write_msr(on_write_msr, NULL);
	}
	if (!watching && probe_wanted())
		attach();
}

static LPMU_DEFINE_WORK(probe_work, update_probe);

/* Detaching patches the kernel, so it waits a second in case another event comes. */
void lpmu_foreign_watch(bool on)
{
	if (lpmu_sole && !lpmu_svm_matters())
		return;
	/* See update_probe(). */
	smp_store_mb(watch_wanted, on);
	if (!on || !READ_ONCE(watching))
		lpmu_work_queue(&probe_work, on ? 0 : HZ);
}

bool lpmu_foreign_used_counters(void)
{
	/* Pairs with the release in attach(). */
	bool watched = smp_load_acquire(&watching);

	return xchg(&counters_used, false) || !watched;
}

static void set_asleep(bool value)
{
	scoped_guard(mutex, &probe_lock)
		asleep = value;
	update_probe(NULL);
}

static int sleep_prepare(struct device *dev)
{
	set_asleep(true);
	return 0;
}

static void sleep_complete(struct device *dev)
{
	set_asleep(false);
}

static const struct dev_pm_ops sleep_ops = {
	.prepare = sleep_prepare,
	.complete = sleep_complete,
};

/*
 * A CPU that resumes from sleep makes traced writes before it has its per-CPU data
 * back, and triple faults if the tracepoint is on. So we detach for the sleep. This
 * device exists only to be told when. Unlike a PM notifier, it is told after tasks
 * have frozen and before they thaw, so no task runs while we are detached.
 */
static struct platform_driver sleep_driver = {
	.driver = {
		.name = KBUILD_MODNAME,
		.pm = &sleep_ops,
	},
};

static int __init sleep_probe(struct platform_device *pdev)
{
	return 0;
}

int __init lpmu_foreign_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(resync_work, cpu) = IRQ_WORK_INIT_HARD(resync);
	sleep_device = platform_create_bundle(&sleep_driver, sleep_probe, NULL, 0, NULL, 0);
	return PTR_ERR_OR_ZERO(sleep_device);
}

void lpmu_foreign_exit(void)
{
	unsigned int cpu;

	WRITE_ONCE(watch_wanted, false);
	lpmu_work_cancel(&probe_work);
	update_probe(NULL);
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&resync_work, cpu));
	platform_device_unregister(sleep_device);
	platform_driver_unregister(&sleep_driver);
}
