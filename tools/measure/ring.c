// SPDX-License-Identifier: GPL-2.0
#include "ring.h"

#define DATA_BYTES	(32 * PAGE_BYTES)

struct perf_event_attr sampling_attr(const char *items, uint64_t period)
{
	struct perf_event_attr attr = event_attr(items);

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU;
	attr.read_format = PERF_FORMAT_LOST;
	return attr;
}

void ring_map(struct ring *ring, int fd, const struct perf_event_attr *attr)
{
	*ring = (struct ring) { .fd = fd, .attr = *attr };
	ring->page = mmap(NULL, PAGE_BYTES + DATA_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	must(ring->page != MAP_FAILED, "cannot map a ring buffer: %m");
}

void ring_open(struct ring *ring, const struct perf_event_attr *attr)
{
	ring_map(ring, event_open(attr), attr);
}

void ring_close(struct ring *ring)
{
	munmap(ring->page, PAGE_BYTES + DATA_BYTES);
	close(ring->fd);
}

static bool take_record(struct ring *ring, struct perf_event_header *header)
{
	const char *data = (const char *)ring->page + PAGE_BYTES;
	uint64_t tail = ring->page->data_tail;

	if (tail == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
		return false;
	memcpy(header, data + tail % DATA_BYTES, sizeof(*header));
	must(header->size >= sizeof(*header) && header->size <= sizeof(ring->record),
	     "a record of %u bytes", header->size);
	for (int word = 1; word < header->size / 8; word++)
		memcpy(&ring->record[word - 1], data + (tail + 8 * word) % DATA_BYTES, 8);
	__atomic_store_n(&ring->page->data_tail, tail + header->size, __ATOMIC_RELEASE);
	return true;
}

static void parse_sample(const struct ring *ring, struct sample *sample)
{
	uint64_t type = ring->attr.sample_type;
	const uint64_t *word = ring->record;

	if (type & PERF_SAMPLE_IP)
		sample->ip = *word++;
	if (type & PERF_SAMPLE_TID) {
		sample->pid = *word;
		sample->tid = *word++ >> 32;
	}
	if (type & PERF_SAMPLE_ADDR)
		sample->addr = *word++;
	if (type & PERF_SAMPLE_CPU)
		sample->cpu = *word++;
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = *word++;
	if (type & PERF_SAMPLE_READ) {
		sample->nr_values = ring->attr.read_format & PERF_FORMAT_GROUP ? *word++ : 1;
		sample->values = word;
		word += sample->nr_values;
	}
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->nr_ips = *word++;
		sample->ips = word;
		word += sample->nr_ips;
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		sample->nr_branches = *word++;
		sample->branches = (const void *)word;
		word = (const void *)(sample->branches + sample->nr_branches);
	}
	if (type & PERF_SAMPLE_WEIGHT)
		sample->weight = *word++;
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->source = *word++;
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->regs = word + 1;
}

bool ring_next(struct ring *ring, struct sample *sample)
{
	struct perf_event_header header;

	while (take_record(ring, &header)) {
		int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

		if (header.type == PERF_RECORD_LOST)
			ring->lost += ring->record[1];
		if (header.type == PERF_RECORD_THROTTLE)
			ring->throttles++;
		if (header.type == PERF_RECORD_UNTHROTTLE)
			ring->unthrottles++;
		if (header.type != PERF_RECORD_SAMPLE)
			continue;
		*sample = (struct sample) {
			.kernel = mode == PERF_RECORD_MISC_KERNEL,
			.guest = mode >= PERF_RECORD_MISC_GUEST_KERNEL,
			.exact = header.misc & PERF_RECORD_MISC_EXACT_IP,
		};
		parse_sample(ring, sample);
		return true;
	}
	return false;
}

long ring_drain(struct ring *ring)
{
	struct sample sample;
	long count = 0;

	while (ring_next(ring, &sample))
		count++;
	return count;
}

uint64_t event_lost(int fd)
{
	uint64_t words[2];

	must(read(fd, words, sizeof(words)) == sizeof(words), "cannot read the lost samples: %m");
	return words[1];
}
