/* SPDX-License-Identifier: GPL-2.0 */
/* Checking that a group could ever be counted. */
#ifndef LAZYPMU_PERF_GROUP_H
#define LAZYPMU_PERF_GROUP_H

#include "pmu_cpu.h"

/**
 * lpmu_group_check() - see whether a new event's group fits an empty PMU
 * @ev:		the new event
 * @desc:	the PMU
 * @allowed:	its counters
 *
 * Return: 0, or an errno with the reason in the log.
 */
int lpmu_group_check(struct lpmu_event *ev, const struct lpmu_desc *desc, u32 allowed);

#endif /* LAZYPMU_PERF_GROUP_H */
