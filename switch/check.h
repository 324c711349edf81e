/* SPDX-License-Identifier: GPL-2.0 */
/* The invariants, which "make LPMU_CHECK=1" and the model test check after every step. */
#ifndef LAZYPMU_SWITCH_CHECK_H
#define LAZYPMU_SWITCH_CHECK_H

#include "pmu_cpu.h"

/**
 * lpmu_check() - warn if a CPU's state breaks an invariant
 * @c:		this CPU, inside a section
 * @settled:	the plan has just been applied
 */
#ifdef LPMU_CHECK
void lpmu_check(const struct lpmu_cpu *c, bool settled);
#else
static inline void lpmu_check(const struct lpmu_cpu *c, bool settled)
{
}
#endif

#endif /* LAZYPMU_SWITCH_CHECK_H */
