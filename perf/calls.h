/* SPDX-License-Identifier: GPL-2.0 */
/* The saved call stacks of tasks. Both functions may sleep. */
#ifndef LAZYPMU_PERF_CALLS_H
#define LAZYPMU_PERF_CALLS_H

#include "switch/branches.h"

/**
 * lpmu_calls_get() - find or make the saved call stack of a task
 * @task: the task, which the caller keeps from being freed until it calls lpmu_calls_put()
 *
 * Return: the stack, or NULL if memory is short.
 */
struct lpmu_calls *lpmu_calls_get(const struct task_struct *task);

void lpmu_calls_put(struct lpmu_calls *calls);

#endif /* LAZYPMU_PERF_CALLS_H */
