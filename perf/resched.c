// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for making perf take our events off a CPU and add them anew.
 *
 * perf does that when a pinned CPU-wide event arrives. So we open such an event,
 * called the marker, which fits no counter, and close it again.
 *
 * This would be needless if perf_pmu_resched() were exported.
 */
#include <linux/cpumask.h>

#include "perf/resched.h"

void lpmu_marker_handler(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
}

int lpmu_resched(const struct pmu *pmu)
{
	struct perf_event_attr attr = {
		.type = pmu->type,
		.size = sizeof(attr),
		.pinned = 1,
	};
	unsigned int cpu;
	int err = 0;

	for_each_online_cpu(cpu) {
		struct perf_event *event;

		event = perf_event_create_kernel_counter(&attr, cpu, NULL, lpmu_marker_handler, NULL);
		/* ENODEV means that the CPU has gone offline meanwhile. */
		if (!IS_ERR(event))
			perf_event_release_kernel(event);
		else if (PTR_ERR(event) != -ENODEV)
			err = PTR_ERR(event);
	}
	return err;
}
