// SPDX-License-Identifier: GPL-2.0
/*
 * Returns 200 times without a call, as return-oriented code does. A program for perf to watch.
 * It has no start-up code, whose length would decide where in the chain a window ends.
 */
#include <sys/prctl.h>
#include <sys/syscall.h>

void forged_returns(long turns, int last_prctl);

void _start(void)
{
	forged_returns(200, PR_TASK_PERF_EVENTS_ENABLE);
	asm volatile("syscall" : : "a" (SYS_exit), "D" (0));
}
