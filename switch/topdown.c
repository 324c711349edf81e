// SPDX-License-Identifier: GPL-2.0
/*
 * Topdown metrics.
 *
 * One counter counts the pipeline's slots, and a register beside it says what share of
 * them each metric has had since both were zeroed. A metric's event has no PMD. It
 * rides on the event that counts the slots, which brings it up to date.
 *
 * A share has only eight bits. Written back, it would lose a little at every switch,
 * and short turns on the CPU would never move it. So a stretch that is interrupted ends
 * there: it is added to the counts, and the next one starts from zero.
 */
#include <linux/errno.h>

#include "switch/counting.h"
#include "switch/topdown.h"

#define WHOLE	255

static u64 slots_of(const struct lpmu_cpu *c, const struct lpmu_event *ev)
{
	return local64_read(&ev->event->hw.prev_count) & c->regs.desc->value_mask;
}

static u64 share(u64 slots, u64 metrics, const struct lpmu_event *metric)
{
	return (slots * (u8)(metrics >> 8 * metric->spec.metric) + WHOLE / 2) / WHOLE;
}

/* Rounding can make a share shrink. A metric's state is then negative, until it has caught up. */
static void save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u64 old_slots = slots_of(c, ev), old_metrics = ev->state;
	struct lpmu_event *metric;

	lpmu_counting_save(c, ev);
	ev->state = lpmu_read_metrics(&c->regs);
	for (metric = ev->metrics; metric; metric = metric->metrics) {
		metric->state += share(slots_of(c, ev), ev->state, metric) -
				 share(old_slots, old_metrics, metric);
		if ((s64)metric->state > 0) {
			local64_add(metric->state, &metric->event->count);
			metric->state = 0;
		}
	}
}

static void start_from_zero(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_counting_rebase(c, ev, true);
	ev->state = 0;
}

static void restore(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub)
{
	bool can_go_on = ev->private && !lpmu_counting_too_high(c, ev);

	lpmu_mark_unacked(&c->regs, BIT(ev->place.pmd));
	if (can_go_on && lpmu_undisturbed(c, ev) && c->regs.metrics == ev->state) {
		c->stats.avoided += 2;
	} else if (can_go_on && READ_ONCE(ev->event->rb)) {
		/* A task that reads both registers with RDPMC expects them to carry on. */
		lpmu_forget_pmds(&c->regs, BIT(ev->place.pmd));
		lpmu_write_pmd(&c->regs, ev->place.pmd, slots_of(c, ev));
		lpmu_write_metrics(&c->regs, ev->state);
	} else {
		start_from_zero(c, ev);
	}
}

const struct lpmu_kind lpmu_topdown = {
	.save = save,
	.restore = restore,
	.span = 1,
	.flags = LPMU_EV_MUST_STOP,
};

/* A read ends the stretch too, so that the next is as precise however long the event has run. */
void lpmu_topdown_read(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u32 running = c->regs.running & BIT(ev->place.pmd);

	lpmu_stop_pmds(&c->regs, running);
	save(c, ev);
	start_from_zero(c, ev);
	lpmu_start_pmds(&c->regs, running);
	lpmu_publish(ev);
}

int lpmu_topdown_add(struct lpmu_cpu *c, struct lpmu_event *ev, const char **why)
{
	struct lpmu_event *slots = c->txn;

	while (slots && slots->event != ev->event->group_leader)
		slots = slots->txn_prev;
	if (!slots || !(slots->spec.flags & LPMU_SPEC_SLOTS)) {
		*why = "a topdown metric needs slots as its group's leader";
		return -EINVAL;
	}

	/* Slots with no metric are an ordinary count. */
	if (slots->kind != &lpmu_topdown) {
		slots->kind = &lpmu_topdown;
		slots->flags |= lpmu_topdown.flags;
		slots->private = false;
		c->pending_flags |= slots->flags;
	}
	ev->slots = slots;
	ev->metrics = slots->metrics;
	slots->metrics = ev;
	return 0;
}

void lpmu_topdown_del(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	struct lpmu_event *before = ev->slots;

	if (before->live)
		save(c, before);
	while (before->metrics != ev)
		before = before->metrics;
	before->metrics = ev->metrics;
	ev->metrics = NULL;
	ev->slots = NULL;
}
