// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupt that both PMUs share: whose it is, replaying it when it comes
 * at a bad moment, and throttling it, which perf does not do for us.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/moduleparam.h>
#include <linux/sched/clock.h>
#include <asm/irq_vectors.h>
#include <asm/nmi.h>

#include "host/foreign.h"
#include "host/unit.h"
#include "perf/bm.h"
#include "perf/bm_state.h"
#include "perf/nmi.h"
#include "pmu_ctxsw.h"
#include "pmu_trace.h"
#include "switch/hooks.h"
#include "switch/overflow.h"

/*
 * A CPU is throttled for the rest of a window once it has spent too much of it
 * here. Only a timer interrupt ends a window, so a storm that lets none through
 * reaches the limit however slow it is.
 */
#define WINDOW_NS	(100 * NSEC_PER_MSEC)
#define BUDGET_NS	(WINDOW_NS / 2)
/* Longer than this, and a hypervisor has had the CPU, not the handler. */
#define MAX_CHARGE_NS	NSEC_PER_MSEC

/* How many interrupts can be on their way, and for how long. */
#define MAX_EXPECTED	4
#define EXPECT_JIFFIES	HZ
/* Someone else's NMI may find our overflow just before our own NMI comes. */
#define GRACE_NS	(10 * NSEC_PER_USEC)

static unsigned int max_interrupts = 2000;

static int set_max_interrupts(const char *val, const struct kernel_param *kp)
{
	return param_set_uint_minmax(val, kp, 1, 1000000);
}

static const struct kernel_param_ops max_interrupts_ops = {
	.set = set_max_interrupts,
	.get = param_get_uint,
};
module_param_cb(max_interrupts, &max_interrupts_ops, &max_interrupts, 0644);
MODULE_PARM_DESC(max_interrupts, "Interrupts per CPU and 100 ms before sampling is held back (1 to 1000000)");

/**
 * struct lpmu_irq - the interrupt's state on one CPU, which alone touches it
 * @expected:	overflows that were seen, and whose NMI may be still to come
 * @expected_at: jiffies when the last of them was seen
 * @unmatched:	an NMI has come whose overflow has not been seen yet
 * @throttled:	no more samples in this window
 * @served_at:	when the last overflow was handled
 * @window:	when the current window began
 * @spent:	nanoseconds in the handler since then
 * @count:	interrupts since then; 0 between windows
 * @replay:	runs the handler once more
 * @open:	starts @timer, which an NMI cannot
 * @throttle:	reports the throttle, and puts @timer off
 * @timer:	ends the window
 */
struct lpmu_irq {
	unsigned int expected;
	unsigned long expected_at;
	bool unmatched;
	bool throttled;
	u64 served_at;
	u64 window;
	u64 spent;
	unsigned int count;
	struct irq_work replay;
	struct irq_work open;
	struct irq_work throttle;
	struct hrtimer timer;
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

/* Takes effect at the next interrupt, which loads the longest period. */
static __always_inline void charge(struct lpmu_irq *irq, u64 start)
{
	irq->served_at = sched_clock();
	if (unlikely(irq->throttled))
		return;

	if (unlikely(!irq->count)) {
		irq->window = start;
		irq_work_queue(&irq->open);
	}
	irq->spent += min_t(u64, irq->served_at - start, MAX_CHARGE_NS);
	if (unlikely(++irq->count >= READ_ONCE(max_interrupts) || irq->spent >= BUDGET_NS)) {
		irq->throttled = true;
		irq_work_queue(&irq->throttle);
	}
}

/* Returns whether the interrupt was, or may have been, for this PMU. */
static __always_inline bool serve(struct lpmu_irq *irq, struct lpmu_cpu *c,
				  u32 (*handler)(struct lpmu_cpu *, struct pt_regs *),
				  struct pt_regs *regs, bool nmi)
{
	u64 start;
	bool found;
	u32 used;

	if (unlikely(c->sections)) {
		lpmu_hook_replay();
		return true;
	}

	start = sched_clock();
	/* Only restart() clears this, or an NMI just before it would make it skip its work. */
	if (unlikely(irq->throttled))
		c->throttled = true;
	lpmu_enter(c);
	used = c->regs.used_pmds;
	c->purpose = nmi ? LPMU_HANDLE_NMI : LPMU_HANDLE_REPLAY;
	found = handler(c, regs);
	c->purpose = LPMU_PLAIN;

	/* There is a plan to apply only if a sample has stopped an event. */
	if (likely(c->regs.used_pmds == used))
		lpmu_leave(c);
	else
		lpmu_enable(c);

	c->stats.interrupts += found;
	if (found || !nmi)
		charge(irq, start);
	return found;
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

static void open_window(struct irq_work *work)
{
	struct lpmu_irq *irq = container_of(work, struct lpmu_irq, open);

	if (!irq->throttled)
		hrtimer_start(&irq->timer, ns_to_ktime(WINDOW_NS), HRTIMER_MODE_REL_PINNED_HARD);
}

static void throttle(struct irq_work *work)
{
	struct lpmu_irq *irq = container_of(work, struct lpmu_irq, throttle);
	u64 elapsed = sched_clock() - irq->window;
	/* However late in the window, the CPU gets as long as the handler had. */
	u64 pause = elapsed < WINDOW_NS ? max(WINDOW_NS - elapsed, irq->spent) : WINDOW_NS;

	hrtimer_start(&irq->timer, ns_to_ktime(pause), HRTIMER_MODE_REL_PINNED_HARD);
	this_cpu_ptr(&lpmu_core_cpu)->stats.throttles++;
	trace_lazypmu_throttle(true, irq->count);
	pr_warn_ratelimited("CPU %d: throttled after %u interrupts in %llu ms, samples are being lost; use a longer period\n",
			    smp_processor_id(), irq->count, elapsed / NSEC_PER_MSEC);
}

/* Stopping accounts for the samples that were lost, and starting reloads. */
static void restart(struct lpmu_cpu *c, u32 pmds)
{
	if (!c->throttled)
		return;
	lpmu_disable(c);
	lpmu_requeue(c, pmds);
	c->throttled = false;
	lpmu_enable(c);
}

static void reset_window(struct lpmu_irq *irq)
{
	irq->spent = 0;
	irq->count = 0;
	barrier();
	irq->throttled = false;
	barrier();
}

static enum hrtimer_restart close_window(struct hrtimer *timer)
{
	struct lpmu_irq *irq = container_of(timer, struct lpmu_irq, timer);
	struct lpmu_cpu *core = this_cpu_ptr(&lpmu_core_cpu);
	struct lpmu_cpu *bm = this_cpu_ptr(&lpmu_bm_cpu);

	/* The timer of a CPU that went offline ends up on another. */
	if (irq != this_cpu_ptr(&lpmu_irq))
		return HRTIMER_NORESTART;

	if (irq->throttled)
		trace_lazypmu_throttle(false, irq->count);
	reset_window(irq);
	restart(core, core->interrupting);
	restart(bm, bm->regs.used_pmds);
	return HRTIMER_NORESTART;
}

void lpmu_nmi_prepare(unsigned int cpu)
{
	struct lpmu_irq *irq = per_cpu_ptr(&lpmu_irq, cpu);

	hrtimer_cancel(&irq->timer);
	reset_window(irq);
	per_cpu(lpmu_core_cpu, cpu).throttled = false;
	per_cpu(lpmu_bm_cpu, cpu).throttled = false;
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

	for_each_possible_cpu(cpu) {
		struct lpmu_irq *irq = per_cpu_ptr(&lpmu_irq, cpu);

		irq->replay = IRQ_WORK_INIT_HARD(lpmu_replay);
		irq->open = IRQ_WORK_INIT_HARD(open_window);
		irq->throttle = IRQ_WORK_INIT_HARD(throttle);
		hrtimer_setup(&irq->timer, close_window, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}

	/* First, as the built-in handler acknowledges every overflow while Intel PT is in use. */
	return register_nmi_handler(NMI_LOCAL, lpmu_nmi, NMI_FLAG_FIRST, KBUILD_MODNAME);
}

void lpmu_nmi_exit(void)
{
	unsigned int cpu;

	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	for_each_possible_cpu(cpu) {
		struct lpmu_irq *irq = per_cpu_ptr(&lpmu_irq, cpu);

		irq_work_sync(&irq->replay);
		irq_work_sync(&irq->open);
		irq_work_sync(&irq->throttle);
		hrtimer_cancel(&irq->timer);
	}
}
