// SPDX-License-Identifier: GPL-2.0
/*
 * The saved call stacks of tasks. A profiler gives a task one event for each CPU, and
 * the stack must follow the task from one to the next. So its events share it.
 */
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "perf/calls.h"

struct shared_calls {
	struct lpmu_calls calls;
	struct hlist_node link;
	unsigned int users;
};

/* Protects the table, and the number of each entry's users. */
static DEFINE_MUTEX(table_lock);
static DEFINE_HASHTABLE(table, 10);

struct lpmu_calls *lpmu_calls_get(const struct task_struct *task)
{
	struct shared_calls *shared;

	guard(mutex)(&table_lock);
	hash_for_each_possible(table, shared, link, (unsigned long)task) {
		if (shared->calls.task == task)
			break;
	}
	if (!shared) {
		shared = kzalloc(sizeof(*shared), GFP_KERNEL);
		if (!shared)
			return NULL;
		shared->calls.task = task;
		hash_add(table, &shared->link, (unsigned long)task);
	}
	shared->users++;
	return &shared->calls;
}

void lpmu_calls_put(struct lpmu_calls *calls)
{
	struct shared_calls *shared = container_of(calls, struct shared_calls, calls);

	guard(mutex)(&table_lock);
	if (--shared->users)
		return;
	hash_del(&shared->link);
	kfree(shared);
}
