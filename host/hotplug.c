// SPDX-License-Identifier: GPL-2.0
/* CPU hotplug. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>

#include "host/hotplug.h"
#include "host/owner.h"
#include "host/smt.h"
#include "host/unit.h"
#include "perf/bm.h"
#include "pmu_ctxsw.h"
#include "switch/life.h"

static bool loading = true;
static enum cpuhp_state prepare_state, online_state;

/* Runs on another CPU, before @cpu comes up with who knows what in its registers. */
static int prepare_cpu(unsigned int cpu)
{
	struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu);

	lpmu_owner_lock();
	lpmu_abandon(c);
	c->tidy = true;
	lpmu_abandon(per_cpu_ptr(&lpmu_bm_cpu, cpu));
	lpmu_owner_unlock();
	return 0;
}

static int online_cpu(unsigned int cpu)
{
	struct lpmu_cpu *bm = per_cpu_ptr(&lpmu_bm_cpu, cpu);
	const char *why;
	int err;

	if (lpmu_smt_forbids(cpu)) {
		pr_warn("CPU %u stays offline: an open event needs SMT to be off\n", cpu);
		return -EBUSY;
	}

	err = lpmu_cpu_type(cpu) ? 0 : lpmu_describe_cpu(cpu, &why);
	if (err) {
		pr_err("no usable PMU on CPU %u: %s\n", cpu, why);
		return READ_ONCE(loading) ? err : 0;
	}

	if (bm->regs.desc) {
		guard(irqsave)();
		if (!bm->claimed)
			lpmu_claim(bm);
	}
	lpmu_owner_add_cpu(cpu);
	return 0;
}

static int offline_cpu(unsigned int cpu)
{
	lpmu_owner_remove_cpu(cpu);
	return 0;
}

int __init lpmu_hotplug_init(void)
{
	unsigned int cpu;
	int err;

	for_each_possible_cpu(cpu)
		prepare_cpu(cpu);

	err = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/lazypmu:prepare",
					prepare_cpu, NULL);
	if (err < 0)
		return err;
	prepare_state = err;

	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/lazypmu:online",
				online_cpu, offline_cpu);
	if (err < 0) {
		cpuhp_remove_state_nocalls(prepare_state);
		return err;
	}
	online_state = err;
	WRITE_ONCE(loading, false);
	return 0;
}

void lpmu_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(online_state);
	cpuhp_remove_state_nocalls(prepare_state);
}
