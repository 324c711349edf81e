/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of the switch budget, and their measurement on the emulated PMU. */
#ifndef MEASURE_BUDGET_H
#define MEASURE_BUDGET_H

#include "event.h"

/* The rows are written for this many general counters. */
#define BUDGET_COUNTERS	4
#define BUDGET_MAX_EVENTS	(2 * BUDGET_COUNTERS)
/* Round trips that one measurement adds up. */
#define BUDGET_ROUNDS	8

enum budget_kind {
	BUDGET_COUNTING, BUDGET_SAMPLING, BUDGET_KERNEL_GROUP, BUDGET_MAPPED,
	/* Not every CPU has what these need. */
	BUDGET_BRANCHES, BUDGET_CALL_STACK, BUDGET_PRECISE, BUDGET_TOPDOWN, NR_BUDGET_KINDS
};

enum budget_id {
	ROW_ONE, ROW_FOUR, ROW_SAME_FOUR, ROW_TWO_OTHERS, ROW_FOUR_OTHERS, ROW_BESIDE_PINNED,
	ROW_SAMPLING, ROW_KERNEL_GROUP, ROW_MAPPED, ROW_MAPPED_AND_FOUR, NR_BUDGET_ROWS
};

/**
 * struct budget_row - the events of the two tasks of a ping-pong
 * @name: for people
 * @kind: how task A uses its events
 * @a: task A's branch events
 * @b: task B's counting events
 * @others: B counts branch misses, not branches
 * @pinned: pinned CPU-wide events beside them
 * @writes: lazypmu's budget for one round trip, given a global control
 */
struct budget_row {
	const char *name;
	enum budget_kind kind;
	int a, b;
	bool others;
	int pinned, writes;
};

/**
 * struct budget_cost - what BUDGET_ROUNDS round trips take
 * @writes: writes of PMU registers
 * @reads: RDMSRs of PMU registers, and RDPMCs
 * @instructions: instructions retired in ring 0
 */
struct budget_cost {
	uint32_t writes, reads, instructions;
};

extern const struct budget_row budget_rows[NR_BUDGET_ROWS];

/** budget_scale() - @row with its events cut down to what @counters general counters hold */
struct budget_row budget_scale(const struct budget_row *row, int counters);

/** budget_facility() - the row in which one task has one event, or group, of such a @kind */
struct budget_row budget_facility(enum budget_kind kind);

/** budget_attr() - the attributes of task A's events of this @kind, or of their leader */
struct perf_event_attr budget_attr(const struct pmu *driver, enum budget_kind kind);

/** budget_is_possible() - whether @driver opens the events of this @kind */
bool budget_is_possible(const struct pmu *driver, enum budget_kind kind);

/** budget_open() - open and enable @row's events into @fds, the caller's first; returns how many */
int budget_open(const struct pmu *driver, const struct budget_row *row, pid_t peer, int *fds);

/** budget_verify() - each event must have kept a counter, as one that never ran costs nothing */
void budget_verify(const struct budget_row *row, const int *fds, int n);

/**
 * budget_measure() - run @row's ping-pong on the caller's CPU, which must be its only one
 * @driver: whose events to open
 * @row: which events; all zero measures the bare ping-pong
 *
 * Return: the cost of BUDGET_ROUNDS round trips in steady state. Each figure is the least of
 * several measurements, which leaves out timer ticks and other tasks.
 */
struct budget_cost budget_measure(const struct pmu *driver, const struct budget_row *row);

#endif
