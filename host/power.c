// SPDX-License-Identifier: GPL-2.0
/*
 * System sleep, hibernation, reboot and kexec.
 *
 * Registers lose their values in a sleep, and the next kernel takes an enabled
 * counter for broken hardware. So every unit is suspended before any of these.
 */
#include "compat.h"

#include <linux/reboot.h>

#include "host/power.h"
#include "host/unit.h"
#include "perf/bm.h"
#include "perf/nmi.h"
#include "switch/life.h"

/* Suspend and hibernation take the other CPUs offline; this is for the last. */
static void suspend_cpu(void)
{
	lpmu_suspend(this_cpu_ptr(&lpmu_core_cpu));
	lpmu_suspend(this_cpu_ptr(&lpmu_bm_cpu));
}

static void resume_cpu(void)
{
	lpmu_resume(this_cpu_ptr(&lpmu_bm_cpu));
	lpmu_resume(this_cpu_ptr(&lpmu_core_cpu));
	lpmu_nmi_resume();
}

LPMU_DEFINE_SYSCORE(last_cpu, suspend_cpu, resume_cpu);

static void shut_down_cpu(void *unused)
{
	suspend_cpu();
}

/* The next kernel, after a kexec too, takes an enabled counter for broken hardware. */
static int on_reboot(struct notifier_block *nb, unsigned long action, void *data)
{
	on_each_cpu(shut_down_cpu, NULL, true);
	return NOTIFY_DONE;
}

static struct notifier_block reboot_notifier = { .notifier_call = on_reboot };

int __init lpmu_power_init(void)
{
	int err = register_reboot_notifier(&reboot_notifier);

	if (!err)
		register_syscore(&last_cpu);
	return err;
}

void lpmu_power_exit(void)
{
	unregister_syscore(&last_cpu);
	unregister_reboot_notifier(&reboot_notifier);
}
