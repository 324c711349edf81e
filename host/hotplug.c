// SPDX-License-Identifier: GPL-2.0
/*
 * CPU hotplug.
 *
 * perf adds and deletes events on a CPU before our online callback has run, and
 * after our offline one. lpmu_owner_remove_cpu() says how that is made safe.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "host/arrival.h"
#include "host/hotplug.h"
#include "host/owner.h"
#include "host/smt.h"
#include "host/thread.h"
#include "host/unit.h"
#include "switch/life.h"

static enum cpuhp_state prepare_state, online_state;

/* Runs on another CPU, before @cpu comes up with unknown values in its registers. */
static int prepare_cpu(unsigned int cpu)
{
	struct lpmu_unit *unit;

	lpmu_for_each_unit(unit)
		lpmu_abandon(per_cpu_ptr(unit->cpu, cpu));
	lpmu_timers_stop(cpu);
	return 0;
}

static int add_cpu_if_usable(unsigned int cpu)
{
	const char *why;
	int err;

	err = lpmu_cpu_type(cpu) ? 0 : lpmu_describe_cpu(cpu, &why);
	if (err) {
		pr_err("no usable PMU on CPU %u: %s\n", cpu, why);
		return err;
	}
	lpmu_owner_add_cpu(cpu);
	return 0;
}

/* A CPU whose PMU we cannot drive comes online all the same, and gets no event. */
static int online_cpu(unsigned int cpu)
{
	int err;

	if (lpmu_smt_forbids(cpu)) {
		pr_warn("CPU %u stays offline: an open event needs SMT to be off\n", cpu);
		return -EBUSY;
	}
	err = lpmu_thread_start(cpu);
	if (!err)
		add_cpu_if_usable(cpu);
	return err;
}

static int offline_cpu(unsigned int cpu)
{
	lpmu_owner_remove_cpu(cpu);
	return 0;
}

/*
 * The kernel could run the online callback for us, but it would wait for a thread
 * on each CPU, which a real-time task can keep from running.
 */
static int __init add_online_cpus(void)
{
	unsigned int cpu;
	int err;

	for_each_possible_cpu(cpu)
		per_cpu(lpmu_core_cpu, cpu).policy = LPMU_EAGER;
	for_each_online_cpu(cpu) {
		err = add_cpu_if_usable(cpu) ?: lpmu_thread_start(cpu);
		if (err)
			return err;
	}
	return 0;
}

int __init lpmu_hotplug_init(void)
{
	int err;

	guard(cpus_read_lock)();
	err = add_online_cpus();
	if (err)
		return err;

	err = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN, "perf/lazypmu:prepare",
						   prepare_cpu, NULL);
	if (err < 0)
		return err;
	prepare_state = err;

	err = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "perf/lazypmu:online",
						   online_cpu, offline_cpu);
	if (err < 0) {
		cpuhp_remove_state_nocalls_cpuslocked(prepare_state);
		return err;
	}
	online_state = err;
	return 0;
}

void lpmu_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(online_state);
	cpuhp_remove_state_nocalls(prepare_state);
}
