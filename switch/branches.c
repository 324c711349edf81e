// SPDX-License-Identifier: GPL-2.0
/*
 * The last branch records.
 *
 * They are on while an event with a branch stack is added, and each time that they
 * start, they still hold the branches of whoever had them before. Only the kernel can
 * read them, and we read from the newest down to the first that is empty. So emptying
 * the newest hides all the others, with one write.
 *
 * In call-stack mode a return takes the newest record away, and so could lay bare the
 * older ones. There every record that is not the task's own must be empty. But we know
 * which are in use, and save, restore and empty only those.
 */
#include <linux/sched.h>

#include "switch/branches.h"

/* Names a task's present or next turn on a CPU. */
static u64 turn_of(const struct task_struct *task)
{
	return (u64)task->pid << 32 | (u32)(task->nvcsw + task->nivcsw);
}

static unsigned int place_of(const struct lpmu_lbr *lbr, unsigned int top, unsigned int age)
{
	return lbr->top ? (top - age) & (lbr->depth - 1) : age;
}

static void write_part(struct lpmu_regs *r, u32 first, unsigned int place, u64 value)
{
	lpmu_write_reg(r, first + place * r->desc->lbr.stride, value);
}

static u64 read_part(struct lpmu_regs *r, u32 first, unsigned int place)
{
	return lpmu_read_reg(r, first + place * r->desc->lbr.stride);
}

unsigned int lpmu_branches_top(struct lpmu_cpu *c)
{
	const struct lpmu_lbr *lbr = &c->regs.desc->lbr;

	return lbr->top ? lpmu_read_reg(&c->regs, lbr->top) & (lbr->depth - 1) : 0;
}

bool lpmu_branches_read(struct lpmu_cpu *c, unsigned int top, unsigned int age,
			struct lpmu_branch *branch)
{
	struct lpmu_regs *r = &c->regs;
	const struct lpmu_lbr *lbr = &r->desc->lbr;
	unsigned int place = place_of(lbr, top, age);

	if (age >= lbr->depth)
		return false;
	branch->from = read_part(r, lbr->from, place);
	if (!branch->from)
		return false;
	branch->to = read_part(r, lbr->to, place);
	branch->info = c->branches.filter & LPMU_FILTER_INFO ? read_part(r, lbr->info, place) : 0;
	return true;
}

/* A call stack must follow every call and return, so it is never frozen. */
static void set_gates(struct lpmu_cpu *c, bool on)
{
	const struct lpmu_lbr *lbr = &c->regs.desc->lbr;
	bool freeze = on && !(c->branches.filter & LPMU_FILTER_CALL_STACK);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(lbr->gate) && lbr->gate[i].addr; i++) {
		u64 old = lpmu_read_reg(&c->regs, lbr->gate[i].addr);
		u64 value = old & ~(u64)(lbr->gate[i].on | lbr->gate[i].freeze);

		value |= (on ? lbr->gate[i].on : 0) | (freeze ? lbr->gate[i].freeze : 0);
		if (value != old)
			lpmu_write_reg(&c->regs, lbr->gate[i].addr, value);
	}
	c->branches.on = on;
	c->branches.thawed &= !freeze;
}

/* The handler has cleared any status bit that froze them. On Intel a debug trap closes a gate too. */
void lpmu_branches_thaw(struct lpmu_cpu *c)
{
	if (c->regs.desc->lbr.top)
		set_gates(c, true);
}

/* Finds out which records are in use, and saves them if the task has room for that. */
static void save_calls(struct lpmu_cpu *c)
{
	struct lpmu_branch_state *b = &c->branches;
	unsigned int top = lpmu_branches_top(c), age;
	struct lpmu_branch call;

	b->empty = ~0U;
	for (age = 0; lpmu_branches_read(c, top, age, &call); age++) {
		b->empty &= ~BIT(place_of(&c->regs.desc->lbr, top, age));
		if (b->calls)
			b->calls->call[age] = call;
	}
	if (b->calls) {
		b->calls->home = b;
		b->calls->clock = b->clock;
		b->calls->top = top;
		b->calls->depth = age;
	}
}

/* A deep sleep of the CPU may empty all the records. */
static bool still_there(struct lpmu_cpu *c, const struct lpmu_calls *calls)
{
	return calls->home == &c->branches && calls->clock == c->branches.clock &&
	       (!calls->depth || read_part(&c->regs, c->regs.desc->lbr.from, calls->top));
}

static void restore_calls(struct lpmu_cpu *c, const struct lpmu_calls *calls)
{
	struct lpmu_regs *r = &c->regs;
	const struct lpmu_lbr *lbr = &r->desc->lbr;
	u32 stale = ~c->branches.empty & GENMASK(lbr->depth - 1, 0);
	unsigned int depth = calls ? calls->depth : 0, age, place;

	if (calls && still_there(c, calls))
		return;
	for (age = 0; age < depth; age++) {
		place = place_of(lbr, calls->top, age);
		write_part(r, lbr->from, place, calls->call[age].from);
		write_part(r, lbr->to, place, calls->call[age].to);
		if (c->branches.filter & LPMU_FILTER_INFO)
			write_part(r, lbr->info, place, calls->call[age].info);
		stale &= ~BIT(place);
	}
	if (depth)
		lpmu_write_reg(r, lbr->top, calls->top);
	lpmu_for_each(place, stale)
		write_part(r, lbr->from, place, 0);
}

static void stop(struct lpmu_cpu *c)
{
	struct lpmu_branch_state *b = &c->branches;

	set_gates(c, false);
	b->empty = 0;
	if (b->filter & LPMU_FILTER_CALL_STACK)
		save_calls(c);
	b->calls = NULL;
}

static void start(struct lpmu_cpu *c, struct lpmu_calls *calls)
{
	struct lpmu_branch_state *b = &c->branches;
	struct lpmu_regs *r = &c->regs;
	const struct lpmu_lbr *lbr = &r->desc->lbr;

	if (b->filter & LPMU_FILTER_CALL_STACK)
		restore_calls(c, calls);
	else
		write_part(r, lbr->from, lpmu_branches_top(c), 0);
	b->used = true;
	b->calls = calls;
	b->turn = turn_of(current) == b->last_turn ? b->next_turn : turn_of(current);
	b->clock++;

	lpmu_ack_also(r, lbr->frozen);
	if (!b->thawed && lbr->frozen)
		lpmu_ack(r, 0);
	b->thawed = true;
	set_gates(c, true);
}

static void restart(struct lpmu_cpu *c)
{
	stop(c);
	start(c, NULL);
}

/* perf adds the events of the next task's cgroup after this, while the last task is still current. */
void lpmu_branches_switch(struct lpmu_cpu *c, const struct task_struct *next)
{
	c->branches.last_turn = turn_of(current);
	c->branches.next_turn = turn_of(next);
	if (!c->branches.for_cpu)
		return;
	lpmu_enter(c);
	if (c->branches.on)
		restart(c);
	lpmu_leave(c);
}

bool lpmu_branches_are_current(struct lpmu_cpu *c)
{
	if (!c->branches.on)
		return false;
	if (c->branches.turn == turn_of(current))
		return true;
	restart(c);
	return false;
}

void lpmu_branches_sync(struct lpmu_cpu *c, u32 pmds)
{
	struct lpmu_branch_state *b = &c->branches;
	struct lpmu_calls *calls = NULL;
	unsigned int pmd;
	u16 filter = 0;

	b->for_cpu = false;
	lpmu_for_each(pmd, pmds) {
		const struct lpmu_event *ev = c->event[pmd];

		filter = ev->spec.branch_filter;
		b->for_cpu |= !(ev->flags & LPMU_EV_OF_TASK);
		/* While none of them was added, perf may have passed the events to a related task. */
		if (ev->calls && ev->calls->task == current)
			calls = ev->calls;
	}

	if (b->on && (!pmds || filter != b->filter || calls != b->calls))
		stop(c);
	if (!pmds)
		return;
	b->filter = filter;
	lpmu_write_pmc(&c->regs, c->regs.desc->lbr.select, filter & LPMU_FILTER_VALUE);
	if (!b->on)
		start(c, calls);
}

/* The built-in driver finds its own call stack gone, and restores it. */
void lpmu_branches_wipe(struct lpmu_cpu *c)
{
	const struct lpmu_lbr *lbr = &c->regs.desc->lbr;
	unsigned int place;

	if (!c->branches.used)
		return;
	if (c->branches.on)
		stop(c);
	for (place = 0; place < lbr->depth; place++) {
		write_part(&c->regs, lbr->from, place, 0);
		write_part(&c->regs, lbr->to, place, 0);
	}
	lpmu_ack(&c->regs, 0);
	lpmu_branches_forget(c);
}

void lpmu_branches_forget(struct lpmu_cpu *c)
{
	c->branches = (struct lpmu_branch_state){ .clock = c->branches.clock + 1 };
}
