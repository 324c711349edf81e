// SPDX-License-Identifier: GPL-2.0
/*
 * The callbacks that stand in for the built-in driver's. Each passes perf's call on
 * to the driver that has the CPU. Only add() can make the CPU change hands.
 * Those of a switch are notrace, since each of their instructions comes on top of
 * the built-in driver's while that has the CPU.
 */
#include "compat.h"

#include <linux/stop_machine.h>

#include "dropin/adopt.h"
#include "dropin/callbacks.h"
#include "dropin/hands.h"
#include "dropin/retake.h"
#include "host/unit.h"
#include "perf/callbacks.h"
#include "perf/rdpmc.h"
#include "perf/resched.h"
#include "perf/throttle.h"
#include "switch/life.h"

static nmi_handler_t builtin_nmi_handler __read_mostly;

static __always_inline struct lpmu_cpu *core(void)
{
	return this_cpu_ptr(&lpmu_core_cpu);
}

static notrace void dropin_disable(struct pmu *pmu)
{
	if (lpmu_builtin_drives())
		lpmu_builtin.pmu_disable(pmu);
	else
		lpmu_disable(core());
}

static notrace void dropin_enable(struct pmu *pmu)
{
	if (lpmu_builtin_drives())
		lpmu_builtin.pmu_enable(pmu);
	else
		lpmu_enable(core());
}

static __always_inline int add_to_builtin(struct perf_event *event, int flags)
{
	if (event->pmu_private)
		lpmu_keep_sample_due(event->pmu_private);
	else if (unlikely(lpmu_is_resched_marker(event)))
		return -EAGAIN;
	return lpmu_builtin.add(event, flags);
}

/*
 * If the events that run do not fit the built-in driver, that driver would have had no
 * room for this one either. So it is refused, and perf treats the PMU as full.
 */
static noinline int add_needing_builtin(struct perf_event *event, int flags)
{
	int err;

	if (!lpmu_is_resched_marker(event))
		lpmu_retake_delay(event);
	else if (this_cpu_read(lpmu_hands) != LPMU_LEAVING)
		return -EAGAIN;
	err = lpmu_give_cpu_for(event);
	lpmu_retake_later();
	return err ?: add_to_builtin(event, flags);
}

/* lazypmu may have to leave out a counter that the built-in driver can use. */
static noinline int add_failed(struct perf_event *event, int flags, int err)
{
	const struct lpmu_cpu *c = core();

	if (err == -ENOSPC && READ_ONCE(c->allowed) == c->regs.desc->pmd_mask)
		return err;
	return add_needing_builtin(event, flags);
}

/*
 * Returns false if the CPU is to be given away instead. That is so if another task has come
 * between a take and the built-in driver's scrub, which would zero counters while they run.
 */
static noinline bool refresh(struct lpmu_cpu *c)
{
	if (c->paused)
		return c->paused == current;
	this_cpu_write(lpmu_hands, LPMU_OURS);
	lpmu_reclaim(c);
	return true;
}

static noinline int add_on_our_cpu(struct perf_event *event, int flags)
{
	u8 hands = this_cpu_read(lpmu_hands);
	int err;

	if (unlikely(!lpmu_is_served(event) || hands != LPMU_OURS) &&
	    (!lpmu_is_served(event) || hands == LPMU_LEAVING || !refresh(core())))
		return add_needing_builtin(event, flags);
	err = lpmu_add(core(), event->pmu_private, flags & PERF_EF_START);
	return likely(!err) ? 0 : add_failed(event, flags, err);
}

static notrace int dropin_add(struct perf_event *event, int flags)
{
	u8 hands = this_cpu_read(lpmu_hands);

	if (hands == LPMU_THEIRS)
		return add_to_builtin(event, flags);
	if (likely(hands == LPMU_OURS && event->pmu_private))
		return lpmu_add_again_or(event, flags, core(), add_on_our_cpu);
	return add_on_our_cpu(event, flags);
}

static noinline void del_from_builtin(struct perf_event *event, int flags)
{
	lpmu_builtin.del(event, flags);
	if (event->pmu_private)
		lpmu_catch_up(event->pmu_private);
	if (!lpmu_departure_is_noted())
		lpmu_retake_after(event);
}

static notrace void dropin_del(struct perf_event *event, int flags)
{
	if (!lpmu_builtin_drives())
		lpmu_del(core(), event->pmu_private);
	else if (!event->pmu_private && lpmu_departure_is_noted())
		lpmu_builtin.del(event, flags);
	else
		del_from_builtin(event, flags);
}

static void dropin_start(struct perf_event *event, int flags)
{
	if (lpmu_builtin_drives()) {
		lpmu_builtin.start(event, flags);
		return;
	}
	lpmu_throttle_at_start(core());
	lpmu_start(core(), event->pmu_private);
}

static void dropin_stop(struct perf_event *event, int flags)
{
	if (lpmu_builtin_drives())
		lpmu_builtin.stop(event, flags);
	else
		lpmu_stop(core(), event->pmu_private);
}

static void dropin_read(struct perf_event *event)
{
	/* BPF can read an event while it is being added, and so before the CPU has changed hands. */
	if (lpmu_builtin_drives())
		lpmu_builtin.read(event);
	else if (event->pmu_private)
		lpmu_read_event(core(), event);
}

static notrace void dropin_start_txn(struct pmu *pmu, unsigned int flags)
{
	if (lpmu_builtin_drives())
		lpmu_builtin.start_txn(pmu, flags);
	else
		lpmu_start_txn(core(), flags);
}

static notrace int dropin_commit_txn(struct pmu *pmu)
{
	return lpmu_builtin_drives() ? lpmu_builtin.commit_txn(pmu) : lpmu_commit_txn(core());
}

static void dropin_cancel_txn(struct pmu *pmu)
{
	if (lpmu_builtin_drives())
		lpmu_builtin.cancel_txn(pmu);
	else
		lpmu_cancel_txn(core());
}

/* Any CPU may ask this, so it goes by the event's CPU. */
static int dropin_event_idx(struct perf_event *event)
{
	int cpu = READ_ONCE(event->oncpu);

	if (cpu < 0)
		return 0;
	if (READ_ONCE(per_cpu(lpmu_hands, cpu)) == LPMU_THEIRS)
		return lpmu_builtin.event_idx(event);
	return event->pmu_private ? lpmu_event_idx(event) : 0;
}

/* Processor Trace and the Branch Trace Store have PMUs of their own, but share that handler. */
static bool may_be_trace_interrupt(void)
{
	if (cpu_feature_enabled(X86_FEATURE_INTEL_PT) &&
	    (lpmu_hw_read(MSR_CORE_PERF_GLOBAL_STATUS) & GLOBAL_STATUS_TRACE_TOPAPMI))
		return true;
	return cpu_feature_enabled(X86_FEATURE_BTS) &&
	       (lpmu_hw_read(MSR_IA32_DEBUGCTLMSR) & DEBUGCTLMSR_BTS);
}

static int dropin_nmi(unsigned int type, struct pt_regs *regs)
{
	int handled;

	if (lpmu_builtin_drives())
		return builtin_nmi_handler(type, regs);
	if (!may_be_trace_interrupt())
		return NMI_DONE;

	/* That handler stops all counters, and leaves them so, as its driver is disabled. */
	handled = builtin_nmi_handler(type, regs);
	if (core()->claimed)
		lpmu_restore_global(&core()->regs, 0);
	return handled;
}

static const struct pmu stand_ins = {
	.event_init = lpmu_adopt_event_init,
	.pmu_disable = dropin_disable,
	.pmu_enable = dropin_enable,
	.add = dropin_add,
	.del = dropin_del,
	.start = dropin_start,
	.stop = dropin_stop,
	.read = dropin_read,
	.start_txn = dropin_start_txn,
	.commit_txn = dropin_commit_txn,
	.cancel_txn = dropin_cancel_txn,
	.event_idx = dropin_event_idx,
};

/* perf keeps interrupts off from a disable to its enable, so no CPU is between the two now. */
static int set_callbacks(void *arg)
{
	const struct pmu *from = arg;
	struct pmu *pmu;

	lpmu_for_each_builtin(pmu) {
		WRITE_ONCE(pmu->event_init, from->event_init);
		WRITE_ONCE(pmu->pmu_disable, from->pmu_disable);
		WRITE_ONCE(pmu->pmu_enable, from->pmu_enable);
		WRITE_ONCE(pmu->add, from->add);
		WRITE_ONCE(pmu->del, from->del);
		WRITE_ONCE(pmu->start, from->start);
		WRITE_ONCE(pmu->stop, from->stop);
		WRITE_ONCE(pmu->read, from->read);
		WRITE_ONCE(pmu->start_txn, from->start_txn);
		WRITE_ONCE(pmu->commit_txn, from->commit_txn);
		WRITE_ONCE(pmu->cancel_txn, from->cancel_txn);
		WRITE_ONCE(pmu->event_idx, from->event_idx);
	}
	WRITE_ONCE(lpmu_builtin_nmi->handler, from == &stand_ins ? dropin_nmi : builtin_nmi_handler);
	return 0;
}

void __init lpmu_callbacks_install(void)
{
	builtin_nmi_handler = lpmu_builtin_nmi->handler;
	stop_machine(set_callbacks, (void *)&stand_ins, NULL);
}

void lpmu_callbacks_remove(void)
{
	stop_machine(set_callbacks, &lpmu_builtin, NULL);
}
