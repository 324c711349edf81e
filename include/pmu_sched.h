/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counter scheduler: a pure function from events to counters.
 */
#ifndef LAZYPMU_SCHED_H
#define LAZYPMU_SCHED_H

#include "../sched/request.h"

/**
 * lpmu_schedule() - assign events to counters and shared PMCs
 * @view:	the PMU
 * @req:	the events
 * @n:		how many
 *
 * Finds an assignment if there is one. Of all, it takes the one with the
 * fewest moves of pinned events, then the fewest other moves, then the fewest
 * writes; a guard counts as two writes. Ties go to the counters that have
 * been unused for longest, then to fixed ones.
 *
 * Allocates nothing, and may run with interrupts off. Documentation/scheduler.rst
 * has the bound on the work.
 *
 * Return: 0, or -ENOSPC with @req unchanged.
 */
int lpmu_schedule(const struct lpmu_sched_view *view, struct lpmu_request *req,
		  unsigned int n);

#endif /* LAZYPMU_SCHED_H */
