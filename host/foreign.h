/* SPDX-License-Identifier: GPL-2.0 */
/* Following what others write to the PMU. */
#ifndef LAZYPMU_HOST_FOREIGN_H
#define LAZYPMU_HOST_FOREIGN_H

#include <linux/types.h>

int lpmu_foreign_init(void);
void lpmu_foreign_exit(void);

/**
 * lpmu_foreign_watch() - begin or end the watch, as the counters change hands
 * @on: whether they are ours now. The change follows a moment after the call.
 */
void lpmu_foreign_watch(bool on);

/**
 * lpmu_foreign_overflow() - look for the cause of an NMI that no event explains
 *
 * This CPU's core PMU must be claimed.
 *
 * Return: whether someone else's write has made a stopped counter overflow.
 */
bool lpmu_foreign_overflow(void);

/** lpmu_svm_matters() - see whether KVM can switch SVM on, which changes what selectors mean */
bool lpmu_svm_matters(void);

/**
 * lpmu_foreign_used_counters() - ask whether the built-in driver may have run an event
 *
 * Call this at each takeover, once that driver is locked out.
 *
 * Return: false if it is sure to have run none since the last call.
 */
bool lpmu_foreign_used_counters(void);

#endif /* LAZYPMU_HOST_FOREIGN_H */
