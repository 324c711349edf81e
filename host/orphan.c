// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the module loaded for as long as perf may call it.
 *
 * Each of our events holds the module. A software event that has shared a group
 * with one holds nothing, yet stays in our PMU's context once the group is gone,
 * and perf calls us at each switch of its task. Nothing tells us when it is
 * closed. So the last of our events looks for such orphans, and while there are
 * any, a reference is held and the search is repeated. Those of a task that has
 * exited cause no more calls; lpmu_unit_unregister() provides for them.
 */
#include "compat.h"

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "host/orphan.h"
#include "host/unit.h"

#define RECHECK_MS	250

static atomic_t nr_events;
static DEFINE_MUTEX(pin_lock);
static bool pinned;

static bool has_orphan(struct perf_event_context *ctx)
{
	struct perf_event_pmu_context *epc;
	unsigned long flags;
	bool found = false;

	raw_spin_lock_irqsave(&ctx->lock, flags);
	list_for_each_entry(epc, &ctx->pmu_ctx_list, pmu_ctx_entry)
		found |= epc->pmu->module == THIS_MODULE && epc->nr_events;
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
	return found;
}

static bool any_orphan(void)
{
	struct task_struct *process, *task;
	bool found = false;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (READ_ONCE(lpmu_cpu_context(&lpmu_core_unit->pmu, cpu)->epc.nr_events))
			return true;
	}

	rcu_read_lock();
	for_each_process_thread(process, task) {
		/* RCU protects this pointer, although it is not marked so. */
		struct perf_event_context *ctx = READ_ONCE(task->perf_event_ctxp);

		found = found || (ctx && has_orphan(ctx));
	}
	rcu_read_unlock();
	return found;
}

static void update_pin(struct work_struct *work);
static DECLARE_DELAYED_WORK(pin_work, update_pin);

static void update_pin(struct work_struct *work)
{
	bool needed;

	guard(mutex)(&pin_lock);
	needed = !atomic_read(&nr_events) && any_orphan();
	if (needed && !pinned)
		__module_get(THIS_MODULE);
	else if (!needed && pinned)
		module_put(THIS_MODULE);
	pinned = needed;
	if (needed)
		schedule_delayed_work(&pin_work, msecs_to_jiffies(RECHECK_MS));
}

void lpmu_pin_get(void)
{
	atomic_inc(&nr_events);
}

void lpmu_pin_put(void)
{
	if (atomic_dec_and_test(&nr_events))
		update_pin(NULL);
}

void lpmu_pin_exit(void)
{
	cancel_delayed_work_sync(&pin_work);
}
