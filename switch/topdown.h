/* SPDX-License-Identifier: GPL-2.0 */
/* Topdown metrics, and the kind of PMD of the event that leads them. All of it runs inside a section. */
#ifndef LAZYPMU_SWITCH_TOPDOWN_H
#define LAZYPMU_SWITCH_TOPDOWN_H

#include "pmu_cpu.h"

extern const struct lpmu_kind lpmu_topdown;

/**
 * lpmu_topdown_add() - have a metric counted with the slots of its group's leader
 * @c:		the CPU
 * @ev:		the metric. Its leader has just been added.
 * @why:	gets the reason for a failure
 *
 * Return: 0 or an errno.
 */
int lpmu_topdown_add(struct lpmu_cpu *c, struct lpmu_event *ev, const char **why);

/* Undoes that, with the metric's count final. */
void lpmu_topdown_del(struct lpmu_cpu *c, struct lpmu_event *ev);

/* Brings a live leader and its metrics up to date for a reader. */
void lpmu_topdown_read(struct lpmu_cpu *c, struct lpmu_event *ev);

#endif /* LAZYPMU_SWITCH_TOPDOWN_H */
