// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for exclude_guest and exclude_host on Intel.
 *
 * There the counters cannot tell a guest from the host, and KVM switches the global
 * control as the built-in driver tells it to. We do that ourselves, at the tracepoints
 * that KVM passes just before it enters a guest and just after it has left. The
 * instructions between those and the guest are taken for the guest's.
 *
 * This would be needless if KVM asked every PMU driver in perf_guest_get_msrs().
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/tracepoint.h>

#include "host/guest.h"
#include "host/probe.h"
#include "host/unit.h"
#include "switch/facility.h"

struct kvm_vcpu;

static void on_entry(void *data, struct kvm_vcpu *vcpu, bool force_immediate_exit)
{
	guard(irqsave)();
	lpmu_facilities_guest(this_cpu_ptr(&lpmu_core_cpu), true);
}

static void on_exit(void *data, struct kvm_vcpu *vcpu, u32 isa)
{
	guard(irqsave)();
	lpmu_facilities_guest(this_cpu_ptr(&lpmu_core_cpu), false);
}

static void *probe_for(const struct tracepoint *tp)
{
	if (!strcmp(tp->name, "kvm_entry"))
		return on_entry;
	return strcmp(tp->name, "kvm_exit") ? NULL : on_exit;
}

static void attach(struct tracepoint *tp, void *unused)
{
	if (probe_for(tp) && tracepoint_probe_register(tp, probe_for(tp), NULL))
		pr_err("cannot follow %s: do not run guests while events are open\n", tp->name);
}

static void detach(struct tracepoint *tp, void *unused)
{
	if (probe_for(tp) && !tracepoint_probe_unregister(tp, probe_for(tp), NULL))
		tracepoint_synchronize_unregister();
}

/* The modules that are loaded come when this is registered, and go when it is unregistered. */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tp = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (state == MODULE_STATE_COMING)
			attach(tp, NULL);
		else if (state == MODULE_STATE_GOING)
			detach(tp, NULL);
	}
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_module };

static bool needed(void)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;

	return desc->global_ctl && !desc->host_only;
}

int __init lpmu_guest_init(void)
{
	int err;

	if (!needed())
		return 0;
	err = register_tracepoint_module_notifier(&notifier);
	if (!err)
		for_each_kernel_tracepoint(attach, NULL);
	return err;
}

void lpmu_guest_exit(void)
{
	if (!needed())
		return;
	for_each_kernel_tracepoint(detach, NULL);
	unregister_tracepoint_module_notifier(&notifier);
}
