/* SPDX-License-Identifier: GPL-2.0 */
/* The built-in driver: its PMUs, its own callbacks, and the events that it has on a CPU. */
#ifndef LAZYPMU_DROPIN_BUILTIN_H
#define LAZYPMU_DROPIN_BUILTIN_H

#include <linux/perf_event.h>
#include <asm/nmi.h>

#include "pmu_desc.h"

/* It has one PMU for each type of core. The first is that of %PERF_TYPE_RAW, and NULL ends them. */
extern struct pmu *lpmu_builtin_pmus[];
/* The callbacks that all of them had when the module was loaded. */
extern struct pmu lpmu_builtin;
/* Its NMI handler, as the kernel has it registered. */
extern struct nmiaction *lpmu_builtin_nmi;

#define lpmu_for_each_builtin(p) \
	for (struct pmu **__next = lpmu_builtin_pmus; ((p) = *__next); __next++)

/* It has room for this many events on a CPU. */
#define LPMU_BUILTIN_EVENTS	X86_PMC_IDX_MAX

/**
 * lpmu_builtin_open() - open an event of the built-in driver, which counts user-mode cycles
 * @type:	the type of the PMU
 * @cpu:	a CPU, or -1 for the current task
 *
 * The event is disabled, and is of a sort that lazypmu does not adopt.
 *
 * Return: the event, or an error pointer.
 */
struct perf_event *lpmu_builtin_open(u32 type, int cpu);

/**
 * lpmu_builtin_find() - fill in the three variables above, as far as they can be found
 *
 * Return: 0 or an errno.
 */
int lpmu_builtin_find(void);

bool lpmu_is_builtin(const struct pmu *pmu);

/**
 * lpmu_builtin_of() - find the PMU that a CPU belongs to
 * @cpu: the CPU, or -1
 *
 * Return: that PMU, or else the first.
 */
struct pmu *lpmu_builtin_of(int cpu);

/**
 * lpmu_builtin_desc() - find our description of one of its PMUs
 * @pmu: the PMU
 *
 * Return: the description, or NULL if no CPU of that type is online.
 */
const struct lpmu_desc *lpmu_builtin_desc(struct pmu *pmu);

/**
 * lpmu_builtin_events() - list its events that are added on this CPU, whoever drives them
 * @events: gets up to %LPMU_BUILTIN_EVENTS, with the members of each group together
 *
 * Interrupts must be off, and perf must not be the caller.
 *
 * Return: their number.
 */
unsigned int lpmu_builtin_events(struct perf_event **events);

#endif /* LAZYPMU_DROPIN_BUILTIN_H */
