// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for reaching perf's own throttle.
 *
 * perf does not export kernel.perf_event_max_sample_rate, nor a way to write a THROTTLE
 * record. On the path of software events it throttles only the second of two overflows
 * that come in one call, and a real event would get a sample, a signal and a run of its
 * BPF program for each. So the two overflows go to a double: a blank event that is in no
 * context, and that has just enough of the real one to write to the same buffer.
 *
 * This would be needless if perf_event_overflow() were exported.
 */
#include <linux/percpu.h>
#include <linux/pid_namespace.h>
#include <linux/trace_events.h>

#include "perf/rate.h"

/* What sample_id_all adds to each record. */
#define ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
			 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* One CPU's doubles. An NMI may come while a replay uses the first. */
struct doubles {
	struct perf_event event[2];
};

static struct doubles __percpu *doubles;

static void ignore(struct perf_event *event, int flags)
{
}

/* Newer kernels stop the event that they throttle. */
static struct pmu no_pmu = { .stop = ignore };

/* After the first overflow, this sets the count that perf compares with its limit at the second. */
static void on_overflow(struct perf_event *twin, struct perf_sample_data *data, struct pt_regs *regs)
{
	if (twin->hw.interrupts != U64_MAX)
		twin->hw.interrupts = twin->hw.config - 1;
	twin->pmu = &no_pmu;
	twin->pending_kill = 0;
}

/*
 * perf's tick goes by the leaders of groups. Newer kernels then start every member,
 * and a clock that was never stopped would lose its count. So such a group gets no records.
 */
static bool can_be_marked(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;

	if (leader->pmu != event->pmu || leader->hw.interrupts == U64_MAX)
		return false;
	for_each_sibling_event(sibling, leader) {
		if (sibling->pmu != event->pmu)
			return false;
	}
	return true;
}

/* A child writes to its parent's buffer, and with its parent's id. */
static void pose_as(struct perf_event *twin, struct perf_event *event)
{
	twin->parent = event->parent ?: event;
	twin->id = event->id;
	twin->clock = event->clock;
	twin->id_header_size = event->id_header_size;
	twin->attr.sample_id_all = event->attr.sample_id_all;
	twin->attr.write_backward = event->attr.write_backward;
	twin->attr.sample_type = event->attr.sample_type & ID_FIELDS;
}

bool lpmu_rate_reached(struct lpmu_event *ev, u64 samples)
{
	struct perf_event *twin = &this_cpu_ptr(doubles)->event[!!in_nmi()];
	struct perf_event *leader = ev->event->group_leader;
	struct hlist_head head = { .first = &twin->hlist_entry };
	bool marking = can_be_marked(ev->event);
	int rctx = perf_swevent_get_recursion_context();
	static struct pt_regs no_regs;
	struct trace_entry entry;

	if (rctx < 0)
		return false;

	pose_as(twin, leader);
	if (!marking)
		twin->parent = NULL;
	twin->pmu = ev->event->pmu;
	twin->hw.config = samples;
	twin->hw.interrupts = 0;
	local64_set(&twin->hw.period_left, twin->hw.sample_period);
	perf_tp_event(0, 0, &entry, 0, &no_regs, &head, rctx, NULL);

	if (twin->hw.interrupts != U64_MAX)
		return false;
	if (marking)
		leader->hw.interrupts = U64_MAX;
	return true;
}

int __init lpmu_rate_init(void)
{
	unsigned int cpu, i;

	doubles = alloc_percpu(struct doubles);
	if (!doubles)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		for (i = 0; i < ARRAY_SIZE(doubles->event); i++) {
			struct perf_event *twin = &per_cpu_ptr(doubles, cpu)->event[i];

			twin->state = PERF_EVENT_STATE_ACTIVE;
			twin->group_leader = twin;
			INIT_LIST_HEAD(&twin->sibling_list);
			twin->ns = &init_pid_ns;
			twin->overflow_handler = on_overflow;
			twin->attr.sample_period = 1;
			twin->hw.sample_period = 1;
			twin->hw.last_period = 1;
		}
	}
	return 0;
}

void lpmu_rate_exit(void)
{
	free_percpu(doubles);
}
