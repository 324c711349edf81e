// SPDX-License-Identifier: GPL-2.0
/*
 * lazypmu: a perf_event driver for the x86 core PMU that switches lazily.
 *
 * The module's entry and exit, and the registering of its PMUs.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/module.h>
#include <linux/slab.h>

#include "host/probe.h"
#include "host/setup.h"
#include "host/unit.h"
#include "perf/bm.h"
#include "perf/callbacks.h"
#include "perf/debugfs.h"
#include "perf/event.h"
#include "perf/nmi.h"
#include "perf/rdpmc.h"
#include "perf/sysfs.h"
#include "perf/throttle.h"

DEFINE_PER_CPU_ALIGNED(struct lpmu_cpu, lpmu_core_cpu);
struct lpmu_unit *lpmu_core_unit __ro_after_init;

int __init lpmu_unit_register(struct lpmu_unit **unit, const struct lpmu_unit *model,
			      const char *name)
{
	struct pmu *pmu;
	int err;

	*unit = kmemdup(model, sizeof(*model), GFP_KERNEL);
	if (!*unit)
		return -ENOMEM;

	pmu = &(*unit)->pmu;
	pmu->module = THIS_MODULE;
	pmu->task_ctx_nr = perf_hw_context;
	lpmu_callbacks_set(pmu);
	err = perf_pmu_register(pmu, name, -1);
	if (err) {
		kfree(*unit);
		*unit = NULL;
	}
	return err;
}

void lpmu_unit_unregister(struct lpmu_unit *unit)
{
	unsigned int cpu;

	/* perf would free these while they may still be due for a last run. */
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&lpmu_cpu_context(&unit->pmu, cpu)->hrtimer);
	lpmu_pmu_unregister(&unit->pmu);
	kfree(unit);
}

static const struct lpmu_unit core_model __initconst = {
	.cpu = &lpmu_core_cpu,
	.pmu = {
		.capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE,
		.attr_groups = lpmu_sysfs_groups,
		.event_init = lpmu_event_init,
		.event_mapped = lpmu_event_mapped,
		.event_unmapped = lpmu_event_unmapped,
		.event_idx = lpmu_event_idx,
	},
};

static int __init lpmu_init(void)
{
	const struct lpmu_desc *desc;
	int err;

	lpmu_bm_detect();
	err = lpmu_host_init();
	if (err)
		return err;
	err = lpmu_throttle_init();
	if (err)
		goto err_host;
	err = lpmu_nmi_init();
	if (err)
		goto err_throttle;
	err = lpmu_sysfs_init();
	if (err)
		goto err_nmi;
	/* Events may be opened from here on, so nothing after it may fail. */
	err = lpmu_unit_register(&lpmu_core_unit, &core_model, "lazypmu");
	if (err)
		goto err_sysfs;
	lpmu_bm_register();
	lpmu_debugfs_init();

	desc = &lpmu_type(0)->desc;
	pr_info("%s: %d general and %d fixed counters of %d bits, %s mode\n", desc->name,
		hweight32(desc->pmd_mask & ~desc->fixed_pmds), hweight32(desc->fixed_pmds),
		desc->width, lpmu_sole ? "sole" : "shared");
	return 0;

err_sysfs:
	lpmu_sysfs_exit();
err_nmi:
	lpmu_nmi_exit();
err_throttle:
	lpmu_throttle_exit();
err_host:
	lpmu_host_exit();
	return err;
}
module_init(lpmu_init);

static void __exit lpmu_exit(void)
{
	lpmu_debugfs_exit();
	lpmu_bm_unregister();
	lpmu_unit_unregister(lpmu_core_unit);
	lpmu_sysfs_exit();
	lpmu_nmi_exit();
	lpmu_throttle_exit();
	lpmu_host_exit();
}
module_exit(lpmu_exit);

MODULE_DESCRIPTION("x86 core PMU driver for perf_event that switches lazily");
MODULE_VERSION(LPMU_VERSION);
MODULE_LICENSE("GPL");
