// SPDX-License-Identifier: GPL-2.0
/* The generic events: those, such as "cycles", that have the same name on every CPU. */
#include <linux/array_size.h>

#include "events.h"
#include "lazypmu.h"

#define HARDWARE(name, id)	{ name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, "PERF_COUNT_HW_" #id }
#define SOFTWARE(name, id)	{ name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, "PERF_COUNT_SW_" #id }

/* Of two names for one event, the first is the usual one. */
static const struct generic plain[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("idle-cycles-backend", STALLED_CYCLES_BACKEND),
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", TASK_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
	SOFTWARE("cgroup-switches", CGROUP_SWITCHES),
};

static const char *const caches[PERF_COUNT_HW_CACHE_MAX] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"
};

static const char *const outcomes[PERF_COUNT_HW_CACHE_OP_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ "loads", "load-misses" }, { "stores", "store-misses" }, { "prefetches", "prefetch-misses" }
};

/* Patterns for all that perf and libpfm4 call each cache, each operation and a result. */
static const char *const cache_words[PERF_COUNT_HW_CACHE_MAX] = {
	"l1-dcache|l1-d|l1d|l1-data", "l1-icache|l1-i|l1i|l1-instruction", "llc|ll|l2",
	"dtlb|d-tlb|data-tlb", "itlb|i-tlb|instruction-tlb", "branch|branches|bpu|btb|bpc", "node"
};

static const char *const operation_words[PERF_COUNT_HW_CACHE_OP_MAX] = {
	"load?(s)|read", "store?(s)|write", "prefetch?(es)|speculative-@(read|load)"
};

static const char *const result_words[PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	"refs|reference|ops|access", "miss?(es)"
};

/* Returns all the generic events. An entry with an empty name ends them. */
static const struct generic *generics(void)
{
	static struct generic all[ARRAY_SIZE(plain) + ARRAY_SIZE(caches) * ARRAY_SIZE(outcomes) *
				  ARRAY_SIZE(outcomes[0]) + 1];
	struct generic *next = all + ARRAY_SIZE(plain);

	if (*all->name)
		return all;
	memcpy(all, plain, sizeof(plain));
	for (int cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (int op = 0; op < ARRAY_SIZE(outcomes); op++) {
			for (int result = 0; result < ARRAY_SIZE(outcomes[0]); result++, next++) {
				snprintf(next->name, sizeof(next->name), "%s-%s", caches[cache],
					 outcomes[op][result]);
				next->type = PERF_TYPE_HW_CACHE;
				next->config = cache | op << 8 | result << 16;
			}
		}
	}
	return all;
}

static const struct generic *usual_name(u32 type, u64 config)
{
	for (const struct generic *generic = generics(); *generic->name; generic++)
		if (generic->type == type && generic->config == config)
			return generic;
	return NULL;
}

/* In "CACHE-OPERATION-RESULT", the operation defaults to a load, and the result to any access. */
static bool names_cache_event(const char *name, u64 config)
{
	int cache = config & 0xff, op = config >> 8 & 0xff, result = config >> 16;
	char *pattern = format("@(%s)%c([-:]@(%s))%c([-:]@(%s))", cache_words[cache],
			       op ? '@' : '?', operation_words[op], result ? '@' : '?',
			       result_words[result]);
	bool found = matches(pattern, name);

	free(pattern);
	return found;
}

/* Returns what follows @prefix in @name, or all of @name if it does not start with @prefix. */
static const char *skip_prefix(const char *name, const char *prefix)
{
	return strncasecmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix);
}

const struct generic *generic_find(const char *name)
{
	const struct generic *generic;
	const char *cache;

	name = skip_prefix(skip_prefix(name, "perf::"), "hw-");
	for (generic = generics(); *generic->name; generic++)
		if (!strcasecmp(generic->name, name) ||
		    (generic->symbol && !strcasecmp(generic->symbol, name)))
			return usual_name(generic->type, generic->config);

	/* Without libpfm4's prefix or perf's dash, a name such as "L1D" is a vendor's. */
	cache = skip_prefix(name, "PERF_COUNT_HW_CACHE_");
	if (cache == name && (!strchr(name, '-') || strchr(name, ':')))
		return NULL;
	for (generic = generics(); *generic->name; generic++)
		if (generic->type == PERF_TYPE_HW_CACHE && names_cache_event(cache, generic->config))
			return generic;
	return NULL;
}

void generic_names(const struct lpmu_desc *desc, json_object *names)
{
	for (const struct generic *generic = generics(); *generic->name; generic++)
		if (generic->type == PERF_TYPE_SOFTWARE ||
		    !desc->family->map(desc, generic->type, generic->config, &(struct lpmu_raw) {}))
			put(names, generic->name, NULL);
}

const char *event_name(u32 type, u64 config, u64 config1)
{
	/* The module shows an event's raw encoding, even if the event was opened as a generic one. */
	bool core = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;

	for (const struct generic *generic = generics(); *generic->name; generic++) {
		struct perf_event_attr attr;
		char *alias = format("lazypmu/hw-%s/", generic->name);
		int err = lazypmu_parse(alias, &attr);

		free(alias);
		if (!err && (core || type == attr.type) && config == attr.config &&
		    config1 == attr.config1)
			return generic->name;
	}
	return NULL;
}
