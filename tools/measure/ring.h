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
 * @record: the last record read
 */
struct ring {
	int fd;
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page;
	uint64_t lost, throttles;
	uint64_t record[SAMPLE_MAX_WORDS];
};

/**
 * struct sample - the fields that the event's sample_type asked for; the others are 0
 * @kernel: taken in kernel mode
 * @pid: PERF_SAMPLE_TID
 * @tid: PERF_SAMPLE_TID
 * @cpu: PERF_SAMPLE_CPU
 * @ip: PERF_SAMPLE_IP
 * @period: PERF_SAMPLE_PERIOD
 * @nr_values: number of @values
 * @nr_ips: number of @ips
 * @values: PERF_SAMPLE_READ, for a read_format of 0 or PERF_FORMAT_GROUP
 * @ips: PERF_SAMPLE_CALLCHAIN
 */
struct sample {
	bool kernel;
	uint32_t pid, tid, cpu;
	uint64_t ip, period, nr_values, nr_ips;
	const uint64_t *values, *ips;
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
