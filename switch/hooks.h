/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the switch needs from the layers above it. These are the only calls that
 * go upwards. Each runs with interrupts off, perhaps in an NMI.
 */
#ifndef LAZYPMU_SWITCH_HOOKS_H
#define LAZYPMU_SWITCH_HOOKS_H

#include "pmu_cpu.h"

/**
 * lpmu_hook_arrival() - report that an event starts on this CPU
 *
 * This is called once each time that &lpmu_cpu.announce has been set.
 */
void lpmu_hook_arrival(void);

/**
 * lpmu_hook_watch_user_return() - have lpmu_scrub() called on this CPU before
 * user mode next runs with RDPMC allowed
 *
 * Return: false if that cannot be arranged from this context.
 */
bool lpmu_hook_watch_user_return(void);

/**
 * lpmu_hook_user_rdpmc() - guess whether the current task may use RDPMC
 *
 * Return: the guess. A wrong "no" only leaves the scrub to the return to user mode.
 */
bool lpmu_hook_user_rdpmc(void);

/** lpmu_hook_sweep_later() - have lpmu_sweep() called on this CPU after the idle time */
void lpmu_hook_sweep_later(void);

/** lpmu_hook_expect_nmi() - report an overflow, whose NMI may be still to come */
void lpmu_hook_expect_nmi(void);

/**
 * lpmu_hook_replay() - have the overflow handler run as soon as interrupts are on
 *
 * That run, in an ordinary interrupt, is called a replay. It does the work of an
 * NMI that came at a bad moment, or that will never come.
 */
void lpmu_hook_replay(void);

/**
 * lpmu_hook_throttle_window() - name this CPU's current throttling window
 *
 * Return: a number other than 0, which no other window has on any CPU.
 */
u64 lpmu_hook_throttle_window(void);

/**
 * lpmu_hook_follow_task() - have perf delete and add an event at every switch of its task
 * @ev:	a task's event that is being added, or deleted
 * @on:	which of the two
 */
void lpmu_hook_follow_task(struct lpmu_event *ev, bool on);

/**
 * lpmu_hook_write_sample() - hand one sample, of hw.last_period events, to perf
 * @ev:		the event. perf may read or stop it, or its group, meanwhile.
 * @regs:	the registers of what was interrupted
 *
 * Return: false if perf cannot take it now.
 */
bool lpmu_hook_write_sample(struct lpmu_event *ev, struct pt_regs *regs);

#endif /* LAZYPMU_SWITCH_HOOKS_H */
