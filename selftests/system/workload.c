// SPDX-License-Identifier: GPL-2.0
/*
 * A program for real clients to measure.
 *
 * workload TURNS	retires TURNS branches in hot_loop(), and its start-up
 * workload trail	runs trail(), at the end of a chain of six calls
 * workload naps	sleeps a thousand times, and so is switched out and in as often
 * workload race	prints numbers that depend on where signals and switches fall
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "shapes.h"
#include "util.h"

#define THREADS	2
#define SIGNALS	10
#define NAPS	1000
#define TRAILS	500000

static atomic_ulong turns, digest, signals;

static void hot_loop(long count)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (count));
}

/* Called through a pointer, so that the compiler keeps the name. */
void (*hot)(long) = hot_loop;

static void on_alarm(int signal)
{
	digest = digest * 31 + turns;
	signals++;
}

static void *race(void *unused)
{
	while (signals < SIGNALS) {
		turns++;
		hot(100);
	}
	return NULL;
}

static int run_race(void)
{
	struct itimerval timer = { { 0, 300000 }, { 0, 300000 } };
	pthread_t threads[THREADS];

	signal(SIGALRM, on_alarm);
	sys(setitimer(ITIMER_REAL, &timer, NULL), "setitimer");
	for (int i = 0; i < THREADS; i++)
		must(!pthread_create(&threads[i], NULL, race, NULL), "cannot start a thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	signal(SIGALRM, SIG_IGN);
	printf("turns %lu trail %lu\n", (unsigned long)turns, (unsigned long)digest);
	return 0;
}

static int take_naps(void)
{
	for (int i = 0; i < NAPS; i++)
		usleep(1000);
	return 0;
}

int main(int argc, char **argv)
{
	must(argc == 2, "usage: workload TURNS|trail|naps|race");
	if (!strcmp(argv[1], "trail")) {
		descend((void *)TRAILS, trail, 6);
		return 0;
	}
	if (!strcmp(argv[1], "naps"))
		return take_naps();
	if (!strcmp(argv[1], "race"))
		return run_race();
	must(atol(argv[1]) > 0, "TURNS must be positive");
	hot(atol(argv[1]));
	return 0;
}
