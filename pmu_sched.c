// SPDX-License-Identifier: GPL-2.0
/*
 * The counter scheduler. A quick pass answers what a context switch usually
 * asks: events that have a counter stay on it, and each "newcomer", an event
 * that has none, takes a free one. Where the pass cannot prove that its answer
 * is the best, the search in sched/search.c takes over.
 *
 * Everything here is a pure function, for any context.
 */
#include <linux/build_bug.h>
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/hash.h>

#include "pmu_sched.h"
#include "sched/search.h"

/*
 * Newcomers wait in a u64, and are served from the lowest bit. Event i has bit
 * i if its choice of counters is restricted, and bit QUEUE_HALF + i if not.
 */
#define QUEUE_HALF	32

/**
 * struct quick - the state of the quick pass
 * @view:	the PMU
 * @open:	the allowed counters, less those of the events that stay in place
 * @taken:	the open counters that newcomers have taken so far
 * @run:	the counters taken by the latest run of similar newcomers. The current
 *		one may skip them, as evicting their events gains nothing: see arrive()
 * @can:	the open counters that the previous newcomer could use
 * @cached:	those of @can whose selector already held that newcomer's config
 * @sieved:	the counters whose selectors have been hashed into @sieve
 * @sieve:	a one-word Bloom filter of the configs in those selectors. It spares
 *		a newcomer whose config is nowhere from comparing it with each one.
 * @compared:	the counters among which oldest_of() last chose
 * @oldest:	its answer: those of @compared that have been unused for longest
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

/* Whether one of the first @n events stays in place and needs @pmc to differ from @value. */
static bool kept_otherwise(const struct lpmu_request *req, unsigned int n, int pmc, u64 value)
{
	for (; n--; req++)
		if (req->now.pmd != LPMU_NONE && req->spec->shared_value != value &&
		    req->spec->option[req->now.option].shared == pmc)
			return true;
	return false;
}

/*
 * Reserves the present place of event @i, and adds its shared PMC to @pmcs.
 * Returns false if that place is not allowed, or clashes with an earlier event.
 */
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

/* Returns those of @pmds whose selector already holds @config, and so needs no write. */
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

/*
 * Returns those of @pmds that have been unused for longest. A task's events all
 * leave at the same time, so the last answer usually serves the next newcomer too.
 */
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

/* Narrows @pmds down to @better, unless that would leave none. */
static __always_inline u32 prefer(u32 pmds, u32 better)
{
	return pmds & better ?: pmds;
}

/*
 * Picks one of @pmds. Needing no guard register saves two writes, so it counts
 * for more than a selector that is already right, which saves one. Age comes
 * next, and last a fixed counter goes before a general one.
 */
static __always_inline int cheapest(struct quick *q, u32 pmds)
{
	const struct lpmu_desc *desc = q->view->desc;

	pmds = prefer(prefer(pmds, ~desc->guarded_pmds), q->cached);
	return __ffs(prefer(oldest_of(q, pmds), desc->fixed_pmds));
}

/*
 * Gives a newcomer its cheapest counter. Returns false if the search must decide.
 *
 * The "run" is the newcomers just before this one that can use only counters
 * which this one can use too, and at the same cost in writes. Their counters
 * are passed over. Evicting one of them would gain nothing: it would end up on
 * a counter that this newcomer could have taken itself, for the same total. So
 * if the cheapest of the other counters is free, taking it is optimal.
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
		/* @second gathers the counters on which the event would use option 1. */
		if (option[1].shared != LPMU_NONE)
			return false;
		second = selecting(q, other & ~cached, option[1].config);
		cached |= second;
		second |= other & ~can;
		can |= other;
	}

	/* The run ends if the previous newcomer had other choices, or other costs. */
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
 * Returns true with the best assignment in @place. False means only that this
 * pass could not tell: the events may still fit.
 * Restricted newcomers, which cannot use every general counter, choose first.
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

/*
 * Whether there are more events than counters for them. While perf multiplexes,
 * it adds events at every switch until one is refused, so this must be cheap.
 */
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
