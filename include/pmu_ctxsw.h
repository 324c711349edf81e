/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The switch: getting events on and off their counters.
 *
 * Everything here runs on the CPU that @c is for, with interrupts off, unless it
 * says otherwise.
 *
 * That does not keep an NMI out. So events are changed only inside a section, and
 * our NMI handler puts its work off while one is open. Only host/foreign.c uses the
 * record regardless. Sections nest. There are two ways to open one, and two to close it:
 *
 *   lpmu_enter()	opens one
 *   lpmu_disable()	also stops the counters that could interrupt, unless they are steady
 *   lpmu_leave()	closes one in which nothing was planned or stopped
 *   lpmu_enable()	closes one, and applies the plan if it was the outermost
 */
#ifndef LAZYPMU_CTXSW_H
#define LAZYPMU_CTXSW_H

#include "pmu_cpu.h"
#include "switch/check.h"

/* The other gated counters stop too, so that a sampler's group stays in step with it. */
static __always_inline void lpmu_disable(struct lpmu_cpu *c)
{
	lpmu_enter(c);
	if (c->interrupting)
		lpmu_stop_pmds(&c->regs, c->gated);
}

/**
 * lpmu_commit() - apply the plan, and close the outermost section
 * @c: the CPU. Call lpmu_enable() instead of this.
 */
void lpmu_commit(struct lpmu_cpu *c);

static __always_inline void lpmu_enable(struct lpmu_cpu *c)
{
	barrier();
	if (c->sections == 1)
		lpmu_commit(c);
	else
		c->sections--;
}

/**
 * lpmu_claim() - reset a CPU's PMU, and start its record
 * @c: the CPU, inside a section, with no live event
 *
 * Adding the first event does this, so a CPU that has none is never touched.
 */
void lpmu_claim(struct lpmu_cpu *c);

/**
 * lpmu_add() - put an event in the plan
 * @c:		the CPU, inside a section
 * @ev:		the event
 * @start:	whether it is to count
 *
 * Return: 0, or an errno with the plan unchanged.
 */
int lpmu_add(struct lpmu_cpu *c, struct lpmu_event *ev, bool start);

/**
 * lpmu_add_again_or() - add an event if its last counter is ready for it, which cannot fail
 * @event:	the event. If it has a facility, its counter never is.
 * @flags:	as perf gives them
 * @c:		the CPU
 * @otherwise:	adds it in any other case. So the usual add need not come back to the caller.
 *
 * Return: 0, or what @otherwise returns.
 */
int lpmu_add_again_or(struct perf_event *event, int flags, struct lpmu_cpu *c,
		      int (*otherwise)(struct perf_event *event, int flags));

/**
 * lpmu_del() - take an event out of the plan, with its count final
 * @c:	the CPU, inside a section
 * @ev:	an added event
 */
void lpmu_del(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_start() - let an added event count, if it does not
 * @c:	the CPU
 * @ev:	the event
 */
void lpmu_start(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_stop() - stop an added event, if it counts; it keeps its place in the plan
 * @c:	the CPU
 * @ev:	the event
 */
void lpmu_stop(struct lpmu_cpu *c, struct lpmu_event *ev);

/* The part of lpmu_read() that serves an event in any state. */
void lpmu_read_any(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_read() - bring an event's count up to date
 * @c:	the CPU. The caller may be in an NMI, ours or someone else's.
 * @ev:	an added event
 */
static __always_inline void lpmu_read(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (unlikely(c->sections || ev->live != LPMU_LIVE_FREE)) {
		lpmu_read_any(c, ev);
		return;
	}
	lpmu_enter(c);
	lpmu_advance(c, ev, lpmu_rdpmc(&c->regs, ev->rdpmc));
	lpmu_leave(c);
}

/**
 * lpmu_requeue() - save live events, and make them pending again
 * @c:		the CPU, inside a section
 * @pmds:	assigned PMDs, whose events are meant. A used PMD is sure to be
 *		assigned to its event only until an event is added.
 */
void lpmu_requeue(struct lpmu_cpu *c, u32 pmds);

/**
 * lpmu_scrub() - leave nothing in any counter but its own event's counts
 * @c: the CPU, with no section open
 */
void lpmu_scrub(struct lpmu_cpu *c);

/**
 * lpmu_sweep() - stop and zero the counters that were idle when the idle timer started
 * @c: the CPU, with no section open
 */
void lpmu_sweep(struct lpmu_cpu *c);

/**
 * lpmu_fold() - bring every live event's count up to date, so that no wrap is missed
 * @c: the CPU, with no section open. Call this within each quarter of a wrap.
 */
void lpmu_fold(struct lpmu_cpu *c);

/**
 * lpmu_in_step() - find the counters whose groups count kernel mode
 * @c: the CPU, with no event added since the plan was last applied
 *
 * Return: their mask. These must stop together before any of them is read.
 */
u32 lpmu_in_step(const struct lpmu_cpu *c);

#endif /* LAZYPMU_CTXSW_H */
