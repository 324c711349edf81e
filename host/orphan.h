/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the module loaded for as long as anything of perf's points at it. */
#ifndef LAZYPMU_HOST_ORPHAN_H
#define LAZYPMU_HOST_ORPHAN_H

/* Each event calls these when it has been accepted, and when it is destroyed. */
void lpmu_pin_get(void);
void lpmu_pin_put(void);
void lpmu_pin_exit(void);

#endif /* LAZYPMU_HOST_ORPHAN_H */
