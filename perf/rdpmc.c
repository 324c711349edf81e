// SPDX-License-Identifier: GPL-2.0
/*
 * RDPMC in user mode. Mapping an event gives the process the right to use it, and
 * the event's mapped page then says which counter to read.
 */
#include <linux/mutex.h>
#include <linux/sched.h>

#include "host/rdpmc_right.h"
#include "perf/rdpmc.h"
#include "pmu_ctxsw.h"

bool lpmu_rdpmc_allowed = true;

/* Protects each event's maps and grants. */
static DEFINE_MUTEX(map_lock);

/*
 * A sampling event's counter is negative, so a reader must know its width. perf takes
 * that from the built-in driver, and so publishes a width of 0 in sole mode.
 */
static bool may_read(const struct lpmu_event *ev)
{
	return READ_ONCE(lpmu_rdpmc_allowed) && !(lpmu_sole && ev->raw.sampling);
}

static void set_readable(struct perf_event *event, bool readable)
{
	int flags = readable ? PERF_EVENT_FLAG_USER_READ_CNT : 0;

	if (event->hw.flags == flags)
		return;
	WRITE_ONCE(event->hw.flags, flags);
	local_irq_disable();
	perf_event_update_userpage(event);
	local_irq_enable();
}

/*
 * A new right takes effect when a thread is next switched in. That also scrubs its
 * events' counters, which the page does not offer until then.
 */
void lpmu_event_mapped(struct perf_event *event, struct mm_struct *mm)
{
	struct lpmu_event *ev = event->pmu_private;

	mutex_lock(&map_lock);
	if (!ev->maps++) {
		ev->grants = may_read(ev);
		set_readable(event, ev->grants);
	}
	mutex_unlock(&map_lock);

	if (ev->grants)
		set_readable(event, lpmu_right_get(mm));
}

void lpmu_event_unmapped(struct perf_event *event, struct mm_struct *mm)
{
	struct lpmu_event *ev = event->pmu_private;

	if (ev->grants)
		lpmu_right_put(mm);

	mutex_lock(&map_lock);
	/* The event may go on updating a page, if its output is redirected to another's. */
	if (!--ev->maps)
		set_readable(event, false);
	mutex_unlock(&map_lock);
}

int lpmu_event_idx(struct perf_event *event)
{
	const struct lpmu_event *ev = event->pmu_private;
	int cpu;

	if (!ev->live || !ev->private || !(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT))
		return 0;
	/* Another CPU may be asking, just as the event leaves. */
	cpu = READ_ONCE(event->oncpu);
	return cpu < 0 || per_cpu(lpmu_right_delayed, cpu) ? 0 : ev->rdpmc + 1;
}
