// SPDX-License-Identifier: GPL-2.0
/* count_writes COMMAND...: runs it on this CPU, and says how often the emulated PMU was written. */
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "emu_abi.h"
#include "util.h"

static void execute(void *argv)
{
	sys(execvp(*(char **)argv, argv), "execvp");
}

int main(int argc, char **argv)
{
	uint32_t before;
	cpu_set_t here;

	must(argc > 1, "usage: count_writes COMMAND...");
	must(emu_present(), "this needs the emulated PMU");
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sys(sched_setaffinity(0, sizeof(here), &here), "sched_setaffinity");

	before = emu_read_totals().writes;
	child_wait(child_start(execute, argv + 1));
	printf("%u writes to the PMU's registers\n", emu_read_totals().writes - before);
	return 0;
}
