/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A workload with known user-mode counts. It is a script of system calls, run by an assembly
 * loop that also starts and stops the events, so that no compiled code is counted:
 *
 *	begin; rounds * { for each call: { spin; call; } }; end;
 *
 * A child that the script forks spins once and exits.
 */
#ifndef MEASURE_WORK_H
#define MEASURE_WORK_H

#define CALL_SIZE	40
#define WORK_ROUNDS	0
#define WORK_SPINS	8
#define WORK_NR_CALLS	16
#define WORK_BEGIN	24
#define WORK_END	(WORK_BEGIN + CALL_SIZE)
#define WORK_CALLS	(WORK_END + CALL_SIZE)

/* Instructions in one turn of the spin loop, of which one is a branch. */
#define SPIN_LENGTH	3

#ifndef __ASSEMBLER__

#include "util.h"

#define WORK_MAX_CALLS	16

struct call {
	long number, args[4];
};

struct work {
	long rounds, spins, nr_calls;
	struct call begin, end, calls[WORK_MAX_CALLS];
};

/* The bounds of the workload's code, for checking sampled addresses. */
extern const char work_text_start[], work_text_end[];

/** work_new() - an empty script that begins and ends by switching all of the caller's events */
struct work work_new(long rounds, long spins);

/** work_spin() - a complete script that just spins */
struct work work_spin(long spins);

/** work_gate() - make the script switch only @fd, and with it any group that @fd leads */
void work_gate(struct work *work, int fd);

/** work_watch() - make it switch nothing, but read @size bytes of @fd at its begin and end */
void work_watch(struct work *work, int fd, void *before, void *after, size_t size);

/** work_call() - append a system call, which must not fail */
void work_call(struct work *work, long number, long arg0, long arg1, long arg2);

/** work_sleep() - append a short sleep */
void work_sleep(struct work *work);

/** work_migrate() - append a move to the second CPU, and one back to the first */
void work_migrate(struct work *work);

/** work_fork() - append a fork, and a wait for the child */
void work_fork(struct work *work);

/** work_run() - run the script */
void work_run(const struct work *work);

/** work_instructions() - user-mode instructions of one run, with those of its @children or not */
uint64_t work_instructions(const struct work *work, bool children);

/** work_branches() - the same for branches */
uint64_t work_branches(const struct work *work, bool children);

/** spin() - retire @turns branches, at least one, and switch no event */
void spin(long turns);

/** spin_forever() - for child_start() */
void spin_forever(void *unused);

/* The loop in assembly behind work_run(). */
long work_loop(const struct work *work);

#endif
#endif
