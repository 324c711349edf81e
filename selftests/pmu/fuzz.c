// SPDX-License-Identifier: GPL-2.0
/*
 * Random attributes, ioctls, mappings, forks and hotplug on every CPU, while a sentinel's
 * counts stay exact. Set LAZYPMU_FUZZ_SEED, LAZYPMU_FUZZ_SECONDS and LAZYPMU_FUZZ_HOTPLUG;
 * the seed fixes each worker's choices, not how the workers interleave.
 */
#include <semaphore.h>
#include <sys/prctl.h>

#include "test.h"

#define SLOTS		12
#define MAX_FILES	(SLOTS + 32)
#define MAP_BYTES	(2 * PAGE_BYTES)
#define MIN_STEPS	500
#define ANY_THREAD	_BITULL(21)

struct slot {
	int fd;
	struct perf_event_mmap_page *page;
	bool own, monotonic, cpu_wide;
	uint64_t last, unplugs;
};

static struct run {
	bool stop;
	pid_t sentinel;
	uint64_t steps[MAX_CPUS], opened, unplugged;
	/* Held to unplug a CPU, and to join a CPU-wide group. */
	sem_t plug;
} *run;

/* Each worker is a process, with its own copy of these. */
static struct slot slots[SLOTS];
static unsigned short random_state[3];
static uint64_t seed;

static long below(long limit)
{
	return nrand48(random_state) % limit;
}

static bool one_in(long n)
{
	return !below(n);
}

static void seed_worker(long worker)
{
	srand48(seed * (MAX_CPUS + 1) + worker);
	for (int i = 0; i < ARRAY_SIZE(random_state); i++)
		random_state[i] = lrand48();
}

/* The built-in driver does not survive a period that its own handler exceeds. */
static uint64_t random_period(void)
{
	return (1ULL << below(one_in(4) ? 64 : 22)) + below(1000) + (pmu.builtin ? 200000 : 0);
}

static struct perf_event_attr random_event(void)
{
	static const char *const names[] = { "branches", "instructions", "cycles", "branch-misses" };
	static const uint64_t constrained[] = { 0x01b7, 0x01cd, 0x01c0, 0x01d1, 0x003, 0x02e };
	struct perf_event_attr attr;

	switch (below(8)) {
	case 0:
		return software_attr(below(PERF_COUNT_SW_CPU_MIGRATIONS) + 1);
	case 1:
		return generic_attr(PERF_TYPE_HARDWARE, below(PERF_COUNT_HW_MAX + 1));
	case 2:
		return generic_attr(PERF_TYPE_HW_CACHE, below(8) | below(4) << 8 | below(3) << 16);
	case 3:
		/* The slots, or one of their metrics. */
		if (hw.version >= 5 && one_in(2))
			return raw_attr(one_in(2) ? 0x0400 : 0x8000 | below(4) << 8);
		attr = raw_attr(constrained[below(ARRAY_SIZE(constrained))]);
		attr.config1 = one_in(2) ? 1ULL << below(one_in(8) ? 64 : 3) : 0;
		return attr;
	}
	attr = event_attr(names[below(ARRAY_SIZE(names))]);
	while (one_in(6))
		attr.config ^= 1ULL << below(64);
	/* The built-in driver passes this on even where the CPU no longer has it. */
	if (pmu.builtin && hw.version >= 5)
		attr.config &= ~ANY_THREAD;
	return attr;
}

static struct perf_event_attr random_attr(void)
{
	struct perf_event_attr attr = random_event();

	attr.disabled = one_in(3);
	attr.inherit = one_in(4);
	attr.inherit_stat = attr.inherit && one_in(2);
	attr.exclusive = one_in(20);
	attr.exclude_user = one_in(8);
	attr.exclude_kernel = geteuid() || one_in(2);
	attr.exclude_host = one_in(20);
	attr.exclude_guest = one_in(4);
	attr.precise_ip = one_in(8) * below(4);
	attr.read_format = below(PERF_FORMAT_LOST * 2);
	if (attr.type == PERF_TYPE_SOFTWARE || one_in(2))
		return attr;

	attr.freq = one_in(4);
	attr.sample_period = attr.freq ? 1 + below(1000) : random_period();
	attr.sample_type = below(PERF_SAMPLE_BRANCH_STACK) | one_in(8) * PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = one_in(3) ? PERF_SAMPLE_BRANCH_CALL_STACK : 1 << below(12);
	attr.wakeup_events = below(3);
	return attr;
}

static void toggle_mapping(struct slot *slot)
{
	if (slot->page)
		munmap(slot->page, MAP_BYTES);
	slot->page = slot->page ? MAP_FAILED :
		mmap(NULL, MAP_BYTES, PROT_READ | one_in(2) * PROT_WRITE, MAP_SHARED, slot->fd, 0);
	if (slot->page == MAP_FAILED)
		slot->page = NULL;
}

/*
 * Unplugging a CPU takes its events out of their groups. perf still lets a new event join one
 * of them, and then keeps a pointer to that leader after its close. That happens to software
 * events too, with no driver involved, so such a group is not joined.
 */
static int open_in_group(struct perf_event_attr *attr, pid_t pid, int cpu, struct slot *leader)
{
	int fd;

	if (!leader || !leader->cpu_wide)
		return event_try(attr, pid, cpu, leader ? leader->fd : -1);
	sys(sem_wait(&run->plug), "sem_wait");
	fd = event_try(attr, pid, cpu, leader->unplugs == run->unplugged ? leader->fd : -1);
	sem_post(&run->plug);
	return fd;
}

/* Only a worker's own events are ever pinned, so nothing outranks the sentinel's. */
static void reopen(struct slot *slot)
{
	struct perf_event_attr attr = random_attr();
	pid_t pid = one_in(6) ? -1 : one_in(6) ? run->sentinel : 0;
	int cpu = pid < 0 || one_in(5) ? cpu_number(below(MAX_CPUS)) : -1;
	struct slot *leader = one_in(3) ? &slots[below(SLOTS)] : NULL;
	uint64_t unplugs = __atomic_load_n(&run->unplugged, __ATOMIC_ACQUIRE);
	int fd;

	attr.pinned = !pid && (!leader || leader->fd < 0) && one_in(5);
	if (slot->page)
		toggle_mapping(slot);
	close(slot->fd);
	fd = open_in_group(&attr, pid, cpu, leader);
	must(fd < MAX_FILES, "the worker has leaked descriptors");
	*slot = (struct slot) {
		.fd = MAX(fd, -1),
		.own = !pid,
		.cpu_wide = pid < 0,
		.unplugs = unplugs,
		.monotonic = !attr.inherit && !(attr.read_format & PERF_FORMAT_GROUP),
	};
	__atomic_add_fetch(&run->opened, slot->fd >= 0, __ATOMIC_RELAXED);
}

static void control(struct slot *slot)
{
	unsigned long flags = one_in(2) * PERF_IOC_FLAG_GROUP;
	uint64_t period = random_period();

	switch (below(7)) {
	case 0:
		ioctl(slot->fd, PERF_EVENT_IOC_DISABLE, flags);
		break;
	case 1:
		ioctl(slot->fd, PERF_EVENT_IOC_RESET, flags);
		for (int i = 0; i < SLOTS; i++)
			slots[i].last = 0;
		break;
	case 2:
		ioctl(slot->fd, PERF_EVENT_IOC_REFRESH, below(4));
		break;
	case 3:
		ioctl(slot->fd, PERF_EVENT_IOC_PERIOD, &period);
		break;
	case 4:
		ioctl(slot->fd, PERF_EVENT_IOC_SET_OUTPUT, slots[below(SLOTS)].fd);
		break;
	default:
		ioctl(slot->fd, PERF_EVENT_IOC_ENABLE, flags);
	}
}

static void inspect(struct slot *slot)
{
	uint64_t words[4 * SLOTS + 3];

	if (read(slot->fd, words, sizeof(words)) > 0 && slot->monotonic) {
		must(words[0] >= slot->last, "a count went from %lu to %lu", slot->last, words[0]);
		slot->last = words[0];
	}
	if (slot->page && slot->own) {
		struct lazypmu_value value;

		lazypmu_read_page(slot->page, &value);
	}
}

static void live_briefly(void *unused)
{
	spin(1 + below(20000));
	sched_yield();
}

/* A CPU may be offline, so a move may fail. */
static void disturb(void)
{
	switch (below(8)) {
	case 0:
		child_wait(child_start(live_briefly, NULL));
		break;
	case 1:
		sched_setaffinity(one_in(3) * run->sentinel, sizeof(cpu_set_t),
				  cpu_mask(below(MAX_CPUS)));
		break;
	case 2:
		prctl(one_in(3) ? PR_TASK_PERF_EVENTS_DISABLE : PR_TASK_PERF_EVENTS_ENABLE);
		break;
	case 3:
		usleep(below(300));
		break;
	default:
		live_briefly(NULL);
	}
}

static bool stopped(void)
{
	return __atomic_load_n(&run->stop, __ATOMIC_RELAXED);
}

static void work_at_random(void *arg)
{
	static void (*const actions[])(struct slot *) = {
		reopen, reopen, control, control, inspect, inspect, toggle_mapping,
	};
	long worker = (long)arg;

	seed_worker(worker);
	sched_setaffinity(0, sizeof(cpu_set_t), cpu_mask(worker));
	for (int i = 0; i < SLOTS; i++)
		slots[i].fd = -1;
	for (; !stopped() || run->steps[worker] < MIN_STEPS; run->steps[worker]++) {
		if (one_in(4))
			disturb();
		else
			actions[below(ARRAY_SIZE(actions))](&slots[below(SLOTS)]);
	}
}

static const char *online_file(int n)
{
	static char path[LINE_BYTES];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu_number(n));
	return path;
}

static void unplug_at_random(void *unused)
{
	seed_worker(MAX_CPUS);
	do {
		const char *path = online_file(1 + below(cpu_count() - 1));

		usleep(below(400000));
		sys(sem_wait(&run->plug), "sem_wait");
		must(!file_write(path, "0"), "cannot write %s", path);
		run->unplugged++;
		sem_post(&run->plug);
		usleep(below(50000));
		must(!file_write(path, "1"), "cannot write %s", path);
	} while (!stopped());
}

static uint64_t stand_guard(int leader, int member, uint64_t seconds)
{
	uint64_t end = now_ns() + seconds * 1000000000, runs = 0;
	struct work work = work_new(5, 20000);

	work_gate(&work, leader);
	work_sleep(&work);
	work_call(&work, SYS_sched_yield, 0, 0, 0);
	do {
		alarm(TEST_TIMEOUT_DEFAULT);
		work_run(&work);
		runs++;
		must_count("the sentinel's branch count", event_count(leader),
			   runs * work_branches(&work, false));
		must_count("the sentinel's instruction count", event_count(member),
			   runs * work_instructions(&work, false));
	} while (now_ns() < end);
	return runs;
}

/* The sentinel's own alarm catches a hang; the harness must allow any duration. */
#define FUZZ_TIMEOUT	1000000

FIXTURE(fuzz) {};

FIXTURE_SETUP(fuzz)
{
	seed = env_number("LAZYPMU_FUZZ_SEED", 1);
	context("LAZYPMU_FUZZ_SEED=%lu", seed);
	run = shared_alloc(sizeof(*run));
	run->sentinel = getpid();
	sys(sem_init(&run->plug, true, 1), "sem_init");
}

FIXTURE_TEARDOWN(fuzz)
{
}

TEST_F_TIMEOUT(fuzz, sentinel_stays_exact, FUZZ_TIMEOUT)
{
	bool hotplug = env_number("LAZYPMU_FUZZ_HOTPLUG", emu_present() && !geteuid());
	struct perf_event_attr attr = event_attr("branches");
	uint64_t runs, steps = 0;
	pid_t pids[MAX_CPUS + 1];
	int leader, member, n;

	note("LAZYPMU_FUZZ_SEED=%lu", seed);
	attr.pinned = 1;
	leader = event_open(&attr);
	member = event_join(leader, event_attr("instructions"));
	for (n = 0; n < cpu_count(); n++)
		pids[n] = child_start(work_at_random, (void *)(long)n);
	if (hotplug && cpu_count() > 1) {
		for (int cpu = 1; cpu < cpu_count(); cpu++)
			setting_set(online_file(cpu), "1");
		pids[n++] = child_start(unplug_at_random, NULL);
	}

	runs = stand_guard(leader, member, env_number("LAZYPMU_FUZZ_SECONDS", 2));
	__atomic_store_n(&run->stop, true, __ATOMIC_RELAXED);
	while (n--)
		child_wait(pids[n]);
	for (int i = 0; i < cpu_count(); i++)
		steps += run->steps[i];
	note("%lu steps, %lu events, %lu CPUs unplugged, %lu exact runs", steps, run->opened,
	     run->unplugged, runs);
	EXPECT_GT(run->opened, 0);
}

PMU_TEST_MAIN
