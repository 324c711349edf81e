// SPDX-License-Identifier: GPL-2.0
/* A workaround for the built-in driver's late zeroing of its counters. */
#include <linux/kthread.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "host/builtin_scrub.h"
#include "host/rdpmc_right.h"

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

/*
 * The built-in driver zeroes the counters that it has used when the CPU next
 * loads an mm with the right, whoever is counting by then. So load one now.
 * That of init is always there, and gains nothing by the moment's grant. With
 * the system's rdpmc setting at 0 this has no effect: see pmu_foreign.c.
 */
void lpmu_flush_builtin_scrub(void)
{
	struct mm_struct *mm = get_init_process_mm();

	if (!mm)
		return;

	lpmu_drop_lazy_mm();
	atomic_inc(&mm->context.perf_rdpmc_allowed);
	kthread_use_mm(mm);
	atomic_dec(&mm->context.perf_rdpmc_allowed);
	kthread_unuse_mm(mm);
	lpmu_drop_lazy_mm();
	mmput(mm);
}
