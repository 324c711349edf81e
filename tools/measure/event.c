// SPDX-License-Identifier: GPL-2.0
#include "event.h"

/* Room for the count, both times, the id and the lost samples. */
#define READ_WORDS	5

static struct perf_event_attr plain_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr) {
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.read_format = READ_TIMES,
		.disabled = 1,
		.exclude_kernel = type != PERF_TYPE_SOFTWARE,
	};
}

struct perf_event_attr event_attr_on(const struct pmu *driver, const char *items)
{
	struct perf_event_attr attr;
	char name[LINE_BYTES];
	int err;

	snprintf(name, sizeof(name), "%s/%s/u", driver->name, items);
	err = lazypmu_parse(name, &attr);
	must(!err, "cannot parse %s: %s", name, strerror(-err));
	attr.read_format = READ_TIMES;
	attr.disabled = 1;
	return attr;
}

struct perf_event_attr event_attr(const char *items)
{
	return event_attr_on(&pmu, items);
}

struct perf_event_attr raw_attr(uint64_t config)
{
	return plain_attr(pmu.type, config);
}

struct perf_event_attr generic_attr(uint32_t type, uint64_t config)
{
	uint64_t owner = pmu.type == PERF_TYPE_RAW ? 0 : pmu.type;

	return plain_attr(type, owner << PERF_PMU_TYPE_SHIFT | config);
}

struct perf_event_attr software_attr(uint64_t config)
{
	return plain_attr(PERF_TYPE_SOFTWARE, config);
}

int event_try(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	struct perf_event_attr copy = *attr;
	int fd = syscall(SYS_perf_event_open, &copy, pid, cpu, leader, 0);

	return fd < 0 ? -errno : fd;
}

int event_error(const struct perf_event_attr *attr)
{
	int fd = event_try(attr, 0, sched_getcpu(), -1);

	return fd < 0 ? -fd : close(fd);
}

int event_open_at(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = event_try(attr, pid, cpu, leader);

	must(fd >= 0, "cannot open type %u config %#llx for task %d, CPU %d, leader %d: %s",
	     attr->type, attr->config, pid, cpu, leader, strerror(-fd));
	return fd;
}

int event_open(const struct perf_event_attr *attr)
{
	return event_open_at(attr, 0, pmu.cpu, -1);
}

int event_join(int leader, struct perf_event_attr attr)
{
	attr.disabled = 0;
	attr.pinned = 0;
	attr.exclusive = 0;
	return event_open_at(&attr, 0, pmu.cpu, leader);
}

int counter_open(const char *items)
{
	struct perf_event_attr attr = event_attr(items);

	return event_open(&attr);
}

int counter_start(const char *items)
{
	int fd = counter_open(items);

	event_enable(fd);
	return fd;
}

int counters_hold(void)
{
	struct perf_event_attr attr = event_attr("branches");

	/* The parent sleeps, so this takes no counter even if a script enables it. */
	return event_open_at(&attr, getppid(), -1, -1);
}

void events_open(int *fds, int n, const struct perf_event_attr *attr)
{
	for (int i = 0; i < n; i++)
		fds[i] = event_open(attr);
}

void group_open(int *fds, int n, const struct perf_event_attr *attr)
{
	for (int i = 0; i < n; i++)
		fds[i] = i ? event_join(fds[0], *attr) : event_open(attr);
}

int events_fit(const struct perf_event_attr *attr, int cpu)
{
	struct perf_event_attr member = *attr;
	int fds[MAX_COUNTERS], fit;

	for (fit = 0; fit < MAX_COUNTERS; fit++) {
		/* The built-in driver leaves disabled members out of its check. */
		member.disabled = !fit;
		fds[fit] = event_try(&member, 0, cpu, fit ? fds[0] : -1);
		if (fds[fit] < 0)
			break;
	}
	events_close(fds, fit);
	return fit;
}

void events_close(const int *fds, int n)
{
	while (n--)
		sys(close(fds[n]), "close an event");
}

void event_ioctl(int fd, unsigned long request, unsigned long arg)
{
	must(!ioctl(fd, request, arg), "ioctl %#lx: %m", request);
}

void event_enable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

void event_disable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}

struct lazypmu_value event_value(int fd)
{
	uint64_t words[READ_WORDS] = {};

	must(sys(read(fd, words, sizeof(words)), "read an event"), "an event is in error");
	return (struct lazypmu_value) { words[0], words[1], words[2] };
}

uint64_t event_count(int fd)
{
	return event_value(fd).count;
}

bool event_in_error(int fd)
{
	uint64_t words[READ_WORDS];

	return !sys(read(fd, words, sizeof(words)), "read an event");
}

struct perf_event_mmap_page *event_map(int fd)
{
	void *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);

	must(page != MAP_FAILED, "cannot map an event: %m");
	return page;
}

void event_unmap(struct perf_event_mmap_page *page)
{
	sys(munmap(page, PAGE_BYTES), "munmap");
}

uint32_t page_counter(const struct perf_event_mmap_page *page)
{
	uint32_t index = __atomic_load_n(&page->index, __ATOMIC_RELAXED);

	must(index, "a mapped event offers no counter");
	return index - 1;
}

void page_check(int fd, const struct perf_event_mmap_page *page)
{
	uint64_t before = event_count(fd), after;
	struct lazypmu_value value;

	lazypmu_read_page(page, &value);
	after = event_count(fd);
	must(before <= value.count && value.count <= after,
	     "the page reads %lu between %lu and %lu; now index %#x, offset %lld", value.count,
	     before, after, page->index, page->offset);
}
