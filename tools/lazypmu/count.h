/* SPDX-License-Identifier: GPL-2.0 */
/* The counts that lazypmu count takes, and the file that keeps them as a baseline. */
#ifndef LAZYPMU_COUNT_H
#define LAZYPMU_COUNT_H

#include "events.h"

/** count_run() - run @command and fill in a count for each event of @list, or die */
void count_run(struct event_list *list, char **command, u64 *counts);

/** baseline_new() - the report of @command's @counts on this machine, which is also the file */
json_object *baseline_new(const struct event_list *list, char **command, const u64 *counts);

/** baseline_read() - the array of counts in @path; dies unless it is a baseline of this PMU */
json_object *baseline_read(const char *path);

/** baseline_count() - the count of @event in the array @counts, which came from @path; or die */
u64 baseline_count(json_object *counts, const char *event, const char *path);

/** baseline_write() - replace @path with @report, or die and leave it as it was */
void baseline_write(const char *path, json_object *report);

#endif
