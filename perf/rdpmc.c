// SPDX-License-Identifier: GPL-2.0
/*
 * RDPMC in user mode: who may use it.
 *
 * The right belongs to an mm. The kernel applies it to CR4.PCE, along with the
 * system's rdpmc setting, whenever a CPU loads another mm.
 */
#include <linux/mutex.h>
#include <linux/sched.h>

#include "host/rdpmc_right.h"
#include "perf/rdpmc.h"
#include "pmu_ctxsw.h"

bool lpmu_rdpmc_allowed = true;

/* Protects each event's maps and grants. */
static DEFINE_MUTEX(map_lock);

/* The kernel publishes a width of 0 in sole mode, too little for a negative counter. */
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
 * Reloading the mm switches each of its running threads out and in, and that
 * gives their events counters that hold nothing but their own counts.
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

	if (ev->grants && atomic_inc_return(&mm->context.perf_rdpmc_allowed) == 1)
		lpmu_reload_mm(mm);

	/* The system's setting is not exported, but its effect shows. */
	if (mm == current->mm)
		set_readable(event, ev->grants && lpmu_hw_user_rdpmc());
}

void lpmu_event_unmapped(struct perf_event *event, struct mm_struct *mm)
{
	struct lpmu_event *ev = event->pmu_private;

	/* An mm that has no users left is being torn down by exit or exec. */
	if (ev->grants && atomic_dec_and_test(&mm->context.perf_rdpmc_allowed) &&
	    atomic_read(&mm->mm_users))
		lpmu_reload_mm(mm);

	mutex_lock(&map_lock);
	/* It may share a page that stays mapped, or be redirected to one later. */
	if (!--ev->maps)
		set_readable(event, false);
	mutex_unlock(&map_lock);
}

int lpmu_event_idx(struct perf_event *event)
{
	const struct lpmu_event *ev = event->pmu_private;

	if (!ev->live || !ev->private || !(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT))
		return 0;
	return ev->rdpmc + 1;
}
