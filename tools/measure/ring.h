/* SPDX-License-Identifier: GPL-2.0 */
/* A sampling event and its ring buffer. */
#ifndef MEASURE_RING_H
#define MEASURE_RING_H

#include "event.h"

#define SAMPLE_MAX_WORDS	512

/**
 * struct ring - a mapped sampling event
 * @fd: the event
 * @attr: its attributes
 * @page: the start of the mapping
 * @lost: samples that the PERF_RECORD_LOST records read so far report
 * @throttles: PERF_RECORD_THROTTLE records read so far
 * @unthrottles: likewise PERF_RECORD_UNTHROTTLE
 * @record: the last record read
 */
struct ring {
	int fd;
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page;
	uint64_t lost, throttles, unthrottles;
	uint64_t record[SAMPLE_MAX_WORDS];
};

/**
 * struct sample - the fields that the event's sample_type asked for; the others are 0
 * @kernel: taken in kernel mode
 * @guest: taken in a guest
 * @exact: @ip is that of the instruction that caused it
 * @pid: PERF_SAMPLE_TID
 * @tid: PERF_SAMPLE_TID
 * @cpu: PERF_SAMPLE_CPU
 * @ip: PERF_SAMPLE_IP
 * @addr: PERF_SAMPLE_ADDR
 * @period: PERF_SAMPLE_PERIOD
 * @weight: PERF_SAMPLE_WEIGHT
 * @source: PERF_SAMPLE_DATA_SRC
 * @nr_branches: number of @branches
 * @nr_values: number of @values
 * @nr_ips: number of @ips
 * @values: PERF_SAMPLE_READ, for a read_format of 0 or PERF_FORMAT_GROUP
 * @ips: PERF_SAMPLE_CALLCHAIN
 * @regs: PERF_SAMPLE_REGS_INTR
 * @branches: PERF_SAMPLE_BRANCH_STACK
 */
struct sample {
	bool kernel, guest, exact;
	uint32_t pid, tid, cpu;
	uint64_t ip, addr, period, weight, source, nr_branches, nr_values, nr_ips;
	const uint64_t *values, *ips, *regs;
	const struct perf_branch_entry *branches;
};

/** sampling_attr() - event_attr(@items) that samples address, task and CPU every @period */
struct perf_event_attr sampling_attr(const char *items, uint64_t period);

/** ring_map() - map the buffer of @fd, which was opened with @attr */
void ring_map(struct ring *ring, int fd, const struct perf_event_attr *attr);

/** ring_open() - event_open() and ring_map() */
void ring_open(struct ring *ring, const struct perf_event_attr *attr);

/** ring_close() - unmap and close */
void ring_close(struct ring *ring);

/** ring_next() - take the next sample, valid until the next call; false if there is none */
bool ring_next(struct ring *ring, struct sample *sample);

/** ring_drain() - take every sample, and return how many there were */
long ring_drain(struct ring *ring);

/** event_lost() - the lost samples of an event that reads with just PERF_FORMAT_LOST */
uint64_t event_lost(int fd);

#endif
