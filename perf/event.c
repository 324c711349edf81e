// SPDX-License-Identifier: GPL-2.0
/*
 * Opening an event: what it asks for, and whether it can ever be counted.
 * Everything here may sleep.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/capability.h>
#include <linux/log2.h>
#include <linux/ratelimit.h>
#include <linux/slab.h>

#include "host/orphan.h"
#include "host/owner.h"
#include "host/unit.h"
#include "perf/event.h"
#include "perf/sample.h"
#include "pmu_ctxsw.h"
#include "pmu_trace.h"

/* For refusals whose errno is reason enough, or that perf probes for. */
static int refuse_quietly(struct perf_event *event, int err, const char *why)
{
	trace_lazypmu_refuse(event->id, event->attr.config, err, why);
	return err;
}

int lpmu_refuse(struct perf_event *event, int err, const char *why)
{
	pr_notice_ratelimited("event %#llx refused (%pe): %s\n",
			      event->attr.config, ERR_PTR(err), why);
	return refuse_quietly(event, err, why);
}

struct lpmu_event *lpmu_event_alloc(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct lpmu_event *ev;

	if (attr->precise_ip)
		return ERR_PTR(refuse_quietly(event, -EOPNOTSUPP, "no precise sampling"));
	if (has_branch_stack(event) || needs_branch_stack(event))
		return ERR_PTR(refuse_quietly(event, -EOPNOTSUPP, "no branch stacks"));

	ev = kzalloc(sizeof(*ev), GFP_KERNEL);
	if (!ev)
		return ERR_PTR(-ENOMEM);

	ev->event = event;
	/* Unlike any hw.period_left that perf sets, so the first start begins a period. */
	ev->left = -1;
	ev->raw = (struct lpmu_raw){
		.config = attr->config,
		.config1 = attr->config1,
		.user = !attr->exclude_user,
		.kernel = !attr->exclude_kernel,
		.exclude_host = attr->exclude_host,
		.exclude_guest = attr->exclude_guest,
		.sampling = is_sampling_event(event),
	};
	if (ev->raw.sampling)
		ev->flags |= LPMU_EV_SAMPLING;
	return ev;
}

struct group_trial {
	const struct lpmu_desc *desc;
	unsigned int n;
	struct lpmu_request req[LPMU_MAX_PMDS];
	struct lpmu_spec spec[LPMU_MAX_PMDS];
};

static const char group_too_big[] = "its group can never fit the counters";

/* A member's own spec may be for another type of core, and in use. */
static int trial_add(struct group_trial *t, const struct lpmu_event *ev, const char **why)
{
	struct lpmu_request *req = &t->req[t->n];

	if (t->n == LPMU_MAX_PMDS) {
		*why = group_too_big;
		return -EINVAL;
	}
	req->spec = &t->spec[t->n];
	req->now.pmd = LPMU_NONE;
	return t->desc->family->encode(t->desc, &ev->raw, &t->spec[t->n++], why);
}

static int trial_add_member(struct group_trial *t, struct perf_event *member,
			    const struct pmu *pmu, const char **why)
{
	if (member->pmu == pmu)
		return trial_add(t, member->pmu_private, why);
	if (is_software_event(member))
		return 0;
	*why = "a group cannot have events of two hardware PMUs";
	return -EINVAL;
}

/* perf has locked the leader's context, and not yet linked the new event in. */
static int trial_add_group(struct group_trial *t, struct lpmu_event *ev, const char **why)
{
	struct perf_event *leader = ev->event->group_leader, *sibling;
	const struct pmu *pmu = ev->event->pmu;
	int err;

	err = trial_add(t, ev, why);
	if (err || leader == ev->event)
		return err;

	err = trial_add_member(t, leader, pmu, why);
	if (err)
		return err;
	for_each_sibling_event(sibling, leader) {
		err = trial_add_member(t, sibling, pmu, why);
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

static bool is_generic(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
}

static bool is_ours(const struct perf_event *event)
{
	if (event->attr.type == event->pmu->type)
		return true;
	if (event->attr.type == PERF_TYPE_RAW)
		return lpmu_sole;
	/*
	 * perf also offers us each generic event that the built-in driver has
	 * turned down, leaving its mark in hw.idx. Taking one would change what
	 * a plain "perf stat" does.
	 */
	if (!is_generic(event) || event->hw.idx == -1)
		return false;
	/*
	 * On a hybrid CPU, one that is on its way to the second type of core has
	 * no mark, and looks just like one that names us.
	 */
	return lpmu_sole || lpmu_assume_idle || event->parent || event->cpu < 0 ||
	       !boot_cpu_has(X86_FEATURE_HYBRID_CPU);
}

/* Turns an event that is given by name into the raw encoding. */
static int map_event(struct lpmu_event *ev, const struct lpmu_desc *desc)
{
	struct perf_event *event = ev->event;
	const struct perf_event_attr *attr = &event->attr;
	struct lpmu_raw named = {};

	if (is_generic(event)) {
		if (desc->family->map(desc, attr->type, attr->config, &ev->raw))
			return refuse_quietly(event, -ENOENT, "no such generic event here");
		return 0;
	}
	if (!attr->config2)
		return 0;

	/* See lpmu_names_add_generic(). */
	if (!is_power_of_2(attr->config2) ||
	    desc->family->map(desc, PERF_TYPE_HARDWARE, __ffs(attr->config2), &named))
		return lpmu_refuse(event, -EINVAL, "config2 must name one event of this CPU");
	ev->raw.config |= named.config;
	ev->raw.config1 |= named.config1;
	return 0;
}

static int encode_event(struct lpmu_event *ev, const struct lpmu_desc *desc)
{
	struct perf_event *event = ev->event;
	const char *why;
	int err;

	err = map_event(ev, desc);
	if (err)
		return err;
	err = lpmu_event_encode(ev, desc, &why);
	if (err)
		return lpmu_refuse(event, err, why);

	if (event->cpu < 0 && lpmu_type(1) && !(ev->spec.flags & LPMU_SPEC_PORTABLE))
		return lpmu_refuse(event, -EINVAL,
				   "only architectural events can follow a task between core types; name a CPU");
	if ((ev->spec.flags & LPMU_SPEC_PRIVILEGED) && !event->parent && !perfmon_capable())
		return refuse_quietly(event, -EACCES, "it would count the sibling thread too");
	if (ev->raw.sampling && !event->attr.freq &&
	    event->attr.sample_period < ev->spec.min_period)
		return lpmu_refuse(event, -EINVAL, "the period is below this CPU's minimum for it");
	return 0;
}

/* The group must fit wherever the event can run. */
static int check_fit(struct lpmu_event *ev)
{
	const struct lpmu_type *type;
	unsigned int i;
	int err;

	for (i = 0; (type = lpmu_type(i)); i++) {
		if (ev->event->cpu >= 0 && &type->desc != ev->desc)
			continue;
		err = lpmu_group_check(ev, &type->desc, lpmu_allowed_pmds(type));
		if (err)
			return err;
	}
	return 0;
}

static void free_event(struct lpmu_event *ev)
{
	if (ev->smt_off)
		lpmu_smt_off_put();
	lpmu_owner_put();
	kfree(ev);
}

static void lpmu_event_destroy(struct perf_event *event)
{
	free_event(event->pmu_private);
	lpmu_pin_put();
}

static void resched_marker(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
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

static int claim_hardware(struct lpmu_event *ev)
{
	struct perf_event *event = ev->event;
	int err;

	if (ev->spec.flags & LPMU_SPEC_NO_SMT) {
		ev->smt_off = lpmu_smt_off_get();
		if (!ev->smt_off)
			return lpmu_refuse(event, -EOPNOTSUPP,
					   "this CPU cannot count it while SMT is on");
	}

	err = lpmu_owner_get();
	if (!err)
		return 0;
	if (ev->smt_off)
		lpmu_smt_off_put();
	if (err != -EBUSY)
		return lpmu_refuse(event, err, "the counters cannot be taken over");
	pr_notice_ratelimited(LPMU_BUSY_ADVICE);
	return refuse_quietly(event, err, "the built-in driver is using the counters");
}

int lpmu_event_init(struct perf_event *event)
{
	bool marker = event->overflow_handler == resched_marker;
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;
	struct lpmu_event *ev;
	int err;

	if (!is_ours(event))
		return -ENOENT;
	if (event->cpu >= 0) {
		desc = READ_ONCE(per_cpu(lpmu_core_cpu, event->cpu).regs.desc);
		if (!desc)
			return lpmu_refuse(event, -ENODEV, "its CPU is offline or has no PMU");
	}

	ev = lpmu_event_alloc(event);
	if (IS_ERR(ev))
		return PTR_ERR(ev);
	if (ev->raw.kernel)
		ev->flags |= LPMU_EV_KERNEL;

	if (marker) {
		ev->desc = desc;
		ev->config = LPMU_NEW_CONFIG;
		err = 0;
	} else {
		err = encode_event(ev, desc);
	}
	if (!err)
		err = claim_hardware(ev);
	if (err) {
		kfree(ev);
		return err;
	}

	/* Which counters work is known only once they have been ours. */
	event->pmu_private = ev;
	err = marker ? 0 : check_fit(ev);
	if (err) {
		free_event(ev);
		return err;
	}

	if (ev->raw.exclude_guest && (desc->flags & LPMU_DESC_COUNTS_GUESTS))
		pr_info_once("exclude_guest has no effect on this CPU: time in KVM guests is counted\n");
	lpmu_sample_init(ev);
	/* The built-in driver may have tried the event first. */
	event->hw.flags = 0;
	lpmu_pin_get();
	event->destroy = lpmu_event_destroy;
	return 0;
}
