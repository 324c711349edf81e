/* SPDX-License-Identifier: GPL-2.0 */
/* The details of a sample: its branch stack, and what a precise record holds. */
#ifndef LAZYPMU_PERF_DETAIL_H
#define LAZYPMU_PERF_DETAIL_H

#include "pmu_cpu.h"

/* Whether an event's samples have any. */
static inline bool lpmu_has_details(struct perf_event *event)
{
	return is_sampling_event(event) && (event->attr.precise_ip || has_branch_stack(event));
}

/**
 * lpmu_detail_objection() - see whether an event asks for details that we never have
 * @event: the event
 *
 * Return: the reason for refusing it, or NULL.
 */
const char *lpmu_detail_objection(struct perf_event *event);

/**
 * lpmu_detail_init() - get what an event needs for its details, if it has any
 * @ev: a new event. If it has details, this and lpmu_detail_exit() may sleep.
 *
 * Return: 0, or -ENOMEM with nothing to undo.
 */
int lpmu_detail_init(struct lpmu_event *ev);

void lpmu_detail_exit(struct lpmu_event *ev);

/**
 * lpmu_detail_regs() - make the registers for the sample of a precise event
 * @ev:		the event, which has its record
 * @interrupted: the registers of what was interrupted
 * @regs:	gets the result
 */
void lpmu_detail_regs(const struct lpmu_event *ev, struct pt_regs *interrupted,
		      struct pt_regs *regs);

/**
 * lpmu_detail_write() - add the details to a sample, and pass it to &lpmu_event.handler
 * @ev:		the event, whose sample we are handing to perf
 * @data:	the sample
 * @regs:	its registers
 */
void lpmu_detail_write(const struct lpmu_event *ev, struct perf_sample_data *data,
		       struct pt_regs *regs);

#endif /* LAZYPMU_PERF_DETAIL_H */
