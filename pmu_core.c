// SPDX-License-Identifier: GPL-2.0
/*
 * The core: used masks, dependent PMCs, and the record of what each register
 * holds. Once host/verify.c has tried the registers out, every write to the PMU is
 * made here. A write is skipped if the record shows it to be needless.
 */
#include "pmu_core.h"

#define CREATE_TRACE_POINTS
#include "pmu_trace.h"

bool lpmu_sole;

/* Out of line, so that a function which ends in a write needs no stack frame. */
static noinline void write_traced(u32 addr, u64 value)
{
	trace_lazypmu_write(addr, value);
	lpmu_hw_write(addr, value);
}

static __always_inline void write_reg(struct lpmu_regs *r, u32 addr, u64 value)
{
	r->writes++;
	if (trace_lazypmu_write_enabled())
		write_traced(addr, value);
	else
		lpmu_hw_write(addr, value);
}

static __always_inline void write_pmc(struct lpmu_regs *r, unsigned int pmc)
{
	write_reg(r, r->desc->pmc[pmc].addr, r->pmc_val[pmc] & ~r->strip);
}

static __always_inline void write_global(struct lpmu_regs *r)
{
	write_reg(r, r->desc->global_ctl, r->global & ~r->held);
}

void lpmu_write_reg(struct lpmu_regs *r, u32 addr, u64 value)
{
	write_reg(r, addr, value);
}

static __always_inline u64 global_bits(const struct lpmu_desc *desc, u32 pmds)
{
	unsigned int pmd;
	u64 bits = 0;

	lpmu_for_each(pmd, pmds)
		bits |= desc->pmd[pmd].global_bit;
	return bits;
}

/* Puts @value into the @mask bits of a PMC's record. lpmu_flush() writes it, if it is new. */
static __always_inline void stage(struct lpmu_regs *r, unsigned int pmc, u64 mask, u64 value)
{
	value |= r->pmc_val[pmc] & ~mask;
	if (value == r->pmc_val[pmc] && (r->pmc_known & BIT_ULL(pmc))) {
		r->skipped++;
		return;
	}
	r->pmc_val[pmc] = value;
	r->pmc_known |= BIT_ULL(pmc);
	r->pmc_staged |= BIT_ULL(pmc);
}

static __always_inline void stage_selector(struct lpmu_regs *r, unsigned int pmd, u64 config)
{
	const struct lpmu_pmd *d = &r->desc->pmd[pmd];

	if (r->desc->global_ctl || (r->running & BIT(pmd))) {
		stage(r, d->ctl, d->ctl_mask, config | d->enable);
		return;
	}
	/* With no global control, starting the counter writes its selector anyway. */
	r->pmc_val[d->ctl] = config;
	r->pmc_known |= BIT_ULL(d->ctl);
}

/*
 * While a guard is clear, the CPU may corrupt the counters that depend on it,
 * their selectors, and their bits in the global control. So nothing that was
 * known of them holds once the guard has been set or cleared.
 */
static void forget_guarded(struct lpmu_regs *r)
{
	u32 pmds = r->desc->guarded_pmds & r->writable;
	unsigned int pmd;

	lpmu_forget_pmds(r, pmds);
	lpmu_for_each(pmd, pmds)
		r->pmc_known &= ~BIT_ULL(r->desc->pmd[pmd].ctl);
}

static void stage_dependency(struct lpmu_regs *r, unsigned int pmc, u64 shared_value)
{
	const struct lpmu_desc *desc = r->desc;
	u64 bit = BIT_ULL(pmc);

	if (desc->guard_pmcs & bit) {
		if (!(r->pmc_to_release & bit))
			forget_guarded(r);
		stage(r, pmc, ~0ULL, desc->pmc[pmc].guard_value);
	} else {
		stage(r, pmc, ~0ULL, shared_value);
	}
	r->pmc_to_release |= desc->release_pmcs & bit;
}

/* A counter that has been counting in the kernel has moved since it was read. */
static __always_inline void set_user_only(struct lpmu_regs *r, unsigned int pmd, bool user_only)
{
	r->fresh &= r->user_only | ~BIT(pmd);
	r->user_only = (r->user_only & ~BIT(pmd)) | (u32)user_only << pmd;
}

/*
 * The selector of a pair's upper counter changes how the lower counter works.
 * It must not outlast the pair, so it is one of the PMCs to release.
 */
static void select_partner(struct lpmu_regs *r, unsigned int pmd)
{
	u64 ctl = BIT_ULL(r->desc->pmd[pmd].ctl);

	stage_selector(r, pmd, r->desc->pair_config);
	r->selects[pmd] = LPMU_NO_CONFIG;
	r->user_only &= ~(BIT(pmd) | BIT(pmd - 1));
	r->uses[pmd] = ctl;
	r->pmc_to_release |= ctl;
}

void lpmu_select(struct lpmu_regs *r, int pmd, const struct lpmu_spec *spec, int option)
{
	const struct lpmu_option *opt = &spec->option[option];
	u64 ctl = BIT_ULL(r->desc->pmd[pmd].ctl);
	u64 uses = lpmu_dep_pmcs(r->desc, pmd, opt->shared);
	unsigned int pmc;

	r->uses[pmd] = uses | spec->more_pmcs;
	r->selects[pmd] = r->uses[pmd] == ctl ? opt->config : LPMU_NO_CONFIG;
	/* Another event can change what a counter counts through a PMC that they share. */
	set_user_only(r, pmd, uses == ctl &&
		      (spec->flags & (r->guests ? LPMU_SPEC_HOST_USER : LPMU_SPEC_USER)));

	/* The selector comes last, since setting a guard makes us forget it. */
	lpmu_for_each(pmc, uses & ~ctl)
		stage_dependency(r, pmc, spec->shared_value);
	if (uses & ctl)
		stage_selector(r, pmd, opt->config);

	if (unlikely(spec->flags & LPMU_SPEC_PAIR)) {
		r->selects[pmd] = LPMU_NO_CONFIG;
		select_partner(r, pmd + 1);
	}
}

/* Selectors have the lowest numbers, so going down writes them after what they rely on. */
void lpmu_flush(struct lpmu_regs *r)
{
	u64 staged = r->pmc_staged;
	bool guard_set = staged & r->pmc_to_release & r->desc->guard_pmcs;

	r->pmc_staged = 0;
	while (staged) {
		unsigned int pmc = __fls(staged);

		write_pmc(r, pmc);
		staged ^= BIT_ULL(pmc);
	}
	/* See forget_guarded(). */
	if (unlikely(guard_set) && r->desc->global_ctl)
		write_global(r);
}

void lpmu_write_pmc(struct lpmu_regs *r, unsigned int pmc, u64 value)
{
	stage(r, pmc, ~0ULL, value);
	lpmu_flush(r);
}

u64 lpmu_used_pmcs(const struct lpmu_regs *r)
{
	unsigned int pmd;
	u64 pmcs = 0;

	lpmu_for_each(pmd, r->used_pmds)
		pmcs |= r->uses[pmd];
	return pmcs;
}

void lpmu_clear_unused_pmcs(struct lpmu_regs *r, u64 keep)
{
	u64 unused = r->pmc_to_release & ~(lpmu_used_pmcs(r) | keep);
	unsigned int pmc;

	lpmu_for_each(pmc, unused)
		stage(r, pmc, ~0ULL, 0);
	r->pmc_to_release &= ~unused;
	lpmu_flush(r);
	if (unused & r->desc->guard_pmcs)
		forget_guarded(r);
}

/*
 * Starts and stops counters one by one, where there is no global control. The
 * order is the same for both, so that a group's members run for the same number
 * of instructions. It goes downwards, as a pair's upper counter must start first.
 */
static noinline void toggle_selectors(struct lpmu_regs *r, u32 changed, u32 pmds)
{
	while (changed) {
		unsigned int pmd = __fls(changed);
		const struct lpmu_pmd *d = &r->desc->pmd[pmd];
		u64 enable = -(u64)(pmds >> pmd & 1) & d->enable;

		r->pmc_val[d->ctl] = (r->pmc_val[d->ctl] & ~d->enable) | enable;
		write_pmc(r, d->ctl);
		changed ^= BIT(pmd);
	}
}

void lpmu_set_running(struct lpmu_regs *r, u32 pmds)
{
	const struct lpmu_desc *desc = r->desc;
	u32 changed = pmds ^ r->running;

	r->running = pmds;
	r->pmd_known &= ~pmds;
	r->dirty |= pmds;
	if (!desc->global_ctl) {
		toggle_selectors(r, changed, pmds);
		return;
	}
	r->global ^= global_bits(desc, changed);
	write_global(r);
}

void lpmu_hold(struct lpmu_regs *r, u32 pmds)
{
	u64 held = global_bits(r->desc, pmds), changed = held ^ r->held;

	r->held = held;
	if (changed & r->global)
		write_global(r);
}

void lpmu_restore_global(struct lpmu_regs *r, u64 value)
{
	if (value == (r->global & ~r->held))
		return;
	write_global(r);
	/* If the write started counters that we had stopped, they have run for a moment. */
	if (value & ~r->global) {
		lpmu_forget_pmds(r, r->writable);
		r->unacked = r->writable;
	}
}

/* Where the status bit is in the selector, the write that stopped the counter cleared it. */
void lpmu_ack_unrecorded(const struct lpmu_desc *desc, u32 pmds)
{
	if (desc->global_ack)
		lpmu_hw_write(desc->global_ack, global_bits(desc, pmds) | desc->pebs.status);
}

void lpmu_ack(struct lpmu_regs *r, u32 pmds)
{
	r->unacked &= ~pmds;
	if (r->desc->global_ack)
		write_reg(r, r->desc->global_ack, global_bits(r->desc, pmds) | r->more_acks);
}

static noinline void write_twice(struct lpmu_regs *r, u32 addr, u64 value)
{
	write_reg(r, addr, value);
	write_reg(r, addr, value);
}

void lpmu_write_metrics(struct lpmu_regs *r, u64 value)
{
	r->metrics = value;
	write_reg(r, r->desc->topdown.addr, value);
}

/* The metrics are shares of this counter, and RDPMC can read them too. So they go with it. */
static noinline void write_slots(struct lpmu_regs *r, u32 addr, u64 value)
{
	write_reg(r, addr, value);
	lpmu_write_metrics(r, 0);
}

void lpmu_write_pmd(struct lpmu_regs *r, int pmd, u64 value)
{
	const struct lpmu_desc *desc = r->desc;
	u32 bit = BIT(pmd);

	value &= desc->value_mask;
	r->fresh &= ~bit;
	if ((r->pmd_known & bit) && r->pmd_val[pmd] == value) {
		/* A counter that has run and counted nothing is as good as zeroed. */
		if (!value)
			r->dirty &= ~bit;
		r->skipped++;
		return;
	}
	if (!(r->running & bit)) {
		r->pmd_val[pmd] = value;
		r->pmd_known |= bit;
		r->dirty = value ? r->dirty | bit : r->dirty & ~bit;
	}
	if (unlikely(desc->flags & LPMU_DESC_WRITE_TWICE))
		write_twice(r, desc->pmd[pmd].addr, value);
	else if (unlikely(desc->topdown.pmds & bit))
		write_slots(r, desc->pmd[pmd].addr, value);
	else
		write_reg(r, desc->pmd[pmd].addr, value);
}

void lpmu_wipe(struct lpmu_regs *r, u32 pmds)
{
	const struct lpmu_desc *desc = r->desc;
	u64 others = desc->shared_pmcs | desc->guard_pmcs;
	unsigned int pmd, pmc;

	lpmu_stop_pmds(r, pmds);
	lpmu_clear_unused_pmcs(r, 0);
	lpmu_for_each(pmd, pmds) {
		stage(r, desc->pmd[pmd].ctl, desc->pmd[pmd].ctl_mask, 0);
		r->selects[pmd] = LPMU_NO_CONFIG;
	}
	lpmu_for_each(pmc, others & r->pmc_known & ~lpmu_used_pmcs(r))
		stage(r, pmc, ~0ULL, 0);
	lpmu_flush(r);

	lpmu_for_each(pmd, pmds & r->dirty)
		lpmu_write_pmd(r, pmd, 0);
	if (pmds & r->unacked)
		lpmu_ack(r, pmds);
}

void lpmu_forget_unused(struct lpmu_regs *r)
{
	r->pmd_known &= r->used_pmds;
	r->pmc_known &= lpmu_used_pmcs(r);
}

void lpmu_forget(struct lpmu_regs *r)
{
	unsigned int pmd;

	r->used_pmds = 0;
	r->running = 0;
	r->pmd_known = 0;
	r->fresh = 0;
	r->dirty = 0;
	r->pmc_known = 0;
	r->pmc_staged = 0;
	r->pmc_to_release = 0;
	r->held = 0;
	r->more_acks = 0;
	for (pmd = 0; pmd < LPMU_MAX_PMDS; pmd++)
		r->selects[pmd] = LPMU_NO_CONFIG;
}

void lpmu_attach(struct lpmu_regs *r, const struct lpmu_desc *desc, u32 writable)
{
	r->writable = writable;
	/* An interrupt that finds the description may use the record at once. */
	barrier();
	r->desc = desc;
}

static void apply_setting(struct lpmu_regs *r, const struct lpmu_setting *setting)
{
	u64 kept = ~setting->clear;

	if (setting->sole_only && !lpmu_sole)
		return;
	if (kept)
		kept &= lpmu_read_reg(r, setting->addr);
	write_reg(r, setting->addr, kept | setting->set);
}

void lpmu_reset(struct lpmu_regs *r)
{
	const struct lpmu_desc *desc = r->desc;
	u32 firmware = desc->pmd_mask & ~r->writable;
	unsigned int pmd, pmc, i;

	lpmu_forget(r);
	r->strip = desc->host_only && !lpmu_hw_virt_on() ? desc->host_only : 0;
	/* Nothing tells us when a guest runs, but the record is reset when SVM comes on. */
	r->guests = lpmu_hw_has_virt() && !r->strip;
	for (pmc = 0; pmc < desc->nr_pmcs; pmc++)
		r->pmc_val[pmc] = 0;

	/* In the registers that we share with firmware, its bits keep their value. */
	lpmu_for_each(pmd, firmware) {
		const struct lpmu_pmd *d = &desc->pmd[pmd];

		r->pmc_val[d->ctl] |= lpmu_read_reg(r, desc->pmc[d->ctl].addr) & d->ctl_mask;
	}
	if (desc->global_ctl) {
		r->global = firmware ? lpmu_read_reg(r, desc->global_ctl) : 0;
		r->global &= global_bits(desc, firmware);
		write_global(r);
	}

	for (i = 0; i < desc->nr_settings; i++)
		apply_setting(r, &desc->setting[i]);

	/* Assume the worst of every register, so that the wipe leaves none out. */
	r->pmc_to_release = desc->release_pmcs;
	r->dirty = r->writable;
	r->unacked = r->writable;
	lpmu_wipe(r, r->writable);
}
