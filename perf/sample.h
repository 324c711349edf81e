/* SPDX-License-Identifier: GPL-2.0 */
/* Handing samples to perf. */
#ifndef LAZYPMU_PERF_SAMPLE_H
#define LAZYPMU_PERF_SAMPLE_H

#include "pmu_cpu.h"

/**
 * lpmu_sample_init() - prepare a sampling event for lpmu_sample_write()
 * @ev: the new event
 */
void lpmu_sample_init(struct lpmu_event *ev);

#endif /* LAZYPMU_PERF_SAMPLE_H */
