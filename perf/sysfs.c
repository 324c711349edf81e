// SPDX-License-Identifier: GPL-2.0
/*
 * The core PMU's directory in sysfs: its settings and caps/.
 *
 * There is no "cpus" or "cpumask": perf would take the first for one half of a
 * hybrid CPU, and the second for an uncore PMU.
 */
#include <linux/device.h>

#include "host/mode.h"
#include "host/owner.h"
#include "host/policy.h"
#include "host/record_area.h"
#include "perf/names.h"
#include "perf/rdpmc.h"
#include "perf/resched.h"
#include "perf/sysfs.h"

/* How many fixed or general counters work. On a hybrid CPU, that is the smaller number. */
static unsigned int fewest(bool fixed)
{
	unsigned int i, n = LPMU_MAX_PMDS;
	const struct lpmu_type *type;

	for (i = 0; (type = lpmu_type(i)); i++) {
		u32 kind = fixed ? type->desc.fixed_pmds : ~type->desc.fixed_pmds;

		n = min_t(unsigned int, n, hweight32(kind & lpmu_working_pmds(type)));
	}
	return n;
}

#define SHOW(name, format, ...)							\
static ssize_t name##_show(struct device *dev, struct device_attribute *attr,	\
			   char *buf)						\
{										\
	return sysfs_emit(buf, format "\n", __VA_ARGS__);			\
}

SHOW(pmu_name, "%s", lpmu_type(0)->desc.name)
SHOW(counters, "%u", fewest(false))
SHOW(fixed_counters, "%u", fewest(true))
SHOW(usable_counters, "%#x", lpmu_allowed_pmds(lpmu_type(0)))
SHOW(counter_width, "%u", lpmu_type(0)->desc.width)
SHOW(global_control, "%d", !!lpmu_type(0)->desc.global_ctl)
SHOW(min_period, "%u", lpmu_type(0)->desc.min_period)
SHOW(branches, "%u", lpmu_type(0)->desc.lbr.depth)
SHOW(max_precise, "%u", lpmu_records_are_isolated() ? 0 : lpmu_type(0)->desc.pebs.levels)
SHOW(mode, "%s", lpmu_mode_name())

static DEVICE_ATTR_RO(pmu_name);
static DEVICE_ATTR_RO(counters);
static DEVICE_ATTR_RO(fixed_counters);
static DEVICE_ATTR_RO(usable_counters);
static DEVICE_ATTR_RO(counter_width);
static DEVICE_ATTR_RO(global_control);
static DEVICE_ATTR_RO(min_period);
static DEVICE_ATTR_RO(branches);
static DEVICE_ATTR_RO(max_precise);
static DEVICE_ATTR_RO(mode);

static struct attribute *caps_attrs[] = {
	&dev_attr_pmu_name.attr,
	&dev_attr_counters.attr,
	&dev_attr_fixed_counters.attr,
	&dev_attr_usable_counters.attr,
	&dev_attr_counter_width.attr,
	&dev_attr_global_control.attr,
	&dev_attr_min_period.attr,
	&dev_attr_branches.attr,
	&dev_attr_max_precise.attr,
	&dev_attr_mode.attr,
	NULL
};

const struct attribute_group lpmu_caps_group = {
	.name = "caps",
	.attrs = caps_attrs,
};

SHOW(owned, "%d", lpmu_owned())
SHOW(switch_policy, "%s", lpmu_policy_name(lpmu_policy()))
SHOW(access_cost, "read %llu write %llu", lpmu_policy_costs().read, lpmu_policy_costs().write)
SHOW(rdpmc, "%d", READ_ONCE(lpmu_rdpmc_allowed))
SHOW(allow_tsx_force_abort, "%d", lpmu_guarded_allowed())

static ssize_t rdpmc_store(struct device *dev, struct device_attribute *attr,
			   const char *buf, size_t count)
{
	bool allow;

	if (kstrtobool(buf, &allow))
		return -EINVAL;
	WRITE_ONCE(lpmu_rdpmc_allowed, allow);
	return count;
}

static ssize_t allow_tsx_force_abort_store(struct device *dev, struct device_attribute *attr,
					   const char *buf, size_t count)
{
	bool allow;
	int err;

	if (kstrtobool(buf, &allow))
		return -EINVAL;
	if (!lpmu_allow_guarded(allow))
		return count;
	err = lpmu_resched(dev_get_drvdata(dev));
	lpmu_owner_put();
	return err ?: count;
}

static DEVICE_ATTR_RO(owned);
static DEVICE_ATTR_RO(switch_policy);
static DEVICE_ATTR_RO(access_cost);
static DEVICE_ATTR_RW(rdpmc);
static DEVICE_ATTR_RW(allow_tsx_force_abort);

static struct attribute *settings_attrs[] = {
	&dev_attr_owned.attr,
	&dev_attr_switch_policy.attr,
	&dev_attr_access_cost.attr,
	&dev_attr_rdpmc.attr,
	&dev_attr_allow_tsx_force_abort.attr,
	NULL
};

static umode_t settings_visible(struct kobject *kobj, struct attribute *attr, int i)
{
	if (attr == &dev_attr_allow_tsx_force_abort.attr && !lpmu_type(0)->desc.guarded_pmds)
		return 0;
	return attr->mode;
}

static const struct attribute_group settings_group = {
	.attrs = settings_attrs,
	.is_visible = settings_visible,
};

static struct lpmu_names formats = { .group.name = "format" };
static struct lpmu_names events = { .group.name = "events" };

/* events/ is last, so that it can be left out if it would be empty. */
static const struct attribute_group *groups[] = {
	&settings_group, &lpmu_caps_group, &formats.group, &events.group, NULL
};

int lpmu_sysfs_init(struct lpmu_unit *unit)
{
	const struct lpmu_type *type;
	unsigned int i;
	int err = 0;

	for (i = 0; !err && (type = lpmu_type(i)); i++)
		err = lpmu_names_add_formats(&formats, &type->desc);
	if (!err)
		err = lpmu_names_add_generic(&formats, &events);
	if (err)
		lpmu_sysfs_exit(unit);
	else if (!events.nr)
		groups[ARRAY_SIZE(groups) - 2] = NULL;
	unit->pmu.attr_groups = groups;
	return err;
}

void lpmu_sysfs_exit(struct lpmu_unit *unit)
{
	lpmu_names_free(&events);
	lpmu_names_free(&formats);
}
