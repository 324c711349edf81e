// SPDX-License-Identifier: GPL-2.0
/* lazypmu plan: whether events fit together, and if not, why and what to do instead. */
#include <linux/stringify.h>
#include <stdio.h>
#include <string.h>

#include "cpus.h"
#include "plan.h"
#include "shell.h"

/* This command stays busy for long enough that every group gets its turn. */
static char *const default_workload[] = {
	"dd", "if=/dev/zero", "of=/dev/null", "count=200000", "status=none", NULL
};

static int list_cpus(void)
{
	json_object *names = json_object_new_array();

	for (const struct named_cpu *cpu = named_cpus; cpu->name; cpu++)
		put_text(names, NULL, cpu->name);
	print_names(names);
	return EXIT_YES;
}

/* Takes what follows "--" off the command line, and returns how many arguments are left. */
static int take_workload(struct plan *plan, int argc, char **argv)
{
	int n = 1;

	while (n < argc && strcmp(argv[n], "--"))
		n++;
	plan->workload = n + 1 < argc ? argv + n + 1 : default_workload;
	return n;
}

/*
 * perf stat takes its command without "--", so people leave that out here too. No event looks like
 * a path. A program's name might also be an event's, so it only adds a hint to any later error.
 */
static void add_argument(struct plan *plan, const char *word)
{
	if (matches("?(.|..|~)/*", word))
		die(EXIT_USAGE, "'%s' is not an event%s", word,
		    *usage_hint ? "" : "; put -- before the command");
	if (!*usage_hint && !generic_find(word) && shell_can_run(word))
		usage_hint = format("; if '%s' is the command, put -- before it", printable(word));
	list_add(&plan->list, word, NULL);
}

static void find_machine(struct plan *plan, const char *model)
{
	const char *why = NULL;

	if (model)
		machine_named(&plan->machine, model);
	else
		why = machine_here(&plan->machine, plan->cpu);
	if (why)
		die(EXIT_CANNOT, "%s; name a CPU to plan for with --cpu MODEL", why);
	if (plan->cpu != ANY_CPU && plan->machine.nr_cores > 1)
		die(EXIT_USAGE, "say which type CPU %d is: --cpu %s-core or %s-atom", plan->cpu, model,
		    model);
}

static bool is_missing(const struct event *event)
{
	return event->missing;
}

static bool is_passed(const struct event *event)
{
	return event->passed;
}

static void resolve_events(struct plan *plan)
{
	const struct event *missing = plan->missing.events;

	for (int n = 0; n < plan->list.count; n++) {
		struct event *event = &plan->list.events[n];

		event_resolve(event, &plan->machine);
		if (!event->missing && needs_counter(event) &&
		    !set_fits(&plan->machine, &(struct set) { { event }, 1 }))
			die(EXIT_USAGE, "%s'%s': no usable counter can count it", event->origin,
			    event->text);
	}
	list_move(&plan->list, &plan->missing, is_missing);
	if (!plan->list.count)
		die(EXIT_USAGE, "%s'%s': %s", missing->origin, missing->text, missing->missing);
	list_move(&plan->list, &plan->passed, is_passed);
}

static int plan_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "file", required_argument, NULL, 'f' },
		{ "cpu", required_argument, NULL, 'm' },
		{ "on-cpu", required_argument, NULL, 'C' },
		{ "list-cpus", no_argument, NULL, 'l' },
		{ "list-events", no_argument, NULL, 'L' },
		{}
	};
	static struct plan plan;
	const char *model = NULL;
	int letter, listing = 0;

	plan.cpu = ANY_CPU;
	argc = take_workload(&plan, argc, argv);
	/* The '-' keeps plain arguments in their order among -e and -f. */
	while ((letter = next_option(argc, argv, "-e:f:C:", options)) != -1) {
		if (letter == 'f')
			list_add_file(&plan.list, optarg);
		else if (letter == 'm')
			model = optarg;
		else if (letter == 'C')
			plan.cpu = option_number("-C", 0, MAX_CPU);
		else if (letter == 'l' || letter == 'L')
			listing = letter;
		else if (letter == 'e')
			list_add(&plan.list, optarg, NULL);
		else
			add_argument(&plan, optarg);
	}
	if (listing == 'l')
		return list_cpus();
	if (!plan.list.count && !listing)
		die(EXIT_USAGE, "no events; try 'lazypmu plan cycles,instructions', or --help");

	find_machine(&plan, model);
	if (listing) {
		print_names(known_names(&plan.machine));
		return EXIT_YES;
	}
	resolve_events(&plan);
	plan.smallest = find_conflict(&plan.machine, &plan.list, &plan.conflict);
	find_split(&plan.machine, &plan.list, &plan.split);
	plan_report(&plan);
	return plan.conflict.count ? EXIT_NO : EXIT_YES;
}

const struct command plan_command = {
	.name = "plan",
	.summary = "say whether events fit together, and split them if not",
	.help = "Usage: lazypmu plan [OPTION...] [EVENTS...] [-- COMMAND...]\n\n"
		"Say whether the events fit the counters together, and where. If not (exit status\n"
		"1), show the smallest set that conflicts and a split into the fewest groups. The\n"
		"last line is a perf stat command that counts them for COMMAND; nothing is run.\n\n"
		"EVENTS are in perf's syntax, with perf's or libpfm4's names, as in\n"
		"  cycles:u,r1c4,cpu/event=0xc4,cmask=1/,{br_inst_retired.near_call,branches}\n"
		"Events of other PMUs are passed on. Those that the CPU lacks are left out.\n\n"
		"  -e, --event EVENTS more events\n"
		"  -f, --file FILE    read events from FILE, or - for standard input; # starts a\n"
		"                     comment. At most " __stringify(MAX_EVENTS) " events and "
		__stringify(MAX_LIST_MIB) " MiB\n"
		"      --cpu MODEL    plan for MODEL, not for this machine\n"
		"      --list-cpus    list the models\n"
		"      --list-events  list the names of the CPU's events\n"
		"  -C, --on-cpu N     count all that runs on CPU N, instead of one task\n",
	.run = plan_main,
};
