// SPDX-License-Identifier: GPL-2.0
/* Setting up the files of this folder in order, and deciding whether to load at all. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/moduleparam.h>

#include "host/arrival.h"
#include "host/foreign.h"
#include "host/guest.h"
#include "host/hotplug.h"
#include "host/orphan.h"
#include "host/owner.h"
#include "host/power.h"
#include "host/record_area.h"
#include "host/setup.h"
#include "host/smt.h"
#include "host/switches.h"
#include "host/thread.h"
#include "host/user_return.h"
#include "host/watchdog.h"
#include "pmu_cpu.h"

bool lpmu_assume_idle;
module_param_named(assume_idle, lpmu_assume_idle, bool, 0444);
MODULE_PARM_DESC(assume_idle, "Promise that the built-in driver stays unused, on CPUs where lazypmu cannot make sure");

static int __init check_hardware(void)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;
	int err;

	if ((desc->flags & LPMU_DESC_NO_RESERVE) && !lpmu_sole && !lpmu_assume_idle) {
		pr_err("shared mode is refused: on this CPU the built-in driver cannot be locked out. Boot with initcall_blacklist=init_hw_perf_events, or promise with assume_idle=1 that it stays unused\n");
		return -EBUSY;
	}
	if (desc->flags & LPMU_DESC_NO_SMT) {
		if (!lpmu_smt_off_get()) {
			pr_err("no usable PMU: Hyper-Threading is on, and siblings share every register; turn it off (nosmt)\n");
			return -ENODEV;
		}
		lpmu_smt_off_put();
	}

	/* The first takeover tries the counters out. If they are busy, the first event will. */
	err = lpmu_owner_get();
	if (!err)
		lpmu_owner_put();
	return err == -EBUSY ? 0 : err;
}

int __init lpmu_host_init(void)
{
	int err;

	err = lpmu_sole ? 0 : lpmu_watchdog_init();
	if (err)
		return err;

	lpmu_threads_init();
	lpmu_arrival_init();
	err = lpmu_hotplug_init();
	if (err)
		goto err_threads;
	err = lpmu_foreign_init();
	if (err)
		goto err_hotplug;
	err = check_hardware() ?: lpmu_record_areas_init() ?: lpmu_guest_init();
	if (err)
		goto err_foreign;
	err = lpmu_power_init();
	if (!err)
		return 0;

	lpmu_guest_exit();
err_foreign:
	lpmu_record_areas_exit();
	lpmu_foreign_exit();
err_hotplug:
	lpmu_hotplug_exit();
err_threads:
	lpmu_threads_exit();
	lpmu_types_free();
	if (!lpmu_sole)
		lpmu_watchdog_exit();
	return err;
}

void lpmu_host_exit(void)
{
	lpmu_orphans_exit();
	lpmu_power_exit();
	lpmu_switches_exit();
	lpmu_guest_exit();
	lpmu_record_areas_exit();
	lpmu_foreign_exit();
	/* The offline callback is what removes the notifier from a CPU that goes meanwhile. */
	lpmu_user_return_exit();
	lpmu_hotplug_exit();
	lpmu_arrival_exit();
	lpmu_threads_exit();
	lpmu_types_free();
	if (!lpmu_sole)
		lpmu_watchdog_exit();
}
