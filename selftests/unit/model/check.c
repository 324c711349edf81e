// SPDX-License-Identifier: GPL-2.0
/*
 * What must hold between the module and the world. These checks look at the hardware
 * directly, and change nothing. lpmu_check() has those of the module's own state.
 */
#include "model.h"
#include "problem.h"
#include "switch/period.h"

void trace_lazypmu_assign(u64 id, int pmd, u64 config);

/* The events that were added when the PMU was about to be enabled. */
static struct problem plan;
static const struct event *planned[LPMU_MAX_PMDS + 1];

static const struct lpmu_spec *spec_of(const struct event *e, const struct cpu *cpu)
{
	return &cpu->type->spec[e->kind];
}

static void plan_event(const struct event *e)
{
	struct lpmu_request *req;

	planned[plan.n] = e;
	req = problem_add(&plan, spec_of(e, this_cpu));
	req->pinned = e->perf.group_leader->attr.pinned;
	if (e->ev.live)
		req->now = e->ev.place;
}

void check_before_enable(void)
{
	problem_init(&plan, &this_cpu->type->desc);
	plan.view.allowed = this_cpu->c->allowed;
	for_each_event(e)
		if (e->cpu == this_cpu)
			plan_event(e);
}

/* No running event has moved unless it had to. */
void check_after_enable(void)
{
	unsigned int pinned = 0, others = 0;
	u64 least;

	for (unsigned int i = 0; i < plan.n; i++) {
		const struct lpmu_request *req = &plan.req[i];
		const struct lpmu_place *held = &planned[i]->ev.place;

		if (req->now.pmd != LPMU_NONE &&
		    (req->now.pmd != held->pmd || req->now.option != held->option))
			*(req->pinned ? &pinned : &others) += 1;
	}
	if (!pinned && !others)
		return;
	model.seen.moves++;
	least = problem_solve(&plan);
	REQUIRE(pinned == PINNED_MOVES(least) && others == OTHER_MOVES(least), FAULT_PLACEMENT,
		"%u pinned and %u other running events moved, where %llu and %llu had to",
		pinned, others, PINNED_MOVES(least), OTHER_MOVES(least));
}

void check_refusal(struct event *e)
{
	model.seen.refusals++;
	check_before_enable();
	plan_event(e);
	REQUIRE(problem_solve(&plan) == NO_FIT, FAULT_PLACEMENT,
		"event %llu was refused, but fits", e->perf.id);
}

/*
 * An event has started. Its counter is clean if it starts from nothing, from
 * the event's own period, or from where the same clean event left off.
 */
void trace_lazypmu_assign(u64 id, int pmd, u64 config)
{
	struct event *e = next_event(id);
	u64 origin = e->perf.count - e->perf.hw.prev_count;

	e->clean = !e->perf.hw.prev_count || model.kind[e->kind].sampling ||
		   (e->clean && origin == e->origin);
	e->origin = origin;
	say("  %llu starts on counter %d from %#llx", id, pmd, e->perf.hw.prev_count);
}

/* Events that count kernel mode also see some of the driver's work. */
void check_count(const struct event *e, u64 count)
{
	u64 slack = e->slack + (e->cpu ? e->cpu->accesses - e->added_at : 0);

	REQUIRE(count - e->truth <= (model.kind[e->kind].kernel ? slack : 0), FAULT_COUNT,
		"event %llu has counted %llu of %llu", e->perf.id, count, e->truth);
}

/* What read() would give. */
static u64 current_count(const struct event *e)
{
	if (!e->ev.live)
		return e->perf.count;
	return e->perf.count + ((e->cpu->counter[e->ev.place.pmd].value - e->perf.hw.prev_count) &
				e->cpu->type->desc.value_mask);
}

static void check_dependencies(const struct event *e)
{
	int pmd = e->ev.place.pmd;
	const struct counter *counter = hw_decode(e->cpu, pmd);

	REQUIRE(counter->kind == e->kind && counter->sound, FAULT_DEPENDENCY,
		"a PMC of counter %d does not hold the value of event %llu", pmd, e->perf.id);
	for_each_pmd(half, lpmu_pmds(&e->ev, pmd)) {
		REQUIRE(hw_counting(e->cpu, half), FAULT_DEPENDENCY,
			"counter %u of event %llu is stopped", half, e->perf.id);
		REQUIRE(e->cpu->c->allowed & BIT(half), FAULT_PLACEMENT,
			"event %llu is on counter %u, which is forbidden", e->perf.id, half);
	}
}

/* Asks the event's own CPU, and lets no NMI in meanwhile. */
static bool is_throttled(const struct event *e)
{
	struct cpu *here = this_cpu;
	bool in_nmi = e->cpu->in_nmi, throttled;

	this_cpu = e->cpu;
	this_cpu->in_nmi = true;
	throttled = lpmu_throttled(&e->ev);
	this_cpu->in_nmi = in_nmi;
	this_cpu = here;
	return throttled;
}

static s64 periods_accounted(const struct event *e)
{
	return e->samples + e->perf.lost_samples;
}

void check_sample(const struct event *e)
{
	REQUIRE(e->cpu == this_cpu, FAULT_SAMPLES, "event %llu samples where it is not",
		e->perf.id);
	REQUIRE(!is_throttled(e) && !e->perf.pending_disable, FAULT_SAMPLES,
		"event %llu samples when it must not", e->perf.id);
	REQUIRE(e->perf.hw.last_period == e->perf.hw.sample_period || periods_accounted(e) < 0,
		FAULT_SAMPLES, "a sample of event %llu has the wrong period", e->perf.id);
}

/* Each period has led to a sample or to a report of its loss, unless one is on its way. */
static void check_periods(const struct event *e, u64 count)
{
	const struct lpmu_spec *spec = spec_of(e, e->cpu);
	u64 period = e->perf.hw.sample_period, elapsed = count - e->period_base;
	u64 rounding = max(spec->min_period, 2) + spec->period_align;
	s64 least = (elapsed - min(elapsed, rounding)) / period;
	s64 periods = periods_accounted(e);

	if (e->cpu->nmi_raised || is_throttled(e))
		least = -1;
	REQUIRE(periods >= least && periods <= (s64)(elapsed / period), FAULT_SAMPLES,
		"event %llu has accounted for %lld periods of %llu", e->perf.id, periods,
		elapsed / period);
}

/* A reader that follows the mapped page gets the count, and learns nothing else. */
static void check_page(const struct event *e, u64 count)
{
	const struct lpmu_desc *desc = e->ev.desc;
	u64 reading = e->offset;

	if (e->index) {
		REQUIRE(e->ev.live && e->index - 1 == desc->pmd[e->ev.place.pmd].rdpmc, FAULT_PAGE,
			"the page of event %llu names a counter that is not its own", e->perf.id);
		REQUIRE(e->clean, FAULT_LEAK, "the offset of event %llu leaks", e->perf.id);
		reading += sign_extend64(e->cpu->counter[e->ev.place.pmd].value, desc->width - 1);
	} else if (e->ev.live) {
		return;
	}
	REQUIRE(reading == count, FAULT_PAGE, "the page of event %llu gives %llu, not %llu",
		e->perf.id, reading, count);
}

/* With a global control, twins in a group agree to the last event, @now or as last read. */
void check_twins(struct group *g, bool now)
{
	const struct event *leader = g->member;

	for_each_member(e, g) {
		u64 count = now ? current_count(e) : e->perf.count;
		u64 twin = now ? current_count(leader) : leader->perf.count;

		if (e->kind == leader->kind && !e->ev.raw.sampling && model.type->desc.global_ctl)
			REQUIRE(count == twin, FAULT_COUNT,
				"twins %llu and %llu have counted %llu and %llu", leader->perf.id,
				e->perf.id, twin, count);
	}
}

/* Counters that no event is using interrupt nobody, and no PMC harms others for them. */
static void check_idle_registers(struct cpu *cpu, u32 used)
{
	const struct lpmu_desc *desc = &cpu->type->desc;
	u64 needed = 0;

	for_each_pmd(pmd, desc->pmd_mask & ~cpu->firmware) {
		int kind = hw_decode(cpu, pmd)->kind;

		if (used & BIT(pmd))
			needed |= desc->pmd[pmd].dep_pmcs;
		else if (hw_counting(cpu, pmd))
			REQUIRE(kind == NOWHERE || !model.kind[kind].sampling, FAULT_CITIZEN,
				"counter %u can interrupt, but has no event", pmd);
	}
	for (u64 pmcs = desc->release_pmcs & ~needed; pmcs; pmcs &= pmcs - 1)
		REQUIRE(!cpu->pmc[__ffs(pmcs)], FAULT_CITIZEN, "%s is set for nothing",
			desc->pmc[__ffs(pmcs)].name);
}

static u32 used_counters(const struct cpu *cpu)
{
	u32 used = 0;

	for_each_event(e)
		if (e->cpu == cpu && e->ev.live)
			used |= lpmu_pmds(&e->ev, e->ev.place.pmd);
	return used;
}

static void require_blank(u32 pmds, enum fault kind)
{
	for_each_pmd(pmd, pmds & this_cpu->type->desc.pmd_mask & ~this_cpu->firmware) {
		const struct counter *counter = &this_cpu->counter[pmd];

		REQUIRE(!hw_counting(this_cpu, pmd) && (!counter->value || counter->spoilt), kind,
			"counter %u has no event, but holds %#llx and is %s", pmd, counter->value,
			hw_counting(this_cpu, pmd) ? "running" : "stopped");
	}
}

/* User mode is running. */
void check_user_view(void)
{
	if (!this_cpu->pce || !this_cpu->c->claimed)
		return;
	model.seen.rdpmc_checks++;
	require_blank(~used_counters(this_cpu), FAULT_LEAK);
	for_each_event(e) {
		u64 upper;

		if (e->cpu != this_cpu || !e->ev.live)
			continue;
		REQUIRE(e->clean, FAULT_LEAK, "the counter of event %llu holds others' events",
			e->perf.id);
		REQUIRE(!e->perf.rb || e->index, FAULT_PAGE, "mapped event %llu offers no counter",
			e->perf.id);
		if (!(spec_of(e, this_cpu)->flags & LPMU_SPEC_PAIR))
			continue;
		upper = this_cpu->counter[e->ev.place.pmd + 1].value;
		REQUIRE(!upper || upper == U64_MAX >> e->ev.desc->width, FAULT_LEAK,
			"the upper counter of event %llu holds %#llx", e->perf.id, upper);
	}
}

/* The next owner of the PMU, or the next kernel, finds nothing enabled and nothing to read. */
void check_left_clean(void)
{
	const struct lpmu_desc *desc = &this_cpu->type->desc;

	require_blank(U32_MAX, FAULT_CITIZEN);
	check_idle_registers(this_cpu, 0);
	for_each_pmd(pmd, desc->pmd_mask & ~this_cpu->firmware)
		REQUIRE(!(this_cpu->pmc[desc->pmd[pmd].ctl] & desc->pmd[pmd].ctl_mask),
			FAULT_CITIZEN, "the selector of counter %u is left set", pmd);
}

/* Returns a hash of the counts of user mode, which are the same under every policy. */
u64 check_all(void)
{
	u64 digest = 0;

	for_each_cpu(cpu) {
		REQUIRE(!cpu->c->sections, FAULT_WARNING, "a section was left open");
		lpmu_enter(cpu->c);
		lpmu_check(cpu->c, true);
		lpmu_leave(cpu->c);
	}
	for_each_event(e) {
		u64 count = current_count(e);

		REQUIRE(!!e->ev.live == e->started, FAULT_COUNT, "event %llu is %s", e->perf.id,
			e->started ? "not counting" : "counting though stopped");
		REQUIRE(!e->perf.hw.state == e->started, FAULT_COUNT,
			"perf has the wrong state for event %llu", e->perf.id);
		if (e->ev.live)
			check_dependencies(e);
		check_count(e, count);
		if (e->ev.live && model.kind[e->kind].sampling)
			check_periods(e, count);
		if (e->perf.rb)
			check_page(e, count);
		if (!model.kind[e->kind].kernel)
			digest = (digest ^ count) * 0x100000001b3ULL + 1;
	}
	for_each_group(g)
		check_twins(g, true);
	if (this_cpu->c->claimed)
		check_idle_registers(this_cpu, used_counters(this_cpu));
	return digest;
}
