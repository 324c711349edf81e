/* SPDX-License-Identifier: GPL-2.0 */
/* Opening an event. These functions may sleep. */
#ifndef LAZYPMU_PERF_EVENT_H
#define LAZYPMU_PERF_EVENT_H

#include "pmu_cpu.h"

/**
 * lpmu_event_init() - perf's event_init for the core PMU
 * @event: the new event
 *
 * Return: 0 or an errno.
 */
int lpmu_event_init(struct perf_event *event);

/**
 * lpmu_event_alloc() - make our side of a new event, for any unit
 * @event: the event
 *
 * Return: our side, to be freed with kfree(), or an error pointer.
 */
struct lpmu_event *lpmu_event_alloc(struct perf_event *event);

#endif /* LAZYPMU_PERF_EVENT_H */
