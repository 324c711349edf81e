// SPDX-License-Identifier: GPL-2.0
/*
 * The counter scheduler. A quick pass settles what a context switch asks, and
 * hands over to the search where it cannot prove that its answer is the best.
 *
 * Everything here is a pure function, for any context.
 */
#include <linux/build_bug.h>
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/hash.h>

#include "pmu_sched.h"
#include "sched/search.h"

/* The queue of newcomers is two sets of events in one word. */
#define QUEUE_HALF	32

/**
 * struct quick - the state of the quick pass
 * @view:	the PMU
 * @open:	the counters that the events which stay have left
 * @taken:	those of them that newcomers have taken
 * @run:	those of them whose events are no obstacle to the last newcomer:
 *		they can go only where it can, and at the same cost
 * @can:	the open counters that the last newcomer can use
 * @cached:	those of them that already select it
 * @sieved:	the counters whose configs are in @sieve
 * @sieve:	a bit for the hash of each config. Without it, an event that has
 *		been evicted would look for itself on every counter.
 * @compared:	the counters whose ages were last compared
 * @oldest:	those of them that have been unused for longest
 */
struct quick {
	const struct lpmu_sched_view *view;
	u32 open;
	u32 taken;
	u32 run;
	u32 can;
	u32 cached;
	u32 sieved;
	u64 sieve;
	u32 compared;
	u32 oldest;
};

/* Whether one of the first @n events keeps another value than @value in @pmc. */
static bool kept_otherwise(const struct lpmu_request *req, unsigned int n, int pmc, u64 value)
{
	for (; n--; req++)
		if (req->now.pmd != LPMU_NONE && req->spec->shared_value != value &&
		    req->spec->option[req->now.option].shared == pmc)
			return true;
	return false;
}

/* Keeps event @i where it is, unless that is not allowed or not free. */
static bool stay(struct quick *q, const struct lpmu_request *req, unsigned int i, u64 *pmcs)
{
	const struct lpmu_spec *spec = req[i].spec;
	const struct lpmu_option *option = &spec->option[req[i].now.option];
	u32 pmd = BIT(req[i].now.pmd);

	if (!(option->pmds & pmd) || footprint(spec, pmd) & ~q->open)
		return false;
	q->open &= ~footprint(spec, pmd);
	if (option->shared == LPMU_NONE)
		return true;
	if (*pmcs & BIT_ULL(option->shared))
		return !kept_otherwise(req, i, option->shared, spec->shared_value);
	*pmcs |= BIT_ULL(option->shared);
	return true;
}

static __always_inline u64 sieve_bit(u64 config)
{
	return BIT_ULL(hash_64(config, 6));
}

/* Those of @pmds whose selector holds @config. */
static __always_inline u32 selecting(struct quick *q, u32 pmds, u64 config)
{
	u32 found = 0;

	for_each_member(pmd, pmds & ~q->sieved)
		q->sieve |= sieve_bit(selected(q->view, pmd));
	q->sieved |= pmds;
	if (!(q->sieve & sieve_bit(config)))
		return 0;
	for_each_member(pmd, pmds)
		if (selected(q->view, pmd) == config)
			found |= BIT(pmd);
	return found;
}

/* A task's events leave together, so one comparison serves all that replace them. */
static __always_inline u32 oldest_of(struct quick *q, u32 pmds)
{
	u64 least = U64_MAX;

	if (pmds & q->oldest && !(pmds & ~q->compared))
		return pmds & q->oldest;
	q->compared = pmds;
	q->oldest = 0;
	for_each_member(pmd, pmds) {
		u64 time = last_used(q->view, pmd);

		if (time > least)
			continue;
		q->oldest = (time == least ? q->oldest : 0) | BIT(pmd);
		least = time;
	}
	return q->oldest;
}

static __always_inline u32 prefer(u32 pmds, u32 better)
{
	return pmds & better ?: pmds;
}

/* A guard costs more writes than a selector. */
static __always_inline int cheapest(struct quick *q, u32 pmds)
{
	const struct lpmu_desc *desc = q->view->desc;

	pmds = prefer(prefer(pmds, ~desc->guarded_pmds), q->cached);
	return __ffs(prefer(oldest_of(q, pmds), desc->fixed_pmds));
}

/*
 * Gives a newcomer its cheapest counter outside the run. If that one is free,
 * no reshuffle can do better: pushing events of the run along ends on a counter
 * that the newcomer could have taken itself, for the same total.
 */
static __always_inline bool arrive(struct quick *q, const struct lpmu_spec *spec,
				   struct lpmu_place *place)
{
	const struct lpmu_option *option = spec->option;
	u32 can = option[0].pmds & q->open, other = option[1].pmds & q->open;
	u32 cached, second = 0;
	int pmd;

	BUILD_BUG_ON(LPMU_MAX_OPTIONS != 2);
	if (is_pair(spec) || (can && option[0].shared != LPMU_NONE))
		return false;
	cached = selecting(q, can, option[0].config);
	if (other) {
		if (option[1].shared != LPMU_NONE)
			return false;
		second = selecting(q, other & ~cached, option[1].config);
		cached |= second;
		second |= other & ~can;
		can |= other;
	}

	if (q->can & ~can || q->cached != (cached & q->can))
		q->run = 0;
	q->can = can;
	q->cached = cached;
	if (!(can & ~q->run))
		return false;

	pmd = cheapest(q, can & ~q->run);
	if (q->taken & BIT(pmd))
		return false;
	q->taken |= BIT(pmd);
	q->run |= BIT(pmd);
	place->pmd = pmd;
	place->option = second >> pmd & 1;
	return true;
}

static u32 spec_pmds(const struct lpmu_spec *spec)
{
	return spec->option[0].pmds | spec->option[1].pmds;
}

/*
 * Returns whether @place is the best assignment; otherwise nothing is known.
 * Newcomers that some general counter cannot count choose first.
 */
static noinline_for_stack bool quick_pass(const struct lpmu_sched_view *view,
					  const struct lpmu_request *req, unsigned int n,
					  struct lpmu_place *place)
{
	struct quick q = { .view = view, .open = allowed_pmds(view) };
	u32 general = q.open & ~view->desc->fixed_pmds;
	u64 pmcs = 0, queue = 0;

	for (unsigned int i = 0; i < n; i++) {
		place[i] = req[i].now;
		if (place[i].pmd == LPMU_NONE)
			queue |= BIT_ULL(general & ~spec_pmds(req[i].spec) ? i : QUEUE_HALF + i);
		else if (!stay(&q, req, i, &pmcs))
			return false;
	}
	for (; queue; queue &= queue - 1) {
		unsigned int i = __ffs64(queue) % QUEUE_HALF;

		if (!arrive(&q, req[i].spec, &place[i]))
			return false;
	}
	return true;
}

/* With multiplexing, every switch asks for one event too many. */
static bool outnumbered(const struct lpmu_sched_view *view, const struct lpmu_request *req,
			unsigned int n)
{
	u32 pmds = 0;

	for (unsigned int i = 0; i < n; i++)
		pmds |= spec_pmds(req[i].spec);
	return n > hweight32(pmds & allowed_pmds(view));
}

int lpmu_schedule(const struct lpmu_sched_view *view, struct lpmu_request *req,
		  unsigned int n)
{
	struct lpmu_place place[LPMU_MAX_PMDS];

	if (n > LPMU_MAX_PMDS)
		return -ENOSPC;
	if (!quick_pass(view, req, n, place) &&
	    (outnumbered(view, req, n) || !lpmu_sched_search(view, req, n, place)))
		return -ENOSPC;
	for (unsigned int i = 0; i < n; i++)
		req[i].result = place[i];
	return 0;
}
