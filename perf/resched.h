/* SPDX-License-Identifier: GPL-2.0 */
/* Making perf schedule our events anew. */
#ifndef LAZYPMU_PERF_RESCHED_H
#define LAZYPMU_PERF_RESCHED_H

#include <linux/perf_event.h>

/**
 * lpmu_resched() - have perf take our events off each CPU, and add them anew
 * @pmu: the core PMU
 *
 * May sleep.
 *
 * Return: 0, or an errno if some CPU was left out.
 */
int lpmu_resched(const struct pmu *pmu);

/* The marker is known by this handler, which is never called. */
void lpmu_marker_handler(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs);

/* Whether lpmu_resched() is opening this event. It must be accepted, and get no counter. */
static inline bool lpmu_is_resched_marker(const struct perf_event *event)
{
	return event->overflow_handler == lpmu_marker_handler;
}

#endif /* LAZYPMU_PERF_RESCHED_H */
