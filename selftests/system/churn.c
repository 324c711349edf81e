// SPDX-License-Identifier: GPL-2.0
/*
 * Loading and unloading at random, among groups of hardware and software events whose tasks
 * fork, call exec and exit, and whose CPUs come and go. The test knows which events hold the
 * module, so each unload must be refused or must succeed. Counts are checked on the way.
 * Set LAZYPMU_FUZZ_SEED and LAZYPMU_FUZZ_SECONDS.
 */
#include "module.h"
#include "puppet.h"

#define SLOTS		16
#define PUPPETS		3
#define MAX_GROUP	4
#define MAX_OURS	2
#define MAP_BYTES	(2 * PAGE_BYTES)
#define MIN_STEPS	400
#define MIN_UNLOADS	4
#define CHECK_PERIOD	20011
/* This is a little longer than the module waits between its looks at the orphans. */
#define POLL_US		300000

/**
 * struct slot - an event, which lives while it has a descriptor or a mapping
 * @fd: its descriptor, or a negative number
 * @page: its mapping, or NULL
 * @pid: its task, as perf_event_open() takes it
 * @cpu: likewise, its CPU
 * @ours: it is an event of the module
 * @holds: it is, or has been, in a group that belongs to the module's PMU
 * @unplugged: it is CPU-wide, and its CPU has been offline
 */
struct slot {
	int fd;
	void *page;
	pid_t pid;
	int cpu;
	bool ours, holds, unplugged;
};

static struct slot slots[SLOTS];
static struct puppet puppets[PUPPETS];
static bool offline[MAX_CPUS], loaded = true;
static long unloads, orphan_refusals, exact_runs;

static long below(long limit)
{
	return lrand48() % limit;
}

static bool one_in(long n)
{
	return !below(n);
}

static struct slot *any_slot(void)
{
	return &slots[below(SLOTS)];
}

/* The first CPU never goes offline. */
static int any_online_cpu(void)
{
	int n = below(cpu_count());

	return offline[n] ? 0 : n;
}

static bool lives(const struct slot *slot)
{
	return slot->fd >= 0 || slot->page;
}

static void close_descriptor(struct slot *slot)
{
	if (slot->fd >= 0)
		sys(close(slot->fd), "close an event");
	slot->fd = -1;
}

static void unmap(struct slot *slot)
{
	if (slot->page)
		sys(munmap(slot->page, MAP_BYTES), "munmap");
	slot->page = NULL;
}

static void release(struct slot *slot)
{
	close_descriptor(slot);
	unmap(slot);
}

static struct perf_event_attr any_software_attr(void)
{
	static const int configs[] = {
		PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_CONTEXT_SWITCHES,
		PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_DUMMY,
	};

	return software_attr(configs[below(ARRAY_SIZE(configs))]);
}

static struct perf_event_attr any_hardware_attr(void)
{
	struct perf_event_attr attr = event_attr(one_in(2) ? "branches" : "instructions");

	attr.exclude_kernel = one_in(2);
	if (one_in(3)) {
		attr.sample_period = (attr.exclude_kernel ? 1000 : 1000000) << below(8);
		attr.sample_type = PERF_SAMPLE_IP | one_in(2) * PERF_SAMPLE_PERIOD;
	}
	return attr;
}

/* A third of the groups have only software events, and those must not hold the module. */
static void open_group(void)
{
	int size = 1 + below(MAX_GROUP), first = below(SLOTS - size + 1), ours = 0;
	pid_t pid = one_in(4) ? -1 : one_in(4) ? 0 : puppets[below(PUPPETS)].pid;
	int cpu = pid < 0 || one_in(4) ? cpu_number(any_online_cpu()) : -1;
	bool inherit = pid >= 0 && one_in(2), mixed = loaded && !one_in(3);
	bool bm = mixed && pid >= 0 && !inherit && bm_present() && one_in(2);
	struct slot *group = &slots[first];

	for (int i = 0; i < size; i++) {
		bool hardware = mixed && ours < (bm ? 1 : MAX_OURS) && one_in(2);
		struct perf_event_attr attr = !hardware ? any_software_attr() :
					      bm ? bm_event_attr() : any_hardware_attr();

		attr.disabled = one_in(5);
		attr.inherit = inherit;
		attr.remove_on_exec = pid >= 0 && one_in(3);
		release(&group[i]);
		group[i] = (struct slot) {
			.fd = event_open_at(&attr, pid, cpu, i ? group->fd : -1),
			.pid = pid,
			.cpu = cpu,
			.ours = hardware,
		};
		ours += hardware;
	}
	for (int i = 0; i < size; i++)
		group[i].holds = ours;
}

/*
 * perf refuses this if the other event is no leader, or has lost its task. It should also refuse
 * one whose CPU has been unplugged; see open_in_group() in pmu/fuzz.c.
 */
static void join_a_group(void)
{
	struct perf_event_attr attr = any_software_attr();
	struct slot *slot = any_slot(), *leader = any_slot();

	release(slot);
	if (leader->fd < 0 || leader->unplugged)
		return;
	attr.disabled = 0;
	*slot = *leader;
	slot->fd = event_try(&attr, leader->pid, leader->cpu, leader->fd);
	slot->page = NULL;
	slot->ours = false;
}

static void close_an_event(void)
{
	close_descriptor(any_slot());
}

/* perf refuses to map an inherited event that has no CPU. */
static void toggle_a_mapping(void)
{
	struct slot *slot = any_slot();
	void *page;

	if (slot->page) {
		unmap(slot);
	} else if (slot->fd >= 0) {
		page = mmap(NULL, MAP_BYTES, PROT_READ, MAP_SHARED, slot->fd, 0);
		slot->page = page == MAP_FAILED ? NULL : page;
	}
}

static void use_an_event(void)
{
	struct slot *slot = any_slot();

	if (slot->fd < 0)
		return;
	event_ioctl(slot->fd, one_in(3) ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
	event_count(slot->fd);
}

static void direct_a_puppet(void)
{
	static const char orders[] = { PUPPET_RUN, PUPPET_FORK, PUPPET_BREED, PUPPET_EXEC };
	struct puppet *puppet = &puppets[below(PUPPETS)];

	sys(sched_setaffinity(puppet->pid, sizeof(cpu_set_t), cpu_mask(any_online_cpu())),
	    "sched_setaffinity");
	puppet_tell(puppet, orders[below(ARRAY_SIZE(orders))]);
}

/* It exits while an event is being closed, and its children while the next step is taken. */
static void replace(struct puppet *puppet)
{
	kill(puppet->pid, SIGKILL);
	close_an_event();
	child_kill(puppet->pid);
	puppet_forget(puppet);
	*puppet = puppet_start();
}

static void replace_a_puppet(void)
{
	replace(&puppets[below(PUPPETS)]);
}

static void toggle_cpu(int n)
{
	offline[n] = !offline[n];
	cpu_set_online(n, !offline[n]);
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
		slot->unplugged |= slot->pid < 0 && slot->cpu == cpu_number(n);
}

static void plug_a_cpu(void)
{
	toggle_cpu(1 + below(cpu_count() - 1));
}

/* No other event is pinned, so this group has its counters all the time. */
static void check_counts(void)
{
	struct work work = work_new(2, CHECK_PERIOD + below(CHECK_PERIOD));
	struct perf_event_attr attr;
	struct ring ring;
	int member;

	if (!loaded)
		return;
	attr = sampling_attr("branches", CHECK_PERIOD);
	attr.pinned = 1;
	ring_open(&ring, &attr);
	member = event_join(ring.fd, event_attr("instructions"));
	work_gate(&work, ring.fd);
	work_sleep(&work);
	if (!offline[1])
		work_migrate(&work);
	work_run(&work);
	must_count("the branch count", event_count(ring.fd), work_branches(&work, false));
	must_count("the instruction count", event_count(member), work_instructions(&work, false));
	must_sample(ring.fd, ring_drain(&ring), work_branches(&work, false), CHECK_PERIOD);
	close(member);
	ring_close(&ring);
	exact_runs++;
}

/* Some event that holds the module, or NULL; with @ours, only one of the module's own. */
static struct slot *any_holder(bool ours)
{
	int start = below(SLOTS);

	for (int i = 0; i < SLOTS; i++) {
		struct slot *slot = &slots[(start + i) % SLOTS];

		if (lives(slot) && (ours ? slot->ours : slot->holds))
			return slot;
	}
	return NULL;
}

static int count_holders(void)
{
	int count = 0;

	for (int i = 0; i < SLOTS; i++)
		count += lives(&slots[i]) && slots[i].holds;
	return count;
}

static void try_to_unload(void)
{
	if (!loaded)
		return;
	if (any_holder(false)) {
		must_refuse_unload();
		orphan_refusals += !any_holder(true);
		return;
	}
	unload_when_released();
	loaded = false;
	unloads++;
}

/* Makes the task of @slot call exec or exit, or takes its CPU away. */
static void strike_at(const struct slot *slot)
{
	for (int n = 1; n < cpu_count(); n++)
		if (slot->pid < 0 && slot->cpu == cpu_number(n))
			toggle_cpu(n);
	for (int i = 0; i < PUPPETS; i++) {
		if (puppets[i].pid != slot->pid)
			continue;
		if (one_in(2))
			puppet_tell(&puppets[i], PUPPET_EXEC);
		else
			replace(&puppets[i]);
	}
}

/* The module's own events go first, so that the others have time to meet some fate as orphans. */
static void work_towards_an_unload(void)
{
	static void (*const fates[])(void) = {
		direct_a_puppet, direct_a_puppet, replace_a_puppet, plug_a_cpu, join_a_group,
	};
	struct slot *slot;

	while ((slot = any_holder(true)))
		release(slot);
	while ((slot = any_holder(false))) {
		if (one_in(4))
			fates[below(ARRAY_SIZE(fates))]();
		else
			strike_at(slot);
		/* A wrong verdict on an orphan shows only if it is the last, and after a poll. */
		if (count_holders() == 1)
			usleep(below(2 * POLL_US));
		try_to_unload();
		release(slot);
	}
	try_to_unload();
}

static void load_again(void)
{
	if (!loaded)
		load();
	loaded = true;
}

static void take_a_step(void)
{
	static const struct {
		void (*action)(void);
		int weight;
	} steps[] = {
		{ open_group, 24 }, { join_a_group, 6 }, { close_an_event, 10 },
		{ toggle_a_mapping, 10 }, { use_an_event, 10 }, { direct_a_puppet, 12 },
		{ replace_a_puppet, 4 }, { plug_a_cpu, 2 }, { check_counts, 6 },
		{ try_to_unload, 4 }, { work_towards_an_unload, 2 }, { load_again, 10 },
	};
	int i = 0;

	/* The weights are in percent. */
	for (long ticket = below(100); ticket >= steps[i].weight; i++)
		ticket -= steps[i].weight;
	steps[i].action();
}

TEST(unload_is_refused_or_harmless)
{
	uint64_t seed = env_number("LAZYPMU_FUZZ_SEED", 1), steps;
	uint64_t end = now_ns() + env_number("LAZYPMU_FUZZ_SECONDS", 0) * 1000000000;

	REQUIRE_MODULE();
	REQUIRE_TWO_CPUS();
	refresh();
	note("LAZYPMU_FUZZ_SEED=%lu", seed);
	srand48(seed);
	for (int i = 0; i < SLOTS; i++)
		slots[i].fd = -1;
	for (int i = 0; i < PUPPETS; i++)
		puppets[i] = puppet_start();

	for (steps = 0; steps < MIN_STEPS || unloads < MIN_UNLOADS || now_ns() < end; steps++) {
		context("LAZYPMU_FUZZ_SEED=%lu, step %lu", seed, steps);
		take_a_step();
	}
	work_towards_an_unload();
	load_again();
	check_counts();
	note("%lu steps, %ld unloads, %ld refused for a software event alone, %ld exact runs",
	     steps, unloads, orphan_refusals, exact_runs);
	EXPECT_GT(orphan_refusals, 0);
}

PMU_TEST_MAIN
