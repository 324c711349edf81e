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
	u64 value = 0;

	if (zero) {
		lpmu_write_pmd(&c->regs, ev->place.pmd, 0);
	} else {
		c->stats.avoided++;
		value = lpmu_read_pmd(&c->regs, ev->place.pmd);
	}
	ev->private = !value;
	local64_set(&ev->event->hw.prev_count, value);
}

const struct lpmu_kind lpmu_counting = {
	.save = lpmu_counting_save,
	.restore = lpmu_counting_restore,
	.span = 1,
};
