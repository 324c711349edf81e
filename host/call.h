/* SPDX-License-Identifier: GPL-2.0 */
/* Running a function in a kernel thread on other CPUs. */
#ifndef LAZYPMU_HOST_CALL_H
#define LAZYPMU_HOST_CALL_H

#include <linux/cpumask.h>

void lpmu_call_init(void);
void lpmu_call_exit(void);

/**
 * lpmu_call_on_cpus() - run a function in a kernel thread on each CPU, and wait
 * @cpus:	the CPUs; those that are offline are left out
 * @fn:		may sleep. It runs elsewhere if its CPU goes offline meanwhile.
 *
 * Needs no hotplug lock, so the caller may hold perf's locks or the mmap lock.
 */
void lpmu_call_on_cpus(const struct cpumask *cpus, void (*fn)(void));

#endif /* LAZYPMU_HOST_CALL_H */
