// SPDX-License-Identifier: GPL-2.0
/*
 * lazypmu: a perf_event driver for the x86 core PMU that switches lazily.
 *
 * This file has the module's entry and exit, and the list of its PMUs. Beneath it
 * are these layers. Each calls only those below it, except through switch/hooks.h:
 *
 *   dropin/			standing in for the built-in driver, in drop-in mode
 *   perf/			what perf and users see
 *   host/			sharing the machine with the rest of the kernel
 *   pmu_ctxsw.c, switch/	saving and restoring events
 *   pmu_sched.c, sched/	choosing a counter for each event
 *   pmu_core.c			the used registers, and the record of their values
 *   x86/			what each family of CPUs has, as data
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/module.h>

#include "dropin/alias.h"
#include "dropin/setup.h"
#include "host/mode.h"
#include "host/probe.h"
#include "host/setup.h"
#include "host/unit.h"
#include "perf/bm.h"
#include "perf/callbacks.h"
#include "perf/debugfs.h"
#include "perf/event.h"
#include "perf/nmi.h"
#include "perf/rdpmc.h"
#include "perf/stand_in.h"
#include "perf/sysfs.h"
#include "perf/throttle.h"
#include "switch/overflow.h"

static struct lpmu_unit core_unit = {
	.name = "lazypmu",
	.cpu = &lpmu_core_cpu,
	.init = lpmu_sysfs_init,
	.exit = lpmu_sysfs_exit,
	.interrupt = lpmu_overflow,
	.pmu = {
		.capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE,
		.event_init = lpmu_event_init,
		.event_mapped = lpmu_event_mapped,
		.event_unmapped = lpmu_event_unmapped,
		.event_idx = lpmu_event_idx,
	},
};

/*
 * The PMUs that a machine may have beside the core one. Add a new one here; perf/bm.c
 * is an example. Only the core PMU is folded, and scrubbed at a return to user mode.
 */
static struct lpmu_unit * const other_units[] __initconst = {
	&lpmu_bm_unit,
};

/* If this fails, the unit may be in the list all the same, and tear_down() cleans it up. */
static int __init add_unit(struct lpmu_unit *unit)
{
	int err = unit->init(unit);

	if (err)
		return err;
	lpmu_unit_add(unit);

	unit->pmu.module = THIS_MODULE;
	unit->pmu.task_ctx_nr = perf_hw_context;
	lpmu_callbacks_set(&unit->pmu);
	err = perf_pmu_register(&unit->pmu, unit->name, -1);
	unit->registered = !err;
	return err;
}

static void unregister_unit(struct lpmu_unit *unit)
{
	unsigned int cpu;

	/* perf would free its rotation timers while they may still be due for a last run. */
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&lpmu_cpu_context(&unit->pmu, cpu)->hrtimer);
	lpmu_pmu_unregister(&unit->pmu);
}

/* The units go last, since interrupts and hotplug walk their list until then. */
static void tear_down(void)
{
	struct lpmu_unit *unit;

	lpmu_nmi_exit();
	lpmu_throttle_exit();
	lpmu_host_exit();
	lpmu_for_each_unit(unit)
		unit->exit(unit);
}

/* In drop-in mode no event stays on our PMU, so it can be unregistered again at once. */
static int __init add_core_unit(void)
{
	int err = add_unit(&core_unit);

	if (err || !lpmu_dropin)
		return err;
	err = lpmu_dropin_start();
	if (err)
		unregister_unit(&core_unit);
	else
		lpmu_alias_toggle_type(&core_unit.pmu);
	return err;
}

static int __init set_up(void)
{
	int err;

	err = lpmu_host_init();
	if (err)
		return err;
	err = lpmu_throttle_init();
	if (err)
		goto err_host;
	err = lpmu_nmi_init();
	if (err)
		goto err_throttle;
	err = add_core_unit();
	if (err)
		tear_down();
	return err;

err_throttle:
	lpmu_throttle_exit();
err_host:
	lpmu_host_exit();
	return err;
}

static int __init lpmu_init(void)
{
	const struct lpmu_desc *desc;
	unsigned int i;
	int err;

	err = lpmu_mode_init();
	if (!err && lpmu_dropin)
		err = lpmu_dropin_init(&core_unit);
	if (err)
		return err;
	err = set_up();
	if (err) {
		lpmu_dropin_exit();
		return err;
	}

	/* Events may be open by now, so nothing more may make the load fail. */
	for (i = 0; i < ARRAY_SIZE(other_units); i++) {
		err = add_unit(other_units[i]);
		if (err && err != -ENODEV)
			pr_err("%s is not available: %pe\n", other_units[i]->name, ERR_PTR(err));
	}
	if (lpmu_sole)
		lpmu_stand_ins_init(&core_unit.pmu);
	lpmu_debugfs_init();

	desc = &lpmu_type(0)->desc;
	pr_info("%s: %d general and %d fixed counters of %d bits, %s mode\n", desc->name,
		hweight32(desc->pmd_mask & ~desc->fixed_pmds), hweight32(desc->fixed_pmds),
		desc->width, lpmu_mode_name());
	return 0;
}
module_init(lpmu_init);

static void __exit lpmu_exit(void)
{
	struct lpmu_unit *unit;

	lpmu_debugfs_exit();
	lpmu_stand_ins_exit();
	if (lpmu_dropin)
		lpmu_alias_toggle_type(&core_unit.pmu);
	/* This comes early, as from now on an event fails to open if perf offers it to us. */
	lpmu_for_each_unit(unit) {
		if (unit->registered)
			unregister_unit(unit);
	}
	if (lpmu_dropin)
		lpmu_dropin_stop();
	tear_down();
	lpmu_dropin_exit();
}
module_exit(lpmu_exit);

MODULE_DESCRIPTION("x86 core PMU driver for perf_event that switches lazily");
MODULE_VERSION(LPMU_VERSION);
MODULE_LICENSE("GPL");
