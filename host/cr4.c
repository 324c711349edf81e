// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for finding out whether user mode may use RDPMC, without an exit.
 *
 * That is asked at each return to user mode, and the answer is in CR4, whose reads KVM
 * intercepts on AMD. So we remember a "no" until something could have changed it. While a
 * task runs, it gains the right only by a new mapping or by the system's setting, and other
 * CPUs pass such a change on by a remote call. The one change that we miss, until the next
 * switch, is made by a privileged task that writes that setting itself.
 *
 * This is needless on kernels that export cr4_read_shadow().
 */
#include "compat.h"

#include <linux/hardirq.h>
#include <linux/sched.h>

#include "host/cr4.h"
#include "switch/hooks.h"

/**
 * struct no_right - when this CPU was last seen to forbid RDPMC
 * @task:	the task that was running; it is only ever compared
 * @changes:	the sum of its switches, its changes of mappings, and the remote calls
 */
struct no_right {
	const struct task_struct *task;
	unsigned long changes;
};

static DEFINE_PER_CPU(struct no_right, no_right);

bool lpmu_user_rdpmc_cached(void)
{
	struct no_right *last = this_cpu_ptr(&no_right);
	struct mm_struct *mm = current->mm;
	unsigned long changes;
	unsigned int maps;

	if (atomic_read(&mm->context.perf_rdpmc_allowed) || !lpmu_mm_changes(mm, &maps))
		return lpmu_hw_user_rdpmc();

	changes = current->nvcsw + current->nivcsw + maps + lpmu_remote_calls();
	if (last->task == current && last->changes == changes)
		return false;
	if (lpmu_hw_user_rdpmc())
		return true;
	*last = (struct no_right){ current, changes };
	return false;
}

/* This may be asked while the task is leaving the CPU, so the answer is not kept. */
bool lpmu_hook_user_rdpmc(void)
{
	struct mm_struct *mm = current->mm;

	if (LPMU_CR4_READ_TRAPS && !(mm && atomic_read(&mm->context.perf_rdpmc_allowed)))
		return false;
	return lpmu_hw_user_rdpmc();
}
