/* SPDX-License-Identifier: GPL-2.0 */
/* The status file in debugfs. The module works without it, so nothing here fails. */
#ifndef LAZYPMU_PERF_DEBUGFS_H
#define LAZYPMU_PERF_DEBUGFS_H

void lpmu_debugfs_init(void);
void lpmu_debugfs_exit(void);

#endif /* LAZYPMU_PERF_DEBUGFS_H */
