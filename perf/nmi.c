// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupt that both PMUs share: whose it is, and replaying it when it
 * comes at a bad moment.
 */
#include "compat.h"

#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/sched/clock.h>
#include <asm/irq_vectors.h>
#include <asm/nmi.h>

#include "host/foreign.h"
#include "host/unit.h"
#include "perf/bm.h"
#include "perf/bm_state.h"
#include "perf/nmi.h"
#include "perf/throttle.h"
#include "pmu_ctxsw.h"
#include "switch/hooks.h"
#include "switch/overflow.h"

/* How many interrupts can be on their way, and for how long. */
#define MAX_EXPECTED	4
#define EXPECT_JIFFIES	HZ
/* Someone else's NMI may find our overflow just before our own NMI comes. */
#define GRACE_NS	(10 * NSEC_PER_USEC)

/**
 * struct lpmu_irq - the interrupt's state on one CPU, which alone touches it
 * @expected:	the overflows that were found, and whose NMI may be still to come
 * @expected_at: jiffies when the last of them was found
 * @unmatched:	an NMI has come, and its overflow has not been found yet
 * @served_at:	sched_clock() when the last overflow was handled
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
		return;
	}
	irq->expected = min(expected(irq) + 1, MAX_EXPECTED);
	irq->expected_at = jiffies;
}

void lpmu_hook_replay(void)
{
	irq_work_queue(&this_cpu_ptr(&lpmu_irq)->replay);
}

/* Returns whether the interrupt was, or may have been, for this PMU. */
static __always_inline bool serve(struct lpmu_irq *irq, struct lpmu_cpu *c,
				  u32 (*handler)(struct lpmu_cpu *, struct pt_regs *),
				  struct pt_regs *regs, bool nmi)
{
	u32 used, overflowed;
	u64 start;

	if (unlikely(c->sections)) {
		lpmu_hook_replay();
		return true;
	}

	start = sched_clock();
	lpmu_enter(c);
	used = c->regs.used_pmds;
	c->purpose = nmi ? LPMU_HANDLE_NMI : LPMU_HANDLE_REPLAY;
	overflowed = handler(c, regs);
	c->purpose = LPMU_PLAIN;

	if (likely(overflowed)) {
		c->stats.interrupts++;
		irq->served_at = sched_clock();
		lpmu_throttle_charge(c, overflowed, irq->served_at - start);
	}

	/* There is a plan to apply only if a sample has stopped an event. */
	if (likely(c->regs.used_pmds == used))
		lpmu_leave(c);
	else
		lpmu_enable(c);
	return overflowed;
}

/* For an NMI that no new overflow explains. Returns whether it may be a late one. */
static noinline bool match_late(struct lpmu_irq *irq)
{
	if (expected(irq)) {
		irq->expected--;
		irq->unmatched = false;
		return true;
	}
	/* If the handler has been put off, it may yet find the overflow. */
	irq->unmatched = irq_work_is_pending(&irq->replay);
	return sched_clock() - irq->served_at < GRACE_NS;
}

static int lpmu_nmi(unsigned int type, struct pt_regs *regs)
{
	struct lpmu_cpu *core = this_cpu_ptr(&lpmu_core_cpu);
	struct lpmu_cpu *bm = this_cpu_ptr(&lpmu_bm_cpu);
	struct lpmu_irq *irq = this_cpu_ptr(&lpmu_irq);
	bool sampling = core->interrupting, ours = false;

	irq->unmatched = true;
	if (unlikely(bm->regs.used_pmds))
		ours = serve(irq, bm, lpmu_bm_interrupt, regs, true);
	/* This unmasks the interrupt once the overflow is acknowledged, now or at the replay. */
	if (likely(sampling))
		ours |= serve(irq, core, lpmu_overflow, regs, true);

	if (unlikely(irq->unmatched))
		ours = match_late(irq) || ours || (core->claimed && lpmu_foreign_overflow());
	if (unlikely(!sampling) && (ours || core->claimed || bm->regs.used_pmds))
		lpmu_hw_unmask();
	return ours ? NMI_HANDLED : NMI_DONE;
}

/*
 * A hard interrupt, so it cannot have caught the switch code at work. It is not
 * told what it interrupted. A sample of kernel mode gets this function's address,
 * and that is close: the overflow came while the driver was running.
 */
static void lpmu_replay(struct irq_work *work)
{
	struct lpmu_irq *irq = container_of(work, struct lpmu_irq, replay);
	struct lpmu_cpu *core = this_cpu_ptr(&lpmu_core_cpu);
	struct lpmu_cpu *bm = this_cpu_ptr(&lpmu_bm_cpu);
	struct pt_regs here = {}, *regs = &here;

	perf_arch_fetch_caller_regs(regs, _THIS_IP_);
	if (bm->regs.used_pmds && !bm->sections)
		serve(irq, bm, lpmu_bm_interrupt, regs, false);
	if (core->interrupting && !core->sections)
		serve(irq, core, lpmu_overflow, regs, false);
	else
		lpmu_hw_unmask();
	irq->unmatched = false;
}

/* The kernel raises no other for this CPU's irq_work until the list has been run. */
void lpmu_nmi_resume(void)
{
	if (arch_irq_work_has_interrupt())
		apic->send_IPI_self(IRQ_WORK_VECTOR);
}

int __init lpmu_nmi_init(void)
{
	unsigned int cpu;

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
