/* SPDX-License-Identifier: GPL-2.0 */
/* The callbacks that all our PMUs share. */
#ifndef LAZYPMU_PERF_CALLBACKS_H
#define LAZYPMU_PERF_CALLBACKS_H

#include "pmu_ctxsw.h"

/**
 * lpmu_callbacks_set() - fill in the callbacks that add, delete and read events
 * @pmu: the pmu of a &struct lpmu_unit
 */
void lpmu_callbacks_set(struct pmu *pmu);

/* The rest is the work of some of those callbacks, for dropin/callbacks.c to do too. */

void lpmu_read_and_publish(struct lpmu_cpu *c, struct perf_event *event);
int lpmu_commit_any_txn(struct lpmu_cpu *c);

/* If the mapped page offers no counter for RDPMC, its readers rely on its copy of the count. */
static __always_inline void lpmu_read_event(struct lpmu_cpu *c, struct perf_event *event)
{
	if (unlikely(READ_ONCE(event->rb)))
		lpmu_read_and_publish(c, event);
	else
		lpmu_read(c, event->pmu_private);
}

/* perf puts a transaction round the adding of a group, and round the reading of one. */
static __always_inline void lpmu_start_txn(struct lpmu_cpu *c, unsigned int flags)
{
	lpmu_enter(c);
	c->txn = NULL;
	c->purpose = flags & PERF_PMU_TXN_READ ? LPMU_GROUP_READ : LPMU_PLAIN;
}

/* perf has deleted the members that it added, which leaves nothing to undo. */
static __always_inline void lpmu_cancel_txn(struct lpmu_cpu *c)
{
	c->purpose = LPMU_PLAIN;
	lpmu_enable(c);
}

/* Each member was placed as it was added, so this cannot fail. */
static __always_inline int lpmu_commit_txn(struct lpmu_cpu *c)
{
	/* At a usual switch-in, the group is one event, and perf has disabled the PMU. */
	if (unlikely(!c->txn || c->txn->txn_prev || c->sections == 1))
		return lpmu_commit_any_txn(c);
	lpmu_leave(c);
	return 0;
}

#endif /* LAZYPMU_PERF_CALLBACKS_H */
