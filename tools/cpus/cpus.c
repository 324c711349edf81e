// SPDX-License-Identifier: GPL-2.0
/*
 * CPUs by name, and as much of CPUID and RDMSR as describing their PMUs takes.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include <strings.h>

#include "cpus.h"

#define INTEL		"GenuineIntel"
#define AMD		"AuthenticAMD"
#define HYGON		"HygonGenuine"

#define FULL		CPU_FULL_WIDTH
#define FULL_TSX	(CPU_FULL_WIDTH | CPU_TSX)
#define RECENT		(CPU_FULL_WIDTH | CPU_LEAF_23)

const struct named_cpu named_cpus[] = {
	/* The emulator's profiles. */
	{ "skylake", INTEL, 6, 0x5e, 4, 4, 3, 48, FULL },
	{ "icelake", INTEL, 6, 0x7e, 5, 8, 4, 48, FULL },
	{ "haswell", INTEL, 6, 0x3c, 3, 4, 3, 48, FULL },
	{ "nehalem", INTEL, 6, 0x1a, 3, 4, 3, 48 },
	{ "v1", INTEL, 6, 0x0e, 1, 2, 0, 40 },
	{ "v6", INTEL, 6, 0xf0, 6, 8, 4, 48, RECENT },
	{ "hybrid-core", INTEL, 6, 0x97, 5, 8, 4, 48, RECENT | CPU_CORE_TYPE },
	{ "hybrid-atom", INTEL, 6, 0x97, 5, 6, 3, 48, RECENT | CPU_ATOM_TYPE },
	{ "cannonlake", INTEL, 6, 0x66, 4, 4, 3, 48, FULL },
	{ "p4", INTEL, 0xf, 0x04, 0, 18, 0, 40 },
	{ "k8", AMD, 0xf, 0x21, 0, 4, 0, 48 },
	{ "fam15h", AMD, 0x15, 0x02, 1, 6, 0, 48 },
	{ "zen3", AMD, 0x19, 0x01, 1, 6, 0, 48 },
	{ "zen4", AMD, 0x19, 0x11, 2, 6, 0, 48 },
	{ "hygon", HYGON, 0x18, 0x00, 1, 6, 0, 48 },

	{ "core2", INTEL, 6, 0x17, 2, 2, 3, 40 },
	{ "nehalemex", INTEL, 6, 0x2e, 3, 4, 3, 48 },
	{ "westmere", INTEL, 6, 0x25, 3, 4, 3, 48 },
	{ "westmereep", INTEL, 6, 0x2c, 3, 4, 3, 48 },
	{ "sandybridge", INTEL, 6, 0x2a, 3, 4, 3, 48, FULL },
	{ "jaketown", INTEL, 6, 0x2d, 3, 4, 3, 48, FULL },
	{ "ivybridge", INTEL, 6, 0x3a, 3, 4, 3, 48, FULL },
	{ "ivytown", INTEL, 6, 0x3e, 3, 4, 3, 48, FULL },
	{ "haswellx", INTEL, 6, 0x3f, 3, 4, 3, 48, FULL },
	{ "broadwell", INTEL, 6, 0x3d, 3, 4, 3, 48, FULL_TSX },
	{ "broadwellx", INTEL, 6, 0x4f, 3, 4, 3, 48, FULL_TSX },
	{ "skylake-tfa", INTEL, 6, 0x5e, 4, 4, 3, 48, FULL_TSX | CPU_FORCE_ABORT },
	{ "kabylake", INTEL, 6, 0x9e, 4, 4, 3, 48, FULL },
	{ "cometlake", INTEL, 6, 0xa5, 4, 4, 3, 48, FULL },
	{ "skylakex", INTEL, 6, 0x55, 4, 4, 3, 48, FULL_TSX },
	{ "cascadelake", INTEL, 6, 0x55, 4, 4, 3, 48, FULL_TSX },
	{ "icelakex", INTEL, 6, 0x6a, 5, 8, 4, 48, FULL_TSX },
	{ "tigerlake", INTEL, 6, 0x8c, 5, 8, 4, 48, FULL },
	{ "rocketlake", INTEL, 6, 0xa7, 5, 8, 4, 48, FULL },
	{ "sapphirerapids", INTEL, 6, 0x8f, 5, 8, 4, 48, FULL_TSX },
	{ "emeraldrapids", INTEL, 6, 0xcf, 5, 8, 4, 48, FULL_TSX },
	{ "graniterapids", INTEL, 6, 0xad, 5, 8, 4, 48, FULL_TSX },
	{ "diamondrapids", INTEL, 19, 0x01, 6, 8, 4, 48, RECENT },

	/* Alder Lake's CPUID shows the counters that both of its types have. */
	{ "alderlake-core", INTEL, 6, 0x97, 5, 6, 3, 48, FULL | CPU_CORE_TYPE },
	{ "alderlake-atom", INTEL, 6, 0x97, 5, 6, 3, 48, FULL | CPU_ATOM_TYPE },
	{ "raptorlake-core", INTEL, 6, 0xb7, 5, 6, 3, 48, FULL | CPU_CORE_TYPE },
	{ "raptorlake-atom", INTEL, 6, 0xb7, 5, 6, 3, 48, FULL | CPU_ATOM_TYPE },
	{ "meteorlake-core", INTEL, 6, 0xaa, 5, 8, 4, 48, RECENT | CPU_CORE_TYPE },
	{ "meteorlake-atom", INTEL, 6, 0xaa, 5, 8, 3, 48, RECENT | CPU_ATOM_TYPE },
	{ "lunarlake-core", INTEL, 6, 0xbd, 6, 10, 4, 48, RECENT | CPU_CORE_TYPE },
	{ "lunarlake-atom", INTEL, 6, 0xbd, 6, 8, 7, 48, RECENT | CPU_ATOM_TYPE },
	{ "arrowlake-core", INTEL, 6, 0xc5, 5, 10, 4, 48, RECENT | CPU_CORE_TYPE | CPU_UMASK2 },
	{ "arrowlake-atom", INTEL, 6, 0xc5, 5, 8, 7, 48, RECENT | CPU_ATOM_TYPE },
	{ "arrowlake-lowpower", INTEL, 6, 0xc5, 5, 8, 3, 48, RECENT | CPU_LOW_POWER_TYPE },
	{ "pantherlake-core", INTEL, 6, 0xcc, 6, 10, 4, 48, RECENT | CPU_CORE_TYPE },
	{ "pantherlake-atom", INTEL, 6, 0xcc, 6, 8, 7, 48, RECENT | CPU_ATOM_TYPE },
	{ "novalake-core", INTEL, 18, 0x01, 6, 8, 4, 48, RECENT | CPU_CORE_TYPE },
	{ "novalake-atom", INTEL, 18, 0x01, 6, 8, 7, 48, RECENT | CPU_ATOM_TYPE },

	{ "bonnell", INTEL, 6, 0x1c, 3, 2, 3, 40 },
	{ "silvermont", INTEL, 6, 0x37, 3, 2, 3, 40, FULL },
	{ "knightslanding", INTEL, 6, 0x57, 3, 2, 3, 40, FULL },
	{ "goldmont", INTEL, 6, 0x5c, 4, 4, 3, 48, FULL },
	{ "goldmontplus", INTEL, 6, 0x7a, 4, 4, 3, 48, FULL },
	{ "snowridgex", INTEL, 6, 0x86, 5, 4, 3, 48, FULL },
	{ "elkhartlake", INTEL, 6, 0x96, 5, 4, 3, 48, FULL },
	{ "alderlaken", INTEL, 6, 0xbe, 5, 6, 3, 48, FULL },
	{ "sierraforest", INTEL, 6, 0xaf, 5, 8, 3, 48, RECENT },
	{ "grandridge", INTEL, 6, 0xb6, 5, 8, 3, 48, RECENT },
	{ "clearwaterforest", INTEL, 6, 0xdd, 6, 8, 7, 48, RECENT },

	{ "fam10h", AMD, 0x10, 0x08, 0, 4, 0, 48 },
	{ "zen1", AMD, 0x17, 0x01, 1, 6, 0, 48 },
	{ "zen2", AMD, 0x17, 0x31, 1, 6, 0, 48 },
	{ "zen5", AMD, 0x1a, 0x02, 2, 6, 0, 48 },
	{}
};

enum { EAX, EBX, ECX, EDX };

#define MSR_MISC_ENABLE		0x1a0
#define MSR_PERF_CAPABILITIES	0x345

/* In the latter. */
#define LBR_FORMAT		5
#define ADAPTIVE_PEBS		(4 << 8 | 1 << 14)
#define METRICS			(1 << 15)

static u32 low_bits(unsigned int n)
{
	return n < 32 ? (1U << n) - 1 : ~0U;
}

/* Returns bit @bit if the CPU has one of @flags. */
static u32 flag_bit(const struct named_cpu *cpu, unsigned int flags, unsigned int bit)
{
	return cpu->flags & flags ? 1U << bit : 0;
}

static u32 signature(const struct named_cpu *cpu)
{
	unsigned int base = min(cpu->family, 0xfU);

	return (cpu->family - base) << 20 | (cpu->model >> 4) << 16 | base << 8 |
	       (cpu->model & 0xf) << 4;
}

static u32 core_id(const struct named_cpu *cpu)
{
	if (cpu->flags & CPU_CORE_TYPE)
		return 0x40000001;
	if (cpu->flags & CPU_ATOM_TYPE)
		return 0x20000003;
	return cpu->flags & CPU_LOW_POWER_TYPE ? 0x20000002 : 0;
}

static void intel_leaf(const struct named_cpu *cpu, u32 leaf, u32 subleaf, u32 regs[4])
{
	if (leaf == 7 && subleaf == 0) {
		regs[EAX] = 1;
		regs[EBX] = flag_bit(cpu, CPU_TSX, 11);
		regs[EDX] = flag_bit(cpu, CPU_FORCE_ABORT, 13) | flag_bit(cpu, CPU_HYBRID, 15);
	} else if (leaf == 7 && subleaf == 1) {
		regs[EAX] = flag_bit(cpu, CPU_LEAF_23, 8);
	} else if (leaf == 0x0a && cpu->version) {
		regs[EAX] = 7 << 24 | cpu->width << 16 | cpu->general << 8 | cpu->version;
		regs[EDX] = cpu->width << 5 | cpu->fixed;
		if (cpu->version >= 5) {
			regs[ECX] = low_bits(cpu->fixed);
			regs[EDX] |= 1 << 15;	/* no AnyThread */
		}
	} else if (leaf == 0x1a) {
		regs[EAX] = core_id(cpu);
	} else if (leaf == 0x23 && subleaf == 0) {
		regs[EAX] = 3;
		/* These two bits promise the selector's UMASK2 and EQ fields. */
		regs[EBX] = cpu->version >= 6 || cpu->flags & CPU_UMASK2 ? 3 : 0;
	} else if (leaf == 0x23 && subleaf == 1) {
		regs[EAX] = low_bits(cpu->general);
		regs[EBX] = low_bits(cpu->fixed);
	}
}

static void amd_leaf(const struct named_cpu *cpu, u32 leaf, u32 regs[4])
{
	if (leaf == 0x80000001 && cpu->version >= 1) {
		regs[ECX] = 1 << 23;
	} else if (leaf == 0x80000022 && cpu->version >= 2) {
		regs[EAX] = 1;
		regs[EBX] = cpu->general;
	}
}

static const struct named_cpu *cpu_of(const struct lpmu_probe *probe)
{
	return container_of(probe, const struct named_probe, probe)->cpu;
}

static void named_cpuid(const struct lpmu_probe *probe, u32 leaf, u32 subleaf, u32 regs[4])
{
	const struct named_cpu *cpu = cpu_of(probe);

	memset(regs, 0, 4 * sizeof(*regs));
	if (leaf == 0) {
		regs[EAX] = 0x23;
		memcpy(&regs[EBX], cpu->vendor, 4);
		memcpy(&regs[EDX], cpu->vendor + 4, 4);
		memcpy(&regs[ECX], cpu->vendor + 8, 4);
	} else if (leaf == 1) {
		regs[EAX] = signature(cpu);
		regs[ECX] = flag_bit(cpu, CPU_FULL_WIDTH, 15) | flag_bit(cpu, CPU_GUEST, 31);
		regs[EDX] = 1 << 21;	/* the debug store */
	} else if (leaf == 0x80000000) {
		regs[EAX] = 0x80000022;
	} else if (strcmp(cpu->vendor, INTEL)) {
		amd_leaf(cpu, leaf, regs);
	} else {
		intel_leaf(cpu, leaf, subleaf, regs);
	}
}

static int named_rdmsr(const struct lpmu_probe *probe, u32 addr, u64 *value)
{
	const struct named_cpu *cpu = cpu_of(probe);

	if ((cpu->flags & CPU_NO_MSRS) || addr == cpu->missing_msr)
		return -EIO;

	*value = 0;
	if (addr == MSR_PERF_CAPABILITIES)
		*value = flag_bit(cpu, CPU_FULL_WIDTH, 13) | (cpu->version >= 4 ? LBR_FORMAT : 0) |
			 (cpu->version >= 5 ? ADAPTIVE_PEBS | METRICS : 0);
	else if (addr == MSR_MISC_ENABLE && cpu->general)
		*value = BIT(7);
	return 0;
}

const struct named_cpu *named_cpu_find(const char *name)
{
	const struct named_cpu *cpu;
	size_t len = strlen(name);

	for (cpu = named_cpus; cpu->name; cpu++) {
		if (!strncmp(cpu->name, name, len) &&
		    (!cpu->name[len] || !strcmp(cpu->name + len, "-core")))
			return cpu;
	}
	return NULL;
}

bool named_cpu_is(const struct named_cpu *cpu, const char *model)
{
	size_t len = strlen(model);

	return !strncasecmp(cpu->name, model, len) &&
	       (!cpu->name[len] || (cpu->flags & CPU_HYBRID && cpu->name[len] == '-'));
}

struct named_probe named_cpu_probe(const struct named_cpu *cpu)
{
	return (struct named_probe){ { named_cpuid, named_rdmsr }, cpu };
}

int named_cpu_describe(const struct named_cpu *cpu, struct lpmu_desc *desc, const char **why)
{
	struct named_probe probe = named_cpu_probe(cpu);

	memset(desc, 0, sizeof(*desc));
	return lpmu_x86_describe(&probe.probe, desc, why);
}
