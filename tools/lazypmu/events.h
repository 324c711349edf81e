/* SPDX-License-Identifier: GPL-2.0 */
/* Reads lists of events in perf's syntax, and finds what each event needs from the hardware. */
#ifndef LAZYPMU_EVENTS_H
#define LAZYPMU_EVENTS_H

#include <string.h>

#include "cli.h"
#include "machine.h"
#include "suggest.h"

#define MAX_EVENTS	1000
#define MAX_LIST_MIB	1
#define NOT_WITH_SMT	"this CPU cannot count it while SMT is on"

/**
 * struct event - an event of the list
 * @text: the event as it was written
 * @origin: what an error message about it starts with: "FILE:LINE: ", or an empty string
 * @brace_modes: the modifiers after the braces round it, or NULL
 * @unit: the index of the first event within those braces, or its own index if it is in none
 * @perf: how to ask perf for it
 * @group_modes: those of its modifiers that perf takes only from a whole group
 * @software: it is a software event or a tracepoint, which can join any group
 * @passed: it belongs to another PMU or to perf itself, and stays out of lazypmu's groups
 * @missing: why this CPU cannot count it, or NULL if it can
 * @raw: its encoding
 * @spec: what it needs from the hardware, on each type of core
 */
struct event {
	char *text, *origin, *brace_modes;
	int unit;
	char *perf;
	char group_modes[8];
	bool software, passed;
	const char *missing;
	struct lpmu_raw raw;
	struct lpmu_spec spec[MAX_CORE_TYPES];
};

struct event_list {
	struct event events[MAX_EVENTS];
	int count;
};

/**
 * struct generic - an event that has the same name on every CPU
 * @name: perf's name for it
 * @type: as in &struct perf_event_attr
 * @config: as in &struct perf_event_attr
 * @symbol: the name of @config in <linux/perf_event.h>, which libpfm4 uses; NULL for a cache event
 */
struct generic {
	char name[40];
	u32 type;
	u64 config;
	const char *symbol;
};

static inline bool needs_counter(const struct event *event)
{
	return !event->software && !event->passed;
}

/* A breakpoint is "mem:ADDRESS[/LENGTH][:ACCESS]". */
static inline bool is_breakpoint(const char *text)
{
	return !strncmp(text, "mem:", strlen("mem:"));
}

/** list_add() - split @text into events, and append them; @path is its file, or NULL */
void list_add(struct event_list *list, const char *text, const char *path);

/** list_add_file() - append the events of the file at @path, or of standard input for "-" */
void list_add_file(struct event_list *list, const char *path);

/** list_move() - move the events for which @test is true to the end of @to, in their order */
void list_move(struct event_list *from, struct event_list *to,
	       bool (*test)(const struct event *event));

/** event_resolve() - work out the rest of @event from its text, or die saying what is wrong */
void event_resolve(struct event *event, const struct machine *machine);

/** generic_find() - look up perf's, libpfm4's or lazypmu's name of a generic event; or NULL */
const struct generic *generic_find(const char *name);

/** generic_names() - add the generic names that @desc can count as keys to the object @names */
void generic_names(const struct lpmu_desc *desc, json_object *names);

/** known_names() - a new array of the generic and the vendor's names for @machine's events */
json_object *known_names(const struct machine *machine);

/** event_name() - the generic name of an open event of lazypmu, or NULL */
const char *event_name(u32 type, u64 config, u64 config1);

#endif
