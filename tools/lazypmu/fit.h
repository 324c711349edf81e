/* SPDX-License-Identifier: GPL-2.0 */
/* Questions about sets of events, all answered by asking the module's scheduler. */
#ifndef LAZYPMU_FIT_H
#define LAZYPMU_FIT_H

#include "events.h"
#include "pmu_sched.h"

/* Some events that need a counter. There is room for one more than fit, to hold any conflict. */
struct set {
	const struct event *events[LPMU_MAX_PMDS + 1];
	int count;
};

/**
 * struct split - a division of a list into groups that fit
 * @group: the group of each event; groups are numbered in the order of their first events
 * @count: the number of groups
 * @at_least: a lower bound on the number of groups; it is @count unless the search gave up
 * @broke_braces: some events in braces do not fit together, and so were taken apart
 */
struct split {
	int group[MAX_EVENTS];
	int count, at_least;
	bool broke_braces;
};

/** set_place() - schedule @set on an empty PMU of type @core; false if it does not fit */
bool set_place(const struct machine *machine, int core, const struct set *set,
	       struct lpmu_request *requests);

/** set_fits() - whether the driver takes @set as a group: it fits on every type of core */
bool set_fits(const struct machine *machine, const struct set *set);

/** spec_pmds() - the counters that can count @spec in some way */
u32 spec_pmds(const struct lpmu_spec *spec);

/** spec_shared() - the shared PMCs that @spec must have one of; 0 if it can do without */
u64 spec_shared(const struct lpmu_spec *spec);

/**
 * find_conflict() - find the smallest set of events that does not fit
 * @machine: the PMU
 * @list: the events
 * @conflict: gets the set, which is empty if all fit together
 *
 * Return: false if the search gave up. A smaller conflict may then exist, but the set still fits
 * once any one event is taken out.
 */
bool find_conflict(const struct machine *machine, const struct event_list *list,
		   struct set *conflict);

/** find_split() - divide @list, each of whose events fits alone, into the fewest groups */
void find_split(const struct machine *machine, const struct event_list *list, struct split *split);

#endif
