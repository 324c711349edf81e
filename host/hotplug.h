/* SPDX-License-Identifier: GPL-2.0 */
/* Following CPUs as they come and go. */
#ifndef LAZYPMU_HOST_HOTPLUG_H
#define LAZYPMU_HOST_HOTPLUG_H

/**
 * lpmu_hotplug_init() - describe and set up each online CPU, and those that come later
 *
 * Return: 0, or an errno with the reason in the log.
 */
int lpmu_hotplug_init(void);
void lpmu_hotplug_exit(void);

#endif /* LAZYPMU_HOST_HOTPLUG_H */
