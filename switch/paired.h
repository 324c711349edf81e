/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of PMD of an event that takes two neighbouring counters. */
#ifndef LAZYPMU_SWITCH_PAIRED_H
#define LAZYPMU_SWITCH_PAIRED_H

#include "pmu_cpu.h"

extern const struct lpmu_kind lpmu_paired_counting;
extern const struct lpmu_kind lpmu_paired_sampling;

#endif /* LAZYPMU_SWITCH_PAIRED_H */
