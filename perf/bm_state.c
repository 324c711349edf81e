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
#include "switch/hooks.h"
#include "switch/period.h"
#include "x86/bm.h"

/* An event's state is laid out as the status of counter 0. */
static u64 to_state(u64 status, unsigned int pmd)
{
	return (status & LPMU_BM_WINDOW) | (status & LPMU_BM_HIT(pmd)) >> pmd |
	       (status & LPMU_BM_COUNT(pmd)) >> 8 * pmd;
}

/* An event that joins a window in progress takes it as it is. */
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
 * Counts a detection if the status shows one, and starts a new window. While
 * throttled, the signal is left standing: that freezes the hardware.
 */
static bool harvest(struct lpmu_cpu *c, u64 *status)
{
	u64 seen = lpmu_read_reg(&c->regs, c->regs.desc->pmd[0].addr);
	bool found = false;
	unsigned int pmd;

	*status = seen;
	if (!(seen & LPMU_BM_SIGNALLED))
		return false;

	/* By where they run: a move may be planned already. */
	lpmu_for_each(pmd, c->assigned) {
		struct lpmu_event *ev = c->event[pmd];

		if (ev->live && (seen & LPMU_BM_HIT(ev->place.pmd))) {
			count_detection(c, ev);
			found = true;
		}
	}
	if (seen != LPMU_BM_SIGNALLED)
		lpmu_hook_expect_nmi();

	*status = c->throttled ? LPMU_BM_SIGNALLED : 0;
	if (*status != seen)
		write_status(c, *status);
	return found;
}

static void bm_update(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u64 status;

	harvest(c, &status);
	ev->state = to_state(status, ev->place.pmd);
}

static void bm_restore(struct lpmu_cpu *c, u32 pmds)
{
	unsigned int pmd;
	u64 status = 0;

	if (!pmds)
		return;
	if (c->regs.used_pmds)
		harvest(c, &status);
	lpmu_for_each(pmd, pmds)
		status = merge_state(status, c->event[pmd]->state, pmd);
	write_status(c, status);
}

const struct lpmu_state_ops lpmu_bm_state_ops = {
	.update = bm_update,
	.restore = bm_restore,
};

bool lpmu_bm_interrupt(struct lpmu_cpu *c, struct pt_regs *regs)
{
	unsigned int pmd;
	u64 status;
	bool found;

	found = harvest(c, &status);
	/* The built-in driver may handle an overflow now whose own NMI comes later. */
	if (found && !lpmu_owned())
		lpmu_hook_expect_nmi();

	lpmu_for_each(pmd, c->regs.used_pmds) {
		struct lpmu_event *ev = c->event[pmd];

		if (ev->live && (ev->flags & LPMU_EV_SAMPLING) && ev->left <= 0)
			lpmu_period_sample(c, ev, regs);
	}
	return found;
}
