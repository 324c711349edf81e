/* SPDX-License-Identifier: GPL-2.0 */
/* Making perf schedule our events anew. */
#ifndef LAZYPMU_PERF_RESCHED_H
#define LAZYPMU_PERF_RESCHED_H

#include <linux/perf_event.h>

/**
 * lpmu_resched_cpu() - have perf take our events off a CPU and add them anew
 * @cpu: the CPU
 *
 * May sleep.
 *
 * Return: 0 or an errno.
 */
int lpmu_resched_cpu(unsigned int cpu);

/* Whether lpmu_resched_cpu() is opening this event. It must be accepted, and get no counter. */
bool lpmu_is_resched_marker(const struct perf_event *event);

#endif /* LAZYPMU_PERF_RESCHED_H */
