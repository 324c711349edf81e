// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel thread on each CPU, for builtin_scrub.c and rdpmc_right.c. Both have
 * to change the CPU's mm, which a module can do only from a kernel thread.
 *
 * The thread has the highest real-time priority. So once it is woken, it runs
 * before the CPU's task returns to user mode, and nobody needs to wait for it.
 * Only a task of that same priority can keep it from running, perhaps for good.
 * That is why these are not smpboot's threads, whose start and stop wait until
 * each has run on its CPU.
 */
#include <linux/percpu.h>
#include <linux/sched.h>
#include <uapi/linux/sched/types.h>

#include "host/thread.h"

static DEFINE_PER_CPU(struct kthread_worker, workers);
static DEFINE_PER_CPU(struct task_struct *, threads);
static bool exiting;

DECLARE_WAIT_QUEUE_HEAD(lpmu_job_done);

/*
 * If a task's new CPU goes offline while the task is being moved there, it stays on a
 * CPU outside its affinity. Were it switched out there with migration disabled,
 * migrate_enable() would warn. A wake-up puts it on a CPU that is allowed.
 */
void lpmu_migrate_disable(void)
{
	while (!cpumask_test_cpu(get_cpu(), current->cpus_ptr)) {
		put_cpu();
		schedule_timeout_uninterruptible(1);
	}
	migrate_disable();
	put_cpu();
}

static void run_job(struct kthread_work *work)
{
	struct lpmu_job *job = container_of(work, struct lpmu_job, work);

	/* An attempt to take the CPU offline may have pushed us off it, and then failed. */
	if (raw_smp_processor_id() != job->cpu && cpu_active(job->cpu) && !READ_ONCE(exiting))
		set_cpus_allowed_ptr(current, cpumask_of(job->cpu));

	lpmu_migrate_disable();
	if (smp_processor_id() == job->cpu)
		job->fn();
	migrate_enable();
	wake_up_all(&lpmu_job_done);
}

void lpmu_job_init(struct lpmu_job *job, unsigned int cpu, void (*fn)(void))
{
	kthread_init_work(&job->work, run_job);
	job->fn = fn;
	job->cpu = cpu;
}

void lpmu_job_queue(struct lpmu_job *job)
{
	kthread_queue_work(per_cpu_ptr(&workers, job->cpu), &job->work);
}

/* The thread runs here until it first sleeps, so that its own CPU is not disturbed. */
static int create_thread(unsigned int cpu)
{
	static const struct sched_attr highest = {
		.size = sizeof(highest),
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};
	struct task_struct *task;

	task = kthread_create(kthread_worker_fn, per_cpu_ptr(&workers, cpu),
			      KBUILD_MODNAME "/%u", cpu);
	if (IS_ERR(task))
		return PTR_ERR(task);
	per_cpu(threads, cpu) = task;

	lpmu_migrate_disable();
	kthread_bind(task, smp_processor_id());
	sched_setattr_nocheck(task, &highest);
	wake_up_process(task);
	cond_resched();
	migrate_enable();
	return 0;
}

int lpmu_thread_start(unsigned int cpu)
{
	int err = per_cpu(threads, cpu) ? 0 : create_thread(cpu);

	return err ?: set_cpus_allowed_ptr(per_cpu(threads, cpu), cpumask_of(cpu));
}

void __init lpmu_threads_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kthread_init_worker(per_cpu_ptr(&workers, cpu));
}

/* Each thread is moved here to exit, since this CPU is sure to run it. */
void lpmu_threads_exit(void)
{
	unsigned int cpu;

	WRITE_ONCE(exiting, true);
	for_each_possible_cpu(cpu) {
		struct task_struct *task = per_cpu(threads, cpu);

		if (!task)
			continue;
		lpmu_migrate_disable();
		set_cpus_allowed_ptr(task, cpumask_of(smp_processor_id()));
		kthread_stop(task);
		migrate_enable();
	}
}
