/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's services, as far as the files under test use them. The Makefile
 * lists the kernel headers that lead here, and kernel.c has the functions.
 */
#ifndef LAZYPMU_MODEL_KERNEL_H
#define LAZYPMU_MODEL_KERNEL_H

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/percpu-defs.h>
#include <linux/perf_event.h>

#define KBUILD_MODNAME	"lazypmu"
#define __init
#define __percpu
#define __read_mostly
#define _THIS_IP_	0

/* A warning ends the episode. */
__noreturn void kernel_warn(const char *file, int line, const char *condition);

#define WARN_ON_ONCE(cond)	((cond) ? (kernel_warn(__FILE__, __LINE__, #cond), true) : false)
#define pr_warn_ratelimited(...) ((void)snprintf(NULL, 0, __VA_ARGS__))

/* CPUs. Only one executes at a time, so there is nothing to lock or to wait for. */

#define NR_CORES	3
#define nr_cpu_ids	NR_CORES
#define for_each_possible_cpu(cpu)	for ((cpu) = 0; (cpu) < NR_CORES; (cpu)++)

#define DEFINE_MUTEX(name)		int name
#define mutex_lock(lock)		((void)(lock))
#define mutex_unlock(lock)		((void)(lock))
#define local_irq_disable()		barrier()
#define local_irq_enable()		barrier()
#define synchronize_rcu()		barrier()
#define fsleep(us)			((void)(us))

/* A plain store is ordered well enough. */
#define smp_store_release(p, value)	(*(p) = (value))

struct cpumask;
struct mm_struct;

int smp_processor_id(void);
int smp_call_function_single(int cpu, void (*fn)(void *data), void *data, int wait);

/* Per-CPU variables are gathered in one section, of which each CPU has a copy. */

void *kernel_per_cpu(const void *variable, unsigned int cpu);
void *kernel_this_cpu(const void *variable);

#define per_cpu_ptr(p, cpu)		((typeof(p))kernel_per_cpu(p, cpu))
#define per_cpu(variable, cpu)		(*per_cpu_ptr(&(variable), cpu))
#define this_cpu_ptr(p)			((typeof(p))kernel_this_cpu(p))
#define this_cpu_read(variable)		(*this_cpu_ptr(&(variable)))

enum cpuhp_state { CPUHP_BP_PREPARE_DYN };

int cpuhp_setup_state_nocalls(enum cpuhp_state state, const char *name,
			      int (*up)(unsigned int cpu), int (*down)(unsigned int cpu));
void cpuhp_remove_state_nocalls(enum cpuhp_state state);

/* Contexts */

#define PF_KTHREAD	1
#define PF_VCPU		2
#define current		kernel_current()

struct task_struct {
	unsigned int flags;
	int pid;
	unsigned long nvcsw, nivcsw;
};

const struct task_struct *kernel_current(void);
bool in_nmi(void);
bool in_task(void);

struct user_return_notifier {
	void (*on_user_return)(struct user_return_notifier *urn);
};

void user_return_notifier_register(struct user_return_notifier *urn);
void user_return_notifier_unregister(struct user_return_notifier *urn);

/* Interrupts */

enum { NMI_DONE, NMI_HANDLED };
enum { NMI_LOCAL };
enum { NMI_FLAG_FIRST = 1 };

int register_nmi_handler(int type, int (*fn)(unsigned int type, struct pt_regs *regs), int flags,
			 const char *name);
void unregister_nmi_handler(int type, const char *name);

struct irq_work {
	void (*func)(struct irq_work *work);
	const char *name;
	bool pending;
	struct irq_work *next;
};

#define IRQ_WORK_INIT_HARD(fn)		((struct irq_work){ .func = (fn), .name = #fn })
#define irq_work_is_pending(work)	((work)->pending)
#define irq_work_sync(work)		((void)(work))

bool irq_work_queue(struct irq_work *work);

/* Time, in nanoseconds */

#define NSEC_PER_USEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L
#define HZ		250
#define TICK_NSEC	(NSEC_PER_SEC / HZ)
#define jiffies		((unsigned long)(sched_clock() / TICK_NSEC))
#define ktime_t		s64
#define ns_to_ktime(ns)	((ktime_t)(ns))
#define ktime_get_mono_fast_ns	sched_clock
#define rdtsc		sched_clock
#define tsc_khz		1000000

u64 sched_clock(void);

enum hrtimer_restart { HRTIMER_NORESTART, HRTIMER_RESTART };
enum hrtimer_mode { HRTIMER_MODE_REL_PINNED_HARD };

#ifndef CLOCK_MONOTONIC
#define CLOCK_MONOTONIC	1
#endif

struct hrtimer {
	enum hrtimer_restart (*function)(struct hrtimer *timer);
	bool active;
	int cpu;
	u64 expires;
	struct hrtimer *next;
};

#define hrtimer_active(timer)	((timer)->active)

void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*fn)(struct hrtimer *timer),
		   int clock, enum hrtimer_mode mode);
void hrtimer_start(struct hrtimer *timer, ktime_t delay, enum hrtimer_mode mode);
void hrtimer_forward_now(struct hrtimer *timer, ktime_t delay);
void hrtimer_cancel(struct hrtimer *timer);

/* A module parameter NAME becomes the variable param_NAME. */

struct kernel_param {
	const struct kernel_param_ops *ops;
	void *arg;
	int mode;
};

struct kernel_param_ops {
	int (*set)(const char *text, const struct kernel_param *kp);
	int (*get)(char *text, const struct kernel_param *kp);
};

#define module_param_cb(name, ops, arg, mode) \
	const struct kernel_param param_##name = { ops, arg, mode }
#define MODULE_PARM_DESC(name, text)	static_assert(sizeof(param_##name) && sizeof(text))

int param_set_uint_minmax(const char *text, const struct kernel_param *kp, unsigned int least,
			  unsigned int most);
int param_get_uint(char *text, const struct kernel_param *kp);

#endif /* LAZYPMU_MODEL_KERNEL_H */
