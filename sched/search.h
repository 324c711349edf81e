/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The search, and the helpers that it shares with the quick pass in pmu_sched.c.
 *
 * Both break a tie between counters that need equally many writes in the same
 * way: first the one unused for longest, then a fixed one, then the lowest.
 */
#ifndef LAZYPMU_SCHED_SEARCH_H
#define LAZYPMU_SCHED_SEARCH_H

#include <linux/bitops.h>
#include <linux/limits.h>

#include "request.h"

/* Declares @i, and steps it through the set bits of the u32 @set, lowest first. */
#define for_each_member(i, set) \
	for (u32 left_##i = (set), i; left_##i && (i = __ffs(left_##i), true); \
	     left_##i &= left_##i - 1)

/* Whether the event takes two counters: the one that it is placed on, and the next. */
static inline bool is_pair(const struct lpmu_spec *spec)
{
	return spec->flags & LPMU_SPEC_PAIR;
}

/* The counters that an event fills when it is placed on those in @pmds. */
static inline u32 footprint(const struct lpmu_spec *spec, u32 pmds)
{
	return is_pair(spec) ? pmds | pmds << 1 : pmds;
}

/* The config in the selector of @pmd. If that is unknown, a value that matches no event. */
static __always_inline u64 selected(const struct lpmu_sched_view *view, unsigned int pmd)
{
	const struct lpmu_pmd *counter = &view->desc->pmd[pmd];

	if (!(view->pmc_known & BIT_ULL(counter->ctl)))
		return U64_MAX;
	return view->pmc_val[counter->ctl] & counter->ctl_mask & ~counter->enable;
}

static inline u64 last_used(const struct lpmu_sched_view *view, unsigned int pmd)
{
	return view->last_used ? view->last_used[pmd] : 0;
}

static inline u32 allowed_pmds(const struct lpmu_sched_view *view)
{
	return view->allowed & view->desc->pmd_mask;
}

/**
 * lpmu_sched_search() - find the best assignment, whatever the events
 * @view:	the PMU
 * @req:	the events
 * @n:		the number of events; at most %LPMU_MAX_PMDS
 * @place:	gets the place of each event, in the order of @req
 *
 * Return: whether the events fit.
 */
bool lpmu_sched_search(const struct lpmu_sched_view *view, const struct lpmu_request *req,
		       unsigned int n, struct lpmu_place *place);

#endif /* LAZYPMU_SCHED_SEARCH_H */
