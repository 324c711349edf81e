// SPDX-License-Identifier: GPL-2.0
/*
 * The registers. A counter counts a kind of event only while every PMC that
 * the kind needs is right, and noise otherwise. Where families differ, this
 * takes the least forgiving rule.
 */
#include "model.h"

/* The time from one register access to the next. */
#define ACCESS_NS	100

/*
 * The module need not claim an NMI that comes later than any real one. If an earlier
 * NMI is unfinished, it cannot tell whose the overflow is, and waits only a moment.
 */
#define LATE_NMI_NS	(NSEC_PER_SEC / 2)
#define PROMPT_NMI_NS	(10 * NSEC_PER_USEC)

struct cpu *this_cpu;

static u64 selector(const struct cpu *cpu, int pmd)
{
	const struct lpmu_pmd *d = &cpu->type->desc.pmd[pmd];

	return cpu->pmc[d->ctl] & d->ctl_mask;
}

bool hw_counting(const struct cpu *cpu, int pmd)
{
	const struct lpmu_pmd *d = &cpu->type->desc.pmd[pmd];

	return selector(cpu, pmd) & (d->enable ?: U64_MAX) &&
	       (cpu->global & d->global_bit) == d->global_bit;
}

/* Whether the next counter is set up as the upper half of @pmd. */
static bool merged(const struct cpu *cpu, int pmd)
{
	const struct lpmu_desc *desc = &cpu->type->desc;

	return desc->pair_config && desc->pmd_mask & BIT(pmd + 1) &&
	       selector(cpu, pmd + 1) == (desc->pair_config | desc->pmd[pmd + 1].enable);
}

static bool guard_clear(const struct cpu *cpu, int pmd)
{
	const struct lpmu_desc *desc = &cpu->type->desc;
	u64 guard = desc->pmd[pmd].dep_pmcs & desc->guard_pmcs;

	return guard && cpu->pmc[__ffs(guard)] != desc->pmc[__ffs(guard)].guard_value;
}

const struct counter *hw_decode(struct cpu *cpu, int pmd)
{
	u64 config = selector(cpu, pmd) & ~cpu->type->desc.pmd[pmd].enable;
	struct counter *counter = &cpu->counter[pmd];

	if (counter->decoded)
		return counter;
	counter->decoded = true;
	counter->kind = NOWHERE;
	counter->sound = false;
	for (unsigned int i = 0; i < model.nr_kinds * LPMU_MAX_OPTIONS; i++) {
		const struct lpmu_spec *spec = &cpu->type->spec[i / LPMU_MAX_OPTIONS];
		const struct lpmu_option *option = &spec->option[i % LPMU_MAX_OPTIONS];

		if (option->config != config || !(option->pmds & BIT(pmd)) ||
		    (option->shared != LPMU_NONE && cpu->pmc[option->shared] != spec->shared_value))
			continue;
		counter->kind = i / LPMU_MAX_OPTIONS;
		counter->sound = !guard_clear(cpu, pmd) &&
				 merged(cpu, pmd) == !!(spec->flags & LPMU_SPEC_PAIR);
		break;
	}
	return counter;
}

static void spoil(struct cpu *cpu, int pmd)
{
	cpu->counter[pmd].value = rnd_next(&model.noise) & cpu->type->desc.value_mask;
	cpu->counter[pmd].spoilt = true;
}

/* Raises the interrupt for a counter that has overflowed, if it may. */
static void interrupt(struct cpu *cpu, int pmd)
{
	int kind = hw_decode(cpu, pmd)->kind;

	if (kind == NOWHERE || !model.kind[kind].sampling || cpu->masked)
		return;
	cpu->masked = true;
	cpu->nmi_raised = true;
	cpu->nmi_of_event = cpu->c->regs.used_pmds & BIT(pmd);
	cpu->nmi_deadline = cpu->clock + (cpu->nmi_unfinished ? PROMPT_NMI_NS : LATE_NMI_NS);
}

static void advance(struct cpu *cpu, int pmd, u64 events)
{
	const struct lpmu_desc *desc = &cpu->type->desc;
	struct counter *counter = &cpu->counter[pmd];

	counter->value += events;
	if (counter->value <= desc->value_mask)
		return;
	counter->value &= desc->value_mask;
	model.seen.wraps++;
	if (merged(cpu, pmd)) {
		counter[1].value = (counter[1].value + 1) & U64_MAX >> desc->width;
		if (counter[1].value)
			return;
	}

	/* A status bit that is still set holds the next interrupt back. */
	if (counter->overflowed)
		return;
	counter->overflowed = desc->global_ack || desc->flags & LPMU_DESC_STICKY_CTL;
	counter->overflowed_at = cpu->accesses;
	interrupt(cpu, pmd);
}

/* The counters of ours that advance. The upper half of a pair only takes carries. */
static u32 advancing(const struct cpu *cpu)
{
	u32 pmds = 0;

	for_each_pmd(pmd, cpu->type->desc.pmd_mask & ~cpu->firmware)
		if (hw_counting(cpu, pmd) && !(pmd && merged(cpu, pmd - 1)))
			pmds |= BIT(pmd);
	return pmds;
}

void hw_work(u64 amount, bool user)
{
	struct cpu *cpu = this_cpu;

	for_each_pmd(pmd, advancing(cpu)) {
		const struct counter *counter = hw_decode(cpu, pmd);

		if (!counter->sound || (merged(cpu, pmd) && !hw_counting(cpu, pmd + 1)))
			advance(cpu, pmd, amount * NOISE_RATE);
		else if (counts_in(counter->kind, user))
			advance(cpu, pmd, amount * rate_of(counter->kind));
	}
	for_each_pmd(pmd, cpu->type->desc.guarded_pmds & ~cpu->firmware)
		if (guard_clear(cpu, pmd) && !noise(4))
			spoil(cpu, pmd);
}

/* The kernel warns of an NMI that nobody claims. */
void hw_deliver_nmi(void)
{
	struct cpu *cpu = this_cpu;
	bool must_claim = cpu->nmi_raised && cpu->nmi_of_event && cpu->clock < cpu->nmi_deadline;

	cpu->nmi_raised = false;
	cpu->nmi_unfinished = true;
	cpu->in_nmi = true;
	REQUIRE(kernel_nmi() || !must_claim, FAULT_CITIZEN, "an event's NMI was not claimed");
	cpu->in_nmi = false;
}

/* An NMI may come here: the one that is on its way, or someone else's. */
void hw_nmi_window(void)
{
	if (this_cpu->in_nmi)
		return;
	if (this_cpu->nmi_raised) {
		if (!noise(4))
			hw_deliver_nmi();
	} else if (model.nmis_left && !noise(model.nmi_odds)) {
		model.nmis_left--;
		hw_deliver_nmi();
	}
}

/* Before and after each access, the kernel executes something. */
static void tick(void)
{
	struct cpu *cpu = this_cpu;

	cpu->accesses++;
	cpu->clock += ACCESS_NS;
	for_each_pmd(pmd, advancing(cpu)) {
		int kind = hw_decode(cpu, pmd)->kind;

		if (kind == NOWHERE || model.kind[kind].kernel)
			advance(cpu, pmd, 1);
	}
	hw_nmi_window();
}

static void write_pmc(struct cpu *cpu, int pmc, u64 value)
{
	const struct lpmu_desc *desc = &cpu->type->desc;
	u64 changed = cpu->pmc[pmc] ^ value;

	say("    %s = %#llx", desc->pmc[pmc].name, value);
	cpu->pmc[pmc] = value;
	for_each_pmd(pmd, desc->pmd_mask) {
		const struct lpmu_pmd *d = &desc->pmd[pmd];

		if (!(d->dep_pmcs & BIT_ULL(pmc)))
			continue;
		cpu->counter[pmd].decoded = false;
		if (d->ctl != pmc) {
			if (changed && value && desc->guard_pmcs & BIT_ULL(pmc))
				spoil(cpu, pmd);
			continue;
		}
		REQUIRE(!(cpu->firmware & BIT(pmd) && changed & d->ctl_mask), FAULT_CITIZEN,
			"the selector of firmware's counter %u was changed", pmd);
		if (desc->flags & LPMU_DESC_STICKY_CTL)
			cpu->counter[pmd].overflowed = false;
		if (desc->pair_config && pmd)
			cpu->counter[pmd - 1].decoded = false;
	}
}

static void write_pmd(struct cpu *cpu, int pmd, u64 value)
{
	const struct lpmu_desc *desc = &cpu->type->desc;
	bool upper_half = desc->pair_config && value == U64_MAX >> desc->width;

	say("    %s = %#llx", desc->pmd[pmd].name, value);
	REQUIRE(!(cpu->firmware & BIT(pmd)), FAULT_CITIZEN, "firmware's counter was written");
	REQUIRE(value <= desc->value_mask &&
		((-value & desc->value_mask) <= desc->pmd[pmd].max_period || upper_half),
		FAULT_COUNT, "counter %d cannot be loaded with %#llx", pmd, value);
	if (model.mutation == NO_ZEROING && !value && !(cpu->c->pending & BIT(pmd)) &&
	    cpu->c->claimed)
		return;
	cpu->counter[pmd].value = value;
	cpu->counter[pmd].spoilt = false;
}

static void write_global(struct cpu *cpu, u32 addr, u64 value)
{
	const struct lpmu_desc *desc = &cpu->type->desc;
	bool ack = addr == desc->global_ack;
	u64 changed = ack ? value : value ^ cpu->global;

	say("    %s = %#llx", ack ? "acknowledge" : "global control", value);
	for_each_pmd(pmd, desc->pmd_mask) {
		if (!(changed & desc->pmd[pmd].global_bit))
			continue;
		REQUIRE(!(cpu->firmware & BIT(pmd)), FAULT_CITIZEN,
			"a global bit of firmware's counter %u was changed", pmd);
		if (ack)
			cpu->counter[pmd].overflowed = false;
	}
	if (!ack)
		cpu->global = value;
}

static int find_pmc(u32 addr)
{
	const struct lpmu_desc *desc = &this_cpu->type->desc;

	for (int pmc = 0; pmc < desc->nr_pmcs; pmc++)
		if (desc->pmc[pmc].addr == addr)
			return pmc;
	fault(FAULT_CITIZEN, "there is no register %#x", addr);
}

static void write_register(struct cpu *cpu, u32 addr, u64 value)
{
	const struct lpmu_desc *desc = &cpu->type->desc;

	if (addr && (addr == desc->global_ctl || addr == desc->global_ack)) {
		write_global(cpu, addr, value);
		return;
	}
	/* No event of the model has metrics, but they are zeroed with their counter. */
	if (addr == desc->topdown.addr && !value)
		return;
	for_each_pmd(pmd, desc->pmd_mask) {
		if (desc->pmd[pmd].addr == addr) {
			write_pmd(cpu, pmd, value);
			return;
		}
	}
	write_pmc(cpu, find_pmc(addr), value);
}

void lpmu_hw_write(u32 addr, u64 value)
{
	tick();
	this_cpu->writes++;
	write_register(this_cpu, addr, value);
	tick();
}

u64 lpmu_hw_read(u32 addr)
{
	tick();
	if (addr == this_cpu->type->desc.global_ctl)
		return this_cpu->global;
	return this_cpu->pmc[find_pmc(addr)];
}

u64 lpmu_hw_rdpmc(u32 index)
{
	const struct lpmu_desc *desc = &this_cpu->type->desc;

	for_each_pmd(pmd, desc->pmd_mask & ~this_cpu->firmware) {
		u64 value;

		if (desc->pmd[pmd].rdpmc != index)
			continue;
		tick();
		value = this_cpu->counter[pmd].value;
		if (merged(this_cpu, pmd))
			value |= this_cpu->counter[pmd + 1].value << desc->width;
		say("    %s reads %#llx", desc->pmd[pmd].name, value);
		tick();
		return value;
	}
	fault(FAULT_CITIZEN, "RDPMC of %#x, which is not ours", index);
}

bool lpmu_hw_user_rdpmc(void)
{
	return this_cpu->pce;
}

bool lpmu_hw_has_virt(void)
{
	return false;
}

bool lpmu_hw_virt_on(void)
{
	return true;
}

/*
 * An overflow while the interrupt is masked is lost, with two exceptions. A Pentium 4
 * asserts the interrupt for as long as a selector shows the overflow. And the signal
 * of an overflow in the very last instruction is still on its way.
 */
void lpmu_hw_unmask(void)
{
	struct cpu *cpu = this_cpu;
	bool sticky = cpu->type->desc.flags & LPMU_DESC_STICKY_CTL;

	if (!cpu->masked)
		return;
	cpu->masked = false;
	for_each_pmd(pmd, advancing(cpu)) {
		const struct counter *counter = &cpu->counter[pmd];

		if (counter->overflowed && (sticky || counter->overflowed_at == cpu->accesses))
			interrupt(cpu, pmd);
	}
}

/* Leaves garbage everywhere. Half the counters are set up for a real event. */
void hw_scramble(struct cpu *cpu)
{
	const struct lpmu_desc *desc = &cpu->type->desc;

	for (int pmc = 0; pmc < desc->nr_pmcs; pmc++)
		cpu->pmc[pmc] = rnd_next(&model.noise);
	cpu->global = rnd_next(&model.noise);
	cpu->masked = noise(2);
	cpu->nmi_raised = false;
	for_each_pmd(pmd, desc->pmd_mask) {
		const struct lpmu_option *option = cpu->type->spec[noise(model.nr_kinds)].option;
		const struct lpmu_pmd *d = &desc->pmd[pmd];

		cpu->counter[pmd] = (struct counter) {
			.value = rnd_next(&model.noise) & desc->value_mask,
			.overflowed = desc->global_ack && noise(2),
		};
		if (option->pmds & BIT(pmd) && noise(2))
			cpu->pmc[d->ctl] = (cpu->pmc[d->ctl] & ~d->ctl_mask) | option->config | d->enable;
	}
}
