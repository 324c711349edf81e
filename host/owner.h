/* SPDX-License-Identifier: GPL-2.0 */
/* Who owns the core PMU: we or the built-in driver. All but the queries may sleep. */
#ifndef LAZYPMU_HOST_OWNER_H
#define LAZYPMU_HOST_OWNER_H

#include "host/probe.h"

/**
 * lpmu_owner_get() - take the counters from the built-in driver, or keep them
 *
 * May sleep.
 *
 * Return: 0, -EBUSY if that driver is using them, or -ENODEV if none works.
 */
int lpmu_owner_get(void);

/** lpmu_owner_put() - undo lpmu_owner_get(); the last call hands them back */
void lpmu_owner_put(void);

bool lpmu_owned(void);

/* Both run on the CPU, as it comes online and as it goes offline. */
void lpmu_owner_add_cpu(unsigned int cpu);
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

/**
 * lpmu_owner_lock() - keep the counters from changing hands, and CPUs from
 * coming and going
 */
void lpmu_owner_lock(void);
void lpmu_owner_unlock(void);

#endif /* LAZYPMU_HOST_OWNER_H */
