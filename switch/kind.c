// SPDX-License-Identifier: GPL-2.0
/* Which kind of PMD an event needs. */
#include "switch/kind.h"
#include "switch/paired.h"

static const struct lpmu_kind *counter_kind(const struct lpmu_spec *spec, bool sampling)
{
	if (spec->flags & LPMU_SPEC_PAIR)
		return sampling ? &lpmu_paired_sampling : &lpmu_paired_counting;
	return sampling ? &lpmu_sampling : &lpmu_counting;
}

int lpmu_event_encode(struct lpmu_event *ev, const struct lpmu_desc *desc,
		      const struct lpmu_kind *kind, const char **why)
{
	struct lpmu_spec spec = {};
	int err;

	err = desc->family->encode(desc, &ev->raw, &spec, why);
	if (err)
		return err;

	ev->spec = spec;
	ev->desc = desc;
	ev->kind = kind ?: counter_kind(&spec, ev->raw.sampling);
	ev->span = ev->kind->span;
	ev->flags = (ev->flags & ~LPMU_EV_KIND) | ev->kind->flags;
	ev->config = LPMU_NEW_CONFIG;
	ev->place = (struct lpmu_place){};
	ev->private = false;
	return 0;
}
