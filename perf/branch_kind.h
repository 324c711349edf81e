/* SPDX-License-Identifier: GPL-2.0 */
/* Telling what kind a recorded branch is of, and whether an event may and wants to see it. */
#ifndef LAZYPMU_PERF_BRANCH_KIND_H
#define LAZYPMU_PERF_BRANCH_KIND_H

#include <linux/perf_event.h>

/**
 * lpmu_branch_is_wanted() - filter a branch of the current task more finely than the hardware can
 * @entry:	the branch, which gets its type if that is asked for
 * @wanted:	the event's branch_sample_type
 * @fuses:	the CPU records a comparison and its jump as one branch, from the comparison
 *
 * This may be called in an NMI.
 *
 * Return: whether the branch goes into the sample.
 */
bool lpmu_branch_is_wanted(struct perf_branch_entry *entry, u64 wanted, bool fuses);

#endif /* LAZYPMU_PERF_BRANCH_KIND_H */
