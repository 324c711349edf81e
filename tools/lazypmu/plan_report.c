// SPDX-License-Identifier: GPL-2.0
/* Prints a plan: where each event goes, the conflict, and the perf stat command. */
#include <linux/bitops.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "plan.h"

/**
 * struct seat - where an event is counted on one core
 * @pmds: its counter, or the two of a pair; none for a software event
 * @pmcs: the control registers that it uses there
 */
struct seat {
	u32 pmds;
	u64 pmcs;
};

static struct seat find_seat(const struct plan *plan, int core, int n)
{
	const struct lpmu_desc *desc = &plan->machine.core[core].desc;
	const struct lpmu_spec *spec = &plan->list.events[n].spec[core];
	struct lpmu_request requests[LPMU_MAX_PMDS];
	struct lpmu_place *place = NULL;
	struct seat seat = {};
	struct set set = {};

	for (int i = 0; i < plan->list.count; i++) {
		if (plan->split.group[i] != plan->split.group[n] || plan->list.events[i].software)
			continue;
		if (i == n)
			place = &requests[set.count].result;
		set.events[set.count++] = &plan->list.events[i];
	}
	if (!place)
		return seat;
	set_place(&plan->machine, core, &set, requests);
	for (int pmd = place->pmd; pmd <= place->pmd + !!(spec->flags & LPMU_SPEC_PAIR); pmd++) {
		seat.pmds |= BIT(pmd);
		seat.pmcs |= lpmu_dep_pmcs(desc, pmd, spec->option[place->option].shared);
	}
	return seat;
}

static json_object *pmc_list(const struct lpmu_desc *desc, u64 pmcs)
{
	json_object *names = json_object_new_array();

	for (int pmc = 0; pmc < desc->nr_pmcs; pmc++)
		if (pmcs & BIT_ULL(pmc))
			put_text(names, NULL, desc->pmc[pmc].name);
	return names;
}

static void print_pmcs(FILE *out, const struct lpmu_desc *desc, u64 pmcs)
{
	for (int pmc = 0; pmc < desc->nr_pmcs; pmc++)
		if (pmcs & BIT_ULL(pmc))
			fprintf(out, "%s%s", pmcs & (BIT_ULL(pmc) - 1) ? " " : "", desc->pmc[pmc].name);
}

/* Returns a new string that says why the events of the conflict do not fit together. */
static char *explain_conflict(const struct plan *plan)
{
	struct lpmu_request requests[LPMU_MAX_PMDS + 1];
	const struct set *conflict = &plan->conflict;
	char names[PMD_NAMES_SIZE], *text;
	const struct core *core;
	int type = 0, wanted = 0;
	u64 shared = 0;
	u32 pmds = 0;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	while (set_place(&plan->machine, type, conflict, requests))
		type++;
	core = &plan->machine.core[type];
	for (int i = 0; i < conflict->count; i++) {
		const struct lpmu_spec *spec = &conflict->events[i]->spec[type];

		wanted += spec->flags & LPMU_SPEC_PAIR ? 2 : 1;
		pmds |= spec_pmds(spec) & core->allowed;
		shared |= spec_shared(spec);
	}
	pmd_names(&core->desc, pmds, names);

	if (plan->machine.nr_cores > 1)
		fprintf(out, "on the %s type, ", core_kind(core));
	if (wanted > hweight32(pmds)) {
		fprintf(out, "they need %d counters, and can use only %s", wanted, names);
	} else if (shared) {
		fprintf(out, "they need more values than fit in ");
		print_pmcs(out, &core->desc, shared);
	} else {
		fprintf(out, "they cannot all be placed on %s", names);
	}
	fclose(out);
	return text;
}

static json_object *list_notes(const struct plan *plan)
{
	json_object *notes = json_object_new_array();
	bool group_modes = false;
	u32 flags = 0;

	for (int n = 0; n < plan->list.count; n++) {
		flags |= plan->list.events[n].spec->flags;
		group_modes |= *plan->list.events[n].group_modes;
	}
	for (int n = 0; n < plan->missing.count; n++) {
		const struct event *event = &plan->missing.events[n];
		char *note = format("Left out %s: %s.", event->text, event->missing);

		put_printable(notes, NULL, note);
		free(note);
	}
	if (plan->split.broke_braces)
		put_text(notes, NULL, "A group in braces does not fit, and was taken apart.");
	if (group_modes && plan->split.count > 1)
		put_text(notes, NULL, "The modifiers D, W and e were dropped, as the groups take turns.");
	if (flags & LPMU_SPEC_NO_SMT && plan->machine.model)
		put_text(notes, NULL, "Some of these events are refused while SMT is on.");
	if (flags & LPMU_SPEC_PRIVILEGED)
		put_text(notes, NULL, "Some of these events see the sibling thread, and need root.");
	return notes;
}

static void put_event(json_object *group, const struct plan *plan, int n)
{
	const struct event *event = &plan->list.events[n];
	json_object *object = put(group, NULL, json_object_new_object()), *places;

	put_printable(object, "event", event->text);
	put_text(object, "perf", event->perf);
	put_bool(object, "software", event->software);
	if (!event->software) {
		put_hex(object, "config", event->raw.config);
		put_hex(object, "config1", event->raw.config1);
	}
	places = put(object, "places", json_object_new_array());
	for (int core = 0; core < plan->machine.nr_cores && !event->software; core++) {
		const struct lpmu_desc *desc = &plan->machine.core[core].desc;
		json_object *place = put(places, NULL, json_object_new_object());
		struct seat seat = find_seat(plan, core, n);
		int pmd = __builtin_ctz(seat.pmds);

		put_text(place, "core_type", core_kind(&plan->machine.core[core]));
		put_int(place, "pmd", pmd);
		put_text(place, "counter", desc->pmd[pmd].name);
		put_bool(place, "pair", hweight32(seat.pmds) > 1);
		put(place, "pmcs", pmc_list(desc, seat.pmcs));
	}
}

static void put_conflict(json_object *report, const struct plan *plan)
{
	json_object *conflict = put(report, "conflict", json_object_new_object());
	json_object *events = put(conflict, "events", json_object_new_array());
	char *reason = explain_conflict(plan);

	for (int i = 0; i < plan->conflict.count; i++)
		put_printable(events, NULL, plan->conflict.events[i]->text);
	put_text(conflict, "reason", reason);
	put_bool(conflict, "smallest", plan->smallest);
	free(reason);
}

static void put_unplanned(json_object *report, const struct plan *plan)
{
	json_object *passed = put(report, "passed", json_object_new_array());
	json_object *left_out = put(report, "left_out", json_object_new_array());

	for (int n = 0; n < plan->passed.count; n++) {
		json_object *object = put(passed, NULL, json_object_new_object());

		put_printable(object, "event", plan->passed.events[n].text);
		put_text(object, "perf", plan->passed.events[n].perf);
	}
	for (int n = 0; n < plan->missing.count; n++) {
		json_object *object = put(left_out, NULL, json_object_new_object());

		put_printable(object, "event", plan->missing.events[n].text);
		put_text(object, "reason", plan->missing.events[n].missing);
	}
}

static void report_json(const struct plan *plan, const char *command)
{
	json_object *report = json_object_new_object(), *groups;

	put_text(report, "pmu_name", plan->machine.core[0].desc.name);
	put_bool(report, "fits", !plan->conflict.count);
	if (plan->conflict.count)
		put_conflict(report, plan);
	else
		put(report, "conflict", NULL);
	groups = put(report, "groups", json_object_new_array());
	for (int group = 0; group < plan->split.count; group++)
		put(groups, NULL, json_object_new_array());
	for (int n = 0; n < plan->list.count; n++)
		put_event(json_object_array_get_idx(groups, plan->split.group[n]), plan, n);
	put_unplanned(report, plan);
	put_bool(report, "fewest", plan->split.count == plan->split.at_least);
	put(report, "notes", list_notes(plan));
	put_text(report, "command", command);
	print_json(report);
}

static void print_event(const struct event *event, int width)
{
	char *text = printable(event->text);

	printf("  %-*s", width, text);
	free(text);
}

static void print_conflict(const struct plan *plan)
{
	char *reason = explain_conflict(plan);

	printf("\nThe events do not fit together. %s has %d:\n",
	       plan->smallest ? "The smallest set that conflicts" : "The smallest conflict found",
	       plan->conflict.count);
	for (int i = 0; i < plan->conflict.count; i++) {
		print_event(plan->conflict.events[i], 0);
		putchar('\n');
	}
	printf("Reason: %s.\n\nThey fit in %d groups, which take turns", reason, plan->split.count);
	if (plan->split.at_least < plan->split.count)
		printf(" (the search for fewer gave up; %d is the least)", plan->split.at_least);
	printf(".\n");
	free(reason);
}

static void print_seats(const struct plan *plan, int n)
{
	for (int core = 0; core < plan->machine.nr_cores; core++) {
		const struct lpmu_desc *desc = &plan->machine.core[core].desc;
		struct seat seat = find_seat(plan, core, n);
		char names[PMD_NAMES_SIZE];

		pmd_names(desc, seat.pmds, names);
		if (plan->machine.nr_cores > 1) {
			printf("  %s: %s", core_kind(&plan->machine.core[core]), names);
		} else {
			printf("  %-11s ", names);
			print_pmcs(stdout, desc, seat.pmcs);
		}
	}
}

static void print_places(const struct plan *plan, int group)
{
	int width = 0;

	for (int n = 0; n < plan->list.count; n++)
		width = MAX(width, (int)strlen(plan->list.events[n].text));
	for (int n = 0; n < plan->list.count; n++) {
		if (plan->split.group[n] != group)
			continue;
		print_event(&plan->list.events[n], width);
		if (plan->list.events[n].software)
			printf("  needs no counter");
		else
			print_seats(plan, n);
		putchar('\n');
	}
}

static void report_text(const struct plan *plan, const char *command)
{
	for (int core = 0; core < plan->machine.nr_cores; core++)
		puts(core_summary(&plan->machine.core[core]));
	if (plan->conflict.count)
		print_conflict(plan);
	else if (plan->list.count)
		printf("\nThe events fit together:\n");
	for (int group = 0; group < plan->split.count; group++) {
		if (plan->split.count > 1)
			printf("Group %d:\n", group + 1);
		print_places(plan, group);
	}
	if (plan->passed.count)
		printf("\nThese take no core counter, and are passed on to perf:\n");
	for (int n = 0; n < plan->passed.count; n++) {
		print_event(&plan->passed.events[n], 0);
		putchar('\n');
	}
	putchar('\n');
	print_names(list_notes(plan));
	puts(command);
}

void plan_report(const struct plan *plan)
{
	char *command = perf_command(plan);

	if (want_json)
		report_json(plan, command);
	else
		report_text(plan, command);
	free(command);
}
