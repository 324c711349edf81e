// SPDX-License-Identifier: GPL-2.0
/*
 * Drives the module's own callbacks, interrupt handlers and timers through random
 * histories on a model of the machine (model/), under each policy.
 *
 *   EPISODES=N                          histories for each profile
 *   PROFILE=NAME EPISODE=SEED POLICY=N  print one history, access by access
 */
#include <linux/string.h>
#include <stdlib.h>

#include "model/model.h"

static const char *const profiles[] = {
	"skylake", "skylake-tfa", "icelake", "hybrid", "v1", "zen3", "zen4", "fam15h", "k8", "p4",
};

static const struct {
	const char *name;
	const char *profile;
	enum mutation mutation;
	enum fault fault;	/* the one to look for, if it matters */
} mutants[] = {
	{ "an ESCR dependency", "p4", NO_SHARED_DEPENDENCY, FAULT_DEPENDENCY },
	{ "an extra register dependency", "skylake", NO_SHARED_DEPENDENCY, FAULT_DEPENDENCY },
	{ "a fixed selector dependency", "skylake", NO_SELECTOR_DEPENDENCY, FAULT_DEPENDENCY },
	{ "a general selector dependency", "zen3", NO_SELECTOR_DEPENDENCY, FAULT_DEPENDENCY },
	{ "the Force Abort dependency", "skylake-tfa", NO_GUARD_DEPENDENCY, FAULT_DEPENDENCY },
	{ "the merge event", "zen4", NO_PAIR_DEPENDENCY, FAULT_DEPENDENCY },
	{ "the scrub at user return", "skylake", NO_RETURN_SCRUB, FAULT_LEAK },
	{ "the zeroing of idle counters", "zen3", NO_ZEROING, FAULT_LEAK },
	{ "forgetting the record", "skylake", NO_FORGETTING },
	{ "the replay of interrupts", "skylake", NO_REPLAY, FAULT_SAMPLES },
};

static void report(const char *profile, u64 seed, int policy, const struct outcome *outcome)
{
	ktap_fail(__FILE__, __LINE__, "PROFILE=%s EPISODE=%llu POLICY=%d, step %d: %s", profile,
		  seed, policy, outcome->step, outcome->message);
}

/* Runs one history under each policy, the reference first. */
static void compare_policies(const char *profile, u64 seed)
{
	static struct outcome eager, other;

	run_episode(seed, LPMU_EAGER, &eager);
	if (eager.fault) {
		report(profile, seed, LPMU_EAGER, &eager);
		return;
	}
	for (int policy = LPMU_LAZY; policy < LPMU_EAGER; policy++) {
		run_episode(seed, policy, &other);
		if (other.fault)
			report(profile, seed, policy, &other);
		else
			CHECK(!memcmp(other.digest, eager.digest, sizeof(eager.digest)),
			      "PROFILE=%s EPISODE=%llu POLICY=%d: the counts are not the eager ones",
			      profile, seed, policy);
	}
}

static void test_profile(const char *profile, u64 episodes)
{
	const struct coverage *seen = &model.seen;

	model_init(profile, INTACT);
	for (u64 i = 0; i < episodes; i++)
		compare_policies(profile, run_seed() * 1000000 + i);

	ktap_note("%llu steps: %llu samples, %llu NMIs in the driver, %llu wraps, %llu refusals",
		  seen->steps, seen->samples, seen->nmis_in_driver, seen->wraps, seen->refusals);
	ktap_note("%llu moves, %llu scrubs at user return, %llu looks with RDPMC, %llu throttles",
		  seen->moves, seen->scrubs, seen->rdpmc_checks, seen->throttles);
	ktap_note("%llu round trips with no write", seen->free_trips);
	CHECK(seen->samples && seen->nmis_in_driver && seen->wraps && seen->refusals &&
	      seen->scrubs && seen->rdpmc_checks && seen->throttles && seen->free_trips,
	      "the histories are too tame");
}

static void test_mutant(const char *profile, enum mutation mutation, enum fault fault)
{
	static struct outcome outcome;

	model_init(profile, mutation);
	for (int i = 0; i < 1000; i++) {
		run_episode(run_seed() * 1000000 + i, LPMU_LAZY, &outcome);
		if (outcome.fault && (!fault || outcome.fault == fault)) {
			ktap_note("after %llu steps: %s", model.seen.steps, outcome.message);
			return;
		}
	}
	CHECK(false, "no check noticed");
}

static void print_episode(void)
{
	const char *profile = getenv("PROFILE") ?: profiles[0];
	int policy = env_number("POLICY", LPMU_LAZY);
	u64 seed = env_number("EPISODE", 0);
	static struct outcome outcome;

	model_init(profile, INTACT);
	model.verbose = true;
	run_episode(seed, policy, &outcome);
	if (outcome.fault)
		report(profile, seed, policy, &outcome);
}

int main(void)
{
	if (getenv("EPISODE")) {
		RUN(print_episode);
		return ktap_done();
	}

	for (unsigned int i = 0; i < ARRAY_SIZE(profiles); i++) {
		ktap_begin();
		test_profile(profiles[i], env_number("EPISODES", 260));
		ktap_end("%s", profiles[i]);
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(mutants); i++) {
		ktap_begin();
		test_mutant(mutants[i].profile, mutants[i].mutation, mutants[i].fault);
		ktap_end("fails without %s", mutants[i].name);
	}
	return ktap_done();
}
