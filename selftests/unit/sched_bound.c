// SPDX-License-Identifier: GPL-2.0
/*
 * Holds every known CPU to the number of matchings that the manual gives as the
 * bound. The compiler's instrumentation counts them.
 */
#include <linux/kernel.h>
#include <linux/string.h>

#include "cpus.h"
#include "ktap.h"
#include "problem.h"

#include "../../sched/search.c"

#define MAX_HARD	256
#define uncounted	SHIM_ATTRIBUTE(__no_instrument_function__)

static struct lpmu_desc desc;
static struct problem problem, *const p = &problem;
static unsigned int matchings;

/* The events that need a pair or a shared PMC. */
static struct lpmu_spec hard[MAX_HARD];
static unsigned int nr_hard;

uncounted void __cyg_profile_func_enter(void *function, void *caller)
{
	matchings += function == match;
}

uncounted void __cyg_profile_func_exit(void *function, void *caller)
{
}

static void consider(u64 config, u64 config1)
{
	const struct lpmu_raw raw = { .config = config, .config1 = config1, .user = true };
	struct lpmu_spec spec = {};
	const char *why;

	if (!desc.family->encode(&desc, &raw, &spec, &why) && nr_hard < MAX_HARD &&
	    (is_pair(&spec) || spec.option[0].shared != LPMU_NONE))
		hard[nr_hard++] = spec;
}

static void list_hard_events(void)
{
	nr_hard = 0;
	for (u64 code = 0; code < 0x2000; code++) {
		consider(code, 0);
		consider(code, 1);
	}
	for (int index = 0; index < 64; index++)
		consider(P4_EVENT(index, 0), 0);
}

/* Drops the last event if it does not fit. */
static unsigned int count_matchings(void)
{
	matchings = 0;
	if (problem_solve(p) == NO_FIT)
		p->n--;
	return matchings;
}

/* Adds events while they fit. Twins leave the most choices. */
static unsigned int most_matchings(void)
{
	unsigned int most = 0;

	for (int round = 0; round < 20; round++) {
		problem_init(p, &desc);
		for (int tries = 0; tries < 30 && p->n < LPMU_MAX_PMDS; tries++) {
			problem_add(p, p->n && rnd(2) ? &p->spec[p->n - 1] : &hard[rnd(nr_hard)]);
			most = max(most, count_matchings());
		}
	}
	return most;
}

static unsigned int bound(const struct named_cpu *cpu)
{
	if (!strcmp(cpu->name, "p4"))
		return 48;
	return !strcmp(cpu->name, "diamondrapids") || strstr(cpu->name, "novalake") ? 9 : 3;
}

static void no_cpu_exceeds_its_bound(void)
{
	rnd_seed(run_seed());
	for (const struct named_cpu *cpu = named_cpus; cpu->name; cpu++) {
		unsigned int most;

		describe_cpu(cpu->name, &desc);
		list_hard_events();
		most = nr_hard ? most_matchings() : 0;
		CHECK(most <= bound(cpu), "%s takes %u matchings", cpu->name, most);
	}
}

static void the_bounds_are_reached(void)
{
	describe_cpu("skylake", &desc);
	problem_init(p, &desc);
	problem_add_raw(p, 0x01b7, 1);
	problem_add_raw(p, 0x01b7, 1);
	CHECK_EQ(count_matchings(), 3);

	describe_cpu("zen3", &desc);
	problem_init(p, &desc);
	problem_add_raw(p, 0x003, 0);
	problem_add_raw(p, 0x076, 0);
	CHECK_EQ(count_matchings(), 3);

	describe_cpu("p4", &desc);
	problem_init(p, &desc);
	problem_fill_p4(p);
	CHECK_EQ(count_matchings(), 48);
}

int main(void)
{
	RUN(no_cpu_exceeds_its_bound);
	RUN(the_bounds_are_reached);
	return ktap_done();
}
