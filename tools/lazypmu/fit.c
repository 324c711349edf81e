// SPDX-License-Identifier: GPL-2.0
/*
 * Searches for the smallest set of events that conflicts, and for a split into the fewest groups.
 * Both problems are hard in general. So each search starts from a greedy answer, never tells apart
 * events that have the same needs, and gives up after a fixed amount of work.
 */
#include <linux/bitops.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fit.h"

/* A search gives up after this many calls of the scheduler, which take about a second. */
#define MAX_TRIALS	1000000
/* groups_needed() looks at this many sets of registers at most. */
#define MAX_UNIONS	1024

bool set_place(const struct machine *machine, int core, const struct set *set,
	       struct lpmu_request *requests)
{
	struct lpmu_sched_view view = { &machine->core[core].desc, machine->core[core].allowed };

	for (int i = 0; i < set->count; i++)
		requests[i] = (struct lpmu_request) { &set->events[i]->spec[core], { LPMU_NONE } };
	return set->count <= LPMU_MAX_PMDS && !lpmu_schedule(&view, requests, set->count);
}

bool set_fits(const struct machine *machine, const struct set *set)
{
	struct lpmu_request requests[LPMU_MAX_PMDS + 1];

	for (int core = 0; core < machine->nr_cores; core++)
		if (!set_place(machine, core, set, requests))
			return false;
	return true;
}

u32 spec_pmds(const struct lpmu_spec *spec)
{
	u32 pmds = 0;

	for (int i = 0; i < LPMU_MAX_OPTIONS; i++)
		pmds |= spec->option[i].pmds;
	return spec->flags & LPMU_SPEC_PAIR ? pmds | pmds << 1 : pmds;
}

u64 spec_shared(const struct lpmu_spec *spec)
{
	u64 pmcs = 0;

	for (int i = 0; i < LPMU_MAX_OPTIONS; i++) {
		if (!spec->option[i].pmds)
			continue;
		if (spec->option[i].shared == LPMU_NONE)
			return 0;
		pmcs |= BIT_ULL(spec->option[i].shared);
	}
	return pmcs;
}

static bool same_needs(const struct event *a, const struct event *b)
{
	for (int core = 0; core < MAX_CORE_TYPES; core++) {
		const struct lpmu_spec *x = &a->spec[core], *y = &b->spec[core];

		if ((x->flags ^ y->flags) & LPMU_SPEC_PAIR || x->shared_value != y->shared_value)
			return false;
		for (int i = 0; i < LPMU_MAX_OPTIONS; i++)
			if (x->option[i].pmds != y->option[i].pmds ||
			    x->option[i].shared != y->option[i].shared)
				return false;
	}
	return true;
}

/**
 * struct item - events that go into a group together
 * @set: the events
 * @kind: a number that is the same for items that are interchangeable
 * @freedom: how many counters its most restricted event can use
 * @bin: the index in &search.bins of the group that it has been put into
 */
struct item {
	struct set set;
	int kind, freedom, bin;
};

/**
 * struct search - the state of either search
 * @machine: the PMU
 * @items: what is to be placed; the hardest come first, and those of one kind are neighbours
 * @nr_items: how many there are
 * @bins: the groups being filled
 * @trials: calls of the scheduler so far
 */
struct search {
	const struct machine *machine;
	struct item items[MAX_EVENTS];
	int nr_items;
	struct set bins[MAX_EVENTS];
	long trials;
};

static bool gave_up(const struct search *search)
{
	return search->trials > MAX_TRIALS;
}

/* Adds @more to @set if the whole then fits. */
static bool try_add(struct search *search, struct set *set, const struct set *more)
{
	search->trials++;
	if (set->count + more->count > LPMU_MAX_PMDS)
		return false;
	for (int i = 0; i < more->count; i++)
		set->events[set->count++] = more->events[i];
	if (set_fits(search->machine, set))
		return true;
	set->count -= more->count;
	return false;
}

static void add_item(struct search *search, const struct event_list *list, const struct set *set)
{
	struct item *item = &search->items[search->nr_items++];

	*item = (struct item) { *set, set->events[0] - list->events, LPMU_MAX_PMDS };
	for (int i = 0; i < set->count; i++) {
		const struct lpmu_spec *spec = &set->events[i]->spec[0];

		item->freedom = MIN(item->freedom, spec_shared(spec) ? hweight64(spec_shared(spec)) :
						   hweight32(spec_pmds(spec)));
	}
	for (struct item *old = search->items; old < item && set->count == 1; old++) {
		if (old->set.count == 1 && same_needs(old->set.events[0], set->events[0])) {
			item->kind = old->kind;
			break;
		}
	}
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return b->set.count - a->set.count ?: a->freedom - b->freedom ?: a->kind - b->kind ?:
	       a->set.events[0] - b->set.events[0];
}

/* Fills @set with event @first and all that share its braces. Returns whether they fit together. */
static bool gather_unit(struct search *search, const struct event_list *list, int first,
			struct set *set)
{
	for (int i = first; i < list->count && list->events[i].unit == first; i++)
		if (!list->events[i].software &&
		    !try_add(search, set, &(struct set) { { &list->events[i] }, 1 }))
			return false;
	return true;
}

/*
 * Without @split, each event is an item. With it, the events within a pair of braces are one item if
 * they fit together, and @split records whether any did not.
 */
static struct search *search_new(const struct machine *machine, const struct event_list *list,
				 struct split *split)
{
	struct search *search = allocated(calloc(1, sizeof(*search)));
	bool whole = false;

	search->machine = machine;
	for (int i = 0; i < list->count; i++) {
		const struct event *event = &list->events[i];
		struct set set = {};

		if (split && event->unit == i) {
			whole = gather_unit(search, list, i, &set);
			split->broke_braces |= !whole;
		}
		if (!whole)
			set = (struct set) { { event }, !event->software };
		if (set.count)
			add_item(search, list, &set);
	}
	qsort(search->items, search->nr_items, sizeof(*search->items), compare_items);
	return search;
}

/* Tries to make @set, which fits, into a conflict of @size events by adding items from @first on. */
static bool grow_conflict(struct search *search, struct set *set, int first, int size)
{
	for (int i = first; i + size - set->count <= search->nr_items && !gave_up(search); i++) {
		if (i > first && search->items[i].kind == search->items[i - 1].kind)
			continue;
		set->events[set->count++] = search->items[i].set.events[0];
		search->trials += set->count == size;
		if (set->count == size ? !set_fits(search->machine, set) :
					 grow_conflict(search, set, i + 1, size))
			return true;
		set->count--;
	}
	return false;
}

static void drop_spare_events(const struct machine *machine, struct set *conflict)
{
	for (int i = conflict->count - 1; i >= 0; i--) {
		struct set rest = *conflict;

		rest.events[i] = rest.events[--rest.count];
		if (!set_fits(machine, &rest))
			*conflict = rest;
	}
}

static int compare_events(const void *left, const void *right)
{
	const struct event *const *a = left, *const *b = right;

	return *a - *b;
}

bool find_conflict(const struct machine *machine, const struct event_list *list,
		   struct set *conflict)
{
	struct search *search = search_new(machine, list, NULL);
	bool smallest;
	int i = 0;

	conflict->count = 0;
	while (i < search->nr_items && try_add(search, conflict, &search->items[i].set))
		i++;
	if (i < search->nr_items)
		conflict->events[conflict->count++] = search->items[i].set.events[0];
	else
		conflict->count = 0;
	drop_spare_events(machine, conflict);

	for (int size = 1; size < conflict->count; size++) {
		struct set smaller = {};

		if (grow_conflict(search, &smaller, 0, size))
			*conflict = smaller;
	}
	qsort(conflict->events, conflict->count, sizeof(*conflict->events), compare_events);
	smallest = !gave_up(search);
	free(search);
	return smallest;
}

/* Appends to @unions both @mask and its union with each entry, if new. Returns the new count. */
static int add_unions(u64 *unions, int count, u64 mask)
{
	for (int i = -1, old = count; mask && i < old && count < MAX_UNIONS; i++) {
		int at = 0;

		unions[count] = i < 0 ? mask : mask | unions[i];
		while (unions[at] != unions[count])
			at++;
		if (at == count)
			count++;
		else if (i < 0)
			break;
	}
	return count;
}

/* Returns the counters that @event can choose from, or with @shared its choice of shared PMCs. */
static u64 registers(const struct machine *machine, int core, const struct event *event,
		     bool shared)
{
	const struct lpmu_spec *spec = &event->spec[core];

	return shared ? spec_shared(spec) : spec_pmds(spec) & machine->core[core].allowed;
}

/* Returns how many of those registers event @n takes. Events with equal values can share a PMC. */
static int demand(const struct event_list *list, int n, int core, bool shared)
{
	const struct lpmu_spec *spec = &list->events[n].spec[core];

	if (!shared)
		return spec->flags & LPMU_SPEC_PAIR ? 2 : 1;
	while (n--)
		if (spec_shared(&list->events[n].spec[core]) & spec_shared(spec) &&
		    list->events[n].spec[core].shared_value == spec->shared_value)
			return 0;
	return 1;
}

/*
 * Returns a lower bound on the number of groups. If N events can use only the same R registers, they
 * need at least N / R groups. This is Hall's condition.
 */
static int groups_needed(const struct machine *machine, const struct event_list *list, int core,
			 bool shared)
{
	int demands[MAX_EVENTS], count = 0, needed = 1;
	u64 masks[MAX_EVENTS], unions[MAX_UNIONS];

	for (int n = 0; n < list->count; n++) {
		masks[n] = registers(machine, core, &list->events[n], shared);
		demands[n] = masks[n] ? demand(list, n, core, shared) : 0;
		count = add_unions(unions, count, masks[n]);
	}
	for (int u = 0; u < count; u++) {
		int confined = 0;

		for (int n = 0; n < list->count; n++)
			confined += masks[n] & ~unions[u] ? 0 : demands[n];
		needed = MAX(needed, howmany(confined, (int)hweight64(unions[u])));
	}
	return needed;
}

/*
 * Puts each item into the first of @nr_bins groups that has room for it. With @deal, the search
 * starts after the previous item's group, as in dealing cards. That spreads each kind of event
 * evenly, so that every group makes use of its fixed counters.
 */
static bool pack_greedily(struct search *search, int nr_bins, bool deal)
{
	int start = 0;

	memset(search->bins, 0, nr_bins * sizeof(*search->bins));
	for (struct item *item = search->items; item < search->items + search->nr_items; item++) {
		int tried = 0;

		do {
			if (tried == nr_bins)
				return false;
			item->bin = (start + tried++) % nr_bins;
		} while (!try_add(search, &search->bins[item->bin], &item->set));
		start = deal ? item->bin + 1 : 0;
	}
	return true;
}

/*
 * Tries every way to put the items from @n on into @nr_bins groups. It skips the ways that only swap
 * two items of one kind, or two empty groups.
 */
static bool pack_fully(struct search *search, int n, int nr_bins)
{
	struct item *item = &search->items[n];

	if (n == search->nr_items)
		return true;
	if (!n)
		memset(search->bins, 0, nr_bins * sizeof(*search->bins));
	item->bin = n && item[-1].kind == item->kind ? item[-1].bin : 0;
	for (; item->bin < nr_bins && !gave_up(search); item->bin++) {
		struct set *bin = &search->bins[item->bin];

		if (!try_add(search, bin, &item->set))
			continue;
		if (pack_fully(search, n + 1, nr_bins))
			return true;
		bin->count -= item->set.count;
		if (!bin->count)
			break;
	}
	return false;
}

/* A software event joins the hardware events within its braces, or else the first group. */
static int bin_of_software(const struct event_list *list, const int *bins, int n)
{
	for (int i = list->events[n].unit; i < list->count; i++)
		if (list->events[i].unit == list->events[n].unit && !list->events[i].software)
			return bins[i];
	for (int i = 0; i < list->count; i++)
		if (!list->events[i].software)
			return bins[i];
	return 0;
}

static void keep_packing(const struct search *search, const struct event_list *list,
			 struct split *split)
{
	int bins[MAX_EVENTS], numbers[MAX_EVENTS] = {};

	for (const struct item *item = search->items; item < search->items + search->nr_items; item++)
		for (int i = 0; i < item->set.count; i++)
			bins[item->set.events[i] - list->events] = item->bin;
	split->count = 0;
	for (int n = 0; n < list->count; n++) {
		int bin = list->events[n].software ? bin_of_software(list, bins, n) : bins[n];

		if (!numbers[bin])
			numbers[bin] = ++split->count;
		split->group[n] = numbers[bin] - 1;
	}
}

void find_split(const struct machine *machine, const struct event_list *list, struct split *split)
{
	struct search *search;

	*split = (struct split) {};
	search = search_new(machine, list, split);
	for (int core = 0; core < machine->nr_cores; core++) {
		for (int shared = 0; shared < 2; shared++) {
			int needed = groups_needed(machine, list, core, shared);

			split->at_least = MAX(split->at_least, needed);
		}
	}

	pack_greedily(search, search->nr_items, false);
	keep_packing(search, list, split);
	search->trials = 0;
	while (split->count > split->at_least) {
		if (!pack_greedily(search, split->count - 1, true) &&
		    !pack_fully(search, 0, split->count - 1))
			break;
		keep_packing(search, list, split);
	}
	if (!gave_up(search))
		split->at_least = split->count;
	free(search);
}
