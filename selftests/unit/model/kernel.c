// SPDX-License-Identifier: GPL-2.0
/* The kernel's services that kernel.h declares, and the moments at which they call back. */
#include <linux/string.h>
#include <stdlib.h>

#include "model.h"

/* The linker defines these. */
extern char per_cpu_start[] asm("__start_per_cpu"), per_cpu_end[] asm("__stop_per_cpu");

static char *per_cpu_copy[NR_CORES];
static int (*nmi_handler)(unsigned int type, struct pt_regs *regs);
static int (*prepare_cpu)(unsigned int cpu);
static struct hrtimer *timers;

void kernel_boot(void)
{
	size_t size = per_cpu_end - per_cpu_start;

	for (int cpu = 0; cpu < NR_CORES; cpu++) {
		per_cpu_copy[cpu] = per_cpu_copy[cpu] ?: malloc(size);
		memcpy(per_cpu_copy[cpu], per_cpu_start, size);
	}
	nmi_handler = NULL;
	prepare_cpu = NULL;
	timers = NULL;
}

void kernel_warn(const char *file, int line, const char *condition)
{
	fault(FAULT_WARNING, "warning at %s:%d: %s", file, line, condition);
}

/* CPUs */

int smp_processor_id(void)
{
	return this_cpu - model.cpu;
}

int smp_call_function_single(int cpu, void (*fn)(void *data), void *data, int wait)
{
	fault(FAULT_CITIZEN, "CPU %d is interrupted by another", cpu);
}

void *kernel_per_cpu(const void *variable, unsigned int cpu)
{
	return per_cpu_copy[cpu] + ((const char *)variable - per_cpu_start);
}

/* An NMI may come here, so that one also hits the code that touches no register. */
void *kernel_this_cpu(const void *variable)
{
	hw_nmi_window();
	return kernel_per_cpu(variable, smp_processor_id());
}

int cpuhp_setup_state_nocalls(enum cpuhp_state state, const char *name,
			      int (*up)(unsigned int cpu), int (*down)(unsigned int cpu))
{
	WARN_ON_ONCE(prepare_cpu || down);
	prepare_cpu = up;
	return state;
}

void cpuhp_remove_state_nocalls(enum cpuhp_state state)
{
	prepare_cpu = NULL;
}

/* This CPU goes offline, and is about to come back. Its timers move to another. */
void kernel_replug(void)
{
	int cpu = smp_processor_id();

	for (struct hrtimer *timer = timers; timer; timer = timer->next) {
		if (timer->cpu == cpu) {
			timer->cpu = (cpu + 1) % NR_CORES;
			timer->expires = 0;
		}
	}
	prepare_cpu(cpu);
}

/* Contexts */

const struct task_struct *kernel_current(void)
{
	static const struct task_struct user_task, kernel_thread = { PF_KTHREAD };

	return this_cpu->task == NOWHERE ? &kernel_thread : &user_task;
}

bool in_nmi(void)
{
	return this_cpu->in_nmi;
}

bool in_task(void)
{
	return !this_cpu->in_nmi && !this_cpu->in_irq;
}

void user_return_notifier_register(struct user_return_notifier *urn)
{
	WARN_ON_ONCE(this_cpu->notifier || in_nmi());
	this_cpu->notifier = urn;
}

void user_return_notifier_unregister(struct user_return_notifier *urn)
{
	WARN_ON_ONCE(this_cpu->notifier != urn || in_nmi());
	this_cpu->notifier = NULL;
}

void kernel_user_return(void)
{
	u64 scrubs = this_cpu->c->stats.scrubs;

	this_cpu->in_irq = false;
	if (!this_cpu->notifier || model.mutation == NO_RETURN_SCRUB)
		return;
	say("  return to user mode");
	this_cpu->notifier->on_user_return(this_cpu->notifier);
	model.seen.scrubs += this_cpu->c->stats.scrubs != scrubs;
}

/* Interrupts */

int register_nmi_handler(int type, int (*fn)(unsigned int type, struct pt_regs *regs), int flags,
			 const char *name)
{
	nmi_handler = fn;
	return 0;
}

void unregister_nmi_handler(int type, const char *name)
{
	nmi_handler = NULL;
}

/* Returns whether the module has claimed the NMI. */
bool kernel_nmi(void)
{
	struct pt_regs regs = {};
	bool handled;

	say("  NMI");
	if (!noise(4))
		perf_read_some();
	model.seen.nmis++;
	model.seen.nmis_in_driver += this_cpu->c->interrupting && this_cpu->c->sections;
	handled = nmi_handler(NMI_LOCAL, &regs) == NMI_HANDLED;
	say("  NMI returns, %s", handled ? "handled" : "not handled");
	return handled;
}

bool irq_work_queue(struct irq_work *work)
{
	struct irq_work **last = &this_cpu->irq_work;

	if (work->pending || (model.mutation == NO_REPLAY && strstr(work->name, "replay")))
		return false;
	while (*last)
		last = &(*last)->next;
	work->pending = true;
	work->next = NULL;
	*last = work;
	return true;
}

/* Runs the first irq_work in the queue. Returns whether there was one. */
bool kernel_irq_work(void)
{
	struct irq_work *work = this_cpu->irq_work;
	bool in_irq = this_cpu->in_irq;

	if (!work) {
		this_cpu->nmi_unfinished = false;
		return false;
	}
	say("  irq_work %s", work->name);
	this_cpu->irq_work = work->next;
	work->pending = false;
	this_cpu->in_irq = true;
	work->func(work);
	this_cpu->in_irq = in_irq;
	return true;
}

/* Time. Each CPU has a clock of its own, which stands still while another executes. */

u64 sched_clock(void)
{
	return this_cpu->clock;
}

void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*fn)(struct hrtimer *timer),
		   int clock, enum hrtimer_mode mode)
{
	*timer = (struct hrtimer){ .function = fn, .next = timers };
	timers = timer;
}

void hrtimer_forward_now(struct hrtimer *timer, ktime_t delay)
{
	timer->expires = sched_clock() + delay;
}

void hrtimer_start(struct hrtimer *timer, ktime_t delay, enum hrtimer_mode mode)
{
	WARN_ON_ONCE(in_nmi());
	timer->active = true;
	timer->cpu = smp_processor_id();
	hrtimer_forward_now(timer, delay);
}

void hrtimer_cancel(struct hrtimer *timer)
{
	timer->active = false;
}

/* Work cannot be interrupted, so a timer that is due in the next @ns fires before it. */
void kernel_run_timers(u64 ns)
{
	bool in_irq = this_cpu->in_irq;

	for (struct hrtimer *timer = timers; timer; timer = timer->next) {
		if (!timer->active || timer->cpu != smp_processor_id() ||
		    timer->expires > sched_clock() + ns)
			continue;
		say("  timer");
		this_cpu->in_irq = true;
		/* The function may start its own timer. */
		timer->active = false;
		if (timer->function(timer) == HRTIMER_RESTART)
			timer->active = true;
		this_cpu->in_irq = in_irq;
		perf_interrupts_on();
	}
}

/* Parameters */

int param_set_uint_minmax(const char *text, const struct kernel_param *kp, unsigned int least,
			  unsigned int most)
{
	unsigned long value = strtoul(text, NULL, 0);

	if (value < least || value > most)
		return -EINVAL;
	*(unsigned int *)kp->arg = value;
	return 0;
}

int param_get_uint(char *text, const struct kernel_param *kp)
{
	return sprintf(text, "%u\n", *(unsigned int *)kp->arg);
}
