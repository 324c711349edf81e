/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Comparing counts. On the emulator they are exact. A real CPU also counts interrupts and
 * system calls in ways of its own, so there a count may be off by LAZYPMU_TOLERANCE percent
 * (default 1) plus COUNT_SLACK events.
 */
#ifndef SELFTESTS_CHECK_H
#define SELFTESTS_CHECK_H

#include "fixture.h"
#include "work.h"

#define COUNT_SLACK	1000

/** in_range() - whether @low <= @value <= @high; complains about @what if not */
bool in_range(const char *what, uint64_t value, uint64_t low, uint64_t high);

/** count_tolerance() - by how much a count of @expected may be off on this machine */
uint64_t count_tolerance(uint64_t expected);

/** count_is() - whether @count is @expected within count_tolerance(); complains if not */
bool count_is(const char *what, uint64_t count, uint64_t expected);

/** must_count() - count_is(), or end the test; for helpers and children */
void must_count(const char *what, uint64_t count, uint64_t expected);

/** must_sample() - @count events of @fd must have given @samples, one for each whole @period */
void must_sample(int fd, uint64_t samples, uint64_t count, uint64_t period);

/** work_check() - count a run with new events, @inherit or not; the counts must be right */
void work_check(const struct work *work, bool inherit);

#endif
