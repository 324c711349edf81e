/* SPDX-License-Identifier: GPL-2.0 */
/* Giving an mm the right to use RDPMC, and taking it away. */
#ifndef LAZYPMU_HOST_RDPMC_RIGHT_H
#define LAZYPMU_HOST_RDPMC_RIGHT_H

#include <linux/mm_types.h>
#include <linux/percpu.h>

/* The CPU's task has been given the right, but RDPMC would still fault there. */
DECLARE_PER_CPU(bool, lpmu_right_delayed);

void lpmu_right_init(void);

/**
 * lpmu_right_get() - count one more mapping that brings an mm the right
 * @mm: the mm
 *
 * May sleep.
 *
 * Return: false if the system's rdpmc setting is seen to override the right.
 */
bool lpmu_right_get(struct mm_struct *mm);

/**
 * lpmu_right_put() - undo lpmu_right_get(), whatever that returned
 * @mm: the mm
 *
 * May sleep.
 */
void lpmu_right_put(struct mm_struct *mm);

/** lpmu_right_catch_up() - apply a change that was put off on this CPU; interrupts are off */
void lpmu_right_catch_up(void);

#endif /* LAZYPMU_HOST_RDPMC_RIGHT_H */
