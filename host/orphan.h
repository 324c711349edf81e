/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the module loaded for as long as anything of perf's points at it. */
#ifndef LAZYPMU_HOST_ORPHAN_H
#define LAZYPMU_HOST_ORPHAN_H

#include <linux/perf_event.h>

/**
 * lpmu_orphans_open() - note one more of our events
 * @event: an event that event_init() is about to accept
 */
void lpmu_orphans_open(struct perf_event *event);

/**
 * lpmu_orphans_close() - hold the module if an event leaves others behind
 * @event: an event whose destroy() is running. This may sleep.
 */
void lpmu_orphans_close(struct perf_event *event);

void lpmu_orphans_exit(void);

#endif /* LAZYPMU_HOST_ORPHAN_H */
