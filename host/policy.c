// SPDX-License-Identifier: GPL-2.0
/*
 * The switch_policy parameter, and what "auto" picks.
 * The owner's lock protects changes to everything here.
 */
#include <linux/moduleparam.h>
#include <linux/string.h>

#include "host/owner.h"
#include "host/policy.h"

/* How many events a task is taken to have, when the policies are compared. */
#define TYPICAL_EVENTS	4

static const char * const names[] = {
	[LPMU_LAZY] = "lazy",
	[LPMU_GATE] = "gate",
	[LPMU_EAGER] = "eager",
	[LPMU_AUTO] = "auto",
};

static enum lpmu_policy requested = LPMU_AUTO;
static struct lpmu_costs costs;
static bool timed;

const char *lpmu_policy_name(enum lpmu_policy policy)
{
	return names[policy];
}

bool lpmu_policy_wants_costs(void)
{
	return !timed;
}

void lpmu_policy_set_costs(struct lpmu_costs measured)
{
	costs = measured;
	timed = true;
}

struct lpmu_costs lpmu_policy_costs(void)
{
	return costs;
}

/*
 * A stopped counter needs no baseline, so gating saves one read for each event
 * in a round trip. It pays with a stop and a start, for all or for each.
 */
enum lpmu_policy lpmu_policy(void)
{
	unsigned int writes;

	if (requested != LPMU_AUTO)
		return requested;

	writes = lpmu_type(0)->desc.global_ctl ? 2 : 2 * TYPICAL_EVENTS;
	return TYPICAL_EVENTS * costs.read > writes * costs.write ? LPMU_GATE : LPMU_LAZY;
}

static int set_policy(const char *val, const struct kernel_param *kp)
{
	int policy = sysfs_match_string(names, val);
	int err = -EBUSY;

	if (policy < 0)
		return policy;

	lpmu_owner_lock();
	if (!lpmu_owned()) {
		requested = policy;
		timed &= policy != LPMU_AUTO;
		err = 0;
	}
	lpmu_owner_unlock();
	return err;
}

static int get_policy(char *buf, const struct kernel_param *kp)
{
	return sysfs_emit(buf, "%s\n", names[READ_ONCE(requested)]);
}

static const struct kernel_param_ops policy_ops = {
	.set = set_policy,
	.get = get_policy,
};
module_param_cb(switch_policy, &policy_ops, NULL, 0644);
MODULE_PARM_DESC(switch_policy, "lazy, gate, eager or auto; can be changed while no event is open");
