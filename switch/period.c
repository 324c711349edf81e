// SPDX-License-Identifier: GPL-2.0
/*
 * Sample periods.
 *
 * A sample is due when the event's own count says so, whether or not an
 * interrupt has come. Each period that ends leads either to one sample, or to
 * one more in the event's number of lost samples. A sample that is due at a
 * switch-out stays due, and is written when the event is back.
 */
#include <linux/math64.h>
#include <linux/minmax.h>

#include "switch/period.h"

/* Moves on to the period that the count is in. Returns how many whole ones it skipped. */
static u64 next_period(struct lpmu_event *ev)
{
	/* In frequency mode perf picks the period, and does not know the CPU's minimum. */
	u64 period = max_t(u64, ev->event->hw.sample_period, ev->spec.min_period);
	u64 past = -ev->left, skipped = 0;

	if (unlikely(past >= period))
		skipped = div64_u64_rem(past, period, &past);
	ev->event->hw.last_period = period;
	lpmu_period_set_left(ev, period - past);
	return skipped;
}

/* An inherited event's samples go to its parent, and so do its losses. */
static void report_lost(struct lpmu_event *ev, u64 samples)
{
	struct perf_event *event = ev->event->parent ?: ev->event;

	atomic64_add(samples, &event->lost_samples);
}

/* Only the overflow handler writes samples. If that is the caller, it does so next. */
void lpmu_period_due(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	/* A BPF program may read the event on the sample's way into perf. */
	if (unlikely(ev->in_sample))
		local64_set(&ev->event->hw.period_left, 0);
	else if (lpmu_throttled(ev))
		report_lost(ev, next_period(ev) + 1);
	else if (!lpmu_in_handler(c))
		lpmu_hook_replay();
}

void lpmu_period_begin(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	/* perf has changed its copy, which is how it asks for a new period. */
	if (local64_read(&ev->event->hw.period_left) != ev->left) {
		ev->left = 0;
		next_period(ev);
	} else if (ev->left <= 0) {
		lpmu_period_due(c, ev);
	}
}

void lpmu_period_sample(struct lpmu_cpu *c, struct lpmu_event *ev, struct pt_regs *regs)
{
	bool written;
	u64 lost;

	ev->in_sample = true;
	written = lpmu_hook_write_sample(ev, regs);
	ev->in_sample = false;

	/* The sample stays due, for the replay to write. The attempt zeroed perf's copy. */
	if (unlikely(!written && c->purpose == LPMU_HANDLE_NMI)) {
		lpmu_period_set_left(ev, ev->left);
		lpmu_hook_replay();
		return;
	}

	/* A frequency promises no number of samples, so a skipped period is no loss. */
	lost = next_period(ev);
	lost = (ev->event->attr.freq ? 0 : lost) + !written;
	if (unlikely(lost))
		report_lost(ev, lost);
}
