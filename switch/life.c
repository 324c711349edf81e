// SPDX-License-Identifier: GPL-2.0
/* Suspending, resuming and giving up the PMU of one CPU. */
#include "pmu_ctxsw.h"
#include "switch/life.h"

void lpmu_suspend(struct lpmu_cpu *c)
{
	lpmu_disable(c);
	if (!c->claimed)
		return;
	lpmu_requeue(c, c->regs.used_pmds);
	lpmu_wipe(&c->regs, c->regs.writable);
}

void lpmu_resume(struct lpmu_cpu *c)
{
	if (c->claimed) {
		lpmu_reset(&c->regs);
		lpmu_hw_unmask();
		c->replan = true;
	}
	lpmu_enable(c);
}

void lpmu_abandon(struct lpmu_cpu *c)
{
	lpmu_forget(&c->regs);
	c->claimed = false;
}

bool lpmu_zeroed(struct lpmu_cpu *c, unsigned int pmd)
{
	struct lpmu_event *ev = c->event[pmd];

	lpmu_forget_pmds(&c->regs, BIT(pmd));
	if (!(c->regs.used_pmds & BIT(pmd)) || ev->place.pmd != pmd)
		return false;
	local64_set(&ev->event->hw.prev_count, 0);
	return true;
}
