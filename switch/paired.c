// SPDX-License-Identifier: GPL-2.0
/*
 * Paired PMDs.
 *
 * An event that can occur very often in one cycle takes two counters, which the
 * hardware joins into one of 64 bits. The lower one is treated as a counting or
 * a sampling PMD. The upper one holds the top bits, and must be written first.
 * A pair comes apart when its event leaves, so every restore writes both.
 */
#include "switch/counting.h"
#include "switch/paired.h"
#include "switch/sampling.h"

#define PAIR	3U

/* Once the pair has come apart, its halves need not hold what it read as. */
static void forget_halves(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_forget_pmds(&c->regs, PAIR << ev->place.pmd);
}

static void counting_save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_counting_save(c, ev);
	forget_halves(c, ev);
}

static void counting_restore(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub)
{
	lpmu_write_pmd(&c->regs, ev->place.pmd + 1, 0);
	lpmu_counting_rebase(c, ev, true);
	lpmu_mark_unacked(&c->regs, PAIR << ev->place.pmd);
}

const struct lpmu_kind lpmu_paired_counting = {
	.save = counting_save,
	.restore = counting_restore,
	.span = PAIR,
	.flags = LPMU_EV_MUST_STOP,
};

static void sampling_save(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_sampling_save(c, ev);
	forget_halves(c, ev);
}

/* The value that is loaded is negative, so its top bits are all ones. */
static void load_upper_half(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	lpmu_write_pmd(&c->regs, ev->place.pmd + 1, ~0ULL >> c->regs.desc->width);
}

static void sampling_restore(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub)
{
	load_upper_half(c, ev);
	lpmu_sampling_prime(c, ev);
}

static void sampling_reload(struct lpmu_cpu *c, struct lpmu_event *ev)
{
	load_upper_half(c, ev);
	lpmu_sampling_reload(c, ev);
}

const struct lpmu_kind lpmu_paired_sampling = {
	.save = sampling_save,
	.restore = sampling_restore,
	.reload = sampling_reload,
	.span = PAIR,
	.flags = LPMU_EV_INTERRUPTS | LPMU_EV_MUST_STOP,
};
