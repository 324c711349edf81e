// SPDX-License-Identifier: GPL-2.0
/* The mode parameter, and what "auto" picks. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/moduleparam.h>
#include <linux/perf_event.h>

#include "host/mode.h"
#include "pmu_core.h"

enum mode { MODE_AUTO, MODE_SHARED, MODE_SOLE, MODE_DROPIN };

static const char * const names[] = {
	[MODE_AUTO] = "auto",
	[MODE_SHARED] = "shared",
	[MODE_SOLE] = "sole",
	[MODE_DROPIN] = "dropin",
};

static enum mode mode;
bool lpmu_dropin;

static int set_mode(const char *val, const struct kernel_param *kp)
{
	int index = sysfs_match_string(names, val);

	if (index < 0)
		return index;
	mode = index;
	return 0;
}

static int get_mode(char *buf, const struct kernel_param *kp)
{
	return sysfs_emit(buf, "%s\n", lpmu_mode_name());
}

static const struct kernel_param_ops mode_ops = {
	.set = set_mode,
	.get = get_mode,
};
module_param_cb(mode, &mode_ops, NULL, 0444);
MODULE_PARM_DESC(mode, "dropin serves the events of the PMU 'cpu'; auto, the default, is shared, or sole if there is no built-in driver");

const char *lpmu_mode_name(void)
{
	return names[mode];
}

/* Without the built-in driver, no PMU accepts a raw event. */
static int __init detect_sole_mode(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (!IS_ERR(event))
		return perf_event_release_kernel(event);
	lpmu_sole = PTR_ERR(event) == -ENOENT;
	return PTR_ERR(event) == -ENOMEM ? -ENOMEM : 0;
}

int __init lpmu_mode_init(void)
{
	int err = detect_sole_mode();

	if (err)
		return err;
	if (mode == MODE_AUTO)
		mode = lpmu_sole ? MODE_SOLE : MODE_SHARED;
	lpmu_dropin = mode == MODE_DROPIN;
	if (lpmu_sole == (mode == MODE_SOLE))
		return 0;

	if (lpmu_sole)
		pr_err("mode=%s is refused: the built-in driver is not running\n", names[mode]);
	else
		pr_err("mode=sole is refused: boot with initcall_blacklist=init_hw_perf_events\n");
	return -ENODEV;
}
