// SPDX-License-Identifier: GPL-2.0
/*
 * Stand-ins for the built-in driver's PMUs.
 *
 * perf's tool has its vendor events and metrics for a PMU named "cpu", or "cpu_core" and
 * so on, and a plain "perf stat" asks for some of them. In sole mode those names are free.
 * A stand-in has the files that the tool reads, and no event ever stays on it.
 *
 * Those of a hybrid CPU have no file "cpus", and none is %PERF_TYPE_RAW. Otherwise a raw
 * or generic event would be for one type of core, and no longer follow its task.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include "host/probe.h"
#include "perf/names.h"
#include "perf/stand_in.h"
#include "perf/sysfs.h"
#include "x86/intel_defs.h"

#define MAX_STAND_INS	3

/**
 * struct stand_in - one such PMU
 * @pmu:	perf's side
 * @desc:	its type of core, while it is registered
 * @formats:	its format/
 * @events:	its events/
 * @groups:	all its directories
 */
struct stand_in {
	struct pmu pmu;
	const struct lpmu_desc *desc;
	struct lpmu_names formats;
	struct lpmu_names events;
	const struct attribute_group *groups[4];
};

static struct stand_in stand_ins[MAX_STAND_INS];
static int our_type;

/* perf then offers the event to the PMU of its new type. */
static int pass_on(struct perf_event *event)
{
	if (event->attr.type == event->pmu->type)
		event->attr.type = our_type;
	return -ENOENT;
}

const struct lpmu_desc *lpmu_stand_in_core(const struct perf_event *event)
{
	unsigned int type = (event->parent ?: event)->orig_type, i;

	/* Only a hybrid CPU's have such a type. Until one is registered, its type reads as 0. */
	for (i = 0; type >= PERF_TYPE_MAX && i < MAX_STAND_INS; i++) {
		if (stand_ins[i].pmu.type == type)
			return stand_ins[i].desc;
	}
	return NULL;
}

/* Where there are two types of Atom core, the older one is for low power. */
static const char * __init name_of(const struct lpmu_desc *desc)
{
	const struct lpmu_type *other;
	unsigned int i;

	if (!desc->core_type)
		return "cpu";
	if (desc->core_type >> 24 != LPMU_INTEL_ATOM)
		return "cpu_core";
	for (i = 0; (other = lpmu_type(i)); i++) {
		if (other->desc.core_type >> 24 == LPMU_INTEL_ATOM &&
		    other->desc.core_type > desc->core_type)
			return "cpu_lowpower";
	}
	return "cpu_atom";
}

static int __init add(struct stand_in *s, const struct lpmu_desc *desc)
{
	int err;

	s->formats.group.name = "format";
	s->events.group.name = "events";
	err = lpmu_names_add_formats(&s->formats, desc) ?: lpmu_names_add_topdown(&s->events, desc);
	if (err)
		return err;

	s->groups[0] = &lpmu_caps_group;
	s->groups[1] = &s->formats.group;
	s->groups[2] = s->events.nr ? &s->events.group : NULL;
	s->pmu.attr_groups = s->groups;
	s->pmu.module = THIS_MODULE;
	s->pmu.task_ctx_nr = perf_hw_context;
	s->pmu.event_init = pass_on;
	s->desc = desc;
	err = perf_pmu_register(&s->pmu, name_of(desc), desc->core_type ? -1 : PERF_TYPE_RAW);
	if (err)
		s->desc = NULL;
	return err;
}

void __init lpmu_stand_ins_init(const struct pmu *pmu)
{
	const struct lpmu_type *type;
	unsigned int i;
	int err = 0;

	our_type = pmu->type;
	for (i = 0; !err && i < MAX_STAND_INS && (type = lpmu_type(i)); i++) {
		if (!i || type->desc.core_type)
			err = add(&stand_ins[i], &type->desc);
	}
	if (err)
		pr_err("perf's vendor events are not available: %pe\n", ERR_PTR(err));
}

void lpmu_stand_ins_exit(void)
{
	unsigned int i;

	for (i = 0; i < MAX_STAND_INS; i++) {
		if (stand_ins[i].desc)
			lpmu_pmu_unregister(&stand_ins[i].pmu);
		lpmu_names_free(&stand_ins[i].events);
		lpmu_names_free(&stand_ins[i].formats);
	}
}
