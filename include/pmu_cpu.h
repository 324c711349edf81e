/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events on one CPU, as data.
 *
 * All of it is touched on that CPU with interrupts off. Nothing is shared
 * between CPUs, so there is no lock.
 */
#ifndef LAZYPMU_CPU_H
#define LAZYPMU_CPU_H

#include <linux/perf_event.h>

#include "pmu_core.h"
#include "pmu_sched.h"

enum lpmu_policy {
	LPMU_LAZY,	/* leave counting events' counters running */
	LPMU_GATE,	/* stop every counter at a switch */
	LPMU_EAGER,	/* and trust no record: the reference */
	LPMU_AUTO,	/* only as a request: the cheaper of the first two */
};

/**
 * enum lpmu_purpose - what a CPU's open sections are for, where that matters
 * @LPMU_PLAIN:		none of the below
 * @LPMU_GROUP_READ:	perf is reading all members of a group
 * @LPMU_HANDLE_NMI:	the overflow handler is running, in an NMI
 * @LPMU_HANDLE_REPLAY:	it is running in an ordinary interrupt; see lpmu_hook_replay()
 */
enum lpmu_purpose {
	LPMU_PLAIN,
	LPMU_GROUP_READ,
	LPMU_HANDLE_NMI,
	LPMU_HANDLE_REPLAY,
};

/* The config of an event that has not run: no counter is set up for it. */
#define LPMU_NEW_CONFIG		(LPMU_NO_CONFIG - 1)

/* Fixed for an event's life on one type of core: */
#define LPMU_EV_KERNEL		BIT(0)	/* counts kernel mode */
#define LPMU_EV_SAMPLING	BIT(1)	/* interrupts at the end of a period */
#define LPMU_EV_PAIR		BIT(2)	/* takes two counters */
#define LPMU_EV_STATEFUL	BIT(3)	/* see &struct lpmu_state_ops */
/* Set by its group, each time that it is added: */
#define LPMU_EV_WITH_SAMPLER	BIT(4)	/* stops with a sampling member */
#define LPMU_EV_IN_STEP		BIT(5)	/* a kernel-mode group: exact only if gated */

#define LPMU_EV_GROUP		(LPMU_EV_WITH_SAMPLER | LPMU_EV_IN_STEP)
/* These events' counters never run for anyone else. */
#define LPMU_EV_GATED		(LPMU_EV_SAMPLING | LPMU_EV_PAIR | LPMU_EV_STATEFUL | \
				 LPMU_EV_GROUP)

/**
 * struct lpmu_event - our side of a perf event, in its pmu_private
 * @event:	perf's side. hw.prev_count is the counter's value when count
 *		was last brought up to date, extended to 64 bits.
 * @desc:	the type of core that @spec is for
 * @config:	the config of the option in @place
 * @planned:	its place while it is added; takes effect at lpmu_enable()
 * @place:	the place where it counts, or last did
 * @rdpmc:	the RDPMC index of that place
 * @flags:	LPMU_EV_*
 * @live:	it is counting, and has a baseline
 * @runs_free:	it is live, on a counter that nothing stops
 * @private:	its counter's value holds nothing but its own events
 * @txn_prev:	while its group is being added, the member before it
 * @left:	events until the next sample; not above 0 if one is due. perf's
 *		hw.period_left is a copy, which perf zeroes to ask for a new
 *		period.
 * @state:	what a stateful event's PMD held when it last stopped
 * @spec:	what it needs
 * @raw:	what @spec is made from
 * @maps:	how often it is mapped
 * @grants:	those mappings bring the right to use RDPMC
 * @smt_off:	it keeps SMT from being turned on
 * @handler:	perf's overflow handler, where pmu_sample.c stands before it
 */
struct lpmu_event {
	struct perf_event *event;
	const struct lpmu_desc *desc;
	u64 config;
	struct lpmu_place planned;
	struct lpmu_place place;
	u32 rdpmc;
	u8 flags;
	bool live;
	bool runs_free;
	bool private;
	struct lpmu_event *txn_prev;
	s64 left;
	u64 state;
	struct lpmu_spec spec;
	struct lpmu_raw raw;
	unsigned int maps;
	bool grants;
	bool smt_off;
	perf_overflow_handler_t handler;
};

struct lpmu_cpu;

/**
 * struct lpmu_state_ops - for a PMU whose PMDs hold state rather than counts
 * @update:	brings the counts of all live events up to date, and leaves in
 *		@ev what its PMD holds
 * @restore:	loads the state of the events on @pmds, which are stopped
 *
 * RDPMC cannot reach such PMDs, so they are never scrubbed.
 */
struct lpmu_state_ops {
	void (*update)(struct lpmu_cpu *c, struct lpmu_event *ev);
	void (*restore)(struct lpmu_cpu *c, u32 pmds);
};

/**
 * struct lpmu_stats - what one CPU has done since load, for "lazypmu status"
 * @avoided:	writes that the switch never asked the core for, and that a driver
 *		without a record would have made
 * @scrubs:	idle counters that were zeroed to hide their value
 * @moves:	live events that were moved to another counter
 * @interrupts:	overflow interrupts that were handled
 * @throttles:	times that sampling was held back
 */
struct lpmu_stats {
	u64 avoided;
	u64 scrubs;
	u64 moves;
	u64 interrupts;
	u64 throttles;
};

/**
 * struct lpmu_cpu - one PMU on one CPU
 * @sections:	how many sections are open; see lpmu_enter()
 * @allowed:	the counters that events may be placed on
 * @assigned:	the counters in the plan
 * @pending:	the places in the plan whose events are to start
 * @gated:	the used PMDs that stop when any of their events does
 * @in_step:	those of them that belong to a kernel-mode group
 * @interrupting: those of them that interrupt
 * @private:	the used PMDs whose value is their event's alone
 * @pending_flags: the flags of all events in @pending, or'ed
 * @policy:	an &enum lpmu_policy
 * @purpose:	an &enum lpmu_purpose
 * @suspended:	how many calls of lpmu_suspend() have yet to be undone
 * @replan:	the plan is valid, but maybe not the best, nor programmed
 * @claimed:	the record is valid; if not, the first event resets the PMU
 * @tidy:	leave nothing in a counter that is not in use
 * @watched:	lpmu_scrub() will be called before user mode can use RDPMC
 * @throttled:	take no samples for now
 * @txn:	the latest member of the group that is being added
 * @state_ops:	NULL for counters
 * @regs:	the record
 * @stats:	the totals
 * @event:	by PMD, the event that is planned there
 * @clock:	counts the times that counters were chosen
 * @last_used:	by PMD, @clock when it was last used
 */
struct lpmu_cpu {
	u32 sections;
	u32 allowed;
	u32 assigned;
	u32 pending;
	u32 gated;
	u32 in_step;
	u32 interrupting;
	u32 private;
	u8 pending_flags;
	u8 policy;
	u8 purpose;
	u8 suspended;
	bool replan;
	bool claimed;
	bool tidy;
	bool watched;
	bool throttled;
	struct lpmu_event *txn;
	const struct lpmu_state_ops *state_ops;
	struct lpmu_regs regs;
	struct lpmu_stats stats;
	struct lpmu_event *event[LPMU_MAX_PMDS];
	u64 clock;
	u64 last_used[LPMU_MAX_PMDS];
};

/* The counters that @ev takes if it is placed on @pmd. */
static inline u32 lpmu_pmds(const struct lpmu_event *ev, unsigned int pmd)
{
	return (ev->flags & LPMU_EV_PAIR ? 3U : 1U) << pmd;
}

/* The PMDs that RDPMC must not be let at as they are. */
static inline u32 lpmu_exposed(const struct lpmu_cpu *c)
{
	return c->state_ops ? 0 : (c->regs.dirty | c->regs.used_pmds) & ~c->private;
}

static inline bool lpmu_in_handler(const struct lpmu_cpu *c)
{
	return c->purpose >= LPMU_HANDLE_NMI;
}

/* Tells a reader of the mapped page what has changed. */
static __always_inline void lpmu_publish(struct lpmu_event *ev)
{
	if (READ_ONCE(ev->event->rb))
		perf_event_update_userpage(ev->event);
}

/* Adds to the count what the counter has gained, now that it holds @value. */
static __always_inline u64 lpmu_advance(struct lpmu_cpu *c, struct lpmu_event *ev, u64 value)
{
	struct perf_event *event = ev->event;
	u64 prev = local64_read(&event->hw.prev_count);
	u64 delta = (value - prev) & c->regs.desc->value_mask;

	local64_set(&event->hw.prev_count, prev + delta);
	local64_add(delta, &event->count);
	return delta;
}

#endif /* LAZYPMU_CPU_H */
