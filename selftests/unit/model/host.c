// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for the module's files that need a whole kernel: its entry, the probe,
 * the reservation of the counters and hotplug.
 */
#include "host/arrival.h"
#include "host/builtin_scrub.h"
#include "host/foreign.h"
#include "host/mode.h"
#include "host/rdpmc_right.h"
#include "host/unit.h"
#include "host/user_return.h"
#include "model.h"
#include "perf/callbacks.h"
#include "perf/nmi.h"
#include "perf/rate.h"
#include "perf/rdpmc.h"
#include "perf/throttle.h"
#include "switch/hooks.h"
#include "switch/life.h"
#include "switch/overflow.h"

static struct lpmu_unit unit = {
	.cpu = &lpmu_core_cpu,
	.interrupt = lpmu_overflow,
	.pmu.event_mapped = lpmu_event_mapped,
	.pmu.event_idx = lpmu_event_idx,
};

void host_load(void)
{
	for_each_cpu(cpu) {
		struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu - model.cpu);
		const struct lpmu_desc *desc = &cpu->type->told.desc;

		cpu->c = c;
		c->allowed = desc->pmd_mask & ~cpu->firmware;
		c->policy = model.policy;
		lpmu_attach(&c->regs, desc, c->allowed);
	}
	lpmu_arrival_init();
	lpmu_throttle_init();
	lpmu_nmi_init();
	lpmu_units = NULL;
	lpmu_unit_add(&unit);
	lpmu_callbacks_set(&unit.pmu);
	model.pmu = &unit.pmu;
}

/* The last event has closed. */
void host_hand_back(void)
{
	if (!this_cpu->c->claimed)
		return;
	lpmu_unclaim(this_cpu->c);
	lpmu_user_return_stop();
	lpmu_timers_stop(smp_processor_id());
}

void host_cpu_offline(void)
{
	lpmu_set_policy(this_cpu->c, LPMU_EAGER);
	lpmu_user_return_stop();
}

void host_cpu_prepare(void)
{
	if (model.mutation != NO_FORGETTING)
		lpmu_abandon(this_cpu->c);
	lpmu_timers_stop(smp_processor_id());
}

void host_cpu_online(void)
{
	lpmu_set_policy(this_cpu->c, model.policy);
}

struct lpmu_type *lpmu_type(unsigned int i)
{
	return i < model.nr_types ? &model.type[i].told : NULL;
}

/* The model has no built-in driver, and a right to use RDPMC takes effect at once. */

DEFINE_PER_CPU(bool, lpmu_right_delayed);
bool lpmu_dropin;

bool lpmu_hook_user_rdpmc(void)
{
	return lpmu_hw_user_rdpmc();
}

bool lpmu_foreign_overflow(void)
{
	return false;
}

void lpmu_builtin_scrub_init(void)
{
}

void lpmu_builtin_scrub_trigger(void)
{
}

void lpmu_right_init(void)
{
}

bool lpmu_right_get(struct mm_struct *mm)
{
	return true;
}

void lpmu_right_put(struct mm_struct *mm)
{
}

void lpmu_right_catch_up(void)
{
}

/* Its perf has no throttle of its own, and swaps no contexts. */

int lpmu_rate_init(void)
{
	return 0;
}

void lpmu_rate_exit(void)
{
}

bool lpmu_rate_reached(struct lpmu_event *ev, u64 samples)
{
	return false;
}

void lpmu_hook_follow_task(struct lpmu_event *ev, bool on)
{
}
