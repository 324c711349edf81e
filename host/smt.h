/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping SMT off while an event needs that. These functions may sleep. */
#ifndef LAZYPMU_HOST_SMT_H
#define LAZYPMU_HOST_SMT_H

#include <linux/types.h>

/**
 * lpmu_smt_off_get() - keep SMT off, until lpmu_smt_off_put()
 *
 * Return: false if it is on.
 */
bool lpmu_smt_off_get(void);
void lpmu_smt_off_put(void);

/**
 * lpmu_smt_forbids() - see whether a CPU that is coming online must go back
 * @cpu: the CPU
 *
 * Return: true if it has an online sibling, and SMT is being kept off.
 */
bool lpmu_smt_forbids(unsigned int cpu);

#endif /* LAZYPMU_HOST_SMT_H */
