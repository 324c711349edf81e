/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events on one CPU, as data.
 *
 * An event is added from perf's add() until its del(), and has a counter in the
 * plan for that time. An added event is in one of three states:
 *
 *   stopped	it does not count
 *   pending	it is to start when the PMU is next enabled
 *   live	its count follows its counter
 *
 * When it is not added, its last counter may still be set up for it, and run.
 *
 * A CPU changes its own state, with interrupts off, so there is no lock. The
 * few fields that another CPU writes say so. lpmu_check() lists the invariants.
 */
#ifndef LAZYPMU_CPU_H
#define LAZYPMU_CPU_H

#include <linux/perf_event.h>

#include "pmu_core.h"
#include "pmu_record.h"
#include "pmu_sched.h"

/**
 * enum lpmu_policy - how much a switch leaves undone
 * @LPMU_LAZY:	the counters of counting events run on after a switch-out
 * @LPMU_GATE:	every counter stops at a switch-out, but keeps its value and PMCs
 * @LPMU_EAGER:	every counter is also wiped, and written anew at a switch-in
 * @LPMU_AUTO:	the cheaper of the first two. Only the module parameter says this.
 */
enum lpmu_policy {
	LPMU_LAZY,
	LPMU_GATE,
	LPMU_EAGER,
	LPMU_AUTO,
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

/**
 * enum lpmu_run - whether and how an event's counter counts for it
 * @LPMU_NOT_LIVE:	it does not
 * @LPMU_LIVE_GATED:	on a gated counter, which stops before the event leaves it
 * @LPMU_LIVE_FREE:	on a counter that runs on after the event has left it
 */
enum lpmu_run {
	LPMU_NOT_LIVE,
	LPMU_LIVE_GATED,
	LPMU_LIVE_FREE,
};

/* The config of an event that has not run yet. It matches no &lpmu_regs.selects. */
#define LPMU_NEW_CONFIG		(LPMU_NO_CONFIG - 1)

/* From the event's attributes: */
#define LPMU_EV_KERNEL		BIT(0)	/* it counts kernel mode */
#define LPMU_EV_SAMPLING	BIT(1)	/* it has a sample period */
#define LPMU_EV_STEADY		BIT(2)	/* it samples a CPU rarely; see lpmu_is_steady() */
#define LPMU_EV_WATCHDOG	BIT(7)	/* it is the NMI watchdog's, or just like it */
#define LPMU_EV_OF_TASK		BIT(8)	/* it follows a task */
/* From its spec: */
#define LPMU_EV_FACILITY	BIT(9)	/* it needs more than a counter; see switch/facility.c */
/* From its kind of PMD: */
#define LPMU_EV_INTERRUPTS	BIT(3)	/* its counter raises the PMU's interrupt */
#define LPMU_EV_MUST_STOP	BIT(4)	/* its counter must stop when it leaves */
/* From its group, each time that it is added: */
#define LPMU_EV_WITH_SAMPLER	BIT(5)	/* a member of the group samples */
#define LPMU_EV_IN_STEP		BIT(6)	/* a member of the group counts kernel mode */

#define LPMU_EV_KIND		(LPMU_EV_INTERRUPTS | LPMU_EV_MUST_STOP)
#define LPMU_EV_GROUP		(LPMU_EV_WITH_SAMPLER | LPMU_EV_IN_STEP)
/* With any of these, an event's counter is gated under every policy. */
#define LPMU_EV_GATED		(LPMU_EV_KIND | LPMU_EV_GROUP | LPMU_EV_FACILITY)

struct lpmu_calls;
struct lpmu_cpu;
struct lpmu_event;

/**
 * struct lpmu_kind - a kind of PMD, and how an event's state gets on and off it
 * @save:	updates a live event from its PMD, and leaves it live. Reads and
 *		overflows call this too.
 * @restore:	makes the PMD of a pending event ready to count for it. The PMCs
 *		are in place, and a gated PMD is stopped. With its last argument
 *		true, it must leave nothing of any other event in the PMD.
 * @reload:	for a kind whose counter overflows at the end of a period, loads
 *		it for the next sample; else NULL
 * @span:	the PMDs that one event takes, as a mask: 0x1 for one, 0x3 for a pair
 * @flags:	the bits of %LPMU_EV_KIND that its events get. Every kind but
 *		lpmu_counting needs %LPMU_EV_MUST_STOP, or the usual switch skips it.
 *
 * Each kind is one file, such as switch/counting.c.
 */
struct lpmu_kind {
	void (*save)(struct lpmu_cpu *c, struct lpmu_event *ev);
	void (*restore)(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub);
	void (*reload)(struct lpmu_cpu *c, struct lpmu_event *ev);
	u8 span;
	u8 flags;
};

/**
 * struct lpmu_event - our side of a perf event, in its pmu_private
 * @event:	perf's side. Its hw.prev_count is the baseline: the counter's
 *		value when the count was last brought up to date, in 64 bits.
 * @desc:	the type of core that @spec and @kind are for
 * @kind:	its kind of PMD
 * @config:	the config of the option in @place
 * @planned:	while it is added, its place in the plan
 * @place:	the place where it counts, or last did
 * @rdpmc:	the RDPMC index of @place
 * @flags:	LPMU_EV_*
 * @span:	a copy of &lpmu_kind.span, or 0 for a topdown metric, which has no PMD
 * @live:	an &enum lpmu_run
 * @private:	its counter's value comes from no other event's counts, so user
 *		mode may see it
 * @in_sample:	perf is being handed its sample, and needs hw.period_left to be 0
 * @recorded:	@record has been written, and is for its next sample
 * @txn_prev:	while its group is being added, the member that was added before
 * @left:	the events until its next sample, which is due if this is not
 *		above 0. perf's hw.period_left is a copy, which perf zeroes to ask
 *		for a new period.
 * @state:	for a kind whose PMD holds more than a count, what it last held
 * @record:	for a precise event, room for one record
 * @calls:	for a task's event in call-stack mode, where that task's stack is saved
 * @slots:	for a topdown metric that is added, the event whose slots it shares in
 * @metrics:	for that event, the first such metric; for a metric, the next
 * @spec:	what it needs from the hardware
 * @raw:	the raw encoding that @spec is made from
 * @throttled_in: the window in which it was last throttled, or 0
 * @debt:	for perf/throttle.c: what its interrupts have cost, less its credit
 * @paid_until:	for perf/throttle.c: the time up to which it has been given credit
 * @handler:	for perf/sample.c: perf's overflow handler, if ours stands before it
 * @wants_period: for perf/sample.c: its samples hold a period that perf would get wrong
 * @maps:	for perf/rdpmc.c: how many mappings it has
 * @grants:	for perf/rdpmc.c: those mappings bring the right to use RDPMC
 * @smt_off:	it keeps SMT from being turned on
 * @bound:	it counts only on cores of the type @desc
 * @abroad:	it is bound, and was last added on another type
 */
struct lpmu_event {
	struct perf_event *event;
	const struct lpmu_desc *desc;
	const struct lpmu_kind *kind;
	u64 config;
	struct lpmu_place planned;
	struct lpmu_place place;
	u32 rdpmc;
	u16 flags;
	u8 span;
	u8 live;
	bool private;
	bool in_sample;
	bool recorded;
	struct lpmu_event *txn_prev;
	s64 left;
	u64 state;
	struct lpmu_record *record;
	struct lpmu_calls *calls;
	struct lpmu_event *slots;
	struct lpmu_event *metrics;
	struct lpmu_spec spec;
	struct lpmu_raw raw;
	u64 throttled_in;
	u64 debt;
	u64 paid_until;
	perf_overflow_handler_t handler;
	bool wants_period;
	unsigned int maps;
	bool grants;
	bool smt_off;
	bool bound;
	bool abroad;
};

/**
 * struct lpmu_stats - what one CPU has done since load, for "lazypmu status"
 * @avoided:	writes that the switch never asked the core for, and that a driver
 *		without a record would have made
 * @scrubs:	idle counters that were zeroed to hide their value
 * @moves:	live events that were moved to another counter
 * @interrupts:	overflow interrupts that were handled
 * @throttles:	times that an event's samples were held back
 */
struct lpmu_stats {
	u64 avoided;
	u64 scrubs;
	u64 moves;
	u64 interrupts;
	u64 throttles;
};

/**
 * struct lpmu_branch_state - what is known of one CPU's last branch records
 * @used:	we have written them since the PMU was claimed
 * @on:		they are recording
 * @for_cpu:	they do so for an event that stays while tasks come and go
 * @thawed:	they cannot be frozen
 * @filter:	while they are on, the events' &lpmu_spec.branch_filter
 * @empty:	while they are off, the records that are known to be empty
 * @turn:	while they are on, the turn on the CPU that they are of; see switch/branches.c
 * @last_turn:	the turn of the task that the scheduler last took off the CPU
 * @next_turn:	that of the task which it chose then
 * @clock:	advances whenever what they hold is replaced
 * @calls:	while they are on, where their call stack is to be saved, or NULL
 */
struct lpmu_branch_state {
	bool used;
	bool on;
	bool for_cpu;
	bool thawed;
	u16 filter;
	u32 empty;
	u64 turn;
	u64 last_turn;
	u64 next_turn;
	u64 clock;
	struct lpmu_calls *calls;
};

/**
 * struct lpmu_precise_state - what is known of one CPU's precise sampling
 * @area:	says where the records go, or is NULL if they can go nowhere
 * @borrowed:	@area is the built-in driver's, and the hardware knows it already
 * @used:	we have written the registers since the PMU was claimed
 * @unacked:	a record's status bit may be set
 * @pmds:	the counters that write records
 * @found_groups: what &lpmu_pebs.groups held before we wrote it
 */
struct lpmu_precise_state {
	struct lpmu_record_area *area;
	bool borrowed;
	bool used;
	bool unacked;
	u32 pmds;
	u64 found_groups;
};

/**
 * struct lpmu_cpu - one PMU on one CPU
 * @sections:	how many sections are open; see lpmu_enter()
 * @allowed:	the PMDs that events may be placed on. Any CPU may write this.
 * @assigned:	the PMDs that the plan gives to added events
 * @pending:	the first PMD of each pending event
 * @gated:	the used PMDs that stop, all together, when one of their events
 *		leaves. The other used PMDs are free-running or steady.
 * @interrupting: the first PMD of each live event with %LPMU_EV_INTERRUPTS
 * @private:	the PMDs of the live events that are &lpmu_event.private
 * @pending_flags: the flags of all pending events, or'ed
 * @policy:	an &enum lpmu_policy. Any CPU may write it while no event is open.
 * @purpose:	an &enum lpmu_purpose
 * @replan:	the next commit must run the counter scheduler, and write the PMCs
 *		that differ
 * @needs_timer: call lpmu_hook_sweep_later() when a counter is next idle
 * @facilities:	each commit must call lpmu_facilities_sync()
 * @suspended:	how many calls of lpmu_suspend() have yet to be undone
 * @watched:	lpmu_scrub() will be called before user mode runs with RDPMC allowed
 * @claimed:	we have reset this CPU's registers, so the record is valid
 * @announce:	call lpmu_hook_arrival() when an event next starts here
 * @in_guest:	KVM is about to run a guest, or has not yet said that it is back
 * @txn:	the latest member of the group that is being added
 * @regs:	the record
 * @stats:	the totals
 * @event:	by PMD in @assigned, the event that is planned there
 * @clock:	advances each time that counters are set up anew, or the idle timer starts
 * @timer_clock: @clock when the idle timer started
 * @last_used:	by PMD, @clock when its last event left it
 * @paused:	the task that has called lpmu_pause(), or NULL
 * @branches:	the last branch records
 * @precise:	precise sampling
 */
struct lpmu_cpu {
	u32 sections;
	u32 allowed;
	u32 assigned;
	u32 pending;
	u32 gated;
	u32 interrupting;
	u32 private;
	u16 pending_flags;
	u8 policy;
	u8 purpose;
	bool replan;
	bool needs_timer;
	bool facilities;
	u8 suspended;
	bool watched;
	bool claimed;
	bool announce;
	bool in_guest;
	struct lpmu_event *txn;
	struct lpmu_regs regs;
	struct lpmu_stats stats;
	struct lpmu_event *event[LPMU_MAX_PMDS];
	u64 clock;
	u64 timer_clock;
	u64 last_used[LPMU_MAX_PMDS];
	const struct task_struct *paused;
	struct lpmu_branch_state branches;
	struct lpmu_precise_state precise;
};

/* The PMDs that an event takes if it is placed on @pmd. */
static inline u32 lpmu_pmds(const struct lpmu_event *ev, unsigned int pmd)
{
	return (u32)ev->span << pmd;
}

/*
 * A steady event is gated too, but its counter stops only when the event itself leaves.
 * It runs through the switches of tasks, which then cost no write on its account. Its
 * NMI may thus come during a switch and need a replay, so this is for rare samples, such
 * as the NMI watchdog's or a slow profiler's. An event in a group must stop with the others,
 * and one that uses a facility must stop while that is written.
 */
static inline bool lpmu_is_steady(const struct lpmu_event *ev)
{
	return (ev->flags & (LPMU_EV_STEADY | LPMU_EV_GROUP | LPMU_EV_FACILITY)) == LPMU_EV_STEADY;
}

/* Whether a CPU has an added event, other than a live steady one. */
static inline bool lpmu_has_events(const struct lpmu_cpu *c)
{
	return c->assigned & ~(c->interrupting & ~c->gated);
}

/* The PMDs that no event uses, and that run or hold a count. */
static inline u32 lpmu_idle_pmds(const struct lpmu_cpu *c)
{
	return c->regs.dirty & ~c->regs.used_pmds;
}

/* The PMDs from which RDPMC could learn something of another event's counts. */
static inline u32 lpmu_exposed(const struct lpmu_cpu *c)
{
	u32 pmds = (c->regs.dirty | c->regs.used_pmds) & ~c->private;

	return pmds && !(c->regs.desc->flags & LPMU_DESC_NO_RDPMC) ? pmds : 0;
}

static inline bool lpmu_in_handler(const struct lpmu_cpu *c)
{
	return c->purpose >= LPMU_HANDLE_NMI;
}

/* Updates the event's mapped page, if it has one. */
static __always_inline void lpmu_publish(struct lpmu_event *ev)
{
	if (READ_ONCE(ev->event->rb))
		perf_event_update_userpage(ev->event);
}

/* Adds to an event's count what its counter has gained, now that it holds @value. */
static __always_inline u64 lpmu_advance(struct lpmu_cpu *c, struct lpmu_event *ev, u64 value)
{
	struct perf_event *event = ev->event;
	u64 prev = local64_read(&event->hw.prev_count);
	u64 delta = (value - prev) & c->regs.desc->value_mask;

	local64_set(&event->hw.prev_count, prev + delta);
	local64_add(delta, &event->count);
	return delta;
}

/* Whether an event's counter is stopped, and still holds what the event left in it. */
static __always_inline bool lpmu_undisturbed(const struct lpmu_cpu *c, const struct lpmu_event *ev)
{
	const struct lpmu_regs *r = &c->regs;
	u64 prev = local64_read(&ev->event->hw.prev_count);

	return (r->pmd_known & BIT(ev->place.pmd)) &&
	       r->pmd_val[ev->place.pmd] == (prev & r->desc->value_mask);
}

/* These two open and close a section, which pmu_ctxsw.h explains. */
static __always_inline void lpmu_enter(struct lpmu_cpu *c)
{
	c->sections++;
	barrier();
}

static __always_inline void lpmu_leave(struct lpmu_cpu *c)
{
	barrier();
	c->sections--;
}

#endif /* LAZYPMU_CPU_H */
