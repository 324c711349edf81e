// SPDX-License-Identifier: GPL-2.0
/* Writes an event as perf must be given it, so that lazypmu is the driver that counts it. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "event_parser.h"

void set_label(struct parser *parser, const char *name)
{
	char *end = parser->label;

	/* The list's reader keeps the quotes only round a name that perf takes within them. */
	if (*name == '\'') {
		snprintf(parser->label, sizeof(parser->label), "%s", name);
		return;
	}
	if (!isalpha(*name))
		*end++ = '_';
	for (; *name && end < parser->label + sizeof(parser->label) - 1; name++)
		*end++ = isalnum(*name) || *name == '-' ? *name : strchr(".:", *name) ? '.' : '_';
	*end = '\0';
}

/* Whether the event is a generic one, and no term has changed its encoding. */
static bool is_generic(const struct parser *parser)
{
	const struct generic *generic = parser->generic;
	const struct lpmu_raw *raw = &parser->event->raw;
	const struct lpmu_desc *desc = parser->desc;
	struct lpmu_raw plain = {};

	return generic && !desc->family->map(desc, generic->type, generic->config, &plain) &&
	       plain.config == raw->config && plain.config1 == raw->config1;
}

static void print_terms(FILE *out, const struct parser *parser)
{
	const struct lpmu_raw *raw = &parser->event->raw;
	const char *comma = "";
	u64 rest = raw->config;

	for (const struct lpmu_format *term = parser->desc->format; term->name; term++) {
		u64 value = 0, bit = 1;

		if (term->word || !(rest & term->mask))
			continue;
		for (u64 bits = term->mask; bits; bits &= bits - 1, bit <<= 1)
			value |= rest & bits & -bits ? bit : 0;
		fprintf(out, "%s%s=%#llx", comma, term->name, value);
		rest &= ~term->mask;
		comma = ",";
	}
	/* Any bits that are left have no term, and the driver ignores them. perf needs one term. */
	if (!*comma)
		fprintf(out, "config=0");
	if (raw->config1)
		fprintf(out, ",config1=%#llx", raw->config1);
}

static void print_items(FILE *out, const struct parser *parser)
{
	/* On a hybrid CPU, the module names only the events that every type of core encodes alike. */
	bool by_name = is_generic(parser) && !core_kind(parser->machine->core);

	if (by_name)
		fprintf(out, "hw-%s", parser->generic->name);
	else
		print_terms(out, parser);
	if (*parser->label)
		fprintf(out, ",name=%s", parser->label);
	else if (is_generic(parser) && !by_name)
		fprintf(out, ",name=hw-%s", parser->generic->name);
}

/* The event may be "cs", "msr/tsc/" or "mem:0x1000", and terms or modifiers may follow it. */
static void print_other(FILE *out, const struct parser *parser)
{
	bool ends_in_slash = parser->name[strlen(parser->name) - 1] == '/';

	fputs(parser->name, out);
	if (*parser->label)
		fprintf(out, "/name=%s%s/", parser->label, parser->terms);
	else if (*parser->terms)
		fprintf(out, "/%s/", parser->terms + strlen(","));
	else if (*parser->modes && !ends_in_slash)
		fputc(':', out);
}

void spell_for_perf(struct parser *parser)
{
	size_t size;
	FILE *out = allocated(open_memstream(&parser->event->perf, &size));

	if (parser->event->software || parser->event->passed) {
		print_other(out, parser);
	} else {
		fputs("lazypmu/", out);
		print_items(out, parser);
		fprintf(out, "%s/", parser->terms);
	}
	fputs(parser->modes, out);
	fclose(out);
}
