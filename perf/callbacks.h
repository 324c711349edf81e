/* SPDX-License-Identifier: GPL-2.0 */
/* The callbacks that all our PMUs share. */
#ifndef LAZYPMU_PERF_CALLBACKS_H
#define LAZYPMU_PERF_CALLBACKS_H

#include <linux/perf_event.h>

/**
 * lpmu_callbacks_set() - fill in the callbacks that add, delete and read events
 * @pmu: the pmu of a &struct lpmu_unit
 */
void lpmu_callbacks_set(struct pmu *pmu);

#endif /* LAZYPMU_PERF_CALLBACKS_H */
