/* SPDX-License-Identifier: GPL-2.0 */
/* The list of our PMUs. To keep them apart from perf's &struct pmu, they are called units. */
#ifndef LAZYPMU_HOST_UNIT_H
#define LAZYPMU_HOST_UNIT_H

#include <linux/percpu.h>

#include "pmu_cpu.h"

struct seq_file;

/**
 * struct lpmu_unit - one of our PMUs
 * @pmu:	perf's side. Set event_init and whatever else is particular to
 *		the unit; pmu_x86.c adds the common callbacks.
 * @name:	its name in sysfs
 * @cpu:	its state on each CPU
 * @init:	finds the hardware, and sets up @cpu and the files in sysfs. It
 *		returns 0, -ENODEV if this machine has no such unit, or another errno.
 * @exit:	undoes a successful @init
 * @interrupt:	its overflow handler, which does as lpmu_overflow() does
 * @show:	adds words to its line for this CPU in debugfs, or is NULL
 * @registered:	perf knows it
 * @next:	the next unit that this machine has
 */
struct lpmu_unit {
	struct pmu pmu;
	const char *name;
	struct lpmu_cpu __percpu *cpu;
	int (*init)(struct lpmu_unit *unit);
	void (*exit)(struct lpmu_unit *unit);
	u32 (*interrupt)(struct lpmu_cpu *c, struct pt_regs *regs);
	void (*show)(struct seq_file *m);
	bool registered;
	struct lpmu_unit *next;
};

/* The state of the core PMU: the unit that we share with the built-in driver. */
DECLARE_PER_CPU_ALIGNED(struct lpmu_cpu, lpmu_core_cpu);

/* Whether a CPU's core PMU is in our hands. It has the form that on_each_cpu_cond() wants. */
static inline bool lpmu_core_claimed(int cpu, void *unused)
{
	return READ_ONCE(per_cpu(lpmu_core_cpu, cpu).claimed);
}

/* The list only grows, so any context may walk it. */
extern struct lpmu_unit *lpmu_units;

#define lpmu_for_each_unit(unit) \
	for ((unit) = READ_ONCE(lpmu_units); (unit); (unit) = READ_ONCE((unit)->next))

/**
 * lpmu_unit_add() - put a unit at the end of the list
 * @unit: a unit whose @init has succeeded
 */
void lpmu_unit_add(struct lpmu_unit *unit);

#endif /* LAZYPMU_HOST_UNIT_H */
