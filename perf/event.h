/* SPDX-License-Identifier: GPL-2.0 */
/* Opening an event. The first two functions may sleep. */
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
 * lpmu_core_flags() - find the flags that an event of the core PMU has beyond any other's
 * @event: the event
 *
 * Return: some of LPMU_EV_*.
 */
u16 lpmu_core_flags(const struct perf_event *event);

/**
 * lpmu_event_alloc() - make our side of a new event, for any unit
 * @event: the event
 *
 * Return: our side, to be freed with kfree(), or an error pointer.
 */
struct lpmu_event *lpmu_event_alloc(struct perf_event *event);

/**
 * lpmu_event_setup() - fill in what lpmu_event_alloc() does
 * @ev:		our side of the event, zeroed
 * @event:	the event
 */
void lpmu_event_setup(struct lpmu_event *ev, struct perf_event *event);

/**
 * lpmu_event_map() - turn an event that is given by name into the raw encoding
 * @event:	the event
 * @desc:	the type of core
 * @raw:	holds the event's config and config1, and gets the result
 *
 * Return: 0 or an errno.
 */
int lpmu_event_map(struct perf_event *event, const struct lpmu_desc *desc, struct lpmu_raw *raw);

static inline bool lpmu_is_generic(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
}

#endif /* LAZYPMU_PERF_EVENT_H */
