// SPDX-License-Identifier: GPL-2.0
/*
 * Facilities: what some events need beyond a counter and its selector.
 *
 *   branches.c		the last branch records
 *   precise.c		the records of precise samples
 *   topdown.c		the register that divides slots among metrics
 *   this file		holding a counter while a guest runs, or while none does
 *
 * Such an event always takes the slow way in and out. While one is added, each commit
 * compares the facilities with what the events need. Otherwise nothing here runs.
 */
#include <linux/errno.h>
#include <linux/sched.h>

#include "switch/branches.h"
#include "switch/facility.h"
#include "switch/hooks.h"
#include "switch/plan.h"
#include "switch/precise.h"
#include "switch/topdown.h"

/* The counters of the added events whose spec has one of @flags. */
static u32 pmds_with(const struct lpmu_cpu *c, u32 flags)
{
	unsigned int pmd;
	u32 pmds = 0;

	lpmu_for_each(pmd, c->assigned) {
		if (c->event[pmd]->spec.flags & flags)
			pmds |= BIT(pmd);
	}
	return pmds;
}

static bool has_branches_of_task(const struct lpmu_event *ev)
{
	return (ev->spec.flags & LPMU_SPEC_BRANCHES) && (ev->flags & LPMU_EV_OF_TASK);
}

int lpmu_facilities_add(struct lpmu_cpu *c, struct lpmu_event *ev, const char **why)
{
	u32 others = ev->spec.flags & LPMU_SPEC_BRANCHES ? pmds_with(c, LPMU_SPEC_BRANCHES) : 0;
	int err;

	if (ev->spec.flags & LPMU_SPEC_METRIC)
		return lpmu_topdown_add(c, ev, why);
	if (others && c->event[__ffs(others)]->spec.branch_filter != ev->spec.branch_filter) {
		*why = "another event has the branch records filtered differently";
		return -ENOSPC;
	}
	err = lpmu_plan_any_place(c, ev);
	if (err)
		return err;

	if (has_branches_of_task(ev))
		lpmu_hook_follow_task(ev, true);
	c->facilities = true;
	return 0;
}

void lpmu_facilities_del(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (ev->spec.flags & LPMU_SPEC_METRIC)
		lpmu_topdown_del(c, ev);
	if (has_branches_of_task(ev))
		lpmu_hook_follow_task(ev, false);
	/* An ordinary event may leave the same selector behind, and this one must not come back by it. */
	ev->config = LPMU_NEW_CONFIG;
}

void lpmu_facilities_del_all(struct lpmu_cpu *c)
{
	unsigned int pmd;

	lpmu_for_each(pmd, c->assigned) {
		struct lpmu_event *ev = c->event[pmd];

		while (ev->metrics)
			lpmu_facilities_del(c, ev->metrics);
		if ((ev->flags & LPMU_EV_FACILITY) && ev->planned.pmd == pmd)
			lpmu_facilities_del(c, ev);
	}
}

static void hold_counters(struct lpmu_cpu *c)
{
	lpmu_hold(&c->regs, pmds_with(c, c->in_guest ? LPMU_SPEC_NO_GUEST : LPMU_SPEC_NO_HOST));
}

void lpmu_facilities_sync(struct lpmu_cpu *c)
{
	u32 branches = pmds_with(c, LPMU_SPEC_BRANCHES), precise = pmds_with(c, LPMU_SPEC_PRECISE);

	/* KVM does not report the end of an entry that has failed. */
	if (!(current->flags & PF_VCPU))
		c->in_guest = false;
	hold_counters(c);
	lpmu_precise_sync(c, precise & c->regs.used_pmds, precise & branches);
	lpmu_branches_sync(c, branches);

	c->facilities = branches || precise || c->regs.held || c->in_guest;
	if (!c->facilities && c->policy == LPMU_EAGER)
		lpmu_facilities_wipe(c);
}

void lpmu_facilities_wipe(struct lpmu_cpu *c)
{
	lpmu_precise_wipe(c);
	lpmu_branches_wipe(c);
}

void lpmu_facilities_forget(struct lpmu_cpu *c)
{
	lpmu_precise_forget(c);
	lpmu_branches_forget(c);
	c->in_guest = false;
}

void lpmu_facilities_guest(struct lpmu_cpu *c, bool in_guest)
{
	if (!c->claimed || c->suspended)
		return;
	lpmu_enter(c);
	c->in_guest = in_guest;
	c->facilities = true;
	hold_counters(c);
	lpmu_leave(c);
}
