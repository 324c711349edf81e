/* SPDX-License-Identifier: GPL-2.0 */
/* Branch Monitoring as a second PMU. */
#ifndef LAZYPMU_PERF_BM_H
#define LAZYPMU_PERF_BM_H

#include "host/unit.h"

extern struct lpmu_unit lpmu_bm_unit;

#endif /* LAZYPMU_PERF_BM_H */
