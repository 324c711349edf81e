/* SPDX-License-Identifier: GPL-2.0 */
/* Setting up this layer, which shares the machine with the rest of the kernel. */
#ifndef LAZYPMU_HOST_SETUP_H
#define LAZYPMU_HOST_SETUP_H

#include <linux/types.h>

/* The administrator has promised that the built-in driver stays unused. */
extern bool lpmu_assume_idle;

int lpmu_host_init(void);
void lpmu_host_exit(void);

#endif /* LAZYPMU_HOST_SETUP_H */
