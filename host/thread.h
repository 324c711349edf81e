/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel thread on each CPU, for the two jobs that only a kernel thread can do. */
#ifndef LAZYPMU_HOST_THREAD_H
#define LAZYPMU_HOST_THREAD_H

#include <linux/kthread.h>
#include <linux/wait.h>

/**
 * struct lpmu_job - a function for one CPU's thread to call
 * @work:	its place in that thread's queue
 * @fn:		the function. It may sleep, and stays on @cpu.
 * @cpu:	the CPU. If that is going offline, the job is dropped.
 */
struct lpmu_job {
	struct kthread_work work;
	void (*fn)(void);
	unsigned int cpu;
};

void lpmu_job_init(struct lpmu_job *job, unsigned int cpu, void (*fn)(void));

/**
 * lpmu_job_queue() - have a job run as soon as its CPU can be preempted
 * @job: the job
 *
 * Any context may call this, except an NMI and the kernel's task scheduler.
 */
void lpmu_job_queue(struct lpmu_job *job);

/** lpmu_migrate_disable() - migrate_disable() that is safe during CPU hotplug; it may sleep */
void lpmu_migrate_disable(void);

extern struct wait_queue_head lpmu_job_done;

/*
 * Lets this CPU's thread run until it has made @condition true. Disable migration
 * first: we never wait for the thread of another CPU. The time-out is for a CPU
 * that is going offline, which its thread has to leave.
 */
#define lpmu_job_wait(condition)	wait_event_timeout(lpmu_job_done, condition, HZ / 10)

/** lpmu_threads_init() - make the queues, which hold jobs until there is a thread */
void lpmu_threads_init(void);

/**
 * lpmu_thread_start() - give a CPU its thread, or move the thread back to it
 * @cpu: a CPU that is online, or coming online
 *
 * Return: 0 or an errno.
 */
int lpmu_thread_start(unsigned int cpu);

/** lpmu_threads_exit() - stop all threads, and drop the jobs that are left */
void lpmu_threads_exit(void);

#endif /* LAZYPMU_HOST_THREAD_H */
