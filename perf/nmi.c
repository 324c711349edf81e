// SPDX-License-Identifier: GPL-2.0
/*
 * The PMU's interrupt, which is an NMI and is shared by all our units.
 *
 * An NMI does not say who raised it. If no handler claims one, the kernel warns or
 * panics, and if we claim too many, we hide those of others. So we match NMIs with
 * overflows. The NMI usually comes first. But the switch, or the handler of an
 * earlier NMI, may find an overflow whose NMI is still on its way. We then expect
 * that NMI, and claim it although it finds nothing to do.
 *
 * An NMI that comes while a section is open must not touch the CPU's state. It
 * asks for a replay instead: an irq_work that runs the handler a moment later.
 */
#include "compat.h"

#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/math64.h>
#include <asm/nmi.h>
#include <asm/tsc.h>

#include "host/foreign.h"
#include "host/mode.h"
#include "host/probe.h"
#include "host/unit.h"
#include "perf/nmi.h"
#include "perf/throttle.h"
#include "pmu_ctxsw.h"
#include "switch/hooks.h"

/* How many NMIs we expect at most, and for how long. */
#define MAX_EXPECTED		4
#define EXPECT_JIFFIES		HZ

/*
 * For a while after an overflow we claim any NMI. Someone else's NMI may have found
 * that overflow and been matched with it, just before its own NMI arrived.
 */
#define GRACE_NS		(10 * NSEC_PER_USEC)
#define LATE_NMI_GRACE_NS	(100 * NSEC_PER_MSEC)

static u64 grace_ns __read_mostly;

/* The length of a TSC cycle, in nanoseconds that are shifted left by this much. */
#define CYCLE_SHIFT		10
static u32 cycle_length __read_mostly;

/* Good enough for short intervals on one CPU, at a quarter of the cost of sched_clock(). */
static __always_inline u64 rough_ns(void)
{
	return mul_u64_u32_shr(rdtsc(), cycle_length, CYCLE_SHIFT);
}

/**
 * struct lpmu_irq - the interrupt's state on one CPU, which alone touches it
 * @expected:	the overflows that were found, and whose NMI may be still to come
 * @expected_at: jiffies when the last of them was found
 * @unmatched:	an NMI has come, and its overflow has not been found yet
 * @served_at:	rough_ns() when the last overflow was handled, or matched with an NMI
 * @replay:	runs the handler once more
 */
struct lpmu_irq {
	unsigned int expected;
	unsigned long expected_at;
	bool unmatched;
	u64 served_at;
	struct irq_work replay;
};

static DEFINE_PER_CPU(struct lpmu_irq, lpmu_irq);

static unsigned int expected(const struct lpmu_irq *irq)
{
	return jiffies - irq->expected_at <= EXPECT_JIFFIES ? irq->expected : 0;
}

void lpmu_hook_expect_nmi(void)
{
	struct lpmu_irq *irq = this_cpu_ptr(&lpmu_irq);

	if (likely(irq->unmatched)) {
		irq->unmatched = false;
		/* That NMI may have been someone else's. In an NMI, serve() starts the grace. */
		if (unlikely(!in_nmi()))
			irq->served_at = rough_ns();
		return;
	}
	irq->expected = min(expected(irq) + 1, MAX_EXPECTED);
	irq->expected_at = jiffies;
}

void lpmu_hook_replay(void)
{
	irq_work_queue(&this_cpu_ptr(&lpmu_irq)->replay);
}

/* Runs a unit's handler, which unmasks the interrupt. Returns whether it found an overflow. */
static __always_inline bool serve(struct lpmu_irq *irq, struct lpmu_unit *unit, struct lpmu_cpu *c,
				  struct pt_regs *regs, enum lpmu_purpose purpose)
{
	u64 start = rough_ns();
	u32 used, overflowed;

	lpmu_enter(c);
	used = c->regs.used_pmds;
	c->purpose = purpose;
	overflowed = unit->interrupt(c, regs);
	c->purpose = LPMU_PLAIN;

	if (likely(overflowed)) {
		c->stats.interrupts++;
		irq->served_at = rough_ns();
		lpmu_throttle_charge(c, overflowed, irq->served_at - start);
	}

	/* There is a plan to apply only if a sample has stopped an event. */
	if (likely(c->regs.used_pmds == used)) {
		lpmu_check(c, false);
		lpmu_leave(c);
	} else {
		lpmu_enable(c);
	}
	return overflowed;
}

/* For an NMI that no new overflow explains. Returns whether it may be a late one of ours. */
static noinline bool match_late(struct lpmu_irq *irq)
{
	if (expected(irq)) {
		irq->expected--;
		irq->unmatched = false;
		return true;
	}
	/* If a replay is to come, it may yet find this NMI's overflow. */
	irq->unmatched = irq_work_is_pending(&irq->replay);
	return irq->served_at && rough_ns() - irq->served_at < grace_ns;
}

/*
 * If the CPU locks up before it takes interrupts again, the replay never comes. In drop-in
 * mode the watchdog's NMI must then get through, so the interrupt is unmasked at once.
 */
static noinline void defer(const struct lpmu_cpu *c)
{
	lpmu_hook_replay();
	if (lpmu_dropin) {
		lpmu_ack_unrecorded(c->regs.desc, c->interrupting);
		lpmu_hw_unmask();
	}
}

static int lpmu_nmi(unsigned int type, struct pt_regs *regs)
{
	struct lpmu_irq *irq = this_cpu_ptr(&lpmu_irq);
	bool ours = false, will_unmask = false;
	struct lpmu_unit *unit;

	irq->unmatched = true;
	lpmu_for_each_unit(unit) {
		struct lpmu_cpu *c = this_cpu_ptr(unit->cpu);

		if (!c->interrupting)
			continue;
		will_unmask = true;
		if (likely(!c->sections)) {
			ours |= serve(irq, unit, c, regs, LPMU_HANDLE_NMI);
		} else {
			defer(c);
			ours = true;
		}
	}

	if (unlikely(irq->unmatched))
		ours = match_late(irq) || ours ||
		       (this_cpu_read(lpmu_core_cpu.claimed) && lpmu_foreign_overflow());
	/* Delivery has masked the interrupt, and neither a handler nor a replay will undo that. */
	if (unlikely(!will_unmask) && (ours || this_cpu_read(lpmu_core_cpu.claimed)))
		lpmu_hw_unmask();
	return ours ? NMI_HANDLED : NMI_DONE;
}

/*
 * An irq_work is not told what it interrupted, so a sample of kernel mode gets this
 * function's address. That is close, as the overflow came while the driver ran.
 */
static void lpmu_replay(struct irq_work *work)
{
	struct lpmu_irq *irq = container_of(work, struct lpmu_irq, replay);
	struct pt_regs here = {}, *regs = &here;
	struct lpmu_unit *unit;
	bool unmasked = false;

	perf_arch_fetch_caller_regs(regs, _THIS_IP_);
	lpmu_for_each_unit(unit) {
		struct lpmu_cpu *c = this_cpu_ptr(unit->cpu);

		if (c->interrupting && !c->sections) {
			serve(irq, unit, c, regs, LPMU_HANDLE_REPLAY);
			unmasked = true;
		}
	}
	if (!unmasked)
		lpmu_hw_unmask();
	irq->unmatched = false;
}

int __init lpmu_nmi_init(void)
{
	unsigned int cpu;

	/* If the kernel could not calibrate the TSC, take it to run at 1 GHz. */
	cycle_length = (NSEC_PER_MSEC << CYCLE_SHIFT) / (tsc_khz ?: NSEC_PER_MSEC);
	grace_ns = lpmu_type(0)->desc.flags & LPMU_DESC_LATE_NMI ? LATE_NMI_GRACE_NS : GRACE_NS;
	for_each_possible_cpu(cpu)
		per_cpu(lpmu_irq, cpu).replay = IRQ_WORK_INIT_HARD(lpmu_replay);

	/* Ours must run first: while Intel PT is in use, the built-in one clears every overflow. */
	return register_nmi_handler(NMI_LOCAL, lpmu_nmi, NMI_FLAG_FIRST, KBUILD_MODNAME);
}

void lpmu_nmi_exit(void)
{
	unsigned int cpu;

	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(&lpmu_irq, cpu)->replay);
}
