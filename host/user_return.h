/* SPDX-License-Identifier: GPL-2.0 */
/* Scrubbing counters at a return to user mode. lpmu_hook_watch_user_return() begins that. */
#ifndef LAZYPMU_HOST_USER_RETURN_H
#define LAZYPMU_HOST_USER_RETURN_H

/**
 * lpmu_user_return_stop() - stop watching this CPU's returns to user mode
 *
 * Interrupts are off, and &lpmu_cpu.watched has been cleared.
 */
void lpmu_user_return_stop(void);

/** lpmu_user_return_exit() - wait until no CPU has our notifier any more */
void lpmu_user_return_exit(void);

#endif /* LAZYPMU_HOST_USER_RETURN_H */
