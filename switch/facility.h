/* SPDX-License-Identifier: GPL-2.0 */
/* What some events need beyond a counter. Each function runs inside a section, unless it says so. */
#ifndef LAZYPMU_SWITCH_FACILITY_H
#define LAZYPMU_SWITCH_FACILITY_H

#include "pmu_cpu.h"

/**
 * lpmu_facilities_add() - put an event with %LPMU_EV_FACILITY in the plan
 * @c:		the CPU
 * @ev:		the event, encoded for this CPU
 * @why:	may get the reason for a failure
 *
 * Return: 0, or an errno with nothing changed.
 */
int lpmu_facilities_add(struct lpmu_cpu *c, struct lpmu_event *ev, const char **why);

/* Undoes that, but leaves the event's counter in the plan. The event is not live. */
void lpmu_facilities_del(struct lpmu_cpu *c, struct lpmu_event *ev);

/* Does so for every added event. */
void lpmu_facilities_del_all(struct lpmu_cpu *c);

/* Brings the facilities into line with a plan that has been applied, before its counters start. */
void lpmu_facilities_sync(struct lpmu_cpu *c);

/* Leaves the facilities off and empty, as another driver expects them. No event is live. */
void lpmu_facilities_wipe(struct lpmu_cpu *c);

/* Drops what is known of them. This touches no register, so any CPU may call it. */
void lpmu_facilities_forget(struct lpmu_cpu *c);

/**
 * lpmu_facilities_guest() - hold the counters that must not count on one side of a guest's run
 * @c:		the CPU, with no section open
 * @in_guest:	a guest is about to run; otherwise it has just stopped
 */
void lpmu_facilities_guest(struct lpmu_cpu *c, bool in_guest);

#endif /* LAZYPMU_SWITCH_FACILITY_H */
