// SPDX-License-Identifier: GPL-2.0
/*
 * lazypmu_bm: Branch Monitoring as a second PMU.
 *
 * No other driver knows its registers, so they are ours for as long as the module
 * is loaded. bm_state.c saves and restores them.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/slab.h>

#include "host/orphan.h"
#include "host/probe.h"
#include "perf/bm.h"
#include "perf/bm_state.h"
#include "perf/event.h"
#include "perf/group.h"
#include "perf/names.h"
#include "perf/refuse.h"
#include "perf/sample.h"
#include "switch/kind.h"
#include "x86/bm.h"

DEFINE_PER_CPU(struct lpmu_cpu, lpmu_bm_cpu);

static struct lpmu_desc bm_desc;
static struct lpmu_unit *bm_unit;

static void bm_event_destroy(struct perf_event *event)
{
	kfree(event->pmu_private);
	lpmu_orphans_close(event);
}

static const char *unsupported(const struct perf_event *event)
{
	if (!(event->attach_state & PERF_ATTACH_TASK))
		return "Branch Monitoring follows a task, not a CPU";
	if (event->attr.inherit)
		return "Branch Monitoring cannot be inherited; use --no-inherit";
	if (event->attr.freq)
		return "Branch Monitoring needs a fixed period; use -c";
	if (event->attr.config2)
		return "reserved bits are set";
	return NULL;
}

static int bm_event_init(struct perf_event *event)
{
	struct lpmu_event *ev;
	const char *why;
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	why = unsupported(event);
	if (why)
		return lpmu_refuse(event, -EINVAL, why);

	ev = lpmu_event_alloc(event);
	if (IS_ERR(ev))
		return PTR_ERR(ev);

	err = lpmu_event_encode(ev, &bm_desc, &lpmu_stateful, &why);
	if (err)
		lpmu_refuse(event, err, why);
	else
		err = lpmu_group_check(ev, &bm_desc, bm_desc.pmd_mask);
	if (err) {
		kfree(ev);
		return err;
	}

	event->pmu_private = ev;
	lpmu_orphans_open(event);
	event->destroy = bm_event_destroy;
	lpmu_sample_init(ev);
	return 0;
}

static struct lpmu_names formats = { .group.name = "format" };
static struct lpmu_names events = { .group.name = "events" };

static const struct attribute_group *bm_groups[] = { &formats.group, &events.group, NULL };

static const struct lpmu_unit bm_model __initconst = {
	.cpu = &lpmu_bm_cpu,
	.pmu = {
		.attr_groups = bm_groups,
		.event_init = bm_event_init,
	},
};

void __init lpmu_bm_detect(void)
{
	unsigned int cpu;

	if (lpmu_bm_describe(&lpmu_this_cpu, &bm_desc))
		return;

	for_each_possible_cpu(cpu) {
		struct lpmu_cpu *c = per_cpu_ptr(&lpmu_bm_cpu, cpu);

		lpmu_attach(&c->regs, &bm_desc, bm_desc.pmd_mask);
		c->allowed = bm_desc.pmd_mask;
	}
}

static int __init add_names(void)
{
	int err = lpmu_names_add_formats(&formats, &bm_desc);
	unsigned int i;

	for (i = 0; !err && i < LPMU_BM_EVENTS; i++) {
		struct lpmu_raw raw = {};
		const char *name = lpmu_bm_named_event(i, &raw);

		err = lpmu_names_add_event(&events, name, &bm_desc, &raw);
	}
	return err;
}

/* The core PMU is in service by now, and stays so if this fails. */
void __init lpmu_bm_register(void)
{
	int err;

	if (!bm_desc.pmd_mask)
		return;

	err = add_names() ?: lpmu_unit_register(&bm_unit, &bm_model, "lazypmu_bm");
	if (err)
		pr_err("Branch Monitoring is not available: %pe\n", ERR_PTR(err));
}

void lpmu_bm_unregister(void)
{
	if (bm_unit)
		lpmu_unit_unregister(bm_unit);
	lpmu_names_free(&events);
	lpmu_names_free(&formats);
}
