// SPDX-License-Identifier: GPL-2.0
/* The list of our PMUs, for the code that treats them all alike. */
#include "host/unit.h"
#include "switch/life.h"

DEFINE_PER_CPU_ALIGNED(struct lpmu_cpu, lpmu_core_cpu);

struct lpmu_unit *lpmu_units;

void lpmu_unit_add(struct lpmu_unit *unit)
{
	struct lpmu_unit **last = &lpmu_units;
	unsigned int cpu;

	/* A record that is all zeroes would say that each selector is known to hold 0. */
	for_each_possible_cpu(cpu)
		lpmu_abandon(per_cpu_ptr(unit->cpu, cpu));

	while (*last)
		last = &(*last)->next;
	/* The unit is complete before an NMI can find it. */
	smp_store_release(last, unit);
}
