// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the counters from the built-in driver, and handing them back.
 *
 * The first event takes the kernel's reservation of the counters, which locks that
 * driver out on all CPUs, and the last event gives it back. A CPU's registers are
 * claimed only when an event is added there, and only such CPUs are wiped in the end.
 *
 * In drop-in mode each CPU changes hands by itself, in dropin/hands.c. The first event
 * then only settles the policy, and the last only has the unused counters wiped.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mutex.h>
#include <linux/smp.h>
#include <asm/nmi.h>

#include "host/arrival.h"
#include "host/builtin_scrub.h"
#include "host/foreign.h"
#include "host/mode.h"
#include "host/owner.h"
#include "host/policy.h"
#include "host/unit.h"
#include "host/user_return.h"
#include "host/watchdog.h"
#include "switch/life.h"

/*
 * Events are opened under perf's locks, which nest inside the hotplug lock, so we
 * cannot take that one. Instead our hotplug callbacks take owner_lock, and a CPU in
 * ready_cpus stays online while owner_lock is held.
 */
static DEFINE_MUTEX(owner_lock);
static struct cpumask ready_cpus;
/* The open events. This changes from and to zero only under owner_lock. */
static atomic_t users;
static bool allow_guarded = true;
/* The counters that the host withheld at the takeover. Open events cannot be moved off later. */
static u32 left_out;

bool lpmu_owned(void)
{
	return atomic_read(&users);
}

bool lpmu_guarded_allowed(void)
{
	return READ_ONCE(allow_guarded);
}

u32 lpmu_allowed_pmds(const struct lpmu_type *type)
{
	return lpmu_working_pmds(type) & ~READ_ONCE(left_out) &
	       ~(lpmu_guarded_allowed() ? 0 : type->desc.guarded_pmds);
}

/* Tells a CPU which counters it has. It may be offline, as events can come early. */
static void set_counters(unsigned int cpu)
{
	struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu);
	const struct lpmu_type *type = lpmu_cpu_type(cpu);

	if (!type)
		return;
	WRITE_ONCE(c->allowed, lpmu_allowed_pmds(type));
	lpmu_attach(&c->regs, &type->desc, type->desc.pmd_mask & ~type->firmware);
}

static void release_counters(const struct lpmu_desc *desc, u32 pmds, u32 pmcs)
{
	unsigned int i;

	lpmu_for_each(i, pmcs)
		release_evntsel_nmi(desc->reserve_pmc[i]);
	lpmu_for_each(i, pmds)
		release_perfctr_nmi(desc->reserve_pmd[i]);
}

/* The built-in driver reserves every general counter, so those of any one type lock it out. */
static u32 reserved_counters(const struct lpmu_desc *desc)
{
	return lpmu_dropin ? 0 : desc->pmd_mask & ~desc->fixed_pmds;
}

/* The order is the built-in driver's, so if both of us try at once, one succeeds. */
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

static int probe(const struct cpumask *cpus)
{
	const char *why;
	int err = lpmu_probe_counters(cpus, &why);

	if (err)
		pr_err_ratelimited("no usable PMU: %s\n", why);
	return err;
}

static int probe_host(void)
{
	WRITE_ONCE(left_out, lpmu_probe_host(&ready_cpus));
	if (!left_out || lpmu_working_pmds(lpmu_type(0)) & ~left_out)
		return 0;
	pr_err_ratelimited("no usable PMU: the host withholds every counter\n");
	return -ENODEV;
}

static int take_over(void)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;
	unsigned int cpu;
	int err;

	err = reserve_counters(desc);
	if (err) {
		if (!lpmu_sole)
			lpmu_report_busy();
		return err;
	}
	err = probe(&ready_cpus) ?: probe_host();
	if (err) {
		release_counters(desc, reserved_counters(desc), reserved_counters(desc));
		return err;
	}

	lpmu_policy_freeze(&ready_cpus);
	for_each_possible_cpu(cpu)
		set_counters(cpu);
	for_each_cpu(cpu, &ready_cpus)
		per_cpu(lpmu_core_cpu, cpu).policy = lpmu_policy();
	if (!lpmu_dropin) {
		lpmu_foreign_watch(true);
		lpmu_builtin_scrub_expect();
	}
	return 0;
}

static void hand_back_cpu(void *unused)
{
	if (lpmu_dropin)
		lpmu_tidy(this_cpu_ptr(&lpmu_core_cpu));
	else
		lpmu_unclaim(this_cpu_ptr(&lpmu_core_cpu));
	lpmu_user_return_stop();
	lpmu_timers_stop(smp_processor_id());
}

/* A CPU that has had nothing but the watchdog is not to be disturbed. */
static bool needs_tidying(int cpu, void *unused)
{
	const struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu);

	return READ_ONCE(c->watched) || (READ_ONCE(c->regs.dirty) & ~READ_ONCE(c->regs.used_pmds));
}

static void hand_back(void)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;

	if (lpmu_dropin) {
		on_each_cpu_cond(needs_tidying, hand_back_cpu, NULL, true);
		lpmu_policy_thaw();
		return;
	}
	lpmu_foreign_watch(false);
	on_each_cpu_cond(lpmu_core_claimed, hand_back_cpu, NULL, true);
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
		atomic_fetch_inc_release(&users);
	return err;
}

void lpmu_owner_put(void)
{
	if (!atomic_dec_and_mutex_lock(&users, &owner_lock))
		return;
	hand_back();
	mutex_unlock(&owner_lock);
}

void lpmu_owner_doubt(const struct perf_event *event)
{
	if (event->parent || local64_read(&event->count) + atomic64_read(&event->child_count) ||
	    !event->total_time_running)
		return;

	guard(mutex)(&owner_lock);
	lpmu_probe_host(&ready_cpus);
}

bool lpmu_allow_guarded(bool allow)
{
	unsigned int cpu;

	guard(mutex)(&owner_lock);
	WRITE_ONCE(allow_guarded, allow);
	for_each_possible_cpu(cpu)
		set_counters(cpu);
	return atomic_inc_not_zero(&users);
}

void lpmu_owner_add_cpu(unsigned int cpu)
{
	guard(mutex)(&owner_lock);
	cpumask_set_cpu(cpu, &ready_cpus);
	if (!lpmu_owned()) {
		set_counters(cpu);
		return;
	}

	/* This may be the first CPU of its type. If no counter works, it gets no event. */
	if (probe(cpumask_of(cpu)))
		return;
	set_counters(cpu);
	scoped_guard(irqsave)
		lpmu_set_policy(this_cpu_ptr(&lpmu_core_cpu), lpmu_policy());
}

/*
 * Events come and go for a while after this, and again before the CPU is added
 * back. The eager policy wipes after each of them, so the last leaves nothing enabled.
 */
void lpmu_owner_remove_cpu(unsigned int cpu)
{
	guard(mutex)(&owner_lock);
	cpumask_clear_cpu(cpu, &ready_cpus);

	guard(irqsave)();
	lpmu_set_policy(this_cpu_ptr(&lpmu_core_cpu), LPMU_EAGER);
	lpmu_user_return_stop();
}
