// SPDX-License-Identifier: GPL-2.0
/*
 * The plan: which added event is to have which counter.
 *
 * perf adds events one at a time and needs an answer for each, but only the
 * whole set shows which placement is best. So an event first gets any place that
 * works, and the scheduler has the last word when the plan is applied. Until
 * then no register is touched, so a group that does not fit leaves no trace.
 */
#include <linux/errno.h>

#include "switch/plan.h"

/*
 * Whether the scheduler should try to keep an event on its last counter. That is
 * so if it is live there, or if that counter's selector still holds its config.
 */
static bool prefers_last_place(const struct lpmu_cpu *c, const struct lpmu_event *ev)
{
	const struct lpmu_pmd *d = &c->regs.desc->pmd[ev->place.pmd];

	return ev->live || (c->regs.pmc_val[d->ctl] & d->ctl_mask & ~d->enable) == ev->config;
}

static void make_request(const struct lpmu_cpu *c, const struct lpmu_event *ev,
			 struct lpmu_request *req)
{
	req->spec = &ev->spec;
	req->pinned = ev->event->group_leader->attr.pinned;
	req->now = ev->place;
	if (!prefers_last_place(c, ev))
		req->now.pmd = LPMU_NONE;
}

static void assign(struct lpmu_cpu *c, struct lpmu_event *ev, struct lpmu_place place)
{
	ev->planned = place;
	c->event[place.pmd] = ev;
	/* The second PMD of a pair names the event too. */
	c->event[place.pmd + (ev->span >> 1)] = ev;
	c->assigned |= lpmu_pmds(ev, place.pmd);
}

static struct lpmu_event *event_of(const struct lpmu_request *req)
{
	return container_of(req->spec, struct lpmu_event, spec);
}

/*
 * The scheduler treats each event's wish to stay put alike, but moving a live event
 * is dearer than moving one that is only coming back. So if the result moves a live
 * event, this drops the others' wishes, and returns true to ask for a second try.
 */
static bool drop_preferences(struct lpmu_request *req, unsigned int n)
{
	bool moved = false;
	unsigned int i;

	for (i = 0; i < n; i++)
		moved |= event_of(&req[i])->live && (req[i].result.pmd != req[i].now.pmd ||
						     req[i].result.option != req[i].now.option);
	for (i = 0; moved && i < n; i++) {
		if (!event_of(&req[i])->live)
			req[i].now.pmd = LPMU_NONE;
	}
	return moved;
}

/* A steady event stays for good, so it should leave the general counters to the others. */
static noinline void wish_for_fixed_counters(const struct lpmu_desc *desc,
					     struct lpmu_request *req, unsigned int n)
{
	unsigned int i;

	for (; n--; req++) {
		if (!(event_of(req)->flags & LPMU_EV_STEADY) || req->now.pmd != LPMU_NONE)
			continue;
		for (i = 0; i < LPMU_MAX_OPTIONS; i++) {
			u32 fixed = req->spec->option[i].pmds & desc->fixed_pmds;

			if (fixed)
				req->now = (struct lpmu_place){ __ffs(fixed), i };
		}
	}
}

/* Has the scheduler place all events of the plan, and @extra too unless that is NULL. */
static int reschedule(struct lpmu_cpu *c, struct lpmu_event *extra)
{
	const struct lpmu_sched_view view = {
		.desc = c->regs.desc,
		.allowed = READ_ONCE(c->allowed),
		.pmc_known = c->regs.pmc_known,
		.pmc_val = c->regs.pmc_val,
		.last_used = c->last_used,
	};
	struct lpmu_request req[LPMU_MAX_PMDS];
	unsigned int pmd, n = 0, i;
	u32 starting = 0;
	int err;

	if (extra && !(view.allowed & ~c->assigned))
		return -ENOSPC;

	lpmu_for_each(pmd, c->assigned) {
		if (c->event[pmd]->planned.pmd != pmd)
			continue;
		/* Carry each pending bit over, by the event's index in req[]. */
		starting |= (c->pending >> pmd & 1) << n;
		make_request(c, c->event[pmd], &req[n++]);
	}
	if (extra)
		make_request(c, extra, &req[n++]);
	else if (unlikely(c->pending_flags & LPMU_EV_STEADY))
		wish_for_fixed_counters(view.desc, req, n);

	err = lpmu_schedule(&view, req, n);
	if (!err && !extra && c->regs.used_pmds && drop_preferences(req, n))
		err = lpmu_schedule(&view, req, n);
	if (err)
		return err;

	c->assigned = 0;
	c->pending = 0;
	for (i = 0; i < n; i++) {
		assign(c, event_of(&req[i]), req[i].result);
		c->pending |= (starting >> i & 1) << req[i].result.pmd;
	}
	return 0;
}

int lpmu_plan_any_place(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (lpmu_plan_empty_place(c, ev))
		return 0;
	if (reschedule(c, ev))
		return -ENOSPC;
	c->replan = true;
	return 0;
}

/* Whether no other place can be better: each is taken, and none is set up for the event. */
static __always_inline bool has_no_choice(const struct lpmu_cpu *c, const struct lpmu_event *ev,
					  u32 empty)
{
	unsigned int i, pmd;

	for (i = 0; i < LPMU_MAX_OPTIONS; i++) {
		const struct lpmu_option *opt = &ev->spec.option[i];

		if (!opt->pmds)
			continue;
		if (opt->shared != LPMU_NONE || (opt->pmds & (empty | c->regs.desc->guarded_pmds)))
			return false;
		lpmu_for_each(pmd, opt->pmds) {
			if (c->regs.selects[pmd] == opt->config)
				return false;
		}
	}
	return true;
}

/* The scheduler has nothing to decide when tasks with different events take turns on a full PMU. */
static bool is_best_already(const struct lpmu_cpu *c)
{
	u32 allowed = READ_ONCE(c->allowed), empty = allowed & ~c->assigned;
	unsigned int pmd;

	if (c->assigned & ~allowed)
		return false;
	lpmu_for_each(pmd, c->assigned) {
		const struct lpmu_event *ev = c->event[pmd];

		if (ev->span != 1)
			return false;
		if (ev->live ? ev->place.pmd != pmd || ev->place.option != ev->planned.option :
			       !has_no_choice(c, ev, empty))
			return false;
	}
	return true;
}

/*
 * The events fitted when they were added, so this fails only if a counter has
 * been taken out of &lpmu_cpu.allowed since. Whoever did that is about to have
 * perf add them anew, and the plan stands until then.
 */
void lpmu_plan_settle(struct lpmu_cpu *c)
{
	if (!is_best_already(c))
		reschedule(c, NULL);
}

/*
 * Counters that run free are read one after another. Events that count only user
 * mode cannot tell, but members that count kernel mode would count the reading of
 * the others. So such a group is gated: its counters start and stop together. So
 * is a group with a sampling member, whose counter has to stop anyway.
 */
void lpmu_plan_group(struct lpmu_cpu *c)
{
	u16 members = 0, group = 0;
	struct lpmu_event *ev;

	for (ev = c->txn; ev; ev = ev->txn_prev)
		members |= ev->flags;
	if (members & LPMU_EV_KERNEL)
		group |= LPMU_EV_IN_STEP;
	if (members & LPMU_EV_SAMPLING)
		group |= LPMU_EV_WITH_SAMPLER;
	if (!group)
		return;

	for (ev = c->txn; ev; ev = ev->txn_prev)
		ev->flags |= group;
	c->pending_flags |= group;
}
