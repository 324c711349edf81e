/* SPDX-License-Identifier: GPL-2.0 */
/* Who owns the core PMU: we or the built-in driver. All but the queries may sleep. */
#ifndef LAZYPMU_HOST_OWNER_H
#define LAZYPMU_HOST_OWNER_H

#include <linux/perf_event.h>

#include "host/probe.h"

/**
 * lpmu_owner_get() - take the counters from the built-in driver, or keep them
 *
 * Return: 0, -EBUSY if that driver is using them, or -ENODEV if they do not work.
 * The log gets the reason.
 */
int lpmu_owner_get(void);

/** lpmu_owner_put() - undo lpmu_owner_get(); the last call hands the counters back */
void lpmu_owner_put(void);

bool lpmu_owned(void);

/**
 * lpmu_owner_doubt() - if an event has run and counted nothing, log whether the host is why
 * @event: an event that is being destroyed, before its lpmu_owner_put()
 */
void lpmu_owner_doubt(const struct perf_event *event);

/**
 * lpmu_owner_add_cpu() - make a CPU ready for events
 * @cpu: a described CPU. Once we may own the counters, the caller runs on it.
 */
void lpmu_owner_add_cpu(unsigned int cpu);

/**
 * lpmu_owner_remove_cpu() - undo lpmu_owner_add_cpu(), as a CPU goes offline
 * @cpu: the CPU that the caller runs on
 */
void lpmu_owner_remove_cpu(unsigned int cpu);

/**
 * lpmu_allowed_pmds() - find the counters that events may use now
 * @type: the type of core
 *
 * Return: their mask.
 */
u32 lpmu_allowed_pmds(const struct lpmu_type *type);

bool lpmu_guarded_allowed(void);

/**
 * lpmu_allow_guarded() - allow or forbid the counters that need a guard
 * @allow: which
 *
 * Events that are on such a counter stay there until perf adds them anew.
 *
 * Return: whether there may be such events. If so, call lpmu_owner_put() later.
 */
bool lpmu_allow_guarded(bool allow);

#endif /* LAZYPMU_HOST_OWNER_H */
