// SPDX-License-Identifier: GPL-2.0
/* The invariants of the per-CPU state. An ordinary build leaves them out. */
#include <linux/bug.h>

#include "switch/check.h"

#ifdef LPMU_CHECK

static bool within(u64 part, u64 whole)
{
	return !(part & ~whole);
}

/* The masks say just what the added events say. */
static void check_events(const struct lpmu_cpu *c)
{
	u32 assigned = 0, used = 0, gated = 0, interrupting = 0, private = 0;
	unsigned int pmd;

	lpmu_for_each(pmd, c->assigned) {
		const struct lpmu_event *ev = c->event[pmd];
		u32 pmds = lpmu_pmds(ev, ev->place.pmd);

		if (ev->planned.pmd != pmd)
			continue;
		assigned |= lpmu_pmds(ev, pmd);
		if (c->pending & BIT(pmd))
			WARN_ON_ONCE(ev->live || !within(ev->flags, c->pending_flags));
		if (!ev->live)
			continue;

		/* A live event has its counters to itself, and is moved only by a replan. */
		WARN_ON_ONCE(used & pmds);
		WARN_ON_ONCE(!c->replan && ev->place.pmd != pmd);
		WARN_ON_ONCE((ev->flags & LPMU_EV_GATED) && ev->live != LPMU_LIVE_GATED);
		used |= pmds;
		gated |= ev->live == LPMU_LIVE_GATED && !lpmu_is_steady(ev) ? pmds : 0;
		interrupting |= ev->flags & LPMU_EV_INTERRUPTS ? BIT(ev->place.pmd) : 0;
		private |= ev->private ? pmds : 0;
	}
	WARN_ON_ONCE(assigned != c->assigned);
	WARN_ON_ONCE(used != c->regs.used_pmds);
	WARN_ON_ONCE(gated != c->gated);
	WARN_ON_ONCE(interrupting != c->interrupting);
	WARN_ON_ONCE(private != c->private);
}

void lpmu_check(const struct lpmu_cpu *c, bool settled)
{
	const struct lpmu_regs *r = &c->regs;

	WARN_ON_ONCE(!c->sections);
	WARN_ON_ONCE(!within(c->pending, c->assigned));
	WARN_ON_ONCE(!within(r->used_pmds | r->running, r->writable));
	check_events(c);

	/* A free-running counter never stands still under its event. */
	WARN_ON_ONCE(!within(r->used_pmds & ~(c->gated | c->interrupting), r->running));
	/* A running counter is marked as dirty and not known. No staged write is left over. */
	WARN_ON_ONCE(!within(r->running, r->dirty & ~r->pmd_known));
	WARN_ON_ONCE(r->pmc_staged);
	/* Nothing counts on a PMU that is not ours, or that is suspended. */
	WARN_ON_ONCE((!c->claimed || c->suspended) && (r->used_pmds || r->running));
	/* The eager policy wipes at once, and leaves nothing to scrub later. */
	WARN_ON_ONCE(c->watched && c->policy == LPMU_EAGER);

	if (!settled || c->suspended)
		return;
	WARN_ON_ONCE(c->pending || c->replan);
	WARN_ON_ONCE(!within(r->used_pmds, r->running));
	WARN_ON_ONCE(!within(lpmu_used_pmcs(r), r->pmc_known));
	WARN_ON_ONCE(!within(r->pmc_to_release, lpmu_used_pmcs(r)));
	/*
	 * What RDPMC must not see is certain to be scrubbed before it can. This leaves
	 * out stopped counters of unknown value: an NMI may have just made them so.
	 */
	WARN_ON_ONCE((lpmu_exposed(c) & (r->running | r->pmd_known)) && !c->watched);
}

#endif /* LPMU_CHECK */
