/* SPDX-License-Identifier: GPL-2.0 */
/* Adopting events of the built-in driver. An adopted event has our side in its pmu_private. */
#ifndef LAZYPMU_DROPIN_ADOPT_H
#define LAZYPMU_DROPIN_ADOPT_H

#include "perf/detail.h"

/**
 * lpmu_adopt_event_init() - have the built-in driver open an event, and adopt it if we can
 * @event: the new event
 *
 * Return: 0 or an errno.
 */
int lpmu_adopt_event_init(struct perf_event *event);

/** lpmu_adopt_old_events() - adopt the events that are open, before we drive any CPU */
void lpmu_adopt_old_events(void);

/**
 * lpmu_why_not_served() - name what keeps us from serving an event
 * @event: an event for which lpmu_is_served() is false
 *
 * Return: one word.
 */
const char *lpmu_why_not_served(struct perf_event *event);

/* Only the built-in driver can give a sample's details to a BPF program. */
static __always_inline bool lpmu_is_served(struct perf_event *event)
{
	return event->pmu_private && !(unlikely(READ_ONCE(event->prog)) && lpmu_has_details(event));
}

/** lpmu_adopt_stop() - adopt no more events but the children of adopted ones; we drive no CPU */
void lpmu_adopt_stop(void);

/** lpmu_adopt_exit() - let go of every event, once perf calls the built-in driver again */
void lpmu_adopt_exit(void);

#endif /* LAZYPMU_DROPIN_ADOPT_H */
