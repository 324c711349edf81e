/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps of event_resolve(). event_parse.c takes the event's text apart, event_lookup.c gives
 * meaning to the names in it, and event_spell.c writes the result for perf.
 */
#ifndef LAZYPMU_EVENT_PARSER_H
#define LAZYPMU_EVENT_PARSER_H

#include "events.h"

/* perf's modifiers, and those of them that it takes only from a whole group. */
#define MODES		"ukhGHIpPSDWeb"
#define GROUP_MODES	"DWe"

/**
 * struct parser - what is known so far about the event that is being read
 * @event: the result
 * @machine: the PMU
 * @desc: the PMU of its first type of core, which gives names their meaning
 * @generic: the generic event that was named, or NULL
 * @name: how perf spells the event, if it takes no core counter
 * @label: what perf should call the event in its report, or empty
 * @terms: the terms that go to perf as they were written, each after a comma
 * @modes: the event's modifiers, each once, without %GROUP_MODES
 */
struct parser {
	struct event *event;
	const struct machine *machine;
	const struct lpmu_desc *desc;
	const struct generic *generic;
	char name[MAX_NAME], label[MAX_NAME], terms[2 * MAX_NAME];
	char modes[sizeof(MODES)];
};

/** reject() - die with a message that quotes the event and says where it was written */
_Noreturn void reject(const struct parser *parser, const char *fmt, ...) __printf(2, 3);

/** add_modes() - add the modifiers in @text to the event, or die */
void add_modes(struct parser *parser, const char *text);

/** parse_number() - the value of @text, which is in @base unless it starts with 0x; or die */
u64 parse_number(const struct parser *parser, const char *text, int base);

/** is_raw_code() - whether @name is a config in hexadecimal, such as "r1c4" */
bool is_raw_code(const char *name);

/** is_other_pmu() - whether @name is that of a PMU other than the core's, such as "msr" */
bool is_other_pmu(const char *name);

/** pass_through() - have perf get the event as @name, outside lazypmu's groups */
void pass_through(struct parser *parser, const char *name);

/** use_vendor_name() - add the vendor's event @name; returns NULL, or what is wrong with @name */
const char *use_vendor_name(struct parser *parser, const char *name);

/** try_name() - add the event @name, of any kind; returns NULL, or what is wrong with @name */
const char *try_name(struct parser *parser, const char *name);

/** use_name() - add the event @name, of any kind, or die with a suggestion */
void use_name(struct parser *parser, const char *name);

/** set_label() - set &parser.label to @name, with what perf would refuse replaced */
void set_label(struct parser *parser, const char *name);

/** spell_for_perf() - set &event.perf */
void spell_for_perf(struct parser *parser);

#endif
