// SPDX-License-Identifier: GPL-2.0
/* Measures a workload in short batches, whose median leaves out timer ticks and other tasks. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "emu_abi.h"

/* Long beside a reading of the clock, and short beside a timer tick. */
#define TIMED_BATCH_NS	100000
/* In a batch, so that a cost that alternates still shows. */
#define ROUND_TRIPS	2

static void repeat(const struct workload *work, int steps)
{
	while (steps--)
		work->step(work->arg);
}

static uint64_t time_steps(const struct workload *work, int steps)
{
	uint64_t start = now_ns();

	repeat(work, steps);
	return now_ns() - start;
}

static void measure_batch(struct meter *meter, const struct workload *work)
{
	double units = work->steps * work->units;
	struct emu_totals before, after;
	int n = meter->count++;

	if (meter->gauge == TIMED) {
		meter->values[NANOSECONDS][n] = time_steps(work, work->steps) / units;
		return;
	}
	if (meter->gauge == NESTED) {
		struct emu_nested_totals start = emu_read_nested_totals(), end;

		repeat(work, work->steps);
		end = emu_read_nested_totals();
		meter->values[EXITS][n] = (end.exits - start.exits) / units;
		meter->values[INSTRUCTIONS][n] = (end.insns - start.insns) / units;
		return;
	}
	before = emu_read_totals();
	repeat(work, work->steps);
	after = emu_read_totals();
	meter->values[WRITES][n] = (after.writes - before.writes) / units;
	meter->values[READS][n] =
		(after.rdmsrs - before.rdmsrs + after.rdpmcs - before.rdpmcs) / units;
	meter->values[INSTRUCTIONS][n] = (after.kernel_insns - before.kernel_insns) / units;
}

long meter_run(struct meter *meter, struct workload work)
{
	long taken;

	work.units = work.units ?: 1;
	work.steps = work.steps ?: 1;
	work.batches = work.batches ?: MAX_BATCHES;

	taken = work.steps;
	repeat(&work, work.steps);
	for (; meter->gauge == TIMED; work.steps *= 2) {
		taken += work.steps;
		if (time_steps(&work, work.steps) >= TIMED_BATCH_NS)
			break;
	}
	for (int i = 0; i < work.batches; i++)
		measure_batch(meter, &work);
	return taken + (long)work.batches * work.steps;
}

static void round_trip(void *pp)
{
	pingpong_rounds(pp, 1);
}

void meter_round_trips(struct meter *meter, struct pingpong *pp)
{
	meter_run(meter, (struct workload) { round_trip, pp, .steps = ROUND_TRIPS });
}

void meter_skip(struct meter *meter, const char *why)
{
	snprintf(meter->skipped, sizeof(meter->skipped), "%s", why);
}

static int compare(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

struct spread meter_spread(struct meter *meter, enum metric metric)
{
	double *values = meter->values[metric];
	int n = meter->count;

	qsort(values, n, sizeof(*values), compare);
	return (struct spread) { values[0], values[n / 4], values[n / 2], values[3 * n / 4] };
}
