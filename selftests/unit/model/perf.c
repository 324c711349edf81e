// SPDX-License-Identifier: GPL-2.0
/* The order in which perf's core calls a driver, and what it does for one. */
#include "model.h"
#include "switch/hooks.h"

/* In the order of their claim to the counters. */
enum class { CPU_PINNED, TASK_PINNED, CPU_FLEXIBLE, TASK_FLEXIBLE, NR_CLASSES };

#define ALL_CLASSES	(BIT(NR_CLASSES) - 1)
#define TASK_CLASSES	(BIT(TASK_PINNED) | BIT(TASK_FLEXIBLE))

static bool is_pinned(const struct group *g)
{
	return g->member->perf.attr.pinned;
}

static enum class class_of(const struct group *g)
{
	return (is_pinned(g) ? CPU_PINNED : CPU_FLEXIBLE) + (g->task != NOWHERE);
}

static bool belongs_here(const struct group *g)
{
	return g->n && g->enabled &&
	       (g->task == NOWHERE ? g->cpu == this_cpu : g->task == this_cpu->task);
}

/* The classes that have an enabled group on this CPU. */
static unsigned int classes_here(void)
{
	unsigned int classes = 0;

	for_each_group(g)
		if (belongs_here(g))
			classes |= BIT(class_of(g));
	return classes;
}

/* The first group of @class whose turn comes after @turn. */
static struct group *next_group(enum class class, u64 turn)
{
	struct group *next = NULL;

	for_each_group(g)
		if (belongs_here(g) && class_of(g) == class && g->turn > turn &&
		    (!next || g->turn < next->turn))
			next = g;
	return next;
}

/* perf's count rises before the driver hears of it, and falls before too. */
void perf_disable(void)
{
	if (this_cpu->disabled++)
		return;
	say("  disable");
	model.pmu->pmu_disable(model.pmu);
}

void perf_enable(void)
{
	if (--this_cpu->disabled)
		return;
	hw_nmi_window();
	say("  enable");
	check_before_enable();
	model.pmu->pmu_enable(model.pmu);
	check_after_enable();
	hw_nmi_window();
}

static bool event_in(struct event *e)
{
	e->perf.oncpu = smp_processor_id();
	if (model.pmu->add(&e->perf, PERF_EF_START)) {
		say("  add %llu: refused", e->perf.id);
		e->perf.oncpu = NOWHERE;
		check_refusal(e);
		return false;
	}
	say("  add %llu", e->perf.id);
	e->cpu = this_cpu;
	e->started = true;
	e->added_at = this_cpu->accesses;
	return true;
}

static void event_out(struct event *e)
{
	say("  del %llu", e->perf.id);
	model.pmu->del(&e->perf, 0);
	e->slack += this_cpu->accesses - e->added_at;
	e->cpu = NULL;
	e->started = false;
	e->perf.oncpu = NOWHERE;
	e->perf.pending_disable = 0;
	check_count(e, e->perf.count);
}

/* Members that were added are deleted if a later one fails. */
static bool group_in(struct group *g)
{
	model.pmu->start_txn(model.pmu, PERF_PMU_TXN_ADD);
	for_each_member(e, g) {
		if (event_in(e))
			continue;
		for (struct event *added = g->member; added < e; added++)
			event_out(added);
		model.pmu->cancel_txn(model.pmu);
		return false;
	}
	REQUIRE(!model.pmu->commit_txn(model.pmu), FAULT_PLACEMENT, "a group that fits is refused");
	return true;
}

static void group_out(struct group *g)
{
	perf_disable();
	for_each_member(e, g)
		event_out(e);
	perf_enable();
}

static void sched_out(unsigned int classes)
{
	for_each_group(g)
		if (g->n && g->member->cpu == this_cpu && classes & BIT(class_of(g)))
			group_out(g);
}

static void sched_in(unsigned int classes)
{
	for_each_pmd(class, classes) {
		for (struct group *g = next_group(class, 0); g; g = next_group(class, g->turn)) {
			if (g->member->cpu || group_in(g))
				continue;
			if (!is_pinned(g))
				break;
			g->enabled = false;
		}
	}
}

static void resched(unsigned int out, unsigned int in)
{
	perf_disable();
	sched_out(out);
	sched_in(in);
	perf_enable();
}

/* Events leave before the address space changes, and arrive after. */
void perf_switch_to(int task)
{
	if (classes_here() & TASK_CLASSES)
		resched(TASK_CLASSES, 0);

	this_cpu->task = task;
	if (task == NOWHERE)
		return;
	this_cpu->pce = model.may_rdpmc[task];

	if (classes_here() & BIT(TASK_PINNED))
		resched(BIT(CPU_FLEXIBLE), TASK_CLASSES | BIT(CPU_FLEXIBLE));
	else if (classes_here() & TASK_CLASSES)
		resched(0, TASK_CLASSES);
}

/* Its own class and those below it make way. */
void perf_activate(struct group *g)
{
	unsigned int classes = ALL_CLASSES & -BIT(class_of(g));

	g->enabled = true;
	if (belongs_here(g))
		resched(classes, classes);
}

void perf_deactivate(struct group *g)
{
	if (g->member->cpu)
		group_out(g);
	g->enabled = false;
}

void perf_resched(void)
{
	resched(ALL_CLASSES, ALL_CLASSES);
}

void perf_rotate(void)
{
	for (enum class class = CPU_FLEXIBLE; class < NR_CLASSES; class++) {
		struct group *first = next_group(class, 0);

		if (first)
			first->turn = ++model.turns;
	}
	resched(BIT(CPU_FLEXIBLE) | BIT(TASK_FLEXIBLE), BIT(CPU_FLEXIBLE) | BIT(TASK_FLEXIBLE));
}

void perf_read(struct event *e)
{
	say("  read %llu", e->perf.id);
	model.pmu->read(&e->perf);
	check_count(e, e->perf.count);
}

void perf_read_group(struct group *g)
{
	model.pmu->start_txn(model.pmu, PERF_PMU_TXN_READ);
	for_each_member(e, g)
		perf_read(e);
	check_twins(g, false);
	model.pmu->commit_txn(model.pmu);
}

/* As a BPF program does from any NMI, and a sample with PERF_SAMPLE_READ from ours. */
void perf_read_some(void)
{
	for_each_event(e)
		if (e->cpu == this_cpu && !noise(4))
			model.pmu->read(&e->perf);
}

void perf_event_update_userpage(struct perf_event *event)
{
	struct event *e = container_of(event, struct event, perf);

	e->index = model.pmu->event_idx(event);
	e->offset = event->count - (e->index ? event->hw.prev_count : 0);
}

/* This takes the place of perf/sample.c, and like it, turns some samples down in an NMI. */
bool lpmu_hook_write_sample(struct lpmu_event *ev, struct pt_regs *regs)
{
	struct event *e = container_of(ev, struct event, ev);

	e->perf.hw.period_left = 0;
	if (this_cpu->disabled || (in_nmi() && !noise(8)))
		return false;
	say("  sample of %llu", e->perf.id);
	check_sample(e);
	e->samples++;
	model.seen.samples++;
	perf_read_some();

	/* The last sample that PERF_EVENT_IOC_REFRESH allows. Newer kernels stop the event. */
	if (!noise(16)) {
		e->perf.pending_disable = 1;
		if (noise(2))
			model.pmu->stop(&e->perf, 0);
	}
	return true;
}

void perf_stop(struct event *e)
{
	say("  stop %llu", e->perf.id);
	model.pmu->stop(&e->perf, PERF_EF_UPDATE);
	e->started = false;
	check_count(e, e->perf.count);
}

void perf_start(struct event *e)
{
	say("  start %llu", e->perf.id);
	e->started = true;
	model.pmu->start(&e->perf, PERF_EF_RELOAD);
}

/* PERF_EVENT_IOC_PERIOD. An event that is not added changes with no callback. */
void perf_set_period(struct event *e, u64 period)
{
	REQUIRE(!model.pmu->check_period(&e->perf, period), FAULT_SAMPLES,
		"a period of %llu is refused", period);
	if (e->cpu) {
		perf_disable();
		perf_stop(e);
	}
	/* A sample that falls due at this very count is still owed. */
	e->samples = e->ev.left ? 0 : -1;
	e->perf.lost_samples = 0;
	e->period_base = e->perf.count;
	e->perf.hw.sample_period = period;
	e->perf.hw.period_left = 0;
	if (e->cpu) {
		perf_start(e);
		perf_enable();
	}
}

/* An event that has used up its samples is disabled, and its owner allows more at once. */
static bool refresh_one(void)
{
	for_each_group(g) {
		for_each_member(e, g) {
			if (e->cpu != this_cpu || !e->perf.pending_disable)
				continue;
			perf_disable();
			perf_stop(e);
			e->perf.pending_disable = 0;
			perf_enable();
			perf_start(e);
			return true;
		}
	}
	return false;
}

/* Runs the work that was queued for when interrupts are on. Returns whether there was any. */
bool perf_interrupts_on(void)
{
	for (int round = 0; round < 1000; round++) {
		if (!kernel_irq_work() && !refresh_one())
			return round;
	}
	fault(FAULT_SAMPLES, "the handler keeps asking to be replayed");
}
