/* SPDX-License-Identifier: GPL-2.0 */
/* Checking what the drop-in mode assumes of the kernel and the CPU. */
#ifndef LAZYPMU_DROPIN_CONDITIONS_H
#define LAZYPMU_DROPIN_CONDITIONS_H

#include "pmu_desc.h"

/**
 * lpmu_conditions_init() - find the built-in driver, and check each assumption
 *
 * Return: 0, or an errno with the reason in the log and nothing changed.
 */
int lpmu_conditions_init(void);

/** lpmu_conditions_exit() - undo lpmu_conditions_init(), if that has succeeded */
void lpmu_conditions_exit(void);

/**
 * lpmu_objection() - see whether we can count on a type of core as the built-in driver does
 * @desc: the type of core
 *
 * Return: NULL if so, and else the reason.
 */
const char *lpmu_objection(const struct lpmu_desc *desc);

#endif /* LAZYPMU_DROPIN_CONDITIONS_H */
