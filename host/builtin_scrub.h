/* SPDX-License-Identifier: GPL-2.0 */
/* Making the built-in driver zero its old counters before we count on them. */
#ifndef LAZYPMU_HOST_BUILTIN_SCRUB_H
#define LAZYPMU_HOST_BUILTIN_SCRUB_H

/**
 * lpmu_flush_builtin_scrub() - let the built-in driver do now the zeroing that
 * it has put off on this CPU
 *
 * Runs in a kernel thread that is bound to the CPU, and may sleep.
 */
void lpmu_flush_builtin_scrub(void);

#endif /* LAZYPMU_HOST_BUILTIN_SCRUB_H */
