/* SPDX-License-Identifier: GPL-2.0 */
/* The last branch records. All of this runs inside a section, unless it says otherwise. */
#ifndef LAZYPMU_SWITCH_BRANCHES_H
#define LAZYPMU_SWITCH_BRANCHES_H

#include "pmu_cpu.h"

/**
 * struct lpmu_calls - a task's call stack, while the registers do not follow it
 * @task:	the task. Only the CPU that runs it touches the rest.
 * @home:	the registers that it was saved from
 * @clock:	their &lpmu_branch_state.clock at that time
 * @top:	the place of the newest call in them
 * @depth:	how many calls there are
 * @call:	the calls, from the newest
 */
struct lpmu_calls {
	const struct task_struct *task;
	const struct lpmu_branch_state *home;
	u64 clock;
	u8 top;
	u8 depth;
	struct lpmu_branch call[LPMU_MAX_BRANCHES];
};

/**
 * lpmu_branches_sync() - have the records serve exactly these events
 * @c:		the CPU
 * @pmds:	the counters of the added events that have a branch stack
 */
void lpmu_branches_sync(struct lpmu_cpu *c, u32 pmds);

/* Their parts of the functions in switch/facility.h. */
void lpmu_branches_wipe(struct lpmu_cpu *c);
void lpmu_branches_forget(struct lpmu_cpu *c);

/**
 * lpmu_branches_switch() - give the records to the task that the scheduler has chosen
 * @c:		the CPU, with no section open
 * @next:	that task
 */
void lpmu_branches_switch(struct lpmu_cpu *c, const struct task_struct *next);

/**
 * lpmu_branches_are_current() - see whether the records hold the current task's branches alone
 * @c: the CPU
 *
 * If they do not, they will from now on.
 *
 * Return: whether they do.
 */
bool lpmu_branches_are_current(struct lpmu_cpu *c);

/* The place of the newest record. */
unsigned int lpmu_branches_top(struct lpmu_cpu *c);

/**
 * lpmu_branches_read() - read one record
 * @c:		the CPU
 * @top:	from lpmu_branches_top()
 * @age:	0 for the newest. The caller goes on to older ones until this fails.
 * @branch:	gets the record
 *
 * Return: false if the task has no such record.
 */
bool lpmu_branches_read(struct lpmu_cpu *c, unsigned int top, unsigned int age,
			struct lpmu_branch *branch);

/* Lets the records, which are on, record again after the overflow handler has read them. */
void lpmu_branches_thaw(struct lpmu_cpu *c);

#endif /* LAZYPMU_SWITCH_BRANCHES_H */
