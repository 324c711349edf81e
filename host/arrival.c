// SPDX-License-Identifier: GPL-2.0
/*
 * An event's arrival on a CPU that has had none for a while.
 *
 * Whatever would disturb a CPU is put off until one of our events runs there. The
 * code that puts something off sets &lpmu_cpu.announce, and the switch then calls
 * the hook below. That may be inside the kernel's task scheduler, so the work is left
 * to an interrupt, which comes before the task returns to user mode.
 */
#include <linux/irq_work.h>

#include "host/arrival.h"
#include "host/builtin_scrub.h"
#include "host/fold.h"
#include "host/idle.h"
#include "host/rdpmc_right.h"
#include "host/unit.h"
#include "switch/hooks.h"

static DEFINE_PER_CPU(struct irq_work, arrival);

void lpmu_hook_arrival(void)
{
	irq_work_queue(this_cpu_ptr(&arrival));
}

static bool has_more_than_watchdog(const struct lpmu_cpu *c)
{
	unsigned int pmd;

	lpmu_for_each(pmd, c->assigned) {
		if (!(c->event[pmd]->flags & LPMU_EV_WATCHDOG))
			return true;
	}
	return false;
}

static void on_arrival(struct irq_work *work)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	/* The event has left already, so wait for the next. */
	if (!has_more_than_watchdog(c)) {
		c->announce = true;
		return;
	}
	lpmu_fold_timer_start();
	lpmu_builtin_scrub_trigger();
	lpmu_right_catch_up();
}

void lpmu_timers_stop(unsigned int cpu)
{
	lpmu_fold_timer_stop(cpu);
	lpmu_idle_timer_stop(cpu);
}

void __init lpmu_arrival_init(void)
{
	unsigned int cpu;

	lpmu_fold_timer_init();
	lpmu_idle_timer_init();
	lpmu_builtin_scrub_init();
	lpmu_right_init();
	for_each_possible_cpu(cpu)
		per_cpu(arrival, cpu) = IRQ_WORK_INIT_HARD(on_arrival);
}

void lpmu_arrival_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(per_cpu_ptr(&arrival, cpu));
		lpmu_fold_timer_stop(cpu);
	}
	lpmu_idle_timer_exit();
}
