/* SPDX-License-Identifier: GPL-2.0 */
/* Handing samples to perf. This provides lpmu_hook_write_sample(). */
#ifndef LAZYPMU_PERF_SAMPLE_H
#define LAZYPMU_PERF_SAMPLE_H

#include "pmu_cpu.h"

/**
 * lpmu_sample_init() - prepare an event for lpmu_hook_write_sample()
 * @ev: a new event, which need not sample
 */
void lpmu_sample_init(struct lpmu_event *ev);

#endif /* LAZYPMU_PERF_SAMPLE_H */
