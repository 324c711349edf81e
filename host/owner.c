// SPDX-License-Identifier: GPL-2.0
/* Taking the counters from the built-in driver, and handing them back. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mutex.h>
#include <asm/nmi.h>

#include "host/builtin_scrub.h"
#include "host/call.h"
#include "host/fold.h"
#include "host/foreign.h"
#include "host/owner.h"
#include "host/policy.h"
#include "host/unit.h"
#include "host/user_return.h"
#include "host/watchdog.h"
#include "pmu_ctxsw.h"
#include "switch/life.h"

/*
 * Events are opened under perf's locks, which nest inside the hotplug lock. So
 * that one cannot be taken here. Instead our hotplug callbacks take owner_lock,
 * and a CPU in owner_cpus stays online while it is held.
 */
static DEFINE_MUTEX(owner_lock);
static struct cpumask owner_cpus;
/* Changes from and to zero under owner_lock. */
static atomic_t users;
static bool allow_guarded = true;

void lpmu_owner_lock(void)
{
	mutex_lock(&owner_lock);
}

void lpmu_owner_unlock(void)
{
	mutex_unlock(&owner_lock);
}

bool lpmu_owned(void)
{
	return atomic_read(&users);
}

static void on_each_owner_cpu(void (*fn)(void))
{
	lockdep_assert_held(&owner_lock);
	lpmu_call_on_cpus(&owner_cpus, fn);
}

u32 lpmu_allowed_pmds(const struct lpmu_type *type)
{
	u32 pmds = type->desc.pmd_mask & ~(type->firmware | type->dead);

	return READ_ONCE(allow_guarded) ? pmds : pmds & ~type->desc.guarded_pmds;
}

/* Also for a CPU that is offline: perf may add events before it is fully up. */
static void configure(struct lpmu_cpu *c)
{
	if (!c->regs.desc)
		return;
	lpmu_attach(&c->regs, c->regs.desc, c->regs.desc->pmd_mask & ~lpmu_type_of(c)->firmware);
	c->policy = lpmu_policy();
	WRITE_ONCE(c->allowed, lpmu_allowed_pmds(lpmu_type_of(c)));
}

static void take_cpu(void)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	if (!lpmu_sole)
		lpmu_flush_builtin_scrub();

	guard(irqsave)();
	lpmu_suspend(c);
	c->tidy = c->policy == LPMU_EAGER;
	c->claimed = true;
	lpmu_resume(c);
	lpmu_fold_timer_start();
}

/*
 * On a CPU that is going offline, events come and go for a while yet. Tidying
 * up after each leaves nothing enabled after the last.
 */
static void leave_cpu(void)
{
	struct lpmu_cpu *c = this_cpu_ptr(&lpmu_core_cpu);

	lpmu_fold_timer_stop(smp_processor_id());

	guard(irqsave)();
	lpmu_unwatch_user_return();
	lpmu_disable(c);
	c->tidy = true;
	lpmu_enable(c);
}

static void release_counters(const struct lpmu_desc *desc, u32 pmds, u32 pmcs)
{
	unsigned int i;

	lpmu_for_each(i, pmcs)
		release_evntsel_nmi(desc->reserve_pmc[i]);
	lpmu_for_each(i, pmds)
		release_perfctr_nmi(desc->reserve_pmd[i]);
}

/* The built-in driver needs every counter, so those of one type lock it out. */
static u32 reserved_counters(const struct lpmu_desc *desc)
{
	return desc->pmd_mask & ~desc->fixed_pmds;
}

/* In the built-in driver's order, so that of two who race, one wins. */
static int reserve_counters(const struct lpmu_desc *desc)
{
	u32 pmds = 0, pmcs = 0;
	unsigned int i;

	lpmu_for_each(i, reserved_counters(desc)) {
		if (!reserve_perfctr_nmi(desc->reserve_pmd[i]))
			goto busy;
		pmds |= BIT(i);
	}
	lpmu_for_each(i, reserved_counters(desc)) {
		if (!reserve_evntsel_nmi(desc->reserve_pmc[i]))
			goto busy;
		pmcs |= BIT(i);
	}
	return 0;
busy:
	release_counters(desc, pmds, pmcs);
	return -EBUSY;
}

static int take_over(void)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;
	unsigned int cpu;
	const char *why;
	int err;

	err = reserve_counters(desc);
	if (err) {
		if (!lpmu_sole)
			lpmu_report_busy();
		return err;
	}

	if (lpmu_probe_counters(&owner_cpus, &why)) {
		pr_err_ratelimited("no usable PMU: %s\n", why);
		release_counters(desc, reserved_counters(desc), reserved_counters(desc));
		return -ENODEV;
	}

	lpmu_policy_freeze(&owner_cpus);
	for_each_possible_cpu(cpu)
		configure(per_cpu_ptr(&lpmu_core_cpu, cpu));
	on_each_owner_cpu(take_cpu);
	lpmu_foreign_watch(true);
	return 0;
}

static void hand_back_cpu(void)
{
	leave_cpu();

	guard(irqsave)();
	lpmu_abandon(this_cpu_ptr(&lpmu_core_cpu));
}

static void hand_back(void)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;
	unsigned int cpu;

	lpmu_foreign_watch(false);
	on_each_owner_cpu(hand_back_cpu);
	for_each_cpu_andnot(cpu, cpu_possible_mask, &owner_cpus)
		lpmu_abandon(per_cpu_ptr(&lpmu_core_cpu, cpu));
	release_counters(desc, reserved_counters(desc), reserved_counters(desc));
	lpmu_policy_thaw();
	if (!lpmu_sole)
		lpmu_watchdog_check();
}

int lpmu_owner_get(void)
{
	int err = 0;

	if (atomic_inc_not_zero(&users))
		return 0;

	guard(mutex)(&owner_lock);
	if (!lpmu_owned())
		err = take_over();
	if (!err)
		atomic_inc_return(&users);	/* orders the takeover before its users */
	return err;
}

void lpmu_owner_put(void)
{
	if (!atomic_dec_and_mutex_lock(&users, &owner_lock))
		return;
	hand_back();
	mutex_unlock(&owner_lock);
}

bool lpmu_guarded_allowed(void)
{
	return READ_ONCE(allow_guarded);
}

bool lpmu_allow_guarded(bool allow)
{
	unsigned int cpu;

	guard(mutex)(&owner_lock);
	WRITE_ONCE(allow_guarded, allow);
	for_each_possible_cpu(cpu) {
		struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu);

		if (c->regs.desc)
			WRITE_ONCE(c->allowed, lpmu_allowed_pmds(lpmu_type_of(c)));
	}
	return atomic_inc_not_zero(&users);
}

void lpmu_owner_add_cpu(unsigned int cpu)
{
	struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu);
	const char *why;

	guard(mutex)(&owner_lock);
	if (!c->regs.desc)
		lpmu_attach(&c->regs, &lpmu_cpu_type(cpu)->desc, 0);
	cpumask_set_cpu(cpu, &owner_cpus);
	if (!lpmu_owned())
		return;

	lpmu_probe_counters(cpumask_of(cpu), &why);
	configure(c);
	take_cpu();
}

void lpmu_owner_remove_cpu(unsigned int cpu)
{
	guard(mutex)(&owner_lock);
	if (cpumask_test_and_clear_cpu(cpu, &owner_cpus) && lpmu_owned())
		leave_cpu();
}
