/* SPDX-License-Identifier: GPL-2.0 */
/* Sample periods, for every kind of PMD. All of this runs inside a section. */
#ifndef LAZYPMU_SWITCH_PERIOD_H
#define LAZYPMU_SWITCH_PERIOD_H

#include "switch/hooks.h"

/**
 * lpmu_period_begin() - take in what perf has changed while an event was not live
 * @c:	the CPU
 * @ev:	a sampling event that is about to start
 */
void lpmu_period_begin(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_period_due() - see to a sample that has fallen due
 * @c:	the CPU
 * @ev:	a sampling event whose &lpmu_event.left is not above 0
 */
void lpmu_period_due(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_period_sample() - write the sample that is due, and start the next period
 * @c:		the CPU, in the overflow handler
 * @ev:		a live sampling event
 * @regs:	the registers of what was interrupted
 */
void lpmu_period_sample(struct lpmu_cpu *c, struct lpmu_event *ev, struct pt_regs *regs);

static inline void lpmu_period_set_left(struct lpmu_event *ev, s64 left)
{
	ev->left = left;
	local64_set(&ev->event->hw.period_left, left);
}

/* Counts @delta events, which the count has already, towards the next sample. */
static __always_inline void lpmu_period_elapse(struct lpmu_cpu *c, struct lpmu_event *ev,
					       u64 delta)
{
	lpmu_period_set_left(ev, ev->left - delta);
	if (ev->left <= 0)
		lpmu_period_due(c, ev);
}

/* Whether the event may take no samples for now. A throttle ends with its window. */
static __always_inline bool lpmu_throttled(const struct lpmu_event *ev)
{
	return unlikely(ev->throttled_in) && ev->throttled_in == lpmu_hook_throttle_window();
}

#endif /* LAZYPMU_SWITCH_PERIOD_H */
