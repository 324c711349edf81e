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

#include "perf/detail.h"
#include "perf/sample.h"
#include "switch/hooks.h"

void (*lpmu_sample_misses_details)(void);

/* Whether perf would report our increment of 0 as the period of the event's samples. */
static bool gets_wrong_period(struct perf_event *event)
{
	return is_sampling_event(event) && (event->attr.sample_type & PERF_SAMPLE_PERIOD) &&
	       !event->attr.freq;
}

bool lpmu_sample_needs_handler(struct perf_event *event)
{
	return gets_wrong_period(event) || lpmu_has_details(event);
}

static void set_period_wanted(struct perf_event *event, bool wanted)
{
	u64 others = event->attr.sample_type & ~(u64)PERF_SAMPLE_PERIOD;

	WRITE_ONCE(event->attr.sample_type, others | (wanted ? PERF_SAMPLE_PERIOD : 0));
}

/*
 * Stands before such an event's overflow handler. In drop-in mode it also gets the
 * built-in driver's samples, which lack nothing.
 */
static void complete_sample(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
	const struct lpmu_event *ev = event->pmu_private;

	if (ev->wants_period) {
		set_period_wanted(event, true);
		data->period = event->hw.last_period;
	}
	if (unlikely(ev->flags & LPMU_EV_FACILITY) && ev->in_sample)
		lpmu_detail_write(ev, data, regs);
	else
		ev->handler(event, data, regs);
}

void lpmu_sample_init(struct lpmu_event *ev)
{
	struct perf_event *event = ev->event;

	if (event->overflow_handler == complete_sample) {
		const struct lpmu_event *parent = event->parent->pmu_private;

		ev->handler = parent->handler;
		ev->wants_period = parent->wants_period;
		/* The parent's attributes may have been copied during hand_to_program(). */
		if (ev->wants_period)
			set_period_wanted(event, true);
	} else if (lpmu_sample_needs_handler(event)) {
		ev->handler = event->overflow_handler;
		ev->wants_period = gets_wrong_period(event);
		event->overflow_handler = complete_sample;
	}
}

void lpmu_sample_exit(struct lpmu_event *ev)
{
	if (ev->event->overflow_handler == complete_sample)
		WRITE_ONCE(ev->event->overflow_handler, ev->handler);
}

static __always_inline void hand_over(struct perf_event *event, struct pt_regs *regs, int rctx)
{
	struct hlist_head head = { .first = &event->hlist_entry };
	struct trace_entry entry;

	perf_tp_event(0, 0, &entry, 0, regs, &head, rctx, NULL);
}

/*
 * A BPF program sees the sample before complete_sample() can correct it. But perf
 * gives the real period to an event that has not asked for it in its records. So the
 * event poses as such a one until its handler runs.
 */
static noinline void hand_to_program(struct lpmu_event *ev, struct pt_regs *regs, int rctx)
{
	if (lpmu_sample_misses_details && lpmu_has_details(ev->event))
		lpmu_sample_misses_details();

	if (ev->wants_period)
		set_period_wanted(ev->event, false);
	hand_over(ev->event, regs, rctx);
	if (ev->wants_period)
		set_period_wanted(ev->event, true);
}

static __always_inline bool write_sample(struct lpmu_event *ev, struct pt_regs *regs)
{
	struct perf_event *event = ev->event;
	struct hw_perf_event *hw = &event->hw;
	u64 earlier = hw->interrupts, tick = hw->interrupts_seq;
	/* perf_tp_event() gives this back. */
	int rctx = perf_swevent_get_recursion_context();
	bool accepted;

	if (rctx < 0)
		return false;

	/* perf counts the overflows that it accepts within a tick, and takes none after a throttle. */
	hw->interrupts = 0;
	local64_set(&hw->period_left, 0);
	if (unlikely(event->prog))
		hand_to_program(ev, regs, rctx);
	else
		hand_over(event, regs, rctx);
	accepted = hw->interrupts;
	if (unlikely(earlier == U64_MAX))
		hw->interrupts = earlier;
	else if (tick == hw->interrupts_seq)
		hw->interrupts += earlier;

	/* The watchdog's overflow handler zeroes that count again. */
	return likely(accepted) || (READ_ONCE(ev->flags) & LPMU_EV_WATCHDOG);
}

static noinline bool write_precise_sample(struct lpmu_event *ev, struct pt_regs *interrupted)
{
	struct pt_regs regs;

	lpmu_detail_regs(ev, interrupted, &regs);
	return write_sample(ev, &regs);
}

bool lpmu_hook_write_sample(struct lpmu_event *ev, struct pt_regs *regs)
{
	if (unlikely(ev->record))
		return write_precise_sample(ev, regs);

	/*
	 * The interrupt of a user-mode event may come a little late, in the kernel. The
	 * sample then gets the registers with which the task entered the kernel. An NMI
	 * can come before those have been saved, so that is left to a replay. But only
	 * in the NMI does perf know that it came from a guest, and ask KVM for the address.
	 */
	if (!(ev->flags & LPMU_EV_KERNEL) && !user_mode(regs)) {
		if ((in_nmi() && !(current->flags & PF_VCPU)) || (current->flags & PF_KTHREAD))
			return false;
		regs = task_pt_regs(current);
	}
	return write_sample(ev, regs);
}
