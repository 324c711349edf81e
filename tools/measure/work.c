// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "event.h"
#include "work.h"

static_assert(sizeof(struct call) == CALL_SIZE, "work_loop.S knows this layout");
static_assert(offsetof(struct work, begin) == WORK_BEGIN, "work_loop.S knows this layout");

/* What each part of work_loop.S retires, the turns of its spin loop apart. */
struct cost {
	int once, round, call, child, turn;
};

static const struct cost instructions = { 7, 4, 15, 8, SPIN_LENGTH };
static const struct cost near_branches = { 0, 1, 2, 1, 1 };
static const struct cost all_branches = { 1, 1, 3, 2, 1 };

struct work work_new(long rounds, long spins)
{
	return (struct work) {
		.rounds = rounds,
		.spins = spins,
		.begin = { SYS_prctl, { PR_TASK_PERF_EVENTS_ENABLE } },
		.end = { SYS_prctl, { PR_TASK_PERF_EVENTS_DISABLE } },
	};
}

struct work work_spin(long spins)
{
	struct work work = work_new(1, spins);

	work_call(&work, SYS_getppid, 0, 0, 0);
	return work;
}

void work_gate(struct work *work, int fd)
{
	work->begin = (struct call) { SYS_ioctl, { fd, PERF_EVENT_IOC_ENABLE } };
	work->end = (struct call) { SYS_ioctl, { fd, PERF_EVENT_IOC_DISABLE } };
}

void work_watch(struct work *work, int fd, void *before, void *after, size_t size)
{
	work->begin = (struct call) { SYS_read, { fd, (long)before, size } };
	work->end = (struct call) { SYS_read, { fd, (long)after, size } };
}

void work_call(struct work *work, long number, long arg0, long arg1, long arg2)
{
	must(work->nr_calls < WORK_MAX_CALLS, "the script is too long");
	work->calls[work->nr_calls++] = (struct call) { number, { arg0, arg1, arg2 } };
}

void work_sleep(struct work *work)
{
	static const struct timespec nap = { .tv_nsec = 200000 };

	work_call(work, SYS_nanosleep, (long)&nap, 0, 0);
}

void work_migrate(struct work *work)
{
	work_call(work, SYS_sched_setaffinity, 0, sizeof(cpu_set_t), (long)cpu_mask(1));
	work_call(work, SYS_sched_setaffinity, 0, sizeof(cpu_set_t), (long)cpu_mask(0));
}

void work_fork(struct work *work)
{
	work_call(work, SYS_fork, 0, 0, 0);
	work_call(work, SYS_wait4, -1, 0, 0);
}

void work_run(const struct work *work)
{
	must(work->rounds > 0 && work->spins > 0 && work->nr_calls, "the script is empty");
	must(work_loop(work) >= 0, "a system call of the script failed");
}

static uint64_t total(const struct work *work, const struct cost *cost, bool children)
{
	uint64_t turns = work->spins * cost->turn, round = cost->round;

	for (int i = 0; i < work->nr_calls; i++) {
		round += turns + cost->call;
		if (children && work->calls[i].number == SYS_fork)
			round += turns + cost->child;
	}
	return cost->once + work->rounds * round;
}

uint64_t work_instructions(const struct work *work, bool children)
{
	return total(work, &instructions, children);
}

uint64_t work_branches(const struct work *work, bool children)
{
	/* SYSCALL is a far branch, which the Pentium 4's event leaves out. */
	return total(work, hw.p4 ? &near_branches : &all_branches, children);
}

void spin_forever(void *unused)
{
	for (;;)
		spin(1000000);
}
