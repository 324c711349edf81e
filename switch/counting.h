/* SPDX-License-Identifier: GPL-2.0 */
/* The kind of PMD of a counting event. &struct lpmu_kind describes the operations. */
#ifndef LAZYPMU_SWITCH_COUNTING_H
#define LAZYPMU_SWITCH_COUNTING_H

#include "pmu_cpu.h"

extern const struct lpmu_kind lpmu_counting;

/**
 * lpmu_counting_rebase() - give a counting event a new baseline
 * @c:		the CPU
 * @ev:		the event, which is about to start
 * @zero:	zero the counter; otherwise its present value is the baseline
 */
void lpmu_counting_rebase(struct lpmu_cpu *c, struct lpmu_event *ev, bool zero);

/*
 * Readers of the mapped page extend a counter's sign, so a private counter must
 * stay in the lower half of its range. It is zeroed once it has passed a quarter.
 */
static inline bool lpmu_counting_too_high(const struct lpmu_cpu *c, const struct lpmu_event *ev)
{
	return (u64)local64_read(&ev->event->hw.prev_count) > c->regs.desc->value_mask >> 2;
}

static __always_inline void lpmu_counting_save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_advance(c, ev, lpmu_read_pmd(&c->regs, ev->place.pmd));
}

static __always_inline void lpmu_counting_restore(struct lpmu_cpu *c, struct lpmu_event *ev,
						  bool scrub)
{
	if (lpmu_undisturbed(c, ev) && (ev->private ? !lpmu_counting_too_high(c, ev) : !scrub))
		c->stats.avoided++;
	else
		lpmu_counting_rebase(c, ev, scrub);

	/* It wraps with no interrupt, and so sets its status bit at a time we don't see. */
	lpmu_mark_unacked(&c->regs, BIT(ev->place.pmd));
}

#endif /* LAZYPMU_SWITCH_COUNTING_H */
