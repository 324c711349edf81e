/* SPDX-License-Identifier: GPL-2.0 */
/* Saving and restoring Branch Monitoring's window, and its interrupt. */
#ifndef LAZYPMU_PERF_BM_STATE_H
#define LAZYPMU_PERF_BM_STATE_H

#include "pmu_cpu.h"

extern const struct lpmu_state_ops lpmu_bm_state_ops;

/**
 * lpmu_bm_interrupt() - as lpmu_overflow(), for Branch Monitoring
 * @c:		this CPU, inside a section
 * @regs:	what was interrupted
 *
 * Return: whether there was a detection.
 */
bool lpmu_bm_interrupt(struct lpmu_cpu *c, struct pt_regs *regs);

#endif /* LAZYPMU_PERF_BM_STATE_H */
