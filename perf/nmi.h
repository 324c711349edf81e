/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU's interrupt. It also provides lpmu_hook_expect_nmi() and lpmu_hook_replay(). */
#ifndef LAZYPMU_PERF_NMI_H
#define LAZYPMU_PERF_NMI_H

int lpmu_nmi_init(void);

/** lpmu_nmi_exit() - remove the handler, and wait for the last replay */
void lpmu_nmi_exit(void);

#endif /* LAZYPMU_PERF_NMI_H */
