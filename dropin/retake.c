// SPDX-License-Identifier: GPL-2.0
/*
 * When lazypmu takes a CPU from the built-in driver.
 *
 * A CPU is given away the moment that an event needs the built-in driver. It is taken
 * back only after no such event has run there for retake_ms, which bounds what the
 * changes of hands can cost. Nothing polls: the timer starts when an event leaves the
 * built-in driver, and it ends once the CPU is quiet or is seen to be in use.
 */
#include "compat.h"

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/irq_work.h>
#include <linux/moduleparam.h>

#include "dropin/adopt.h"
#include "dropin/conditions.h"
#include "dropin/hands.h"
#include "dropin/retake.h"
#include "host/builtin_scrub.h"
#include "host/foreign.h"
#include "host/owner.h"
#include "host/thread.h"
#include "perf/debugfs.h"
#include "perf/resched.h"
#include "perf/sample.h"

static unsigned int retake_ms = 500;

static int set_retake_ms(const char *val, const struct kernel_param *kp)
{
	return param_set_uint_minmax(val, kp, 1, 60 * MSEC_PER_SEC);
}

static const struct kernel_param_ops retake_ms_ops = {
	.set = set_retake_ms,
	.get = param_get_uint,
};
module_param_cb(retake_ms, &retake_ms_ops, &retake_ms, 0644);
MODULE_PARM_DESC(retake_ms, "In drop-in mode, how long a CPU stays with the built-in driver after the last event that needed it (1 to 60000)");

/**
 * struct cause - the last event that needed the built-in driver on a CPU
 * @reason:	why it did, in one word, or NULL if there has been none
 * @id:		its id
 * @config:	its encoding
 * @type:	its attr.type
 * @pid:	its task, or -1 if it is CPU-wide
 * @comm:	that task's name
 */
struct cause {
	const char *reason;
	u64 id;
	u64 config;
	u32 type;
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

/**
 * struct retake - one CPU's state
 * @allowed:	the CPU may be taken: it is online, and the module is staying
 * @asked:	@job is queued by someone who waits for it
 * @needed_at:	jiffies when @cause was noted
 * @cause:	why the built-in driver has the CPU
 * @timer:	queues @job
 * @job:	takes the CPU
 * @give:	gives it away, for an event that has come to need that while it ran
 */
struct retake {
	bool allowed;
	bool asked;
	unsigned long needed_at;
	struct cause cause;
	struct hrtimer timer;
	struct lpmu_job job;
	struct irq_work give;
};

static DEFINE_PER_CPU(struct retake, retakes);
DEFINE_PER_CPU(unsigned long, lpmu_departure_noted) = INITIAL_JIFFIES;
static enum cpuhp_state online_state;

static const char *reason_of(struct perf_event *event)
{
	if (!lpmu_is_served(event))
		return lpmu_why_not_served(event);
	return lpmu_is_throttled(event) ? "throttled" : "counters";
}

static void note_cause(struct retake *r, struct perf_event *event)
{
	r->needed_at = jiffies;
	r->cause = (struct cause){
		.reason = reason_of(event),
		.id = event->id,
		.config = event->attr.config,
		.type = event->attr.type,
		.pid = event->attach_state & PERF_ATTACH_TASK ? task_pid_nr(current) : -1,
	};
	strscpy(r->cause.comm, current->comm);
}

void lpmu_retake_delay(struct perf_event *event)
{
	note_cause(this_cpu_ptr(&retakes), event);
}

void lpmu_retake_later(void)
{
	struct hrtimer *timer = this_cpu_ptr(&retakes.timer);

	if (unlikely(!hrtimer_is_queued(timer)))
		hrtimer_start(timer, ms_to_ktime(READ_ONCE(retake_ms)), HRTIMER_MODE_REL_PINNED_HARD);
}

void lpmu_retake_after(struct perf_event *event)
{
	if (!lpmu_is_served(event)) {
		lpmu_retake_delay(event);
		this_cpu_write(lpmu_departure_noted, jiffies);
	}
	lpmu_retake_later();
}

/* The jiffies for which the CPU has yet to stay with the built-in driver. */
static unsigned long wait_left(const struct retake *r)
{
	unsigned long wait = msecs_to_jiffies(READ_ONCE(retake_ms));

	return r->cause.reason ? wait - min(wait, jiffies - r->needed_at) : 0;
}

/* Whether one of @events needs the built-in driver. A stopped one does, until it is started. */
static bool in_use(struct retake *r, struct perf_event **events, unsigned int n)
{
	while (n--) {
		if (!lpmu_is_served(events[n]) || (events[n]->hw.state & PERF_HES_STOPPED)) {
			note_cause(r, events[n]);
			return true;
		}
	}
	return false;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct retake *r = container_of(timer, struct retake, timer);
	struct perf_event *events[LPMU_BUILTIN_EVENTS];
	unsigned long left;

	/* The next departure may have to start the timer again. */
	this_cpu_write(lpmu_departure_noted, jiffies - 1);
	/* The timer of a CPU that has gone offline ends up on another. */
	if (r != this_cpu_ptr(&retakes) || !r->allowed || !lpmu_builtin_drives() ||
	    in_use(r, events, lpmu_builtin_events(events)))
		return HRTIMER_NORESTART;

	left = wait_left(r);
	if (left) {
		hrtimer_forward_now(timer, ns_to_ktime(jiffies_to_nsecs(left)));
		return HRTIMER_RESTART;
	}
	lpmu_job_queue(&r->job);
	return HRTIMER_NORESTART;
}

static void give_if_needed(struct irq_work *work)
{
	struct perf_event *events[LPMU_BUILTIN_EVENTS];

	if (!lpmu_builtin_drives() &&
	    in_use(this_cpu_ptr(&retakes), events, lpmu_builtin_events(events)))
		lpmu_give_cpu();
}

static void give_soon(void)
{
	irq_work_queue(this_cpu_ptr(&retakes.give));
}

static bool is_usable(const struct lpmu_type *type)
{
	return type && type->probed && lpmu_working_pmds(type) && !lpmu_objection(&type->desc);
}

static bool try_to_take(struct retake *r)
{
	struct perf_event *events[LPMU_BUILTIN_EVENTS];
	unsigned int n;

	guard(irqsave)();
	if (!r->allowed || !is_usable(lpmu_cpu_type(smp_processor_id())))
		return false;
	if (!lpmu_builtin_drives()) {
		/* An attempt to take the CPU offline has failed. */
		this_cpu_write(lpmu_hands, LPMU_STALE);
		return false;
	}

	n = lpmu_builtin_events(events);
	if (in_use(r, events, n))
		return false;
	if (wait_left(r)) {
		lpmu_retake_later();
		return false;
	}
	if (lpmu_take_cpu(events, n))
		return true;
	note_cause(r, events[n - 1]);
	return false;
}

/* This is a job, as only a kernel thread can make the built-in driver zero its old counters. */
static void take_this_cpu(void)
{
	struct retake *r = this_cpu_ptr(&retakes);

	if (try_to_take(r) && !lpmu_builtin_scrub_now())
		lpmu_foreign_watch(true);
	WRITE_ONCE(r->asked, false);
}

static int allow_cpu(unsigned int cpu)
{
	struct retake *r = per_cpu_ptr(&retakes, cpu);

	/* If this is the first CPU of its type, a takeover tries its counters out. */
	if (lpmu_owner_get())
		return 0;
	WRITE_ONCE(r->allowed, true);
	WRITE_ONCE(r->asked, true);
	lpmu_job_queue(&r->job);
	lpmu_owner_put();
	return 0;
}

static void leave_this_cpu(void *unused)
{
	this_cpu_write(retakes.allowed, false);
	this_cpu_write(retakes.cause.reason, NULL);
	if (!lpmu_builtin_drives() && !lpmu_give_cpu())
		this_cpu_write(lpmu_hands, LPMU_LEAVING);
}

static int offline_cpu(unsigned int cpu)
{
	guard(irqsave)();
	leave_this_cpu(NULL);
	return 0;
}

static bool all_have_tried(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (READ_ONCE(per_cpu(retakes, cpu).asked))
			return false;
	}
	return true;
}

void __init lpmu_retake_prepare(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct retake *r = per_cpu_ptr(&retakes, cpu);

		hrtimer_setup(&r->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		lpmu_job_init(&r->job, cpu, take_this_cpu);
		r->give = IRQ_WORK_INIT_HARD(give_if_needed);
	}
	lpmu_sample_misses_details = give_soon;
}

int __init lpmu_retake_start(void)
{
	unsigned int cpu;
	int state;

	scoped_guard(cpus_read_lock) {
		state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "perf/lazypmu:dropin",
							     allow_cpu, offline_cpu);
		if (state < 0)
			return state;
		for_each_online_cpu(cpu)
			allow_cpu(cpu);
	}
	online_state = state;
	/* This only lets the next command find the CPUs taken, so it may time out. */
	lpmu_job_wait(all_have_tried());
	return 0;
}

static bool any_cpu_is_ours(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (READ_ONCE(per_cpu(lpmu_hands, cpu)) != LPMU_THEIRS)
			return true;
	}
	return false;
}

/* No CPU may go offline after our hotplug callback is gone and before it has been told to leave. */
static bool all_have_left(void)
{
	guard(cpus_read_lock)();
	if (online_state)
		cpuhp_remove_state_nocalls_cpuslocked(online_state);
	online_state = 0;
	on_each_cpu(leave_this_cpu, NULL, true);
	return !any_cpu_is_ours();
}

/* If a CPU's events do not all fit the built-in driver, perf must add them anew. */
void lpmu_retake_stop(void)
{
	struct pmu *pmu;

	while (!all_have_left()) {
		lpmu_for_each_builtin(pmu)
			lpmu_resched(pmu);
		cond_resched();
	}
}

void lpmu_retake_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu_ptr(&retakes, cpu)->give);
		hrtimer_cancel(&per_cpu_ptr(&retakes, cpu)->timer);
	}
}

void lpmu_retake_show(struct seq_file *m)
{
	const struct cause *cause = this_cpu_ptr(&retakes.cause);

	seq_printf(m, " driver=%s changes=%llu", lpmu_builtin_drives() ? "builtin" : "lazypmu",
		   this_cpu_read(lpmu_changes));
	if (!lpmu_builtin_drives() || !cause->reason)
		return;
	seq_printf(m, " reason=%s id=%llu type=%u config=%#llx", cause->reason, cause->id,
		   cause->type, cause->config);
	lpmu_show_task(m, cause->pid, cause->comm);
}
