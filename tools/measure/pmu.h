/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU under test, which a benchmark or a test measures, and the CPUs that it covers. */
#ifndef MEASURE_PMU_H
#define MEASURE_PMU_H

#include <sched.h>

#include "hw.h"

/* Enough for every test, and few enough that visiting each is quick on a large machine. */
#define MAX_CPUS	8

/**
 * struct pmu - a driver of the core PMU
 * @name: its directory in sysfs
 * @type: its perf_event_attr.type
 * @builtin: a PMU of the kernel's own driver, which opens its events
 * @lazy: lazypmu switches its events
 * @dropin: lazypmu is loaded in drop-in mode
 * @sole: lazypmu with no built-in driver beside it
 * @cpu: the CPU that event_open() names: -1, or see pmu_bind()
 * @fit: how many branch events it runs at once; they take general counters only
 * @min_period: the shortest sample period that it takes
 */
struct pmu {
	const char *name;
	int type;
	bool builtin, lazy, dropin, sole;
	int cpu, fit, min_period;
};

/* Set by pmu_init(): the PMU that LAZYPMU_PMU names, and the hardware of its first CPU. */
extern struct pmu pmu;
extern struct hw hw;

/** pmu_init() - fill in pmu and hw, and move to the first CPU */
void pmu_init(void);

/** pmu_describe() - describe driver @name, which must exist and be free to use */
struct pmu pmu_describe(const char *name);

/** dropin_loaded() - whether lazypmu is loaded in drop-in mode */
bool dropin_loaded(void);

/** pmu_builtin() - describe the built-in driver that covers the first CPU; not in sole mode */
struct pmu pmu_builtin(void);

/**
 * pmu_bind() - on a hybrid machine, make event_open() name the first CPU
 *
 * Only then can a test use that CPU's own events, and fill all of its counters.
 */
void pmu_bind(void);

/** pmu_has() - whether the PMU under test has @file in sysfs */
bool pmu_has(const char *file);

/** pmu_builtin_file() - as pmu_file(), for the built-in driver; not in sole mode */
const char *pmu_builtin_file(const char *file);

/** pmu_file() - the path of @file of the PMU under test; valid until the next call */
const char *pmu_file(const char *file);

/** cpu_count() - how many CPUs the tests may use */
int cpu_count(void);

/** cpu_number() - the kernel's number of the @n-th of those CPUs, counting round */
int cpu_number(int n);

/** cpu_mask() - the set that holds only cpu_number(@n) */
const cpu_set_t *cpu_mask(int n);

/** cpu_move() - bind the calling thread to cpu_number(@n), and return that */
int cpu_move(int n);

/** set_realtime() - keep this thread and its later children from being preempted, or not */
void set_realtime(bool on);

#endif
