/* SPDX-License-Identifier: GPL-2.0 */
/* The core PMU's directory in sysfs. These are the init and exit of its &struct lpmu_unit. */
#ifndef LAZYPMU_PERF_SYSFS_H
#define LAZYPMU_PERF_SYSFS_H

#include "host/unit.h"

int lpmu_sysfs_init(struct lpmu_unit *unit);
void lpmu_sysfs_exit(struct lpmu_unit *unit);

/* caps/, which the stand-ins of sole mode share. */
extern const struct attribute_group lpmu_caps_group;

#endif /* LAZYPMU_PERF_SYSFS_H */
