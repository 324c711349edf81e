// SPDX-License-Identifier: GPL-2.0
/*
 * Finding out about the hardware: the types of core, the counters that cannot
 * be used, and what an access costs.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "pmu_x86.h"

#include <linux/delay.h>
#include <linux/slab.h>

/* How long a counter may take to show that it counts. */
#define PROBE_US	20

/* Grows as CPUs come online, and is read without a lock. */
static struct lpmu_type *types[LPMU_MAX_TYPES];

static void probe_cpuid(const struct lpmu_probe *probe, u32 leaf, u32 subleaf, u32 regs[4])
{
	cpuid_count(leaf, subleaf, &regs[0], &regs[1], &regs[2], &regs[3]);
}

static int probe_rdmsr(const struct lpmu_probe *probe, u32 addr, u64 *value)
{
	return rdmsrq_safe(addr, value);
}

const struct lpmu_probe lpmu_this_cpu = {
	.cpuid = probe_cpuid,
	.rdmsr = probe_rdmsr,
};

struct lpmu_type *lpmu_type(unsigned int i)
{
	/* Pairs with the release in lpmu_type_of_this_cpu(). */
	return i < LPMU_MAX_TYPES ? smp_load_acquire(&types[i]) : NULL;
}

static bool same_type(const struct lpmu_desc *a, const struct lpmu_desc *b)
{
	return a->core_type == b->core_type && a->pmd_mask == b->pmd_mask &&
	       a->width == b->width;
}

struct lpmu_type *lpmu_type_of_this_cpu(const char **why)
{
	struct lpmu_type *type;
	unsigned int i;
	int err;

	*why = "out of memory";
	type = kzalloc(sizeof(*type), GFP_KERNEL);
	if (!type)
		return ERR_PTR(-ENOMEM);

	err = lpmu_x86_describe(&lpmu_this_cpu, &type->desc, why);
	for (i = 0; !err && i < LPMU_MAX_TYPES; i++) {
		if (!types[i]) {
			if (type->desc.note[0])
				pr_notice("%s\n", type->desc.note);
			/* The description is complete before anyone sees it. */
			smp_store_release(&types[i], type);
			return type;
		}
		if (same_type(&types[i]->desc, &type->desc)) {
			kfree(type);
			return types[i];
		}
	}
	if (!err)
		*why = "too many types of core";
	kfree(type);
	return ERR_PTR(err ?: -ENODEV);
}

void lpmu_types_free(void)
{
	unsigned int i;

	for (i = 0; i < LPMU_MAX_TYPES; i++) {
		kfree(types[i]);
		types[i] = NULL;
	}
}

/* Drivers leave their counters disabled, so one that is enabled is firmware's. */
u32 lpmu_find_firmware(struct lpmu_regs *r)
{
	const struct lpmu_desc *desc = r->desc;
	unsigned int pmd;
	u32 held = 0;

	lpmu_for_each(pmd, desc->pmd_mask) {
		const struct lpmu_pmd *d = &desc->pmd[pmd];
		u64 enabled = d->enable ?: d->ctl_mask & desc->level_bits;

		if (lpmu_read_reg(r, desc->pmc[d->ctl].addr) & enabled)
			held |= BIT(pmd);
	}
	return held;
}

/* Sets @pmd up for something that any code does, if it can count such a thing. */
static bool use_for_test(struct lpmu_regs *r, unsigned int pmd)
{
	static const u8 events[] = {
		PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
		PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_REF_CPU_CYCLES,
	};
	const struct lpmu_desc *desc = r->desc;
	unsigned int i, option;

	for (i = 0; i < ARRAY_SIZE(events); i++) {
		struct lpmu_raw raw = { .kernel = true };
		struct lpmu_spec spec = {};
		const char *why;

		if (desc->family->map(desc, PERF_TYPE_HARDWARE, events[i], &raw) ||
		    desc->family->encode(desc, &raw, &spec, &why))
			continue;

		for (option = 0; option < LPMU_MAX_OPTIONS; option++) {
			if (!(spec.option[option].pmds & BIT(pmd)))
				continue;
			lpmu_select(r, pmd, &spec, option);
			lpmu_flush(r);
			return true;
		}
	}
	return false;
}

static bool counts(struct lpmu_regs *r, unsigned int pmd)
{
	unsigned int i;

	/* A counter that no such event suits can still show that it holds a value. */
	if (!use_for_test(r, pmd)) {
		lpmu_write_pmd(r, pmd, ~0ULL);
		r->pmd_known &= ~BIT(pmd);
		return lpmu_read_pmd(r, pmd);
	}

	lpmu_write_pmd(r, pmd, 0);
	lpmu_start_pmds(r, BIT(pmd));
	/* Reference cycles advance in steps, at the crystal's rate. */
	for (i = 0; i < PROBE_US && !lpmu_rdpmc(r, r->desc->pmd[pmd].rdpmc); i++)
		udelay(1);
	lpmu_stop_pmds(r, BIT(pmd));
	return lpmu_read_pmd(r, pmd);
}

u32 lpmu_find_dead(struct lpmu_regs *r)
{
	unsigned int pmd;
	u32 dead = 0;

	lpmu_for_each(pmd, r->writable) {
		if (!counts(r, pmd))
			dead |= BIT(pmd);
		lpmu_wipe(r, BIT(pmd));
	}
	return dead;
}

/* The accesses are those that tell the policies apart: a read, and a start or stop. */
struct lpmu_costs lpmu_time_accesses(struct lpmu_regs *r, u32 pmds)
{
	struct lpmu_costs best = { U64_MAX, U64_MAX };
	unsigned int pmd = __ffs(pmds), i;
	u64 overhead = U64_MAX;

	use_for_test(r, pmd);
	for (i = 0; i < 16; i++) {
		u64 t0, t1, t2, t3;

		t0 = rdtsc_ordered();
		t1 = rdtsc_ordered();
		lpmu_start_pmds(r, BIT(pmd));
		t2 = rdtsc_ordered();
		lpmu_read_pmd(r, pmd);
		t3 = rdtsc_ordered();
		lpmu_stop_pmds(r, BIT(pmd));

		overhead = min(overhead, t1 - t0);
		best.write = min(best.write, t2 - t1);
		best.read = min(best.read, t3 - t2);
	}
	lpmu_wipe(r, BIT(pmd));

	best.write -= min(overhead, best.write);
	best.read -= min(overhead, best.read);
	return best;
}
