/* SPDX-License-Identifier: GPL-2.0 */
/* The mode: how lazypmu gets along with the built-in driver. It is fixed at load. */
#ifndef LAZYPMU_HOST_MODE_H
#define LAZYPMU_HOST_MODE_H

#include <linux/types.h>

/* We serve the built-in driver's own events; see dropin/. pmu_core.h has lpmu_sole. */
extern bool lpmu_dropin;

/**
 * lpmu_mode_init() - find out whether there is a built-in driver, and settle the mode
 *
 * Return: 0, or an errno with the reason in the log.
 */
int lpmu_mode_init(void);

const char *lpmu_mode_name(void);

#endif /* LAZYPMU_HOST_MODE_H */
