/* SPDX-License-Identifier: GPL-2.0 */
/* Opening, controlling and reading events. All but event_try() end the process on an error. */
#ifndef MEASURE_EVENT_H
#define MEASURE_EVENT_H

#include "lazypmu.h"
#include "pmu.h"

#define READ_TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/**
 * event_attr_on() - attributes of a disabled, user-mode event that reads with READ_TIMES
 * @driver: its PMU
 * @items: what lazypmu_parse() takes between the slashes: "branches", "event=0xc4,cmask=1"
 */
struct perf_event_attr event_attr_on(const struct pmu *driver, const char *items);

/** event_attr() - event_attr_on() the PMU under test */
struct perf_event_attr event_attr(const char *items);

/** raw_attr() - as event_attr(), for a raw @config */
struct perf_event_attr raw_attr(uint64_t config);

/** generic_attr() - as event_attr(), for PERF_TYPE_HARDWARE or HW_CACHE */
struct perf_event_attr generic_attr(uint32_t type, uint64_t config);

/** software_attr() - as event_attr(), for a software event, which counts both modes */
struct perf_event_attr software_attr(uint64_t config);

/** event_try() - perf_event_open(2); returns the descriptor or a negative errno */
int event_try(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader);

/** event_error() - the errno with which @attr is refused for this task on this CPU, or 0 */
int event_error(const struct perf_event_attr *attr);

/** event_open_at() - perf_event_open(2) */
int event_open_at(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader);

/** event_open() - open @attr for the calling thread */
int event_open(const struct perf_event_attr *attr);

/** event_join() - add @attr to the group of @leader, an event_open(); it follows the leader */
int event_join(int leader, struct perf_event_attr attr);

/** counter_open() - open event_attr(@items) for the calling thread, disabled */
int counter_open(const char *items);

/** counter_start() - the same, enabled */
int counter_start(const char *items);

/** counters_hold() - keep the driver from handing the counters back, until this is closed */
int counters_hold(void);

/** events_open() - event_open() @n copies of @attr into @fds */
void events_open(int *fds, int n, const struct perf_event_attr *attr);

/** group_open() - the same, as one group led by @fds[0] */
void group_open(int *fds, int n, const struct perf_event_attr *attr);

/** events_fit() - how many copies of @attr one group of this task can hold on @cpu */
int events_fit(const struct perf_event_attr *attr, int cpu);

/** events_close() - close @n events, the last first */
void events_close(const int *fds, int n);

/** event_ioctl() - an ioctl such as PERF_EVENT_IOC_RESET */
void event_ioctl(int fd, unsigned long request, unsigned long arg);

/** event_enable() - enable one event */
void event_enable(int fd);

/** event_disable() - disable one event */
void event_disable(int fd);

/** event_value() - read an event that has READ_TIMES */
struct lazypmu_value event_value(int fd);

/** event_count() - read the count of an event that does not have PERF_FORMAT_GROUP */
uint64_t event_count(int fd);

/** event_in_error() - whether a pinned event has lost its counter, so that it reads as empty */
bool event_in_error(int fd);

/** event_map() - map the event's first page, which grants RDPMC */
struct perf_event_mmap_page *event_map(int fd);

/** event_unmap() - undo event_map() */
void event_unmap(struct perf_event_mmap_page *page);

/** page_counter() - the RDPMC index of a mapped event, which must be on a counter */
uint32_t page_counter(const struct perf_event_mmap_page *page);

/** page_check() - a reading of @page must lie between a read() of @fd before and one after */
void page_check(int fd, const struct perf_event_mmap_page *page);

#endif
