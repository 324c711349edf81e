/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU needs once an event runs there. lpmu_hook_arrival() sets that off. */
#ifndef LAZYPMU_HOST_ARRIVAL_H
#define LAZYPMU_HOST_ARRIVAL_H

void lpmu_arrival_init(void);

/** lpmu_arrival_exit() - wait for the last arrival, and stop the timers that it started */
void lpmu_arrival_exit(void);

/**
 * lpmu_timers_stop() - stop a CPU's fold and idle timers, until they are next needed
 * @cpu: this CPU, with interrupts off, or one that cannot get an event
 */
void lpmu_timers_stop(unsigned int cpu);

#endif /* LAZYPMU_HOST_ARRIVAL_H */
