/* SPDX-License-Identifier: GPL-2.0 */
/* The names that perf has for the vendors' events. A process can look them up for one CPU only. */
#ifndef LAZYPMU_PERF_NAMES_H
#define LAZYPMU_PERF_NAMES_H

#include "cli.h"
#include "machine.h"

enum perf_name {
	PERF_NAME_UNKNOWN,
	PERF_NAME_CORE,		/* the core's counters count it */
	PERF_NAME_UNCORE,	/* another PMU does, such as the memory controller's */
};

/**
 * perf_name_find() - look up a name such as "br_inst_retired.near_call", in any letter case
 * @machine: the names are those of its first type of core
 * @name: the name
 * @raw: gets config and config1, for a core event
 *
 * Return: what kind of event it is.
 */
enum perf_name perf_name_find(const struct machine *machine, const char *name,
			      struct lpmu_raw *raw);

/** perf_names() - add the names of the core events of @machine as keys to the object @names */
void perf_names(const struct machine *machine, json_object *names);

/** perf_core_type() - "core", "atom" or "lowpower": perf's word for the first type of core */
const char *perf_core_type(const struct machine *machine);

/** perf_has_stem() - whether any CPU has an event that is named @stem, or @stem.SOMETHING */
bool perf_has_stem(const char *stem);

#endif
