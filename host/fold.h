/* SPDX-License-Identifier: GPL-2.0 */
/* The timer that reads each counter before it can wrap unseen. */
#ifndef LAZYPMU_HOST_FOLD_H
#define LAZYPMU_HOST_FOLD_H

void lpmu_fold_timer_init(void);

/** lpmu_fold_timer_start() - start this CPU's timer, unless it runs; interrupts are off */
void lpmu_fold_timer_start(void);

/**
 * lpmu_fold_timer_stop() - stop a CPU's timer, until its next event arrives
 * @cpu: this CPU, with interrupts off, or one that cannot get an event
 */
void lpmu_fold_timer_stop(unsigned int cpu);

#endif /* LAZYPMU_HOST_FOLD_H */
