/* SPDX-License-Identifier: GPL-2.0 */
/* A type of core, as host/probe.c finds it and host/verify.c tries it out. */
#ifndef LAZYPMU_HOST_CORE_TYPE_H
#define LAZYPMU_HOST_CORE_TYPE_H

#include "pmu_desc.h"

/**
 * struct lpmu_type - a type of core. It lives until the module is unloaded.
 * @desc:	its PMU; the probe takes out the optional registers that do not work
 * @firmware:	the counters that firmware uses on at least one such core
 * @dead:	the counters that fail to count on at least one such core
 * @probed:	@firmware, @dead and @broken are known
 * @broken:	why the PMU must not be touched at all, or empty
 */
struct lpmu_type {
	struct lpmu_desc desc;
	u32 firmware;
	u32 dead;
	bool probed;
	char broken[80];
};

/* The counters that events can use on a type of core. */
static inline u32 lpmu_working_pmds(const struct lpmu_type *type)
{
	return type->desc.pmd_mask & ~(type->firmware | type->dead);
}

#endif /* LAZYPMU_HOST_CORE_TYPE_H */
