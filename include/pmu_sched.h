/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counter scheduler: a pure function that chooses a counter for each event.
 */
#ifndef LAZYPMU_SCHED_H
#define LAZYPMU_SCHED_H

#include "../sched/request.h"

/**
 * lpmu_schedule() - assign events to counters and shared PMCs
 * @view:	the PMU
 * @req:	the events
 * @n:		the number of events
 *
 * Finds an assignment if there is one. Among several, it takes the one that
 * moves the fewest pinned events, then the fewest other events, and then the
 * one that needs the fewest register writes. A counter that works only while a
 * guard register is set, as with TSX Force Abort, costs two more writes. Ties go
 * to the counters that have been unused for longest, then to fixed ones.
 *
 * Allocates nothing, and may run with interrupts off. Documentation/scheduler.rst
 * has the bound on the work.
 *
 * Return: 0, or -ENOSPC with @req unchanged.
 */
int lpmu_schedule(const struct lpmu_sched_view *view, struct lpmu_request *req,
		  unsigned int n);

#endif /* LAZYPMU_SCHED_H */
