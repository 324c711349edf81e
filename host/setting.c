// SPDX-License-Identifier: GPL-2.0
/* Reading settings whose variables the kernel does not export. */
#include <linux/file.h>
#include <linux/fs.h>

#include "host/setting.h"

struct vfsmount *lpmu_settings_mount(const char *name)
{
	/* Neither is ever a module, so this takes no reference that we would have to drop. */
	struct file_system_type *type = get_fs_type(name);

	return type ? kern_mount(type) : ERR_PTR(-ENODEV);
}

bool lpmu_setting_on(struct vfsmount *mount, const char *path, const char *off)
{
	struct file *file = file_open_root_mnt(mount, path, O_RDONLY, 0);
	char text[8] = {};
	loff_t pos = 0;
	ssize_t length;

	if (IS_ERR(file))
		return false;
	length = kernel_read(file, text, sizeof(text) - 1, &pos);
	fput(file);
	return length > 0 && strcmp(text, off);
}
