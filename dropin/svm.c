// SPDX-License-Identifier: GPL-2.0
/*
 * When KVM switches SVM on or off, the built-in driver writes the PMU without passing
 * through a callback. host/foreign.c puts that right, but its watch makes every MSR
 * write dearer. So the watch starts only once kvm_amd is loaded.
 */
#include <linux/err.h>
#include <linux/module.h>

#include "dropin/svm.h"
#include "host/foreign.h"
#include "host/setting.h"

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state == MODULE_STATE_COMING && !strcmp(module->name, "kvm_amd"))
		lpmu_foreign_watch(true);
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_module };

/* A module has its parameters in sysfs also if it is built in. */
static bool __init kvm_may_be_loaded(void)
{
	struct vfsmount *sysfs = lpmu_settings_mount("sysfs");
	bool loaded = IS_ERR(sysfs) || lpmu_setting_on(sysfs, "module/kvm_amd/parameters/npt", "");

	kern_unmount(sysfs);
	return loaded;
}

void __init lpmu_svm_init(void)
{
	if (!lpmu_svm_matters())
		return;
	register_module_notifier(&notifier);
	if (kvm_may_be_loaded())
		lpmu_foreign_watch(true);
}

void lpmu_svm_exit(void)
{
	unregister_module_notifier(&notifier);
}
