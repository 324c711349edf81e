/* SPDX-License-Identifier: GPL-2.0 */
/* Following KVM in and out of its guests, on a PMU that cannot tell them from the host. */
#ifndef LAZYPMU_HOST_GUEST_H
#define LAZYPMU_HOST_GUEST_H

/* Returns 0 or an errno. */
int lpmu_guest_init(void);
void lpmu_guest_exit(void);

#endif /* LAZYPMU_HOST_GUEST_H */
