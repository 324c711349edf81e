/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the scheduler is asked, and what it answers. Callers include pmu_sched.h.
 */
#ifndef LAZYPMU_SCHED_REQUEST_H
#define LAZYPMU_SCHED_REQUEST_H

#include "pmu_desc.h"

/**
 * struct lpmu_place - where an event is counted
 * @pmd:	the counter (the lower one of a pair), or %LPMU_NONE
 * @option:	which of the event's encodings is used: an index into &lpmu_spec.option
 */
struct lpmu_place {
	s8 pmd;
	u8 option;
};

/**
 * struct lpmu_request - an event to place
 * @spec:	the counters and registers that the event needs
 * @now:	where the event is, with %LPMU_NONE as the PMD if it has no counter
 *		yet. Placing it anywhere else counts as a move. This place need
 *		not be allowed any more, and two events may name the same one.
 * @pinned:	move this event only if moving unpinned ones is not enough
 * @result:	where the event should go; written only on success
 */
struct lpmu_request {
	const struct lpmu_spec *spec;
	struct lpmu_place now;
	bool pinned;
	struct lpmu_place result;
};

/**
 * struct lpmu_sched_view - the PMU as the scheduler sees it
 * @desc:	the description of the PMU
 * @allowed:	the counters (PMDs) that may be used
 * @pmc_known:	the control registers (PMCs) whose present value is known; 0 to
 *		plan for an empty PMU
 * @pmc_val:	those values, indexed by PMC; may be NULL if none is known
 * @last_used:	when each PMD last held an event, by any clock that rises; may be
 *		NULL, which makes all counters equally old
 */
struct lpmu_sched_view {
	const struct lpmu_desc *desc;
	u32 allowed;
	u64 pmc_known;
	const u64 *pmc_val;
	const u64 *last_used;
};

#endif /* LAZYPMU_SCHED_REQUEST_H */
