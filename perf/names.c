// SPDX-License-Identifier: GPL-2.0
/*
 * The format/ and events/ directories in sysfs, made from a description.
 *
 * "lazypmu/cycles/" must reach this PMU, and a plain "-e cycles" must not. But
 * the perf tool adds every PMU that has a name in events/ to a plain use of that
 * name. So events/ has "hw-cycles", and "cycles" is a term in format/, which
 * sets one bit of config2. The cache events are named in the same two ways.
 *
 * Before 6.19, the tool takes "lazypmu/cycles/" for the built-in driver's event
 * unless events/ has that name, and leaves a plain "-e cycles" alone. That is
 * what legacy_names is for. It does not apply to the cache events.
 */
#include "compat.h"

#include <linux/bitmap.h>
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/perf_event.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "host/probe.h"
#include "perf/names.h"
#include "x86/topdown.h"

#define NAME_LEN	40
#define TEXT_LEN	160

/* The bits of config2 stand for the hardware events, the cache events and the topdown ones. */
#define FIRST_CACHE_BIT	PERF_COUNT_HW_MAX
#define CELLS_PER_CACHE	(PERF_COUNT_HW_CACHE_OP_MAX * PERF_COUNT_HW_CACHE_RESULT_MAX)
#define NR_CELLS	(PERF_COUNT_HW_CACHE_MAX * CELLS_PER_CACHE)
#define FIRST_TOPDOWN_BIT (FIRST_CACHE_BIT + NR_CELLS)

static bool legacy_names = LPMU_PERF_NEEDS_LEGACY_NAMES;
module_param(legacy_names, bool, 0444);
MODULE_PARM_DESC(legacy_names, "List cycles, instructions and so on in events/, not format/; suits perf before 6.19");

/* The first name also goes into events/, after "hw-". */
static const char * const hardware_names[PERF_COUNT_HW_MAX][2] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cycles", "cpu-cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "instructions" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "cache-references" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "cache-misses" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "branches", "branch-instructions" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "branch-misses" },
	[PERF_COUNT_HW_BUS_CYCLES] = { "bus-cycles" },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { "stalled-cycles-frontend" },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { "stalled-cycles-backend" },
	[PERF_COUNT_HW_REF_CPU_CYCLES] = { "ref-cycles" },
};

static const char * const cache_names[PERF_COUNT_HW_CACHE_MAX] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

static const char * const access_names[CELLS_PER_CACHE] = {
	"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses",
};

struct name_file {
	struct perf_pmu_events_attr attr;
	char name[NAME_LEN];
	char text[TEXT_LEN];
};

/* Does nothing if the directory has a file of that name. */
static int add_file(struct lpmu_names *names, const char *name, const char *text)
{
	struct attribute **attrs = names->group.attrs;
	struct name_file *file;
	unsigned int i;

	for (i = 0; i < names->nr; i++) {
		if (!strcmp(attrs[i]->name, name))
			return 0;
	}

	attrs = krealloc_array(attrs, names->nr + 2, sizeof(*attrs), GFP_KERNEL);
	if (!attrs)
		return -ENOMEM;
	names->group.attrs = attrs;

	file = kzalloc(sizeof(*file), GFP_KERNEL);
	if (!file)
		return -ENOMEM;
	strscpy(file->name, name);
	strscpy(file->text, text);
	sysfs_attr_init(&file->attr.attr.attr);
	file->attr.attr.attr.name = file->name;
	file->attr.attr.attr.mode = 0444;
	file->attr.attr.show = perf_event_sysfs_show;
	file->attr.event_str = file->text;

	attrs[names->nr++] = &file->attr.attr.attr;
	attrs[names->nr] = NULL;
	return 0;
}

void lpmu_names_free(struct lpmu_names *names)
{
	struct attribute **attrs = names->group.attrs;

	while (names->nr)
		kfree(container_of(attrs[--names->nr], struct name_file, attr.attr.attr));
	kfree(attrs);
	names->group.attrs = NULL;
}

int lpmu_names_add_formats(struct lpmu_names *names, const struct lpmu_desc *desc)
{
	const struct lpmu_format *format;
	int err = 0;

	for (format = desc->format; !err && format->name; format++) {
		unsigned long mask = format->mask;
		char text[TEXT_LEN];

		snprintf(text, sizeof(text), "config%s:%*pbl", format->word ? "1" : "",
			 BITS_PER_LONG, &mask);
		err = add_file(names, format->name, text);
	}
	return err;
}

int lpmu_names_add_event(struct lpmu_names *names, const char *name,
			 const struct lpmu_desc *desc, const struct lpmu_raw *raw)
{
	unsigned long words[] = { raw->config, raw->config1 };
	const struct lpmu_format *format;
	DECLARE_SEQ_BUF(text, TEXT_LEN);

	for (format = desc->format; format->name; format++) {
		unsigned long mask = format->mask, value;
		bool first = format == desc->format;

		bitmap_gather(&value, &words[format->word], &mask, BITS_PER_LONG);
		/* Where terms overlap, the earlier one gets the bits. */
		words[format->word] &= ~mask;
		/* Even an event of all zeros needs one term. */
		if (value || first)
			seq_buf_printf(&text, "%s%s=0x%02lx", first ? "" : ",", format->name,
				       value);
	}
	return add_file(names, name, seq_buf_str(&text));
}

int lpmu_names_map(const struct lpmu_desc *desc, u64 config2, struct lpmu_raw *raw)
{
	unsigned int bit, cache, op, result;

	if (!is_power_of_2(config2))
		return -EINVAL;
	bit = __ffs(config2);
	if (bit < FIRST_CACHE_BIT)
		return desc->family->map(desc, PERF_TYPE_HARDWARE, bit, raw);
	if (bit >= FIRST_TOPDOWN_BIT)
		return lpmu_topdown_event(desc, bit - FIRST_TOPDOWN_BIT, raw) ? 0 : -ENOENT;

	bit -= FIRST_CACHE_BIT;
	cache = bit / CELLS_PER_CACHE;
	op = bit % CELLS_PER_CACHE / PERF_COUNT_HW_CACHE_RESULT_MAX;
	result = bit % PERF_COUNT_HW_CACHE_RESULT_MAX;
	return desc->family->map(desc, PERF_TYPE_HW_CACHE, cache | op << 8 | result << 16, raw);
}

/* A file in events/ holds one encoding, so every type of core must agree on it. */
static bool map_on_all_types(unsigned int bit, struct lpmu_raw *raw)
{
	const struct lpmu_type *type;
	unsigned int i;

	for (i = 0; (type = lpmu_type(i)); i++) {
		struct lpmu_raw here = {};

		if (lpmu_names_map(&type->desc, BIT_ULL(bit), &here))
			return false;
		if (i && (here.config != raw->config || here.config1 != raw->config1))
			return false;
		*raw = here;
	}
	return true;
}

/* A term is looked up when its event is opened, for the type of that event's CPU. */
static int add_term(struct lpmu_names *formats, const char *name, unsigned int bit)
{
	const struct lpmu_type *type;
	struct lpmu_raw raw = {};
	char text[NAME_LEN];
	unsigned int i;

	snprintf(text, sizeof(text), "config2:%u", bit);
	for (i = 0; (type = lpmu_type(i)); i++) {
		if (!lpmu_names_map(&type->desc, BIT_ULL(bit), &raw))
			return add_file(formats, name, text);
	}
	return 0;
}

static int add_generic_event(struct lpmu_names *events, const char *prefix, const char *name,
			     unsigned int bit)
{
	char full_name[NAME_LEN];
	struct lpmu_raw raw = {};

	if (!map_on_all_types(bit, &raw))
		return 0;
	snprintf(full_name, sizeof(full_name), "%s%s", prefix, name);
	return lpmu_names_add_event(events, full_name, &lpmu_type(0)->desc, &raw);
}

static int add_hardware_names(struct lpmu_names *formats, struct lpmu_names *events,
			      unsigned int id)
{
	const char * const *names = hardware_names[id];
	int err = add_generic_event(events, "hw-", names[0], id);
	unsigned int i;

	for (i = 0; !err && i < ARRAY_SIZE(hardware_names[0]) && names[i]; i++) {
		if (legacy_names)
			err = add_generic_event(events, "", names[i], id);
		else
			err = add_term(formats, names[i], id);
	}
	return err;
}

static int add_cache_names(struct lpmu_names *formats, struct lpmu_names *events,
			   unsigned int cell)
{
	unsigned int bit = FIRST_CACHE_BIT + cell;
	char name[NAME_LEN - sizeof("hw-")];
	int err;

	snprintf(name, sizeof(name), "%s-%s", cache_names[cell / CELLS_PER_CACHE],
		 access_names[cell % CELLS_PER_CACHE]);
	err = add_term(formats, name, bit);
	if (err)
		return err;

	/*
	 * The tool matches a term by its exact case, and newer ones list these
	 * names in lower case. It matches an event in any case, provided that the
	 * file's name is in lower case.
	 */
	string_lower(name, name);
	return add_term(formats, name, bit) ?: add_generic_event(events, "hw-", name, bit);
}

/* These are terms alone, as the tool would add this PMU to the metrics that use such an event. */
static int add_topdown_term(struct lpmu_names *formats, unsigned int n)
{
	const struct lpmu_type *type;
	const char *name = NULL;
	struct lpmu_raw raw;
	unsigned int i;

	for (i = 0; !name && (type = lpmu_type(i)); i++)
		name = lpmu_topdown_event(&type->desc, n, &raw);
	return name ? add_term(formats, name, FIRST_TOPDOWN_BIT + n) : 0;
}

int lpmu_names_add_topdown(struct lpmu_names *events, const struct lpmu_desc *desc)
{
	struct lpmu_raw raw = {};
	const char *name;
	unsigned int n;
	int err = 0;

	for (n = 0; !err && (name = lpmu_topdown_event(desc, n, &raw)); n++) {
		/* The tool groups the metrics with their slots only on a PMU of PERF_TYPE_RAW. */
		if (desc->core_type)
			raw.config = lpmu_topdown_general(n) ?: raw.config;
		err = lpmu_names_add_event(events, name, desc, &raw);
	}
	return err;
}

int lpmu_names_add_generic(struct lpmu_names *formats, struct lpmu_names *events)
{
	unsigned int i;
	int err = 0;

	BUILD_BUG_ON(FIRST_TOPDOWN_BIT + LPMU_TOPDOWN_EVENTS > BITS_PER_TYPE(u64));
	for (i = 0; !err && i < PERF_COUNT_HW_MAX; i++)
		err = add_hardware_names(formats, events, i);
	for (i = 0; !err && i < NR_CELLS; i++)
		err = add_cache_names(formats, events, i);
	for (i = 0; !err && i < LPMU_TOPDOWN_EVENTS; i++)
		err = add_topdown_term(formats, i);
	return err;
}
