// SPDX-License-Identifier: GPL-2.0
/*
 * The lazy switch: what is saved when an event leaves a CPU, and what is
 * restored when it comes back.
 *
 * At a switch-out perf calls lpmu_del() for each of the task's events, and that
 * saves the event. At a switch-in it calls lpmu_add() for each, which only plans
 * a counter for it. The events are restored together, by lpmu_commit(), when perf
 * enables the PMU again.
 *
 * Below, a PMD is a counter, a PMC is a control register, and the record is our
 * copy of what they hold.
 *
 *   Counter		Save			Restore
 *   free-running	Read it, and let it	Read a baseline. Write the PMCs
 *			run on.			that differ from the record.
 *   gated		Stop it, and read it.	Write the PMCs that differ. Write
 *						the counter only if its value has
 *						changed. Then start it.
 *
 * A counting event's counter is free-running, unless it is a pair, or its group or
 * the policy needs it gated. A sampling event's is always gated. A counter that counts
 * only user mode needs no baseline read if no user code has run since it was last read.
 *
 * The price of laziness is that counters keep what other tasks have counted. Only
 * RDPMC could see that. So they are scrubbed, which means zeroed, before user mode
 * runs with the right to use RDPMC. A task with that right thus pays one write for
 * each free-running counter at each switch-in, in place of the read. If the scrub
 * cannot be put off, or the policy is eager, it is done at once.
 */
#include <linux/errno.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "pmu_ctxsw.h"
#include "pmu_trace.h"
#include "switch/facility.h"
#include "switch/hooks.h"
#include "switch/kind.h"
#include "switch/plan.h"
#include "switch/topdown.h"

#define PERF_STOPPED	(PERF_HES_STOPPED | PERF_HES_UPTODATE)

/* Save */

/* From here on the event is not live, and its counters keep whatever they hold. */
static __always_inline void vacate(struct lpmu_cpu *c, struct lpmu_event *ev, unsigned int pmd,
				   u32 pmds)
{
	lpmu_release(&c->regs, pmds);
	c->private &= ~pmds;
	c->last_used[pmd] = c->clock;
	ev->live = LPMU_NOT_LIVE;
}

/* The usual save: one read, and no write. */
static __always_inline void save_free_running(struct lpmu_cpu *c, struct lpmu_event *ev,
					      unsigned int pmd)
{
	vacate(c, ev, pmd, BIT(pmd));
	lpmu_advance(c, ev, lpmu_read_running(&c->regs, pmd, ev->rdpmc));
}

/* Saves any live event. */
static __always_inline void save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u32 pmds = lpmu_pmds(ev, ev->place.pmd);

	/* The other gated events most likely leave next, so one write stops them all. */
	if (ev->live == LPMU_LIVE_GATED)
		lpmu_stop_pmds(&c->regs, c->gated | pmds);
	lpmu_kind_save(c, ev);

	c->gated &= ~pmds;
	c->interrupting &= ~pmds;
	vacate(c, ev, ev->place.pmd, pmds);
}

static __always_inline void mark_pending(struct lpmu_cpu *c, struct lpmu_event *ev,
					 unsigned int pmd)
{
	c->pending |= BIT(pmd);
	c->pending_flags |= ev->flags;
}

/* Makes an added event pending. Its PMCs are written anew unless they are sure to be right. */
static void queue(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	unsigned int pmd = ev->planned.pmd;

	mark_pending(c, ev, pmd);
	if (c->regs.selects[pmd] != ev->config || pmd != ev->place.pmd)
		c->replan = true;
}

static void requeue_event(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	save(c, ev);
	queue(c, ev);
}

void lpmu_requeue(struct lpmu_cpu *c, u32 pmds)
{
	unsigned int pmd;

	/* An event on a pair comes up twice, and is not live the second time. */
	lpmu_for_each(pmd, pmds) {
		if (c->event[pmd]->live)
			requeue_event(c, c->event[pmd]);
	}
}

/* Restore */

/* Settles the plan. A live event that it moves is saved, to be restored in its new place. */
static noinline void settle(struct lpmu_cpu *c)
{
	unsigned int pmd;

	lpmu_plan_settle(c);
	lpmu_for_each(pmd, c->assigned & ~c->pending) {
		struct lpmu_event *ev = c->event[pmd];

		if (!ev->live ||
		    (ev->planned.pmd == ev->place.pmd && ev->planned.option == ev->place.option))
			continue;
		trace_lazypmu_move(ev->event->id, ev->place.pmd, ev->planned.pmd);
		c->stats.moves++;
		requeue_event(c, ev);
	}
}

/* Moves the pending events to their planned places, and writes the PMCs that differ. */
static void restore_pmcs(struct lpmu_cpu *c)
{
	struct lpmu_regs *r = &c->regs;
	unsigned int pmd;

	c->clock++;
	/*
	 * Clear the upper selector of any pair whose event has left, before its counters
	 * are reused. Keep desc->release_pmcs for now, as a pending event may want them.
	 */
	if (unlikely(r->pmc_to_release))
		lpmu_clear_unused_pmcs(r, r->desc->release_pmcs);
	if (unlikely(c->policy == LPMU_EAGER))
		lpmu_forget_unused(r);

	lpmu_for_each(pmd, c->pending) {
		struct lpmu_event *ev = c->event[pmd];

		ev->place = ev->planned;
		ev->rdpmc = r->desc->pmd[pmd].rdpmc;
		ev->config = ev->spec.option[ev->place.option].config;
		lpmu_select(r, pmd, &ev->spec, ev->place.option);
	}
	lpmu_flush(r);
}

/* The baseline must be in place first, since a read adds to the count of a live event. */
static __always_inline void go_live(struct lpmu_event *ev, enum lpmu_run how)
{
	barrier();
	ev->live = how;
	trace_lazypmu_assign(ev->event->id, ev->place.pmd, ev->config);
	lpmu_publish(ev);
}

/* Whether every pending event is a counting one, on a free-running counter that still runs. */
static __always_inline bool all_free_running(const struct lpmu_cpu *c)
{
	return !(c->pending & ~c->regs.running) && !(c->pending_flags & LPMU_EV_GATED) &&
	       c->policy == LPMU_LAZY;
}

/* The usual restore: at most one read for each event, and no write. */
static __always_inline void restore_free_running(struct lpmu_cpu *c)
{
	/*
	 * For the statistics only: each event avoids a counter write and a selector
	 * write. After a replan, the selector is counted in regs.skipped instead.
	 */
	unsigned int avoided = c->replan ? 1 : 2, pmd;
	struct lpmu_regs *r = &c->regs;
	u32 unmoved = lpmu_unmoved_pmds(r);

	lpmu_use(r, c->pending);
	lpmu_mark_unacked(r, c->pending);
	lpmu_for_each(pmd, c->pending) {
		struct lpmu_event *ev = c->event[pmd];

		local64_set(&ev->event->hw.prev_count,
			    unmoved & BIT(pmd) ? r->pmd_val[pmd] : lpmu_rdpmc(r, ev->rdpmc));
		c->stats.avoided += avoided;
		ev->private = false;
		go_live(ev, LPMU_LIVE_FREE);
	}
}

/* Restores any one event, whose PMCs are in place. lpmu_commit() starts its counter. */
static __always_inline void restore_event(struct lpmu_cpu *c, unsigned int pmd, bool scrub)
{
	struct lpmu_event *ev = c->event[pmd];
	u32 pmds = lpmu_pmds(ev, pmd);
	enum lpmu_run how;

	lpmu_kind_restore(c, ev, scrub);
	lpmu_use(&c->regs, pmds);
	if (ev->flags & LPMU_EV_INTERRUPTS)
		c->interrupting |= BIT(pmd);
	if (ev->private)
		c->private |= pmds;
	/* For the statistics: without a replan, the write of its selector was avoided too. */
	c->stats.avoided += !c->replan;
	how = c->gated & pmds ? LPMU_LIVE_GATED : LPMU_LIVE_FREE;
	if (unlikely(ev->flags & LPMU_EV_STEADY) && lpmu_is_steady(ev))
		c->gated &= ~pmds;
	go_live(ev, how);
}

/* Zeroes stopped counters that no event uses. */
static noinline void scrub_idle(struct lpmu_cpu *c, u32 pmds)
{
	unsigned int pmd;

	/* Clearing a guard makes its counter's value unknown, so that comes first. */
	if (unlikely(c->regs.pmc_to_release))
		lpmu_clear_unused_pmcs(&c->regs, 0);
	trace_lazypmu_scrub(pmds);
	lpmu_for_each(pmd, pmds) {
		lpmu_write_pmd(&c->regs, pmd, 0);
		c->stats.scrubs++;
	}
}

/* Restores any set of pending events. */
static __always_inline void restore_any(struct lpmu_cpu *c, bool scrub)
{
	u32 pmds = c->pending, gated = 0, idle = 0;
	unsigned int pmd;

	if (c->pending_flags & LPMU_EV_GATED) {
		lpmu_for_each(pmd, c->pending) {
			if (c->event[pmd]->flags & LPMU_EV_GATED)
				gated |= lpmu_pmds(c->event[pmd], pmd);
		}
		pmds |= gated;
	}
	if (c->policy != LPMU_LAZY)
		gated = pmds;
	if (scrub)
		idle = lpmu_exposed(c) & ~(c->regs.used_pmds | pmds);

	/* One write stops the counters that must start together, and those to be zeroed. */
	lpmu_stop_pmds(&c->regs, gated | idle);
	c->gated |= gated;
	if (c->replan)
		restore_pmcs(c);
	lpmu_for_each(pmd, c->pending)
		restore_event(c, pmd, scrub);
	if (idle)
		scrub_idle(c, idle);
}

/*
 * Makes the pending events live. With @scrub, neither their counters nor the idle
 * ones are left holding the counts of any other event.
 */
static __always_inline void restore(struct lpmu_cpu *c, bool scrub)
{
	if (unlikely(c->replan))
		settle(c);

	if (likely(!scrub && all_free_running(c))) {
		if (unlikely(c->replan))
			restore_pmcs(c);
		restore_free_running(c);
	} else {
		restore_any(c, scrub);
	}
	c->replan = false;
	c->pending = 0;
	c->pending_flags = 0;
}

static noinline void restore_and_scrub(struct lpmu_cpu *c)
{
	restore(c, true);
}

/* Also scrubs the counters of the events that were live already. */
static void scrub_all(struct lpmu_cpu *c)
{
	lpmu_requeue(c, lpmu_exposed(c) & c->regs.used_pmds);
	restore_and_scrub(c);
}

/*
 * Some counters interrupt only at the event after the one that wraps them, and
 * forget the wrap if they are stopped in between. Saving them finds such a wrap.
 */
static noinline void catch_silent_wraps(struct lpmu_cpu *c)
{
	unsigned int pmd;

	lpmu_for_each(pmd, c->interrupting & ~c->regs.running)
		lpmu_kind_save(c, c->event[pmd]);
}

static __always_inline void apply_plan(struct lpmu_cpu *c)
{
	struct lpmu_regs *r = &c->regs;

	if (c->pending || c->replan) {
		if (unlikely(c->announce)) {
			c->announce = false;
			lpmu_hook_arrival();
		}
		/*
		 * perf adds a task's events after the CPU has loaded its mm. So if there
		 * are any, the CPU's right to use RDPMC is that of the task that runs next.
		 */
		if (unlikely(c->policy == LPMU_EAGER || (c->pending && lpmu_hook_user_rdpmc())))
			restore_and_scrub(c);
		else
			restore(c, false);
	}

	if (unlikely(r->pmc_to_release))
		lpmu_clear_unused_pmcs(r, 0);

	/* Whatever is exposed is scrubbed at a return to user mode, or else now. */
	if (unlikely(!c->watched)) {
		if (c->policy == LPMU_EAGER && c->claimed)
			lpmu_wipe(r, r->writable & ~r->used_pmds);
		if (lpmu_exposed(c)) {
			c->watched = c->policy != LPMU_EAGER && lpmu_hook_watch_user_return();
			if (!c->watched)
				scrub_all(c);
		}
		if (!c->watched)
			lpmu_user_may_run(r);
	}

	if (unlikely(c->needs_timer) && lpmu_idle_pmds(c)) {
		c->needs_timer = false;
		c->timer_clock = ++c->clock;
		lpmu_hook_sweep_later();
	}

	if (unlikely(c->facilities))
		lpmu_facilities_sync(c);

	if (r->used_pmds & ~r->running) {
		if (unlikely(r->desc->flags & LPMU_DESC_STICKY_CTL))
			catch_silent_wraps(c);
		lpmu_set_running(r, r->running | r->used_pmds);
	}
}

static __always_inline void close_outermost(struct lpmu_cpu *c)
{
	lpmu_check(c, true);
	barrier();
	c->sections = 0;
}

static noinline void commit_changes(struct lpmu_cpu *c)
{
	if (likely(!c->suspended))
		apply_plan(c);
	close_outermost(c);
}

/* The test is for each thing that apply_plan() could do. A usual switch-out needs none. */
void lpmu_commit(struct lpmu_cpu *c)
{
	const struct lpmu_regs *r = &c->regs;

	if (c->pending || c->replan || c->needs_timer || c->facilities || !c->watched ||
	    r->pmc_to_release || (r->used_pmds & ~r->running))
		commit_changes(c);
	else
		close_outermost(c);
}

void lpmu_scrub(struct lpmu_cpu *c)
{
	lpmu_enter(c);
	if (!c->suspended)
		scrub_all(c);
	lpmu_enable(c);
}

/* The selectors stay, so an event that does come back pays only for starting its counter. */
void lpmu_sweep(struct lpmu_cpu *c)
{
	unsigned int pmd;
	u32 pmds = 0;

	lpmu_enter(c);
	lpmu_for_each(pmd, lpmu_idle_pmds(c)) {
		if (c->last_used[pmd] < c->timer_clock)
			pmds |= BIT(pmd);
	}
	if (pmds && !c->suspended) {
		lpmu_stop_pmds(&c->regs, pmds);
		scrub_idle(c, pmds);
	}
	if (!lpmu_exposed(c))
		c->watched = false;
	/* The commit starts the timer again if other counters have become idle since. */
	c->needs_timer = true;
	lpmu_enable(c);
}

/* What perf asks for */

void lpmu_claim(struct lpmu_cpu *c)
{
	lpmu_reset(&c->regs);
	lpmu_hw_unmask();
	c->claimed = true;
}

/* Finishes the adding of an event that has the counter @pmd in the plan. */
static __always_inline int admit(struct lpmu_cpu *c, struct lpmu_event *ev, unsigned int pmd,
				 bool start)
{
	ev->flags &= ~LPMU_EV_GROUP;
	ev->txn_prev = c->txn;
	c->txn = ev;
	if (likely(start))
		mark_pending(c, ev, pmd);
	ev->event->hw.state = start ? 0 : PERF_STOPPED;
	lpmu_check(c, false);
	return 0;
}

/* A topdown metric counts whenever its leader does. */
static int admit_metric(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	admit(c, ev, 0, false);
	ev->event->hw.state = 0;
	return 0;
}

/* Adds any event, on a CPU in any state. */
static noinline int add_any(struct lpmu_cpu *c, struct lpmu_event *ev, bool start)
{
	const char *why = "no counter is free for it";
	int err = 0;

	/* A pause has wiped every selector, so each event that is added comes this way. */
	if (unlikely(c->paused && c->paused != current)) {
		c->paused = NULL;
		c->suspended--;
	}
	if (unlikely(!c->regs.desc)) {
		why = "the CPU is not fully online";
		err = -ENODEV;
	} else if (unlikely(ev->desc != c->regs.desc)) {
		/* Its task has moved to another type of core. */
		err = lpmu_event_encode(ev, c->regs.desc, NULL, &why);
	}
	if (likely(!err)) {
		if (unlikely(!c->claimed))
			lpmu_claim(c);
		if (unlikely(ev->flags & LPMU_EV_FACILITY))
			err = lpmu_facilities_add(c, ev, &why);
		else
			err = lpmu_plan_any_place(c, ev);
	}
	if (likely(!err))
		return ev->span ? admit(c, ev, ev->planned.pmd, start) : admit_metric(c, ev);

	trace_lazypmu_refuse(ev->event->id, ev->raw.config, err, why);
	return err;
}

/* Adds an event that is new on this CPU, or whose last counter has gone to another. */
static noinline int add_anew(struct lpmu_cpu *c, struct lpmu_event *ev, bool start)
{
	if (likely(c->claimed && !c->paused && ev->desc == c->regs.desc &&
		   !(ev->flags & LPMU_EV_FACILITY) && lpmu_plan_empty_place(c, ev)))
		return admit(c, ev, ev->planned.pmd, start);
	return add_any(c, ev, start);
}

int lpmu_add(struct lpmu_cpu *c, struct lpmu_event *ev, bool start)
{
	unsigned int pmd = ev->place.pmd;

	if (likely(lpmu_plan_last_place(c, ev)))
		return admit(c, ev, pmd, start);
	return add_anew(c, ev, start);
}

int lpmu_add_again_or(struct perf_event *event, int flags, struct lpmu_cpu *c,
		      int (*otherwise)(struct perf_event *event, int flags))
{
	struct lpmu_event *ev = event->pmu_private;
	unsigned int pmd = ev->place.pmd;

	if (likely(lpmu_plan_last_place(c, ev)))
		return admit(c, ev, pmd, flags & PERF_EF_START);
	return otherwise(event, flags);
}

static __always_inline void tell_perf_stopped(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_check(c, false);
	ev->event->hw.state = PERF_STOPPED;
	lpmu_publish(ev);
}

static noinline void del_any(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u32 pmds = lpmu_pmds(ev, ev->planned.pmd);

	if (likely(ev->live))
		save(c, ev);
	if (unlikely(ev->flags & LPMU_EV_FACILITY))
		lpmu_facilities_del(c, ev);
	c->assigned &= ~pmds;
	c->pending &= ~pmds;
	tell_perf_stopped(c, ev);
}

void lpmu_del(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	unsigned int pmd = ev->place.pmd;

	/* During a replan, the event's place in the plan need not be where it counts. */
	if (unlikely(ev->live != LPMU_LIVE_FREE || c->replan)) {
		del_any(c, ev);
		return;
	}
	c->assigned &= ~BIT(pmd);
	save_free_running(c, ev, pmd);
	tell_perf_stopped(c, ev);
}

void lpmu_start(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (!(ev->event->hw.state & PERF_HES_STOPPED))
		return;

	lpmu_disable(c);
	ev->event->hw.state = 0;
	if (ev->span)
		queue(c, ev);
	lpmu_check(c, false);
	lpmu_enable(c);
}

void lpmu_stop(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_disable(c);
	if (ev->live)
		save(c, ev);
	c->pending &= ~lpmu_pmds(ev, ev->planned.pmd);
	tell_perf_stopped(c, ev);
	lpmu_enable(c);
}

u32 lpmu_in_step(const struct lpmu_cpu *c)
{
	unsigned int pmd;
	u32 pmds = 0;

	lpmu_for_each(pmd, c->gated) {
		if (c->event[pmd]->flags & LPMU_EV_IN_STEP)
			pmds |= BIT(pmd);
	}
	return pmds;
}

void lpmu_read_any(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	/*
	 * An NMI that is not running our handler may have interrupted an open section
	 * halfway through this very event. It has to make do with the last count.
	 */
	if (unlikely(in_nmi() && c->sections && c->purpose != LPMU_HANDLE_NMI))
		return;

	/* Reading the slots brings their metrics up to date. A group's read starts with them. */
	if (unlikely(ev->slots) && c->purpose != LPMU_GROUP_READ)
		ev = ev->slots;

	lpmu_enter(c);
	if (likely(ev->live)) {
		/* They start again at the end of the group's read, which calls lpmu_enable(). */
		if (unlikely(c->purpose == LPMU_GROUP_READ) && (ev->flags & LPMU_EV_IN_STEP))
			lpmu_stop_pmds(&c->regs, lpmu_in_step(c));
		if (unlikely(ev->kind == &lpmu_topdown))
			lpmu_topdown_read(c, ev);
		else
			lpmu_kind_save(c, ev);
	}
	lpmu_leave(c);
}

void lpmu_fold(struct lpmu_cpu *c)
{
	unsigned int pmd;

	lpmu_enter(c);
	lpmu_for_each(pmd, c->regs.used_pmds) {
		struct lpmu_event *ev = c->event[pmd];

		if (!ev->live)
			continue;
		lpmu_kind_save(c, ev);
		if (ev->private && !(ev->flags & LPMU_EV_SAMPLING) && lpmu_counting_too_high(c, ev))
			requeue_event(c, ev);
	}
	/* The events that were requeued start again from zero, and so stay private. */
	if (c->pending && !c->suspended)
		restore_and_scrub(c);
	lpmu_enable(c);
}
