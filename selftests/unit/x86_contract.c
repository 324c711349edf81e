// SPDX-License-Identifier: GPL-2.0
/*
 * What pmu_desc.h promises the rest of the module, checked on every named CPU
 * and on random distortions of them.
 */
#include "x86_test.h"

#define RANDOM_EVENTS	20000
#define RANDOM_CPUS	20000

static void check_pmd(int n)
{
	const struct lpmu_pmd *pmd = &desc.pmd[n];
	u64 others = pmd->dep_pmcs & ~BIT_ULL(pmd->ctl);
	int i;

	CHECK(pmd->ctl < desc.nr_pmcs && (pmd->dep_pmcs & BIT_ULL(pmd->ctl)), "%s", pmd->name);
	CHECK_EQ(others & ~(desc.shared_pmcs | desc.guard_pmcs), 0);
	CHECK(!others || __ffs64(others) > pmd->ctl, "%s: selector written too early", pmd->name);
	CHECK_EQ(!!(others & desc.guard_pmcs), !!(desc.guarded_pmds & BIT(n)));
	CHECK_EQ(!pmd->global_bit, !desc.global_ctl);
	CHECK(pmd->enable || pmd->global_bit, "nothing starts %s", pmd->name);
	CHECK(pmd->max_period && pmd->max_period <= desc.value_mask / 2, "%s", pmd->name);
	CHECK((desc.fixed_pmds & BIT(n)) || (desc.reserve_pmd[n] && desc.reserve_pmc[n]),
	      "%s cannot be reserved", pmd->name);

	for (i = 0; i < n; i++) {
		const struct lpmu_pmd *other = &desc.pmd[i];

		CHECK(!(desc.pmd_mask & BIT(i)) ||
		      (other->addr != pmd->addr && other->rdpmc != pmd->rdpmc &&
		       !(other->global_bit & pmd->global_bit) &&
		       (other->ctl != pmd->ctl || !(other->ctl_mask & pmd->ctl_mask))),
		      "%s overlaps %s", other->name, pmd->name);
	}
}

static void check_description(void)
{
	u32 general = desc.pmd_mask & ~desc.fixed_pmds;
	int i, j;

	CHECK(general && desc.name && desc.min_period && desc.nr_pmcs <= LPMU_MAX_PMCS, "empty");
	CHECK(!desc.fixed_pmds || __ffs(desc.fixed_pmds) > __fls(general), "fixed before general");
	CHECK(strlen(desc.note) < sizeof(desc.note) - 1, "cut off: %s", desc.note);
	CHECK_EQ(desc.guard_pmcs & ~desc.release_pmcs, 0);
	CHECK(!desc.format[LPMU_MAX_FORMATS - 1].name, "terms may have been dropped");

	for (i = 0; i < LPMU_MAX_PMDS; i++) {
		if (desc.pmd_mask & BIT(i))
			check_pmd(i);
	}
	for (i = 0; i < desc.nr_pmcs; i++) {
		for (j = 0; j < i; j++)
			CHECK(desc.pmc[i].addr != desc.pmc[j].addr &&
			      strcmp(desc.pmc[i].name, desc.pmc[j].name),
			      "%s is there twice", desc.pmc[i].name);
	}
}

static void check_option(const struct lpmu_option *option)
{
	int n;

	CHECK_EQ(option->pmds & ~desc.pmd_mask, 0);
	for (n = 0; n < LPMU_MAX_PMDS; n++) {
		const struct lpmu_pmd *pmd = &desc.pmd[n];

		if (!(option->pmds & BIT(n)))
			continue;
		CHECK_EQ(option->config & (~pmd->ctl_mask | pmd->enable), 0);
		CHECK(option->shared == LPMU_NONE ||
		      (pmd->dep_pmcs & desc.shared_pmcs & BIT_ULL(option->shared)),
		      "%s does not depend on %s", pmd->name, desc.pmc[option->shared].name);
		CHECK(!(spec.flags & LPMU_SPEC_PAIR) || (desc.pmd_mask & BIT(n + 1)),
		      "%s has no neighbour", pmd->name);
	}
}

static void check_spec(void)
{
	if (spec.flags & LPMU_SPEC_METRIC) {
		CHECK(!spec_pmds() && spec.metric < desc.topdown.metrics, "metric %u", spec.metric);
		return;
	}
	CHECK_EQ(spec.more_pmcs >> desc.nr_pmcs, 0);
	CHECK(spec.option[0].pmds, "no first option");
	CHECK(spec.min_period >= desc.min_period, "period %u", spec.min_period);
	CHECK_EQ(hweight16(spec.period_align), 1);
	check_option(&spec.option[0]);
	check_option(&spec.option[1]);
}

/* Returns whether the CPU has the event. */
static bool check_generic(u32 type, u64 config)
{
	struct lpmu_raw raw = { .config = -1, .config1 = -1, .user = true };
	int err = desc.family->map(&desc, type, config, &raw);

	if (err) {
		CHECK(err == -ENOENT || (err == -EINVAL && type == PERF_TYPE_HW_CACHE),
		      "type %u, %#llx: error %d", type, config, err);
		return false;
	}
	if (CHECK(!encode_raw(raw), "type %u, %#llx: %s", type, config, why))
		check_spec();
	return true;
}

static void check_generic_events(void)
{
	static const u64 no_cache_events[] = { 7, 3 << 8, 2 << 16, 1 << 24, ~0ULL };
	struct lpmu_raw raw;
	int i;

	CHECK(check_generic(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) &&
	      check_generic(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS), "no basic events");
	for (i = 0; i < PERF_COUNT_HW_MAX; i++)
		check_generic(PERF_TYPE_HARDWARE, i);
	for (i = 0; i < PERF_COUNT_HW_CACHE_MAX * 6; i++)
		check_generic(PERF_TYPE_HW_CACHE, i / 6 | (i % 3) << 8 | (i % 2) << 16);

	CHECK_EQ(desc.family->map(&desc, PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX, &raw), -EINVAL);
	for (i = 0; i < ARRAY_SIZE(no_cache_events); i++)
		CHECK_EQ(desc.family->map(&desc, PERF_TYPE_HW_CACHE, no_cache_events[i], &raw),
			 -EINVAL);
}

/* Most random numbers have a reserved bit set, so start from a likely event. */
static u64 random_config(void)
{
	u64 config = term("escr") ? (u64)rnd(64) << 57 : rnd(256) | rnd(4) << 8;
	int n;

	for (n = rnd(3); n; n--)
		config ^= BIT_ULL(rnd(64));
	return config;
}

/* Returns how many were accepted. */
static int check_random_events(int count)
{
	int accepted = 0;

	while (count-- && !ktap_failing()) {
		struct lpmu_raw raw = {
			.config = random_config(),
			.config1 = rnd(4) ? 0 : BIT_ULL(rnd(64)),
			.branches = rnd(16) ? 0 : BIT_ULL(rnd(20)),
			.precise = rnd(8) ? 0 : rnd(4),
			.user = rnd(2),
			.kernel = rnd(2),
			.exclude_host = !rnd(16),
			.exclude_guest = rnd(2),
			.sampling = rnd(2),
		};
		int err = encode_raw(raw);

		if (err) {
			CHECK((err == -EINVAL || err == -EOPNOTSUPP) && why, "error %d", err);
		} else {
			check_spec();
			accepted++;
		}
		if (ktap_failing())
			ktap_note("config %#llx, config1 %#llx", raw.config, raw.config1);
	}
	return accepted;
}

static void distorted_cpus(void)
{
	static const u32 msrs[] = { 0x10f, 0x186, 0x1a6, 0x309, 0x360, 0x38c, 0x3b8, 0xc0010200 };
	unsigned int i, nr_cpus = 0, accepted = 0;

	while (named_cpus[nr_cpus].name)
		nr_cpus++;

	for (i = 0; i < RANDOM_CPUS && !ktap_failing(); i++) {
		struct named_cpu cpu = named_cpus[rnd(nr_cpus)];
		int err;

		cpu.version = rnd(2) ? cpu.version : rnd(8);
		cpu.general = rnd(2) ? cpu.general : rnd(2) ? rnd(18) : rnd(256);
		cpu.fixed = rnd(2) ? cpu.fixed : rnd(32);
		cpu.width = rnd(2) ? cpu.width : rnd(70);
		cpu.flags ^= rnd(2) ? 0 : BIT(rnd(8));
		cpu.missing_msr = msrs[rnd(ARRAY_SIZE(msrs))] + rnd(4);

		err = describe(cpu);
		if (err) {
			CHECK(err == -ENODEV && why, "error %d", err);
			continue;
		}
		accepted++;
		check_description();
		check_random_events(20);
		if (ktap_failing())
			ktap_note("from %s", cpu.name);
	}
	CHECK(accepted > RANDOM_CPUS / 2, "only %u were accepted", accepted);
}

int main(void)
{
	const struct named_cpu *cpu;

	rnd_seed(run_seed());
	for (cpu = named_cpus; cpu->name; cpu++) {
		ktap_begin();
		if (CHECK(!describe(*cpu), "%s", why)) {
			check_description();
			check_generic_events();
			CHECK(check_random_events(RANDOM_EVENTS) > RANDOM_EVENTS / 10,
			      "too few random events were accepted");
			CHECK_EQ(!!strstr(desc.note, "unlisted"),
				 !strcmp(cpu->name, "v6") || !strcmp(cpu->name, "cannonlake"));
		}
		ktap_end("%s", cpu->name);
	}
	RUN(distorted_cpus);
	return ktap_done();
}
