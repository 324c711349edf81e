// SPDX-License-Identifier: GPL-2.0
/*
 * The callbacks through which perf runs events, which all our PMUs share. perf
 * calls them on the event's CPU with interrupts off, except for check_period().
 */
#include <linux/preempt.h>

#include "host/probe.h"
#include "host/unit.h"
#include "perf/callbacks.h"
#include "perf/throttle.h"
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
	lpmu_throttle_at_start(this_cpu_of(event->pmu));
	lpmu_start(this_cpu_of(event->pmu), event->pmu_private);
}

static void lpmu_pmu_stop(struct perf_event *event, int flags)
{
	lpmu_stop(this_cpu_of(event->pmu), event->pmu_private);
}

noinline void lpmu_read_and_publish(struct lpmu_cpu *c, struct perf_event *event)
{
	lpmu_read(c, event->pmu_private);
	if (!lpmu_in_handler(c) && !in_nmi() && !event->pmu->event_idx(event))
		perf_event_update_userpage(event);
}

static void lpmu_pmu_read(struct perf_event *event)
{
	lpmu_read_event(this_cpu_of(event->pmu), event);
}

static void lpmu_pmu_start_txn(struct pmu *pmu, unsigned int flags)
{
	lpmu_start_txn(this_cpu_of(pmu), flags);
}

static void lpmu_pmu_cancel_txn(struct pmu *pmu)
{
	lpmu_cancel_txn(this_cpu_of(pmu));
}

noinline int lpmu_commit_any_txn(struct lpmu_cpu *c)
{
	if (c->txn && c->txn->txn_prev)
		lpmu_plan_group(c);
	c->purpose = LPMU_PLAIN;
	lpmu_enable(c);
	return 0;
}

static int lpmu_pmu_commit_txn(struct pmu *pmu)
{
	return lpmu_commit_txn(this_cpu_of(pmu));
}

static int lpmu_pmu_check_period(struct perf_event *event, u64 period)
{
	const struct lpmu_event *ev = event->pmu_private;

	return period < ev->spec.min_period ? -EINVAL : 0;
}

static bool is_abroad(const struct perf_event *event)
{
	const struct lpmu_event *ev = event->pmu_private;

	return ev->abroad;
}

/*
 * An event that is bound to one type of core is let in on the others, and does nothing there.
 * That is decided once for each add, as hotplug may change a CPU's description before the del.
 */
static int add_at_home(struct perf_event *event, int flags)
{
	struct lpmu_event *ev = event->pmu_private;

	ev->abroad = ev->bound && ev->desc != this_cpu_of(event->pmu)->regs.desc;
	return ev->abroad ? 0 : lpmu_pmu_add(event, flags);
}

static void del_at_home(struct perf_event *event, int flags)
{
	if (!is_abroad(event))
		lpmu_pmu_del(event, flags);
}

static void start_at_home(struct perf_event *event, int flags)
{
	if (!is_abroad(event))
		lpmu_pmu_start(event, flags);
}

static void stop_at_home(struct perf_event *event, int flags)
{
	if (!is_abroad(event))
		lpmu_pmu_stop(event, flags);
}

void lpmu_callbacks_set(struct pmu *pmu)
{
	bool binds = lpmu_sole && lpmu_type(0)->desc.core_type;

	pmu->pmu_disable = lpmu_pmu_disable;
	pmu->pmu_enable = lpmu_pmu_enable;
	pmu->add = binds ? add_at_home : lpmu_pmu_add;
	pmu->del = binds ? del_at_home : lpmu_pmu_del;
	pmu->start = binds ? start_at_home : lpmu_pmu_start;
	pmu->stop = binds ? stop_at_home : lpmu_pmu_stop;
	pmu->read = lpmu_pmu_read;
	pmu->start_txn = lpmu_pmu_start_txn;
	pmu->cancel_txn = lpmu_pmu_cancel_txn;
	pmu->commit_txn = lpmu_pmu_commit_txn;
	pmu->check_period = lpmu_pmu_check_period;
}
