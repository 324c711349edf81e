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

#include "pmu_ctxsw.h"
#include "switch/hooks.h"
#include "switch/period.h"

/* Some counters miss an overflow that is only one event away. */
#define MIN_LOAD	2

/* In frequency mode perf picks periods that know nothing of errata. */
static u64 period_of(const struct lpmu_event *ev)
{
	return max_t(u64, ev->event->hw.sample_period, ev->spec.min_period);
}

static void set_left(struct lpmu_event *ev, s64 left)
{
	ev->left = left;
	local64_set(&ev->event->hw.period_left, left);
}

/* Moves to the period that the count is in. Returns how many were skipped. */
static u64 next_period(struct lpmu_event *ev)
{
	u64 period = period_of(ev);
	u64 past = -ev->left, skipped = 0;

	if (unlikely(past >= period))
		skipped = div64_u64_rem(past, period, &past);
	ev->event->hw.last_period = period;
	set_left(ev, period - past);
	return skipped;
}

/* An inherited event's samples go to its parent, and so do its losses. */
static void report_lost(struct lpmu_event *ev, u64 samples)
{
	struct perf_event *event = ev->event->parent ?: ev->event;

	atomic64_add(samples, &event->lost_samples);
}

static noinline void sample_due(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (unlikely(c->throttled))
		report_lost(ev, next_period(ev) + 1);
	else if (!lpmu_in_handler(c))
		lpmu_hook_replay();
}

static noinline void counter_overflowed(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_mark_unacked(&c->regs, BIT(ev->place.pmd));
	lpmu_hook_expect_nmi();
	if (ev->left <= 0)
		sample_due(c, ev);
}

void lpmu_period_elapse(struct lpmu_cpu *c, struct lpmu_event *ev, u64 delta)
{
	set_left(ev, ev->left - delta);

	/* The counter was loaded below zero, and has just got there or past. */
	if ((u64)local64_read(&ev->event->hw.prev_count) < delta &&
	    !(ev->flags & LPMU_EV_STATEFUL))
		counter_overflowed(c, ev);
	else if (ev->left <= 0)
		sample_due(c, ev);
}

void lpmu_period_begin(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (local64_read(&ev->event->hw.period_left) != ev->left) {
		ev->left = 0;
		next_period(ev);
	} else if (ev->left <= 0) {
		sample_due(c, ev);
	}
}

void lpmu_period_load(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	unsigned int pmd = ev->place.pmd;
	u64 align = max_t(u64, ev->spec.period_align, 1) - 1;
	u64 load = c->regs.desc->pmd[pmd].max_period;

	/* With a sample due, or none allowed, an interrupt would add nothing. */
	if (likely(ev->left > 0 && !c->throttled))
		load = min(load, max3((u64)ev->left, (u64)ev->spec.min_period, (u64)MIN_LOAD) + align);
	load &= ~align;

	if (unlikely(ev->flags & LPMU_EV_PAIR))
		lpmu_write_pmd(&c->regs, pmd + 1, ~0ULL >> c->regs.desc->width);
	lpmu_write_pmd(&c->regs, pmd, -load);
	local64_set(&ev->event->hw.prev_count, -load);
}

void lpmu_period_sample(struct lpmu_cpu *c, struct lpmu_event *ev, struct pt_regs *regs)
{
	struct perf_event *event = ev->event;
	bool written = lpmu_hook_write_sample(ev, regs);
	u64 lost;

	if (unlikely(!written && c->purpose == LPMU_HANDLE_NMI)) {
		set_left(ev, ev->left);
		lpmu_hook_replay();
		return;
	}

	/* A frequency promises no number of samples, so skid loses none. */
	lost = next_period(ev);
	lost = (event->attr.freq ? 0 : lost) + !written;
	if (unlikely(lost))
		report_lost(ev, lost);

	/* That was the last one which PERF_EVENT_IOC_REFRESH allowed. */
	if (unlikely(event->pending_disable))
		lpmu_stop(c, ev);
}
