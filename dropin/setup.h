/* SPDX-License-Identifier: GPL-2.0 */
/* The drop-in mode, as pmu_x86.c sees it. Documentation/drop-in.rst describes the mode. */
#ifndef LAZYPMU_DROPIN_SETUP_H
#define LAZYPMU_DROPIN_SETUP_H

#include "host/unit.h"

/**
 * lpmu_dropin_init() - see whether the mode can work, before lpmu_host_init()
 * @unit: the core unit, which this adapts
 *
 * Return: 0, or an errno with the reason in the log.
 */
int lpmu_dropin_init(struct lpmu_unit *unit);

/**
 * lpmu_dropin_start() - stand in for the built-in driver, once the core unit is in the list
 *
 * Return: 0, or an errno with the built-in driver as it was.
 */
int lpmu_dropin_start(void);

/** lpmu_dropin_stop() - undo lpmu_dropin_start(); open events carry on with the built-in driver */
void lpmu_dropin_stop(void);

/** lpmu_dropin_exit() - undo lpmu_dropin_init(), if that has been called */
void lpmu_dropin_exit(void);

#endif /* LAZYPMU_DROPIN_SETUP_H */
