/* SPDX-License-Identifier: GPL-2.0 */
/* Work that an open or a close leaves for later, and that disturbs no other CPU. */
#ifndef LAZYPMU_HOST_WORK_H
#define LAZYPMU_HOST_WORK_H

#include <linux/workqueue.h>

/**
 * struct lpmu_work - a function to call later. Two calls of it may overlap.
 * @nearby:	calls it on the CPU that asked
 * @anywhere:	calls it on any CPU that is not isolated
 */
struct lpmu_work {
	struct delayed_work nearby;
	struct delayed_work anywhere;
};

#define LPMU_DEFINE_WORK(name, fn)						\
struct lpmu_work name = {							\
	.nearby = __DELAYED_WORK_INITIALIZER(name.nearby, fn, 0),		\
	.anywhere = __DELAYED_WORK_INITIALIZER(name.anywhere, fn, 0),		\
}

/**
 * lpmu_work_queue() - have the function called after a delay, even if it was due sooner
 * @work:	the work
 * @delay:	in jiffies
 */
void lpmu_work_queue(struct lpmu_work *work, unsigned long delay);

static inline bool lpmu_work_pending(struct lpmu_work *work)
{
	return delayed_work_pending(&work->nearby) || delayed_work_pending(&work->anywhere);
}

/**
 * lpmu_work_cancel() - cancel the work, and wait for it if it is running
 * @work: the work
 *
 * Return: whether it was pending.
 */
bool lpmu_work_cancel(struct lpmu_work *work);

/**
 * lpmu_current_is_sensitive() - see whether this CPU's task should not be disturbed
 *
 * The caller must not be able to migrate. A real-time kernel thread does not count,
 * nor does a priority that a task has inherited through a lock: on PREEMPT_RT both
 * come and go all the time on CPUs that run only ordinary programs.
 *
 * Return: true if the task is a user's real-time one, or the CPU is isolated.
 */
bool lpmu_current_is_sensitive(void);

#endif /* LAZYPMU_HOST_WORK_H */
