/* SPDX-License-Identifier: GPL-2.0 */
/* When lazypmu takes a CPU from the built-in driver, and why it has not. */
#ifndef LAZYPMU_DROPIN_RETAKE_H
#define LAZYPMU_DROPIN_RETAKE_H

#include <linux/perf_event.h>
#include <linux/seq_file.h>

/** lpmu_retake_prepare() - make the timers; no CPU is taken yet */
void lpmu_retake_prepare(void);

/**
 * lpmu_retake_start() - take each CPU that can be taken, now and when it comes online
 *
 * Return: 0 or an errno.
 */
int lpmu_retake_start(void);

/** lpmu_retake_stop() - give every CPU to the built-in driver for good */
void lpmu_retake_stop(void);

/** lpmu_retake_exit() - cancel the timers, once perf calls the built-in driver again */
void lpmu_retake_exit(void);

/* The rest is for the current CPU, with interrupts off. */

/**
 * lpmu_retake_delay() - note that an event needs the built-in driver on this CPU now
 * @event: the event
 */
void lpmu_retake_delay(struct perf_event *event);

/** lpmu_retake_later() - try to take this CPU in a while */
void lpmu_retake_later(void);

DECLARE_PER_CPU(unsigned long, lpmu_departure_noted);

/* Whether the timer runs and the cause is fresh, so that lpmu_retake_after() is needless. */
static __always_inline bool lpmu_departure_is_noted(void)
{
	return time_before_eq(jiffies, this_cpu_read(lpmu_departure_noted));
}

/**
 * lpmu_retake_after() - note that an event has left the built-in driver, so it is worth a try
 * @event: the event
 */
void lpmu_retake_after(struct perf_event *event);

/**
 * lpmu_retake_show() - say who has this CPU, and why, in debugfs
 * @m: the CPU's line
 */
void lpmu_retake_show(struct seq_file *m);

#endif /* LAZYPMU_DROPIN_RETAKE_H */
