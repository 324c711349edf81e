// SPDX-License-Identifier: GPL-2.0
/*
 * RDPMC in user mode: who may use it, and scrubbing before they do.
 *
 * The right belongs to an mm. The kernel applies it to CR4.PCE, along with the
 * system's rdpmc setting, whenever a CPU loads another mm.
 */
#include <linux/kthread.h>
#include <linux/mmu_context.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/user-return-notifier.h>

#include "host/call.h"
#include "host/unit.h"
#include "perf/rdpmc.h"
#include "pmu_ctxsw.h"

bool lpmu_rdpmc_allowed = true;

/* Protects each event's maps and grants. */
static DEFINE_MUTEX(map_lock);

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

bool lpmu_watch_user_return(void)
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

/* In a kernel thread, this makes the next task's switch a real change of mm. */
static void drop_lazy_mm(void)
{
	preempt_disable();
	leave_mm();
	preempt_enable();
}

/* Makes a change of the right take effect on every CPU that has @mm loaded. */
static void reload_mm(struct mm_struct *mm)
{
	lpmu_call_on_cpus(mm_cpumask(mm), drop_lazy_mm);
}

/* The kernel publishes a width of 0 in sole mode, too little for a negative counter. */
static bool may_read(const struct lpmu_event *ev)
{
	return READ_ONCE(lpmu_rdpmc_allowed) && !(lpmu_sole && ev->raw.sampling);
}

static void set_readable(struct perf_event *event, bool readable)
{
	int flags = readable ? PERF_EVENT_FLAG_USER_READ_CNT : 0;

	if (event->hw.flags == flags)
		return;
	WRITE_ONCE(event->hw.flags, flags);
	local_irq_disable();
	perf_event_update_userpage(event);
	local_irq_enable();
}

/*
 * Reloading the mm switches each of its running threads out and in, and that
 * gives their events counters that hold nothing but their own counts.
 */
void lpmu_event_mapped(struct perf_event *event, struct mm_struct *mm)
{
	struct lpmu_event *ev = event->pmu_private;

	mutex_lock(&map_lock);
	if (!ev->maps++) {
		ev->grants = may_read(ev);
		set_readable(event, ev->grants);
	}
	mutex_unlock(&map_lock);

	if (ev->grants && atomic_inc_return(&mm->context.perf_rdpmc_allowed) == 1)
		reload_mm(mm);

	/* The system's setting is not exported, but its effect shows. */
	if (mm == current->mm)
		set_readable(event, ev->grants && lpmu_hw_user_rdpmc());
}

void lpmu_event_unmapped(struct perf_event *event, struct mm_struct *mm)
{
	struct lpmu_event *ev = event->pmu_private;

	/* An mm that has no users left is being torn down by exit or exec. */
	if (ev->grants && atomic_dec_and_test(&mm->context.perf_rdpmc_allowed) &&
	    atomic_read(&mm->mm_users))
		reload_mm(mm);

	mutex_lock(&map_lock);
	/* It may share a page that stays mapped, or be redirected to one later. */
	if (!--ev->maps)
		set_readable(event, false);
	mutex_unlock(&map_lock);
}

int lpmu_event_idx(struct perf_event *event)
{
	const struct lpmu_event *ev = event->pmu_private;

	if (!ev->live || !ev->private || !(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT))
		return 0;
	return ev->rdpmc + 1;
}

static struct mm_struct *get_init_process_mm(void)
{
	struct task_struct *task;
	struct mm_struct *mm;

	rcu_read_lock();
	task = get_pid_task(find_pid_ns(1, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return NULL;
	mm = get_task_mm(task);
	put_task_struct(task);
	return mm;
}

/*
 * The built-in driver zeroes the counters that it has used when the CPU next
 * loads an mm with the right, whoever is counting by then. So load one now.
 * That of init is always there, and gains nothing by the moment's grant. With
 * the system's rdpmc setting at 0 this has no effect: see pmu_foreign.c.
 */
void lpmu_flush_builtin_scrub(void)
{
	struct mm_struct *mm = get_init_process_mm();

	if (!mm)
		return;

	drop_lazy_mm();
	atomic_inc(&mm->context.perf_rdpmc_allowed);
	kthread_use_mm(mm);
	atomic_dec(&mm->context.perf_rdpmc_allowed);
	kthread_unuse_mm(mm);
	drop_lazy_mm();
	mmput(mm);
}

void __init lpmu_rdpmc_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(user_return, cpu).on_user_return = on_user_return;
}
