/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the kernel's perf_event that the files under test use. */
#ifndef LAZYPMU_MODEL_PERF_EVENT_H
#define LAZYPMU_MODEL_PERF_EVENT_H

#include_next <linux/perf_event.h>
#include <linux/types.h>

#define PERF_HES_STOPPED	1
#define PERF_HES_UPTODATE	2
#define PERF_EF_START		1
#define PERF_EF_RELOAD		2
#define PERF_EF_UPDATE		4
#define PERF_PMU_TXN_ADD	1
#define PERF_PMU_TXN_READ	2
#define PERF_EVENT_FLAG_USER_READ_CNT	1

#define local64_read(l)		(*(l))
#define local64_set(l, value)	(*(l) = (value))
#define local64_add(value, l)	(*(l) += (value))
#define atomic64_add		local64_add

#define perf_arch_fetch_caller_regs(regs, at)	((regs)->ip = (at))

struct pt_regs {
	unsigned long ip;
};

struct mm_struct;
struct perf_event;
struct perf_sample_data;

typedef void (*perf_overflow_handler_t)(struct perf_event *event, struct perf_sample_data *data,
					struct pt_regs *regs);

struct pmu {
	void (*pmu_disable)(struct pmu *pmu);
	void (*pmu_enable)(struct pmu *pmu);
	int (*add)(struct perf_event *event, int flags);
	void (*del)(struct perf_event *event, int flags);
	void (*start)(struct perf_event *event, int flags);
	void (*stop)(struct perf_event *event, int flags);
	void (*read)(struct perf_event *event);
	void (*start_txn)(struct pmu *pmu, unsigned int flags);
	void (*cancel_txn)(struct pmu *pmu);
	int (*commit_txn)(struct pmu *pmu);
	int (*check_period)(struct perf_event *event, u64 period);
	void (*event_mapped)(struct perf_event *event, struct mm_struct *mm);
	int (*event_idx)(struct perf_event *event);
};

struct hw_perf_event {
	int flags;
	int state;
	s64 prev_count;
	u64 sample_period;
	u64 last_period;
	s64 period_left;
	u64 interrupts;
};

struct perf_event {
	struct perf_event_attr attr;
	struct hw_perf_event hw;
	struct perf_event *group_leader;
	struct perf_event *parent;
	struct pmu *pmu;
	void *pmu_private;
	int oncpu;
	s64 count;
	s64 lost_samples;
	u64 id;
	void *rb;
	unsigned int pending_disable;
};

void perf_event_update_userpage(struct perf_event *event);

#endif
