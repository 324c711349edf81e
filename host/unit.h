/* SPDX-License-Identifier: GPL-2.0 */
/* Our PMUs. To keep them apart from perf's &struct pmu, they are called units. */
#ifndef LAZYPMU_HOST_UNIT_H
#define LAZYPMU_HOST_UNIT_H

#include <linux/percpu.h>

#include "pmu_cpu.h"

/**
 * struct lpmu_unit - a PMU that perf knows
 * @pmu:	perf's side
 * @cpu:	ours, for each CPU
 */
struct lpmu_unit {
	struct pmu pmu;
	struct lpmu_cpu __percpu *cpu;
};

DECLARE_PER_CPU_ALIGNED(struct lpmu_cpu, lpmu_core_cpu);
extern struct lpmu_unit *lpmu_core_unit;

/* Whether a CPU's core PMU is in our hands. It has the form that on_each_cpu_cond() wants. */
static inline bool lpmu_core_claimed(int cpu, void *unused)
{
	return READ_ONCE(per_cpu(lpmu_core_cpu, cpu).claimed);
}

/**
 * lpmu_unit_register() - make a PMU with the common callbacks, and register it
 * @unit:	is set before any event can be opened, and is NULL after a failure
 * @model:	what to copy, with event_init and attr_groups set
 * @name:	its name
 *
 * Return: 0 or an errno.
 */
int lpmu_unit_register(struct lpmu_unit **unit, const struct lpmu_unit *model, const char *name);

/**
 * lpmu_unit_unregister() - undo lpmu_unit_register()
 * @unit: a PMU that has no event
 */
void lpmu_unit_unregister(struct lpmu_unit *unit);

#endif /* LAZYPMU_HOST_UNIT_H */
