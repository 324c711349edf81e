// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the built-in driver without looking up a symbol. Each of its events points
 * at its struct pmu, and its NMI handler is in the same list as any that we register.
 */
#include "compat.h"

#include <asm/cpufeature.h>

#include "dropin/builtin.h"
#include "host/probe.h"

#define MAX_PMUS	4
/* The PMUs of a hybrid CPU are registered early in the boot, and so get low numbers. */
#define LAST_TYPE	63

struct pmu *lpmu_builtin_pmus[MAX_PMUS + 1];
struct pmu lpmu_builtin __read_mostly;
struct nmiaction *lpmu_builtin_nmi;

struct perf_event *lpmu_builtin_open(u32 type, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = (u64)type << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_host = 1,
	};

	return perf_event_create_kernel_counter(&attr, cpu, cpu < 0 ? current : NULL, NULL, NULL);
}

bool lpmu_is_builtin(const struct pmu *pmu)
{
	struct pmu *each;

	lpmu_for_each_builtin(each) {
		if (each == pmu)
			return true;
	}
	return false;
}

/* perf offers a generic event only to a core PMU. One with no CPU online gives -ENOMEM. */
static int __init find_pmus(void)
{
	u32 last = boot_cpu_has(X86_FEATURE_HYBRID_CPU) ? LAST_TYPE : PERF_TYPE_RAW;
	unsigned int n = 0;
	u32 type;

	for (type = PERF_TYPE_RAW; type <= last; type++) {
		struct perf_event *event = lpmu_builtin_open(type, -1);
		struct pmu *pmu;

		if (event == ERR_PTR(-ENOENT) && n)
			continue;
		if (IS_ERR(event))
			return PTR_ERR(event);
		pmu = event->pmu;
		perf_event_release_kernel(event);
		if (lpmu_is_builtin(pmu))
			continue;
		if (n == MAX_PMUS)
			return -E2BIG;
		lpmu_builtin_pmus[n++] = pmu;
	}
	lpmu_builtin = *lpmu_builtin_pmus[0];
	return 0;
}

static int ignore_nmi(unsigned int type, struct pt_regs *regs)
{
	return NMI_DONE;
}

static int __init find_nmi_handler(void)
{
	static struct nmiaction first = {
		.list = LIST_HEAD_INIT(first.list),
		.handler = ignore_nmi,
		.flags = NMI_FLAG_FIRST,
		.name = KBUILD_MODNAME "-find",
	};
	struct nmiaction *action;
	int err;

	err = __register_nmi_handler(NMI_LOCAL, &first);
	if (err)
		return err;
	/* What comes before the first entry is the head of the list. */
	rcu_read_lock();
	list_for_each_entry_rcu(action, first.list.prev, list) {
		if (!strcmp(action->name, "PMI"))
			lpmu_builtin_nmi = action;
	}
	rcu_read_unlock();
	unregister_nmi_handler(NMI_LOCAL, first.name);
	return 0;
}

int __init lpmu_builtin_find(void)
{
	return find_pmus() ?: find_nmi_handler();
}

static bool covers(struct pmu *pmu, int cpu)
{
	return !pmu->filter || !pmu->filter(pmu, cpu);
}

struct pmu *lpmu_builtin_of(int cpu)
{
	struct pmu *pmu;

	lpmu_for_each_builtin(pmu) {
		if (cpu < 0 || covers(pmu, cpu))
			return pmu;
	}
	return lpmu_builtin_pmus[0];
}

const struct lpmu_desc *lpmu_builtin_desc(struct pmu *pmu)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		const struct lpmu_type *type = lpmu_cpu_type(cpu);

		if (type && covers(pmu, cpu))
			return &type->desc;
	}
	return NULL;
}

static unsigned int list_if_added(struct perf_event **events, unsigned int n,
				  struct perf_event *event)
{
	if (event->state == PERF_EVENT_STATE_ACTIVE && lpmu_is_builtin(event->pmu) &&
	    !WARN_ON_ONCE(n == LPMU_BUILTIN_EVENTS))
		events[n++] = event;
	return n;
}

static unsigned int list_groups(struct perf_event **events, unsigned int n, struct list_head *active)
{
	struct perf_event *leader, *sibling;

	list_for_each_entry(leader, active, active_list) {
		n = list_if_added(events, n, leader);
		for_each_sibling_event(sibling, leader)
			n = list_if_added(events, n, sibling);
	}
	return n;
}

/* For each PMU, perf lists the groups that are on the CPU: the CPU's own, and its task's. */
unsigned int lpmu_builtin_events(struct perf_event **events)
{
	int cpu = smp_processor_id();
	struct perf_cpu_pmu_context *cpc = lpmu_cpu_context(lpmu_builtin_of(cpu), cpu);
	struct perf_event_pmu_context *both[] = { &cpc->epc, cpc->task_epc };
	unsigned int i, n = 0;

	for (i = 0; i < ARRAY_SIZE(both) && both[i]; i++) {
		n = list_groups(events, n, &both[i]->pinned_active);
		n = list_groups(events, n, &both[i]->flexible_active);
	}
	return n;
}
