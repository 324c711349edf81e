/* SPDX-License-Identifier: GPL-2.0 */
/* Precise events: their kind of PMD, and their part of each function in switch/facility.h. */
#ifndef LAZYPMU_SWITCH_PRECISE_H
#define LAZYPMU_SWITCH_PRECISE_H

#include "pmu_cpu.h"

extern const struct lpmu_kind lpmu_precise;

/**
 * lpmu_precise_sync() - have exactly these counters write records
 * @c:		the CPU
 * @pmds:	the counters of the live precise events
 * @branches:	the records are to hold the last branches
 */
void lpmu_precise_sync(struct lpmu_cpu *c, u32 pmds, bool branches);

void lpmu_precise_wipe(struct lpmu_cpu *c);
void lpmu_precise_forget(struct lpmu_cpu *c);

/* The size of an event's &lpmu_event.record. */
static inline size_t lpmu_record_size(const struct lpmu_event *ev)
{
	return sizeof(struct lpmu_record) +
	       (ev->raw.branches ? LPMU_MAX_BRANCHES * sizeof(struct lpmu_branch) : 0);
}

/* Whether an event can take no sample until its counter has written a record. */
static __always_inline bool lpmu_awaits_record(const struct lpmu_event *ev)
{
	return unlikely(ev->record) && !ev->recorded;
}

#endif /* LAZYPMU_SWITCH_PRECISE_H */
