/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the user who has the counters: the NMI watchdog, or a process. */
#ifndef LAZYPMU_HOST_WATCHDOG_H
#define LAZYPMU_HOST_WATCHDOG_H

/**
 * lpmu_watchdog_init() - prepare the reports, and add /sys/module/lazypmu/counters/
 *
 * Call it before the functions below, and without the hotplug lock.
 *
 * Return: 0, or a negative errno.
 */
int lpmu_watchdog_init(void);

/**
 * lpmu_watchdog_exit() - finish a check that is pending, and undo lpmu_watchdog_init()
 *
 * Call it after the last lpmu_watchdog_check(), and without the hotplug lock.
 */
void lpmu_watchdog_exit(void);

/**
 * lpmu_report_busy() - log that the built-in driver has the counters
 *
 * The message is rate-limited, and names the NMI watchdog only if that runs.
 * This takes no lock, so the caller may hold any of perf's.
 */
void lpmu_report_busy(void);

/**
 * lpmu_watchdog_check() - log it if the NMI watchdog is switched on but does not run
 *
 * Call it after handing the counters back. It only queues work, so the caller
 * may hold any of perf's locks.
 */
void lpmu_watchdog_check(void);

#endif /* LAZYPMU_HOST_WATCHDOG_H */
