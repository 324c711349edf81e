/* SPDX-License-Identifier: GPL-2.0 */
/* Who owns the core PMU: we or the built-in driver. All but the queries may sleep. */
#ifndef LAZYPMU_HOST_OWNER_H
#define LAZYPMU_HOST_OWNER_H

#include "host/probe.h"

#define LPMU_BUSY_ADVICE						\
	"the built-in driver is using the counters; if that is the NMI watchdog, turn it off with 'sysctl kernel.nmi_watchdog=0'\n"

/* The administrator has promised that the built-in driver stays unused. */
extern bool lpmu_assume_idle;

int lpmu_host_init(void);
void lpmu_host_exit(void);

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
 * lpmu_smt_off_get() - keep SMT off for an event that needs it so
 *
 * Return: false if it is on.
 */
bool lpmu_smt_off_get(void);
void lpmu_smt_off_put(void);

/**
 * lpmu_allowed_pmds() - find the counters that events may use now
 * @type: the type of core
 *
 * Return: their mask.
 */
u32 lpmu_allowed_pmds(const struct lpmu_type *type);

bool lpmu_guarded_allowed(void);

/**
 * lpmu_allow_guarded() - allow or forbid the guarded counters, on every CPU
 * @allow: which
 *
 * Return: 0, or an errno if some CPU may still be using one.
 */
int lpmu_allow_guarded(bool allow);

/**
 * lpmu_owner_lock() - keep the counters from changing hands, and CPUs from
 * coming and going
 */
void lpmu_owner_lock(void);
void lpmu_owner_unlock(void);

/**
 * lpmu_smt_forbids() - see whether a CPU that is coming online must go back
 * @cpu: the CPU
 *
 * Return: true if it has an online sibling, and SMT is being kept off.
 */
bool lpmu_smt_forbids(unsigned int cpu);

void lpmu_fold_timer_init(void);
void lpmu_fold_timer_start(void);
void lpmu_fold_timer_stop(unsigned int cpu);

/**
 * lpmu_hotplug_init() - describe and set up each online CPU, and those that come later
 *
 * Return: 0, or an errno with the reason in the log.
 */
int lpmu_hotplug_init(void);
void lpmu_hotplug_exit(void);

int lpmu_power_init(void);
void lpmu_power_exit(void);

#endif /* LAZYPMU_HOST_OWNER_H */
