// SPDX-License-Identifier: GPL-2.0
/*
 * Checking, when an event is opened, that its group could ever be counted. The
 * scheduler is asked to place all the members on a PMU that is otherwise empty.
 */
#include <linux/slab.h>

#include "perf/group.h"
#include "perf/refuse.h"

struct group_trial {
	const struct lpmu_desc *desc;
	unsigned int n;
	struct lpmu_request req[LPMU_MAX_PMDS];
	struct lpmu_spec spec[LPMU_MAX_PMDS];
};

static const char group_too_big[] = "its group can never fit the counters";

/* A member is encoded anew, since its own spec changes if it moves to another type of core. */
static int trial_add(struct group_trial *t, const struct lpmu_event *ev, const char **why)
{
	struct lpmu_request *req = &t->req[t->n];

	if ((ev->spec.flags & LPMU_SPEC_METRIC) || (ev->bound && ev->desc != t->desc))
		return 0;
	if (t->n == LPMU_MAX_PMDS) {
		*why = group_too_big;
		return -EINVAL;
	}
	req->spec = &t->spec[t->n];
	req->now.pmd = LPMU_NONE;
	return t->desc->family->encode(t->desc, &ev->raw, &t->spec[t->n++], why);
}

/* Some events work only under a certain leader. Returns the reason for a refusal. */
static const char *check_leader(const struct lpmu_event *ev)
{
	const struct perf_event *event = ev->event->group_leader;
	const struct lpmu_event *leader = event->pmu == ev->event->pmu ? event->pmu_private : NULL;

	if (ev->spec.helper && !(leader && (u16)leader->raw.config == ev->spec.helper))
		return "for data sources on this CPU, event=0x03,umask=0x82 must lead the group";
	if (!(ev->spec.flags & LPMU_SPEC_METRIC))
		return NULL;
	if (!leader || !(leader->spec.flags & LPMU_SPEC_SLOTS))
		return "a topdown metric needs slots, which must not sample, as its group's leader";
	if (leader->raw.user != ev->raw.user || leader->raw.kernel != ev->raw.kernel)
		return "a topdown metric counts in the modes that its slots do";
	return NULL;
}

static int trial_add_member(struct group_trial *t, struct perf_event *member,
			    const struct lpmu_event *ev, const char **why)
{
	if (member->pmu == ev->event->pmu) {
		const struct lpmu_event *other = member->pmu_private;

		if (!(ev->spec.flags & other->spec.flags & LPMU_SPEC_BRANCHES) ||
		    ev->spec.branch_filter == other->spec.branch_filter)
			return trial_add(t, other, why);
		*why = "the members of a group must filter their branches alike";
		return -EINVAL;
	}
	if (is_software_event(member))
		return 0;
	*why = "a group cannot have events of two hardware PMUs";
	return -EINVAL;
}

/* perf has locked the leader's context, and not yet linked the new event in. */
static int trial_add_group(struct group_trial *t, struct lpmu_event *ev, const char **why)
{
	struct perf_event *leader = ev->event->group_leader, *sibling;
	int err = 0;

	*why = check_leader(ev);
	if (*why)
		return -EINVAL;
	if (ev->desc == t->desc && ev->span)
		t->req[t->n++] = (struct lpmu_request){ .spec = &ev->spec, .now.pmd = LPMU_NONE };
	else
		err = trial_add(t, ev, why);
	if (err || leader == ev->event)
		return err;

	err = trial_add_member(t, leader, ev, why);
	if (err)
		return err;
	for_each_sibling_event(sibling, leader) {
		err = trial_add_member(t, sibling, ev, why);
		if (err)
			return err;
	}
	return 0;
}

int lpmu_group_check(struct lpmu_event *ev, const struct lpmu_desc *desc, u32 allowed)
{
	const struct lpmu_sched_view view = { .desc = desc, .allowed = allowed };
	struct group_trial *t;
	const char *why;
	int err;

	t = kzalloc(sizeof(*t), GFP_KERNEL);
	if (!t)
		return -ENOMEM;

	t->desc = desc;
	err = trial_add_group(t, ev, &why);
	if (!err && lpmu_schedule(&view, t->req, t->n)) {
		why = t->n > 1 ? group_too_big : "no usable counter can count it";
		err = -EINVAL;
	}
	kfree(t);
	return err ? lpmu_refuse(ev->event, err, why) : 0;
}
