/* SPDX-License-Identifier: GPL-2.0 */
/* The plan: which added event is to have which counter. It touches no register. */
#ifndef LAZYPMU_SWITCH_PLAN_H
#define LAZYPMU_SWITCH_PLAN_H

#include "pmu_cpu.h"

/**
 * lpmu_plan_last_place() - give an event its last place, if that is free and set up
 * @c:	the CPU
 * @ev:	an event that is not added
 *
 * This is the usual case at a switch-in, and it needs no register written.
 *
 * Return: whether it did.
 */
static __always_inline bool lpmu_plan_last_place(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	unsigned int pmd = ev->place.pmd;

	if (c->regs.selects[pmd] != ev->config || ev->desc != c->regs.desc ||
	    (c->assigned & BIT(pmd)))
		return false;
	ev->planned = ev->place;
	c->event[pmd] = ev;
	c->assigned |= BIT(pmd);
	return true;
}

/**
 * lpmu_plan_empty_place() - give an event any unassigned counter that suits it
 * @c:	the CPU
 * @ev:	an event that is not added, encoded for this CPU
 *
 * This serves an event that needs one counter and no shared PMC.
 *
 * Return: whether it did.
 */
static __always_inline bool lpmu_plan_empty_place(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u32 empty = READ_ONCE(c->allowed) & ~c->assigned;
	unsigned int i, pmd;

	if (ev->span != 1)
		return false;

	for (i = 0; i < LPMU_MAX_OPTIONS; i++) {
		const struct lpmu_option *opt = &ev->spec.option[i];

		if (opt->shared != LPMU_NONE || !(opt->pmds & empty))
			continue;
		pmd = __ffs(opt->pmds & empty);
		ev->planned = (struct lpmu_place){ pmd, i };
		c->event[pmd] = ev;
		c->assigned |= BIT(pmd);
		c->replan = true;
		return true;
	}
	return false;
}

/**
 * lpmu_plan_any_place() - give an event a place, moving others in the plan if need be
 * @c:	the CPU
 * @ev:	an event that is not added, encoded for this CPU
 *
 * Return: 0, or -ENOSPC with nothing changed.
 */
int lpmu_plan_any_place(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_plan_settle() - make the plan the best one for its events
 * @c: the CPU
 */
void lpmu_plan_settle(struct lpmu_cpu *c);

/**
 * lpmu_plan_group() - mark the events that are chained from &lpmu_cpu.txn as a group
 * @c: the CPU
 */
void lpmu_plan_group(struct lpmu_cpu *c);

#endif /* LAZYPMU_SWITCH_PLAN_H */
