/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the parts of the module that face the kernel know of each other.
 */
#ifndef LAZYPMU_X86_H
#define LAZYPMU_X86_H

#include "compat.h"

#include <linux/percpu.h>
#include <linux/sysfs.h>

#include "host/probe.h"
#include "pmu_ctxsw.h"

/**
 * struct lpmu_unit - a PMU that perf knows
 * @pmu:	perf's side
 * @cpu:	ours, for each CPU
 */
struct lpmu_unit {
	struct pmu pmu;
	struct lpmu_cpu __percpu *cpu;
};

/* The type of a core PMU's CPU, which has a description. */
static inline struct lpmu_type *lpmu_type_of(const struct lpmu_cpu *c)
{
	return container_of(c->regs.desc, struct lpmu_type, desc);
}

/* pmu_x86.c */

DECLARE_PER_CPU_ALIGNED(struct lpmu_cpu, lpmu_core_cpu);
extern struct lpmu_unit *lpmu_core_unit;
/* The built-in driver is absent. */
extern bool lpmu_sole;

/**
 * lpmu_unit_register() - make a PMU with the common callbacks, and register it
 * @unit:	is set before any event can be opened, and is NULL after a failure
 * @model:	what to copy, with event_init and attr_groups set
 * @name:	its name
 *
 * Return: 0 or an errno.
 */
int lpmu_unit_register(struct lpmu_unit **unit, const struct lpmu_unit *model, const char *name);

/**
 * lpmu_unit_unregister() - undo lpmu_unit_register()
 * @unit: a PMU that has no event
 */
void lpmu_unit_unregister(struct lpmu_unit *unit);

/* pmu_event.c */

/**
 * lpmu_event_init() - perf's event_init for the core PMU
 * @event: the new event
 *
 * Return: 0 or an errno.
 */
int lpmu_event_init(struct perf_event *event);

/**
 * lpmu_event_alloc() - give a new event our side, with its attributes copied
 * @event: the event
 *
 * Return: our side, to be freed with kfree(), or an error pointer.
 */
struct lpmu_event *lpmu_event_alloc(struct perf_event *event);

/**
 * lpmu_group_check() - see whether a new event's group fits an empty PMU
 * @ev:		the new event
 * @desc:	the PMU
 * @allowed:	its counters
 *
 * Return: 0 or an errno.
 */
int lpmu_group_check(struct lpmu_event *ev, const struct lpmu_desc *desc, u32 allowed);

/**
 * lpmu_refuse() - say why an event cannot be opened, in the trace and the log
 * @event:	the event
 * @err:	a negative errno
 * @why:	the reason
 *
 * Return: @err.
 */
int lpmu_refuse(struct perf_event *event, int err, const char *why);

/**
 * lpmu_resched_cpu() - have perf take our events off a CPU and add them anew
 * @cpu: the CPU
 *
 * May sleep.
 *
 * Return: 0 or an errno.
 */
int lpmu_resched_cpu(unsigned int cpu);

/* pmu_sample.c */

/**
 * lpmu_sample_init() - prepare a sampling event for lpmu_sample_write()
 * @ev: the new event
 */
void lpmu_sample_init(struct lpmu_event *ev);

/* pmu_nmi.c */

int lpmu_nmi_init(void);
void lpmu_nmi_exit(void);

/**
 * lpmu_nmi_prepare() - forget a CPU's throttling, before it comes up
 * @cpu: the CPU
 */
void lpmu_nmi_prepare(unsigned int cpu);

/** lpmu_nmi_resume() - make up for a replay's interrupt that a suspend has lost */
void lpmu_nmi_resume(void);

/* pmu_rdpmc.c */

/* Whether new mappings bring the right to use RDPMC. */
extern bool lpmu_rdpmc_allowed;

void lpmu_rdpmc_init(void);
void lpmu_event_mapped(struct perf_event *event, struct mm_struct *mm);
void lpmu_event_unmapped(struct perf_event *event, struct mm_struct *mm);
int lpmu_event_idx(struct perf_event *event);

/** lpmu_unwatch_user_return() - undo lpmu_watch_user_return(), in a task, IRQs off */
void lpmu_unwatch_user_return(void);

/**
 * lpmu_flush_builtin_scrub() - let the built-in driver do now the zeroing that
 * it has put off on this CPU
 *
 * Runs in a kernel thread that is bound to the CPU, and may sleep.
 */
void lpmu_flush_builtin_scrub(void);

/* pmu_owner.c */

#define LPMU_BUSY_ADVICE						\
	"the built-in driver is using the counters; if that is the NMI watchdog, turn it off with 'sysctl kernel.nmi_watchdog=0'\n"

/* The administrator has promised that the built-in driver stays unused. */
extern bool lpmu_assume_idle;

int lpmu_owner_init(void);
void lpmu_owner_exit(void);

/**
 * lpmu_owner_get() - take the counters from the built-in driver, or keep them
 *
 * May sleep.
 *
 * Return: 0, -EBUSY if that driver is using them, or -ENODEV if none works.
 */
int lpmu_owner_get(void);

/** lpmu_owner_put() - undo lpmu_owner_get(); the last call hands them back */
void lpmu_owner_put(void);

bool lpmu_owned(void);

/**
 * lpmu_smt_off_get() - keep SMT off for an event that needs it so
 *
 * Return: false if it is on.
 */
bool lpmu_smt_off_get(void);
void lpmu_smt_off_put(void);

/**
 * lpmu_allowed_pmds() - find the counters that events may use now
 * @type: the type of core
 *
 * Return: their mask.
 */
u32 lpmu_allowed_pmds(const struct lpmu_type *type);

bool lpmu_guarded_allowed(void);

/**
 * lpmu_allow_guarded() - allow or forbid the guarded counters, on every CPU
 * @allow: which
 *
 * Return: 0, or an errno if some CPU may still be using one.
 */
int lpmu_allow_guarded(bool allow);

/**
 * lpmu_owner_lock() - keep the counters from changing hands, and CPUs from
 * coming and going
 */
void lpmu_owner_lock(void);
void lpmu_owner_unlock(void);

/* pmu_policy.c */

/**
 * lpmu_policy_wants_costs() - see whether accesses must be timed at this takeover
 *
 * Return: true if lpmu_policy_set_costs() should be called.
 */
bool lpmu_policy_wants_costs(void);
void lpmu_policy_set_costs(struct lpmu_costs costs);
struct lpmu_costs lpmu_policy_costs(void);

/**
 * lpmu_policy() - find the policy in effect
 *
 * Return: never %LPMU_AUTO.
 */
enum lpmu_policy lpmu_policy(void);
const char *lpmu_policy_name(enum lpmu_policy policy);

/* pmu_call.c */

void lpmu_call_init(void);
void lpmu_call_exit(void);

/**
 * lpmu_call_on_cpus() - run a function in a kernel thread on each CPU, and wait
 * @cpus:	the CPUs; those that are offline are left out
 * @fn:		may sleep. It runs elsewhere if its CPU goes offline meanwhile.
 *
 * Needs no hotplug lock, so the caller may hold perf's locks or the mmap lock.
 */
void lpmu_call_on_cpus(const struct cpumask *cpus, void (*fn)(void));

/* pmu_pin.c */

/* Each event calls these when it has been accepted, and when it is destroyed. */
void lpmu_pin_get(void);
void lpmu_pin_put(void);
void lpmu_pin_exit(void);

/* pmu_foreign.c */

int lpmu_foreign_init(void);
void lpmu_foreign_exit(void);

/**
 * lpmu_foreign_watch() - follow others' writes or not, as the counters change hands
 * @on: which
 */
void lpmu_foreign_watch(bool on);

/**
 * lpmu_foreign_overflow() - look for the cause of an NMI that no event explains
 *
 * The counters must be ours on this CPU.
 *
 * Return: whether someone else's write has made a stopped counter overflow.
 */
bool lpmu_foreign_overflow(void);

/**
 * lpmu_virt_sync() - adapt to whether virtualization is on, before a reset
 * @c: this CPU
 */
void lpmu_virt_sync(struct lpmu_cpu *c);

/* pmu_bm.c */

DECLARE_PER_CPU(struct lpmu_cpu, lpmu_bm_cpu);

void lpmu_bm_detect(void);
void lpmu_bm_register(void);
void lpmu_bm_unregister(void);

/**
 * lpmu_bm_interrupt() - as lpmu_overflow(), for Branch Monitoring
 * @c:		this CPU, enabled
 * @regs:	what was interrupted
 *
 * Return: whether there was a detection.
 */
bool lpmu_bm_interrupt(struct lpmu_cpu *c, struct pt_regs *regs);

/* pmu_names.c */

/**
 * struct lpmu_names - a sysfs directory of constant strings
 * @group:	for perf to publish; set its name
 * @nr:		files in it
 */
struct lpmu_names {
	struct attribute_group group;
	unsigned int nr;
};

/* These return 0 or -ENOMEM, after which lpmu_names_free() is still due. */
int lpmu_names_add_formats(struct lpmu_names *names, const struct lpmu_desc *desc);
int lpmu_names_add_event(struct lpmu_names *names, const char *name,
			 const struct lpmu_desc *desc, const struct lpmu_raw *raw);
int lpmu_names_add_generic(struct lpmu_names *formats, struct lpmu_names *events);
void lpmu_names_free(struct lpmu_names *names);

/* pmu_sysfs.c */

extern const struct attribute_group *lpmu_sysfs_groups[];

int lpmu_sysfs_init(void);
void lpmu_sysfs_exit(void);

/* pmu_debugfs.c */

void lpmu_debugfs_init(void);
void lpmu_debugfs_exit(void);

#endif /* LAZYPMU_X86_H */
