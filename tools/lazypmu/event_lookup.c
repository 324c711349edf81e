// SPDX-License-Identifier: GPL-2.0
/* Finds what a name means: a core event, one that needs no core counter, or one that is missing. */
#include <ctype.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event_parser.h"
#include "perf_names.h"
#include "vendor.h"

#define TRACEPOINTS	"/sys/kernel/tracing/events"
#define SLOTS_CONFIG	0x400	/* Intel's fixed counter 3 */

/* The common PMUs besides the core's, since a plan may be for another machine than this one. */
static const char *const other_pmus[] = {
	"msr", "power", "power_core", "cstate_*", "uncore*", "amd_*", "ibs_op", "ibs_fetch",
	"intel_pt", "intel_bts", "i915*", "xe_*", "hwmon_*", "drm_*", "software", "tool",
	"tracepoint", "breakpoint", "kprobe", "uprobe", "lazypmu_bm",
	/* perf lets "uncore_" be left out. */
	"@(arb|cbox|cha|ha|iio|imc|irp|m2m|m2pcie|m3upi|pcu|qpi|ubox|upi)?(_*)", NULL
};

/* The events of those PMUs, and of perf itself, that perf finds without a PMU's name. */
static const char *const other_events[] = {
	"duration_time", "user_time", "system_time", "num_@(cores|cpus|cpus_online|dies|packages)",
	"smt_on", "has_pmem", "system_tsc_freq", "dummy", "bpf-output", "tsc", "aperf", "mperf",
	"smi", "irperf", "energy-@(pkg|cores|ram|gpu|psys)", "c+([0-9])-residency", NULL
};

#define TOPDOWN_METRICS	\
	"topdown-@(retiring|bad-spec|fe-bound|be-bound|heavy-ops|br-mispredict|fetch-lat|mem-bound)"

/* The core events that the built-in driver names in sysfs, and that lazypmu does not. */
static const char *const builtin_events[] = {
	"topdown-@(total-slots|slots-issued|slots-retired|fetch-bubbles|recovery-bubbles)",
	"@(tx|el)-@(start|commit|abort|conflict|capacity|capacity-read|capacity-write)",
	"cycles-t", "cycles-ct", "mem-loads", "mem-loads-aux", "mem-stores", NULL
};

bool is_other_pmu(const char *name)
{
	char *path = format(PMU_DEVICES "/%s/type", name);
	bool found = matches_any(other_pmus, name) || exists(path);

	free(path);
	return found;
}

void pass_through(struct parser *parser, const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isgraph((unsigned char)*c))
			reject(parser, "perf takes only printable ASCII");
	parser->event->passed = true;
	snprintf(parser->name, sizeof(parser->name), "%s", name);
}

/* Adds the encoding of a named event, and notes whether this CPU can count that event at all. */
static void add_encoding(struct parser *parser, u64 config, u64 config1)
{
	struct lpmu_raw raw = { config, config1, .user = true, .kernel = true };
	struct event *event = parser->event;
	struct lpmu_spec spec = {};
	const char *why;

	if (parser->desc->family->encode(parser->desc, &raw, &spec, &why))
		event->missing = why;
	else if (parser->machine->smt && spec.flags & LPMU_SPEC_NO_SMT)
		event->missing = NOT_WITH_SMT;
	event->raw.config |= config;
	event->raw.config1 |= config1;
}

static void lack_event(struct parser *parser)
{
	parser->event->missing = format("%s has no such event", parser->desc->name);
}

static bool use_generic(struct parser *parser, const char *name)
{
	const struct generic *generic = generic_find(name);
	struct lpmu_raw raw = {};

	if (!generic)
		return false;
	parser->generic = generic;
	if (generic->type == PERF_TYPE_SOFTWARE) {
		parser->event->software = true;
		snprintf(parser->name, sizeof(parser->name), "%s", generic->name);
	} else if (parser->desc->family->map(parser->desc, generic->type, generic->config, &raw)) {
		lack_event(parser);
	} else {
		add_encoding(parser, raw.config, raw.config1);
	}
	return true;
}

bool is_raw_code(const char *name)
{
	return matches("r?(0x)+([0-9a-f])", name);
}

/* Returns the generic name for Intel's name of a fixed counter's event, or an empty string. */
static const char *fixed_event(const char *name)
{
	if (matches("inst_retired.any", name))
		return "instructions";
	if (matches("cpu_clk_unhalted.@(thread|core)", name))
		return "cycles";
	return matches("cpu_clk_unhalted.ref_tsc", name) ? "ref-cycles" : "";
}

/*
 * In "event.umask:c=1", the name is perf's and the option is libpfm4's. Where the two encode that
 * name differently, this gives perf's bits to libpfm4's encoding of the whole, which is in @raw.
 */
static void prefer_perf(const struct machine *machine, const char *text, struct lpmu_raw *raw)
{
	char *name = format("%.*s", (int)strcspn(text, ":"), text);
	struct lpmu_raw perf = {}, libpfm4 = {};

	if (strchr(name, '.') && perf_name_find(machine, name, &perf) == PERF_NAME_CORE &&
	    !vendor_encode(machine, name, &libpfm4)) {
		u64 differ = perf.config ^ libpfm4.config;

		raw->config = (raw->config & ~differ) | (perf.config & differ);
		if (raw->config1 == libpfm4.config1)
			raw->config1 = perf.config1;
	}
	free(name);
}

static void label_as(struct parser *parser, const char *name)
{
	if (*parser->label)
		return;
	set_label(parser, name);
	make_lower(parser->label);
}

const char *use_vendor_name(struct parser *parser, const char *name)
{
	struct lpmu_raw raw = {};
	const char *why = vendor_encode(parser->machine, name, &raw);

	if (perf_name_find(parser->machine, name, &raw) == PERF_NAME_CORE) {
		/* The name that libpfm4 lacks may be a generic event's, which reads better. */
		if (why)
			parser->generic = generic_find(fixed_event(name));
		add_encoding(parser, raw.config, raw.config1);
	} else if (!why) {
		prefer_perf(parser->machine, name, &raw);
		add_encoding(parser, raw.config, raw.config1);
		if (raw.user != raw.kernel)
			add_modes(parser, raw.user ? "u" : "k");
	} else if (!parser->desc->fixed_pmds || !use_generic(parser, fixed_event(name))) {
		return why;
	}
	label_as(parser, name);
	return NULL;
}

static void use_slots(struct parser *parser)
{
	if (parser->desc->fixed_pmds)
		add_encoding(parser, SLOTS_CONFIG, 0);
	else
		lack_event(parser);
	label_as(parser, "slots");
}

static bool in_tracefs(const char *tracepoint)
{
	char *path = format(TRACEPOINTS "/%s/id", tracepoint);
	bool found;

	*strchr(path, ':') = '/';
	found = exists(path);
	free(path);
	return found;
}

/*
 * A tracepoint cannot be checked if it has a wildcard, or is for another machine, or if tracefs is
 * closed to this user. It is then believed, unless it looks like a mistyped name of libpfm4's.
 */
static bool believe_tracepoint(const struct machine *machine, const char *name)
{
	char *system = format("%.*s", (int)strcspn(name, ":"), name);
	bool vendors = (isupper(*system) && strchr(system, '_')) || perf_has_stem(system) ||
		       vendor_has_event(machine, system);

	free(system);
	return !vendors && (machine->model || strpbrk(name, "*?") ||
			    !exists(TRACEPOINTS "/header_page"));
}

static bool use_tracepoint(struct parser *parser, const char *name)
{
	char lower[MAX_NAME];

	if (!matches("+([a-z0-9_*?-]):+([a-z0-9_*?])", name))
		return false;
	snprintf(lower, sizeof(lower), "%s", name);
	make_lower(lower);
	/* A few tracepoints have capitals, but not at the start. */
	if (in_tracefs(lower) || isupper(*name))
		snprintf(parser->name, sizeof(parser->name), "%s", lower);
	else
		snprintf(parser->name, sizeof(parser->name), "%s", name);
	parser->event->software = in_tracefs(parser->name) ||
				  believe_tracepoint(parser->machine, name);
	return parser->event->software;
}

const char *try_name(struct parser *parser, const char *name)
{
	const char *why;

	if (use_generic(parser, name))
		return NULL;
	if (is_raw_code(name)) {
		parser->event->raw.config |= parse_number(parser, name + 1, 16);
		return NULL;
	}
	why = use_vendor_name(parser, name);
	if (!why)
		return NULL;

	if (matches("@(slots|topdown.slots)", name)) {
		use_slots(parser);
	} else if (matches(TOPDOWN_METRICS, name)) {
		parser->event->missing = "a topdown metric takes no counter; add it to a group that slots leads";
	} else if (matches_any(builtin_events, name)) {
		parser->event->missing = "only the built-in driver has this event";
	} else if (matches_any(other_events, name) ||
		   perf_name_find(parser->machine, name, &(struct lpmu_raw) {}) == PERF_NAME_UNCORE) {
		pass_through(parser, name);
		make_lower(parser->name);
	} else if (!use_tracepoint(parser, name)) {
		return why;
	}
	return NULL;
}

void use_name(struct parser *parser, const char *name)
{
	const char *why = try_name(parser, name);
	struct suggestion suggestion = { name };
	json_object *names;

	if (!why)
		return;
	names = known_names(parser->machine);
	for (size_t i = 0; i < json_object_array_length(names); i++)
		suggest(&suggestion, json_object_get_string(json_object_array_get_idx(names, i)));
	json_object_put(names);
	for (int i = 0; parser->desc->format[i].name && strchr(parser->event->text, '/'); i++)
		suggest(&suggestion, parser->desc->format[i].name);
	reject(parser, "unknown on %s (%s)%s", parser->machine->model ?: parser->desc->name, why,
	       !*suggestion.best && *parser->event->origin ? "; a comment starts with #" :
	       suggestion_text(&suggestion));
}

json_object *known_names(const struct machine *machine)
{
	/* The keys of an object keep their order, and no key is there twice. */
	json_object *set = json_object_new_object(), *names = json_object_new_array();
	struct json_object_iter member;

	generic_names(&machine->core[0].desc, set);
	perf_names(machine, set);
	vendor_names(machine, set);
	json_object_object_foreachC(set, member)
		put_text(names, NULL, member.key);
	json_object_put(set);
	return names;
}
