// SPDX-License-Identifier: GPL-2.0
/*
 * Helpers for the families: asking the CPU, filling in a description, and looking
 * up generic events in their tables.
 */
#include <linux/string.h>

#include "x86.h"

#define CPUID_RANGE	0x80000000

struct lpmu_x86_leaf lpmu_x86_cpuid(const struct lpmu_x86_cpu *cpu, u32 leaf, u32 subleaf)
{
	u32 regs[4];

	/* Beyond its last leaf, Intel's CPUID answers with another leaf's data. */
	cpu->probe->cpuid(cpu->probe, leaf & CPUID_RANGE, 0, regs);
	if (leaf > regs[0])
		return (struct lpmu_x86_leaf){};

	cpu->probe->cpuid(cpu->probe, leaf, subleaf, regs);
	return (struct lpmu_x86_leaf){ regs[0], regs[1], regs[2], regs[3] };
}

bool lpmu_x86_has_msr(const struct lpmu_x86_cpu *cpu, u32 addr)
{
	u64 value;

	return !cpu->probe->rdmsr(cpu->probe, addr, &value);
}

void lpmu_x86_set_width(struct lpmu_desc *desc, unsigned int width)
{
	desc->width = width;
	desc->value_mask = ~0ULL >> (64 - width);
}

int lpmu_x86_add_pmc(struct lpmu_desc *desc, u32 addr, const char *name, int number)
{
	struct lpmu_pmc *pmc = &desc->pmc[desc->nr_pmcs];

	pmc->addr = addr;
	if (number == LPMU_NONE)
		scnprintf(pmc->name, sizeof(pmc->name), "%s", name);
	else
		scnprintf(pmc->name, sizeof(pmc->name), "%s%d", name, number);
	return desc->nr_pmcs++;
}

int lpmu_x86_find_shared(const struct lpmu_desc *desc, u32 addr)
{
	int i;

	for (i = 0; i < desc->nr_pmcs; i++) {
		if ((desc->shared_pmcs & BIT_ULL(i)) && desc->pmc[i].addr == addr)
			return i;
	}
	return LPMU_NONE;
}

struct lpmu_pmd *lpmu_x86_add_counter(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc,
				      const struct lpmu_x86_counter *counter)
{
	unsigned int n = counter->number;
	struct lpmu_pmd *pmd = &desc->pmd[n];

	if (!lpmu_x86_has_msr(cpu, counter->addr) || !lpmu_x86_has_msr(cpu, counter->ctl_addr))
		return NULL;

	pmd->ctl = lpmu_x86_add_pmc(desc, counter->ctl_addr, counter->ctl_name, n);
	pmd->dep_pmcs = BIT_ULL(pmd->ctl);
	pmd->ctl_mask = ~0ULL;
	pmd->enable = counter->enable;
	pmd->global_bit = desc->global_ctl ? BIT_ULL(n) : 0;
	/* The top bit stays set until the counter overflows. */
	pmd->max_period = desc->value_mask >> 1;
	pmd->addr = counter->addr;
	pmd->rdpmc = n;
	scnprintf(pmd->name, sizeof(pmd->name), "CTR%u", n);

	desc->reserve_pmd[n] = counter->addr;
	desc->reserve_pmc[n] = counter->ctl_addr;
	desc->pmd_mask |= BIT(n);
	return pmd;
}

int lpmu_x86_check_counters(struct lpmu_desc *desc, unsigned int claimed, const char **why)
{
	unsigned int found = hweight32(desc->pmd_mask & ~desc->fixed_pmds);

	if (!claimed)
		return lpmu_x86_refuse(why, -ENODEV, "CPUID reports no general counters");
	if (!found)
		return lpmu_x86_refuse(why, -ENODEV, LPMU_X86_NO_PMU);
	if (found < claimed)
		lpmu_x86_note(desc, "using %u of %u general counters", found, claimed);
	return 0;
}

void lpmu_x86_add_format(struct lpmu_desc *desc, const char *name, u8 word, u64 mask)
{
	int i;

	for (i = 0; i < LPMU_MAX_FORMATS; i++) {
		if (!desc->format[i].name || !strcmp(desc->format[i].name, name)) {
			desc->format[i] = (struct lpmu_format){ name, mask, word };
			return;
		}
	}
}

u64 lpmu_x86_config_bits(const struct lpmu_desc *desc)
{
	const struct lpmu_format *term;
	u64 bits = 0;

	for (term = desc->format; term->name; term++) {
		if (!term->word)
			bits |= term->mask;
	}
	return bits;
}

void lpmu_x86_note(struct lpmu_desc *desc, const char *fmt, ...)
{
	size_t len = strlen(desc->note);
	va_list args;

	if (len)
		len += scnprintf(desc->note + len, sizeof(desc->note) - len, "; ");
	va_start(args, fmt);
	vsnprintf(desc->note + len, sizeof(desc->note) - len, fmt, args);
	va_end(args);
}

int lpmu_x86_cache_cell(u64 config, unsigned int *row, unsigned int *column)
{
	u64 cache = config & 0xff, op = (config >> 8) & 0xff, result = config >> 16;

	if (cache >= PERF_COUNT_HW_CACHE_MAX || op >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return -EINVAL;

	*row = cache;
	*column = op * PERF_COUNT_HW_CACHE_RESULT_MAX + result;
	return 0;
}

int lpmu_x86_map(const u64 *generic, const struct lpmu_x86_caches *caches, u32 type,
		 u64 config, struct lpmu_raw *raw)
{
	unsigned int row, column;

	if (type == PERF_TYPE_HARDWARE && config < PERF_COUNT_HW_MAX)
		raw->config = generic[config];
	else if (type == PERF_TYPE_HW_CACHE && !lpmu_x86_cache_cell(config, &row, &column))
		raw->config = caches ? caches->config[row][column] : 0;
	else
		return -EINVAL;

	raw->config1 = 0;
	if (raw->config == LPMU_NEVER)
		return -EINVAL;
	return raw->config ? 0 : -ENOENT;
}

void lpmu_x86_init_spec(const struct lpmu_desc *desc, struct lpmu_spec *spec)
{
	int i;

	for (i = 0; i < LPMU_MAX_OPTIONS; i++)
		spec->option[i].shared = LPMU_NONE;
	spec->min_period = desc->min_period;
	spec->period_align = 1;
}

void lpmu_x86_add_option(struct lpmu_spec *spec, u64 config, u32 pmds, int shared)
{
	if (pmds)
		spec->option[!!spec->option[0].pmds] = (struct lpmu_option){ config, pmds, shared };
}

int lpmu_x86_check_spec(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
			const struct lpmu_spec *spec, const char **why)
{
	if (raw->precise > desc->pebs.levels)
		return lpmu_x86_refuse(why, -EOPNOTSUPP, "no such precise sampling on this CPU");
	if (!spec->option[0].pmds)
		return lpmu_x86_refuse(why, -EINVAL, "no counter of this CPU can count the event");
	return 0;
}
