// SPDX-License-Identifier: GPL-2.0
/* The list of our PMUs, for the code that treats them all alike. */
#include "host/unit.h"

DEFINE_PER_CPU_ALIGNED(struct lpmu_cpu, lpmu_core_cpu);

struct lpmu_unit *lpmu_units;

void lpmu_unit_add(struct lpmu_unit *unit)
{
	struct lpmu_unit **last = &lpmu_units;

	while (*last)
		last = &(*last)->next;
	/* The unit is complete before an NMI can find it. */
	smp_store_release(last, unit);
}
