/* SPDX-License-Identifier: GPL-2.0 */
/* Events that name lazypmu, which in drop-in mode become events of the built-in driver. */
#ifndef LAZYPMU_DROPIN_ALIAS_H
#define LAZYPMU_DROPIN_ALIAS_H

#include <linux/perf_event.h>

/*
 * perf lets a PMU pass a generic event on only if it does not know the event's type. It
 * then offers the event to every PMU, the newest first. So the type that sysfs shows is
 * higher by this much than the one under which our PMU is registered.
 */
#define LPMU_ALIAS_OFFSET	0x10000

/* Call this after registering our PMU, and again before unregistering it. */
static inline void lpmu_alias_toggle_type(struct pmu *pmu)
{
	WRITE_ONCE(pmu->type, pmu->type ^ LPMU_ALIAS_OFFSET);
}

/**
 * lpmu_alias_event_init() - rewrite an event that names lazypmu for the built-in driver
 * @event: the new event
 *
 * Return: -ENOENT, upon which perf tries the other PMUs, or the errno of a bad name.
 */
int lpmu_alias_event_init(struct perf_event *event);

#endif /* LAZYPMU_DROPIN_ALIAS_H */
