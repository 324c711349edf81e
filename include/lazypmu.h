/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Self-monitoring for x86-64 programs in C and C++: open counters by name and read them,
 * without a system call where the kernel allows it. Works on any perf_event PMU.
 *
 * Functions that can fail return 0 or a negative errno. A strict -std=c11 build needs
 * _DEFAULT_SOURCE. See Documentation/self-monitoring.rst.
 */
#ifndef LAZYPMU_H
#define LAZYPMU_H

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LAZYPMU_DEVICES		"/sys/bus/event_source/devices"
#define LAZYPMU_TRACEPOINTS	"/sys/kernel/tracing/events"
#define LAZYPMU_NAME_MAX	256
#define LAZYPMU_PAGE_SIZE	4096
#define LAZYPMU_SNAPSHOT_TRIES	8

/*
 * An event's mapped page, and the one thread that may read it. A forked child does not inherit
 * that page, so this structure is kept in memory that fork() fills with zeroes.
 */
struct __lazypmu_mapping {
	struct perf_event_mmap_page *page;
	pthread_t thread;
};

/**
 * struct lazypmu_counter - an open event that counts the thread that opened it
 * @fd: the perf_event file descriptor, for ioctls such as PERF_EVENT_IOC_RESET
 * @mapping: private; NULL if the event could not be mapped
 */
struct lazypmu_counter {
	int fd;
	struct __lazypmu_mapping *mapping;
};

/**
 * struct lazypmu_value - one reading
 * @count: events counted, not scaled
 * @enabled: nanoseconds for which the event was enabled
 * @running: nanoseconds for which it held a counter
 */
struct lazypmu_value {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
};

/* An event that perf knows on every CPU. @name and @alias may be empty. */
struct __lazypmu_generic {
	const char *name;
	const char *alias;
	uint32_t type;
	uint32_t config;
};

/*
 * Each of @rows, which end with NULL, lists spellings with a '|' between them. If *@text starts
 * with one as a whole word, this skips it and returns the row's index. Otherwise it returns -1.
 */
static inline int __lazypmu_take_word(const char **text, const char *const *rows)
{
	for (int row = 0; rows[row]; row++) {
		for (const char *word = rows[row]; *word; word += *word == '|') {
			size_t length = strcspn(word, "|");

			if (!strncasecmp(*text, word, length) && strchr("-", (*text)[length])) {
				*text += length;
				*text += **text && (*text)[1];
				return row;
			}
			word += length;
		}
	}
	return -1;
}

/* Takes "CACHE[-OPERATION][-RESULT]", as in "LLC-load-misses". The rows are in perf's order. */
static inline bool __lazypmu_find_cache(const char *name, struct __lazypmu_generic *found)
{
	static const char *const caches[] = {
		"L1-dcache|l1-d|l1d|L1-data", "L1-icache|l1-i|l1i|L1-instruction", "LLC|L2",
		"dTLB|d-tlb|Data-TLB", "iTLB|i-tlb|Instruction-TLB", "branch|bpu|btb|bpc", "node", NULL
	};
	static const char *const operations[] = {
		"loads|load|read", "stores|store|write", "prefetches|prefetch", NULL
	};
	static const char *const results[] = { "refs|reference|ops|access", "misses|miss", NULL };
	int cache = __lazypmu_take_word(&name, caches);
	int operation = __lazypmu_take_word(&name, operations);
	int result = __lazypmu_take_word(&name, results);

	found->name = "";
	found->alias = "";
	found->type = PERF_TYPE_HW_CACHE;
	found->config = (uint32_t)(cache | (operation < 0 ? 0 : operation) << 8 |
				   (result < 0 ? 0 : result) << 16);
	return cache >= 0 && !*name;
}

static inline bool __lazypmu_find_generic(const char *name, struct __lazypmu_generic *found)
{
	static const struct __lazypmu_generic table[] = {
		{ "cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
		{ "instructions", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
		{ "ref-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
		{ "bus-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
		{ "branches", "branch-instructions", PERF_TYPE_HARDWARE,
		  PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
		{ "branch-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
		{ "cache-references", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
		{ "cache-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
		{ "stalled-cycles-frontend", "idle-cycles-frontend", PERF_TYPE_HARDWARE,
		  PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
		{ "stalled-cycles-backend", "idle-cycles-backend", PERF_TYPE_HARDWARE,
		  PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
		{ "cpu-clock", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
		{ "task-clock", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
		{ "page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
		{ "minor-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
		{ "major-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
		{ "context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
		{ "cpu-migrations", "migrations", PERF_TYPE_SOFTWARE,
		  PERF_COUNT_SW_CPU_MIGRATIONS },
		{ "alignment-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
		{ "emulation-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
		{ "dummy", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY },
		/* By number, as the headers of kernels before 5.13 have no name for it. */
		{ "cgroup-switches", "", PERF_TYPE_SOFTWARE, 11 },
	};

	for (const struct __lazypmu_generic *row = table; *name && row < (&table)[1]; row++) {
		if (!strcasecmp(name, row->name) || !strcasecmp(name, row->alias)) {
			*found = *row;
			return true;
		}
	}
	return __lazypmu_find_cache(name, found);
}

/* Reads the first line of @path into @line, which holds LAZYPMU_NAME_MAX bytes. */
static inline bool __lazypmu_first_line(const char *path, char *line)
{
	FILE *f = fopen(path, "re");
	bool found;

	if (!f)
		return false;
	found = fgets(line, LAZYPMU_NAME_MAX, f);
	fclose(f);
	if (found)
		line[strcspn(line, "\n")] = '\0';
	return found;
}

/* The same for a file in the sysfs directory of @pmu. */
static inline bool __lazypmu_sysfs(const char *pmu, const char *dir, const char *file, char *line)
{
	char path[3 * LAZYPMU_NAME_MAX];

	snprintf(path, sizeof(path), LAZYPMU_DEVICES "/%s/%s%s", pmu, dir, file);
	if (__lazypmu_first_line(path, line))
		return true;
	/* As in perf, "LLC-loads" finds the file "llc-loads". */
	for (char *c = strrchr(path, '/'); *c; c++)
		*c = *c >= 'A' && *c <= 'Z' ? (char)(*c - 'A' + 'a') : *c;
	return __lazypmu_first_line(path, line);
}

/* Like strsep() with one separator, but it passes over text in single quotes. */
static inline char *__lazypmu_split(char **rest, char separator)
{
	char *start = *rest, *c = start;

	for (bool quoted = false; *c && (quoted || *c != separator); c++)
		quoted = quoted != (*c == '\'');
	*rest = *c ? c + 1 : NULL;
	*c = '\0';
	return start;
}

/* Spreads @value over the bits that @format names, as in "config:0-7,32-35". */
static inline int __lazypmu_set_field(struct perf_event_attr *attr, char *format, uint64_t value)
{
	char *range = strchr(format, ':');
	__u64 *word;

	if (!strncmp(format, "config:", 7))
		word = &attr->config;
	else if (!strncmp(format, "config1:", 8))
		word = &attr->config1;
	else if (!strncmp(format, "config2:", 8))
		word = &attr->config2;
	else
		return -ENOENT;

	do {
		unsigned long bit = strtoul(range + 1, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, &range, 10) : bit;

		for (; bit <= last && bit < 64; bit++, value >>= 1)
			*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	} while (*range == ',');

	return value ? -ERANGE : 0;
}

/* Whether @term is one of perf's that label or sample an event, and so leave its count alone. */
static inline bool __lazypmu_is_ignored(const char *term)
{
	return !strncmp(term, "name=", 5) || !strncmp(term, "metric-id=", 10) ||
	       !strncmp(term, "period=", 7) || !strncmp(term, "freq=", 5) ||
	       !strncmp(term, "percore=", 8) || !strcmp(term, "percore");
}

/* Applies "field=value"; a field with no value is set to 1. */
static inline int __lazypmu_set_term(struct perf_event_attr *attr, const char *pmu, char *term)
{
	char format[LAZYPMU_NAME_MAX], *text = strchr(term, '='), *end;
	bool ignored = __lazypmu_is_ignored(term);
	uint64_t value = 1;
	int err;

	if (text)
		*text++ = '\0';
	if (!__lazypmu_sysfs(pmu, "format/", term, format)) {
		if (ignored)
			return text && !*text ? -EINVAL : 0;
		snprintf(format, sizeof(format), "%.16s:0-63", term);
	}
	if (text) {
		errno = 0;
		value = strtoull(text, &end, 0);
		if (errno)
			return -ERANGE;
		if (*text < '0' || *text > '9' || *end)
			return -EINVAL;
	}
	err = __lazypmu_set_field(attr, format, value);
	/* A generic event's config is only a number in a list, and has no fields to set. */
	if (!err && (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
	    !strncmp(format, "config:", 7) && strcmp(term, "config"))
		return -EINVAL;
	return err;
}

/* Applies a raw code, such as "r1c4" or "r0x1c4". Returns -ENOENT if @name is not one. */
static inline int __lazypmu_set_raw(struct perf_event_attr *attr, const char *name)
{
	const char *digits = name + (strncasecmp(name, "r0x", 3) ? 1 : 3);

	if (*name != 'r' || !*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
		return -ENOENT;
	errno = 0;
	attr->config = strtoull(digits, NULL, 16);
	return errno ? -ERANGE : 0;
}

static inline void __lazypmu_set_generic(struct perf_event_attr *attr,
					 const struct __lazypmu_generic *generic)
{
	/* The upper half of a generic event's config names its PMU; 0 is the built-in one. */
	bool named = generic->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_RAW;

	attr->config = generic->config | (named ? (uint64_t)attr->type << 32 : 0);
	attr->type = generic->type;
}

static inline int __lazypmu_set_type(struct perf_event_attr *attr, const char *pmu)
{
	char line[LAZYPMU_NAME_MAX];

	if (!__lazypmu_sysfs(pmu, "", "type", line))
		return -ENODEV;
	attr->type = (uint32_t)strtoul(line, NULL, 10);
	return 0;
}

/* Applies one item between the slashes: an event's name, a raw code or a term. */
static inline int __lazypmu_set_item(struct perf_event_attr *attr, const char *pmu, char *item)
{
	char terms[LAZYPMU_NAME_MAX], *rest = terms;
	struct __lazypmu_generic generic;
	bool known = __lazypmu_find_generic(item, &generic);
	int err = 0;

	if (__lazypmu_sysfs(pmu, "events/hw-", known && *generic.name ? generic.name : item, terms) ||
	    __lazypmu_sysfs(pmu, "events/", item, terms) ||
	    (known && __lazypmu_sysfs(pmu, "events/", generic.alias, terms))) {
		while (rest && !err)
			err = __lazypmu_set_term(attr, pmu, strsep(&rest, ","));
		return err;
	}
	if (known && generic.type != PERF_TYPE_SOFTWARE) {
		/* An earlier item may have replaced the PMU's type with a generic one. */
		err = __lazypmu_set_type(attr, pmu);
		__lazypmu_set_generic(attr, &generic);
		return err;
	}
	err = __lazypmu_set_term(attr, pmu, item);
	return err == -ENOENT ? __lazypmu_set_raw(attr, item) : err;
}

/* The PMU of an event that names none. */
static inline const char *__lazypmu_default_pmu(void)
{
	return access(LAZYPMU_DEVICES "/lazypmu", F_OK) ? "cpu" : "lazypmu";
}

/* Applies an event that names no PMU: a generic event or a raw code. */
static inline int __lazypmu_set_plain(struct perf_event_attr *attr, const char *name)
{
	struct __lazypmu_generic generic;

	if (__lazypmu_set_type(attr, __lazypmu_default_pmu()))
		attr->type = PERF_TYPE_RAW;
	if (!__lazypmu_find_generic(strncmp(name, "hw-", 3) ? name : name + 3, &generic))
		return __lazypmu_set_raw(attr, name);
	__lazypmu_set_generic(attr, &generic);
	return 0;
}

/* Applies "PMU/ITEMS/" or, if there is no such PMU, "EVENT/ITEMS/". @head is the first word. */
static inline int __lazypmu_set_items(struct perf_event_attr *attr, char *head, char *items)
{
	const char *pmu = head;
	int err = 0;

	if (__lazypmu_set_type(attr, pmu)) {
		pmu = __lazypmu_default_pmu();
		err = __lazypmu_set_plain(attr, head);
		if (err)
			return err == -ENOENT ? -ENODEV : err;
	} else if (!*items) {
		return -EINVAL;
	}
	for (items = *items ? items : NULL; items && !err;) {
		char *item = __lazypmu_split(&items, ',');

		err = pmu == head ? __lazypmu_set_item(attr, pmu, item) :
				    __lazypmu_set_term(attr, pmu, item);
	}
	return err;
}

static inline int __lazypmu_set_tracepoint(struct perf_event_attr *attr, const char *system,
					   const char *name)
{
	char path[3 * LAZYPMU_NAME_MAX], id[LAZYPMU_NAME_MAX];

	snprintf(path, sizeof(path), LAZYPMU_TRACEPOINTS "/%s/%s/id", system, name);
	if (!__lazypmu_first_line(path, id))
		return errno == EACCES ? -EACCES : -ENOENT;
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = strtoull(id, NULL, 10);
	return 0;
}

/* Whether @text holds only perf's modifiers. P, S and W mean nothing to one counting event. */
static inline bool __lazypmu_are_modes(const char *text)
{
	return !text[strspn(text, "ukhGHIDepPSW")];
}

static inline int __lazypmu_set_modes(struct perf_event_attr *attr, const char *modes)
{
	if (!__lazypmu_are_modes(modes))
		return -EINVAL;
	attr->exclude_user = strpbrk(modes, "kh") && !strchr(modes, 'u');
	attr->exclude_kernel = strpbrk(modes, "uh") && !strchr(modes, 'k');
	attr->exclude_host = strchr(modes, 'G') && !strchr(modes, 'H');
	attr->exclude_guest = strchr(modes, 'H') && !strchr(modes, 'G');
	attr->exclude_idle = !!strchr(modes, 'I');
	attr->pinned = !!strchr(modes, 'D');
	attr->exclusive = !!strchr(modes, 'e');
	for (; *modes; modes++)
		if (*modes == 'p' && !++attr->precise_ip)
			return -EINVAL;
	return 0;
}

/**
 * lazypmu_parse() - turn one event, as perf or "lazypmu plan" spells it, into its attributes
 * @name: "PMU/ITEM[,ITEM...]/[MODIFIERS]", where an item is an event, a raw code or
 *        "field=value"; "EVENT[:MODIFIERS]" or "EVENT/TERMS/[MODIFIERS]" for a generic event or
 *        a raw code, on lazypmu if that is loaded; or "SYSTEM:TRACEPOINT[:MODIFIERS]"
 * @attr: cleared, then filled in
 *
 * Return: 0; -ENODEV for an unknown PMU; -ENOENT for an unknown event or field; -ERANGE for
 * a value too large for its field; -EINVAL for bad syntax; -EACCES if the caller may not look
 * tracepoints up; -ENAMETOOLONG.
 */
static inline int lazypmu_parse(const char *name, struct perf_event_attr *attr)
{
	char copy[LAZYPMU_NAME_MAX], *rest = copy, *head;
	int err;

	memset(attr, 0, sizeof(*attr));
	attr->size = sizeof(*attr);
	if (snprintf(copy, sizeof(copy), "%s", name) >= LAZYPMU_NAME_MAX)
		return -ENAMETOOLONG;

	if (strchr(copy, '/')) {
		char *items;

		head = strsep(&rest, "/");
		items = __lazypmu_split(&rest, '/');
		if (!rest)
			return -EINVAL;
		rest += *rest == ':';
		err = __lazypmu_set_items(attr, head, items);
	} else {
		head = strsep(&rest, ":");
		err = __lazypmu_set_plain(attr, head);
		if (err == -ENOENT && rest && !__lazypmu_are_modes(rest))
			err = __lazypmu_set_tracepoint(attr, head, strsep(&rest, ":"));
	}
	return err || !rest ? err : __lazypmu_set_modes(attr, rest);
}

static inline struct __lazypmu_mapping *__lazypmu_map(int fd)
{
	void *own = mmap(NULL, LAZYPMU_PAGE_SIZE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct __lazypmu_mapping *mapping = (struct __lazypmu_mapping *)own;
	void *page = MAP_FAILED;

	if (own == MAP_FAILED)
		return NULL;
	if (!madvise(own, LAZYPMU_PAGE_SIZE, MADV_WIPEONFORK))
		page = mmap(NULL, LAZYPMU_PAGE_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		munmap(own, LAZYPMU_PAGE_SIZE);
		return NULL;
	}
	mapping->page = (struct perf_event_mmap_page *)page;
	mapping->thread = pthread_self();
	return mapping;
}

/**
 * lazypmu_close() - close counters; closing one again does nothing
 * @counters: what lazypmu_open() or lazypmu_open_group() filled in
 * @n: how many
 */
static inline void lazypmu_close(struct lazypmu_counter *counters, size_t n)
{
	while (n--) {
		struct __lazypmu_mapping *mapping = counters[n].mapping;

		if (mapping && mapping->page)
			munmap(mapping->page, LAZYPMU_PAGE_SIZE);
		if (mapping)
			munmap(mapping, LAZYPMU_PAGE_SIZE);
		if (counters[n].fd >= 0)
			close(counters[n].fd);
		counters[n].fd = -1;
		counters[n].mapping = NULL;
	}
}

/**
 * lazypmu_open_group() - start counting the calling thread, all events over one interval
 * @counters: receives one counter per name
 * @names: as for lazypmu_parse(): software events, and events of one hardware PMU
 * @n: how many
 *
 * Return: 0, or an error of lazypmu_parse() or perf_event_open(2), with nothing left open.
 */
static inline int lazypmu_open_group(struct lazypmu_counter *counters, const char *const *names,
				     size_t n)
{
	int err = n ? 0 : -EINVAL;
	size_t i;

	for (i = 0; i < n; i++) {
		counters[i].fd = -1;
		counters[i].mapping = NULL;
	}
	for (i = 0; i < n && !err; i++) {
		struct perf_event_attr attr;

		err = lazypmu_parse(names[i], &attr);
		if (err)
			break;
		attr.disabled = !i;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		counters[i].fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, counters[0].fd,
					      PERF_FLAG_FD_CLOEXEC);
		if (counters[i].fd < 0)
			err = -errno;
		else
			counters[i].mapping = __lazypmu_map(counters[i].fd);
	}
	if (!err && ioctl(counters[0].fd, PERF_EVENT_IOC_ENABLE, 0))
		err = -errno;
	if (err)
		lazypmu_close(counters, n);
	return err;
}

/**
 * lazypmu_open() - start counting one event for the calling thread
 * @counter: receives the counter
 * @name: as for lazypmu_parse()
 *
 * Other threads are not counted, not even those that this one starts later.
 *
 * Return: as lazypmu_open_group().
 */
static inline int lazypmu_open(struct lazypmu_counter *counter, const char *name)
{
	return lazypmu_open_group(counter, &name, 1);
}

/**
 * lazypmu_rdpmc() - read a hardware counter; raises SIGSEGV without the permission
 * @index: the mapped page's index, less one
 *
 * Return: the raw register.
 */
static inline uint64_t lazypmu_rdpmc(uint32_t index)
{
	uint32_t low, high;

	/* Without the fence, RDPMC may run before the code that it measures has finished. */
	__asm__ __volatile__("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(index) : "memory");
	return (uint64_t)high << 32 | low;
}

/* Nanoseconds since the kernel last wrote the page's times. */
static inline uint64_t __lazypmu_page_age(const struct perf_event_mmap_page *page)
{
	__uint128_t cycles = __builtin_ia32_rdtsc();

	return page->time_offset + (uint64_t)(cycles * page->time_mult >> page->time_shift);
}

/**
 * lazypmu_read_page() - read an event through its mapped page, with no system call
 * @page: the page of an event that counts the calling thread
 * @value: receives the reading
 *
 * Where the kernel offers no user-space clock, the times are those of the page's last update.
 *
 * Return: true if the event is on a counter that this thread may read. If not, @value holds
 * what the kernel last wrote to the page, which is the count of an event that is not running.
 */
static inline bool lazypmu_read_page(const struct perf_event_mmap_page *page,
				     struct lazypmu_value *value)
{
	uint32_t sequence, index;

	do {
		uint64_t age;

		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		index = page->cap_user_rdpmc ? __atomic_load_n(&page->index, __ATOMIC_RELAXED) : 0;
		age = page->cap_user_time ? __lazypmu_page_age(page) : 0;
		value->count = (uint64_t)page->offset;
		value->enabled = page->time_enabled + age;
		value->running = page->time_running + (index ? age : 0);
		if (index) {
			/* A width of 0, as in sole mode, means no sign extension. */
			unsigned int shift = (64 - page->pmc_width) & 63;
			int64_t raw = (int64_t)(lazypmu_rdpmc(index - 1) << shift);

			value->count += (uint64_t)(raw >> shift);
		}
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while ((sequence & 1) || __atomic_load_n(&page->lock, __ATOMIC_RELAXED) != sequence);

	return index;
}

/**
 * lazypmu_read() - read a counter, by RDPMC if possible and by read(2) if not
 * @counter: an open counter; any thread or forked child may read it
 * @value: receives the reading
 *
 * Return: 0, or an error of read(2).
 */
static inline int lazypmu_read(const struct lazypmu_counter *counter, struct lazypmu_value *value)
{
	const struct __lazypmu_mapping *mapping = counter->mapping;
	ssize_t got;

	/*
	 * An event that has taken turns needs current times to be scaled. If the page has no
	 * clock, only read(2) can give them.
	 */
	if (mapping && mapping->page && pthread_equal(mapping->thread, pthread_self()) &&
	    lazypmu_read_page(mapping->page, value) &&
	    (mapping->page->cap_user_time || value->enabled == value->running))
		return 0;

	got = read(counter->fd, value, sizeof(*value));
	if (got < 0)
		return -errno;
	return got == (ssize_t)sizeof(*value) ? 0 : -ENODATA;
}

/**
 * lazypmu_scaled() - estimate the count of an event that shared its counter with others
 * @value: a reading, or the result of lazypmu_since()
 *
 * Return: count * enabled / running, at most UINT64_MAX; the count itself if it never ran.
 */
static inline uint64_t lazypmu_scaled(const struct lazypmu_value *value)
{
	__uint128_t scaled = value->count;

	if (value->running)
		scaled = scaled * value->enabled / value->running;
	return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

/**
 * lazypmu_since() - the difference of two readings of one counter
 * @now: the later reading
 * @then: the earlier one
 *
 * Return: the count and the times of the interval between them.
 */
static inline struct lazypmu_value lazypmu_since(const struct lazypmu_value *now,
						 const struct lazypmu_value *then)
{
	struct lazypmu_value interval = {
		now->count - then->count,
		now->enabled - then->enabled,
		now->running - then->running,
	};

	return interval;
}

static inline uint64_t __lazypmu_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/**
 * lazypmu_snapshot() - read counters of any PMUs at nearly the same moment
 * @counters: open counters, which need not be a group
 * @values: receives one reading per counter
 * @n: how many
 * @max_skew_ns: read again, LAZYPMU_SNAPSHOT_TRIES times at most, while the skew is above this
 * @skew_ns: receives the length of an interval within which all of @values were read
 *
 * Return: 0; -ETIME if the skew stayed too large, with @values and @skew_ns valid all the
 * same; or an error of lazypmu_read().
 */
static inline int lazypmu_snapshot(const struct lazypmu_counter *counters,
				   struct lazypmu_value *values, size_t n, uint64_t max_skew_ns,
				   uint64_t *skew_ns)
{
	for (int attempt = 0; attempt < LAZYPMU_SNAPSHOT_TRIES; attempt++) {
		uint64_t start = __lazypmu_now();

		for (size_t i = 0; i < n; i++) {
			int err = lazypmu_read(&counters[i], &values[i]);

			if (err)
				return err;
		}
		*skew_ns = __lazypmu_now() - start;
		if (*skew_ns <= max_skew_ns)
			return 0;
	}
	return -ETIME;
}

#endif /* LAZYPMU_H */
