/* SPDX-License-Identifier: GPL-2.0 */
/* RDPMC in user mode: perf's callbacks for the mapped page of a core event. */
#ifndef LAZYPMU_PERF_RDPMC_H
#define LAZYPMU_PERF_RDPMC_H

#include <linux/perf_event.h>

/* Whether new mappings bring the right to use RDPMC. */
extern bool lpmu_rdpmc_allowed;

void lpmu_rdpmc_init(void);
void lpmu_event_mapped(struct perf_event *event, struct mm_struct *mm);
void lpmu_event_unmapped(struct perf_event *event, struct mm_struct *mm);
int lpmu_event_idx(struct perf_event *event);

/** lpmu_unwatch_user_return() - undo lpmu_watch_user_return(), in a task, IRQs off */
void lpmu_unwatch_user_return(void);

/**
 * lpmu_flush_builtin_scrub() - let the built-in driver do now the zeroing that
 * it has put off on this CPU
 *
 * Runs in a kernel thread that is bound to the CPU, and may sleep.
 */
void lpmu_flush_builtin_scrub(void);

#endif /* LAZYPMU_PERF_RDPMC_H */
