// SPDX-License-Identifier: GPL-2.0
/* Making perf take our events off a CPU and add them anew. */
#include "host/unit.h"
#include "perf/resched.h"

static void resched_marker(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
}

bool lpmu_is_resched_marker(const struct perf_event *event)
{
	return event->overflow_handler == resched_marker;
}

/*
 * perf reschedules a PMU's events when a pinned CPU-wide one arrives, and has
 * no export that asks for just that. So open one that fits no counter.
 */
int lpmu_resched_cpu(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = lpmu_core_unit->pmu.type,
		.size = sizeof(attr),
		.pinned = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, resched_marker, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	return perf_event_release_kernel(event);
}
