// SPDX-License-Identifier: GPL-2.0
/*
 * What an overflow interrupt does.
 *
 * A sample is due when an event's own count says so. The interrupt is only a
 * hint to look, and status registers are cleared but never read. So it does no
 * harm when an interrupt is late, lost, merged with another or not ours, and a
 * sample that is due at switch-out goes with the event.
 */
#include "pmu_ctxsw.h"
#include "switch/overflow.h"
#include "switch/period.h"

/*
 * One write stops all gated counters where there is a global control. Without
 * one, each costs two, so only those stop that have to: a group that would
 * drift apart, and counters whose selector holds the overflow status.
 */
static u32 to_stop_in_handler(const struct lpmu_cpu *c)
{
	const struct lpmu_desc *desc = c->regs.desc;

	if (desc->global_ctl || (desc->flags & LPMU_DESC_STICKY_CTL))
		return c->gated;
	return c->in_step;
}

bool lpmu_overflow(struct lpmu_cpu *c, struct pt_regs *regs)
{
	struct lpmu_regs *r = &c->regs;
	u32 interrupting = c->interrupting;
	u8 unmask = r->desc->unmask;
	bool found = false;
	unsigned int pmd;

	lpmu_stop_pmds(r, to_stop_in_handler(c));
	if (unmask == LPMU_UNMASK_FIRST)
		lpmu_hw_unmask();

	lpmu_for_each(pmd, interrupting) {
		struct lpmu_event *ev = c->event[pmd];

		if (unlikely(!ev->live))
			continue;
		lpmu_update(c, ev);
		if (ev->left > 0 && local64_read(&ev->event->hw.prev_count) < 0)
			continue;

		found = true;
		if (ev->left <= 0)
			lpmu_period_sample(c, ev, regs);
		if (likely(ev->live)) {
			/* A tracer may read the event from within the write. */
			ev->live = false;
			lpmu_period_load(c, ev);
			ev->live = true;
			lpmu_publish(ev);
		}
	}
	lpmu_ack(r, interrupting);

	if (unmask == LPMU_UNMASK_BEFORE_START)
		lpmu_hw_unmask();
	lpmu_start_pmds(r, r->used_pmds);
	if (unmask == LPMU_UNMASK_LAST)
		lpmu_hw_unmask();
	return found;
}
