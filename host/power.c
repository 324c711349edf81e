// SPDX-License-Identifier: GPL-2.0
/*
 * System sleep, hibernation, reboot and kexec.
 *
 * Registers lose their values in a sleep, and the next kernel takes an enabled
 * counter for broken hardware. So every unit is suspended before any of these.
 */
#include "compat.h"

#include <linux/irq_work.h>
#include <linux/reboot.h>
#include <asm/irq_vectors.h>

#include "host/power.h"
#include "host/unit.h"
#include "switch/life.h"

static void suspend_cpu(void)
{
	struct lpmu_unit *unit;

	lpmu_for_each_unit(unit)
		lpmu_suspend(this_cpu_ptr(unit->cpu));
}

static void resume_cpu(void)
{
	struct lpmu_unit *unit;

	lpmu_for_each_unit(unit)
		lpmu_resume(this_cpu_ptr(unit->cpu));

	/*
	 * If the suspend queued an irq_work, the sleep has lost its interrupt. The
	 * kernel raises no other for this CPU's irq_work until that one has run.
	 */
	if (arch_irq_work_has_interrupt())
		apic->send_IPI_self(IRQ_WORK_VECTOR);
}

/* Sleep and hibernation take all other CPUs offline first, so this is for the last. */
LPMU_DEFINE_SYSCORE(last_cpu, suspend_cpu, resume_cpu);

static void shut_down_cpu(void *unused)
{
	suspend_cpu();
}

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
