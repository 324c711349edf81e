// SPDX-License-Identifier: GPL-2.0
/*
 * Scrubbing counters before a task that may use RDPMC runs in user mode.
 *
 * That task need have no event, and perf then tells us nothing of its switch-in.
 * So while some counter is exposed, a user-return notifier is registered on the
 * CPU. The kernel calls it at each return to user mode, with interrupts off.
 *
 * This would be needless if a module could have perf call it at every switch,
 * for which perf_sched_cb_inc() would have to be exported.
 */
#include <linux/delay.h>
#include <linux/sched.h>
#include <linux/user-return-notifier.h>

#include "host/cr4.h"
#include "host/unit.h"
#include "host/user_return.h"
#include "pmu_ctxsw.h"
#include "switch/hooks.h"

/* Its function is NULL while it is not registered. */
static DEFINE_PER_CPU(struct user_return_notifier, notifier);

static void unregister(struct user_return_notifier *urn)
{
	user_return_notifier_unregister(urn);
	WRITE_ONCE(urn->on_user_return, NULL);
}

static noinline void scrub_and_leave(void)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	if (lpmu_exposed(c))
		lpmu_scrub(c);
	c->watched = false;
	lpmu_user_may_run(&c->regs);
	unregister(this_cpu_ptr(&notifier));
}

static void on_user_return(struct user_return_notifier *urn)
{
	lpmu_user_may_run(this_cpu_ptr(&lpmu_core_cpu.regs));
	if (unlikely(lpmu_user_rdpmc()))
		scrub_and_leave();
}

/*
 * KVM changes this CPU's list of notifiers with interrupts on, so an interrupt may
 * find the list broken. KVM does that neither in a kernel thread nor in a guest.
 */
static bool may_change_list(void)
{
	return in_task() || (!in_nmi() && (current->flags & (PF_KTHREAD | PF_VCPU)));
}

bool lpmu_hook_watch_user_return(void)
{
	struct user_return_notifier *urn = this_cpu_ptr(&notifier);

	/* An NMI may have interrupted the notifier itself, just as it is leaving. */
	if (in_nmi() || (!urn->on_user_return && !may_change_list()))
		return false;
	if (!urn->on_user_return)
		user_return_notifier_register(urn);
	urn->on_user_return = on_user_return;
	return true;
}

/* If the notifier cannot be removed from here, it removes itself at its next call. */
void lpmu_user_return_stop(void)
{
	struct user_return_notifier *urn = this_cpu_ptr(&notifier);

	if (!urn->on_user_return)
		return;
	if (may_change_list())
		unregister(urn);
	else
		urn->on_user_return = unregister;
}

static void stop_by_ipi(void *unused)
{
	lpmu_user_return_stop();
}

/* A task that the IPI finds in the kernel will soon sleep, or return to user mode. */
void lpmu_user_return_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		while (READ_ONCE(per_cpu(notifier, cpu).on_user_return)) {
			smp_call_function_single(cpu, stop_by_ipi, NULL, true);
			fsleep(100);
		}
	}
	/* A notifier that has removed itself has yet to return, with interrupts off. */
	synchronize_rcu();
}
