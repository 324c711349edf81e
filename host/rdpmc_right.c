// SPDX-License-Identifier: GPL-2.0
/* Changing the right to use RDPMC on a CPU that has the mm loaded. */
#include <linux/mmu_context.h>

#include "host/call.h"
#include "host/rdpmc_right.h"

/* In a kernel thread, this makes the next task's switch a real change of mm. */
void lpmu_drop_lazy_mm(void)
{
	preempt_disable();
	leave_mm();
	preempt_enable();
}

/* Makes a change of the right take effect on every CPU that has @mm loaded. */
void lpmu_reload_mm(struct mm_struct *mm)
{
	lpmu_call_on_cpus(mm_cpumask(mm), lpmu_drop_lazy_mm);
}
