// SPDX-License-Identifier: GPL-2.0
/*
 * Handing samples to perf.
 *
 * perf_event_overflow() is not exported. perf_tp_event() is, and leads to the
 * same code, which knows about frequencies, REFRESH, signals and BPF. It treats
 * the event as a software one on the way, so it is told that nothing more was
 * counted and that the period has just run out.
 */
#include <linux/sched/task_stack.h>
#include <linux/trace_events.h>

#include "perf/sample.h"

/* For such an event, perf reports what it was told to add as the period. */
static bool period_is_increment(const struct perf_event *event)
{
	return (event->attr.sample_type & PERF_SAMPLE_PERIOD) && !event->attr.freq;
}

/*
 * Passing the real period would mean taking it off the count first, and a
 * reader on another CPU could see that. So it is put into the sample here.
 */
static void write_with_period(struct perf_event *event, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	const struct lpmu_event *ev = event->pmu_private;

	data->period = event->hw.last_period;
	ev->handler(event, data, regs);
}

void lpmu_sample_init(struct lpmu_event *ev)
{
	struct perf_event *event = ev->event;

	if (event->overflow_handler == write_with_period) {
		const struct lpmu_event *parent = event->parent->pmu_private;

		ev->handler = parent->handler;
	} else if (ev->raw.sampling && period_is_increment(event)) {
		ev->handler = event->overflow_handler;
		event->overflow_handler = write_with_period;
	}
}

/* Runs in the NMI, or in its replay. */
bool lpmu_sample_write(struct lpmu_event *ev, struct pt_regs *regs)
{
	struct perf_event *event = ev->event;
	struct hlist_head head = { .first = &event->hlist_entry };
	struct trace_entry entry;
	u64 increment = 0;
	int rctx;

	/*
	 * The interrupt has skidded into the kernel: charge where it was entered.
	 * An NMI can come before those registers are saved, unlike its replay.
	 */
	if (!(ev->flags & LPMU_EV_KERNEL) && !user_mode(regs)) {
		if (in_nmi() || (current->flags & PF_KTHREAD))
			return false;
		regs = task_pt_regs(current);
	}

	rctx = perf_swevent_get_recursion_context();
	if (rctx < 0)
		return false;

	/* A BPF program sees the sample before the handler does. */
	if (unlikely(event->prog) && period_is_increment(event)) {
		increment = event->hw.last_period;
		local64_sub(increment, &event->count);
	}

	/* perf counts each overflow that it accepts in hw.interrupts. */
	event->hw.interrupts = 0;
	local64_set(&event->hw.period_left, 0);
	perf_tp_event(0, increment, &entry, 0, regs, &head, rctx, NULL);
	if (likely(event->hw.interrupts))
		return true;

	local64_add(increment, &event->count);
	return false;
}

/* An inherited event's samples go to its parent, and so do its losses. */
void lpmu_sample_lost(struct lpmu_event *ev, u64 n)
{
	struct perf_event *event = ev->event->parent ?: ev->event;

	atomic64_add(n, &event->lost_samples);
}
