/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What happens to a whole CPU's PMU, rather than to one event. Unless it says
 * otherwise, each function runs on that CPU with interrupts off.
 */
#ifndef LAZYPMU_SWITCH_LIFE_H
#define LAZYPMU_SWITCH_LIFE_H

#include "pmu_cpu.h"

/**
 * lpmu_set_policy() - change the policy, which live events follow from their next restore
 * @c:		the CPU
 * @policy:	any but %LPMU_AUTO
 */
void lpmu_set_policy(struct lpmu_cpu *c, enum lpmu_policy policy);

/**
 * lpmu_suspend() - save every event, and leave the PMU stopped and zeroed
 * @c: the CPU
 *
 * Events may still be added and deleted, but none counts until lpmu_resume().
 */
void lpmu_suspend(struct lpmu_cpu *c);

/**
 * lpmu_resume() - undo lpmu_suspend(), whatever the registers hold by now
 * @c: the CPU
 */
void lpmu_resume(struct lpmu_cpu *c);

/**
 * lpmu_pause() - as lpmu_suspend(), for a caller that may be preempted meanwhile
 * @c: the CPU
 *
 * If an event is added while another task runs, counting resumes at once, so that the
 * event misses nothing.
 */
void lpmu_pause(struct lpmu_cpu *c);

/**
 * lpmu_unpause() - undo lpmu_pause(), whatever the registers hold by now
 * @c: the CPU
 */
void lpmu_unpause(struct lpmu_cpu *c);

/**
 * lpmu_unclaim() - leave the PMU stopped and zeroed for another driver
 * @c: a CPU with no event. The next one to be added claims the PMU again.
 */
void lpmu_unclaim(struct lpmu_cpu *c);

/**
 * lpmu_evacuate() - as lpmu_unclaim(), for a CPU that may have events
 * @c: the CPU, inside a section
 *
 * Each event is saved and dropped from the plan. perf is not told, so the caller
 * must give the events to another driver.
 */
void lpmu_evacuate(struct lpmu_cpu *c);

/**
 * lpmu_reclaim() - reset the PMU, which someone else may have written, and keep the events
 * @c: the CPU, inside a section
 */
void lpmu_reclaim(struct lpmu_cpu *c);

/**
 * lpmu_tidy() - stop and zero the counters that no event uses
 * @c: the CPU
 */
void lpmu_tidy(struct lpmu_cpu *c);

/**
 * lpmu_abandon() - as lpmu_unclaim(), but without touching a register
 * @c: a CPU that is offline. Any CPU may call this.
 */
void lpmu_abandon(struct lpmu_cpu *c);

/**
 * lpmu_recover_zeroed() - carry on after someone else has zeroed a counter
 * @c:		the CPU, with no section open
 * @pmd:	the counter. Suspend and resume the CPU soon, to reload it.
 *
 * Return: whether an event has lost what it counted since it was last read.
 */
bool lpmu_recover_zeroed(struct lpmu_cpu *c, unsigned int pmd);

#endif /* LAZYPMU_SWITCH_LIFE_H */
