/* SPDX-License-Identifier: GPL-2.0 */
/* The names of Intel's topdown events. intel_events.c has them. */
#ifndef LAZYPMU_X86_TOPDOWN_H
#define LAZYPMU_X86_TOPDOWN_H

#include "pmu_desc.h"

/* The slots come first, and then the metrics in the order of their bytes. */
#define LPMU_TOPDOWN_EVENTS	9

/**
 * lpmu_topdown_event() - look one of these events up
 * @desc:	the description
 * @i:		its number
 * @raw:	gets its config
 *
 * Return: the built-in driver's name for it, or NULL if this CPU lacks it.
 */
const char *lpmu_topdown_event(const struct lpmu_desc *desc, unsigned int i, struct lpmu_raw *raw);

/**
 * lpmu_topdown_general() - find the event of a general counter that counts a metric's slots
 * @i: as above
 *
 * Return: its code on Golden Cove and its successors, or 0.
 */
u16 lpmu_topdown_general(unsigned int i);

#endif /* LAZYPMU_X86_TOPDOWN_H */
