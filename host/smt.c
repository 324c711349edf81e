// SPDX-License-Identifier: GPL-2.0
/* Some events count wrongly, or spoil the sibling thread's counts, while SMT is on. */
#include <linux/mutex.h>
#include <linux/topology.h>

#include "host/smt.h"

static DEFINE_MUTEX(smt_lock);
static unsigned int smt_off_users;

/* The kernel sets a CPU's sibling mask before our hotplug callback asks about it. */
static bool has_sibling(unsigned int cpu)
{
	return cpumask_weight(topology_sibling_cpumask(cpu)) > 1;
}

bool lpmu_smt_off_get(void)
{
	unsigned int cpu;

	guard(mutex)(&smt_lock);
	for_each_online_cpu(cpu) {
		if (has_sibling(cpu))
			return false;
	}
	smt_off_users++;
	return true;
}

void lpmu_smt_off_put(void)
{
	guard(mutex)(&smt_lock);
	smt_off_users--;
}

bool lpmu_smt_forbids(unsigned int cpu)
{
	guard(mutex)(&smt_lock);
	return smt_off_users && has_sibling(cpu);
}
