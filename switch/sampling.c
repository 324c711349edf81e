// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling PMDs.
 *
 * The counter is loaded with minus the events until the next sample, and
 * interrupts when it reaches zero. So it must stop when its event leaves. While
 * the event is live, the value is the event's own and needs no scrub.
 */
#include <linux/minmax.h>

#include "switch/period.h"
#include "switch/sampling.h"

/* Some counters miss an overflow that is only one event away. */
#define MIN_LOAD	2

static noinline void overflowed(struct lpmu_cpu *c, struct lpmu_event *ev, u64 delta)
{
	lpmu_mark_unacked(&c->regs, BIT(ev->place.pmd));
	lpmu_period_elapse(c, ev, delta);
	lpmu_hook_expect_nmi();
}

__always_inline void lpmu_sampling_advance(struct lpmu_cpu *c, struct lpmu_event *ev, u64 value)
{
	u64 delta = lpmu_advance(c, ev, value);

	/* The baseline was negative, and this step has taken it to zero or past. */
	if ((u64)local64_read(&ev->event->hw.prev_count) < delta)
		overflowed(c, ev, delta);
	else
		lpmu_period_elapse(c, ev, delta);
}

void lpmu_sampling_save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_sampling_advance(c, ev, lpmu_read_pmd(&c->regs, ev->place.pmd));
}

static __always_inline void load_counter(struct lpmu_cpu *c, struct lpmu_event *ev, s64 left)
{
	unsigned int pmd = ev->place.pmd;
	u64 align = max_t(u64, ev->spec.period_align, 1) - 1;
	u64 load = c->regs.desc->pmd[pmd].max_period;

	/* If a sample is due already, or none is allowed, put the interrupt far off. */
	if (likely(left > 0 && !lpmu_throttled(ev)))
		load = min(load, max3((u64)left, (u64)ev->spec.min_period, (u64)MIN_LOAD) + align);
	load &= ~align;

	lpmu_write_pmd(&c->regs, pmd, -load);
	local64_set(&ev->event->hw.prev_count, -load);
}

void lpmu_sampling_reload(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	load_counter(c, ev, ev->left);
}

void lpmu_sampling_hurry(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	load_counter(c, ev, 1);
}

noinline void lpmu_sampling_prime(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u32 pmds = lpmu_pmds(ev, ev->place.pmd);

	lpmu_period_begin(c, ev);
	/* A status bit that is still set would hold the next interrupt back. */
	if (c->regs.unacked & pmds)
		lpmu_ack(&c->regs, pmds);
	lpmu_sampling_reload(c, ev);
	ev->private = true;
}

/* Whether the counter will interrupt at the right moment if it is simply started. */
static __always_inline bool still_loaded(const struct lpmu_cpu *c, const struct lpmu_event *ev)
{
	const struct hw_perf_event *hw = &ev->event->hw;

	return lpmu_undisturbed(c, ev) && ev->private &&
	       /* The counter may miss an overflow that is very close to its start. */
	       ev->left > ev->spec.min_period &&
	       ev->left == -local64_read(&hw->prev_count) &&
	       ev->left == local64_read(&hw->period_left) &&
	       !(c->regs.unacked & BIT(ev->place.pmd));
}

void lpmu_sampling_restore(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub)
{
	if (still_loaded(c, ev))
		c->stats.avoided++;
	else
		lpmu_sampling_prime(c, ev);
}

const struct lpmu_kind lpmu_sampling = {
	.save = lpmu_sampling_save,
	.restore = lpmu_sampling_restore,
	.reload = lpmu_sampling_reload,
	.span = 1,
	.flags = LPMU_EV_INTERRUPTS | LPMU_EV_MUST_STOP,
};
