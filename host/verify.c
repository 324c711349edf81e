// SPDX-License-Identifier: GPL-2.0
/*
 * Checking that a CPU's registers are what its description says.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <asm/asm.h>

#include "host/mode.h"
#include "host/verify.h"
#include "pmu_core.h"
#include "x86/lbr.h"

/* Negative like a sampling counter's value, and small enough for any counter. */
#define TEST_VALUE	(-0x1234ULL)

/* Every extra register and ESCR has this bit. */
#define SHARED_TEST_BIT	BIT_ULL(0)

/*
 * The kernel's wrmsr_safe() has a tracepoint, through which this module would
 * take the write for another driver's.
 */
static int write_safe(u32 addr, u64 value)
{
	int err = -EIO;

	asm volatile("1: wrmsr\n"
		     "   xor %[err], %[err]\n"
		     "2:\n"
		     _ASM_EXTABLE(1b, 2b)
		     : [err] "+r" (err)
		     : "c" (addr), "a" ((u32)value), "d" ((u32)(value >> 32))
		     : "memory");
	return err;
}

/* The kernel has no such function. */
static int rdpmc_safe(u32 index, u64 *value)
{
	int err = -EIO;
	u32 low, high;

	asm volatile("1: rdpmc\n"
		     "   xor %[err], %[err]\n"
		     "2:\n"
		     _ASM_EXTABLE(1b, 2b)
		     : [err] "+r" (err), "=a" (low), "=d" (high)
		     : "c" (index));
	*value = low | (u64)high << 32;
	return err;
}

/* Writes @value, and expects to read its @mask bits back. Returns as lpmu_verify_bits(). */
static int write_and_compare(u32 addr, u64 value, u64 mask)
{
	u64 found;

	if (write_safe(addr, value) || rdmsrq_safe(addr, &found))
		return -EIO;
	return (found ^ value) & mask ? -ENODEV : 0;
}

/* As lpmu_verify_bits(), but first clears the @clear bits, and leaves them so. */
static int clear_and_verify(u32 addr, u64 clear, u64 bits)
{
	int changed, restored;
	u64 value;

	if (rdmsrq_safe(addr, &value))
		return -EIO;
	value &= ~clear;
	changed = write_and_compare(addr, value ^ bits, bits);
	restored = write_and_compare(addr, value, bits);
	return restored == -EIO ? restored : changed ?: restored;
}

int lpmu_verify_bits(u32 addr, u64 bits)
{
	return clear_and_verify(addr, 0, bits);
}

static const char *symptom(int err)
{
	return err == -EIO ? "faults" : "does not keep what is written to it";
}

/* Gives the type up, because of @err from the register @name. The first reason stands. */
static void give_up(struct lpmu_type *type, const char *name, int err)
{
	if (!type->broken[0])
		snprintf(type->broken, sizeof(type->broken), "%s %s on CPU %d", name,
			 symptom(err), smp_processor_id());
}

/*
 * Leaves out the counters @pmds if @err says that the register @name is wrong.
 * That is not enough after a fault, since unused counters are still zeroed.
 */
static void judge(struct lpmu_type *type, u32 pmds, const char *name, int err)
{
	if (err == -EIO)
		give_up(type, name, err);
	else if (err)
		type->dead |= pmds;
}

/*
 * Drivers leave their counters disabled, so one that is enabled is firmware's.
 * A fixed counter has no &lpmu_pmd.enable, so we always treat it as ours. Much firmware
 * leaves those running with no use for them, and the built-in driver takes them too.
 */
void lpmu_verify_firmware(void *arg)
{
	struct lpmu_type *type = arg;
	const struct lpmu_desc *desc = &type->desc;
	unsigned int pmd;
	u64 value;

	lpmu_for_each(pmd, desc->pmd_mask) {
		const struct lpmu_pmc *ctl = &desc->pmc[desc->pmd[pmd].ctl];

		if (rdmsrq_safe(ctl->addr, &value))
			give_up(type, ctl->name, -EIO);
		else if (value & desc->pmd[pmd].enable)
			type->firmware |= BIT(pmd);
	}
}

/* With no event and no interrupt selected, the enable bit is harmless. */
static void verify_selector(struct lpmu_type *type, unsigned int pmd)
{
	const struct lpmu_pmd *d = &type->desc.pmd[pmd];
	const struct lpmu_pmc *ctl = &type->desc.pmc[d->ctl];
	u64 bit = d->enable ?: BIT_ULL(__ffs64(d->ctl_mask));

	judge(type, BIT(pmd), ctl->name, clear_and_verify(ctl->addr, d->ctl_mask, bit));
}

/* Counters that cannot be stopped would count for the wrong task. */
static void verify_global_registers(struct lpmu_type *type, u32 pmds)
{
	const struct lpmu_desc *desc = &type->desc;
	unsigned int pmd;
	u64 bits = 0;
	int err;

	lpmu_for_each(pmd, pmds)
		bits |= desc->pmd[pmd].global_bit;

	err = desc->global_ctl ? clear_and_verify(desc->global_ctl, bits, bits) : 0;
	if (err)
		give_up(type, "the global control", err);
	if (desc->global_ack && write_safe(desc->global_ack, bits))
		give_up(type, "the register that acknowledges overflows", -EIO);
}

static void verify_guard(struct lpmu_type *type, unsigned int pmc)
{
	const struct lpmu_pmc *guard = &type->desc.pmc[pmc];

	judge(type, type->desc.guarded_pmds, guard->name,
	      lpmu_verify_bits(guard->addr, guard->guard_value));
}

/*
 * Once a shared PMC is out of these masks, no event is encoded to use it and
 * nothing writes it. No event is counting yet.
 */
static void verify_shared(struct lpmu_desc *desc, unsigned int pmc)
{
	int err = lpmu_verify_bits(desc->pmc[pmc].addr, SHARED_TEST_BIT);
	unsigned int pmd;

	if (!err)
		return;
	pr_warn("%s %s, and its events are refused\n", desc->pmc[pmc].name, symptom(err));
	lpmu_for_each(pmd, desc->pmd_mask)
		desc->pmd[pmd].dep_pmcs &= ~BIT_ULL(pmc);
	desc->release_pmcs &= ~BIT_ULL(pmc);
	desc->shared_pmcs &= ~BIT_ULL(pmc);
}

/* Returns whether the module can make the setting, and may. */
static bool verify_setting(struct lpmu_type *type, const struct lpmu_setting *setting)
{
	int err;

	if ((setting->sole_only && !lpmu_sole) || (setting->pmds & type->firmware))
		return false;
	err = clear_and_verify(setting->addr, setting->clear, setting->set);
	if (!err && setting->clear == ~0ULL)
		err = write_and_compare(setting->addr, setting->set, ~0ULL);
	if (err) {
		pr_warn("MSR %#x %s, and is left alone\n", setting->addr, symptom(err));
		type->dead |= setting->pmds;
	}
	return !err;
}

static void verify_settings(struct lpmu_type *type)
{
	struct lpmu_desc *desc = &type->desc;
	unsigned int i, kept = 0;

	for (i = 0; i < desc->nr_settings; i++) {
		if (verify_setting(type, &desc->setting[i]))
			desc->setting[kept++] = desc->setting[i];
	}
	desc->nr_settings = kept;
}

/* The filter lets no branch through meanwhile, so the records stay as they are. */
static int try_lbr(const struct lpmu_desc *desc)
{
	const struct lpmu_lbr *lbr = &desc->lbr;
	u32 select = desc->pmc[lbr->select].addr, last = (lbr->depth - 1) * lbr->stride;
	const u32 others[] = { lbr->from + last, lbr->to + last, lbr->info, lbr->top };
	unsigned int i;
	u64 filter;
	int err;

	if (rdmsrq_safe(select, &filter))
		return -EIO;
	err = write_and_compare(select, LPMU_LBR_NOTHING, LPMU_LBR_NOTHING);
	for (i = 0; !err && i < ARRAY_SIZE(others); i++)
		err = others[i] ? lpmu_verify_bits(others[i], BIT_ULL(0)) : 0;
	for (i = 0; !err && i < ARRAY_SIZE(lbr->gate) && lbr->gate[i].addr; i++)
		err = lpmu_verify_bits(lbr->gate[i].addr, lbr->gate[i].on | lbr->gate[i].freeze);
	return write_safe(select, filter) ?: err;
}

/* In drop-in mode the area's register is the built-in driver's, and may be in use. */
static int try_pebs(const struct lpmu_desc *desc, u32 pmds)
{
	const struct lpmu_pebs *pebs = &desc->pebs;
	u64 counter = desc->pmd[__ffs(pmds)].global_bit;

	return lpmu_verify_bits(desc->pmc[pebs->enable].addr, counter) ?:
	       lpmu_verify_bits(desc->pmc[pebs->groups].addr, BIT_ULL(0)) ?:
	       (lpmu_dropin ? 0 : lpmu_verify_bits(pebs->area, PAGE_SIZE));
}

static int try_metrics(const struct lpmu_desc *desc)
{
	u64 value;

	return write_safe(desc->topdown.addr, 0) ?: rdpmc_safe(desc->topdown.rdpmc, &value) ?:
	       lpmu_verify_bits(desc->global_ctl, desc->topdown.global_bit);
}

static bool works(const char *name, int err)
{
	if (err)
		pr_warn("a register of %s %s, and its events are refused\n", name, symptom(err));
	return !err;
}

static void verify_metrics(struct lpmu_desc *desc)
{
	if (!desc->topdown.pmds || works("the topdown metrics", try_metrics(desc)))
		return;
	desc->pmd[__ffs(desc->topdown.pmds)].global_bit &= ~desc->topdown.global_bit;
	desc->topdown = (struct lpmu_topdown){};
}

static void verify_sampling(struct lpmu_desc *desc, u32 pmds)
{
	if (desc->lbr.depth && !works("the last branch records", try_lbr(desc)))
		desc->lbr.depth = 0;
	if (desc->pebs.levels && pmds && !works("PEBS", try_pebs(desc, pmds)))
		desc->pebs = (struct lpmu_pebs){};
}

/* Loads a stopped counter, and reads it back in the way that events do. */
static void verify_counter(struct lpmu_type *type, unsigned int pmd, u64 value)
{
	const struct lpmu_desc *desc = &type->desc;
	const struct lpmu_pmd *d = &desc->pmd[pmd];
	u64 found;

	value &= desc->value_mask;
	if (write_safe(d->addr, value) ||
	    ((desc->flags & LPMU_DESC_WRITE_TWICE) && write_safe(d->addr, value)))
		give_up(type, d->name, -EIO);
	else if (rdpmc_safe(d->rdpmc, &found))
		give_up(type, "RDPMC", -EIO);
	else if ((found & desc->value_mask) != value)
		type->dead |= BIT(pmd);
}

void lpmu_verify_registers(void *arg)
{
	struct lpmu_type *type = arg;
	struct lpmu_desc *desc = &type->desc;
	u32 pmds = desc->pmd_mask & ~type->firmware;
	unsigned int i;

	/* The selectors and the global control stop the counters, which the later checks rely on. */
	lpmu_for_each(i, pmds)
		verify_selector(type, i);
	verify_metrics(desc);
	verify_global_registers(type, pmds);

	lpmu_for_each(i, desc->guard_pmcs)
		verify_guard(type, i);
	lpmu_for_each(i, pmds) {
		verify_counter(type, i, TEST_VALUE);
		verify_counter(type, i, 0);
	}
	if (type->broken[0])
		return;

	lpmu_for_each(i, desc->shared_pmcs)
		verify_shared(desc, i);
	verify_sampling(desc, pmds);
	verify_settings(type);
}
