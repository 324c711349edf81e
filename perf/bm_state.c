// SPDX-License-Identifier: GPL-2.0
/*
 * Stateful PMDs: those of Branch Monitoring.
 *
 * The hardware counts branches within a window, and signals a detection when a
 * count reaches its threshold. An event counts these detections, which no register
 * holds, so each one interrupts. What is saved and restored is the window in
 * progress. Both counters keep that in one status register.
 */
#include <linux/minmax.h>

#include "host/owner.h"
#include "perf/bm_state.h"
#include "switch/overflow.h"
#include "switch/period.h"
#include "x86/bm.h"

/* Takes one counter's part of the status, and moves it to where counter 0 has its own. */
static u64 to_state(u64 status, unsigned int pmd)
{
	return (status & LPMU_BM_WINDOW) | (status & LPMU_BM_HIT(pmd)) >> pmd |
	       (status & LPMU_BM_COUNT(pmd)) >> 8 * pmd;
}

/* The reverse. The counters share one window, and the one that is further along is kept. */
static u64 merge_state(u64 status, u64 state, unsigned int pmd)
{
	u64 window = max(status & LPMU_BM_WINDOW, state & LPMU_BM_WINDOW);

	status &= ~(LPMU_BM_WINDOW | LPMU_BM_HIT(pmd) | LPMU_BM_COUNT(pmd));
	return status | window | (state & LPMU_BM_HIT(0)) << pmd |
	       (state & LPMU_BM_COUNT(0)) << 8 * pmd;
}

/* Either counter changes this one register, so the record cannot keep its value. */
static void write_status(struct lpmu_cpu *c, u64 status)
{
	lpmu_forget_pmds(&c->regs, BIT(0));
	lpmu_write_pmd(&c->regs, 0, status);
	lpmu_forget_pmds(&c->regs, BIT(0));
}

static void count_detection(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	local64_inc(&ev->event->count);
	if (ev->flags & LPMU_EV_SAMPLING)
		lpmu_period_elapse(c, ev, 1);
}

/*
 * Reads the status into @status. If it shows a detection, this counts that and
 * starts a new window. Returns the PMDs that have detected something.
 */
static u32 harvest(struct lpmu_cpu *c, u64 *status)
{
	u64 seen = lpmu_read_reg(&c->regs, c->regs.desc->pmd[0].addr);
	bool throttled = false;
	unsigned int pmd;
	u32 found = 0;

	*status = seen;
	if (!(seen & LPMU_BM_SIGNALLED))
		return 0;

	/* The plan may have moved an event already, so go by the place where it counts. */
	lpmu_for_each(pmd, c->assigned) {
		struct lpmu_event *ev = c->event[pmd];

		if (!ev->live)
			continue;
		throttled |= lpmu_throttled(ev);
		if (seen & LPMU_BM_HIT(ev->place.pmd)) {
			count_detection(c, ev);
			found |= BIT(ev->place.pmd);
		}
	}
	if (seen != LPMU_BM_SIGNALLED)
		lpmu_hook_expect_nmi();

	/* The hardware is frozen while the signal stands, and that is how we throttle it. */
	*status = throttled ? LPMU_BM_SIGNALLED : 0;
	if (*status != seen)
		write_status(c, *status);
	return found;
}

static void save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u64 status;

	harvest(c, &status);
	ev->state = to_state(status, ev->place.pmd);
}

static void restore(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub)
{
	unsigned int pmd;
	u64 status = 0;

	if (ev->flags & LPMU_EV_SAMPLING)
		lpmu_period_begin(c, ev);

	/* The first pending event writes the shared register for all of them. */
	if (ev->place.pmd != __ffs(c->pending))
		return;
	if (c->regs.used_pmds)
		harvest(c, &status);
	lpmu_for_each(pmd, c->pending)
		status = merge_state(status, c->event[pmd]->state, pmd);
	write_status(c, status);
}

const struct lpmu_kind lpmu_stateful = {
	.save = save,
	.restore = restore,
	.span = 1,
	.flags = LPMU_EV_INTERRUPTS | LPMU_EV_MUST_STOP,
};

u32 lpmu_bm_interrupt(struct lpmu_cpu *c, struct pt_regs *regs)
{
	unsigned int pmd;
	u64 status;
	u32 found;

	found = harvest(c, &status);
	/* The built-in handler runs next, and may take an overflow whose own NMI comes later. */
	if (found && !lpmu_owned())
		lpmu_hook_expect_nmi();

	lpmu_for_each(pmd, c->regs.used_pmds) {
		struct lpmu_event *ev = c->event[pmd];

		if (ev->live && (ev->flags & LPMU_EV_SAMPLING) && ev->left <= 0)
			lpmu_overflow_sample(c, ev, regs);
	}
	lpmu_hw_unmask();
	return found;
}
