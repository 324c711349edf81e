/* SPDX-License-Identifier: GPL-2.0 */
/* perf's own throttle: its limit, and its records. */
#ifndef LAZYPMU_PERF_RATE_H
#define LAZYPMU_PERF_RATE_H

#include "pmu_cpu.h"

/* More than any limit. */
#define LPMU_RATE_TOO_HIGH	U32_MAX

/* Returns 0 or -ENOMEM. */
int lpmu_rate_init(void);
void lpmu_rate_exit(void);

/**
 * lpmu_rate_reached() - ask perf whether an event has had all its samples for this tick
 * @ev:		a live event, from the overflow handler
 * @samples:	how many it has had
 *
 * If so, perf writes a THROTTLE record, and an UNTHROTTLE at the next tick. It then also
 * calls our start() for the leader of the event's group.
 *
 * Return: whether it has.
 */
bool lpmu_rate_reached(struct lpmu_event *ev, u64 samples);

#endif /* LAZYPMU_PERF_RATE_H */
