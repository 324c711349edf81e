/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Choosing an event's kind of PMD, and calling it. The two common kinds are
 * called directly, so that a usual switch makes no indirect call.
 */
#ifndef LAZYPMU_SWITCH_KIND_H
#define LAZYPMU_SWITCH_KIND_H

#include "switch/counting.h"
#include "switch/sampling.h"

/**
 * lpmu_event_encode() - work out what an event needs on one type of core
 * @ev:		an event that is not added, with &lpmu_event.raw filled in
 * @desc:	the type of core
 * @kind:	its kind of PMD, or NULL for the kind of counter that suits it
 * @why:	gets the reason for a failure
 *
 * Return: 0, or an errno with @ev unchanged.
 */
int lpmu_event_encode(struct lpmu_event *ev, const struct lpmu_desc *desc,
		      const struct lpmu_kind *kind, const char **why);

static __always_inline void lpmu_kind_save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (ev->kind == &lpmu_counting)
		lpmu_counting_save(c, ev);
	else if (likely(ev->kind == &lpmu_sampling))
		lpmu_sampling_save(c, ev);
	else
		ev->kind->save(c, ev);
}

static __always_inline void lpmu_kind_restore(struct lpmu_cpu *c, struct lpmu_event *ev,
					      bool scrub)
{
	if (ev->kind == &lpmu_counting)
		lpmu_counting_restore(c, ev, scrub);
	else if (likely(ev->kind == &lpmu_sampling))
		lpmu_sampling_restore(c, ev, scrub);
	else
		ev->kind->restore(c, ev, scrub);
}

static __always_inline void lpmu_kind_reload(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (likely(ev->kind == &lpmu_sampling))
		lpmu_sampling_reload(c, ev);
	else
		ev->kind->reload(c, ev);
}

#endif /* LAZYPMU_SWITCH_KIND_H */
