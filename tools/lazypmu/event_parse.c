// SPDX-License-Identifier: GPL-2.0
/* Takes apart one event in perf's syntax, and asks the module's tables what it needs. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event_parser.h"
#include "perf_names.h"

/* perf's terms that change what perf stat does, and those that matter only to sampling. */
static const char *const counting_terms[] = {
	"percore", "metric-id", "inherit", "no-inherit", "cpu", NULL
};

static const char *const sampling_terms[] = {
	"time", "call-graph", "stack-size", "max-stack", "nr", "branch_type", "overwrite",
	"no-overwrite", "aux-output", "aux-action", "aux-sample-size", NULL
};

void reject(const struct parser *parser, const char *fmt, ...)
{
	char why[4 * MAX_NAME];
	va_list args;

	va_start(args, fmt);
	vsnprintf(why, sizeof(why), fmt, args);
	va_end(args);
	die(EXIT_USAGE, "%s'%s': %s", parser->event->origin, parser->event->text, why);
}

/* Returns the modifier that @letter is, or else the one in its other letter case, or else 0. */
static char mode_of(char letter)
{
	char other = isupper(letter) ? tolower(letter) : toupper(letter);

	if (strchr(MODES, letter))
		return letter;
	return strchr(MODES, other) ? other : 0;
}

static bool are_modes(const char *text)
{
	while (*text && mode_of(*text))
		text++;
	return !*text;
}

void add_modes(struct parser *parser, const char *text)
{
	for (; *text; text++) {
		char mode = mode_of(*text);
		char *modes = strchr(GROUP_MODES, mode) ? parser->event->group_modes : parser->modes;

		if (!mode)
			reject(parser, "'%c' is none of the modifiers " MODES, *text);
		if (mode == 'p' && !parser->event->passed)
			reject(parser, "perf stat counts no precise events; drop the 'p'");
		if (!strchr(modes, mode))
			modes[strlen(modes)] = mode;
	}
}

static void apply_modes(struct parser *parser)
{
	struct lpmu_raw *raw = &parser->event->raw;
	const char *modes = parser->modes;

	raw->user = strchr(modes, 'u') || !strpbrk(modes, "ukh");
	raw->kernel = strchr(modes, 'k') || !strpbrk(modes, "ukh");
	raw->exclude_host = strchr(modes, 'G') && !strchr(modes, 'H');
	raw->exclude_guest = strchr(modes, 'H') && !strchr(modes, 'G');
}

u64 parse_number(const struct parser *parser, const char *text, int base)
{
	char *end;
	u64 value;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? base : 16);
	if (!isxdigit(*text) || *end)
		reject(parser, "'%s' is not a number; one in hexadecimal starts with 0x", text);
	if (errno)
		reject(parser, "%s has more than 64 bits", text);
	return value;
}

/* Reads "NAME[:MODES]". Tracepoints and libpfm4's names have colons of their own. */
static void parse_plain(struct parser *parser, char *text)
{
	char *colon = strrchr(text, ':');

	if (colon && are_modes(colon + 1)) {
		/* The last part of L2_LINES_IN:S or EVENT:c=1:i only looks like a modifier. */
		if (!strchr(text, '.') && colon[1 + strspn(colon + 1, "ukUK")] &&
		    !use_vendor_name(parser, text))
			return;
		*colon = '\0';
		add_modes(parser, colon + 1);
		parse_plain(parser, text);
		return;
	}
	/* Only modifiers can follow a generic name or a raw code. Say which one is wrong. */
	if (colon && !generic_find(text)) {
		*colon = '\0';
		if (generic_find(text) || is_raw_code(text))
			add_modes(parser, colon + 1);
		*colon = ':';
	}
	use_name(parser, text);
}

static const struct lpmu_format whole_words[] = {
	{ "config", ~0ULL, 0 }, { "config1", ~0ULL, 1 }, {}
};

static const struct lpmu_format *find_term(const struct lpmu_format *terms, const char *name,
					   struct suggestion *suggestion)
{
	for (; terms->name; terms++) {
		if (!strcasecmp(terms->name, name))
			return terms;
		suggest(suggestion, terms->name);
	}
	return NULL;
}

/* As in perf, a term only sets bits. It clears none that an earlier name or term has set. */
static void set_term(struct parser *parser, const struct lpmu_format *term, u64 value)
{
	u64 *word = term->word ? &parser->event->raw.config1 : &parser->event->raw.config;

	for (u64 bits = term->mask; bits; bits &= bits - 1, value >>= 1)
		*word |= value & 1 ? bits & -bits : 0;
	if (value)
		reject(parser, "%s has only %d bits", term->name, __builtin_popcountll(term->mask));
}

/* Reads one of the terms that perf has for every event. Returns false if @name is none of them. */
static bool parse_perf_term(struct parser *parser, char *name, const char *value)
{
	size_t used = strlen(parser->terms);

	if (value && !strcasecmp(name, "name")) {
		set_label(parser, value);
	} else if (value && (!strcasecmp(name, "period") || !strcasecmp(name, "freq"))) {
		/* The number is checked, and then dropped, since perf stat does not sample. */
		parse_number(parser, value, 10);
	} else if (matches_any(counting_terms, name)) {
		if (value && !matches("+([[:graph:]])", value))
			reject(parser, "%s needs a value in printable ASCII", name);
		make_lower(name);
		snprintf(parser->terms + used, sizeof(parser->terms) - used, ",%s%s%s", name,
			 value ? "=" : "", value ?: "");
	} else {
		return matches_any(sampling_terms, name);
	}
	return true;
}

/* Reads "TERM[=VALUE]", or the name of an event. */
static void parse_item(struct parser *parser, char *value)
{
	char *name = strsep(&value, "=");
	struct suggestion suggestion = { name };
	const struct lpmu_format *term = find_term(parser->desc->format, name, &suggestion) ?:
					 find_term(whole_words, name, &suggestion);

	if (!*name)
		reject(parser, "a term is empty");
	if (parse_perf_term(parser, name, value))
		return;
	if (!needs_counter(parser->event))
		reject(parser, "an event that takes no core counter has no term '%s'", name);
	if (term)
		set_term(parser, term, value ? parse_number(parser, value, 10) : 1);
	else if (value)
		reject(parser, "%s has no term '%s'%s", parser->desc->name, name,
		       suggestion_text(&suggestion));
	else
		use_name(parser, name);
}

/* Reads "ITEM[,ITEM...]". A comma within quotes belongs to its item. */
static void parse_items(struct parser *parser, char *items)
{
	bool quoted = false;

	for (char *at = items; *at; at++) {
		quoted ^= *at == '\'';
		if (*at == ',' && !quoted) {
			*at = '\0';
			parse_item(parser, items);
			items = at + 1;
		}
	}
	parse_item(parser, items);
}

static bool is_core_pmu(const char *pmu)
{
	return matches("@(lazypmu|cpu|cpu_core|cpu_atom|cpu_lowpower)", pmu);
}

/* A hybrid CPU has a PMU for each type of core, such as cpu_atom. A plan is for one of them. */
static void check_core_type(struct parser *parser, const char *type)
{
	const struct core *core = parser->machine->core;

	if (!core_kind(core) || parser->machine->nr_cores > 1)
		reject(parser, "choose that type of core, with -C CPU or --cpu MODEL-TYPE");
	if (strcasecmp(type, core_kind(core)) && strcasecmp(type, perf_core_type(parser->machine)))
		parser->event->missing = format("the plan is for the %s type", core_kind(core));
}

/* Passes on all of the event before its modifiers, as only the other PMU knows its terms. */
static void parse_other_pmu(struct parser *parser, const char *pmu, const char *items)
{
	char *whole = format("%s/%s/", pmu, items);

	/* No PMU's name has capitals, so the whole list was written in them. */
	if (isupper(*pmu))
		make_lower(whole);
	pass_through(parser, whole);
	free(whole);
}

/* Reads "PMU/ITEMS/[MODES]" or "NAME/[ITEMS]/[MODES]". */
static void parse_terms(struct parser *parser, char *rest)
{
	const char *head = strsep(&rest, "/");
	char *items = strsep(&rest, "/");
	bool core = is_core_pmu(head), other = !core && is_other_pmu(head);

	if (!core && !other && !rest && try_name(parser, head))
		reject(parser, "'%s' is no PMU or event%s", head,
		       *usage_hint || *parser->event->origin ? "" : "; put -- before a command");
	if (!rest)
		reject(parser, "the closing '/' is missing");

	if (other) {
		parse_other_pmu(parser, head, items);
	} else if (core) {
		if (strchr(head, '_'))
			check_core_type(parser, strchr(head, '_') + 1);
		if (!parser->event->missing)
			parse_items(parser, items);
		if (!needs_counter(parser->event))
			reject(parser, "this event takes no core counter, so it goes without '%s/'", head);
	} else {
		use_name(parser, head);
		if (*items)
			parse_items(parser, items);
	}
	add_modes(parser, rest + (*rest == ':'));
}

static void encode(struct parser *parser)
{
	const struct machine *machine = parser->machine;
	struct event *event = parser->event;

	for (int core = 0; core < machine->nr_cores; core++) {
		const struct lpmu_desc *desc = &machine->core[core].desc;
		struct lpmu_spec *spec = &event->spec[core];
		const char *why;

		if (desc->family->encode(desc, &event->raw, spec, &why))
			reject(parser, "%s", why);
		if (machine->nr_cores > 1 && !(spec->flags & LPMU_SPEC_PORTABLE))
			reject(parser, "only architectural events can follow a task between %s",
			       "core types; choose one with -C CPU or --cpu MODEL-TYPE");
		if (machine->smt && spec->flags & LPMU_SPEC_NO_SMT)
			reject(parser, NOT_WITH_SMT);
	}
}

void event_resolve(struct event *event, const struct machine *machine)
{
	struct parser parser = { event, machine, &machine->core[0].desc };
	char text[MAX_NAME];

	snprintf(text, sizeof(text), "%s", event->text);
	if (is_breakpoint(text))
		pass_through(&parser, text);
	else if (strchr(text, '/'))
		parse_terms(&parser, text);
	else
		parse_plain(&parser, text);
	add_modes(&parser, event->brace_modes ?: "");
	if (event->missing)
		return;
	apply_modes(&parser);
	if (needs_counter(event))
		encode(&parser);
	spell_for_perf(&parser);
}
