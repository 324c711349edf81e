// SPDX-License-Identifier: GPL-2.0
/* Saying why an event is refused, which an errno alone often cannot. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/printk.h>
#include <linux/ratelimit.h>

#include "perf/refuse.h"
#include "pmu_trace.h"

int lpmu_refuse_quietly(struct perf_event *event, int err, const char *why)
{
	trace_lazypmu_refuse(event->id, event->attr.config, err, why);
	return err;
}

int lpmu_refuse(struct perf_event *event, int err, const char *why)
{
	pr_notice_ratelimited("event %#llx refused (%pe): %s\n",
			      event->attr.config, ERR_PTR(err), why);
	return lpmu_refuse_quietly(event, err, why);
}
