// SPDX-License-Identifier: GPL-2.0
/*
 * Events that name lazypmu. Either driver must be able to run each event, so in drop-in
 * mode our PMU keeps none: it rewrites the event, and the built-in driver opens that.
 */
#include "dropin/alias.h"
#include "dropin/builtin.h"
#include "perf/event.h"

/*
 * The built-in driver takes a generic event as it is. But on a hybrid CPU, a task's would
 * go to whichever type of core perf asks first. One with an hw.idx of -1 does not name
 * us: the built-in driver has turned it down already.
 */
static bool needs_rewriting(const struct perf_event *event)
{
	if (!lpmu_is_generic(event))
		return event->attr.type == event->pmu->type;
	return lpmu_builtin_pmus[1] && event->cpu < 0 && event->hw.idx != -1;
}

int lpmu_alias_event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	struct lpmu_raw raw = { .config = attr->config, .config1 = attr->config1 };
	struct pmu *pmu = lpmu_builtin_of(event->cpu);
	const struct lpmu_desc *desc;
	int err;

	if (!needs_rewriting(event))
		return -ENOENT;
	desc = lpmu_builtin_desc(pmu);
	err = desc ? lpmu_event_map(event, desc, &raw) : -ENODEV;
	if (err)
		return err;

	attr->type = pmu->type;
	attr->config = raw.config;
	attr->config1 = raw.config1;
	attr->config2 = 0;
	return -ENOENT;
}
