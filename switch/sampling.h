/* SPDX-License-Identifier: GPL-2.0 */
/* The kind of PMD of a sampling event. &struct lpmu_kind describes the operations. */
#ifndef LAZYPMU_SWITCH_SAMPLING_H
#define LAZYPMU_SWITCH_SAMPLING_H

#include "pmu_cpu.h"

extern const struct lpmu_kind lpmu_sampling;

void lpmu_sampling_save(struct lpmu_cpu *c, struct lpmu_event *ev);
void lpmu_sampling_restore(struct lpmu_cpu *c, struct lpmu_event *ev, bool scrub);
void lpmu_sampling_reload(struct lpmu_cpu *c, struct lpmu_event *ev);

/* As lpmu_sampling_save(), for a caller that has read the counter. */
void lpmu_sampling_advance(struct lpmu_cpu *c, struct lpmu_event *ev, u64 value);

/* As lpmu_sampling_reload(), but the counter is to overflow as soon as it can. */
void lpmu_sampling_hurry(struct lpmu_cpu *c, struct lpmu_event *ev);

/**
 * lpmu_sampling_prime() - do all that a restore does, as if the counter were disturbed
 * @c:	the CPU
 * @ev:	a sampling event that is about to start
 */
void lpmu_sampling_prime(struct lpmu_cpu *c, struct lpmu_event *ev);

#endif /* LAZYPMU_SWITCH_SAMPLING_H */
