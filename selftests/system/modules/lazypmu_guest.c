// SPDX-License-Identifier: GPL-2.0
/*
 * For guest.c, as the emulator has no VMX: writing N to the parameter "turns" retires N
 * branches between the tracepoints that KVM passes round a guest's run.
 */
#include <linux/module.h>
#include <linux/sched.h>

#define CREATE_TRACE_POINTS
#include "lazypmu_guest.h"

static int run_guest(const char *val, const struct kernel_param *kp)
{
	unsigned long turns;

	if (kstrtoul(val, 0, &turns) || !turns)
		return -EINVAL;
	guard(irqsave)();
	trace_kvm_entry(NULL, false);
	current->flags |= PF_VCPU;
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns));
	current->flags &= ~PF_VCPU;
	trace_kvm_exit(NULL, 1);
	return 0;
}

static const struct kernel_param_ops turns_ops = { .set = run_guest };
module_param_cb(turns, &turns_ops, NULL, 0200);

MODULE_DESCRIPTION("Poses as KVM, to test exclude_guest and exclude_host on Intel");
MODULE_LICENSE("GPL");
