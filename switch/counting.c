// SPDX-License-Identifier: GPL-2.0
/*
 * Counting PMDs.
 *
 * A count is the difference between two reads, so the counter can start from
 * any value. It never interrupts, so it may run on while no event uses it.
 */
#include "switch/counting.h"

void lpmu_counting_rebase(struct lpmu_cpu *c, struct lpmu_event *ev, bool zero)
{
	struct lpmu_regs *r = &c->regs;
	unsigned int pmd = ev->place.pmd;
	u64 value = 0;

	if (zero)
		lpmu_write_pmd(r, pmd, 0);
	else if (lpmu_unmoved_pmds(r) & BIT(pmd))
		value = r->pmd_val[pmd] & r->desc->value_mask;
	else
		value = lpmu_read_pmd(r, pmd);
	c->stats.avoided += !zero;
	ev->private = !value;
	local64_set(&ev->event->hw.prev_count, value);
}

const struct lpmu_kind lpmu_counting = {
	.save = lpmu_counting_save,
	.restore = lpmu_counting_restore,
	.span = 1,
};
