/* SPDX-License-Identifier: GPL-2.0 */
/* Hearing of every switch of tasks, for the branch stacks of CPU-wide events. */
#ifndef LAZYPMU_HOST_SWITCHES_H
#define LAZYPMU_HOST_SWITCHES_H

/* Call the first for each such event that is opened, and the second when it is closed. */
void lpmu_switches_get(void);
void lpmu_switches_put(void);

/* Call this once no such event is left. */
void lpmu_switches_exit(void);

#endif /* LAZYPMU_HOST_SWITCHES_H */
