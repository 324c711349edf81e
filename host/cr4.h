/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the current task may use RDPMC. This provides lpmu_hook_user_rdpmc(). */
#ifndef LAZYPMU_HOST_CR4_H
#define LAZYPMU_HOST_CR4_H

#include <pmu_hw.h>

bool lpmu_user_rdpmc_cached(void);

/* For a task that is about to return to user mode, with interrupts off. */
static __always_inline bool lpmu_user_rdpmc(void)
{
	return LPMU_CR4_READ_TRAPS ? lpmu_user_rdpmc_cached() : lpmu_hw_user_rdpmc();
}

#endif /* LAZYPMU_HOST_CR4_H */
