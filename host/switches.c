// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for keeping one task's branches out of another's samples.
 *
 * perf tells us nothing of a switch while only CPU-wide events are there. So while one
 * with a branch stack is open, we attach to the scheduler's tracepoint. Until that has
 * happened, the first sample after a switch has an empty stack.
 *
 * This would be needless if perf_sched_cb_inc() were exported.
 */
#include <linux/mutex.h>
#include <linux/tracepoint.h>

#include "host/switches.h"
#include "host/unit.h"
#include "host/work.h"
#include "switch/branches.h"

static atomic_t users;
/* Protects the one below. It is taken outside the hotplug lock. */
static DEFINE_MUTEX(probe_lock);
static bool attached;

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	lpmu_branches_switch(this_cpu_ptr(&lpmu_core_cpu), next);
}

static void toggle(struct tracepoint *tp, void *unused)
{
	if (strcmp(tp->name, "sched_switch"))
		return;
	if (attached) {
		attached = tracepoint_probe_unregister(tp, on_switch, NULL);
		tracepoint_synchronize_unregister();
	} else {
		attached = !tracepoint_probe_register(tp, on_switch, NULL);
	}
}

/* This runs as work, since it takes the hotplug lock, which an open must not take. */
static void update_probe(struct work_struct *work)
{
	guard(mutex)(&probe_lock);
	if (attached != !!atomic_read(&users))
		for_each_kernel_tracepoint(toggle, NULL);
}

static LPMU_DEFINE_WORK(probe_work, update_probe);

void lpmu_switches_get(void)
{
	if (atomic_inc_return(&users) == 1)
		lpmu_work_queue(&probe_work, 0);
}

void lpmu_switches_put(void)
{
	if (atomic_dec_and_test(&users))
		lpmu_work_queue(&probe_work, 0);
}

void lpmu_switches_exit(void)
{
	lpmu_work_cancel(&probe_work);
	update_probe(NULL);
}
