// SPDX-License-Identifier: GPL-2.0
/*
 * Identifies a CPU, and hands it to the family that describes its PMU.
 */
#include <linux/string.h>

#include "x86.h"

#define ANY_FAMILY		0
#define CPUID_1_ECX_GUEST	BIT(31)

/* The first row that matches is taken. */
static const struct {
	const char *vendor;
	unsigned int family;
	int (*describe)(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc,
			const char **why);
} families[] = {
	{ "GenuineIntel", 0xf, lpmu_p4_describe },
	{ "GenuineIntel", ANY_FAMILY, lpmu_intel_describe },
	{ "AuthenticAMD", ANY_FAMILY, lpmu_amd_describe },
	{ "HygonGenuine", ANY_FAMILY, lpmu_amd_describe },
};

static void identify(struct lpmu_x86_cpu *cpu)
{
	struct lpmu_x86_leaf leaf = lpmu_x86_cpuid(cpu, 1, 0);

	cpu->family = (leaf.eax >> 8) & 0xf;
	cpu->model = (leaf.eax >> 4) & 0xf;
	if (cpu->family == 0xf)
		cpu->family += (leaf.eax >> 20) & 0xff;
	if (cpu->family >= 6)
		cpu->model |= (leaf.eax >> 12) & 0xf0;
	cpu->guest = leaf.ecx & CPUID_1_ECX_GUEST;
}

int lpmu_x86_describe(const struct lpmu_probe *probe, struct lpmu_desc *desc,
		      const char **why)
{
	struct lpmu_x86_cpu cpu = { .probe = probe };
	struct lpmu_x86_leaf leaf = lpmu_x86_cpuid(&cpu, 0, 0);
	const u32 vendor[] = { leaf.ebx, leaf.edx, leaf.ecx };
	unsigned int i;

	identify(&cpu);
	desc->min_period = 1;

	for (i = 0; i < ARRAY_SIZE(families); i++) {
		if (memcmp(vendor, families[i].vendor, sizeof(vendor)))
			continue;
		if (families[i].family == ANY_FAMILY || families[i].family == cpu.family)
			return families[i].describe(&cpu, desc, why);
	}
	return lpmu_x86_refuse(why, -ENODEV,
			       "unknown CPU vendor; Intel, AMD and Hygon are supported");
}
