// SPDX-License-Identifier: GPL-2.0
/*
 * The random steps. What they do depends on rnd() alone, never on the state of
 * the module, so that one seed leads every policy through the same history.
 */
#include <linux/string.h>
#include <setjmp.h>
#include <stdarg.h>

#include "host/idle.h"
#include "model.h"
#include "switch/kind.h"
#include "switch/life.h"

/* Above what the handler itself causes, and above every erratum's minimum. */
#define MIN_PERIOD	200

static jmp_buf episode_end;
static struct outcome *result;

/**
 * struct habits - how an episode leans, so that rare states are common in some
 * @favourite:	most events are of these kinds, and so find selectors in place
 * @cpu_wide:	of 8 groups, how many count a CPU
 * @wander:	of 8 steps, how many pick a CPU anew
 * @nr_tasks:	how many tasks there are
 */
static struct habits {
	int favourite[6];
	unsigned int cpu_wide;
	unsigned int wander;
	unsigned int nr_tasks;
} habits;

void fault(enum fault kind, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(result->message, sizeof(result->message), fmt, args);
	va_end(args);
	result->fault = kind;
	longjmp(episode_end, 1);
}

static void move_to(struct cpu *cpu)
{
	if (cpu == this_cpu)
		return;
	perf_interrupts_on();
	this_cpu = cpu;
	say(" on CPU %td:", cpu - model.cpu);
}

static struct cpu *cpu_of_task(int task)
{
	for_each_cpu(cpu)
		if (cpu->task == task)
			return cpu;
	return NULL;
}

/* perf works on a group where it is or would be running. */
static void move_to_group(const struct group *g)
{
	move_to((g->task == NOWHERE ? g->cpu : cpu_of_task(g->task)) ?: this_cpu);
}

/* An open group, if the dice find one. */
static struct group *some_group(void)
{
	for (int tries = 0; tries < 4; tries++) {
		struct group *g = &model.group[rnd(NR_GROUPS)];

		if (g->n) {
			move_to_group(g);
			return g;
		}
	}
	return NULL;
}

static struct event *some_event(bool sampling)
{
	struct group *g = some_group();
	struct event *e = g ? &g->member[rnd(g->n)] : NULL;

	return e && (!sampling || model.kind[e->kind].sampling) ? e : NULL;
}

static int random_kind(void)
{
	return rnd(8) ? habits.favourite[rnd(ARRAY_SIZE(habits.favourite))] : rnd(model.nr_kinds);
}

static u64 random_period(void)
{
	return MIN_PERIOD + (rnd(8) ? rnd(400) : rnd64() >> (20 + rnd(40)));
}

static void init_event(struct group *g, struct event *e, int kind)
{
	const char *why;

	*e = (struct event) {
		.perf.id = (g - model.group) * MAX_MEMBERS + (e - g->member),
		.perf.group_leader = &g->member->perf,
		.perf.pmu = model.pmu,
		.perf.pmu_private = &e->ev,
		.perf.oncpu = NOWHERE,
		.perf.hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE,
		.ev.event = &e->perf,
		.ev.raw = model.kind[kind],
		.ev.left = -1,
		.kind = kind,
	};
	if (e->ev.raw.kernel)
		e->ev.flags |= LPMU_EV_KERNEL;
	if (e->ev.raw.sampling) {
		e->ev.flags |= LPMU_EV_SAMPLING;
		e->perf.hw.sample_period = random_period();
		e->perf.hw.last_period = e->perf.hw.sample_period;
		e->perf.hw.period_left = e->perf.hw.sample_period;
	}
	REQUIRE(!lpmu_event_encode(&e->ev, &this_cpu->type->told.desc, NULL, &why), FAULT_PLACEMENT,
		"%s", why);
	say("  event %llu: %#llx,%#llx%s, period %llu", e->perf.id, e->ev.raw.config,
	    e->ev.raw.config1, e->ev.raw.kernel ? " with kernel" : "", e->perf.hw.sample_period);
}

static void step_open(void)
{
	struct group *g = &model.group[rnd(NR_GROUPS)];
	int kind = NOWHERE;

	if (g->n)
		return;
	g->n = rnd(3) ? 1 : 1 + rnd(MAX_MEMBERS);
	g->task = rnd(8) < habits.cpu_wide ? NOWHERE : rnd(habits.nr_tasks);
	g->cpu = this_cpu;
	g->turn = ++model.turns;
	for_each_member(e, g) {
		if (kind == NOWHERE || rnd(3))
			kind = random_kind();
		init_event(g, e, kind);
	}
	g->member->perf.attr.pinned = !rnd(4);
	if (g->task == NOWHERE && g->member->ev.raw.sampling && g->member->ev.span == 1 && rnd(2))
		g->member->ev.flags |= LPMU_EV_STEADY;
	say("  for task %d%s", g->task, g->member->perf.attr.pinned ? ", pinned" : "");
	move_to_group(g);
	perf_activate(g);
}

static void close_group(struct group *g)
{
	perf_deactivate(g);
	g->n = 0;
	/* Whatever still points at the events now finds nonsense. */
	memset(g->member, 0xa5, sizeof(g->member));
}

static void step_close(void)
{
	struct group *g = some_group();

	if (g)
		close_group(g);
}

static void step_toggle(void)
{
	struct group *g = some_group();

	if (g && g->enabled)
		perf_deactivate(g);
	else if (g)
		perf_activate(g);
}

/* A task that is running elsewhere migrates. */
static void step_switch(void)
{
	int task = rnd(habits.nr_tasks + 1) - 1;
	struct cpu *here = this_cpu, *there = task == NOWHERE ? NULL : cpu_of_task(task);

	say("  to task %d", task);
	if (there) {
		move_to(there);
		perf_switch_to(NOWHERE);
		move_to(here);
	}
	perf_switch_to(task);
}

/* Whether every event here is steady or counts user mode only, and no PMC must be released. */
static bool only_plain_events(void)
{
	for_each_event(e)
		if (e->cpu == this_cpu && (e->ev.raw.sampling || e->ev.raw.kernel) &&
		    !(lpmu_is_steady(&e->ev) && e->perf.attr.pinned))
			return false;
	return !this_cpu->c->regs.pmc_to_release;
}

/* The point of the lazy policy: a task leaves and comes back, and no register is written. */
static void step_round_trip(void)
{
	u64 writes, accesses, nmis, refusals = model.seen.refusals;
	int task = this_cpu->task;
	bool plain;

	/* The first trip brings in the events that were waiting for a counter. */
	this_cpu->in_irq = false;
	perf_switch_to(NOWHERE);
	perf_switch_to(task);
	plain = only_plain_events();
	writes = this_cpu->writes;
	accesses = this_cpu->accesses;
	nmis = model.seen.nmis;
	perf_switch_to(NOWHERE);
	perf_switch_to(task);
	if (model.policy != LPMU_LAZY || !plain || this_cpu->pce || model.seen.refusals != refusals)
		return;
	/* The handler writes the registers of a steady event, and that is not the switch's doing. */
	if (this_cpu->c->interrupting && model.seen.nmis != nmis)
		return;
	model.seen.free_trips += task != NOWHERE && this_cpu->c->assigned;
	REQUIRE(this_cpu->writes == writes, FAULT_WRITES, "a round trip made %llu writes",
		this_cpu->writes - writes);

	/* No user code has run, so no baseline is read. The model ticks twice for each read. */
	if (!(this_cpu->c->assigned & ~this_cpu->c->regs.user_only) && model.seen.nmis == nmis)
		REQUIRE(this_cpu->accesses - accesses <= 2 * hweight32(this_cpu->c->assigned),
			FAULT_WRITES, "a round trip read a baseline");
}

static void set_permission(int task, bool may_rdpmc)
{
	struct cpu *cpu = cpu_of_task(task);

	say("  task %d %s use RDPMC", task, may_rdpmc ? "may" : "may not");
	model.may_rdpmc[task] = may_rdpmc;
	if (cpu)
		cpu->pce = may_rdpmc;
}

/* The mapping task need not be the counted one, so that one may lack the permission. */
static void step_map(void)
{
	struct event *e = some_event(false);
	int task = rnd(habits.nr_tasks);

	if (!e)
		return;
	set_permission(task, true);
	e->perf.rb = e;
	perf_event_update_userpage(&e->perf);
	model.pmu->event_mapped(&e->perf, NULL);
}

/* By fork, exec, munmap or the system's setting. */
static void step_permission(void)
{
	int task = rnd(habits.nr_tasks);

	set_permission(task, !rnd(4));
}

static void step_read(void)
{
	struct group *g = some_group();

	if (!g || !g->member->cpu)
		return;
	if (rnd(2))
		perf_read_group(g);
	else
		perf_read(g->member);
}

/* The tick stops and starts sampling events. Throttling may do either twice. */
static void step_stop_start(void)
{
	struct event *e = some_event(true);

	if (!e || !e->cpu)
		return;
	perf_disable();
	perf_stop(e);
	e->perf.pending_disable = 0;
	for (int i = rnd(4); i; i--)
		(rnd(4) ? perf_start : perf_stop)(e);
	perf_enable();
}

static void step_period(void)
{
	struct event *e = some_event(true);

	if (e)
		perf_set_period(e, random_period());
}

static void set_max_interrupts(const char *text)
{
	say("  max_interrupts=%s", text);
	param_max_interrupts.ops->set(text, &param_max_interrupts);
}

static void step_throttle(void)
{
	set_max_interrupts(rnd(3) ? "2000" : rnd(2) ? "1" : "3");
}

/* Contexts that are swapped, and ticks with nothing to adjust. */
static void step_empty_pair(void)
{
	perf_disable();
	perf_enable();
}

/* Time passes, in which nothing is counted. */
static void step_wait(void)
{
	u64 ns = 16ULL * NSEC_PER_SEC >> rnd(14);

	kernel_run_timers(ns);
	this_cpu->clock += ns;
}

/* After two rounds of the idle timer, a counter that no event uses costs nothing. */
static void step_idle(void)
{
	struct lpmu_cpu *c = this_cpu->c;

	perf_interrupts_on();
	for (int i = 0; i < 2; i++) {
		kernel_run_timers(LPMU_IDLE_NS);
		this_cpu->clock += LPMU_IDLE_NS;
	}
	if (!c->claimed)
		return;
	for_each_pmd(pmd, c->regs.writable & ~c->regs.used_pmds)
		REQUIRE(!hw_counting(this_cpu, pmd), FAULT_CITIZEN, "idle counter %u runs", pmd);
	REQUIRE(c->regs.used_pmds || !c->watched, FAULT_CITIZEN,
		"returns to user mode are still watched");
}

/* Interrupts that arrive on the way make the kernel go round again. */
static void return_to_user(void)
{
	do {
		kernel_user_return();
	} while (perf_interrupts_on());
}

static u64 most_work(void)
{
	return this_cpu->type->desc.value_mask / 16 / NOISE_RATE;
}

/*
 * No counter gains more than 2^35 a second. But a wide one would then never wrap
 * between two timers, so here none takes more than 40 seconds for that.
 */
static u64 duration(u64 amount)
{
	double range = this_cpu->type->desc.value_mask;
	double per_second = max(range / 40, (double)BIT_ULL(35));

	return 20 * NSEC_PER_USEC + amount * NOISE_RATE / per_second * NSEC_PER_SEC;
}

static void work(u64 amount)
{
	bool user = rnd(4) && this_cpu->task != NOWHERE;

	kernel_run_timers(duration(amount));
	if (user) {
		return_to_user();
		check_user_view();
	}

	say("  %llu in %s mode", amount, user ? "user" : "kernel");
	this_cpu->clock += duration(amount);
	hw_work(amount, user);
	for_each_event(e)
		if (e->cpu == this_cpu && e->started && counts_in(e->kind, user))
			e->truth += amount * rate_of(e->kind);
	if (user)
		check_user_view();
	if (this_cpu->nmi_raised && noise(4))
		hw_deliver_nmi();
}

/* Mostly a little, so that overflows land anywhere. */
static void step_work(void)
{
	u64 much = rnd64() % most_work();

	work(1 + (rnd(4) ? rnd(4) : much >> rnd(32)));
}

/* Counters wrap, with nothing but the timer to read them. */
static void step_long_run(void)
{
	for (int i = 0; i < 40; i++) {
		work(most_work());
		perf_interrupts_on();
		check_all();
	}
}

static void step_forbid(void)
{
	u32 forbidden = rnd(2) ? this_cpu->type->desc.guarded_pmds : 0;

	this_cpu->c->allowed = this_cpu->c->regs.writable & ~forbidden;
	perf_resched();
}

static void run_briefly(int task)
{
	perf_switch_to(task);
	perf_interrupts_on();
	check_all();
	step_work();
}

/* perf adds and deletes events both before the driver's callbacks and after them. */
static void step_hotplug(void)
{
	int task = this_cpu->task;

	this_cpu->in_irq = false;
	host_cpu_offline();
	perf_switch_to(NOWHERE);
	run_briefly(task);
	perf_switch_to(NOWHERE);
	for_each_group(g)
		if (g->n && g->task == NOWHERE && g->cpu == this_cpu)
			close_group(g);
	perf_interrupts_on();
	if (this_cpu->c->claimed)
		check_left_clean();
	kernel_replug();
	host_cpu_prepare();
	hw_scramble(this_cpu);

	if (rnd(2))
		run_briefly(task);
	host_cpu_online();
}

static void step_reclaim(void)
{
	lpmu_disable(this_cpu->c);
	lpmu_reclaim(this_cpu->c);
	lpmu_enable(this_cpu->c);
}

static void step_suspend(void)
{
	lpmu_suspend(this_cpu->c);
	if (this_cpu->c->claimed)
		check_left_clean();
	hw_scramble(this_cpu);
	lpmu_resume(this_cpu->c);
}

/* The last event closes, another driver uses the PMU, and we take it back. */
static void step_takeover(void)
{
	for_each_group(g) {
		if (g->n) {
			move_to_group(g);
			close_group(g);
		}
	}
	for_each_cpu(cpu) {
		bool claimed = cpu->c->claimed;

		move_to(cpu);
		host_hand_back();
		perf_interrupts_on();
		if (claimed)
			check_left_clean();
		hw_scramble(cpu);
	}
}

#define STEP(name, weight) { #name, step_##name, weight }

static const struct step {
	const char *name;
	void (*take)(void);
	unsigned int weight;
} steps[] = {
	STEP(work, 300), STEP(switch, 250), STEP(open, 110), STEP(close, 40), STEP(toggle, 40),
	STEP(map, 15), STEP(permission, 45), STEP(read, 40), STEP(stop_start, 40),
	STEP(period, 20), STEP(throttle, 15), STEP(empty_pair, 10), STEP(forbid, 10),
	STEP(hotplug, 8), STEP(suspend, 6), STEP(takeover, 2), STEP(round_trip, 30),
	STEP(reclaim, 4), STEP(idle, 10),
	STEP(wait, 25), STEP(long_run, 3), { "rotate", perf_rotate, 40 },
};

static unsigned int weight[ARRAY_SIZE(steps)], total_weight;

static const struct step *random_step(void)
{
	unsigned int ticket = rnd(total_weight), i;

	for (i = 0; ticket >= weight[i]; i++)
		ticket -= weight[i];
	return &steps[i];
}

static void choose_habits(void)
{
	habits.cpu_wide = rnd(6);
	habits.wander = rnd(4);
	habits.nr_tasks = 1 + rnd(NR_TASKS);
	/* The kinds that are hard to place come last. */
	for (unsigned int i = 0; i < ARRAY_SIZE(habits.favourite); i++)
		habits.favourite[i] = model.nr_kinds - 1 - rnd(model.nr_kinds >> rnd(2));

	total_weight = 0;
	for (unsigned int i = 0; i < ARRAY_SIZE(steps); i++) {
		weight[i] = steps[i].weight << rnd(5);
		total_weight += weight[i];
	}
	model.nmi_odds = 4 << rnd(6);
}

static void boot(void)
{
	u32 firmware = rnd(4) ? 0 : BIT(rnd(8));

	memset(model.group, 0, sizeof(model.group));
	memset(model.may_rdpmc, 0, sizeof(model.may_rdpmc));
	for_each_cpu(cpu) {
		const struct core_type *type = &model.type[(cpu - model.cpu) % model.nr_types];

		*cpu = (struct cpu){ .type = type, .task = NOWHERE };
		cpu->firmware = firmware & type->desc.pmd_mask;
		hw_scramble(cpu);
	}
	this_cpu = model.cpu;
	kernel_boot();
	host_load();
	set_max_interrupts("2000");
}

void run_episode(u64 seed, enum lpmu_policy policy, struct outcome *outcome)
{
	result = outcome;
	result->fault = FAULT_NONE;
	result->step = 0;
	if (setjmp(episode_end))
		return;

	rnd_seed(seed);
	model.noise = ~seed;
	model.policy = policy;
	model.nmis_left = 0;
	choose_habits();
	boot();
	for (; result->step < EPISODE_STEPS; result->step++) {
		const struct step *step = random_step();

		if (rnd(8) < habits.wander)
			move_to(&model.cpu[rnd(NR_CORES)]);
		say("step %d on CPU %td: %s", result->step, this_cpu - model.cpu, step->name);
		model.nmis_left = 8;
		/* perf may call the module from an interrupt, too. */
		this_cpu->in_irq = !noise(4);
		step->take();
		perf_interrupts_on();
		result->digest[result->step] = check_all();
		model.seen.steps++;
	}
	for_each_cpu(cpu)
		model.seen.throttles += cpu->c->stats.throttles;
}
