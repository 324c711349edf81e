/* SPDX-License-Identifier: GPL-2.0 */
/* Scrubbing counters at a return to user mode. */
#ifndef LAZYPMU_HOST_USER_RETURN_H
#define LAZYPMU_HOST_USER_RETURN_H

void lpmu_user_return_init(void);

/** lpmu_unwatch_user_return() - undo lpmu_hook_watch_user_return(), in a task, IRQs off */
void lpmu_unwatch_user_return(void);

#endif /* LAZYPMU_HOST_USER_RETURN_H */
