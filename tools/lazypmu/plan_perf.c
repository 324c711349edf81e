// SPDX-License-Identifier: GPL-2.0
/* Writes the perf stat command that counts a plan's events. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"
#include "shell.h"

/**
 * struct argument - the value of one -e option, while it is put together
 * @events: the events so far, with commas between them; NULL before the first
 * @count: how many there are
 * @modes: the modifiers that they ask for their group
 */
struct argument {
	char *events;
	int count;
	char modes[sizeof(((struct event *)0)->group_modes)];
};

static void add_to_argument(struct argument *argument, const struct event *event)
{
	char *before = argument->events;

	argument->events = format("%s%s%s", before ?: "", before ? "," : "", event->perf);
	argument->count++;
	free(before);
	for (const char *mode = event->group_modes; *mode; mode++)
		if (!strchr(argument->modes, *mode))
			argument->modes[strlen(argument->modes)] = *mode;
}

static void print_argument(FILE *out, struct argument *argument, bool braces)
{
	char *word = format(braces ? "{%s}%s%s" : "%s%s%s", argument->events,
			    *argument->modes ? ":" : "", argument->modes);

	fputs(" -e ", out);
	shell_quote(out, word);
	free(word);
	free(argument->events);
}

static void print_group(FILE *out, const struct plan *plan, int group)
{
	struct argument argument = {};

	for (int n = 0; n < plan->list.count; n++)
		if (plan->split.group[n] == group)
			add_to_argument(&argument, &plan->list.events[n]);
	/* Pinned or exclusive groups could not take turns, so a split drops those modifiers. */
	if (plan->split.count > 1)
		*argument.modes = '\0';
	print_argument(out, &argument, true);
}

/* The kernel keeps two hardware PMUs out of one group, so these events get their own options. */
static void print_passed(FILE *out, const struct event_list *list)
{
	for (int n = 0; n < list->count;) {
		struct argument argument = {};
		int unit = n;

		while (n < list->count && list->events[n].unit == unit)
			add_to_argument(&argument, &list->events[n++]);
		print_argument(out, &argument, argument.count > 1 || *argument.modes);
	}
}

char *perf_command(const struct plan *plan)
{
	const struct machine *machine = &plan->machine;
	char *text;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	fprintf(out, "perf stat");
	if (plan->cpu != ANY_CPU)
		fprintf(out, " -C %d", plan->cpu);
	else if (machine->model && machine->nr_cores == 1 && core_kind(machine->core))
		fprintf(out, " -C \"$(cat /sys/devices/cpu_%s/cpus)\"", core_kind(machine->core));
	for (int group = 0; group < plan->split.count; group++)
		print_group(out, plan, group);
	print_passed(out, &plan->passed);
	fprintf(out, " --");
	for (char *const *word = plan->workload; *word; word++) {
		fputc(' ', out);
		shell_quote(out, *word);
	}
	fclose(out);
	return text;
}
