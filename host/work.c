// SPDX-License-Identifier: GPL-2.0
/*
 * Work that an open or a close leaves for later.
 *
 * An unbound worker may preempt a task on a CPU that has nothing to do with our
 * events. So the work runs on the caller's CPU, unless the caller is a real-time
 * task, which could starve it there, or that CPU is isolated.
 */
#include "compat.h"

#include <linux/sched/isolation.h>
#include <linux/sched/rt.h>
#include <linux/tick.h>

#include "host/work.h"

bool lpmu_current_is_sensitive(void)
{
	bool real_time = rt_or_dl_task_policy(current) && !(current->flags & PF_KTHREAD);
	unsigned int cpu = smp_processor_id();

	return real_time || cpu_is_isolated(cpu) || tick_nohz_full_cpu(cpu);
}

/* Each half stays on one workqueue, or cancelling it could miss a call that is running. */
void lpmu_work_queue(struct lpmu_work *work, unsigned long delay)
{
	guard(preempt)();
	/* If the caller has inherited its priority, the real-time waiter may run here next. */
	if (lpmu_current_is_sensitive() || rt_or_dl_task(current))
		mod_delayed_work(system_dfl_wq, &work->anywhere, delay);
	else
		mod_delayed_work_on(smp_processor_id(), system_percpu_wq, &work->nearby, delay);
}

bool lpmu_work_cancel(struct lpmu_work *work)
{
	bool pending = cancel_delayed_work_sync(&work->nearby);

	return cancel_delayed_work_sync(&work->anywhere) || pending;
}
