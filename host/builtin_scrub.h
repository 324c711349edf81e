/* SPDX-License-Identifier: GPL-2.0 */
/* Making the built-in driver zero its old counters before we count on them. */
#ifndef LAZYPMU_HOST_BUILTIN_SCRUB_H
#define LAZYPMU_HOST_BUILTIN_SCRUB_H

#include <linux/types.h>

void lpmu_builtin_scrub_init(void);

/**
 * lpmu_builtin_scrub_expect() - note that the built-in driver may have used any CPU
 *
 * Call this when the counters become ours. It also brings the zeroing about on
 * the calling CPU, where the first event is likely to run. May sleep.
 */
void lpmu_builtin_scrub_expect(void);

/** lpmu_builtin_scrub_trigger() - bring it about on this CPU soon, unless that is done */
void lpmu_builtin_scrub_trigger(void);

/**
 * lpmu_builtin_scrub_now() - bring it about at once, from a job of this CPU's thread
 *
 * The caller has called lpmu_pause() on the core PMU, and this undoes that.
 *
 * Return: false if it is still to come, as when that driver's rdpmc setting is 0.
 */
bool lpmu_builtin_scrub_now(void);

#endif /* LAZYPMU_HOST_BUILTIN_SCRUB_H */
