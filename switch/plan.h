/* SPDX-License-Identifier: GPL-2.0 */
/* The plan: which added event is to have which counter. It touches no register. */
#ifndef LAZYPMU_SWITCH_PLAN_H
#define LAZYPMU_SWITCH_PLAN_H

#include "pmu_cpu.h"

/**
 * lpmu_event_encode() - work out what an event needs on one type of core
 * @ev:		an event that is not added, with @ev->raw filled in
 * @desc:	the type of core
 * @why:	gets the reason for a failure
 *
 * Return: 0, or an errno with @ev unchanged.
 */
int lpmu_event_encode(struct lpmu_event *ev, const struct lpmu_desc *desc, const char **why);

/* lpmu_add() for an event whose last place will not do. */
int lpmu_add_anew(struct lpmu_cpu *c, struct lpmu_event *ev, bool start);

/**
 * lpmu_plan_settle() - make the plan the best one, and stop events that move
 * @c: the CPU, disabled
 */
void lpmu_plan_settle(struct lpmu_cpu *c);

/**
 * lpmu_plan_group() - mark the events added since &lpmu_cpu.txn was cleared
 * as one group
 * @c: the CPU, disabled
 */
void lpmu_plan_group(struct lpmu_cpu *c);

#endif /* LAZYPMU_SWITCH_PLAN_H */
