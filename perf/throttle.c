// SPDX-License-Identifier: GPL-2.0
/*
 * Holding back events that interrupt too often. An event that is throttled goes on
 * counting, but its samples are lost until the next tick.
 *
 * That happens when it has had the samples that kernel.perf_event_max_sample_rate
 * allows in a tick. But the kernel lowers that limit only when the built-in driver's
 * handler is slow, and then for all events. So each event also has a debt, in
 * nanoseconds. Its interrupts add to the debt, and the passing of time pays it off. An
 * event whose debt reaches the limit is throttled too. So it gets a burst at first and
 * then its share in each tick, and other events lose nothing.
 *
 * Each CPU has such a debt too, for the time that it spends in the handler. While
 * that is at the limit, no event gets a burst. Otherwise many flooding tasks could
 * take turns at their bursts, and keep the CPU in NMIs for good.
 *
 * Time pays only when a timer interrupt ends the CPU's current window. So a storm
 * of NMIs that keeps all other interrupts out earns nothing, and soon stops.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/cpuhotplug.h>
#include <linux/irq_work.h>
#include <linux/moduleparam.h>
#include <linux/preempt.h>
#include <linux/timekeeping.h>

#include "host/unit.h"
#include "perf/rate.h"
#include "perf/throttle.h"
#include "pmu_ctxsw.h"
#include "pmu_trace.h"
#include "switch/period.h"

/* The limit of an event's debt, and the length of a window in which none reaches it. */
#define WINDOW_NS	(100 * NSEC_PER_MSEC)
/* If an interrupt seems to take longer than this, a hypervisor has had the CPU. */
#define MAX_HANDLER_NS	NSEC_PER_MSEC
#define DEFAULT_MAX_INTERRUPTS	2000

static unsigned int max_interrupts = DEFAULT_MAX_INTERRUPTS;
/* The least that an interrupt adds to a debt. */
static u32 min_cost = WINDOW_NS / DEFAULT_MAX_INTERRUPTS;

static int set_max_interrupts(const char *val, const struct kernel_param *kp)
{
	int err = param_set_uint_minmax(val, kp, 1, 1000000);

	WRITE_ONCE(min_cost, DIV_ROUND_UP(WINDOW_NS, max_interrupts));
	return err;
}

static const struct kernel_param_ops max_interrupts_ops = {
	.set = set_max_interrupts,
	.get = param_get_uint,
};
module_param_cb(max_interrupts, &max_interrupts_ops, &max_interrupts, 0644);
MODULE_PARM_DESC(max_interrupts, "Interrupts per event and 100 ms before its samples are held back (1 to 1000000)");

/**
 * struct window - one CPU's current window, which opens at its first interrupt
 * @id:		its number; see lpmu_hook_throttle_window()
 * @began:	when it opened
 * @cpu_debt:	the CPU's debt, which is paid up to @began
 * @interrupts:	how many have come in it, so 0 until it opens
 * @allowed:	perf has let an event have this many samples in one tick of it
 * @throttling:	an event has been throttled in it
 * @in_debt:	that was for its debt
 * @arm:	starts @timer, which an NMI cannot do
 * @timer:	ends it, unless perf's tick does
 */
struct window {
	u64 id;
	u64 began;
	u64 cpu_debt;
	unsigned int interrupts;
	u64 allowed;
	bool throttling;
	bool in_debt;
	struct irq_work arm;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct window, windows);
static enum cpuhp_state prepare_state;

u64 lpmu_hook_throttle_window(void)
{
	return this_cpu_read(windows.id);
}

/* No window ends during a hard lock-up, and the watchdog must still get its samples. */
static bool can_be_throttled(const struct lpmu_event *ev)
{
	return !lpmu_throttled(ev) && ev->event->hw.sample_period < LPMU_RARE_PERIOD;
}

/* The event's counter has been reloaded already, so this takes effect at its next interrupt. */
static void throttle(struct window *w, struct lpmu_cpu *c, struct lpmu_event *ev)
{
	ev->throttled_in = w->id;
	c->stats.throttles++;
	if (!w->throttling) {
		w->throttling = true;
		irq_work_queue(&w->arm);
	}
}

static noinline void throttle_for_debt(struct window *w, struct lpmu_cpu *c, struct lpmu_event *ev)
{
	ev->debt = min_t(u64, ev->debt, WINDOW_NS);
	if (!can_be_throttled(ev))
		return;
	ev->paid_until = ktime_get_mono_fast_ns();
	w->in_debt = true;
	lpmu_rate_reached(ev, LPMU_RATE_TOO_HIGH);
	throttle(w, c, ev);
}

/* Asking costs as much as a sample does, so perf's answer stands for the rest of the window. */
static noinline void check_rate(struct window *w, struct lpmu_cpu *c, struct lpmu_event *ev)
{
	u64 samples = ev->event->hw.interrupts;

	/* The highest value is the mark of a group that perf knows to be throttled. */
	if (samples == U64_MAX || !can_be_throttled(ev))
		return;
	if (lpmu_rate_reached(ev, samples))
		throttle(w, c, ev);
	else
		w->allowed = samples;
}

static noinline void open_window(struct window *w)
{
	u64 now = ktime_get_mono_fast_ns();

	w->cpu_debt -= min(w->cpu_debt, now - w->began);
	w->began = now;
	irq_work_queue(&w->arm);
}

/* With no burst, an event may owe only what this window will pay, and one tick more. */
static noinline u64 limit_without_burst(struct window *w)
{
	w->cpu_debt = WINDOW_NS;
	return min_t(u64, ktime_get_mono_fast_ns() - w->began + TICK_NSEC, WINDOW_NS);
}

void lpmu_throttle_charge(struct lpmu_cpu *c, u32 pmds, u64 ns)
{
	struct window *w = this_cpu_ptr(&windows);
	/* At this price, the handler can keep at most half of the CPU busy. */
	u32 cost = 2 * min_t(u64, ns, MAX_HANDLER_NS);
	u64 limit = WINDOW_NS;
	unsigned int pmd;

	/*
	 * Entering and leaving an NMI can take as long as the handler does. An event that
	 * counts kernel mode can overflow on that work alone, and so leave no time for
	 * anything else. Its interrupts therefore cost twice as much.
	 */
	lpmu_for_each(pmd, pmds) {
		if (c->event[pmd]->flags & LPMU_EV_KERNEL) {
			cost *= 2;
			break;
		}
	}

	if (unlikely(!w->interrupts++))
		open_window(w);
	w->cpu_debt += cost;
	if (unlikely(w->cpu_debt >= WINDOW_NS))
		limit = limit_without_burst(w);

	/* The live events share that time equally. */
	cost = max(cost * hweight32(c->interrupting), READ_ONCE(min_cost));
	lpmu_for_each(pmd, pmds) {
		struct lpmu_event *ev = c->event[pmd];

		if (unlikely(ev->paid_until < w->began)) {
			ev->debt -= min(ev->debt, w->began - ev->paid_until);
			ev->paid_until = w->began;
		}
		ev->debt += cost;
		if (unlikely(ev->debt >= limit))
			throttle_for_debt(w, c, ev);
		else if (unlikely(ev->event->hw.interrupts > w->allowed))
			check_rate(w, c, ev);
	}
}

static void report_throttle(const struct window *w)
{
	trace_lazypmu_throttle(true, w->interrupts);
	if (!READ_ONCE(w->in_debt))
		return;
	pr_warn_ratelimited("CPU %d: throttled after %u interrupts in %llu ms, samples are being lost; use a longer period\n",
			    smp_processor_id(), w->interrupts,
			    (ktime_get_mono_fast_ns() - w->began) / NSEC_PER_MSEC);
}

static void arm_timer(struct irq_work *work)
{
	struct window *w = container_of(work, struct window, arm);
	bool throttling = READ_ONCE(w->throttling);

	/* This comes first, or a slow console would use up the tick. */
	if (throttling)
		report_throttle(w);
	hrtimer_start(&w->timer, ns_to_ktime(throttling ? TICK_NSEC : WINDOW_NS),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static void next_window(struct window *w)
{
	w->id += nr_cpu_ids;
	w->interrupts = 0;
	w->allowed = 0;
	w->throttling = false;
	w->in_debt = false;
}

static void end_window(struct window *w)
{
	struct lpmu_unit *units = READ_ONCE(lpmu_units), *unit, *last = NULL;

	/* With a section open on every unit, no NMI can charge an event meanwhile. */
	for (unit = units; unit; last = unit, unit = READ_ONCE(unit->next)) {
		struct lpmu_cpu *c = this_cpu_ptr(unit->cpu);

		lpmu_enter(c);
		/* A save counts an event's lost samples, and a restore lets it sample again. */
		if (READ_ONCE(w->throttling))
			lpmu_requeue(c, c->interrupting);
	}
	if (w->throttling)
		trace_lazypmu_throttle(false, w->interrupts);
	next_window(w);

	/* While the module loads, another unit may have joined the list by now. */
	for (unit = units; unit; unit = unit == last ? NULL : unit->next)
		lpmu_enable(this_cpu_ptr(unit->cpu));
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	/* The timer of a CPU that has gone offline ends up on another. */
	if (timer == this_cpu_ptr(&windows.timer))
		end_window(this_cpu_ptr(&windows));
	return HRTIMER_NORESTART;
}

void lpmu_throttle_at_start(const struct lpmu_cpu *c)
{
	struct window *w = this_cpu_ptr(&windows);

	if (unlikely(w->throttling) && !in_task() && !in_nmi() && !lpmu_in_handler(c))
		end_window(w);
}

/* Runs on another CPU, before @cpu comes up. */
static int prepare_cpu(unsigned int cpu)
{
	struct window *w = per_cpu_ptr(&windows, cpu);

	hrtimer_cancel(&w->timer);
	next_window(w);
	return 0;
}

int __init lpmu_throttle_init(void)
{
	unsigned int cpu;
	int state;

	if (lpmu_rate_init())
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct window *w = per_cpu_ptr(&windows, cpu);

		w->id = cpu + 1;
		w->arm = IRQ_WORK_INIT_HARD(arm_timer);
		hrtimer_setup(&w->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	}

	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/lazypmu:throttle",
					  prepare_cpu, NULL);
	if (state < 0) {
		lpmu_rate_exit();
		return state;
	}
	prepare_state = state;
	return 0;
}

void lpmu_throttle_exit(void)
{
	unsigned int cpu;

	cpuhp_remove_state_nocalls(prepare_state);
	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu_ptr(&windows, cpu)->arm);
		hrtimer_cancel(&per_cpu_ptr(&windows, cpu)->timer);
	}
	lpmu_rate_exit();
}
