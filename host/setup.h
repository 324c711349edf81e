/* SPDX-License-Identifier: GPL-2.0 */
/* Setting up this layer, which shares the machine with the rest of the kernel. */
#ifndef LAZYPMU_HOST_SETUP_H
#define LAZYPMU_HOST_SETUP_H

#include <linux/types.h>

/* The administrator has promised that the built-in driver stays unused. */
extern bool lpmu_assume_idle;

/**
 * lpmu_host_init() - find the core PMU, and make ready to take it over
 *
 * Call lpmu_mode_init() first.
 *
 * Return: 0, or an errno. If the hardware is the cause, the log says how.
 */
int lpmu_host_init(void);

/** lpmu_host_exit() - undo lpmu_host_init(), once perf can no longer call us */
void lpmu_host_exit(void);

#endif /* LAZYPMU_HOST_SETUP_H */
