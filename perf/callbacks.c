// SPDX-License-Identifier: GPL-2.0
/*
 * The callbacks through which perf runs events, which all our PMUs share. perf
 * calls them on the event's CPU with interrupts off, except for check_period().
 */
#include <linux/preempt.h>

#include "host/unit.h"
#include "perf/callbacks.h"
#include "pmu_ctxsw.h"
#include "switch/plan.h"

static __always_inline struct lpmu_cpu *this_cpu_of(struct pmu *pmu)
{
	return this_cpu_ptr(container_of(pmu, struct lpmu_unit, pmu)->cpu);
}

static void lpmu_pmu_disable(struct pmu *pmu)
{
	lpmu_disable(this_cpu_of(pmu));
}

static void lpmu_pmu_enable(struct pmu *pmu)
{
	lpmu_enable(this_cpu_of(pmu));
}

static int lpmu_pmu_add(struct perf_event *event, int flags)
{
	return lpmu_add(this_cpu_of(event->pmu), event->pmu_private, flags & PERF_EF_START);
}

static void lpmu_pmu_del(struct perf_event *event, int flags)
{
	lpmu_del(this_cpu_of(event->pmu), event->pmu_private);
}

/* We need no flags: a stop always updates the count, and a start always checks the period. */
static void lpmu_pmu_start(struct perf_event *event, int flags)
{
	lpmu_start(this_cpu_of(event->pmu), event->pmu_private);
}

static void lpmu_pmu_stop(struct perf_event *event, int flags)
{
	lpmu_stop(this_cpu_of(event->pmu), event->pmu_private);
}

/* If the mapped page offers no counter for RDPMC, its readers rely on its copy of the count. */
static noinline void read_and_publish(struct perf_event *event)
{
	struct lpmu_cpu *c = this_cpu_of(event->pmu);

	lpmu_read(c, event->pmu_private);
	if (!lpmu_in_handler(c) && !in_nmi() && !event->pmu->event_idx(event))
		perf_event_update_userpage(event);
}

static void lpmu_pmu_read(struct perf_event *event)
{
	if (unlikely(READ_ONCE(event->rb)))
		read_and_publish(event);
	else
		lpmu_read(this_cpu_of(event->pmu), event->pmu_private);
}

/* perf puts a transaction round the adding of a group, and round the reading of one. */
static void lpmu_pmu_start_txn(struct pmu *pmu, unsigned int flags)
{
	struct lpmu_cpu *c = this_cpu_of(pmu);

	lpmu_enter(c);
	c->txn = NULL;
	c->purpose = flags & PERF_PMU_TXN_READ ? LPMU_GROUP_READ : LPMU_PLAIN;
}

/* perf has deleted the members that it added, which leaves nothing to undo. */
static void lpmu_pmu_cancel_txn(struct pmu *pmu)
{
	struct lpmu_cpu *c = this_cpu_of(pmu);

	c->purpose = LPMU_PLAIN;
	lpmu_enable(c);
}

static noinline int commit_any(struct lpmu_cpu *c)
{
	if (c->txn && c->txn->txn_prev)
		lpmu_plan_group(c);
	c->purpose = LPMU_PLAIN;
	lpmu_enable(c);
	return 0;
}

/* Each member was placed as it was added, so this cannot fail. */
static int lpmu_pmu_commit_txn(struct pmu *pmu)
{
	struct lpmu_cpu *c = this_cpu_of(pmu);

	/* At a usual switch-in, the group is one event, and perf has disabled the PMU. */
	if (unlikely(!c->txn || c->txn->txn_prev || c->sections == 1))
		return commit_any(c);
	lpmu_leave(c);
	return 0;
}

static int lpmu_pmu_check_period(struct perf_event *event, u64 period)
{
	const struct lpmu_event *ev = event->pmu_private;

	return period < ev->spec.min_period ? -EINVAL : 0;
}

void lpmu_callbacks_set(struct pmu *pmu)
{
	pmu->pmu_disable = lpmu_pmu_disable;
	pmu->pmu_enable = lpmu_pmu_enable;
	pmu->add = lpmu_pmu_add;
	pmu->del = lpmu_pmu_del;
	pmu->start = lpmu_pmu_start;
	pmu->stop = lpmu_pmu_stop;
	pmu->read = lpmu_pmu_read;
	pmu->start_txn = lpmu_pmu_start_txn;
	pmu->cancel_txn = lpmu_pmu_cancel_txn;
	pmu->commit_txn = lpmu_pmu_commit_txn;
	pmu->check_period = lpmu_pmu_check_period;
}
