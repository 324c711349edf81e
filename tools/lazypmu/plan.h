/* SPDX-License-Identifier: GPL-2.0 */
/* What lazypmu plan works out, and its report. */
#ifndef LAZYPMU_PLAN_H
#define LAZYPMU_PLAN_H

#include "fit.h"

/**
 * struct plan - a list of events, and how to count it
 * @machine: the PMU
 * @cpu: the CPU to count on, or %ANY_CPU to follow a task
 * @workload: the words of the command that perf stat should run, ending with NULL
 * @list: the events that go into lazypmu's groups
 * @passed: the events of other PMUs, which go to perf outside those groups
 * @missing: the events that this CPU cannot count, which are left out
 * @conflict: events that do not fit together; empty if all do
 * @smallest: the search has shown that no conflict has fewer events
 * @split: the division of @list into groups that fit
 */
struct plan {
	struct machine machine;
	int cpu;
	char *const *workload;
	struct event_list list, passed, missing;
	struct set conflict;
	bool smallest;
	struct split split;
};

/** perf_command() - a new string with the perf stat command for @plan, as one line for a shell */
char *perf_command(const struct plan *plan);

/** plan_report() - print @plan, as text or as JSON */
void plan_report(const struct plan *plan);

#endif
