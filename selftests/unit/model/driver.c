// SPDX-License-Identifier: GPL-2.0
/*
 * The calls that the module's kernel-only files make into the code under test,
 * and the hooks that they give it.
 */
#include <linux/preempt.h>

#include "model.h"

static struct event *event_of(struct lpmu_event *ev)
{
	return container_of(ev, struct event, ev);
}

void driver_load(enum lpmu_policy policy)
{
	struct lpmu_cpu *c = &this_cpu->c;

	c->regs.desc = &this_cpu->type->told;
	c->regs.writable = c->regs.desc->pmd_mask & ~this_cpu->firmware;
	c->allowed = c->regs.writable;
	c->policy = policy;
	c->tidy = true;
	lpmu_abandon(c);
}

/* At the first event, and as a CPU comes online. */
void driver_take(void)
{
	struct lpmu_cpu *c = &this_cpu->c;

	lpmu_suspend(c);
	c->tidy = c->policy == LPMU_EAGER;
	c->ready = true;
	lpmu_resume(c);
}

/* After the last event, and as a CPU goes offline. Events may still come and go. */
void driver_leave(void)
{
	this_cpu->c.watched = false;
	lpmu_disable(&this_cpu->c);
	this_cpu->c.tidy = true;
	lpmu_enable(&this_cpu->c);
}

void driver_forget(void)
{
	if (model.mutation != NO_FORGETTING)
		lpmu_abandon(&this_cpu->c);
}

void driver_disable(void)
{
	say("  disable");
	lpmu_disable(&this_cpu->c);
}

void driver_enable(void)
{
	say("  enable");
	check_before_enable();
	lpmu_enable(&this_cpu->c);
	check_after_enable();
}

static bool add_event(struct event *e)
{
	if (lpmu_add(&this_cpu->c, &e->ev, true)) {
		say("  add %llu: refused", e->perf.id);
		check_refusal(e);
		return false;
	}
	say("  add %llu", e->perf.id);
	e->cpu = this_cpu;
	e->started = true;
	e->added_at = this_cpu->accesses;
	return true;
}

void driver_del(struct event *e)
{
	say("  del %llu", e->perf.id);
	lpmu_del(&this_cpu->c, &e->ev);
	e->slack += this_cpu->accesses - e->added_at;
	e->cpu = NULL;
	e->started = false;
	e->perf.pending_disable = 0;
	check_count(e, e->perf.count);
}

static void start_txn(bool read)
{
	this_cpu->c.depth++;
	this_cpu->c.txn = NULL;
	this_cpu->c.group_read = read;
}

static void end_txn(bool commit)
{
	if (commit && this_cpu->c.txn && this_cpu->c.txn->txn_prev)
		lpmu_plan_group(&this_cpu->c);
	this_cpu->c.group_read = false;
	lpmu_enable(&this_cpu->c);
}

/* Members that were added are deleted if a later one fails. */
bool driver_add_group(struct group *g)
{
	start_txn(false);
	for_each_member(e, g) {
		hw_nmi_window();
		if (add_event(e))
			continue;
		for (struct event *added = g->member; added < e; added++)
			driver_del(added);
		end_txn(false);
		return false;
	}
	end_txn(true);
	return true;
}

void driver_read_group(struct group *g)
{
	start_txn(true);
	for_each_member(e, g) {
		lpmu_read(&this_cpu->c, &e->ev);
		check_count(e, e->perf.count);
	}
	check_twins(g, false);
	end_txn(true);
}

bool in_nmi(void)
{
	return this_cpu->in_nmi;
}

/* As a BPF program does from any NMI, and a sample with PERF_SAMPLE_READ from ours. */
static void read_some_events(void)
{
	for_each_event(e)
		if (e->cpu == this_cpu && !noise(4))
			lpmu_read(&this_cpu->c, &e->ev);
}

static void serve(bool nmi)
{
	struct lpmu_cpu *c = &this_cpu->c;

	if (c->depth) {
		model.seen.nmis_in_driver++;
		lpmu_replay_nmi();
		return;
	}
	c->throttled |= this_cpu->throttled;
	c->in_nmi = nmi;
	lpmu_overflow(c, NULL);
	c->in_nmi = false;
}

void driver_nmi(void)
{
	say("  NMI");
	if (!noise(4))
		read_some_events();
	if (this_cpu->c.sampling)
		serve(true);
	else if (this_cpu->c.ready)
		lpmu_hw_unmask();
	say("  NMI returns");
}

void driver_replay(void)
{
	say("  replay");
	this_cpu->replay = false;
	if (this_cpu->c.sampling)
		serve(false);
	else
		lpmu_hw_unmask();
}

void driver_user_return(void)
{
	struct lpmu_cpu *c = &this_cpu->c;

	if (!c->watched || !this_cpu->pce)
		return;
	if (lpmu_exposed(c) && model.mutation != NO_RETURN_SCRUB) {
		say("  scrub");
		model.seen.scrubs++;
		lpmu_scrub(c);
	}
	c->watched = false;
}

/* Throttling starts at the next interrupt, and ends at once. */
void driver_throttle(bool on)
{
	struct lpmu_cpu *c = &this_cpu->c;
	u32 sampling;

	this_cpu->throttled = on;
	hw_nmi_window();
	if (on || !c->throttled)
		return;
	sampling = c->sampling;
	hw_nmi_window();
	lpmu_disable(c);
	lpmu_requeue(c, sampling);
	c->throttled = false;
	lpmu_enable(c);
}

/* It works in task context only, and any callback may also come from an interrupt. */
bool lpmu_watch_user_return(void)
{
	return !this_cpu->in_nmi && noise(4);
}

void lpmu_expect_nmi(void)
{
}

void lpmu_replay_nmi(void)
{
	this_cpu->replay = model.mutation != NO_REPLAY;
}

bool lpmu_sample_write(struct lpmu_event *ev, struct pt_regs *regs)
{
	struct event *e = event_of(ev);

	if (this_cpu->disabled)
		return false;
	say("  sample of %llu", e->perf.id);
	REQUIRE(e->cpu == this_cpu, FAULT_SAMPLES, "event %llu samples where it is not", e->perf.id);
	REQUIRE(!this_cpu->c.throttled && !e->perf.pending_disable, FAULT_SAMPLES,
		"event %llu samples when it must not", e->perf.id);
	REQUIRE(e->perf.hw.last_period == e->perf.hw.sample_period || e->periods < 0, FAULT_SAMPLES,
		"a sample of event %llu has the wrong period", e->perf.id);
	e->periods++;
	model.seen.samples++;
	read_some_events();

	/* The last sample that PERF_EVENT_IOC_REFRESH allows. Newer kernels stop the event. */
	if (!noise(16)) {
		e->perf.pending_disable = 1;
		if (noise(2))
			lpmu_stop(&this_cpu->c, ev);
	}
	return true;
}

void lpmu_sample_lost(struct lpmu_event *ev, u64 n)
{
	event_of(ev)->periods += n;
}

void perf_event_update_userpage(struct perf_event *event)
{
	struct event *e = container_of(event, struct event, perf);

	e->index = e->ev.live && e->ev.private ? e->ev.desc->pmd[e->ev.place.pmd].rdpmc + 1 : 0;
	e->offset = event->count - (e->index ? event->hw.prev_count : 0);
}
