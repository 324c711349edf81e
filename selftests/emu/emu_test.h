/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of the emulator itself share. They need no module, and no event open. */
#ifndef SELFTESTS_EMU_TEST_H
#define SELFTESTS_EMU_TEST_H

#include "emu_abi.h"
#include "pmu.h"

/* What one turn of mix() retires. */
#define MIX_INSNS	22
#define MIX_BRANCHES	9
#define MIX_COND	2
#define MIX_NOT_TAKEN	1
#define MIX_CALLS	2
#define MIX_RETURNS	2
#define MIX_TAKEN	7
#define MIX_FAR		1

/* The instructions in one turn of the others. */
#define FAULT_INSNS	19
#define PATCH_INSNS	5

void mix(long turns);
void fault_turns(long turns);
extern const char patch_self[], patch_self_end[];

/**
 * struct gauge - something to read before and after a workload
 * @read: reads it, in the same user-mode instructions each time
 * @arg: for @read
 * @alone: measure again if the task was switched out meanwhile
 */
struct gauge {
	uint64_t (*read)(long arg);
	long arg;
	bool alone;
};

/** measure() - what @turns of @workload add to @gauge, the reading's own share included */
uint64_t measure(const struct gauge *gauge, void (*workload)(long turns), long turns);

/** per_turn() - what one more turn of @workload adds to @gauge, which must be a whole number */
uint64_t per_turn(const struct gauge *gauge, void (*workload)(long turns));

/** profile_in() - whether the profile is one of @names, which spaces separate */
bool profile_in(const char *names);

/** option() - the value of the profile's option @name, with 1 for "on"; or @fallback */
long option(const char *name, long fallback);

/** visit_cpu() - move to @cpu and describe it in hw; false if there is no such CPU */
bool visit_cpu(int cpu);

/** on_atom() - whether this CPU is the smaller type of a hybrid */
bool on_atom(void);

/** generic() - a generic event of the built-in PMU that covers this CPU */
struct perf_event_attr generic(uint64_t config);

/** read_event() - a gauge's reading of the event @fd */
uint64_t read_event(long fd);

#define for_each_cpu(cpu)	for (int cpu = 0; visit_cpu(cpu); cpu++)

#define EMU_TEST_MAIN							\
	int main(int argc, char **argv)					\
	{								\
		if (!emu_present() || geteuid())			\
			ksft_exit_skip("needs root on the emulator\n");	\
		settings_init();					\
		visit_cpu(0);						\
		exit(test_harness_run(argc, argv));			\
	}

#endif
