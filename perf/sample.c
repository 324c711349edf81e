// SPDX-License-Identifier: GPL-2.0
/*
 * Handing samples to perf.
 *
 * perf_event_overflow() is not exported. perf_tp_event() is, and leads to the same
 * code, which knows about frequencies, PERF_EVENT_IOC_REFRESH, signals and BPF. On
 * the way it treats the event as a software one, and adds an increment to its count.
 * So we pass an increment of 0, and make the period look as if it had just run out.
 */
#include <linux/sched/task_stack.h>
#include <linux/trace_events.h>

#include "perf/sample.h"
#include "switch/hooks.h"

/* It does if perf would report our increment of 0 as the period of the event's samples. */
bool lpmu_sample_needs_handler(struct perf_event *event)
{
	return is_sampling_event(event) && (event->attr.sample_type & PERF_SAMPLE_PERIOD) &&
	       !event->attr.freq;
}

static void set_period_wanted(struct perf_event *event, bool wanted)
{
	u64 others = event->attr.sample_type & ~(u64)PERF_SAMPLE_PERIOD;

	WRITE_ONCE(event->attr.sample_type, others | (wanted ? PERF_SAMPLE_PERIOD : 0));
}

/* Stands before such an event's overflow handler, and puts the real period in the sample. */
static void write_with_period(struct perf_event *event, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	const struct lpmu_event *ev = event->pmu_private;

	set_period_wanted(event, true);
	data->period = event->hw.last_period;
	ev->handler(event, data, regs);
}

void lpmu_sample_init(struct lpmu_event *ev)
{
	struct perf_event *event = ev->event;

	if (event->overflow_handler == write_with_period) {
		const struct lpmu_event *parent = event->parent->pmu_private;

		ev->handler = parent->handler;
		/* The parent's attributes may have been copied during hand_to_program(). */
		set_period_wanted(event, true);
	} else if (lpmu_sample_needs_handler(event)) {
		ev->handler = event->overflow_handler;
		event->overflow_handler = write_with_period;
	}
}

void lpmu_sample_exit(struct lpmu_event *ev)
{
	if (ev->event->overflow_handler == write_with_period)
		WRITE_ONCE(ev->event->overflow_handler, ev->handler);
}

static __always_inline void hand_over(struct perf_event *event, struct pt_regs *regs, int rctx)
{
	struct hlist_head head = { .first = &event->hlist_entry };
	struct trace_entry entry;

	perf_tp_event(0, 0, &entry, 0, regs, &head, rctx, NULL);
}

/*
 * A BPF program sees the sample before write_with_period() can correct it. But perf
 * gives the real period to an event that has not asked for it in its records. So the
 * event poses as such a one until its handler runs.
 */
static noinline void hand_to_program(struct perf_event *event, struct pt_regs *regs, int rctx)
{
	set_period_wanted(event, false);
	hand_over(event, regs, rctx);
	set_period_wanted(event, true);
}

bool lpmu_hook_write_sample(struct lpmu_event *ev, struct pt_regs *regs)
{
	struct perf_event *event = ev->event;
	int rctx;

	/*
	 * The interrupt of a user-mode event may come a little late, in the kernel. The
	 * sample then gets the registers with which the task entered the kernel. An NMI
	 * can come before those have been saved, so that is left to a replay.
	 */
	if (!(ev->flags & LPMU_EV_KERNEL) && !user_mode(regs)) {
		if (in_nmi() || (current->flags & PF_KTHREAD))
			return false;
		regs = task_pt_regs(current);
	}

	/* perf_tp_event() gives this back. */
	rctx = perf_swevent_get_recursion_context();
	if (rctx < 0)
		return false;

	/* perf counts each overflow that it accepts in hw.interrupts. */
	event->hw.interrupts = 0;
	local64_set(&event->hw.period_left, 0);
	if (unlikely(event->prog) && event->overflow_handler == write_with_period)
		hand_to_program(event, regs, rctx);
	else
		hand_over(event, regs, rctx);
	/* The watchdog's overflow handler zeroes that again. */
	return likely(event->hw.interrupts) || (READ_ONCE(ev->flags) & LPMU_EV_WATCHDOG);
}
