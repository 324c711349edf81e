// SPDX-License-Identifier: GPL-2.0
/*
 * Precise PMDs.
 *
 * When such a counter overflows, the CPU writes a record to a buffer, zeroes the
 * counter and interrupts. In all else it is a sampling PMD. Saving the event moves its
 * record out of the buffer, so a sample that is due at a switch-out keeps its own.
 *
 * Most counters write the record only at the event after the overflow. If one is
 * stopped in between, the sample is due and has no record. The counter is then
 * loaded to overflow again at once, and the sample waits for that record.
 */
#include <linux/minmax.h>
#include <linux/string.h>

#include "switch/precise.h"
#include "switch/sampling.h"

/* A record may be for several counters, so the buffer is empty once all have had theirs. */
static void take_record(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	struct lpmu_record_area *area = c->precise.area;
	const struct lpmu_desc *desc = c->regs.desc;
	u64 own = desc->pmd[ev->place.pmd].global_bit, others = 0, at, end = READ_ONCE(area->index);
	struct lpmu_record *record;

	for (at = area->base; at + sizeof(*record) <= end; at += record->size) {
		record = (struct lpmu_record *)at;
		if (record->size < sizeof(*record) || at + record->size > end)
			break;
		if ((record->counters & own) && !ev->recorded) {
			memcpy(ev->record, record, min_t(size_t, record->size, lpmu_record_size(ev)));
			ev->recorded = true;
		}
		record->counters &= ~own;
		others |= record->counters;
		c->precise.unacked |= !lpmu_in_handler(c);
	}
	if (!(others & c->regs.pmc_val[desc->pebs.enable]))
		WRITE_ONCE(area->index, area->base);
}

/* While any of these counters runs, the CPU may be writing to the buffer. */
static void save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u64 value = lpmu_read_pmd(&c->regs, ev->place.pmd);

	/* It was last read between its overflow and its record, which has zeroed it since. */
	if ((s64)value < local64_read(&ev->event->hw.prev_count))
		local64_set(&ev->event->hw.prev_count, 0);
	if ((c->precise.pmds & BIT(ev->place.pmd)) && !(c->precise.pmds & c->regs.running))
		take_record(c, ev);
	lpmu_sampling_advance(c, ev, value);
}

static void reload(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	if (ev->left > 0)
		ev->recorded = false;
	if (ev->left > 0 || ev->recorded)
		lpmu_sampling_reload(c, ev);
	else
		lpmu_sampling_hurry(c, ev);
}

static void restore(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub)
{
	lpmu_sampling_restore(c, ev, scrub);
	if (ev->left > 0)
		ev->recorded = false;
	else if (!ev->recorded)
		lpmu_sampling_hurry(c, ev);
}

const struct lpmu_kind lpmu_precise = {
	.save = save,
	.restore = restore,
	.reload = reload,
	.span = 1,
	.flags = LPMU_EV_INTERRUPTS | LPMU_EV_MUST_STOP,
};

/* The built-in driver sets these fields anew whenever it starts a precise event. */
static void prepare_area(struct lpmu_record_area *area)
{
	area->index = area->base;
	area->threshold = area->base + sizeof(struct lpmu_record);
	memset(area->reset, 0, sizeof(area->reset));
}

static void begin_use(struct lpmu_cpu *c)
{
	struct lpmu_precise_state *p = &c->precise;
	struct lpmu_regs *r = &c->regs;
	const struct lpmu_pebs *pebs = &r->desc->pebs;

	p->used = true;
	p->unacked = true;
	p->found_groups = lpmu_read_reg(r, r->desc->pmc[pebs->groups].addr);
	if (!p->borrowed)
		lpmu_write_reg(r, pebs->area, (unsigned long)p->area);
	lpmu_ack_also(r, pebs->status);
}

void lpmu_precise_sync(struct lpmu_cpu *c, u32 pmds, bool branches)
{
	struct lpmu_precise_state *p = &c->precise;
	struct lpmu_regs *r = &c->regs;
	const struct lpmu_desc *desc = r->desc;
	u64 enable = 0, groups;
	unsigned int pmd;

	if (!pmds && !p->pmds)
		return;
	lpmu_for_each(pmd, pmds)
		enable |= desc->pmd[pmd].global_bit & ~desc->topdown.global_bit;
	groups = branches ? LPMU_RECORD_BRANCHES(desc->lbr.depth) : LPMU_RECORD_PLAIN;

	/* These registers must not change under a counter that runs. */
	if (pmds != p->pmds || groups != r->pmc_val[desc->pebs.groups])
		lpmu_stop_pmds(r, c->gated);
	if (!p->used)
		begin_use(c);
	if (!p->pmds)
		prepare_area(p->area);
	if (pmds) {
		lpmu_write_pmc(r, desc->pebs.groups, groups);
		if (p->unacked)
			lpmu_ack(r, 0);
		p->unacked = false;
	}
	lpmu_write_pmc(r, desc->pebs.enable, enable);
	p->pmds = pmds;
}

/* The built-in driver remembers what it has asked the records to hold, even with no event open. */
void lpmu_precise_wipe(struct lpmu_cpu *c)
{
	struct lpmu_precise_state *p = &c->precise;
	struct lpmu_regs *r = &c->regs;
	const struct lpmu_pebs *pebs = &r->desc->pebs;

	if (!p->used)
		return;
	lpmu_write_pmc(r, pebs->enable, 0);
	lpmu_write_pmc(r, pebs->groups, p->found_groups);
	if (!p->borrowed)
		lpmu_write_reg(r, pebs->area, 0);
	lpmu_ack(r, 0);
	lpmu_precise_forget(c);
}

void lpmu_precise_forget(struct lpmu_cpu *c)
{
	c->precise.used = false;
	c->precise.pmds = 0;
}
