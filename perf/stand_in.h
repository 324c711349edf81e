/* SPDX-License-Identifier: GPL-2.0 */
/* In sole mode, PMUs with the built-in driver's names, which pass their events on to ours. */
#ifndef LAZYPMU_PERF_STAND_IN_H
#define LAZYPMU_PERF_STAND_IN_H

#include <linux/perf_event.h>

#include "pmu_desc.h"

/**
 * lpmu_stand_ins_init() - register them, or log why not
 * @pmu: our core PMU, which is registered
 */
void lpmu_stand_ins_init(const struct pmu *pmu);

/** lpmu_stand_ins_exit() - unregister them */
void lpmu_stand_ins_exit(void);

/**
 * lpmu_stand_in_core() - find out whether an event is for one type of core alone
 * @event: an event that is being opened on our core PMU
 *
 * Return: the description of that type, or NULL.
 */
const struct lpmu_desc *lpmu_stand_in_core(const struct perf_event *event);

#endif /* LAZYPMU_PERF_STAND_IN_H */
