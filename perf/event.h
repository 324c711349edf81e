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
 * lpmu_event_alloc() - give a new event our side, with its attributes copied
 * @event: the event
 *
 * Return: our side, to be freed with kfree(), or an error pointer.
 */
struct lpmu_event *lpmu_event_alloc(struct perf_event *event);

/**
 * lpmu_group_check() - see whether a new event's group fits an empty PMU
 * @ev:		the new event
 * @desc:	the PMU
 * @allowed:	its counters
 *
 * Return: 0 or an errno.
 */
int lpmu_group_check(struct lpmu_event *ev, const struct lpmu_desc *desc, u32 allowed);

/**
 * lpmu_refuse() - say why an event cannot be opened, in the trace and the log
 * @event:	the event
 * @err:	a negative errno
 * @why:	the reason
 *
 * Return: @err.
 */
int lpmu_refuse(struct perf_event *event, int err, const char *why);

/**
 * lpmu_resched_cpu() - have perf take our events off a CPU and add them anew
 * @cpu: the CPU
 *
 * May sleep.
 *
 * Return: 0 or an errno.
 */
int lpmu_resched_cpu(unsigned int cpu);

#endif /* LAZYPMU_PERF_EVENT_H */
