// SPDX-License-Identifier: GPL-2.0
/* For lockup.c: while the parameter "locked" is 1, CPU 1 spins with interrupts off. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>

#define MAX_NS	(60ULL * NSEC_PER_SEC)

static bool locked, begun;

static void spin(void *unused)
{
	u64 end = ktime_get_mono_fast_ns() + MAX_NS;
	unsigned int i;

	/* As drop-in.rst says, the watchdog pauses while this thread takes the CPU. */
	if (strstarts(current->comm, "lazypmu/"))
		return;
	WRITE_ONCE(begun, true);

	/* The emulator runs these at no cost, and so the watchdog's cycles pass quickly. */
	while (READ_ONCE(locked) && ktime_get_mono_fast_ns() < end) {
		for (i = 0; i < 1000; i++)
			asm volatile(".rept 400; nop; .endr");
	}
}

static call_single_data_t csd = CSD_INIT(spin, NULL);

static int lock_up(void)
{
	int err;

	WRITE_ONCE(begun, false);
	do {
		err = smp_call_function_single_async(1, &csd);
		if (err && err != -EBUSY)
			return err;
		fsleep(USEC_PER_MSEC);
	} while (!READ_ONCE(begun));
	return 0;
}

static int set_locked(const char *val, const struct kernel_param *kp)
{
	int err = param_set_bool(val, kp);

	if (err)
		return err;
	if (locked)
		return lock_up();
	/* This waits until the CPU takes interrupts again. */
	return smp_call_function_single(1, spin, NULL, true);
}

static const struct kernel_param_ops locked_ops = {
	.set = set_locked,
	.get = param_get_bool,
};
module_param_cb(locked, &locked_ops, &locked, 0644);

MODULE_DESCRIPTION("Locks a CPU up, to test the NMI watchdog");
MODULE_LICENSE("GPL");
