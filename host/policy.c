// SPDX-License-Identifier: GPL-2.0
/* The switch_policy parameter, and what "auto" picks. */
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/string.h>

#include "host/policy.h"

static const char * const names[] = {
	[LPMU_LAZY] = "lazy",
	[LPMU_GATE] = "gate",
	[LPMU_EAGER] = "eager",
	[LPMU_AUTO] = "auto",
};

/* Protects changes to the four below. */
static DEFINE_MUTEX(policy_lock);
static enum lpmu_policy requested = LPMU_AUTO;
static struct lpmu_costs costs;
static bool timed;
static bool frozen;

const char *lpmu_policy_name(enum lpmu_policy policy)
{
	return names[policy];
}

void lpmu_policy_freeze(const struct cpumask *cpus)
{
	guard(mutex)(&policy_lock);
	if (!timed)
		costs = lpmu_time_accesses(cpus);
	timed = true;
	frozen = true;
}

void lpmu_policy_thaw(void)
{
	guard(mutex)(&policy_lock);
	frozen = false;
}

struct lpmu_costs lpmu_policy_costs(void)
{
	return costs;
}

/*
 * A counter that was stopped needs no new baseline, so gating saves one read for
 * each event in a round trip. It pays for that with a stop and a start: two writes
 * where there is a global control, and else two for each event. It also takes the
 * longer path through the switch, so it must win by a quarter.
 */
enum lpmu_policy lpmu_policy(void)
{
	u64 saved = LPMU_TYPICAL_EVENTS * costs.read, paid;

	if (requested != LPMU_AUTO)
		return requested;

	paid = (lpmu_type(0)->desc.global_ctl ? 2 : 2 * LPMU_TYPICAL_EVENTS) * costs.write;
	return saved > paid + paid / 4 ? LPMU_GATE : LPMU_LAZY;
}

static int set_policy(const char *val, const struct kernel_param *kp)
{
	int policy = sysfs_match_string(names, val);

	if (policy < 0)
		return policy;

	guard(mutex)(&policy_lock);
	if (frozen)
		return -EBUSY;
	WRITE_ONCE(requested, policy);
	/* Asking for "auto" has the accesses timed anew. */
	if (policy == LPMU_AUTO)
		timed = false;
	return 0;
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
