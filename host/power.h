/* SPDX-License-Identifier: GPL-2.0 */
/* System sleep, hibernation, reboot and kexec. */
#ifndef LAZYPMU_HOST_POWER_H
#define LAZYPMU_HOST_POWER_H

int lpmu_power_init(void);
void lpmu_power_exit(void);

#endif /* LAZYPMU_HOST_POWER_H */
