/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CPUs by name, for programs that describe a PMU which is not the machine's.
 * Build cpus.c and the sources in x86/ with -Itools/shim -Iinclude.
 */
#ifndef LAZYPMU_CPUS_H
#define LAZYPMU_CPUS_H

#include "pmu_desc.h"

#define CPU_FULL_WIDTH		BIT(0)	/* Intel: whole counters can be written */
#define CPU_TSX			BIT(1)	/* Intel */
#define CPU_FORCE_ABORT		BIT(2)	/* Intel */
#define CPU_LEAF_23		BIT(3)	/* Intel: CPUID lists each core's counters */
#define CPU_CORE_TYPE		BIT(4)	/* Intel: the Core type of a hybrid */
#define CPU_ATOM_TYPE		BIT(5)	/* Intel: the Atom type of a hybrid */
#define CPU_LOW_POWER_TYPE	BIT(6)	/* Intel: Arrow Lake H's other Atom type */
#define CPU_GUEST		BIT(7)	/* under a hypervisor */
#define CPU_NO_MSRS		BIT(8)	/* every RDMSR faults */
#define CPU_UMASK2		BIT(9)	/* Intel: has the wider unit mask of version 6 */

#define CPU_HYBRID		(CPU_CORE_TYPE | CPU_ATOM_TYPE | CPU_LOW_POWER_TYPE)

/**
 * struct named_cpu - one type of core, as CPUID shows it
 * @name:	an emulator profile or a product; for a hybrid, with "-core" or
 *		"-atom" after it
 * @vendor:	the vendor's string in CPUID
 * @family:	extended family included
 * @model:	extended model included
 * @version:	Intel: of the architectural PMU, or 0. AMD: 0 for the legacy
 *		counters, 1 for PerfCtrCore, 2 for PerfMonV2.
 * @general:	general counters in CPUID; for Intel's big cores, with SMT on
 * @fixed:	fixed counters in CPUID
 * @width:	of the counters
 * @flags:	CPU_*
 * @missing_msr: a register that faults, or 0
 *
 * To describe a variant of a CPU, copy its entry and change the copy.
 */
struct named_cpu {
	const char *name;
	const char *vendor;
	unsigned int family;
	unsigned int model;
	unsigned int version;
	unsigned int general;
	unsigned int fixed;
	unsigned int width;
	unsigned int flags;
	u32 missing_msr;
};

/* Ends with an entry that has no name. */
extern const struct named_cpu named_cpus[];

/**
 * struct named_probe - answers CPUID and RDMSR as a named CPU would
 * @probe:	for lpmu_x86_describe()
 * @cpu:	the CPU
 */
struct named_probe {
	struct lpmu_probe probe;
	const struct named_cpu *cpu;
};

/**
 * named_cpu_find() - look up a CPU
 * @name:	its name; a hybrid CPU's name without a type gives its Core type
 *
 * Return: the CPU, or NULL.
 */
const struct named_cpu *named_cpu_find(const char *name);

/**
 * named_cpu_is() - compare a CPU with a name that a user gave
 * @cpu:	the CPU
 * @model:	the name, in any letter case
 *
 * Return: whether @cpu is that model, or is one type of core of that model.
 */
bool named_cpu_is(const struct named_cpu *cpu, const char *model);

/**
 * named_cpu_probe() - make a probe
 * @cpu:	the CPU, which must outlive the probe
 *
 * Return: the probe.
 */
struct named_probe named_cpu_probe(const struct named_cpu *cpu);

/**
 * named_cpu_describe() - describe a CPU's PMU as the module would
 * @cpu:	the CPU
 * @desc:	need not be zeroed
 * @why:	gets the reason for a failure
 *
 * Return: 0, or -ENODEV.
 */
int named_cpu_describe(const struct named_cpu *cpu, struct lpmu_desc *desc, const char **why);

#endif /* LAZYPMU_CPUS_H */
