/* SPDX-License-Identifier: GPL-2.0 */
/* The switch policy that the administrator has asked for. */
#ifndef LAZYPMU_HOST_POLICY_H
#define LAZYPMU_HOST_POLICY_H

#include "host/probe.h"
#include "pmu_cpu.h"

/**
 * lpmu_policy_wants_costs() - see whether accesses must be timed at this takeover
 *
 * Return: true if lpmu_policy_set_costs() should be called.
 */
bool lpmu_policy_wants_costs(void);
void lpmu_policy_set_costs(struct lpmu_costs costs);
struct lpmu_costs lpmu_policy_costs(void);

/**
 * lpmu_policy() - find the policy in effect
 *
 * Return: never %LPMU_AUTO.
 */
enum lpmu_policy lpmu_policy(void);
const char *lpmu_policy_name(enum lpmu_policy policy);

#endif /* LAZYPMU_HOST_POLICY_H */
