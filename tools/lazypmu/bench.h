/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark's parts: its rows, the meter that measures one, and the report. */
#ifndef LAZYPMU_BENCH_H
#define LAZYPMU_BENCH_H

#include "cli.h"
#include "budget.h"
#include "pingpong.h"

#define MAX_ROWS	(MAX_COUNTERS + 56)
#define MAX_ROUNDS	99
#define MAX_BATCHES	64	/* in one round */

/* A row is measured with no event at all, and then with those of each driver. */
enum column { BASELINE, BUILTIN, LAZYPMU, FLOOR, NR_COLUMNS };

enum metric { WRITES, READS, EXITS, INSTRUCTIONS, NANOSECONDS, NR_METRICS };

/* What a run can measure, as a set of metrics. Nested instructions include the host's. */
enum gauge {
	TIMED = 1 << NANOSECONDS,
	EMULATED = 1 << WRITES | 1 << READS | 1 << INSTRUCTIONS,
	NESTED = 1 << EXITS | 1 << INSTRUCTIONS,
};

/**
 * struct meter - the measurements of one row and column, shared with the process that makes them
 * @gauge: what to measure
 * @skipped: why there are no measurements, or empty
 * @count: batches so far
 * @values: by metric, what a unit cost in each batch
 */
struct meter {
	enum gauge gauge;
	char skipped[LINE_BYTES];
	int count;
	double values[NR_METRICS][MAX_ROUNDS * MAX_BATCHES];
};

/**
 * struct workload - something to repeat and measure
 * @step: does it once, given @arg
 * @arg: for @step
 * @units: how many of the row's units a step is; 0 means 1
 * @steps: steps in an emulated batch, which should mostly fit between two timer ticks; 0 means 1
 * @batches: batches in a round; 0 means MAX_BATCHES
 */
struct workload {
	void (*step)(void *arg);
	void *arg;
	double units;
	int steps, batches;
};

/**
 * struct spread - a metric's quantiles over all batches
 * @least: the minimum
 * @low: the lower quartile
 * @median: the median
 * @high: the upper quartile
 */
struct spread {
	double least, low, median, high;
};

/**
 * struct row - one line of the report
 * @name: "GROUP/CASE", by which it is chosen
 * @title: for people
 * @unit: what its figures are the cost of
 * @run: sets up, calls meter_run() and checks that the events counted. It has a process to itself,
 *	on one CPU. @driver is NULL for the baseline.
 * @events: which events @run opens
 * @size: a number for @run
 * @pause_us: how long the row waits after a monitored task has run
 * @budgeted: @events is a row of the write budget
 * @needs_hardware: a PMU that does nothing cannot run it
 * @meters: by column
 */
struct row {
	char *name, *title;
	const char *unit;
	void (*run)(const struct row *row, const struct pmu *driver, struct meter *meter);
	struct budget_row events;
	int size, pause_us;
	bool budgeted, needs_hardware;
	struct meter *meters;
};

/**
 * struct bench - a run of the benchmark
 * @drivers: by column; a driver that is absent has no name
 * @rows: the chosen rows
 * @nr_rows: how many
 * @rounds: how often each is measured
 * @gauge: as in &struct meter
 */
struct bench {
	struct pmu drivers[NR_COLUMNS];
	struct row rows[MAX_ROWS];
	int nr_rows, rounds;
	enum gauge gauge;
};

/** rows_list() - fill in MAX_ROWS @rows at most, for a PMU with such counters; returns how many */
int rows_list(struct row *rows, int general, int fixed);

/** fleet_rows() - fill in the rows of the group "fleet", given @four events; returns their end */
struct row *fleet_rows(struct row *row, struct budget_row four);

/** may_count_everything() - whether this process may open CPU-wide events */
bool may_count_everything(void);

/** wait_for_quiet() - wait until perf's core has taken its hooks out of the context switch */
void wait_for_quiet(void);

/** meter_run() - warm @work up, and measure one round's batches; returns the steps taken */
long meter_run(struct meter *meter, struct workload work);

/** meter_round_trips() - meter_run() the round trips of @pp */
void meter_round_trips(struct meter *meter, struct pingpong *pp);

/** meter_skip() - give the reason why the row cannot be measured here */
void meter_skip(struct meter *meter, const char *why);

/** meter_spread() - the quantiles of @metric, of which there is at least one value */
struct spread meter_spread(struct meter *meter, enum metric metric);

/** bench_report() - print the results, as a table or as JSON */
void bench_report(const struct bench *bench);

#endif
