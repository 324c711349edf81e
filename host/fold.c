// SPDX-License-Identifier: GPL-2.0
/* The fold timer, which keeps counts from missing a wrap. */
#include "compat.h"

#include "host/fold.h"
#include "host/unit.h"
#include "pmu_ctxsw.h"

/* No counter gains more than 2^35 a second; a pair, with 48 bits, has room for more. */
#define MAX_RATE_BITS	35
#define MIN_FOLD_NS	(250 * NSEC_PER_USEC)
#define MAX_FOLD_NS	(10ULL * NSEC_PER_SEC)

static DEFINE_PER_CPU(struct hrtimer, fold_timer);

static ktime_t interval(const struct lpmu_desc *desc)
{
	int quarter = min_t(int, desc->width - 2, MAX_RATE_BITS + 4);
	u64 ns = mul_u64_u32_shr(BIT_ULL(quarter), NSEC_PER_SEC, MAX_RATE_BITS);

	return ns_to_ktime(clamp_t(u64, ns, MIN_FOLD_NS, MAX_FOLD_NS));
}

static enum hrtimer_restart fold(struct hrtimer *timer)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	lpmu_fold(c);
	hrtimer_forward_now(timer, interval(c->regs.desc));
	return HRTIMER_RESTART;
}

void lpmu_fold_timer_start(void)
{
	hrtimer_start(this_cpu_ptr(&fold_timer), interval(this_cpu_read(lpmu_core_cpu.regs.desc)),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

void lpmu_fold_timer_stop(unsigned int cpu)
{
	hrtimer_cancel(per_cpu_ptr(&fold_timer, cpu));
}

void __init lpmu_fold_timer_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(per_cpu_ptr(&fold_timer, cpu), fold, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
}
