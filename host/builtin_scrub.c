// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for the built-in driver's late zeroing of its counters.
 *
 * That driver remembers which counters it has used on a CPU. It zeroes them when
 * the CPU next loads an mm that has the right to use RDPMC, even if we count on
 * them by then. So when our first event arrives on a CPU, we load such an mm
 * ourselves, at a moment when no count can be lost. With the system's rdpmc
 * setting at 0 no mm has the right, and foreign.c deals with what may follow.
 *
 * This would be needless if the built-in driver zeroed its counters when it gives
 * up their reservation.
 */
#include <linux/mmu_context.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "host/builtin_scrub.h"
#include "host/foreign.h"
#include "host/thread.h"
#include "host/unit.h"
#include "switch/life.h"

static DEFINE_PER_CPU(bool, expected);
/* Some CPU could not be made to do it, so the next takeover tries again. */
static bool failed;
static DEFINE_PER_CPU(struct lpmu_job, scrub_job);

static struct mm_struct *get_init_process_mm(void)
{
	struct task_struct *task;
	struct mm_struct *mm;

	rcu_read_lock();
	task = get_pid_task(find_pid_ns(1, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return NULL;
	mm = get_task_mm(task);
	put_task_struct(task);
	return mm;
}

/* The kernel looks at an mm's right only when it replaces another mm. */
static void unload_mm(void)
{
	guard(preempt)();
	leave_mm();
}

/* The mm of init is always there, and has the right for too short a time to use it. */
bool lpmu_builtin_scrub_now(void)
{
	struct mm_struct *mm = get_init_process_mm();
	bool done = false;

	if (mm) {
		unload_mm();
		atomic_inc(&mm->context.perf_rdpmc_allowed);
		kthread_use_mm(mm);
		done = lpmu_hw_user_rdpmc();
		atomic_dec(&mm->context.perf_rdpmc_allowed);
		kthread_unuse_mm(mm);
		unload_mm();
	}
	scoped_guard(irqsave)
		lpmu_unpause(this_cpu_ptr(&lpmu_core_cpu));
	if (mm)
		mmput(mm);
	return done;
}

static void scrub_if_expected(void)
{
	if (!this_cpu_xchg(expected, false))
		return;
	/* A CPU-wide event may be live. What it misses is this thread's own work. */
	scoped_guard(irqsave)
		lpmu_pause(this_cpu_ptr(&lpmu_core_cpu));
	if (!lpmu_builtin_scrub_now())
		WRITE_ONCE(failed, true);
}

void lpmu_builtin_scrub_trigger(void)
{
	if (this_cpu_read(expected))
		lpmu_job_queue(this_cpu_ptr(&scrub_job));
}

void lpmu_builtin_scrub_expect(void)
{
	unsigned int cpu;

	if (lpmu_sole)
		return;
	if (lpmu_foreign_used_counters() || READ_ONCE(failed)) {
		WRITE_ONCE(failed, false);
		for_each_possible_cpu(cpu)
			WRITE_ONCE(per_cpu(expected, cpu), true);
	}

	lpmu_migrate_disable();
	lpmu_builtin_scrub_trigger();
	lpmu_job_wait(!this_cpu_read(expected));
	migrate_enable();
}

void __init lpmu_builtin_scrub_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		lpmu_job_init(per_cpu_ptr(&scrub_job, cpu), cpu, scrub_if_expected);
}
