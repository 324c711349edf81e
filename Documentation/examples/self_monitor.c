// SPDX-License-Identifier: GPL-2.0
/*
 * Measures a sort from inside the program. The arguments, if any, name the events.
 * Valid C and C++; compile it with -Iinclude.
 */
#include <inttypes.h>

#include "lazypmu.h"

#define MAX_EVENTS	16
#define NUMBERS		10000
#define MAX_SKEW_NS	100000

static int compare(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void check(int err, const char *what)
{
	if (!err)
		return;
	fprintf(stderr, "%s: %s\n", what, strerror(-err));
	exit(EXIT_FAILURE);
}

/* Returns the skew. One above the wish is no reason to give up here. */
static uint64_t snapshot(const struct lazypmu_counter *counters, struct lazypmu_value *values,
			 size_t n)
{
	uint64_t skew = 0;
	int err = lazypmu_snapshot(counters, values, n, MAX_SKEW_NS, &skew);

	check(err == -ETIME ? 0 : err, "cannot read the counters");
	return skew;
}

int main(int argc, char **argv)
{
	static const char *const defaults[] = { "instructions:u", "branches:u", "task-clock:u" };
	const char *const *names = argc > 1 ? (const char *const *)argv + 1 : defaults;
	struct lazypmu_value before[MAX_EVENTS], after[MAX_EVENTS];
	size_t n = argc > 1 ? (size_t)argc - 1 : 3;
	struct lazypmu_counter counters[MAX_EVENTS];
	static int numbers[NUMBERS];
	uint64_t skew;

	check(n > MAX_EVENTS ? -E2BIG : 0, "events");
	for (size_t i = 0; i < n; i++)
		check(lazypmu_open(&counters[i], names[i]), names[i]);
	for (int i = 0; i < NUMBERS; i++)
		numbers[i] = rand();

	skew = snapshot(counters, before, n);
	qsort(numbers, NUMBERS, sizeof(*numbers), compare);
	skew += snapshot(counters, after, n);

	for (size_t i = 0; i < n; i++) {
		struct lazypmu_value sort = lazypmu_since(&after[i], &before[i]);

		printf("%12" PRIu64 "  %s%s\n", lazypmu_scaled(&sort), names[i],
		       sort.running < sort.enabled ? " (estimated)" : "");
	}
	printf("The intervals differ by at most %" PRIu64 " ns.\n", skew);
	lazypmu_close(counters, n);
	return EXIT_SUCCESS;
}
