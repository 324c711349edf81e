// SPDX-License-Identifier: GPL-2.0
/*
 * What an overflow interrupt does.
 *
 * The interrupt is only a hint to look at the live sampling events. Their own
 * counts say which has a sample due, and the status register is cleared but never
 * read. So an interrupt that is late, merged with another, or not ours at all
 * cannot charge a sample to the wrong event.
 */
#include "pmu_ctxsw.h"
#include "switch/branches.h"
#include "switch/kind.h"
#include "switch/overflow.h"
#include "switch/period.h"
#include "switch/precise.h"

/* More events than the kernel can cause between starting a counter and unmasking. */
#define CLOSE_TO_OVERFLOW	1000

void lpmu_overflow_sample(struct lpmu_cpu *c, struct lpmu_event *ev, struct pt_regs *regs)
{
	lpmu_period_sample(c, ev, regs);
	/* perf sets this after the last sample that PERF_EVENT_IOC_REFRESH has allowed. */
	if (unlikely(ev->event->pending_disable))
		lpmu_stop(c, ev);
}

/*
 * A global control stops all gated counters with one write. Without one, each
 * counter that stops costs two writes. So then we stop only the groups that would
 * otherwise drift apart. But where stopping is what clears a counter's status bit,
 * we stop all gated counters.
 */
static u32 pmds_to_stop(const struct lpmu_cpu *c)
{
	const struct lpmu_desc *desc = c->regs.desc;

	if (desc->global_ctl || (desc->flags & LPMU_DESC_STICKY_CTL))
		return c->gated | c->interrupting;
	return hweight32(c->gated) > 1 ? lpmu_in_step(c) : 0;
}

/* Returns whether the event's counter had overflowed, or its sample was due. */
static __always_inline bool handle_event(struct lpmu_cpu *c, struct lpmu_event *ev,
					 struct pt_regs *regs)
{
	/* The sample of an earlier member of its group may have stopped it. */
	if (unlikely(!ev->live))
		return false;
	lpmu_kind_save(c, ev);
	if (ev->left > 0 && local64_read(&ev->event->hw.prev_count) < 0)
		return false;

	/* A period that is too long for the counter takes several overflows. */
	if (ev->left <= 0 && !lpmu_awaits_record(ev))
		lpmu_overflow_sample(c, ev, regs);
	if (likely(ev->live)) {
		/* BPF on our write tracepoint could read the event before its baseline is set. */
		ev->live = LPMU_NOT_LIVE;
		lpmu_kind_reload(c, ev);
		ev->live = LPMU_LIVE_GATED;
		lpmu_publish(ev);
	}
	return true;
}

u32 lpmu_overflow(struct lpmu_cpu *c, struct pt_regs *regs)
{
	u32 interrupting = c->interrupting, overflowed = 0;
	struct lpmu_regs *r = &c->regs;
	u8 unmask = r->desc->unmask;
	unsigned int pmd;

	lpmu_stop_pmds(r, pmds_to_stop(c));
	if (unmask == LPMU_UNMASK_FIRST)
		lpmu_hw_unmask();

	lpmu_for_each(pmd, interrupting) {
		struct lpmu_event *ev = c->event[pmd];

		if (handle_event(c, ev, regs))
			overflowed |= BIT(pmd);
		/* If it overflowed while the interrupt is still masked, no interrupt would come. */
		if ((ev->flags & LPMU_EV_KERNEL) && ev->left < CLOSE_TO_OVERFLOW &&
		    unmask == LPMU_UNMASK_LAST)
			unmask = LPMU_UNMASK_BEFORE_START;
	}
	lpmu_ack(r, interrupting);
	if (unlikely(c->branches.on))
		lpmu_branches_thaw(c);

	if (unmask == LPMU_UNMASK_BEFORE_START)
		lpmu_hw_unmask();
	lpmu_start_pmds(r, r->used_pmds);
	if (unmask == LPMU_UNMASK_LAST)
		lpmu_hw_unmask();
	return overflowed;
}
