// SPDX-License-Identifier: GPL-2.0
/*
 * What a switch saves, restores, stops and scrubs.
 *
 * A counting event is a difference of two reads, so its counter may run on
 * after the event has gone, and is still set up when the event comes back. The
 * price is that counters hold what other tasks did. That is dealt with only
 * when it matters: before user mode runs with the right to use RDPMC.
 */
#include <linux/errno.h>
#include <linux/preempt.h>

#include "pmu_ctxsw.h"
#include "pmu_trace.h"
#include "switch/hooks.h"
#include "switch/plan.h"

/* Save */

/*
 * A counter that user space reads must stay in the lower half of its range,
 * since readers extend the sign. lpmu_fold() keeps it there.
 */
static bool near_sign_bit(const struct lpmu_cpu *c, u64 value)
{
	return value > c->regs.desc->value_mask >> 2;
}

/* Notes that an event, which is up to date, no longer counts on @pmds. */
static __always_inline void vacate(struct lpmu_cpu *c, struct lpmu_event *ev, u32 pmds)
{
	ev->live = false;
	ev->runs_free = false;
	lpmu_release(&c->regs, pmds);
	c->private &= ~pmds;
	c->last_used[ev->place.pmd] = c->clock;
}

static __always_inline void save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u32 pmds = lpmu_pmds(ev, ev->place.pmd);

	/* The other gated events are most likely next, and share this write. */
	if (c->gated & pmds)
		lpmu_stop_pmds(&c->regs, c->gated);
	lpmu_update(c, ev);

	c->gated &= ~pmds;
	c->in_step &= ~pmds;
	c->interrupting &= ~pmds;
	/* What the halves of a pair hold is not what they read as. */
	if (unlikely(ev->flags & LPMU_EV_PAIR))
		lpmu_forget_pmds(&c->regs, pmds);
	vacate(c, ev, pmds);
}

static void queue(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	c->pending |= BIT(ev->planned.pmd);
	c->pending_flags |= ev->flags;
	/* While it was stopped, a PMC that it depends on may have gone. */
	if (c->regs.selects[ev->planned.pmd] != ev->config || ev->planned.pmd != ev->place.pmd)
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

/* Sets up every PMC that the pending events depend on. */
static void restore_pmcs(struct lpmu_cpu *c)
{
	struct lpmu_regs *r = &c->regs;
	unsigned int pmd;

	c->clock++;
	/* A pair that has gone must come apart before its halves are loaded. */
	if (unlikely(r->pmc_to_release))
		lpmu_release_pmcs(r, r->desc->release_pmcs);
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

/* The event is live only from here on: until now a read adds nothing. */
static __always_inline void go_live(struct lpmu_event *ev, bool runs_free)
{
	barrier();
	ev->live = true;
	ev->runs_free = runs_free;
	trace_lazypmu_assign(ev->event->id, ev->place.pmd, ev->config);
	lpmu_publish(ev);
}

/* The usual switch-in needs only baselines: the counters run, and nobody looks. */
static __always_inline bool all_free_and_running(const struct lpmu_cpu *c)
{
	return !(c->pending & ~c->regs.running) && !(c->pending_flags & LPMU_EV_GATED) &&
	       c->policy == LPMU_LAZY;
}

static __always_inline void restore_free(struct lpmu_cpu *c)
{
	struct lpmu_regs *r = &c->regs;
	/* The counter's write always, and its selector's unless that was just staged. */
	unsigned int avoided = 2 - c->replan, pmd;

	lpmu_use(r, c->pending);
	lpmu_mark_unacked(r, c->pending);
	lpmu_for_each(pmd, c->pending) {
		struct lpmu_event *ev = c->event[pmd];

		local64_set(&ev->event->hw.prev_count, lpmu_rdpmc(r, ev->rdpmc));
		c->stats.avoided += avoided;
		ev->private = false;
		go_live(ev, true);
	}
}

/* Whether the event can carry on from the value that it left in its counter. */
static __always_inline bool undisturbed(const struct lpmu_cpu *c, const struct lpmu_event *ev,
					unsigned int pmd, bool scrub)
{
	const struct hw_perf_event *hw = &ev->event->hw;
	const struct lpmu_regs *r = &c->regs;
	s64 prev = local64_read(&hw->prev_count);

	if (!(r->pmd_known & BIT(pmd)) || r->pmd_val[pmd] != (prev & r->desc->value_mask) ||
	    (ev->flags & (LPMU_EV_PAIR | LPMU_EV_STATEFUL)))
		return false;
	if (!(ev->flags & LPMU_EV_SAMPLING))
		return ev->private ? !near_sign_bit(c, prev) : !scrub;

	/* An overflow that is very close may be one that the counter would miss. */
	return ev->private && ev->left > ev->spec.min_period && ev->left == -prev &&
	       ev->left == local64_read(&hw->period_left) && !(r->unacked & BIT(pmd));
}

/* Gives a counting event the value that it starts from. */
static void take_baseline(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub)
{
	struct lpmu_regs *r = &c->regs;
	unsigned int pmd = ev->place.pmd;
	u64 value = 0;

	if (unlikely(ev->flags & LPMU_EV_PAIR)) {
		lpmu_write_pmd(r, pmd + 1, 0);
		scrub = true;
	}
	if (scrub) {
		lpmu_write_pmd(r, pmd, 0);
	} else {
		c->stats.avoided++;
		value = lpmu_read_pmd(r, pmd);
	}
	ev->private = !value;
	local64_set(&ev->event->hw.prev_count, value);
}

static noinline void load(struct lpmu_cpu *c, struct lpmu_event *ev, u32 pmds, bool scrub)
{
	if (ev->flags & LPMU_EV_SAMPLING)
		lpmu_period_begin(c, ev);

	if (ev->flags & LPMU_EV_STATEFUL)
		return;
	if (!(ev->flags & LPMU_EV_SAMPLING)) {
		take_baseline(c, ev, scrub);
		return;
	}
	if (c->regs.unacked & pmds)
		lpmu_ack(&c->regs, pmds);
	lpmu_period_load(c, ev);
	ev->private = true;
}

static __always_inline void restore_event(struct lpmu_cpu *c, unsigned int pmd, bool scrub)
{
	struct lpmu_event *ev = c->event[pmd];
	u32 pmds = lpmu_pmds(ev, pmd);

	if (undisturbed(c, ev, pmd, scrub))
		c->stats.avoided++;
	else
		load(c, ev, pmds, scrub);

	/* A counting event's counter wraps when it likes, maybe with no event on it. */
	if ((ev->flags & (LPMU_EV_SAMPLING | LPMU_EV_STATEFUL)) == LPMU_EV_SAMPLING)
		c->interrupting |= BIT(pmd);
	else
		lpmu_mark_unacked(&c->regs, pmds);
	if (ev->private)
		c->private |= pmds;
	if (ev->flags & LPMU_EV_IN_STEP)
		c->in_step |= pmds;
	lpmu_use(&c->regs, pmds);
	c->stats.avoided += !c->replan;
	go_live(ev, !(c->gated & pmds));
}

static noinline void scrub_idle(struct lpmu_cpu *c, u32 pmds)
{
	struct lpmu_regs *r = &c->regs;
	unsigned int pmd;

	/* Releasing a guard spoils a counter, so that comes first. */
	if (unlikely(r->pmc_to_release))
		lpmu_release_pmcs(r, 0);
	trace_lazypmu_scrub(pmds);
	lpmu_for_each(pmd, pmds) {
		lpmu_write_pmd(r, pmd, 0);
		c->stats.scrubs++;
	}
}

/* Loads the pending events' counters, leaving stopped those that must start together. */
static __always_inline void restore_any(struct lpmu_cpu *c, bool scrub)
{
	struct lpmu_regs *r = &c->regs;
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
		idle = lpmu_exposed(c) & ~(r->used_pmds | pmds);

	lpmu_stop_pmds(r, gated | idle);
	c->gated |= gated;
	if (c->replan)
		restore_pmcs(c);

	if (unlikely(c->state_ops))
		c->state_ops->restore(c, pmds);
	lpmu_for_each(pmd, c->pending)
		restore_event(c, pmd, scrub);
	if (idle)
		scrub_idle(c, idle);
}

/* With @scrub, no new event's or idle counter keeps a value that is someone else's. */
static __always_inline void restore(struct lpmu_cpu *c, bool scrub)
{
	if (unlikely(c->replan))
		settle(c);

	if (likely(!scrub && all_free_and_running(c))) {
		if (unlikely(c->replan))
			restore_pmcs(c);
		restore_free(c);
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

static void scrub_all(struct lpmu_cpu *c)
{
	lpmu_requeue(c, lpmu_exposed(c) & c->regs.used_pmds);
	restore_and_scrub(c);
}

static __always_inline void apply_plan(struct lpmu_cpu *c)
{
	struct lpmu_regs *r = &c->regs;

	/* Without new events this is a switch-out, and the right is the last task's. */
	if (c->pending || c->replan) {
		if (unlikely(c->tidy || (c->pending && lpmu_hw_user_rdpmc())))
			restore_and_scrub(c);
		else
			restore(c, false);
	}

	if (unlikely(r->pmc_to_release))
		lpmu_release_pmcs(r, 0);
	if (unlikely(c->tidy) && c->claimed)
		lpmu_wipe(r, r->writable & ~r->used_pmds);

	if (unlikely(!c->watched) && lpmu_exposed(c)) {
		c->watched = !c->tidy && lpmu_hook_watch_user_return();
		if (!c->watched)
			scrub_all(c);
	}
	lpmu_start_pmds(r, r->used_pmds);
}

static __always_inline void close_outermost(struct lpmu_cpu *c)
{
	barrier();
	c->sections = 0;
}

static noinline void commit_changes(struct lpmu_cpu *c)
{
	if (likely(!c->suspended))
		apply_plan(c);
	close_outermost(c);
}

/* A CPU that is watched is not tidy, so a usual switch-out has nothing left to do. */
void lpmu_commit(struct lpmu_cpu *c)
{
	const struct lpmu_regs *r = &c->regs;

	if (c->pending || c->replan || !c->watched || r->pmc_to_release || (r->used_pmds & ~r->running))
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

/* What perf asks for */

void lpmu_claim(struct lpmu_cpu *c)
{
	lpmu_reset(&c->regs);
	lpmu_hw_unmask();
	c->claimed = true;
}

/* Finishes lpmu_add(), once the event has the place @pmd. */
static __always_inline void admit(struct lpmu_cpu *c, struct lpmu_event *ev,
				  unsigned int pmd, bool start)
{
	ev->flags &= ~LPMU_EV_GROUP;
	ev->txn_prev = c->txn;
	c->txn = ev;
	if (likely(start)) {
		c->pending |= BIT(pmd);
		c->pending_flags |= ev->flags;
	}
	ev->event->hw.state = start ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static noinline int add_anew(struct lpmu_cpu *c, struct lpmu_event *ev, bool start)
{
	const char *why = "no counter is free for it";
	int err = 0;

	if (unlikely(!c->regs.desc)) {
		why = "the CPU is not fully online";
		err = -ENODEV;
	} else if (unlikely(ev->desc != c->regs.desc)) {
		err = lpmu_event_encode(ev, c->regs.desc, &why);
	}
	if (likely(!err)) {
		/* perf may add to a CPU before the hotplug callbacks get there. */
		if (unlikely(!c->claimed))
			lpmu_claim(c);
		err = lpmu_plan_any_place(c, ev);
	}

	if (err) {
		trace_lazypmu_refuse(ev->event->id, ev->raw.config, err, why);
		return err;
	}
	admit(c, ev, ev->planned.pmd, start);
	return 0;
}

int lpmu_add(struct lpmu_cpu *c, struct lpmu_event *ev, bool start)
{
	unsigned int pmd = ev->place.pmd;

	if (unlikely(!lpmu_plan_last_place(c, ev)))
		return add_anew(c, ev, start);

	admit(c, ev, pmd, start);
	return 0;
}

static noinline void del_any(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u32 pmds = lpmu_pmds(ev, ev->planned.pmd);

	if (likely(ev->live))
		save(c, ev);
	c->assigned &= ~pmds;
	c->pending &= ~pmds;
	ev->event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	lpmu_publish(ev);
}

void lpmu_del(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	unsigned int pmd = ev->place.pmd;

	if (unlikely(!ev->runs_free || c->replan)) {
		del_any(c, ev);
		return;
	}
	vacate(c, ev, BIT(pmd));
	c->assigned &= ~BIT(pmd);
	lpmu_advance(c, ev, lpmu_rdpmc(&c->regs, ev->rdpmc));
	ev->event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	lpmu_publish(ev);
}

void lpmu_start(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (!(ev->event->hw.state & PERF_HES_STOPPED))
		return;

	lpmu_disable(c);
	ev->event->hw.state = 0;
	queue(c, ev);
	lpmu_enable(c);
}

void lpmu_stop(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_disable(c);
	if (ev->live)
		save(c, ev);
	c->pending &= ~BIT(ev->planned.pmd);
	ev->event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	lpmu_publish(ev);
	lpmu_enable(c);
}

static noinline void read_any(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	/* Someone else's NMI may have caught us halfway through an update. */
	if (unlikely(in_nmi() && c->sections && c->purpose != LPMU_HANDLE_NMI))
		return;

	lpmu_enter(c);
	if (likely(ev->live)) {
		/* The end of the transaction starts them again. */
		if (unlikely(c->purpose == LPMU_GROUP_READ) && (ev->flags & LPMU_EV_IN_STEP))
			lpmu_stop_pmds(&c->regs, c->in_step);
		lpmu_update(c, ev);
	}
	lpmu_leave(c);
}

void lpmu_read(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (unlikely(c->sections || !ev->runs_free)) {
		read_any(c, ev);
		return;
	}
	lpmu_enter(c);
	lpmu_advance(c, ev, lpmu_rdpmc(&c->regs, ev->rdpmc));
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
		lpmu_update(c, ev);
		if (ev->private && !(ev->flags & LPMU_EV_SAMPLING) &&
		    near_sign_bit(c, local64_read(&ev->event->hw.prev_count)))
			requeue_event(c, ev);
	}
	if (c->pending && !c->suspended)
		restore_and_scrub(c);
	lpmu_enable(c);
}
