// SPDX-License-Identifier: GPL-2.0
/*
 * The format/ and events/ directories in sysfs, made from a description.
 */
#include "pmu_x86.h"

#include <linux/moduleparam.h>
#include <linux/seq_buf.h>
#include <linux/slab.h>

static bool legacy_names = LPMU_PERF_NEEDS_LEGACY_NAMES;
module_param(legacy_names, bool, 0444);
MODULE_PARM_DESC(legacy_names, "List cycles, instructions and so on in events/, not format/; suits perf before 6.19");

struct name_attr {
	struct device_attribute attr;
	char name[40];
	char text[160];
};

static ssize_t name_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", container_of(attr, struct name_attr, attr)->text);
}

/* The first file of a name stands. */
static int add_file(struct lpmu_names *names, const char *name, const char *text)
{
	struct attribute **attrs = names->group.attrs;
	struct name_attr *file;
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
	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = file->name;
	file->attr.attr.mode = 0444;
	file->attr.show = name_show;

	attrs[names->nr++] = &file->attr.attr;
	attrs[names->nr] = NULL;
	return 0;
}

void lpmu_names_free(struct lpmu_names *names)
{
	while (names->nr)
		kfree(container_of(names->group.attrs[--names->nr], struct name_attr, attr.attr));
	kfree(names->group.attrs);
	names->group.attrs = NULL;
}

int lpmu_names_add_formats(struct lpmu_names *names, const struct lpmu_desc *desc)
{
	const struct lpmu_format *format;
	int err = 0;

	for (format = desc->format; !err && format->name; format++) {
		unsigned long mask = format->mask;
		char text[64];

		snprintf(text, sizeof(text), "config%s:%*pbl", format->word ? "1" : "",
			 BITS_PER_LONG, &mask);
		err = add_file(names, format->name, text);
	}
	return err;
}

/* The bits of @word under @mask, packed together. */
static u64 extract(u64 word, u64 mask)
{
	unsigned int bit, n = 0;
	u64 value = 0;

	lpmu_for_each(bit, mask)
		value |= (word >> bit & 1) << n++;
	return value;
}

int lpmu_names_add_event(struct lpmu_names *names, const char *name,
			 const struct lpmu_desc *desc, const struct lpmu_raw *raw)
{
	u64 words[] = { raw->config, raw->config1 };
	const struct lpmu_format *format;
	DECLARE_SEQ_BUF(text, 160);

	for (format = desc->format; format->name; format++) {
		u64 value = extract(words[format->word], format->mask);

		/* Terms may overlap, and even an event of all zeros needs one. */
		words[format->word] &= ~format->mask;
		if (value || format == desc->format)
			seq_buf_printf(&text, "%s%s=0x%02llx", format == desc->format ? "" : ",",
				       format->name, value);
	}
	return add_file(names, name, seq_buf_str(&text));
}

/* A name must mean the same to every type of core. */
static bool map_everywhere(u32 type, u64 config, struct lpmu_raw *raw)
{
	const struct lpmu_type *core;
	unsigned int i;

	for (i = 0; (core = lpmu_type(i)); i++) {
		struct lpmu_raw here = {};

		if (core->desc.family->map(&core->desc, type, config, &here))
			return false;
		if (i && (here.config != raw->config || here.config1 != raw->config1))
			return false;
		*raw = here;
	}
	return true;
}

/* Our own name, without "hw-", and then the others by which perf knows it. */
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

/*
 * A new perf adds every PMU that has an event "cycles" to a plain "-e cycles",
 * but does not do that for a format term. So for it each generic name is a term:
 * one bit of config2. An old perf needs the event, and misreads the term.
 */
static int add_hardware_event(struct lpmu_names *formats, struct lpmu_names *events,
			      unsigned int id)
{
	const struct lpmu_desc *desc = &lpmu_type(0)->desc;
	const char * const *names = hardware_names[id];
	struct lpmu_raw raw;
	unsigned int i;
	char text[40];
	int err;

	if (!map_everywhere(PERF_TYPE_HARDWARE, id, &raw))
		return 0;

	snprintf(text, sizeof(text), "hw-%s", names[0]);
	err = lpmu_names_add_event(events, text, desc, &raw);

	snprintf(text, sizeof(text), "config2:%u", id);
	for (i = 0; !err && i < ARRAY_SIZE(hardware_names[0]) && names[i]; i++) {
		if (legacy_names)
			err = lpmu_names_add_event(events, names[i], desc, &raw);
		else
			err = add_file(formats, names[i], text);
	}
	return err;
}

static int add_cache_events(struct lpmu_names *events, unsigned int cache)
{
	/* perf takes a name in any case, but finds only files whose names are in one. */
	static const char * const caches[PERF_COUNT_HW_CACHE_MAX] = {
		"l1-dcache", "l1-icache", "llc", "dtlb", "itlb", "branch", "node",
	};
	static const char * const ops[PERF_COUNT_HW_CACHE_OP_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	unsigned int op, result;
	int err = 0;

	for (op = 0; op < PERF_COUNT_HW_CACHE_OP_MAX; op++) {
		for (result = 0; !err && result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++) {
			struct lpmu_raw raw;
			char name[40];

			if (!map_everywhere(PERF_TYPE_HW_CACHE, cache | op << 8 | result << 16, &raw))
				continue;
			snprintf(name, sizeof(name), "hw-%s-%s", caches[cache], ops[op][result]);
			err = lpmu_names_add_event(events, name, &lpmu_type(0)->desc, &raw);
		}
	}
	return err;
}

int lpmu_names_add_generic(struct lpmu_names *formats, struct lpmu_names *events)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < PERF_COUNT_HW_MAX; i++)
		err = add_hardware_event(formats, events, i);
	for (i = 0; !err && i < PERF_COUNT_HW_CACHE_MAX; i++)
		err = add_cache_events(events, i);
	return err;
}
