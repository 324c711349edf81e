// SPDX-License-Identifier: GPL-2.0
/* lazypmu count: a command's exact user-mode counts, and how they compare with a baseline. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "count.h"

/**
 * struct request - what the command line asks for
 * @list: the events
 * @save: the file for a new baseline, or NULL
 * @against: the file of the baseline to compare with, or NULL
 * @limit: the growth that is allowed, in percent; infinite if none was given
 */
struct request {
	struct event_list list;
	const char *save, *against;
	double limit;
};

/* A bare 0.01 could mean 1% or 0.01%, so the sign is required. */
static double parse_limit(const char *text)
{
	if (!matches("@(+([0-9])?(.*([0-9]))|.+([0-9]))*( )%", text))
		die(EXIT_USAGE, "--limit takes a percentage, such as 1%% or 0.5%%, not '%s'", text);
	return atof(text);
}

static void read_options(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "save", required_argument, NULL, 's' },
		{ "against", required_argument, NULL, 'a' },
		{ "limit", required_argument, NULL, 'l' },
		{}
	};
	int letter;

	request->limit = INFINITY;
	/* The '+' leaves the command's own options alone. */
	while ((letter = next_option(argc, argv, "+e:", options)) != -1) {
		if (letter == 'e')
			list_add(&request->list, optarg, NULL);
		else if (letter == 's')
			request->save = optarg;
		else if (letter == 'a')
			request->against = optarg;
		else
			request->limit = parse_limit(optarg);
	}
	if (optind == argc)
		die(EXIT_USAGE, "no command; try 'lazypmu count -- true', or --help");
	if (isfinite(request->limit) && !request->against)
		die(EXIT_USAGE, "--limit needs a baseline: give --against FILE");
}

/* Finds each event's count in the baseline. Without -e, the events are the baseline's. */
static void recall(struct request *request, u64 *before)
{
	json_object *counts = baseline_read(request->against);
	struct event_list *list = &request->list;
	size_t wanted = list->count ? 0 : json_object_array_length(counts);

	for (size_t n = 0; n < wanted; n++) {
		json_object *name = json_object_object_get(json_object_array_get_idx(counts, n), "event");

		list_add(list, json_object_get_string(name), NULL);
	}
	if (!list->count)
		die(EXIT_USAGE, "%s is not a baseline: it names no event", request->against);
	for (int n = 0; n < list->count; n++)
		before[n] = baseline_count(counts, list->events[n].text, request->against);
}

/* The growth in percent, which is infinite if a count of 0 has grown. */
static double change(u64 before, u64 now)
{
	return now == before ? 0 : ((double)now - before) * 100 / before;
}

static void report_event(const struct request *request, json_object *entry, u64 before, u64 now)
{
	char *name = printable(json_object_get_string(json_object_object_get(entry, "event")));
	double percent = change(before, now);

	if (want_json && request->against) {
		put_int(entry, "baseline", before);
		put(entry, "change_percent", isfinite(percent) ? json_object_new_double(percent) : NULL);
		put_bool(entry, "above_limit", percent > request->limit);
	} else if (request->against) {
		printf("%15llu  %-24s %+.2f%% from %llu", (unsigned long long)now, name, percent,
		       (unsigned long long)before);
		printf(percent > request->limit ? ", above the limit of %g%%\n" : "\n", request->limit);
	} else if (!want_json) {
		printf("%15llu  %s\n", (unsigned long long)now, name);
	}
	free(name);
}

static int count_main(int argc, char **argv)
{
	static u64 before[MAX_EVENTS], now[MAX_EVENTS];
	static struct request request;
	json_object *report, *counts;
	bool above = false;

	read_options(&request, argc, argv);
	if (request.against)
		recall(&request, before);
	if (!request.list.count)
		list_add(&request.list, "instructions", NULL);
	count_run(&request.list, argv + optind, now);

	report = baseline_new(&request.list, argv + optind, now);
	for (int n = 0; n < request.list.count; n++)
		above |= change(before[n], now[n]) > request.limit;
	/* A run that fails the check must not become what the next run is compared with. */
	if (request.save && !above)
		baseline_write(request.save, report);
	counts = json_object_object_get(report, "counts");
	for (int n = 0; n < request.list.count; n++)
		report_event(&request, json_object_array_get_idx(counts, n), before[n], now[n]);
	if (want_json)
		print_json(report);
	return above ? EXIT_NO : EXIT_YES;
}

const struct command count_command = {
	.name = "count",
	.summary = "count a command's events exactly, and compare with a baseline",
	.help = "Usage: lazypmu count [OPTION...] [--] COMMAND...\n\n"
		"Run COMMAND with address randomisation off, and print its exact user-mode counts,\n"
		"its children's included. It is an error if COMMAND fails, or if a count would be\n"
		"multiplexed. With --json, COMMAND's output goes to standard error.\n\n"
		"  -e, --event EVENTS what to count; by default, the baseline's events or instructions\n"
		"      --save FILE    keep the counts as a baseline, unless one is above the limit\n"
		"      --against FILE print how each count has changed from that baseline\n"
		"      --limit N%     exit with status 1 if a count has grown by more than this\n",
	.run = count_main,
};
