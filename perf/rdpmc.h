/* SPDX-License-Identifier: GPL-2.0 */
/* RDPMC in user mode: perf's callbacks for the mapped page of a core event. */
#ifndef LAZYPMU_PERF_RDPMC_H
#define LAZYPMU_PERF_RDPMC_H

#include <linux/perf_event.h>

/* Whether new mappings bring the right to use RDPMC. */
extern bool lpmu_rdpmc_allowed;

void lpmu_event_mapped(struct perf_event *event, struct mm_struct *mm);
void lpmu_event_unmapped(struct perf_event *event, struct mm_struct *mm);

/**
 * lpmu_event_idx() - say which counter an event's page offers
 * @event: the event
 *
 * Return: its RDPMC index plus 1, or 0 if its readers must use read().
 */
int lpmu_event_idx(struct perf_event *event);

#endif /* LAZYPMU_PERF_RDPMC_H */
