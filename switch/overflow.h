/* SPDX-License-Identifier: GPL-2.0 */
/* The overflow handler. It runs in an NMI or a replay, inside a section that its caller opens. */
#ifndef LAZYPMU_SWITCH_OVERFLOW_H
#define LAZYPMU_SWITCH_OVERFLOW_H

#include "pmu_cpu.h"

/**
 * lpmu_overflow() - write the samples that are due, and reload their counters
 * @c:		the CPU, with a counter in &lpmu_cpu.interrupting
 * @regs:	the registers of what was interrupted
 *
 * This also unmasks the PMU's interrupt.
 *
 * Return: the first PMD of each event that had overflowed.
 */
u32 lpmu_overflow(struct lpmu_cpu *c, struct pt_regs *regs);

/**
 * lpmu_overflow_sample() - write an event's sample, and stop it if that was its last
 * @c:		the CPU
 * @ev:		a live sampling event whose sample is due
 * @regs:	the registers of what was interrupted
 */
void lpmu_overflow_sample(struct lpmu_cpu *c, struct lpmu_event *ev, struct pt_regs *regs);

#endif /* LAZYPMU_SWITCH_OVERFLOW_H */
