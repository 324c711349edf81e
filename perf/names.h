/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The format/ and events/ directories of a PMU in sysfs. They are filled in
 * before the PMU is registered, and do not change afterwards.
 */
#ifndef LAZYPMU_PERF_NAMES_H
#define LAZYPMU_PERF_NAMES_H

#include <linux/sysfs.h>

#include "pmu_desc.h"

/**
 * struct lpmu_names - a sysfs directory of constant strings
 * @group:	for perf to publish; the caller sets its name
 * @nr:		the number of files in it
 */
struct lpmu_names {
	struct attribute_group group;
	unsigned int nr;
};

/**
 * lpmu_names_add_formats() - add a file for each term of a PMU's raw encoding
 * @names:	format/
 * @desc:	the PMU
 *
 * Return: 0, or -ENOMEM, after which lpmu_names_free() is still due.
 */
int lpmu_names_add_formats(struct lpmu_names *names, const struct lpmu_desc *desc);

/**
 * lpmu_names_add_event() - add a file that spells out an event in terms
 * @names:	events/
 * @name:	the event's name
 * @desc:	the PMU
 * @raw:	the event
 *
 * Return: as for lpmu_names_add_formats().
 */
int lpmu_names_add_event(struct lpmu_names *names, const char *name,
			 const struct lpmu_desc *desc, const struct lpmu_raw *raw);

/**
 * lpmu_names_add_generic() - add the core PMU's generic and cache events
 * @formats:	format/
 * @events:	events/
 *
 * Return: as for lpmu_names_add_formats().
 */
int lpmu_names_add_generic(struct lpmu_names *formats, struct lpmu_names *events);

/**
 * lpmu_names_add_topdown() - add the slots and the topdown metrics, if there are any
 * @events:	events/
 * @desc:	the PMU
 *
 * Return: as for lpmu_names_add_formats().
 */
int lpmu_names_add_topdown(struct lpmu_names *events, const struct lpmu_desc *desc);

/**
 * lpmu_names_map() - find the generic event that a term of format/ stands for
 * @desc:	the PMU
 * @config2:	as in &struct perf_event_attr; each such term sets one bit
 * @raw:	gets the event's config and config1
 *
 * Return: 0, or an errno unless @config2 names one event that @desc has.
 */
int lpmu_names_map(const struct lpmu_desc *desc, u64 config2, struct lpmu_raw *raw);

/**
 * lpmu_names_free() - free a directory that is no longer published
 * @names: the directory
 */
void lpmu_names_free(struct lpmu_names *names);

#endif /* LAZYPMU_PERF_NAMES_H */
