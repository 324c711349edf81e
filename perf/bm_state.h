/* SPDX-License-Identifier: GPL-2.0 */
/* The kind of PMD of a Branch Monitoring event, and its interrupt. */
#ifndef LAZYPMU_PERF_BM_STATE_H
#define LAZYPMU_PERF_BM_STATE_H

#include "pmu_cpu.h"

extern const struct lpmu_kind lpmu_stateful;

/**
 * lpmu_bm_interrupt() - as lpmu_overflow(), for Branch Monitoring
 * @c:		the CPU
 * @regs:	the registers of what was interrupted
 *
 * Return: the PMDs that had detected something.
 */
u32 lpmu_bm_interrupt(struct lpmu_cpu *c, struct pt_regs *regs);

#endif /* LAZYPMU_PERF_BM_STATE_H */
