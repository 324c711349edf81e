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
 * @option:	index into &lpmu_spec.option
 */
struct lpmu_place {
	s8 pmd;
	u8 option;
};

/**
 * struct lpmu_request - an event to place
 * @spec:	what it needs
 * @now:	where it is, if anywhere. Any other result is a move. It need
 *		not be allowed any more, and two events may name one counter.
 * @pinned:	move it last
 * @result:	where it should be; written only on success
 */
struct lpmu_request {
	const struct lpmu_spec *spec;
	struct lpmu_place now;
	bool pinned;
	struct lpmu_place result;
};

/**
 * struct lpmu_sched_view - the PMU as the scheduler sees it
 * @desc:	its description
 * @allowed:	the counters that may be used
 * @pmc_known:	the PMCs whose value is on record; 0 for an empty PMU
 * @pmc_val:	those values, by PMC; may be NULL if none is known
 * @last_used:	by PMD, a clock that is larger the more recent the use; may be
 *		NULL
 */
struct lpmu_sched_view {
	const struct lpmu_desc *desc;
	u32 allowed;
	u64 pmc_known;
	const u64 *pmc_val;
	const u64 *last_used;
};

#endif /* LAZYPMU_SCHED_REQUEST_H */
