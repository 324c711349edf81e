/* SPDX-License-Identifier: GPL-2.0 */
/* Holding back events that interrupt too often. */
#ifndef LAZYPMU_PERF_THROTTLE_H
#define LAZYPMU_PERF_THROTTLE_H

#include "pmu_cpu.h"

/* An event with so long a period cannot flood a CPU, and is never throttled. */
#define LPMU_RARE_PERIOD	BIT_ULL(28)

int lpmu_throttle_init(void);

/** lpmu_throttle_exit() - undo lpmu_throttle_init(), after the last interrupt */
void lpmu_throttle_exit(void);

/**
 * lpmu_throttle_charge() - charge one interrupt to the events that caused it
 * @c:		this CPU, in the overflow handler
 * @pmds:	the first PMD of each of those events
 * @ns:		how long the handler took
 */
void lpmu_throttle_charge(struct lpmu_cpu *c, u32 pmds, u64 ns);

/**
 * lpmu_throttle_at_start() - end the throttles on this CPU, if it is perf's tick that starts an event
 * @c: this CPU
 */
void lpmu_throttle_at_start(const struct lpmu_cpu *c);

#endif /* LAZYPMU_PERF_THROTTLE_H */
