/* SPDX-License-Identifier: GPL-2.0 */
/* Saying why an event is refused. */
#ifndef LAZYPMU_PERF_REFUSE_H
#define LAZYPMU_PERF_REFUSE_H

#include <linux/perf_event.h>

/**
 * lpmu_refuse() - say why an event cannot be opened, in the trace and the log
 * @event:	the event
 * @err:	a negative errno
 * @why:	the reason
 *
 * Return: @err.
 */
int lpmu_refuse(struct perf_event *event, int err, const char *why);

/* The same, but only in the trace: the errno says enough, or tools provoke it on purpose. */
int lpmu_refuse_quietly(struct perf_event *event, int err, const char *why);

#endif /* LAZYPMU_PERF_REFUSE_H */
