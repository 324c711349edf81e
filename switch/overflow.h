/* SPDX-License-Identifier: GPL-2.0 */
/* The overflow handler. */
#ifndef LAZYPMU_SWITCH_OVERFLOW_H
#define LAZYPMU_SWITCH_OVERFLOW_H

#include "pmu_cpu.h"

/**
 * lpmu_overflow() - handle an interrupt, or its replay
 * @c:		the CPU, inside a section
 * @regs:	what was interrupted
 *
 * Return: whether a counter had overflowed.
 */
bool lpmu_overflow(struct lpmu_cpu *c, struct pt_regs *regs);

#endif /* LAZYPMU_SWITCH_OVERFLOW_H */
