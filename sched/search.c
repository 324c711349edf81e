// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's search. It tries each way to set counters aside for the events
 * that need a pair, and each value for the PMCs that events share. Once those
 * are chosen, what remains is a least-cost matching of events to counters.
 * Documentation/scheduler.rst has the bound on the work.
 *
 * Everything here is a pure function, for any context.
 */
#include <linux/build_bug.h>

#include "search.h"

/*
 * The cost of a place packs four criteria into one int. From the weakest: the
 * counter's rank, writes, moves, and moves of pinned events. One unit of each
 * outweighs any possible sum of the weaker ones, as the assertions below check.
 */
#define COST_WRITE		(1 << 9)
#define COST_MOVE		(COST_WRITE << 7)
#define COST_PINNED_MOVE	(COST_MOVE << 5)
#define COST_NO_FIT		S32_MAX

#define GUARD_WRITES		2	/* one to set the guard, one to clear it */

static_assert(LPMU_MAX_PMDS * (LPMU_MAX_PMDS - 1) / 2 < COST_WRITE);
static_assert(LPMU_MAX_PMDS * (2 + GUARD_WRITES) * COST_WRITE < COST_MOVE);
static_assert(LPMU_MAX_PMDS * COST_MOVE < COST_PINNED_MOVE);

#define NOBODY	LPMU_MAX_PMDS	/* in search.owner: no event gets this shared PMC */

/**
 * struct search - the state of the search in one cluster of events
 * @view:	the PMU
 * @req:	all the events
 * @best:	the place of each event in the cheapest assignment so far
 * @best_cost:	the cost of that assignment
 * @events:	the cluster: a set of events that compete for registers with each
 *		other, but with no event outside it
 * @pair_pmds:	the counters set aside as the lower halves of pairs
 * @single_pmds: the counters left for the events that need just one
 * @contested:	the shared PMCs that more than one event can use
 * @decided:	the contested PMCs for which a value has been chosen
 * @owner:	for each decided PMC, the first event that wants the chosen value
 * @rank:	for each PMD, how many allowed counters would win a tie against it
 */
struct search {
	const struct lpmu_sched_view *view;
	const struct lpmu_request *req;
	struct lpmu_place *best;
	int best_cost;
	u32 events;
	u32 pair_pmds;
	u32 single_pmds;
	u64 contested;
	u64 decided;
	s8 owner[LPMU_MAX_PMCS];
	u8 rank[LPMU_MAX_PMDS];
};

/* The value that @event needs in its shared PMC. */
static u64 value_of(const struct search *s, int event)
{
	return s->req[event].spec->shared_value;
}

/* The counters that the decisions so far leave to option @o of @event. */
static u32 option_pmds(const struct search *s, int event, int o)
{
	const struct lpmu_spec *spec = s->req[event].spec;
	int pmc = spec->option[o].shared;

	if (pmc != LPMU_NONE && s->decided & BIT_ULL(pmc) &&
	    (s->owner[pmc] == NOBODY || value_of(s, s->owner[pmc]) != spec->shared_value))
		return 0;
	return spec->option[o].pmds & (is_pair(spec) ? s->pair_pmds : s->single_pmds);
}

static u32 event_pmds(const struct search *s, int event)
{
	u32 pmds = 0;

	for (int o = 0; o < LPMU_MAX_OPTIONS; o++)
		pmds |= option_pmds(s, event, o);
	return pmds;
}

/* The shared PMCs that @event can use. */
static u64 event_pmcs(const struct search *s, int event)
{
	const struct lpmu_option *option = s->req[event].spec->option;
	u64 pmcs = 0;

	for (int o = 0; o < LPMU_MAX_OPTIONS; o++)
		if (option[o].pmds && option[o].shared != LPMU_NONE)
			pmcs |= BIT_ULL(option[o].shared);
	return pmcs;
}

static __always_inline int counter_cost(const struct search *s, int pmd, u64 config)
{
	int writes = selected(s->view, pmd) != config;

	if (s->view->desc->guarded_pmds & BIT(pmd))
		writes += GUARD_WRITES;
	return writes * COST_WRITE + s->rank[pmd];
}

static int shared_cost(const struct search *s, int pmc, int event)
{
	if (s->view->pmc_known & BIT_ULL(pmc) && s->view->pmc_val[pmc] == value_of(s, event))
		return 0;
	return COST_WRITE;
}

/* A contested PMC is written once for all its users, so match() adds that cost instead. */
static int place_cost(const struct search *s, int event, struct lpmu_place place)
{
	const struct lpmu_request *req = &s->req[event];
	const struct lpmu_option *option = &req->spec->option[place.option];
	int cost = counter_cost(s, place.pmd, option->config);

	if (is_pair(req->spec))
		cost += counter_cost(s, place.pmd + 1, s->view->desc->pair_config);
	if (option->shared != LPMU_NONE && !(s->contested & BIT_ULL(option->shared)))
		cost += shared_cost(s, option->shared, event);
	if (req->now.pmd != LPMU_NONE &&
	    (req->now.pmd != place.pmd || req->now.option != place.option))
		cost += req->pinned ? COST_PINNED_MOVE : COST_MOVE;
	return cost;
}

/**
 * struct matching - the cheapest assignment of some of a cluster's events
 * @taken:	the counters in use
 * @toll:	for each PMD, its potential in the Hungarian method: a surcharge such
 *		that, with all tolls added, each event is on its cheapest counter
 * @holder:	for each taken PMD, the event on it
 * @place:	for each event placed so far, where it is
 */
struct matching {
	u32 taken;
	int toll[LPMU_MAX_PMDS];
	u8 holder[LPMU_MAX_PMDS];
	struct lpmu_place place[LPMU_MAX_PMDS];
};

/**
 * struct paths - the cheapest chains of evictions that a new event can start
 * @reached:	the counters that some chain ends on
 * @settled:	the reached, taken counters to which no cheaper chain can exist
 * @cost:	for each reached PMD, the cost of its cheapest chain, with the toll
 * @event:	for each reached PMD, the event that this chain would put on it
 * @option:	for each reached PMD, the option which that event would use
 *
 * In a chain the new event takes a counter, the event that it evicts takes
 * another, and so on. These are the augmenting paths of the matching.
 */
struct paths {
	u32 reached;
	u32 settled;
	int cost[LPMU_MAX_PMDS];
	u8 event[LPMU_MAX_PMDS];
	u8 option[LPMU_MAX_PMDS];
};

/*
 * A chain that costs @base has left @event without a counter: extends it to each
 * counter that @event can use. Returns the unsettled counter that is now the
 * cheapest to reach, or LPMU_NONE.
 */
static int extend_paths(const struct search *s, const struct matching *m, struct paths *p,
			int event, int base)
{
	int nearest = LPMU_NONE;

	for (int o = 0; o < LPMU_MAX_OPTIONS; o++) {
		for_each_member(pmd, option_pmds(s, event, o) & ~p->settled) {
			struct lpmu_place place = { .pmd = pmd, .option = o };
			int cost = base + place_cost(s, event, place) + m->toll[pmd];

			if (p->reached & BIT(pmd) && p->cost[pmd] <= cost)
				continue;
			p->reached |= BIT(pmd);
			p->cost[pmd] = cost;
			p->event[pmd] = event;
			p->option[pmd] = o;
		}
	}
	for_each_member(pmd, p->reached & ~p->settled)
		if (nearest == LPMU_NONE || p->cost[pmd] < p->cost[nearest])
			nearest = pmd;
	return nearest;
}

/*
 * One step of the Hungarian method: adds @newcomer along the cheapest chain
 * that ends on a free counter. The tolls keep each link's cost from being
 * negative, so Dijkstra's algorithm finds that chain.
 */
static bool match_event(const struct search *s, struct matching *m, int newcomer)
{
	int event = newcomer, base = 0, pmd;
	struct paths p;

	p.reached = 0;
	p.settled = 0;
	for (;;) {
		pmd = extend_paths(s, m, &p, event, base);
		if (pmd == LPMU_NONE)
			return false;
		if (!(m->taken & BIT(pmd)))
			break;
		p.settled |= BIT(pmd);
		event = m->holder[pmd];
		base = p.cost[pmd] - place_cost(s, event, m->place[event]) - m->toll[pmd];
	}

	for_each_member(passed, p.settled)
		m->toll[passed] += p.cost[pmd] - p.cost[passed];
	m->taken |= BIT(pmd);
	/* Follow the chain back from the free counter, and move each event along it. */
	do {
		struct lpmu_place place = { .pmd = pmd, .option = p.option[pmd] };

		event = p.event[pmd];
		m->holder[pmd] = event;
		pmd = m->place[event].pmd;
		m->place[event] = place;
	} while (event != newcomer);
	return true;
}

/*
 * Once the pairs and shared values are chosen, assigns counters to the cluster,
 * and keeps the result if it is the cheapest so far.
 */
static void match(struct search *s)
{
	struct matching m = {};
	int cost = 0;

	for_each_member(event, s->events)
		if (!match_event(s, &m, event))
			return;

	for_each_member(event, s->events)
		cost += place_cost(s, event, m.place[event]);
	for (u64 pmcs = s->contested; pmcs; pmcs &= pmcs - 1) {
		int pmc = __ffs64(pmcs);

		if (s->owner[pmc] != NOBODY)
			cost += shared_cost(s, pmc, s->owner[pmc]);
	}
	if (cost >= s->best_cost)
		return;
	s->best_cost = cost;
	for_each_member(event, s->events)
		s->best[event] = m.place[event];
}

/* Whether @event can use @pmc, and no earlier event wants the same value there. */
static bool first_to_want(const struct search *s, int pmc, int event)
{
	if (!(event_pmcs(s, event) & BIT_ULL(pmc)))
		return false;
	for_each_member(other, s->events & (BIT(event) - 1))
		if (value_of(s, other) == value_of(s, event) && event_pmcs(s, other) & BIT_ULL(pmc))
			return false;
	return true;
}

/*
 * Chooses the next value that some event wants in @pmc. The last choice is to
 * leave @pmc unused. Returns false once that has been tried too.
 */
static bool next_owner(struct search *s, int pmc)
{
	int last = s->owner[pmc];

	if (last == NOBODY)
		return false;
	s->owner[pmc] = NOBODY;
	for_each_member(event, s->events & ~(BIT(last + 1) - 1)) {
		if (first_to_want(s, pmc, event)) {
			s->owner[pmc] = event;
			break;
		}
	}
	return true;
}

static bool each_has_a_counter(const struct search *s)
{
	for_each_member(event, s->events)
		if (!event_pmds(s, event))
			return false;
	return true;
}

/*
 * Tries each combination of values for the contested PMCs, depth first and with
 * no recursion: @s->decided is the stack, and its highest bit is the top.
 */
static void try_shared_values(struct search *s)
{
	do {
		u64 undecided = s->contested & ~s->decided;

		if (each_has_a_counter(s)) {
			if (undecided) {
				s->decided |= BIT_ULL(__ffs64(undecided));
				s->owner[__ffs64(undecided)] = LPMU_NONE;
			} else {
				match(s);
			}
		}
		while (s->decided && !next_owner(s, fls64(s->decided) - 1))
			s->decided &= ~BIT_ULL(fls64(s->decided) - 1);
	} while (s->decided);
}

/*
 * Tries each way to set aside @nr_pairs pairs of counters out of @pmds. @starts
 * has the counters that can be the lower half of one.
 */
static void try_pairs(struct search *s, u32 pmds, u32 starts, unsigned int nr_pairs)
{
	u32 lower = 0;

	do {
		if (hweight32(lower) == nr_pairs && !(lower & lower << 1)) {
			s->pair_pmds = lower;
			s->single_pmds = pmds & ~(lower | lower << 1);
			try_shared_values(s);
		}
		/* Step to the next subset of @starts. */
		lower = (lower - starts) & starts;
	} while (lower);
}

/*
 * Sets @s->events to the first of @events and all that compete with it, however
 * indirectly, for counters or shared PMCs. Returns the counters that they can use.
 */
static u32 find_cluster(struct search *s, u32 events)
{
	u32 pmds = 0, before;
	u64 pmcs = 0;

	s->events = 0;
	s->contested = 0;
	do {
		before = s->events;
		for_each_member(event, events & ~before) {
			u32 its_pmds = footprint(s->req[event].spec, event_pmds(s, event));
			u64 its_pmcs = event_pmcs(s, event);

			if (s->events && !(its_pmds & pmds) && !(its_pmcs & pmcs))
				continue;
			s->events |= BIT(event);
			s->contested |= its_pmcs & pmcs;
			pmds |= its_pmds;
			pmcs |= its_pmcs;
		}
	} while (s->events != before);
	return pmds;
}

static int rank_of(const struct lpmu_sched_view *view, int pmd)
{
	u32 fixed = view->desc->fixed_pmds, lower = BIT(pmd) - 1;
	u32 wins_a_tie = fixed & BIT(pmd) ? fixed & lower : fixed | lower;
	u64 time = last_used(view, pmd);
	int rank = 0;

	for_each_member(other, allowed_pmds(view))
		rank += last_used(view, other) == time ? !!(wins_a_tie & BIT(other)) :
							 last_used(view, other) < time;
	return rank;
}

/*
 * Places the first of @events and the rest of its cluster, and sets @s->events
 * to that cluster. Returns whether it fits.
 */
static bool place_cluster(struct search *s, u32 events)
{
	u32 allowed = allowed_pmds(s->view);
	unsigned int nr_pairs = 0;
	u32 pmds, starts = 0;

	s->single_pmds = allowed;
	s->pair_pmds = allowed & (allowed >> 1);
	pmds = find_cluster(s, events);
	for_each_member(event, s->events) {
		if (is_pair(s->req[event].spec)) {
			starts |= event_pmds(s, event);
			nr_pairs++;
		}
	}
	if (hweight32(s->events) + nr_pairs > hweight32(pmds))
		return false;

	for_each_member(pmd, pmds)
		s->rank[pmd] = rank_of(s->view, pmd);
	s->best_cost = COST_NO_FIT;
	try_pairs(s, pmds, starts, nr_pairs);
	return s->best_cost != COST_NO_FIT;
}

bool lpmu_sched_search(const struct lpmu_sched_view *view, const struct lpmu_request *req,
		       unsigned int n, struct lpmu_place *place)
{
	struct search s = { .view = view, .req = req, .best = place };

	for (u32 events = BIT(n) - 1; events; events &= ~s.events)
		if (!place_cluster(&s, events))
			return false;
	return true;
}
