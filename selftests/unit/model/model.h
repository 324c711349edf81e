/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A machine of several CPUs, and a kernel, around the module's own sources. The
 * Makefile lists those.
 *
 *   kinds.c     what can be counted
 *   hardware.c  the registers
 *   kernel.c    per-CPU data, interrupts, timers and notifiers
 *   perf.c      what perf's core does
 *   host.c      loading the module, and telling it of hotplug
 *   check.c     what must hold after each step, beside lpmu_check()
 *   steps.c     the random steps
 */
#ifndef LAZYPMU_MODEL_H
#define LAZYPMU_MODEL_H

#include "host/probe.h"
#include "kernel.h"
#include "ktap.h"
#include "pmu_ctxsw.h"

#define NR_TASKS	4
#define NR_GROUPS	12
#define MAX_MEMBERS	4
#define MAX_KINDS	120
#define NOWHERE		(-1)

/* What went wrong. */
enum fault {
	FAULT_NONE,
	FAULT_COUNT,
	FAULT_DEPENDENCY,
	FAULT_LEAK,
	FAULT_SAMPLES,
	FAULT_PAGE,
	FAULT_PLACEMENT,
	FAULT_CITIZEN,
	FAULT_WRITES,
	FAULT_WARNING,
};

/* What a test takes away, to see that the checks notice. */
enum mutation {
	INTACT,
	NO_SELECTOR_DEPENDENCY,
	NO_SHARED_DEPENDENCY,
	NO_GUARD_DEPENDENCY,
	NO_PAIR_DEPENDENCY,
	NO_RETURN_SCRUB,
	NO_ZEROING,
	NO_FORGETTING,
	NO_REPLAY,
};

/**
 * struct core_type - a PMU as it really is
 * @desc:	its description
 * @told:	the copy that the module gets, which a mutation may spoil
 * @spec:	by kind, how the registers must be set to count it
 */
struct core_type {
	struct lpmu_desc desc;
	struct lpmu_type told;
	struct lpmu_spec spec[MAX_KINDS];
};

/**
 * struct counter - a hardware counter
 * @value:	what it holds
 * @kind:	what its selector selects, or NOWHERE
 * @sound:	its other PMCs are right for @kind too
 * @decoded:	@kind and @sound are up to date
 * @overflowed:	its status bit
 * @overflowed_at: &cpu.accesses when that was set
 * @spoilt:	@value is noise, because its guard was clear
 */
struct counter {
	u64 value;
	int kind;
	bool sound;
	bool decoded;
	bool overflowed;
	u64 overflowed_at;
	bool spoilt;
};

/**
 * struct cpu - a CPU
 * @type:	its PMU
 * @counter:	by PMD
 * @pmc:	by PMC
 * @global:	the global control
 * @firmware:	the counters that firmware holds
 * @accesses:	how many there have been; each is one event in kernel mode
 * @writes:	how many of them were writes
 * @masked:	an overflow raises no interrupt
 * @nmi_raised:	an interrupt is on its way
 * @nmi_of_event: an event's counter has raised it
 * @nmi_deadline: the module must then claim it, if it comes before this time
 * @nmi_unfinished: an NMI has come, and the irq_work queue has not been drained since
 * @in_nmi:	an NMI handler is running
 * @in_irq:	an ordinary interrupt handler is running
 * @pce:	user mode may use RDPMC
 * @c:		the module's state
 * @clock:	the time, in nanoseconds
 * @irq_work:	the first in the queue
 * @notifier:	the user-return notifier, if one is registered
 * @disabled:	perf's count of nested disables
 * @task:	what it runs, or NOWHERE
 */
struct cpu {
	const struct core_type *type;
	struct counter counter[LPMU_MAX_PMDS];
	u64 pmc[LPMU_MAX_PMCS];
	u64 global;
	u32 firmware;
	u64 accesses;
	u64 writes;
	bool masked;
	bool nmi_raised;
	bool nmi_of_event;
	u64 nmi_deadline;
	bool nmi_unfinished;
	bool in_nmi;
	bool in_irq;
	bool pce;
	struct lpmu_cpu *c;
	u64 clock;
	struct irq_work *irq_work;
	struct user_return_notifier *notifier;
	int disabled;
	int task;
};

/**
 * struct event - an event, and the truth about it
 * @perf:	perf's side
 * @ev:		the module's side
 * @kind:	what it counts
 * @cpu:	where it is added, or NULL
 * @started:	it is meant to be counting
 * @truth:	what the workload has done while it was
 * @slack:	how many register accesses it may have counted besides
 * @added_at:	&cpu.accesses when it was added
 * @samples:	how many were written since @period_base
 * @period_base: its count when its period was set
 * @clean:	its counter holds nothing that it did not count itself
 * @origin:	its count less its counter's value, when it last started
 * @index:	as in the mapped page
 * @offset:	likewise
 */
struct event {
	struct perf_event perf;
	struct lpmu_event ev;
	int kind;
	struct cpu *cpu;
	bool started;
	u64 truth;
	u64 slack;
	u64 added_at;
	s64 samples;
	u64 period_base;
	bool clean;
	u64 origin;
	u32 index;
	u64 offset;
};

/**
 * struct group - a group of events; a lone event is a group of one
 * @n:		its members; 0 if it is not open
 * @task:	whose it is, or NOWHERE
 * @cpu:	without a task, the CPU that it counts
 * @enabled:	neither disabled nor in error
 * @turn:	the lowest is scheduled first
 * @member:	the leader first
 */
struct group {
	unsigned int n;
	int task;
	struct cpu *cpu;
	bool enabled;
	u64 turn;
	struct event member[MAX_MEMBERS];
};

/* How often the rare things happened, to show that a run has met them. */
struct coverage {
	u64 steps, nmis, nmis_in_driver, samples, scrubs, moves, refusals, wraps, rdpmc_checks;
	u64 throttles, free_trips;
};

/**
 * struct model - the whole machine
 * @type:	one type of core, or two
 * @nr_types:	which
 * @kind:	the events that every core can count
 * @nr_kinds:	how many
 * @mutation:	what is taken away
 * @policy:	the policy of this episode
 * @pmu:	the module's callbacks
 * @verbose:	print every step, callback and register write
 * @seen:	totals since model_init()
 * @noise:	the random numbers that the steps must not depend on, because
 *		each policy draws a different number of them
 * @nmi_odds:	someone else's NMI comes at one chance in this many
 * @nmis_left:	but no more often than this in the current step
 * @turns:	the last &group.turn
 * @cpu:	the CPUs
 * @group:	the events
 * @may_rdpmc:	by task
 */
struct model {
	struct core_type type[2];
	unsigned int nr_types;
	struct lpmu_raw kind[MAX_KINDS];
	unsigned int nr_kinds;
	enum mutation mutation;
	enum lpmu_policy policy;
	struct pmu *pmu;
	bool verbose;
	struct coverage seen;
	u64 noise;
	unsigned int nmi_odds;
	unsigned int nmis_left;
	u64 turns;
	struct cpu cpu[NR_CORES];
	struct group group[NR_GROUPS];
	bool may_rdpmc[NR_TASKS];
};

extern struct model model;

/* The CPU that is executing. */
extern struct cpu *this_cpu;

/* The first open event from @id on. An id is a place among all the groups' members. */
static inline struct event *next_event(unsigned int id)
{
	for (unsigned int i = id / MAX_MEMBERS, j = id % MAX_MEMBERS; i < NR_GROUPS; i++, j = 0)
		if (j < model.group[i].n)
			return &model.group[i].member[j];
	return NULL;
}

#define for_each_cpu(cpu)	for (struct cpu *cpu = model.cpu; cpu < model.cpu + NR_CORES; cpu++)
#define for_each_group(g) \
	for (struct group *g = model.group; g < model.group + NR_GROUPS; g++)
#define for_each_member(e, g)	for (struct event *e = (g)->member; e < (g)->member + (g)->n; e++)
#define for_each_event(e) \
	for (struct event *e = next_event(0); e; e = next_event(e->perf.id + 1))
#define for_each_pmd(pmd, pmds) \
	for (u32 rest_ = (pmds), pmd; rest_ && (pmd = __ffs(rest_), true); rest_ &= rest_ - 1)

#define say(...)		do { if (model.verbose) ktap_note(__VA_ARGS__); } while (0)

/* Ends the episode unless @cond holds. The rest is for printf(). */
#define REQUIRE(cond, kind, ...) do { if (!(cond)) fault(kind, __VA_ARGS__); } while (0)

static inline unsigned int noise(unsigned int limit)
{
	return rnd_next(&model.noise) % limit;
}

/* How many events of a kind one unit of work causes. No two kinds agree. */
static inline u64 rate_of(int kind)
{
	return kind + 2;
}

/* The same for a counter that is set up wrong; no kind is faster. */
#define NOISE_RATE	rate_of(model.nr_kinds)

static inline bool counts_in(int kind, bool user)
{
	return user ? model.kind[kind].user : model.kind[kind].kernel;
}

/* kinds.c */
void model_init(const char *profile, enum mutation mutation);

/* hardware.c */
void hw_scramble(struct cpu *cpu);
void hw_work(u64 amount, bool user);
void hw_nmi_window(void);
void hw_deliver_nmi(void);
bool hw_counting(const struct cpu *cpu, int pmd);
const struct counter *hw_decode(struct cpu *cpu, int pmd);

/* kernel.c; all but the first on this_cpu */
void kernel_boot(void);
void kernel_replug(void);
void kernel_user_return(void);
bool kernel_nmi(void);
bool kernel_irq_work(void);
void kernel_run_timers(u64 ns);

/* host.c; all but the first on this_cpu */
void host_load(void);
void host_hand_back(void);
void host_cpu_offline(void);
void host_cpu_prepare(void);
void host_cpu_online(void);

/* perf/throttle.c */
extern const struct kernel_param param_max_interrupts;

/* perf.c; all on this_cpu */
void perf_disable(void);
void perf_enable(void);
void perf_switch_to(int task);
void perf_activate(struct group *g);
void perf_deactivate(struct group *g);
void perf_resched(void);
void perf_rotate(void);
void perf_read(struct event *e);
void perf_read_group(struct group *g);
void perf_read_some(void);
void perf_stop(struct event *e);
void perf_start(struct event *e);
void perf_set_period(struct event *e, u64 period);
bool perf_interrupts_on(void);

/* check.c */
void check_refusal(struct event *e);
void check_before_enable(void);
void check_after_enable(void);
void check_count(const struct event *e, u64 count);
void check_sample(const struct event *e);
void check_twins(struct group *g, bool now);
void check_user_view(void);
void check_left_clean(void);
u64 check_all(void);

/* steps.c */
#define EPISODE_STEPS	400

/**
 * struct outcome - how an episode went
 * @fault:	what ended it, if anything
 * @step:	at which step
 * @message:	the details
 * @digest:	by step, a hash of the counts that no policy may change
 */
struct outcome {
	enum fault fault;
	int step;
	char message[200];
	u64 digest[EPISODE_STEPS];
};

/* Boots the machine, and takes the steps that @seed leads to. */
void run_episode(u64 seed, enum lpmu_policy policy, struct outcome *outcome);

__noreturn __printf(2, 3) void fault(enum fault kind, const char *fmt, ...);

#endif /* LAZYPMU_MODEL_H */
