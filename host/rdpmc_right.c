// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for changing the right to use RDPMC on a CPU that has the mm loaded.
 *
 * The right belongs to an mm. The kernel copies it to the CPU's CR4.PCE, subject
 * to the system's rdpmc setting, only when the CPU replaces one mm by another. So
 * after a change we make each CPU that has the mm loaded let go of it:
 *
 *  - If the CPU is idle, an IPI can do that.
 *  - If it is running a task, our own thread must preempt that task.
 *  - If that task is a user's real-time one or its CPU is isolated, we leave it
 *    alone until one of our events runs there. Mapped pages offer no counter on that
 *    CPU meanwhile, so their readers use read() instead.
 *
 * This would be needless if cr4_update_pce() were exported.
 */
#include <linux/mmu_context.h>

#include "host/rdpmc_right.h"
#include "host/thread.h"
#include "host/unit.h"
#include "host/work.h"
#include "pmu_ctxsw.h"

DEFINE_PER_CPU(bool, lpmu_right_delayed);

/* The mm whose right has changed since this CPU loaded it. It is only ever compared. */
static DEFINE_PER_CPU(struct mm_struct *, stale_mm);
static DEFINE_PER_CPU(struct lpmu_job, unload_job);

static void set_stale(struct mm_struct *mm)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);
	bool delayed = mm && !lpmu_hw_user_rdpmc();
	unsigned int pmd;

	this_cpu_write(stale_mm, mm);
	if (this_cpu_xchg(lpmu_right_delayed, delayed) == delayed)
		return;

	lpmu_enter(c);
	lpmu_for_each(pmd, c->regs.used_pmds)
		lpmu_publish(c->event[pmd]);
	lpmu_leave(c);
}

static void unload_mm(void)
{
	guard(irqsave)();
	leave_mm();
	set_stale(NULL);
}

/* Brings this CPU in line with the right of @mm. Interrupts are off. */
static void refresh(struct mm_struct *mm, bool may_preempt)
{
	bool loaded = current->active_mm == mm;

	if (loaded && is_idle_task(current)) {
		unload_mm();
	} else if (loaded &&
		   !!atomic_read(&mm->context.perf_rdpmc_allowed) != lpmu_hw_user_rdpmc()) {
		set_stale(mm);
		if (may_preempt)
			lpmu_job_queue(this_cpu_ptr(&unload_job));
		else
			this_cpu_write(lpmu_core_cpu.announce, true);
	} else if (this_cpu_read(stale_mm) == mm) {
		set_stale(NULL);
	}
}

void lpmu_right_catch_up(void)
{
	struct mm_struct *mm = this_cpu_read(stale_mm);

	if (mm)
		refresh(mm, true);
}

static void refresh_by_ipi(void *mm)
{
	refresh(mm, !lpmu_current_is_sensitive() || this_cpu_read(lpmu_core_cpu.assigned));
}

/* The caller's own CPU is always refreshed, and before this returns. */
static bool refresh_caller(struct mm_struct *mm)
{
	bool allowed;

	lpmu_migrate_disable();
	scoped_guard(irqsave)
		refresh(mm, true);
	lpmu_job_wait(this_cpu_read(stale_mm) != mm);
	allowed = lpmu_hw_user_rdpmc() || this_cpu_read(stale_mm) == mm;
	migrate_enable();
	return allowed;
}

bool lpmu_right_get(struct mm_struct *mm)
{
	if (atomic_inc_return(&mm->context.perf_rdpmc_allowed) == 1)
		on_each_cpu_mask(mm_cpumask(mm), refresh_by_ipi, mm, true);
	/* The system's rdpmc setting is not exported, so see whether CR4.PCE came on. */
	return mm != current->mm || refresh_caller(mm);
}

void lpmu_right_put(struct mm_struct *mm)
{
	/* An mm that has no users left is being torn down by exit or exec. */
	if (!atomic_dec_and_test(&mm->context.perf_rdpmc_allowed) || !atomic_read(&mm->mm_users))
		return;
	on_each_cpu_mask(mm_cpumask(mm), refresh_by_ipi, mm, true);
	if (mm == current->mm)
		refresh_caller(mm);
}

void __init lpmu_right_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		lpmu_job_init(per_cpu_ptr(&unload_job, cpu), cpu, unload_mm);
}
