// SPDX-License-Identifier: GPL-2.0
/* Scrubbing counters before a task that may use RDPMC runs in user mode. */
#include <linux/user-return-notifier.h>

#include "host/unit.h"
#include "host/user_return.h"
#include "pmu_ctxsw.h"
#include "switch/hooks.h"

static DEFINE_PER_CPU(struct user_return_notifier, user_return);

/*
 * Runs at every return to user mode while it is registered, interrupts off.
 * Only here is it certain who runs next, and with what right.
 */
static void on_user_return(struct user_return_notifier *urn)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	if (likely(!lpmu_hw_user_rdpmc()))
		return;
	if (lpmu_exposed(c))
		lpmu_scrub(c);
	lpmu_unwatch_user_return();
}

bool lpmu_hook_watch_user_return(void)
{
	/* An interrupt may have caught KVM halfway through changing the list. */
	if (!in_task())
		return false;
	user_return_notifier_register(this_cpu_ptr(&user_return));
	return true;
}

void lpmu_unwatch_user_return(void)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	if (!c->watched)
		return;
	user_return_notifier_unregister(this_cpu_ptr(&user_return));
	c->watched = false;
}

void __init lpmu_user_return_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(user_return, cpu).on_user_return = on_user_return;
}
