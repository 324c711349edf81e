// SPDX-License-Identifier: GPL-2.0
/*
 * perf has a list of events for each CPU model, and on a hybrid CPU for each type of core. The
 * generated string "table" holds all the lists, as words with a blank before each:
 *
 *   @LIST,LIST...          The events up to the next '@' are in each of these lists.
 *   NAME=CONFIG[,CONFIG1]  A core event and its encoding, in hexadecimal.
 *   NAME=                  An event of another PMU.
 *
 * A NAME that starts with a dot replaces the last part of the name before it. So "a.b=1 .c=2"
 * defines a.b and a.c.
 */
#include <cpuid.h>
#include <linux/array_size.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpus.h"
#include "perf_names.h"
#include "suggest.h"

/* Cascade Lake has the model number of Skylake's servers, and starts at this stepping. */
#define CASCADE_LAKE_STEPPING	5
/* Arrow Lake H has two types of Atom core. This is the one that perf calls "lowpower". */
#define LOW_POWER_CORE_TYPE	0x20000002

/**
 * struct cpu_list - which list a CPU has
 * @pattern: a regular expression for what identify() returns, with or without the stepping
 * @list: the list's name
 */
struct cpu_list {
	const char *pattern, *list;
};

#include "perf_names.inc"

/* Returns "VENDOR-FAMILY-MODEL-STEPPING", as perf writes it, in a new string. */
static char *identify(const struct machine *machine)
{
	const struct named_cpu *cpu = named_cpus;
	u32 vendor[3], signature, unused, family;

	if (machine->model) {
		while (!named_cpu_is(cpu, machine->model))
			cpu++;
		return format("%s-%u-%X-%X", cpu->vendor, cpu->family, cpu->model,
			      strcmp(cpu->name, "cascadelake") ? 0 : CASCADE_LAKE_STEPPING);
	}
	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	return format("%.12s-%u-%X-%X", (char *)vendor, family,
		      (signature >> 12 & 0xf0) | (signature >> 4 & 0xf), signature & 0xf);
}

/* Returns the name of the CPU's list, which is empty if perf has none. */
static const char *find_list(const struct machine *machine)
{
	char *identity = identify(machine);
	const char *list = "";

	for (int i = 0; i < ARRAY_SIZE(cpu_lists) && !*list; i++) {
		char *whole = format("^(%s)(-.)?$", cpu_lists[i].pattern);
		regex_t regex;

		if (regcomp(&regex, whole, REG_EXTENDED | REG_NOSUB))
			die(EXIT_CANNOT, "cannot compile the pattern %s", whole);
		if (!regexec(&regex, identity, 0, NULL, 0))
			list = cpu_lists[i].list;
		regfree(&regex);
		free(whole);
	}
	free(identity);
	return list;
}

const char *perf_core_type(const struct machine *machine)
{
	const struct core *core = machine->core;

	if (core->desc.core_type == LOW_POWER_CORE_TYPE && !strcmp(find_list(machine), "arrowlake"))
		return "lowpower";
	/* With its Atom cores switched off, a hybrid CPU may show no type. */
	return core_kind(core) ?: "core";
}

static bool names_either(char *lists, const char *one, const char *other)
{
	for (const char *list; (list = strsep(&lists, ","));)
		if (!strcmp(list, one) || !strcmp(list, other))
			return true;
	return false;
}

static json_object *read_table(const char *list, const char *typed_list)
{
	json_object *codes = allocated(json_object_new_object());
	char *words = format("%s", table + 1), *rest = words;
	char name[MAX_NAME] = "";
	bool wanted = false;

	for (char *word; (word = strsep(&rest, " "));) {
		if (*word == '@') {
			wanted = names_either(word + 1, list, typed_list);
		} else if (wanted) {
			char *end = *word == '.' ? strrchr(name, '.') : name;

			snprintf(end, name + sizeof(name) - end, "%s", strsep(&word, "="));
			put_text(codes, name, word);
		}
	}
	free(words);
	return codes;
}

/* Returns the CPU's events, as an object from each name to the text after its '='. */
static json_object *codes_of(const struct machine *machine)
{
	static json_object *codes;

	if (!codes) {
		const char *list = find_list(machine);
		char *typed_list = format("%s:%s", list, perf_core_type(machine));

		codes = read_table(list, typed_list);
		free(typed_list);
	}
	return codes;
}

enum perf_name perf_name_find(const struct machine *machine, const char *name,
			      struct lpmu_raw *raw)
{
	char lower[MAX_NAME], *end;
	const char *code;

	/* There are too many of these to list. */
	if (!strncasecmp(name, "unc_", strlen("unc_")) && !strchr(name, ':'))
		return PERF_NAME_UNCORE;

	snprintf(lower, sizeof(lower), "%s", name);
	make_lower(lower);
	code = json_object_get_string(json_object_object_get(codes_of(machine), lower));
	if (!code)
		return PERF_NAME_UNKNOWN;
	if (!*code)
		return PERF_NAME_UNCORE;
	raw->config = strtoull(code, &end, 16);
	raw->config1 = *end ? strtoull(end + 1, NULL, 16) : 0;
	return PERF_NAME_CORE;
}

void perf_names(const struct machine *machine, json_object *names)
{
	struct json_object_iter event;

	json_object_object_foreachC(codes_of(machine), event) {
		if (*json_object_get_string(event.val))
			put(names, event.key, NULL);
	}
}

bool perf_has_stem(const char *stem)
{
	char *dotted = format(" %s.", stem), *whole = format(" %s=", stem);
	bool found = strcasestr(table, dotted) || strcasestr(table, whole);

	free(dotted);
	free(whole);
	return found;
}
