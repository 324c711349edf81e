// SPDX-License-Identifier: GPL-2.0
/*
 * The fold timer.
 *
 * A counting event's counter does not interrupt when it wraps. So a timer adds
 * what each counter has gained to its event's 64-bit count, which is called
 * folding, well within each wrap. Stopping the timer at every switch-out would be
 * dear. Instead it ends when it finds the CPU without an event, and the next event
 * to arrive starts it again. A steady event interrupts, and so needs no timer.
 */
#include "compat.h"

#include "host/fold.h"
#include "host/unit.h"
#include "pmu_ctxsw.h"

/* No counter gains more than 2^35 a second. */
#define MAX_RATE_BITS	35
#define MIN_FOLD_NS	(250 * NSEC_PER_USEC)
#define MAX_FOLD_NS	(10ULL * NSEC_PER_SEC)

static DEFINE_PER_CPU(struct hrtimer, fold_timer);

/* The time for a quarter of a wrap at that rate, within the limits above. */
static ktime_t interval(const struct lpmu_desc *desc)
{
	int quarter = min_t(int, desc->width - 2, MAX_RATE_BITS + 4);
	u64 ns = mul_u64_u32_shr(BIT_ULL(quarter), NSEC_PER_SEC, MAX_RATE_BITS);

	return ns_to_ktime(clamp_t(u64, ns, MIN_FOLD_NS, MAX_FOLD_NS));
}

static enum hrtimer_restart fold(struct hrtimer *timer)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	/* The timer of a CPU that has gone offline ends up on another. */
	if (timer != this_cpu_ptr(&fold_timer))
		return HRTIMER_NORESTART;
	if (!lpmu_has_events(c)) {
		c->announce = true;
		return HRTIMER_NORESTART;
	}
	lpmu_fold(c);
	hrtimer_forward_now(timer, interval(c->regs.desc));
	return HRTIMER_RESTART;
}

void lpmu_fold_timer_start(void)
{
	struct hrtimer *timer = this_cpu_ptr(&fold_timer);

	if (!hrtimer_active(timer))
		hrtimer_start(timer, interval(this_cpu_read(lpmu_core_cpu.regs.desc)),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

void lpmu_fold_timer_stop(unsigned int cpu)
{
	hrtimer_cancel(per_cpu_ptr(&fold_timer, cpu));
	per_cpu(lpmu_core_cpu, cpu).announce = true;
}

void __init lpmu_fold_timer_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		hrtimer_setup(per_cpu_ptr(&fold_timer, cpu), fold, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		lpmu_fold_timer_stop(cpu);
	}
}
