// SPDX-License-Identifier: GPL-2.0
/* Suspending, resuming and giving up the PMU of one CPU. */
#include <linux/sched.h>

#include "pmu_ctxsw.h"
#include "switch/facility.h"
#include "switch/life.h"

void lpmu_set_policy(struct lpmu_cpu *c, enum lpmu_policy policy)
{
	lpmu_enter(c);
	c->policy = policy;
	/* The commit asks for the watch again, if the new policy has a use for it. */
	c->watched = false;
	/* Likewise it wipes a facility that an event has left behind. */
	c->facilities |= c->claimed;
	lpmu_enable(c);
}

void lpmu_suspend(struct lpmu_cpu *c)
{
	lpmu_disable(c);
	if (c->claimed) {
		lpmu_requeue(c, c->regs.used_pmds);
		lpmu_wipe(&c->regs, c->regs.writable);
		lpmu_facilities_wipe(c);
	}
	c->suspended++;
	lpmu_enable(c);
}

void lpmu_resume(struct lpmu_cpu *c)
{
	lpmu_enter(c);
	if (!--c->suspended && c->claimed) {
		lpmu_claim(c);
		c->replan = true;
	}
	lpmu_enable(c);
}

void lpmu_pause(struct lpmu_cpu *c)
{
	lpmu_suspend(c);
	c->paused = current;
}

void lpmu_unpause(struct lpmu_cpu *c)
{
	if (!c->paused)
		lpmu_suspend(c);
	c->paused = NULL;
	lpmu_resume(c);
}

void lpmu_abandon(struct lpmu_cpu *c)
{
	c->claimed = false;
	c->watched = false;
	lpmu_forget(&c->regs);
	lpmu_facilities_forget(c);
}

void lpmu_unclaim(struct lpmu_cpu *c)
{
	lpmu_enter(c);
	lpmu_evacuate(c);
	lpmu_enable(c);
}

void lpmu_evacuate(struct lpmu_cpu *c)
{
	/* During a replan, only the plan names every live event. */
	lpmu_requeue(c, c->assigned);
	lpmu_facilities_del_all(c);
	c->assigned = 0;
	c->pending = 0;
	c->pending_flags = 0;
	c->replan = false;
	if (c->claimed) {
		lpmu_wipe(&c->regs, c->regs.writable);
		lpmu_facilities_wipe(c);
	}
	lpmu_abandon(c);
}

void lpmu_reclaim(struct lpmu_cpu *c)
{
	if (!c->claimed || c->suspended)
		return;
	lpmu_requeue(c, c->assigned);
	lpmu_facilities_wipe(c);
	lpmu_claim(c);
	c->replan = true;
}

void lpmu_tidy(struct lpmu_cpu *c)
{
	lpmu_enter(c);
	if (c->claimed)
		lpmu_wipe(&c->regs, c->regs.writable & ~c->regs.used_pmds);
	c->watched = false;
	lpmu_enable(c);
}

bool lpmu_recover_zeroed(struct lpmu_cpu *c, unsigned int pmd)
{
	struct lpmu_event *ev = c->event[pmd];
	bool lost;

	lpmu_enter(c);
	lpmu_forget_pmds(&c->regs, BIT(pmd));
	lost = (c->regs.used_pmds & BIT(pmd)) && ev->place.pmd == pmd;
	if (lost)
		local64_set(&ev->event->hw.prev_count, 0);
	lpmu_leave(c);
	return lost;
}
