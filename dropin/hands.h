/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which driver has a CPU, and changing that. Each function runs on that CPU with
 * interrupts off. All events that are added on a CPU are with the same driver.
 */
#ifndef LAZYPMU_DROPIN_HANDS_H
#define LAZYPMU_DROPIN_HANDS_H

#include <linux/smp.h>

#include "dropin/builtin.h"
#include "pmu_cpu.h"

/**
 * enum lpmu_hands - who drives a CPU
 * @LPMU_THEIRS:	the built-in driver
 * @LPMU_OURS:		lazypmu
 * @LPMU_STALE:		lazypmu, which resets the PMU before it adds the next event
 * @LPMU_LEAVING:	lazypmu, until the next event is added
 */
enum lpmu_hands {
	LPMU_THEIRS,
	LPMU_OURS,
	LPMU_STALE,
	LPMU_LEAVING,
};

DECLARE_PER_CPU(u8, lpmu_hands);
/* How often the CPU has changed hands. */
DECLARE_PER_CPU(u64, lpmu_changes);

static __always_inline bool lpmu_builtin_drives(void)
{
	return unlikely(this_cpu_read(lpmu_hands) == LPMU_THEIRS);
}

/* Whether perf has throttled an event. Under the built-in driver, that has stopped it. */
static inline bool lpmu_is_throttled(const struct perf_event *event)
{
	return event->hw.interrupts == U64_MAX;
}

/*
 * The built-in driver drops a sample that is due when it starts an event. So it is
 * told instead that the sample is one event away. In a topdown event that field has another use.
 */
static __always_inline void lpmu_keep_sample_due(struct lpmu_event *ev)
{
	if (unlikely(ev->left <= 0) && (ev->flags & LPMU_EV_SAMPLING) &&
	    local64_read(&ev->event->hw.period_left) == ev->left)
		local64_set(&ev->event->hw.period_left, 1);
}

/* What we have saved of an event is out of date once the built-in driver has run it. */
void lpmu_forget_details(struct lpmu_event *ev);

/* Takes in what the built-in driver has done with an event that it has just deleted. */
static __always_inline void lpmu_catch_up(struct lpmu_event *ev)
{
	ev->left = local64_read(&ev->event->hw.period_left);
	ev->private = false;
	if (unlikely(ev->flags & LPMU_EV_FACILITY))
		lpmu_forget_details(ev);
}

/**
 * lpmu_distrust_cpus() - have each CPU of ours reset its PMU when it next adds an event
 *
 * Unlike the rest, this may be called anywhere. It disturbs no CPU.
 */
void lpmu_distrust_cpus(void);

/**
 * lpmu_give_cpu() - give this CPU and its events to the built-in driver
 *
 * perf must not be the caller.
 *
 * Return: false if the events do not fit that driver, in which case nothing has changed.
 */
bool lpmu_give_cpu(void);

/**
 * lpmu_give_cpu_for() - do the same while perf adds a group
 * @event: the member that perf is adding. The caller adds it to the built-in driver next.
 *
 * Return: 0 or an errno. If it is an errno, lazypmu may still have the CPU.
 */
int lpmu_give_cpu_for(struct perf_event *event);

/**
 * lpmu_take_cpu() - take this CPU and its events from the built-in driver
 * @events:	what lpmu_builtin_events() has listed; each is adopted, and is not stopped
 * @n:		their number
 *
 * The caller is the CPU's thread.
 *
 * Return: false if the built-in driver keeps the CPU. Otherwise call lpmu_builtin_scrub_now() next.
 */
bool lpmu_take_cpu(struct perf_event **events, unsigned int n);

/**
 * lpmu_lend_cpu() - stop this CPU's events while a function uses the registers
 * @fn:		the function, which leaves the registers zeroed
 * @arg:	for @fn
 */
void lpmu_lend_cpu(smp_call_func_t fn, void *arg);

#endif /* LAZYPMU_DROPIN_HANDS_H */
