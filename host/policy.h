/* SPDX-License-Identifier: GPL-2.0 */
/* The switch policy that the administrator has asked for. */
#ifndef LAZYPMU_HOST_POLICY_H
#define LAZYPMU_HOST_POLICY_H

#include "host/probe.h"
#include "pmu_cpu.h"

/**
 * lpmu_policy_freeze() - settle the policy, and refuse changes until lpmu_policy_thaw()
 * @cpus: as for lpmu_time_accesses(), which "auto" needs the first time
 */
void lpmu_policy_freeze(const struct cpumask *cpus);
void lpmu_policy_thaw(void);

/**
 * lpmu_policy() - find the policy in effect
 *
 * Return: never %LPMU_AUTO.
 */
enum lpmu_policy lpmu_policy(void);
const char *lpmu_policy_name(enum lpmu_policy policy);

/* The access times that "auto" goes by. */
struct lpmu_costs lpmu_policy_costs(void);

#endif /* LAZYPMU_HOST_POLICY_H */
