/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of the hardware. The callers of the functions that probe it
 * exclude each other, and keep the CPUs that they name online.
 */
#ifndef LAZYPMU_HOST_PROBE_H
#define LAZYPMU_HOST_PROBE_H

#include <linux/cpumask.h>

#include "host/core_type.h"

/* How many events a task is taken to have, when the policies are compared. */
#define LPMU_TYPICAL_EVENTS	4

/**
 * struct lpmu_costs - what register accesses take, in TSC cycles
 * @read:	a read of a counter
 * @write:	a write that starts or stops counters
 */
struct lpmu_costs {
	u64 read;
	u64 write;
};

/* Asks the CPU that the caller runs on. */
extern const struct lpmu_probe lpmu_this_cpu;

/*
 * Where the built-in driver cannot be locked out, this is set before the first probe.
 * It stops this CPU's events, calls @fn, and starts them again. Interrupts are off.
 */
extern void (*lpmu_probe_lender)(void (*fn)(void *), void *arg);

/**
 * lpmu_describe_cpu() - find a CPU's type of core, and add it if it is new
 * @cpu:	an online CPU
 * @why:	gets the reason for a failure
 *
 * May sleep. It writes no register.
 *
 * Return: 0 or an errno.
 */
int lpmu_describe_cpu(unsigned int cpu, const char **why);

/**
 * lpmu_cpu_type() - look a CPU's type of core up
 * @cpu: the CPU
 *
 * Return: the type, or NULL until lpmu_describe_cpu() has succeeded for @cpu.
 */
struct lpmu_type *lpmu_cpu_type(unsigned int cpu);

/**
 * lpmu_type() - look a type of core up by its number
 * @i: the number; type 0 exists while the module is loaded
 *
 * Return: the type, or NULL after the last.
 */
struct lpmu_type *lpmu_type(unsigned int i);

/** lpmu_types_free() - free the types, once nothing refers to them */
void lpmu_types_free(void);

/**
 * lpmu_probe_counters() - try out the counters of the types not yet probed
 * @cpus:	described CPUs. The built-in driver must be locked out, or lend them.
 * @why:	gets the reason for a failure
 *
 * May sleep. It leaves alone the CPUs of a type that has been probed.
 *
 * Return: 0, or -ENODEV if the type of one of @cpus has no usable counter. An
 * access to the registers of such a CPU may fault.
 */
int lpmu_probe_counters(const struct cpumask *cpus, const char **why);

/**
 * lpmu_probe_host() - find the counters that a hypervisor withholds, on this CPU if possible
 * @cpus: probed CPUs. The built-in driver must be locked out, or lend them.
 *
 * This is dear, so an answer stands for a second. A new shortage is logged.
 *
 * Return: their mask.
 */
u32 lpmu_probe_host(const struct cpumask *cpus);

/**
 * lpmu_time_accesses() - time register accesses, on this CPU if possible
 * @cpus: probed CPUs with no event. The built-in driver must be locked out, or lend them.
 *
 * Return: the shortest time seen for each access.
 */
struct lpmu_costs lpmu_time_accesses(const struct cpumask *cpus);

#endif /* LAZYPMU_HOST_PROBE_H */
