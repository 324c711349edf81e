/* SPDX-License-Identifier: GPL-2.0 */
/* The timer that reads each counter before it can wrap unseen. */
#ifndef LAZYPMU_HOST_FOLD_H
#define LAZYPMU_HOST_FOLD_H

void lpmu_fold_timer_init(void);
void lpmu_fold_timer_start(void);
void lpmu_fold_timer_stop(unsigned int cpu);

#endif /* LAZYPMU_HOST_FOLD_H */
