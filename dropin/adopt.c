// SPDX-License-Identifier: GPL-2.0
/*
 * Adopting events.
 *
 * The built-in driver opens every event, so the names, the errors and the checks of
 * privilege are its own. If lazypmu can count what that driver has encoded, the event
 * also gets our side, and either driver can run it from then on.
 *
 * An event does not hold the module. Three of its fields lead here: pmu_private, destroy
 * and perhaps overflow_handler. Unloading puts each of them back.
 */
#include "compat.h"

#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/srcu.h>
#include <asm/cpufeature.h>

#include "dropin/adopt.h"
#include "dropin/hands.h"
#include "host/owner.h"
#include "perf/detail.h"
#include "perf/event.h"
#include "perf/resched.h"
#include "perf/sample.h"
#include "perf/throttle.h"
#include "switch/kind.h"

/**
 * struct adoption - an adopted event
 * @ev:		our side of it
 * @destroy:	the built-in driver's destructor
 * @link:	in the list of adoptions
 */
struct adoption {
	struct lpmu_event ev;
	void (*destroy)(struct perf_event *event);
	struct list_head link;
};

/* Protects the list, and the three fields of each event in it. It nests in a context's lock. */
static DEFINE_RAW_SPINLOCK(adoption_lock);
static LIST_HEAD(adoptions);
static bool stopped;

/* perf's calls that may sleep in this file are readers. */
DEFINE_STATIC_SRCU(calls);

/* Returns one word for what keeps us from serving an event on any CPU, or NULL. */
static const char *obstacle(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (lpmu_detail_objection(event))
		return attr->precise_ip ? "precise" : "branch-stack";
	/* This is how BPF turns the records on. It then reads them through the built-in driver. */
	if (has_branch_stack(event) && !(event->attach_state & PERF_ATTACH_TASK) &&
	    !(attr->sample_type & PERF_SAMPLE_IP))
		return "branch-stack";
	/* That is how a branch event asks for the Branch Trace Store. */
	if (attr->sample_period == 1 && !attr->freq)
		return "period-1";
	/*
	 * KVM's own events exclude the host. On Intel, only the built-in driver can divide the
	 * kernel's instructions exactly between host and guest, which a profile does not need.
	 */
	if (attr->exclude_host || (attr->exclude_guest && boot_cpu_has(X86_FEATURE_VMX) &&
				   !attr->exclude_kernel && !lpmu_has_details(event)))
		return "guest";
	/* resctrl opens such events, and asks the built-in driver which counters to read. */
	if (attr->type == PERF_TYPE_RAW && attr->pinned && attr->exclude_user &&
	    !attr->sample_period && !(event->attach_state & PERF_ATTACH_TASK))
		return "special";
	return attr->config2 ? "special" : NULL;
}

/* The built-in driver has a flag for each special kind of event. */
static bool is_special(const struct perf_event *event)
{
	return event->hw.flags & PERF_EVENT_FLAG_ARCH;
}

const char *lpmu_why_not_served(struct perf_event *event)
{
	if (obstacle(event))
		return obstacle(event);
	if (lpmu_has_details(event))
		return event->attr.precise_ip ? "precise" : "branch-stack";
	return is_special(event) ? "special" : "other";
}

static bool is_like_watchdog(struct perf_event *event)
{
	return !(event->attach_state & PERF_ATTACH_TASK) && event->attr.pinned &&
	       !event->attr.freq && event->attr.sample_period >= LPMU_RARE_PERIOD &&
	       !lpmu_has_details(event);
}

/* The watchdog is as good as always open, so it does not count as a user of the counters. */
static void discard(struct adoption *a)
{
	if (!(a->ev.flags & LPMU_EV_WATCHDOG) || !lpmu_owner_get())
		lpmu_owner_put();
	lpmu_detail_exit(&a->ev);
	kfree(a);
}

/* Takes the encoding from the built-in driver, so a name means what it does there. */
static bool encode(struct lpmu_event *ev, struct perf_event *event, const struct lpmu_desc *desc)
{
	const u32 known = LPMU_SPEC_BRANCHES | LPMU_SPEC_PRECISE | LPMU_SPEC_SLOTS | LPMU_SPEC_METRIC;
	const char *why;

	lpmu_event_setup(ev, event);
	ev->raw.config = event->hw.config;
	ev->raw.config1 = event->hw.extra_reg.reg ? event->hw.extra_reg.config : 0;
	ev->flags |= lpmu_core_flags(event);
	if (is_like_watchdog(event))
		ev->flags |= LPMU_EV_STEADY | LPMU_EV_WATCHDOG;
	return desc && !lpmu_event_encode(ev, desc, NULL, &why) &&
	       !(ev->spec.flags & LPMU_SPEC_NO_SMT) &&
	       (event->parent || !is_special(event) || (ev->spec.flags & known));
}

/* Makes our side of an event, or returns NULL. It sleeps only as @gfp or a callee says. */
static struct adoption *prepare(struct perf_event *event, const struct lpmu_desc *desc, gfp_t gfp)
{
	struct adoption *a __free(kfree) = kzalloc(sizeof(*a), gfp);

	if (!a || !encode(&a->ev, event, desc) || lpmu_detail_init(&a->ev))
		return NULL;
	if (!(a->ev.flags & LPMU_EV_WATCHDOG) && lpmu_owner_get()) {
		lpmu_detail_exit(&a->ev);
		return NULL;
	}
	return_ptr(a);
}

static void detach(struct adoption *a)
{
	struct perf_event *event = a->ev.event;

	list_del(&a->link);
	WRITE_ONCE(event->destroy, a->destroy);
	event->pmu_private = NULL;
}

/* Unloading may have detached the event since perf read its destroy field. */
static void destroy(struct perf_event *event)
{
	int reader = srcu_read_lock(&calls);
	struct adoption *a = NULL;

	raw_spin_lock_irq(&adoption_lock);
	if (event->pmu_private) {
		a = container_of(event->pmu_private, struct adoption, ev);
		detach(a);
	}
	raw_spin_unlock_irq(&adoption_lock);
	if (a) {
		lpmu_owner_doubt(event);
		discard(a);
	}
	event->destroy(event);
	srcu_read_unlock(&calls, reader);
}

static void attach(struct adoption *a)
{
	struct perf_event *event = a->ev.event;
	unsigned long flags;

	raw_spin_lock_irqsave(&adoption_lock, flags);
	a->ev.left = local64_read(&event->hw.period_left);
	a->destroy = event->destroy;
	event->destroy = destroy;
	event->pmu_private = &a->ev;
	lpmu_sample_init(&a->ev);
	list_add(&a->link, &adoptions);
	raw_spin_unlock_irqrestore(&adoption_lock, flags);
}

static bool wanted(struct perf_event *event)
{
	return !READ_ONCE(stopped) && !obstacle(event) && !lpmu_is_resched_marker(event);
}

/* A child gets its parent's overflow handler, so it is adopted exactly if its parent is. */
static int open_and_adopt(struct perf_event *event)
{
	const struct lpmu_event *parent = event->parent ? event->parent->pmu_private : NULL;
	struct adoption *a = NULL;
	int err;

	err = lpmu_builtin.event_init(event);
	if (err)
		return err;

	/* While no event was open, a tool may have written the registers directly. */
	if (!lpmu_owned())
		lpmu_distrust_cpus();
	if (parent)
		a = prepare(event, READ_ONCE(parent->desc), GFP_KERNEL);
	else if (!event->parent && wanted(event))
		a = prepare(event, lpmu_builtin_desc(event->pmu), GFP_KERNEL);
	if (a) {
		attach(a);
	} else if (parent && parent->handler) {
		event->destroy(event);
		event->destroy = NULL;
		return -ENOMEM;
	}
	return 0;
}

int lpmu_adopt_event_init(struct perf_event *event)
{
	int reader = srcu_read_lock(&calls);
	int err = open_and_adopt(event);

	srcu_read_unlock(&calls, reader);
	return err;
}

/*
 * A fork may be copying an old event's overflow handler at this moment, so an event
 * that would need ours is left alone. An event that is still in its context once we
 * have the lock cannot be destroyed, added or deleted until we drop it.
 */
static void adopt_old_event(struct perf_event_context *ctx, struct perf_event *event)
{
	struct pmu *pmu = READ_ONCE(event->pmu);
	struct adoption *a;
	bool there;

	if (!lpmu_is_builtin(pmu) || event->pmu_private || !wanted(event) ||
	    lpmu_sample_needs_handler(event))
		return;
	a = prepare(event, lpmu_builtin_desc(pmu), GFP_ATOMIC);
	if (!a)
		return;

	raw_spin_lock_irq(&ctx->lock);
	there = event->ctx == ctx && (event->attach_state & PERF_ATTACH_CONTEXT) &&
		!event->pmu_private;
	if (there)
		attach(a);
	raw_spin_unlock_irq(&ctx->lock);
	if (!there)
		discard(a);
}

static void adopt_old_events_of(struct perf_event_context *ctx)
{
	struct perf_event *event;

	if (!ctx)
		return;
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry)
		adopt_old_event(ctx, event);
}

/* An event that this misses stays with the built-in driver, which does no harm. */
void lpmu_adopt_old_events(void)
{
	struct task_struct *process, *thread;
	unsigned int cpu;

	/* With this reference held, taking and dropping others does not sleep. */
	if (lpmu_owner_get())
		return;
	rcu_read_lock();
	for_each_possible_cpu(cpu)
		adopt_old_events_of(READ_ONCE(lpmu_cpu_context(lpmu_builtin_of(cpu), cpu)->epc.ctx));
	for_each_process_thread(process, thread)
		adopt_old_events_of(READ_ONCE(thread->perf_event_ctxp));
	rcu_read_unlock();
	lpmu_owner_put();
}

static void restore_handlers(void)
{
	struct adoption *a;

	raw_spin_lock_irq(&adoption_lock);
	list_for_each_entry(a, &adoptions, link)
		lpmu_sample_exit(&a->ev);
	raw_spin_unlock_irq(&adoption_lock);
}

void lpmu_adopt_stop(void)
{
	WRITE_ONCE(stopped, true);
	synchronize_srcu(&calls);
	restore_handlers();
	/* A fork may have read our handler from a parent, and not yet given it to the child. */
	synchronize_rcu_tasks();
	restore_handlers();
}

/* A task may be preempted before it becomes a reader, or sleep while it is one. */
static void wait_for_calls(void)
{
	synchronize_rcu_tasks();
	synchronize_srcu(&calls);
}

static struct adoption *detach_any(void)
{
	struct adoption *a;

	raw_spin_lock_irq(&adoption_lock);
	a = list_first_entry_or_null(&adoptions, struct adoption, link);
	if (a)
		detach(a);
	raw_spin_unlock_irq(&adoption_lock);
	return a;
}

void lpmu_adopt_exit(void)
{
	struct adoption *a;

	wait_for_calls();
	while ((a = detach_any())) {
		discard(a);
		cond_resched();
	}
	wait_for_calls();
	/* The last reader has yet to return from this file. */
	synchronize_rcu_tasks();
}
