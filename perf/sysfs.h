/* SPDX-License-Identifier: GPL-2.0 */
/* The core PMU's directory in sysfs. */
#ifndef LAZYPMU_PERF_SYSFS_H
#define LAZYPMU_PERF_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group *lpmu_sysfs_groups[];

int lpmu_sysfs_init(void);
void lpmu_sysfs_exit(void);

#endif /* LAZYPMU_PERF_SYSFS_H */
