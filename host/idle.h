/* SPDX-License-Identifier: GPL-2.0 */
/* The timer that stops idle counters. This provides lpmu_hook_sweep_later(). */
#ifndef LAZYPMU_HOST_IDLE_H
#define LAZYPMU_HOST_IDLE_H

/* A counter is idle for one to two of these before it is stopped. */
#define LPMU_IDLE_NS	(50 * NSEC_PER_MSEC)

void lpmu_idle_timer_init(void);
void lpmu_idle_timer_exit(void);

/**
 * lpmu_idle_timer_stop() - stop a CPU's timer, until a counter is next left unused
 * @cpu: this CPU, with interrupts off, or one that cannot get an event
 */
void lpmu_idle_timer_stop(unsigned int cpu);

#endif /* LAZYPMU_HOST_IDLE_H */
