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

/**
 * lpmu_sample_exit() - undo lpmu_sample_init(), for an event that outlives the module
 * @ev: an event whose samples we no longer write
 */
void lpmu_sample_exit(struct lpmu_event *ev);

/* If this is set, it is called when a BPF program gets a sample without its details, in any context. */
extern void (*lpmu_sample_misses_details)(void);

/* Whether lpmu_sample_init() puts an overflow handler of ours before the event's own. */
bool lpmu_sample_needs_handler(struct perf_event *event);

#endif /* LAZYPMU_PERF_SAMPLE_H */
