/* SPDX-License-Identifier: GPL-2.0 */
/* The status file in debugfs. The module works without it, so nothing here fails. */
#ifndef LAZYPMU_PERF_DEBUGFS_H
#define LAZYPMU_PERF_DEBUGFS_H

#include <linux/seq_file.h>

void lpmu_debugfs_init(void);
void lpmu_debugfs_exit(void);

/* Adds the words that name an event's task, whose @pid is -1 if the event is CPU-wide. */
void lpmu_show_task(struct seq_file *m, pid_t pid, const char *comm);

#endif /* LAZYPMU_PERF_DEBUGFS_H */
