// SPDX-License-Identifier: GPL-2.0
/* Which kind of PMD an event needs. */
#include "switch/kind.h"
#include "switch/paired.h"
#include "switch/precise.h"

static const struct lpmu_kind *counter_kind(const struct lpmu_spec *spec, bool sampling)
{
	if (spec->flags & LPMU_SPEC_PAIR)
		return sampling ? &lpmu_paired_sampling : &lpmu_paired_counting;
	if (spec->flags & LPMU_SPEC_PRECISE)
		return &lpmu_precise;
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

	if (!ev->raw.kernel && !(spec.flags & LPMU_SPEC_PRIVILEGED)) {
		spec.flags |= LPMU_SPEC_USER;
		if (desc->host_only && ev->raw.exclude_guest && !ev->raw.exclude_host)
			spec.flags |= LPMU_SPEC_HOST_USER;
	}

	ev->spec = spec;
	ev->desc = desc;
	ev->kind = kind ?: counter_kind(&spec, ev->raw.sampling);
	ev->span = spec.flags & LPMU_SPEC_METRIC ? 0 : ev->kind->span;
	ev->flags = (ev->flags & ~LPMU_EV_KIND) | ev->kind->flags;
	if (spec.flags & (LPMU_SPEC_BRANCHES | LPMU_SPEC_PRECISE | LPMU_SPEC_METRIC | LPMU_SPEC_NO_HOST))
		ev->flags |= LPMU_EV_FACILITY;
	ev->config = LPMU_NEW_CONFIG;
	ev->place = (struct lpmu_place){};
	ev->private = false;
	return 0;
}
