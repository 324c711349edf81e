// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's and Hygon's core PMUs: four counters from K8 on, six with PerfCtrCore,
 * and a global control with PerfMonV2.
 */
#include <linux/bitfield.h>

#include "lbr.h"

#define LPMU_MSR_K7_CTL		0xc0010000	/* + n */
#define LPMU_MSR_K7_CTR		0xc0010004	/* + n */
#define LPMU_MSR_CORE_CTL	0xc0010200	/* + 2n */
#define LPMU_MSR_CORE_CTR	0xc0010201	/* + 2n */
#define LPMU_MSR_V2_CTL		0xc0000301
#define LPMU_MSR_V2_CLEAR	0xc0000302

#define LEAF_FEATURES		0x80000001
#define FEATURES_ECX_CORE	BIT(23)
#define LEAF_PERFMON		0x80000022
#define PERFMON_EAX_V2		BIT(0)
#define PERFMON_EAX_LBR		BIT(1)
#define PERFMON_EAX_FREEZE	BIT(2)
#define PERFMON_EBX_COUNTERS	GENMASK(3, 0)
#define PERFMON_EBX_LBR_DEPTH	GENMASK(9, 4)

#define SEL_EVENT_HIGH		GENMASK_ULL(35, 32)
#define SEL_GUEST_ONLY		BIT_ULL(40)
#define SEL_HOST_ONLY		BIT_ULL(41)
#define SEL_MERGE		(SEL_EVENT_HIGH | LPMU_SEL_EVENT)

#define COUNTER_WIDTH		48
#define LEGACY_COUNTERS		4
#define CORE_COUNTERS		6
#define EVEN_COUNTERS		0x55555555

#define EVENT_FLOPS		0x003
#define EVENT_MERGE		0xfff

/* In &lpmu_desc.features. */
#define HAS_CORE_COUNTERS	BIT(0)

/**
 * struct amd_model - what differs between generations
 * @generic:	the generic events
 * @caches:	the cache events
 * @counters:	gives the counters that can count an event; NULL if all can
 * @pairs:	an event can take two counters, to add more than 15 in a cycle
 */
struct amd_model {
	u64 generic[PERF_COUNT_HW_MAX];
	const struct lpmu_x86_caches *caches;
	u32 (*counters)(unsigned int event, u8 umask);
	bool pairs;
};

/* The node's events are left out: see is_northbridge(). */
static const struct lpmu_x86_caches k8_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x0040, 0x0141, 0, 0, 0x0267, 0x0167 },
	[LPMU_CACHE(L1I)]	= { 0x0080, 0x0081, LPMU_NO_STORES, 0x014b },
	[LPMU_CACHE(LL)]	= { 0x037d, 0x037e, 0x017f },
	[LPMU_CACHE(DTLB)]	= { 0x0040, 0x0746 },
	[LPMU_CACHE(ITLB)]	= { 0x0080, 0x0385, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c2, 0x00c3, LPMU_LOADS_ONLY },
	[LPMU_CACHE(NODE)]	= { 0, 0, LPMU_LOADS_ONLY },
} };

static const struct lpmu_x86_caches zen_caches = { {
	[LPMU_CACHE(L1D)]	= { 0x0040, 0xc860, 0, 0, 0xff5a },
	[LPMU_CACHE(L1I)]	= { 0x0080, 0x0081, LPMU_NO_STORES },
	[LPMU_CACHE(DTLB)]	= { 0xff45, 0xf045 },
	[LPMU_CACHE(ITLB)]	= { 0x0084, 0xff85, LPMU_LOADS_ONLY },
	[LPMU_CACHE(BPU)]	= { 0x00c2, 0x00c3, LPMU_LOADS_ONLY },
	[LPMU_CACHE(NODE)]	= { 0, 0, LPMU_LOADS_ONLY },
} };

/* Family 15h wires each unit of the core to some counters: by event bits 7:4. */
static const u8 fam15h_units[16] = {
	0x38, 0x38, 0x3f, 0x3f, 0x3f, 0x3f, 0x07, 0x07,
	0x07, 0x07, 0x00, 0x00, 0x3f, 0x07, 0x00, 0x00,
};

/* The events that depart from their unit, whatever the unit mask. */
static const struct {
	u16 first, last;
	u8 counters;
} fam15h_exceptions[] = {
	{ 0x003, 0x003, 0x08 }, { 0x00b, 0x00b, 0x08 }, { 0x00d, 0x00d, 0x08 },
	{ 0x023, 0x023, 0x07 }, { 0x02d, 0x02d, 0x08 }, { 0x02e, 0x02e, 0x09 },
	{ 0x043, 0x043, 0x07 }, { 0x045, 0x046, 0x07 }, { 0x054, 0x055, 0x07 },
	{ 0x08f, 0x08f, 0x01 }, { 0x0db, 0x0df, 0x3f }, { 0x187, 0x188, 0x01 },
	{ 0x1c0, 0x1c0, 0x38 }, { 0x1d6, 0x1d6, 0x3f }, { 0x1d8, 0x1d8, 0x3f },
};

static u32 fam15h_counters(unsigned int event, u8 umask)
{
	bool several = umask & (umask - 1);
	unsigned int i;

	if ((event == 0x000 && (umask & 0x0f) && (umask & 0xf0)) || (event == 0x004 && several))
		return 0x08;
	if (event == 0x031)
		return several ? 0 : 0x07;

	for (i = 0; i < ARRAY_SIZE(fam15h_exceptions); i++) {
		if (event >= fam15h_exceptions[i].first && event <= fam15h_exceptions[i].last)
			return fam15h_exceptions[i].counters;
	}
	return fam15h_units[(event >> 4) & 0xf];
}

#define GENERIC_EVENTS(references, misses, frontend, backend)		\
	[PERF_COUNT_HW_CPU_CYCLES]		= 0x0076,		\
	[PERF_COUNT_HW_INSTRUCTIONS]		= 0x00c0,		\
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS]	= 0x00c2,		\
	[PERF_COUNT_HW_BRANCH_MISSES]		= 0x00c3,		\
	[PERF_COUNT_HW_CACHE_REFERENCES]	= (references),		\
	[PERF_COUNT_HW_CACHE_MISSES]		= (misses),		\
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND]	= (frontend),		\
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND]	= (backend)

static const struct amd_model k8 = {
	.generic	= { GENERIC_EVENTS(0x077d, 0x077e, 0x00d0, 0x00d1) },
	.caches		= &k8_caches,
};

static const struct amd_model fam15h = {
	.generic	= { GENERIC_EVENTS(0x077d, 0x077e, 0x00d0, 0x00d1) },
	.caches		= &k8_caches,
	.counters	= fam15h_counters,
};

static const struct amd_model zen1 = {
	.generic	= { GENERIC_EVENTS(0xff60, 0x0964, 0x0287, 0x0187) },
	.caches		= &zen_caches,
	.pairs		= true,
};

static const struct amd_model zen2 = {
	.generic	= { GENERIC_EVENTS(0xff60, 0x0964, 0x00a9, 0) },
	.caches		= &zen_caches,
	.pairs		= true,
};

static const struct amd_model zen4 = {
	.generic	= {
		GENERIC_EVENTS(0xff60, 0x0964, 0x00a9, 0),
		[PERF_COUNT_HW_REF_CPU_CYCLES] = 0x100000120,
	},
	.caches		= &zen_caches,
	.pairs		= true,
};

/* A row holds from its family and model up to the next row's. */
static const struct amd_generation {
	u16 family;
	u8 model;
	const char *name;
	const struct amd_model *events;
} generations[] = {
	{ 0x00, 0x00, "k8", &k8 },
	{ 0x10, 0x00, "fam10h", &k8 },
	{ 0x15, 0x00, "fam15h", &fam15h },
	{ 0x16, 0x00, "fam16h", &k8 },
	{ 0x17, 0x00, "zen1", &zen1 },
	{ 0x17, 0x30, "zen2", &zen2 },
	{ 0x17, 0x50, "zen1", &zen1 },
	{ 0x17, 0x60, "zen2", &zen2 },
	{ 0x18, 0x00, "hygon", &zen1 },
	{ 0x19, 0x00, "zen3", &zen2 },
	{ 0x19, 0x10, "zen4", &zen4 },
	{ 0x19, 0x20, "zen3", &zen2 },
	{ 0x19, 0x60, "zen4", &zen4 },
	{ 0x1a, 0x00, "zen5+", &zen4 },
};

static const struct amd_generation *find_generation(const struct lpmu_x86_cpu *cpu)
{
	const struct amd_generation *row = &generations[ARRAY_SIZE(generations) - 1];

	while (row->family > cpu->family || (row->family == cpu->family && row->model > cpu->model))
		row--;
	return row;
}

static int amd_map(const struct lpmu_desc *desc, u32 type, u64 config, struct lpmu_raw *raw)
{
	const struct amd_model *model = desc->model;

	return lpmu_x86_map(model->generic, model->caches, type, config, raw);
}

/*
 * Before PerfCtrCore the cores of a node share the logic behind these events,
 * so that a selector on one core changes what another core counts.
 */
static bool is_northbridge(const struct lpmu_desc *desc, unsigned int event)
{
	return !(desc->features & HAS_CORE_COUNTERS) && (event & 0xe0) == 0xe0;
}

static u64 amd_control(const struct lpmu_raw *raw)
{
	u64 bits = lpmu_x86_sel_control(raw);

	/* With both of its filters set, the hardware would count everywhere. */
	if (raw->exclude_host && raw->exclude_guest)
		return bits & ~(LPMU_SEL_USR | LPMU_SEL_OS);
	if (raw->exclude_host)
		return bits | SEL_GUEST_ONLY;
	if (raw->exclude_guest)
		return bits | SEL_HOST_ONLY;
	return bits;
}

static int amd_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		      struct lpmu_spec *spec, const char **why)
{
	const struct amd_model *model = desc->model;
	u64 config = raw->config & ~(LPMU_SEL_CONTROL | SEL_GUEST_ONLY | SEL_HOST_ONLY);
	unsigned int event = (config & LPMU_SEL_EVENT) | ((config & SEL_EVENT_HIGH) >> 24);
	u32 pmds = desc->pmd_mask;

	if (config & ~lpmu_x86_config_bits(desc))
		return lpmu_x86_refuse(why, -EINVAL, "config has reserved bits set");
	if (raw->config1)
		return lpmu_x86_refuse(why, -EINVAL, LPMU_X86_NO_CONFIG1);
	if (model->pairs && event == EVENT_MERGE)
		return lpmu_x86_refuse(why, -EINVAL,
				       "the merge event would change another counter");
	if (is_northbridge(desc, event))
		return lpmu_x86_refuse(why, -EOPNOTSUPP,
				       "northbridge events are shared by the cores of a node");

	lpmu_x86_init_spec(desc, spec);
	spec->flags = LPMU_SPEC_PORTABLE;
	if (model->counters)
		pmds &= model->counters(event, (config & LPMU_SEL_UMASK) >> 8);
	if (desc->pair_config && event == EVENT_FLOPS) {
		pmds &= EVEN_COUNTERS & (desc->pmd_mask >> 1);
		spec->flags |= LPMU_SPEC_PAIR;
	}
	lpmu_x86_add_option(spec, config | amd_control(raw), pmds, LPMU_NONE);
	return lpmu_x86_check_spec(desc, raw, spec, why) ?: lpmu_lbr_encode(desc, raw, spec, why);
}

static const struct lpmu_family amd_family = {
	.map	= amd_map,
	.encode	= amd_encode,
};

static void add_counter(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, unsigned int n)
{
	bool core = desc->features & HAS_CORE_COUNTERS;
	const struct lpmu_x86_counter counter = {
		.number		= n,
		.addr		= core ? LPMU_MSR_CORE_CTR + 2 * n : LPMU_MSR_K7_CTR + n,
		.ctl_addr	= core ? LPMU_MSR_CORE_CTL + 2 * n : LPMU_MSR_K7_CTL + n,
		.ctl_name	= "PERF_CTL",
		.enable		= LPMU_SEL_EN,
	};

	lpmu_x86_add_counter(cpu, desc, &counter);
}

int lpmu_amd_describe(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, const char **why)
{
	const struct amd_generation *generation = find_generation(cpu);
	struct lpmu_x86_leaf perfmon = lpmu_x86_cpuid(cpu, LEAF_PERFMON, 0);
	unsigned int n, counters = LEGACY_COUNTERS;

	desc->family = &amd_family;
	desc->model = generation->events;
	desc->name = generation->name;
	desc->flags = LPMU_DESC_LATE_NMI;
	desc->host_only = SEL_HOST_ONLY;
	lpmu_x86_set_width(desc, COUNTER_WIDTH);

	if (lpmu_x86_cpuid(cpu, LEAF_FEATURES, 0).ecx & FEATURES_ECX_CORE) {
		desc->features = HAS_CORE_COUNTERS;
		counters = CORE_COUNTERS;
		if (generation->events->pairs)
			desc->pair_config = SEL_MERGE;
		if ((perfmon.eax & PERFMON_EAX_V2) && lpmu_x86_has_msr(cpu, LPMU_MSR_V2_CTL)) {
			counters = perfmon.ebx & PERFMON_EBX_COUNTERS;
			desc->global_ctl = LPMU_MSR_V2_CTL;
			desc->global_ack = LPMU_MSR_V2_CLEAR;
		}
	}
	for (n = 0; n < counters; n++)
		add_counter(cpu, desc, n);
	if (desc->global_ctl && (perfmon.eax & PERFMON_EAX_LBR))
		lpmu_lbr_add_amd(cpu, desc, FIELD_GET(PERFMON_EBX_LBR_DEPTH, perfmon.ebx),
				 perfmon.eax & PERFMON_EAX_FREEZE);

	lpmu_x86_add_format(desc, "event", 0, LPMU_SEL_EVENT | SEL_EVENT_HIGH);
	lpmu_x86_add_format(desc, "umask", 0, LPMU_SEL_UMASK);
	lpmu_x86_add_format(desc, "edge", 0, LPMU_SEL_EDGE);
	lpmu_x86_add_format(desc, "inv", 0, LPMU_SEL_INV);
	lpmu_x86_add_format(desc, "cmask", 0, LPMU_SEL_CMASK);

	return lpmu_x86_check_counters(desc, counters, why);
}
