// SPDX-License-Identifier: GPL-2.0
/*
 * Owning the hardware: taking the counters from the built-in driver and handing
 * them back, and keeping them through CPU hotplug, suspend and reboot.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/cpuhotplug.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/reboot.h>
#include <linux/topology.h>
#include <asm/nmi.h>

#include "host/builtin_scrub.h"
#include "host/call.h"
#include "host/foreign.h"
#include "host/owner.h"
#include "host/policy.h"
#include "host/unit.h"
#include "host/user_return.h"
#include "perf/bm.h"
#include "perf/nmi.h"
#include "perf/resched.h"
#include "pmu_ctxsw.h"

/* No counter gains more than 2^35 a second; a pair, with 48 bits, has room for more. */
#define MAX_RATE_BITS	35
#define MIN_FOLD_NS	(250 * NSEC_PER_USEC)
#define MAX_FOLD_NS	(10ULL * NSEC_PER_SEC)

bool lpmu_assume_idle;
module_param_named(assume_idle, lpmu_assume_idle, bool, 0444);
MODULE_PARM_DESC(assume_idle, "Promise that the built-in driver stays unused, on CPUs where lazypmu cannot make sure");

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
static bool loading = true;
static enum cpuhp_state prepare_state, online_state;

static DEFINE_PER_CPU(struct hrtimer, fold_timer);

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
	c->regs.writable = c->regs.desc->pmd_mask & ~lpmu_type_of(c)->firmware;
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
	lpmu_virt_sync(c);
	c->tidy = c->policy == LPMU_EAGER;
	c->ready = true;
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
	if (err)
		return err;

	if (lpmu_probe_counters(&owner_cpus, &why)) {
		pr_err_ratelimited("no usable PMU: %s\n", why);
		release_counters(desc, reserved_counters(desc), reserved_counters(desc));
		return -ENODEV;
	}

	if (lpmu_policy_wants_costs())
		lpmu_policy_set_costs(lpmu_time_accesses(&owner_cpus));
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

int lpmu_allow_guarded(bool allow)
{
	unsigned int cpu;
	int err = 0;

	scoped_guard(mutex, &owner_lock) {
		WRITE_ONCE(allow_guarded, allow);
		for_each_possible_cpu(cpu) {
			struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu);

			if (c->regs.desc)
				WRITE_ONCE(c->allowed, lpmu_allowed_pmds(lpmu_type_of(c)));
		}
		if (!atomic_inc_not_zero(&users))
			return 0;
	}

	for_each_online_cpu(cpu) {
		int ret = lpmu_resched_cpu(cpu);

		if (ret != -ENODEV)
			err = err ?: ret;
	}
	lpmu_owner_put();
	return err;
}

static DEFINE_MUTEX(smt_lock);
static unsigned int smt_off_users;

/* The kernel sets a CPU's sibling mask before our hotplug callback asks about it. */
static bool has_sibling(unsigned int cpu)
{
	return cpumask_weight(topology_sibling_cpumask(cpu)) > 1;
}

bool lpmu_smt_off_get(void)
{
	unsigned int cpu;

	guard(mutex)(&smt_lock);
	for_each_online_cpu(cpu) {
		if (has_sibling(cpu))
			return false;
	}
	smt_off_users++;
	return true;
}

void lpmu_smt_off_put(void)
{
	guard(mutex)(&smt_lock);
	smt_off_users--;
}

bool lpmu_smt_forbids(unsigned int cpu)
{
	guard(mutex)(&smt_lock);
	return smt_off_users && has_sibling(cpu);
}

/* Runs on another CPU, before @cpu comes up with who knows what in its registers. */
static int prepare_cpu(unsigned int cpu)
{
	struct lpmu_cpu *c = per_cpu_ptr(&lpmu_core_cpu, cpu);

	lpmu_owner_lock();
	lpmu_abandon(c);
	c->tidy = true;
	if (c->regs.desc)
		c->regs.strip = c->regs.desc->host_only;
	lpmu_abandon(per_cpu_ptr(&lpmu_bm_cpu, cpu));
	lpmu_nmi_prepare(cpu);
	lpmu_owner_unlock();
	return 0;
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

static int online_cpu(unsigned int cpu)
{
	struct lpmu_cpu *bm = per_cpu_ptr(&lpmu_bm_cpu, cpu);
	const char *why;
	int err;

	if (lpmu_smt_forbids(cpu)) {
		pr_warn("CPU %u stays offline: an open event needs SMT to be off\n", cpu);
		return -EBUSY;
	}

	err = lpmu_cpu_type(cpu) ? 0 : lpmu_describe_cpu(cpu, &why);
	if (err) {
		pr_err("no usable PMU on CPU %u: %s\n", cpu, why);
		return READ_ONCE(loading) ? err : 0;
	}

	if (bm->regs.desc) {
		guard(irqsave)();
		lpmu_take(bm);
	}
	lpmu_owner_add_cpu(cpu);
	return 0;
}

static int offline_cpu(unsigned int cpu)
{
	lpmu_owner_remove_cpu(cpu);
	return 0;
}

int __init lpmu_hotplug_init(void)
{
	unsigned int cpu;
	int err;

	for_each_possible_cpu(cpu)
		prepare_cpu(cpu);

	err = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/lazypmu:prepare",
					prepare_cpu, NULL);
	if (err < 0)
		return err;
	prepare_state = err;

	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/lazypmu:online",
				online_cpu, offline_cpu);
	if (err < 0) {
		cpuhp_remove_state_nocalls(prepare_state);
		return err;
	}
	online_state = err;
	WRITE_ONCE(loading, false);
	return 0;
}

void lpmu_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(online_state);
	cpuhp_remove_state_nocalls(prepare_state);
}

/* Suspend and hibernation take the other CPUs offline; this is for the last. */
static void suspend_cpu(void)
{
	lpmu_suspend(this_cpu_ptr(&lpmu_core_cpu));
	lpmu_suspend(this_cpu_ptr(&lpmu_bm_cpu));
}

static void resume_cpu(void)
{
	lpmu_resume(this_cpu_ptr(&lpmu_bm_cpu));
	lpmu_resume(this_cpu_ptr(&lpmu_core_cpu));
	lpmu_nmi_resume();
}

LPMU_DEFINE_SYSCORE(last_cpu, suspend_cpu, resume_cpu);

static void shut_down_cpu(void *unused)
{
	suspend_cpu();
}

/* The next kernel, after a kexec too, takes an enabled counter for broken hardware. */
static int on_reboot(struct notifier_block *nb, unsigned long action, void *data)
{
	on_each_cpu(shut_down_cpu, NULL, true);
	return NOTIFY_DONE;
}

static struct notifier_block reboot_notifier = { .notifier_call = on_reboot };

int __init lpmu_power_init(void)
{
	int err = register_reboot_notifier(&reboot_notifier);

	if (!err)
		register_syscore(&last_cpu);
	return err;
}

void lpmu_power_exit(void)
{
	unregister_syscore(&last_cpu);
	unregister_reboot_notifier(&reboot_notifier);
}

/* Says why the hardware cannot be driven, if so. */
static int check_hardware(void)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;
	int err;

	if ((desc->flags & LPMU_DESC_NO_RESERVE) && !lpmu_sole && !lpmu_assume_idle) {
		pr_err("shared mode is refused: on this CPU the built-in driver cannot be locked out. Boot with initcall_blacklist=init_hw_perf_events, or promise with assume_idle=1 that it stays unused\n");
		return -EBUSY;
	}
	if (desc->flags & LPMU_DESC_NO_SMT) {
		if (!lpmu_smt_off_get()) {
			pr_err("no usable PMU: Hyper-Threading is on, and siblings share every register; turn it off (nosmt)\n");
			return -ENODEV;
		}
		lpmu_smt_off_put();
	}

	/* Try the counters out, unless they are in use: then the first event will. */
	err = lpmu_owner_get();
	if (!err)
		lpmu_owner_put();
	else if (err == -EBUSY)
		pr_notice(LPMU_BUSY_ADVICE);
	return err == -EBUSY ? 0 : err;
}

int __init lpmu_host_init(void)
{
	int err;

	lpmu_fold_timer_init();
	err = lpmu_hotplug_init();
	if (err)
		return err;
	err = lpmu_foreign_init();
	if (err)
		goto err_hotplug;
	err = check_hardware() ?: lpmu_power_init();
	if (!err)
		return 0;

	lpmu_foreign_exit();
err_hotplug:
	lpmu_hotplug_exit();
	return err;
}

void lpmu_host_exit(void)
{
	lpmu_power_exit();
	lpmu_foreign_exit();
	lpmu_hotplug_exit();
}
