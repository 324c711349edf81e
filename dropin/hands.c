// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU's change of hands: moving its events from one driver to the other.
 *
 * perf is not told, and believes throughout that the events run. So a change is made
 * with interrupts off, and only if all the events fit. The built-in driver is called
 * just as perf would call it. While lazypmu has the CPU, that driver has no event
 * there and is disabled.
 *
 * A CPU can be given away between perf's calls to disable and to enable the PMU. The
 * built-in driver, which is disabled already, then gets the second call.
 */
#include "dropin/hands.h"
#include "host/unit.h"
#include "host/user_return.h"
#include "perf/callbacks.h"
#include "switch/branches.h"
#include "switch/hooks.h"
#include "switch/life.h"
#include "switch/plan.h"

DEFINE_PER_CPU(u8, lpmu_hands);
DEFINE_PER_CPU(u64, lpmu_changes);

/* A bit for each of @events that is stopped. */
static u64 stopped_among(struct perf_event **events, unsigned int n)
{
	u64 stopped = 0;

	while (n--)
		stopped |= events[n]->hw.state & PERF_HES_STOPPED ? BIT_ULL(n) : 0;
	return stopped;
}

/* Adds all of @events to the built-in driver, or none. It writes no register until it is enabled. */
static bool offer(struct pmu *pmu, struct perf_event **events, unsigned int n, u64 stopped)
{
	unsigned int i;

	lpmu_builtin.start_txn(pmu, PERF_PMU_TXN_ADD);
	for (i = 0; i < n; i++) {
		if (lpmu_builtin.add(events[i], stopped & BIT_ULL(i) ? 0 : PERF_EF_START))
			break;
	}
	if (i == n && !lpmu_builtin.commit_txn(pmu))
		return true;

	while (i--) {
		lpmu_builtin.del(events[i], 0);
		events[i]->hw.state = stopped & BIT_ULL(i) ? PERF_HES_STOPPED | PERF_HES_UPTODATE : 0;
	}
	lpmu_builtin.cancel_txn(pmu);
	return false;
}

static void set_hands(enum lpmu_hands hands)
{
	this_cpu_write(lpmu_hands, hands);
	this_cpu_inc(lpmu_changes);
}

void lpmu_distrust_cpus(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		cmpxchg(per_cpu_ptr(&lpmu_hands, cpu), LPMU_OURS, LPMU_STALE);
}

void lpmu_forget_details(struct lpmu_event *ev)
{
	ev->recorded = false;
	if (ev->calls && ev->calls->task == current) {
		ev->calls->home = NULL;
		ev->calls->depth = 0;
	}
}

/* Gives all events but the group of @leader, which are only dropped. A section is open. */
static bool give(struct lpmu_cpu *c, struct pmu *pmu, const struct perf_event *leader)
{
	struct perf_event *events[LPMU_BUILTIN_EVENTS];
	unsigned int pmd, n = 0;

	lpmu_for_each(pmd, c->assigned) {
		const struct lpmu_event *ev = c->event[pmd];

		if (ev->planned.pmd != pmd || ev->event->group_leader == leader)
			continue;
		for (; ev && !WARN_ON_ONCE(n == ARRAY_SIZE(events)); ev = ev->metrics)
			events[n++] = ev->event;
	}
	if (n && !offer(pmu, events, n, stopped_among(events, n)))
		return false;

	lpmu_evacuate(c);
	lpmu_user_return_stop();
	while (n--) {
		lpmu_keep_sample_due(events[n]->pmu_private);
		/* At its next tick, perf would start an event that is running. */
		events[n]->hw.interrupts = 0;
	}
	set_hands(LPMU_THEIRS);
	return true;
}

bool lpmu_give_cpu(void)
{
	struct pmu *pmu = lpmu_builtin_of(smp_processor_id());
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);
	bool given;

	lpmu_enter(c);
	given = give(c, pmu, NULL);
	lpmu_enable(c);
	if (given)
		lpmu_builtin.pmu_enable(pmu);
	return given;
}

/* The group gets a transaction of its own, since perf deletes its members if it does not fit. */
int lpmu_give_cpu_for(struct perf_event *event)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);
	struct lpmu_event *member = c->txn;
	int err = 0;

	if (!give(c, event->pmu, event->group_leader))
		return -EAGAIN;
	lpmu_cancel_txn(c);
	while (c->sections)
		lpmu_leave(c);

	lpmu_builtin.start_txn(event->pmu, PERF_PMU_TXN_ADD);
	for (; member && !err; member = member->txn_prev) {
		lpmu_keep_sample_due(member);
		err = lpmu_builtin.add(member->event, PERF_EF_START);
	}
	return err;
}

/*
 * The built-in driver remembers what it has written to the fixed counters' control and
 * to Force Abort, and updates them only when it is enabled. With no event running, this
 * zeroes both, and so they are as it remembers when it gets the CPU back.
 */
static void settle_builtin(struct pmu *pmu)
{
	lpmu_builtin.pmu_enable(pmu);
	lpmu_builtin.pmu_disable(pmu);
}

static bool plan_all(struct lpmu_cpu *c, struct perf_event **events, unsigned int n)
{
	unsigned int i;

	for (i = 0; i < n; i++) {
		if (!i || events[i]->group_leader != events[i - 1]->group_leader)
			c->txn = NULL;
		if (lpmu_add(c, events[i]->pmu_private, true))
			return false;
		if (c->txn->txn_prev)
			lpmu_plan_group(c);
	}
	return true;
}

bool lpmu_take_cpu(struct perf_event **events, unsigned int n)
{
	struct pmu *pmu = lpmu_builtin_of(smp_processor_id());
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);
	u64 throttled = 0;
	unsigned int i;
	bool fit;

	lpmu_enter(c);
	lpmu_builtin.pmu_disable(pmu);
	for (i = 0; i < n; i++) {
		lpmu_builtin.del(events[i], 0);
		lpmu_catch_up(events[i]->pmu_private);
		/* An NMI may have throttled it since the caller looked. */
		throttled |= lpmu_is_throttled(events[i]) ? BIT_ULL(i) : 0;
	}
	settle_builtin(pmu);

	fit = !throttled && plan_all(c, events, n);
	if (fit) {
		/* The built-in driver's handler will not hear of an NMI that is on its way. */
		if (n)
			lpmu_hook_expect_nmi();
		set_hands(LPMU_STALE);
		lpmu_pause(c);
	} else {
		/* They fitted a moment ago. The end of the transaction enables the PMU. */
		lpmu_evacuate(c);
		WARN_ON_ONCE(!offer(pmu, events, n, throttled));
	}
	lpmu_enable(c);
	return fit;
}

/* The events are deleted and added again, as only that sets Force Abort again. */
static void lend_from_builtin(smp_call_func_t fn, void *arg)
{
	struct pmu *pmu = lpmu_builtin_of(smp_processor_id());
	struct perf_event *events[LPMU_BUILTIN_EVENTS];
	unsigned int n = lpmu_builtin_events(events), i;
	u64 stopped;

	lpmu_builtin.pmu_disable(pmu);
	stopped = stopped_among(events, n);
	for (i = 0; i < n; i++)
		lpmu_builtin.del(events[i], 0);
	settle_builtin(pmu);

	fn(arg);

	if (WARN_ON_ONCE(!offer(pmu, events, n, stopped)))
		return;
	/* Linux 6.12 loads no counter for a stopped event, neither now nor when a throttle ends. */
	lpmu_builtin.pmu_disable(pmu);
	for (i = 0; i < n; i++) {
		if (stopped & BIT_ULL(i)) {
			lpmu_builtin.start(events[i], PERF_EF_RELOAD);
			lpmu_builtin.stop(events[i], PERF_EF_UPDATE);
		}
	}
	lpmu_builtin.pmu_enable(pmu);
}

void lpmu_lend_cpu(smp_call_func_t fn, void *arg)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	if (lpmu_builtin_drives()) {
		lend_from_builtin(fn, arg);
		return;
	}
	lpmu_suspend(c);
	fn(arg);
	lpmu_resume(c);
}
