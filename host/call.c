// SPDX-License-Identifier: GPL-2.0
/*
 * Running a function in a kernel thread on other CPUs.
 *
 * A workqueue does that, unless a real-time task keeps its worker off the CPU,
 * which on a tuned machine is for good. Then a thread of the highest priority
 * is made for the occasion.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>
#include <uapi/linux/sched/types.h>

#include "host/call.h"

#define PATIENCE_MS	10

/**
 * struct lpmu_call - a call on one CPU
 * @fn:		what is still to run; whoever clears this runs it
 * @work:	the usual runner. It may stay queued after the call.
 * @rescuer:	the other, or NULL
 */
struct lpmu_call {
	void (*fn)(void);
	struct work_struct work;
	struct task_struct *rescuer;
};

static DEFINE_PER_CPU(struct lpmu_call, lpmu_call);
/* One caller at a time. */
static DEFINE_MUTEX(call_lock);
static DECLARE_COMPLETION(call_done);

static void run(struct lpmu_call *call)
{
	void (*fn)(void);

	fn = xchg(&call->fn, NULL);
	if (!fn)
		return;
	fn();
	complete(&call_done);
}

static void call_work(struct work_struct *work)
{
	run(container_of(work, struct lpmu_call, work));
}

/* A CPU that is going offline pushes this thread away, and is free for its worker. */
static int rescuer_thread(void *call)
{
	migrate_disable();
	if (call == this_cpu_ptr(&lpmu_call))
		run(call);
	migrate_enable();
	return 0;
}

static void start_rescuer(unsigned int cpu)
{
	static const struct sched_attr highest = {
		.size = sizeof(highest),
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};
	struct lpmu_call *call = per_cpu_ptr(&lpmu_call, cpu);
	struct task_struct *task;

	if (call->rescuer || !READ_ONCE(call->fn))
		return;
	task = kthread_create(rescuer_thread, call, KBUILD_MODNAME "/%u", cpu);
	if (IS_ERR(task))
		return;

	call->rescuer = get_task_struct(task);
	kthread_bind(task, cpu);
	sched_setattr_nocheck(task, &highest);
	wake_up_process(task);
}

static void stop_rescuer(unsigned int cpu)
{
	struct lpmu_call *call = per_cpu_ptr(&lpmu_call, cpu);

	if (!call->rescuer)
		return;
	/* It may be waiting behind a task of its own priority. */
	set_cpus_allowed_ptr(call->rescuer, cpu_possible_mask);
	kthread_stop_put(call->rescuer);
	call->rescuer = NULL;
}

void lpmu_call_on_cpus(const struct cpumask *cpus, void (*fn)(void))
{
	unsigned int cpu, waiting = 0;
	bool rescued = false;

	guard(mutex)(&call_lock);
	for_each_cpu(cpu, cpus) {
		struct lpmu_call *call = per_cpu_ptr(&lpmu_call, cpu);

		guard(preempt)();
		if (!cpu_online(cpu))
			continue;
		/* Pairs with the xchg() in run(), for work that is queued already. */
		smp_store_release(&call->fn, fn);
		queue_work_on(cpu, system_highpri_wq, &call->work);
		waiting++;
	}

	while (waiting) {
		if (wait_for_completion_timeout(&call_done, msecs_to_jiffies(PATIENCE_MS))) {
			waiting--;
			continue;
		}
		for_each_possible_cpu(cpu)
			start_rescuer(cpu);
		rescued = true;
	}
	if (!rescued)
		return;
	for_each_possible_cpu(cpu)
		stop_rescuer(cpu);
}

void __init lpmu_call_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu(lpmu_call, cpu).work, call_work);
}

void lpmu_call_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu(lpmu_call, cpu).work);
}
