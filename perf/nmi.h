/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU's interrupt. */
#ifndef LAZYPMU_PERF_NMI_H
#define LAZYPMU_PERF_NMI_H

int lpmu_nmi_init(void);
void lpmu_nmi_exit(void);

/** lpmu_nmi_resume() - make up for a replay's interrupt that a suspend has lost */
void lpmu_nmi_resume(void);

#endif /* LAZYPMU_PERF_NMI_H */
