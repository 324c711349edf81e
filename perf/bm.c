// SPDX-License-Identifier: GPL-2.0
/*
 * lazypmu_bm: Branch Monitoring as a second PMU.
 *
 * No other driver knows its registers, so they are ours for as long as the module
 * is loaded. bm_state.c saves and restores them.
 */
#include <linux/slab.h>
#include <linux/smp.h>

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
#include "switch/life.h"
#include "x86/bm.h"

static struct lpmu_desc bm_desc;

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

	if (event->attr.precise_ip || needs_branch_stack(event))
		return lpmu_refuse_quietly(event, -EOPNOTSUPP, "no precise sampling or branch stacks");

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

static int add_names(void)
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

static void free_unit(struct lpmu_unit *unit)
{
	lpmu_names_free(&events);
	lpmu_names_free(&formats);
	free_percpu(unit->cpu);
}

static int bm_init(struct lpmu_unit *unit)
{
	unsigned int cpu;
	int err;

	err = lpmu_bm_describe(&lpmu_this_cpu, &bm_desc);
	if (err)
		return err;

	unit->cpu = alloc_percpu(struct lpmu_cpu);
	err = unit->cpu ? add_names() : -ENOMEM;
	if (err) {
		free_unit(unit);
		return err;
	}

	for_each_possible_cpu(cpu) {
		struct lpmu_cpu *c = per_cpu_ptr(unit->cpu, cpu);

		lpmu_attach(&c->regs, &bm_desc, bm_desc.pmd_mask);
		c->allowed = bm_desc.pmd_mask;
	}
	return 0;
}

static bool is_claimed(int cpu, void *unused)
{
	return per_cpu_ptr(lpmu_bm_unit.cpu, cpu)->claimed;
}

static void unclaim(void *unused)
{
	lpmu_unclaim(this_cpu_ptr(lpmu_bm_unit.cpu));
}

static void bm_exit(struct lpmu_unit *unit)
{
	on_each_cpu_cond(is_claimed, unclaim, NULL, true);
	free_unit(unit);
}

struct lpmu_unit lpmu_bm_unit = {
	.name = "lazypmu_bm",
	.init = bm_init,
	.exit = bm_exit,
	.interrupt = lpmu_bm_interrupt,
	.pmu = {
		.attr_groups = bm_groups,
		.event_init = bm_event_init,
	},
};
