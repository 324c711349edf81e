/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The switch: getting events on and off their counters.
 *
 * Everything here runs on the CPU that @c is for, with interrupts off, unless it
 * says otherwise.
 *
 * That does not keep an NMI out. So all work on a CPU's state is done inside a
 * section, and our NMI handler touches nothing while one is open. Sections nest.
 * There are two ways to open one, and two to close it:
 *
 *   lpmu_enter()	opens one
 *   lpmu_disable()	also stops the counters that could interrupt
 *   lpmu_leave()	closes one in which nothing was planned or stopped
 *   lpmu_enable()	closes one, and applies the plan if it was the outermost
 */
#ifndef LAZYPMU_CTXSW_H
#define LAZYPMU_CTXSW_H

#include "pmu_cpu.h"
#include "switch/period.h"

static __always_inline void lpmu_enter(struct lpmu_cpu *c)
{
	c->sections++;
	barrier();
}

static __always_inline void lpmu_leave(struct lpmu_cpu *c)
{
	barrier();
	c->sections--;
}

/* The general case of lpmu_enable(). */
void lpmu_commit(struct lpmu_cpu *c);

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
 * lpmu_requeue() - stop live events, to start anew at lpmu_enable()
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
 * lpmu_claim() - reset a CPU's PMU, and start its record
 * @c: the CPU, inside a section, with no live event
 */
void lpmu_claim(struct lpmu_cpu *c);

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

/**
 * lpmu_disable() - start planning; stops only the counters that interrupt
 * @c: the CPU
 */
static __always_inline void lpmu_disable(struct lpmu_cpu *c)
{
	lpmu_enter(c);
	if (c->interrupting)
		lpmu_stop_pmds(&c->regs, c->gated);
}

/**
 * lpmu_enable() - undo lpmu_disable(); the outermost call applies the plan
 * @c: the CPU
 */
static __always_inline void lpmu_enable(struct lpmu_cpu *c)
{
	barrier();
	if (c->sections == 1)
		lpmu_commit(c);
	else
		c->sections--;
}

/**
 * lpmu_add() - put an event in the plan
 * @c:		the CPU, disabled
 * @ev:		the event
 * @start:	whether it is to count
 *
 * Return: 0, or an errno with nothing changed.
 */
int lpmu_add(struct lpmu_cpu *c, struct lpmu_event *ev, bool start);

/**
 * lpmu_del() - take an event out of the plan, with its count final
 * @c:	the CPU, disabled
 * @ev:	an added event
 */
void lpmu_del(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_read() - bring an event's count up to date
 * @c:	the CPU; the caller may be in an NMI
 * @ev:	an added event
 */
void lpmu_read(struct lpmu_cpu *c, struct lpmu_event *ev);

#endif /* LAZYPMU_CTXSW_H */
