/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the kernel's settings from /proc and /sys. These functions may sleep. */
#ifndef LAZYPMU_HOST_SETTING_H
#define LAZYPMU_HOST_SETTING_H

#include <linux/mount.h>

/**
 * lpmu_settings_mount() - make a private mount, since a task need not see the usual one
 * @name: "proc" or "sysfs"
 *
 * Return: the mount or an error pointer. kern_unmount() takes either.
 */
struct vfsmount *lpmu_settings_mount(const char *name);

/**
 * lpmu_setting_on() - see whether a setting is on
 * @mount:	where it is
 * @path:	its file
 * @off:	what the file holds if the setting is off
 *
 * Return: true if the file can be read, and holds something else.
 */
bool lpmu_setting_on(struct vfsmount *mount, const char *path, const char *off);

#endif /* LAZYPMU_HOST_SETTING_H */
