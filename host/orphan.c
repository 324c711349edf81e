// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for events that point at our PMU without holding the module.
 *
 * In each context, perf has one structure for each PMU, which points at the PMU
 * and lives as long as any event refers to it. A software event that shares a
 * group with one of ours refers to ours, and does so until it is closed: also after
 * the group is gone, after an exec or a hotplug has taken it off the context, and
 * after its task has exited. We call such an event an orphan. perf calls us on its
 * behalf, but does not hold the module for it, and does not tell us when it goes.
 *
 * So when one of our events is destroyed and others still refer to that structure,
 * we hold the context and the module until they no longer do. An inherited event
 * needs no such care: its parent outlives it, and refers to our PMU if it does.
 *
 * This would be needless if perf held the PMU's module for that structure.
 */
#include "compat.h"

#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "host/orphan.h"

#define RECHECK_MS	250

/**
 * struct hold - a reference to a context, and one to the module
 * @node:	in the table of holds
 * @ctx:	the context
 */
struct hold {
	struct hlist_node node;
	struct perf_event_context *ctx;
};

/* Our open events that are not inherited. */
static atomic_t nr_events;

/* Protects the three below. */
static DEFINE_MUTEX(hold_lock);
static DEFINE_HASHTABLE(holds, 8);
static unsigned int nr_holds;
static unsigned int nr_holds_after_sweep;

/* Whether an event in @ctx refers to a PMU of ours, not counting one that is @leaving. */
static bool refers_to_us(struct perf_event_context *ctx, struct perf_event_pmu_context *leaving)
{
	struct perf_event_pmu_context *epc;
	unsigned long flags;
	bool found = false;

	raw_spin_lock_irqsave(&ctx->lock, flags);
	list_for_each_entry(epc, &ctx->pmu_ctx_list, pmu_ctx_entry) {
		if (epc->pmu->module == THIS_MODULE && lpmu_context_users(epc) > (epc == leaving))
			found = true;
	}
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
	return found;
}

static struct hold *find_hold(struct perf_event_context *ctx)
{
	struct hold *hold;

	hash_for_each_possible(holds, hold, node, (unsigned long)ctx) {
		if (hold->ctx == ctx)
			return hold;
	}
	return NULL;
}

/* A close cannot be refused, so neither can this allocation. */
static void take_hold(struct perf_event_context *ctx)
{
	struct hold *hold = kmalloc(sizeof(*hold), GFP_KERNEL | __GFP_NOFAIL);

	__module_get(THIS_MODULE);
	refcount_inc(&ctx->refcount);
	hold->ctx = ctx;
	hash_add(holds, &hold->node, (unsigned long)ctx);
	nr_holds++;
}

static void drop_hold(struct hold *hold)
{
	/*
	 * perf's own function for this is not exported. A task holds its context until
	 * it exits, and then cuts the context's links to itself and to its parent. So if
	 * this is the last reference, only the memory is left.
	 */
	if (refcount_dec_and_test(&hold->ctx->refcount))
		kfree_rcu(hold->ctx, rcu_head);
	hash_del(&hold->node);
	kfree(hold);
	nr_holds--;
	module_put(THIS_MODULE);
}

static void recheck(struct work_struct *work);
static DECLARE_DELAYED_WORK(recheck_work, recheck);

/* While one of our events is open the module must stay anyway, so then we don't poll. */
static void sweep(struct perf_event_pmu_context *leaving)
{
	struct hlist_node *next;
	struct hold *hold;
	unsigned int i;

	hash_for_each_safe(holds, i, next, hold, node) {
		if (!refers_to_us(hold->ctx, leaving))
			drop_hold(hold);
	}
	nr_holds_after_sweep = nr_holds;
	if (nr_holds && !atomic_read(&nr_events))
		queue_delayed_work(system_dfl_wq, &recheck_work, msecs_to_jiffies(RECHECK_MS));
}

static void recheck(struct work_struct *work)
{
	guard(mutex)(&hold_lock);
	sweep(NULL);
}

void lpmu_orphans_open(struct perf_event *event)
{
	if (!event->parent)
		atomic_inc(&nr_events);
}

void lpmu_orphans_close(struct perf_event *event)
{
	struct perf_event_pmu_context *epc = event->pmu_ctx;
	bool last;

	if (event->parent)
		return;

	guard(mutex)(&hold_lock);
	/* An event whose open has failed has no context. */
	if (epc) {
		struct hold *hold = find_hold(event->ctx);
		bool needed = refers_to_us(event->ctx, epc);

		if (needed && !hold)
			take_hold(event->ctx);
		else if (!needed && hold)
			drop_hold(hold);
	}

	/* Sweeping each time that the table has doubled keeps dead contexts from piling up. */
	last = atomic_dec_and_test(&nr_events);
	if (nr_holds && (last || nr_holds > 2 * nr_holds_after_sweep + 16))
		sweep(epc);
}

void lpmu_orphans_exit(void)
{
	cancel_delayed_work_sync(&recheck_work);
}
