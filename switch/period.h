/* SPDX-License-Identifier: GPL-2.0 */
/* Sample periods. */
#ifndef LAZYPMU_SWITCH_PERIOD_H
#define LAZYPMU_SWITCH_PERIOD_H

#include "pmu_cpu.h"

/**
 * lpmu_period_load() - load a sampling event's counter for its next sample
 * @c:	the CPU, disabled
 * @ev:	the event, up to date
 */
void lpmu_period_load(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_period_begin() - take in what perf changed while an event was stopped
 * @c:	the CPU, disabled
 * @ev:	a sampling event that is about to start
 */
void lpmu_period_begin(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_period_elapse() - count events towards the next sample
 * @c:		the CPU, disabled
 * @ev:		a sampling event, whose count has them already
 * @delta:	how many
 */
void lpmu_period_elapse(struct lpmu_cpu *c, struct lpmu_event *ev, u64 delta);

/**
 * lpmu_period_sample() - write the sample that is due, and start a new period
 * @c:		the CPU, disabled
 * @ev:		a live sampling event
 * @regs:	what was interrupted
 */
void lpmu_period_sample(struct lpmu_cpu *c, struct lpmu_event *ev, struct pt_regs *regs);

#endif /* LAZYPMU_SWITCH_PERIOD_H */
