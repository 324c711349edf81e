/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The switch: getting events on and off their counters. The usual case of each
 * perf callback is inline, at the end.
 */
#ifndef LAZYPMU_CTXSW_H
#define LAZYPMU_CTXSW_H

#include "pmu_cpu.h"
#include "switch/period.h"
#include "switch/plan.h"

/* The general cases of lpmu_enable(), lpmu_del() and lpmu_read(). */
void lpmu_commit(struct lpmu_cpu *c);
void lpmu_del_any(struct lpmu_cpu *c, struct lpmu_event *ev);
void lpmu_read_any(struct lpmu_cpu *c, struct lpmu_event *ev);

/* lpmu_add() for an event whose last place will not do. */
int lpmu_add_anew(struct lpmu_cpu *c, struct lpmu_event *ev, bool start);

/**
 * lpmu_start() - let an added event count, if it does not
 * @c:	the CPU
 * @ev:	the event
 */
void lpmu_start(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_stop() - stop an added event, if it counts; it keeps its place
 * @c:	the CPU
 * @ev:	the event
 */
void lpmu_stop(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_requeue_event() - stop a live event, to start anew at lpmu_enable()
 * @c:	the CPU, disabled
 * @ev:	the event
 */
void lpmu_requeue_event(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_requeue() - lpmu_requeue_event() for the events on some counters
 * @c:		the CPU, disabled, with no change planned
 * @pmds:	used PMDs
 */
void lpmu_requeue(struct lpmu_cpu *c, u32 pmds);

/**
 * lpmu_scrub() - leave nothing in any counter but its own event's count
 * @c: the CPU, enabled
 */
void lpmu_scrub(struct lpmu_cpu *c);

/**
 * lpmu_fold() - catch up with the counters; call it within a quarter of a wrap
 * @c: the CPU, enabled
 */
void lpmu_fold(struct lpmu_cpu *c);

/**
 * lpmu_take() - reset the PMU and start its record, unless that is done
 * @c: the CPU
 */
void lpmu_take(struct lpmu_cpu *c);

/* Tells a reader of the mapped page what has changed. */
static __always_inline void lpmu_publish(struct lpmu_event *ev)
{
	if (READ_ONCE(ev->event->rb))
		perf_event_update_userpage(ev->event);
}

/* Adds to the count what the counter has gained, now that it holds @value. */
static __always_inline u64 lpmu_advance(struct lpmu_cpu *c, struct lpmu_event *ev, u64 value)
{
	struct perf_event *event = ev->event;
	u64 prev = local64_read(&event->hw.prev_count);
	u64 delta = (value - prev) & c->regs.desc->value_mask;

	local64_set(&event->hw.prev_count, prev + delta);
	local64_add(delta, &event->count);
	return delta;
}

/* Brings a live event's count up to date. The CPU is disabled. */
static __always_inline void lpmu_update(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u64 delta;

	if (unlikely(ev->flags & LPMU_EV_STATEFUL)) {
		c->state_ops->update(c, ev);
		return;
	}
	delta = lpmu_advance(c, ev, lpmu_read_pmd(&c->regs, ev->place.pmd));
	if (ev->flags & LPMU_EV_SAMPLING)
		lpmu_period_elapse(c, ev, delta);
}

/* Notes that an event, which is up to date, no longer counts on @pmds. */
static __always_inline void lpmu_vacate(struct lpmu_cpu *c, struct lpmu_event *ev, u32 pmds)
{
	ev->live = false;
	ev->runs_free = false;
	lpmu_release(&c->regs, pmds);
	c->private &= ~pmds;
	c->last_used[ev->place.pmd] = c->clock;
}

/* Finishes lpmu_add(), once the event has the place @pmd. */
static __always_inline void lpmu_admit(struct lpmu_cpu *c, struct lpmu_event *ev,
				       unsigned int pmd, bool start)
{
	ev->flags &= ~LPMU_EV_GROUP;
	ev->txn_prev = c->txn;
	c->txn = ev;
	if (likely(start)) {
		c->pending |= BIT(pmd);
		c->added |= ev->flags;
	}
	ev->event->hw.state = start ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/**
 * lpmu_disable() - start planning; stops only the counters that interrupt
 * @c: the CPU
 */
static __always_inline void lpmu_disable(struct lpmu_cpu *c)
{
	c->depth++;
	barrier();
	if (c->sampling)
		lpmu_stop_pmds(&c->regs, c->gated);
}

/**
 * lpmu_enable() - undo lpmu_disable(); the outermost call applies the plan
 * @c: the CPU
 */
static __always_inline void lpmu_enable(struct lpmu_cpu *c)
{
	barrier();
	if (c->depth == 1)
		lpmu_commit(c);
	else
		c->depth--;
}

/**
 * lpmu_add() - put an event in the plan
 * @c:		the CPU, disabled
 * @ev:		the event
 * @start:	whether it is to count
 *
 * Return: 0, or an errno with nothing changed.
 */
static __always_inline int lpmu_add(struct lpmu_cpu *c, struct lpmu_event *ev, bool start)
{
	unsigned int pmd = ev->place.pmd;

	if (unlikely(!lpmu_plan_last_place(c, ev)))
		return lpmu_add_anew(c, ev, start);

	lpmu_admit(c, ev, pmd, start);
	return 0;
}

/**
 * lpmu_del() - take an event out of the plan, with its count final
 * @c:	the CPU, disabled
 * @ev:	an added event
 */
static __always_inline void lpmu_del(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	unsigned int pmd = ev->place.pmd;

	if (unlikely(!ev->runs_free || c->replan)) {
		lpmu_del_any(c, ev);
		return;
	}
	lpmu_vacate(c, ev, BIT(pmd));
	c->assigned &= ~BIT(pmd);
	lpmu_advance(c, ev, lpmu_rdpmc(&c->regs, ev->rdpmc));
	ev->event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	lpmu_publish(ev);
}

/**
 * lpmu_read() - bring an event's count up to date
 * @c:	the CPU; the caller may be in an NMI
 * @ev:	an added event
 */
static __always_inline void lpmu_read(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (unlikely(c->depth || !ev->runs_free)) {
		lpmu_read_any(c, ev);
		return;
	}
	c->depth = 1;
	barrier();
	lpmu_advance(c, ev, lpmu_rdpmc(&c->regs, ev->rdpmc));
	barrier();
	c->depth = 0;
}

#endif /* LAZYPMU_CTXSW_H */
