// SPDX-License-Identifier: GPL-2.0
/*
 * What the drop-in mode assumes. The built-in driver makes no promise to a module, so
 * each assumption that can be tried out is tried before anything is changed.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/cpu.h>
#include <linux/slab.h>
#include <asm/topology.h>

#include "dropin/builtin.h"
#include "dropin/conditions.h"
#include "host/probe.h"
#include "host/setting.h"
#include "host/thread.h"

/* One of the events that corrupt the SMT sibling's counters on Sandy Bridge to Haswell. */
#define LEAKING_EVENT	0x81d0

/* While this event is open, KVM cannot create a guest that has a mediated PMU. */
static struct perf_event *mediation_guard;

static int __init refuse(int err, const char *why)
{
	pr_err("mode=dropin is refused: %s\n", why);
	return err;
}

const char *lpmu_objection(const struct lpmu_desc *desc)
{
	const struct lpmu_raw raw = { .config = LEAKING_EVENT, .user = true };
	struct lpmu_spec spec = {};
	const char *why;

	if (desc->flags & LPMU_DESC_STICKY_CTL)
		return "the two drivers encode a Pentium 4's events differently";
	if (desc->flags & LPMU_DESC_NO_RESERVE)
		return "on Intel's version 6, the built-in driver relies on registers that lazypmu clears";
	if (desc->note[0])
		return desc->note;
	if (__max_threads_per_core > 1 && !desc->family->encode(desc, &raw, &spec, &why) &&
	    (spec.flags & LPMU_SPEC_NO_SMT))
		return "on this CPU, SMT siblings must schedule their counters together";
	return NULL;
}

static int __init check_hardware(void)
{
	struct lpmu_desc *desc __free(kfree) = kzalloc(sizeof(*desc), GFP_KERNEL);
	const char *why;
	int err;

	if (!desc)
		return -ENOMEM;
	scoped_guard(preempt)
		err = lpmu_x86_describe(&lpmu_this_cpu, desc, &why);
	if (err)
		return refuse(err, why);
	why = lpmu_objection(desc);
	return why ? refuse(-EOPNOTSUPP, why) : 0;
}

/* Whether a function is one of the kernel's own. Those of modules have higher addresses. */
#define is_the_kernels(fn)	((fn) && (unsigned long)(fn) < MODULES_VADDR)
#define is_original(pmu, fn)	(is_the_kernels((pmu)->fn) && (pmu)->fn == lpmu_builtin.fn)

static bool __init callbacks_are_original(const struct pmu *pmu)
{
	return !pmu->module && is_original(pmu, event_init) && is_original(pmu, pmu_disable) &&
	       is_original(pmu, pmu_enable) && is_original(pmu, add) && is_original(pmu, del) &&
	       is_original(pmu, start) && is_original(pmu, stop) && is_original(pmu, read) &&
	       is_original(pmu, start_txn) && is_original(pmu, commit_txn) &&
	       is_original(pmu, cancel_txn) && is_original(pmu, event_idx);
}

static int __init check_callbacks(void)
{
	struct pmu *pmu;

	lpmu_for_each_builtin(pmu) {
		if (!callbacks_are_original(pmu))
			return refuse(-EBUSY, "the built-in driver's callbacks are not its own");
	}
	if (!lpmu_builtin_nmi || !is_the_kernels(lpmu_builtin_nmi->handler))
		return refuse(-EBUSY, "the built-in driver's NMI handler cannot be found");
	return 0;
}

/* An event that got no counter proves nothing. That happens only if pinned events have them all. */
static bool __init is_listed_if_active(struct perf_event *event)
{
	struct perf_event *events[LPMU_BUILTIN_EVENTS];
	unsigned int n;

	guard(irqsave)();
	n = lpmu_builtin_events(events);
	while (n--) {
		if (events[n] == event)
			return true;
	}
	return event->state != PERF_EVENT_STATE_ACTIVE;
}

static const char * __init examine(struct perf_event *event)
{
	const u64 control = ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS;

	if (event->pmu_private || !event->destroy)
		return "the built-in driver keeps its events in a way that lazypmu does not know";
	if ((event->hw.config & control) != ARCH_PERFMON_EVENTSEL_USR ||
	    !(event->hw.config & ARCH_PERFMON_EVENTSEL_EVENT) || event->hw.extra_reg.reg)
		return "the built-in driver encodes its events in a way that lazypmu does not know";
	perf_event_enable(event);
	if (!is_listed_if_active(event))
		return "perf lists the events of a CPU in a way that lazypmu does not know";
	return NULL;
}

static int __init check_an_event(void)
{
	struct perf_event *event;
	const char *why = NULL;
	int cpu;

	lpmu_migrate_disable();
	cpu = smp_processor_id();
	event = lpmu_builtin_open(lpmu_builtin_of(cpu)->type, cpu);
	if (!IS_ERR(event)) {
		why = examine(event);
		perf_event_release_kernel(event);
	}
	migrate_enable();

	if (IS_ERR(event))
		return refuse(PTR_ERR(event), "the built-in driver takes no CPU-wide event");
	return why ? refuse(-EOPNOTSUPP, why) : 0;
}

/* With a mediated PMU, KVM loads a guest's values into the registers, and tells no module. */
static int __init forbid_mediation(void)
{
	struct perf_event *event;
	struct vfsmount *sysfs;
	bool on;
	int cpu;

	if (!(lpmu_builtin.capabilities & PERF_PMU_CAP_MEDIATED_VPMU))
		return 0;

	sysfs = lpmu_settings_mount("sysfs");
	if (IS_ERR(sysfs))
		return refuse(PTR_ERR(sysfs), "KVM's settings cannot be read");
	on = lpmu_setting_on(sysfs, "module/kvm_intel/parameters/enable_mediated_pmu", "N\n") ||
	     lpmu_setting_on(sysfs, "module/kvm_amd/parameters/enable_mediated_pmu", "N\n");
	kern_unmount(sysfs);
	if (on)
		return refuse(-EBUSY, "KVM's mediated virtual PMU is on (enable_mediated_pmu)");

	/* KVM may yet be loaded with it on. perf keeps it from any event that counts guests. */
	cpu = cpumask_first(cpu_online_mask);
	event = lpmu_builtin_open(lpmu_builtin_of(cpu)->type, cpu);
	if (IS_ERR(event))
		return refuse(PTR_ERR(event), "KVM's mediated virtual PMU cannot be kept off");
	mediation_guard = event;
	return 0;
}

int __init lpmu_conditions_init(void)
{
	int err;

	if (IS_ENABLED(CONFIG_PREEMPTION) && !IS_ENABLED(CONFIG_TASKS_RCU))
		return refuse(-EOPNOTSUPP, "unloading it would need CONFIG_TASKS_RCU");
	err = check_hardware();
	if (err)
		return err;

	err = lpmu_builtin_find();
	if (err == -EOPNOTSUPP && PERF_PMU_CAP_MEDIATED_VPMU)
		return refuse(-EBUSY, "a guest is using KVM's mediated virtual PMU");
	if (err == -ENOMEM && boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		return refuse(err, "each type of core needs a CPU online, or memory is short");
	if (err)
		return refuse(err, "the built-in driver takes no event");
	return check_callbacks() ?: check_an_event() ?: forbid_mediation();
}

void lpmu_conditions_exit(void)
{
	if (mediation_guard)
		perf_event_release_kernel(mediation_guard);
}
