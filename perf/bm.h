/* SPDX-License-Identifier: GPL-2.0 */
/* Branch Monitoring as a second PMU. */
#ifndef LAZYPMU_PERF_BM_H
#define LAZYPMU_PERF_BM_H

#include "host/unit.h"

DECLARE_PER_CPU(struct lpmu_cpu, lpmu_bm_cpu);

void lpmu_bm_detect(void);
void lpmu_bm_register(void);
void lpmu_bm_unregister(void);

#endif /* LAZYPMU_PERF_BM_H */
