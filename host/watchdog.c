// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the user who has the counters: the NMI watchdog, or a process.
 *
 * The watchdog is an event of the built-in driver. While it runs, we cannot have
 * the counters. If it is switched on while we have them, it fails to start and
 * never tries again, yet kernel.nmi_watchdog reads 1. The kernel reports neither
 * that failure nor which PMU a process's events are on, so this file looks at
 * perf's own structures. It would be needless if the kernel reported both.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "compat.h"

#include <linux/cred.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/kobject.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "host/setting.h"
#include "host/watchdog.h"
#include "host/work.h"

/* One check serves all the closes that come within this time. */
#define CHECK_DELAY	(HZ / 10)
#define RECHECK_DELAY	HZ

/* perf's contexts for CPU-wide events, or NULL if we were not allowed to find them. */
static struct perf_event_context __percpu *cpu_contexts;
/* This may be an ERR_PTR. */
static struct vfsmount *proc_mount;
static struct kobject *sysfs_dir;
/* The log already tells of the watchdog's present failure. */
static atomic_t failure_logged;

/* perf does not export its per-CPU contexts, but every CPU-wide event points at one. */
static void __init find_cpu_contexts(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	int cpu = raw_smp_processor_id();
	struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);

	if (IS_ERR(event)) {
		pr_info("cannot tell whether the NMI watchdog runs: %pe\n", event);
		return;
	}
	cpu_contexts = (void __percpu *)((unsigned long)event->ctx - per_cpu_offset(cpu));
	perf_event_release_kernel(event);
}

/*
 * Of the CPU-wide events that the kernel opens for itself, only the watchdog's
 * samples a counter. perf marks such an event with an owner of -1.
 */
static bool is_watchdog(struct perf_event *event)
{
	return IS_ERR(READ_ONCE(event->owner)) && event->attr.pinned && is_sampling_event(event) &&
	       (event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_RAW);
}

static bool watchdog_runs(void)
{
	struct perf_event *event;
	unsigned int cpu;

	if (!cpu_contexts)
		return false;

	guard(rcu)();
	for_each_online_cpu(cpu) {
		struct perf_event_context *ctx = per_cpu_ptr(cpu_contexts, cpu);

		list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
			if (is_watchdog(event))
				return true;
		}
	}
	return false;
}

/* A read of these settings waits until a change to them has taken effect. */
static bool watchdog_wanted(void)
{
	return lpmu_setting_on(proc_mount, "sys/kernel/nmi_watchdog", "0\n") &&
	       lpmu_setting_on(proc_mount, "sys/kernel/watchdog_thresh", "0\n") &&
	       lpmu_setting_on(proc_mount, "sys/kernel/watchdog_cpumask", "\n");
}

static bool watchdog_failed(void)
{
	/* The kernel's other kind of hard lock-up detector needs no counter. */
	if (!IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR_PERF) || !cpu_contexts || IS_ERR(proc_mount))
		return false;
	/* Ask twice, in case the watchdog is being switched off at this moment. */
	return watchdog_wanted() && !watchdog_runs() && watchdog_wanted();
}

static void check(struct work_struct *work);
static LPMU_DEFINE_WORK(check_work, check);
/* Notices when a failure has been mended. Being deferrable, it wakes no CPU. */
static DECLARE_DEFERRABLE_WORK(recheck_work, check);

static void check(struct work_struct *work)
{
	if (!watchdog_failed()) {
		atomic_set(&failure_logged, false);
		return;
	}
	if (!atomic_xchg(&failure_logged, true))
		pr_warn("the NMI watchdog did not start, as it cannot while lazypmu has the counters; with no lazypmu event open, start it with 'sysctl kernel.nmi_watchdog=0 kernel.nmi_watchdog=1'\n");
	queue_delayed_work(system_dfl_wq, &recheck_work, RECHECK_DELAY);
}

void lpmu_watchdog_check(void)
{
	if (!lpmu_work_pending(&check_work))
		lpmu_work_queue(&check_work, CHECK_DELAY);
}

void lpmu_report_busy(void)
{
	if (!watchdog_runs()) {
		pr_notice_ratelimited("the built-in driver is using the counters; 'lazypmu doctor' says for whom\n");
		return;
	}
	atomic_set(&failure_logged, false);
	pr_notice_ratelimited("the built-in driver is using the counters for the NMI watchdog; turn that off with 'sysctl kernel.nmi_watchdog=0'\n");
}

static ssize_t watchdog_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	if (!cpu_contexts)
		return sysfs_emit(buf, "unknown\n");
	if (watchdog_runs())
		return sysfs_emit(buf, "running\n");
	return sysfs_emit(buf, "%s\n", watchdog_failed() ? "failed" : "off");
}

/* An event on one of these PMUs keeps the core's counters with one driver or the other. */
static bool holds_counters(const struct pmu *pmu)
{
	return pmu->type == PERF_TYPE_RAW || pmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE ||
	       !strcmp(pmu->name, KBUILD_MODNAME) || !strcmp(pmu->name, "intel_bts");
}

static int is_counter_file(const void *unused, struct file *file, unsigned int fd)
{
	const struct dentry *dentry = file->f_path.dentry;
	const struct perf_event *event = file->private_data;
	const struct pmu *pmu;

	/* Only the kernel can name a file of this file system. */
	if (dentry->d_sb->s_magic != ANON_INODE_FS_MAGIC ||
	    strcmp(dentry->d_name.name, "[perf_event]"))
		return false;
	/* Newer kernels clear the pointer when a PMU goes away. */
	pmu = READ_ONCE(event->pmu);
	return pmu && pmu->name && holds_counters(pmu);
}

static bool uses_counters(struct task_struct *task)
{
	bool uses;

	task_lock(task);
	uses = iterate_fd(task->files, 0, is_counter_file, NULL);
	task_unlock(task);
	return uses;
}

/* Lists as many process IDs as fit. Root sees every process, and other users their own. */
static ssize_t users_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	bool root = uid_eq(current_euid(), GLOBAL_ROOT_UID);
	struct task_struct *task;
	int length = 0;

	guard(rcu)();
	for_each_process(task) {
		pid_t pid = task_tgid_vnr(task);

		if (length > PAGE_SIZE - sizeof("2147483647\n"))
			break;
		if (pid && (root || uid_eq(current_euid(), __task_cred(task)->euid)) &&
		    uses_counters(task))
			length += sysfs_emit_at(buf, length, "%d\n", pid);
	}
	return length;
}

static struct kobj_attribute watchdog_attr = __ATTR_RO(watchdog);
static struct kobj_attribute users_attr = __ATTR_RO(users);
static struct attribute *counters_attrs[] = { &watchdog_attr.attr, &users_attr.attr, NULL };
static const struct attribute_group counters_group = { .attrs = counters_attrs };

int __init lpmu_watchdog_init(void)
{
	int err;

	find_cpu_contexts();
	proc_mount = lpmu_settings_mount("proc");
	sysfs_dir = kobject_create_and_add("counters", &THIS_MODULE->mkobj.kobj);
	err = sysfs_dir ? sysfs_create_group(sysfs_dir, &counters_group) : -ENOMEM;
	if (err)
		lpmu_watchdog_exit();
	return err;
}

void lpmu_watchdog_exit(void)
{
	kobject_del(sysfs_dir);
	kobject_put(sysfs_dir);
	if (lpmu_work_cancel(&check_work))
		check(NULL);
	cancel_delayed_work_sync(&recheck_work);
	kern_unmount(proc_mount);
}
