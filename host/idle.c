// SPDX-License-Identifier: GPL-2.0
/*
 * The idle timer, which stops and zeroes the counters that no event has come back to.
 *
 * Such a counter is not free of cost. Under KVM it keeps a counter of the host, and
 * adds work to each exit. Its value must also be hidden from RDPMC, which adds work to
 * each return to user mode.
 *
 * The switch starts the timer when it first leaves a counter unused. So the timer does
 * not run while a CPU's events stay put, nor once all its counters are zero.
 */
#include "compat.h"

#include <linux/irq_work.h>

#include "host/idle.h"
#include "host/unit.h"
#include "host/user_return.h"
#include "pmu_ctxsw.h"
#include "switch/hooks.h"

static DEFINE_PER_CPU(struct hrtimer, idle_timer);
static DEFINE_PER_CPU(struct irq_work, start_work);

static enum hrtimer_restart sweep(struct hrtimer *timer)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	/* The timer of a CPU that has gone offline ends up on another. */
	if (timer != this_cpu_ptr(&idle_timer))
		return HRTIMER_NORESTART;
	lpmu_sweep(c);
	if (!c->watched)
		lpmu_user_return_stop();
	return HRTIMER_NORESTART;
}

static void start_timer(struct irq_work *work)
{
	hrtimer_start(this_cpu_ptr(&idle_timer), ns_to_ktime(LPMU_IDLE_NS),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

/* The caller may be in an NMI, or hold the lock of the kernel's timers. */
void lpmu_hook_sweep_later(void)
{
	irq_work_queue(this_cpu_ptr(&start_work));
}

void lpmu_idle_timer_stop(unsigned int cpu)
{
	hrtimer_cancel(per_cpu_ptr(&idle_timer, cpu));
	per_cpu(lpmu_core_cpu, cpu).needs_timer = true;
}

void __init lpmu_idle_timer_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(start_work, cpu) = IRQ_WORK_INIT_HARD(start_timer);
		hrtimer_setup(per_cpu_ptr(&idle_timer, cpu), sweep, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		lpmu_idle_timer_stop(cpu);
	}
}

void lpmu_idle_timer_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(per_cpu_ptr(&start_work, cpu));
		lpmu_idle_timer_stop(cpu);
	}
}
