// SPDX-License-Identifier: GPL-2.0
/*
 * lazypmu_bm: Branch Monitoring as a second PMU.
 *
 * An event counts detections, which no register holds. The PMD holds a window
 * in progress instead, and the switch code saves and restores that through the
 * operations here. No other driver knows these registers, so they are ours for
 * as long as the module is loaded.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/slab.h>

#include "host/orphan.h"
#include "host/owner.h"
#include "host/probe.h"
#include "perf/bm.h"
#include "perf/event.h"
#include "perf/group.h"
#include "perf/names.h"
#include "perf/refuse.h"
#include "perf/sample.h"
#include "pmu_ctxsw.h"
#include "x86/bm.h"

DEFINE_PER_CPU(struct lpmu_cpu, lpmu_bm_cpu);

static struct lpmu_desc bm_desc;
static struct lpmu_unit *bm_unit;

/* An event's state is laid out as the status of counter 0. */
static u64 to_state(u64 status, unsigned int pmd)
{
	return (status & LPMU_BM_WINDOW) | (status & LPMU_BM_HIT(pmd)) >> pmd |
	       (status & LPMU_BM_COUNT(pmd)) >> 8 * pmd;
}

/* An event that joins a window in progress takes it as it is. */
static u64 merge_state(u64 status, u64 state, unsigned int pmd)
{
	u64 window = max(status & LPMU_BM_WINDOW, state & LPMU_BM_WINDOW);

	status &= ~(LPMU_BM_WINDOW | LPMU_BM_HIT(pmd) | LPMU_BM_COUNT(pmd));
	return status | window | (state & LPMU_BM_HIT(0)) << pmd |
	       (state & LPMU_BM_COUNT(0)) << 8 * pmd;
}

/* Both counters change this one register, so no record of it lasts. */
static void write_status(struct lpmu_cpu *c, u64 status)
{
	c->regs.pmd_known = 0;
	lpmu_write_pmd(&c->regs, 0, status);
	c->regs.dirty |= BIT(0);
}

static void count_detection(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	local64_inc(&ev->event->count);
	if (ev->flags & LPMU_EV_SAMPLING)
		lpmu_period_elapse(c, ev, 1);
}

/*
 * Counts a detection if the status shows one, and starts a new window. While
 * throttled, the signal is left standing: that freezes the hardware.
 */
static bool harvest(struct lpmu_cpu *c, u64 *status)
{
	u64 seen = lpmu_read_reg(&c->regs, bm_desc.pmd[0].addr);
	bool found = false;
	unsigned int pmd;

	*status = seen;
	if (!(seen & LPMU_BM_SIGNALLED))
		return false;

	/* By where they run: a move may be planned already. */
	lpmu_for_each(pmd, c->assigned) {
		struct lpmu_event *ev = c->event[pmd];

		if (ev->live && (seen & LPMU_BM_HIT(ev->place.pmd))) {
			count_detection(c, ev);
			found = true;
		}
	}
	if (seen != LPMU_BM_SIGNALLED)
		lpmu_expect_nmi();

	*status = c->throttled ? LPMU_BM_SIGNALLED : 0;
	if (*status != seen)
		write_status(c, *status);
	return found;
}

static void bm_update(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u64 status;

	harvest(c, &status);
	ev->state = to_state(status, ev->place.pmd);
}

static void bm_restore(struct lpmu_cpu *c, u32 pmds)
{
	unsigned int pmd;
	u64 status = 0;

	if (!pmds)
		return;
	if (c->regs.used_pmds)
		harvest(c, &status);
	lpmu_for_each(pmd, pmds)
		status = merge_state(status, c->event[pmd]->state, pmd);
	write_status(c, status);
}

static const struct lpmu_state_ops bm_state_ops = {
	.update = bm_update,
	.restore = bm_restore,
};

bool lpmu_bm_interrupt(struct lpmu_cpu *c, struct pt_regs *regs)
{
	unsigned int pmd;
	u64 status;
	bool found;

	lpmu_disable(c);
	c->handling = true;
	found = harvest(c, &status);
	/* The built-in driver may handle an overflow now whose own NMI comes later. */
	if (found && !lpmu_owned())
		lpmu_expect_nmi();

	lpmu_for_each(pmd, c->regs.used_pmds) {
		struct lpmu_event *ev = c->event[pmd];

		if (ev->live && (ev->flags & LPMU_EV_SAMPLING) && ev->left <= 0)
			lpmu_period_sample(c, ev, regs);
	}
	c->handling = false;
	lpmu_enable(c);
	return found;
}

static void bm_event_destroy(struct perf_event *event)
{
	kfree(event->pmu_private);
	lpmu_pin_put();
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
	ev->flags |= LPMU_EV_STATEFUL;

	err = lpmu_event_encode(ev, &bm_desc, &why);
	if (err)
		lpmu_refuse(event, err, why);
	else
		err = lpmu_group_check(ev, &bm_desc, bm_desc.pmd_mask);
	if (err) {
		kfree(ev);
		return err;
	}

	event->pmu_private = ev;
	lpmu_pin_get();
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

		c->regs.desc = &bm_desc;
		c->regs.writable = bm_desc.pmd_mask;
		c->allowed = bm_desc.pmd_mask;
		c->state_ops = &bm_state_ops;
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
