// SPDX-License-Identifier: GPL-2.0
/*
 * One random sequence of calls goes to the built-in driver's PMU with the module in drop-in mode,
 * and again without it. Every result must be the same. The events count user mode and run only
 * inside a workload, and never outnumber the counters, so nothing depends on timing.
 * Set LAZYPMU_FUZZ_SEED.
 */
#include "dropin.h"

#define STEPS		600
#define MAX_SLOTS	4
#define MAX_RESULTS	(STEPS * (2 + 4 * MAX_SLOTS))

struct slot {
	struct ring ring;
	bool open, sampling;
};

struct transcript {
	uint64_t seed;
	int length;
	struct result {
		int step;
		const char *what;
		int64_t value;
	} results[MAX_RESULTS];
};

static struct transcript *transcript;
static struct slot slots[MAX_SLOTS];
static int step;

static long below(long limit)
{
	return lrand48() % limit;
}

static bool one_in(long n)
{
	return !below(n);
}

static int64_t record(const char *what, int64_t value)
{
	transcript->results[transcript->length++] = (struct result) { step, what, value };
	return value;
}

static uint64_t any_period(void)
{
	return 20000 + below(50000);
}

/* Most of these are refused, and the errno must be the same. */
static void spoil(struct perf_event_attr *attr)
{
	switch (below(6)) {
	case 0:
		attr->precise_ip = 1 + below(3);
		break;
	case 1:
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
		break;
	case 2:
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = PERF_COUNT_HW_MAX + below(3);
		break;
	case 3:
		attr->type = PERF_TYPE_HW_CACHE;
		attr->config = PERF_COUNT_HW_CACHE_L1I | PERF_COUNT_HW_CACHE_OP_WRITE << 8;
		break;
	case 4:
		attr->config |= 1ULL << (48 + below(16));
		break;
	default:
		attr->exclude_guest = 1;
	}
}

static struct perf_event_attr any_attr(void)
{
	bool branches = one_in(2);
	struct perf_event_attr attr = event_attr(branches ? "branches" : "instructions");

	if (one_in(3))
		attr = generic_attr(PERF_TYPE_HARDWARE, branches ? PERF_COUNT_HW_BRANCH_INSTRUCTIONS :
								   PERF_COUNT_HW_INSTRUCTIONS);
	/* Only a branch event interrupts exactly where it overflows. */
	if (branches && one_in(2)) {
		attr.sample_period = any_period();
		attr.sample_type = PERF_SAMPLE_IP | one_in(2) * PERF_SAMPLE_PERIOD;
	}
	attr.inherit = !attr.sample_period && one_in(3);
	attr.pinned = one_in(6);
	attr.config2 = one_in(12);
	if (one_in(5))
		spoil(&attr);
	return attr;
}

static void close_slot(struct slot *slot)
{
	if (slot->open && slot->sampling)
		ring_close(&slot->ring);
	else if (slot->open)
		close(slot->ring.fd);
	slot->open = false;
}

static void reopen(struct slot *slot)
{
	struct perf_event_attr attr = any_attr();
	struct slot *leader = &slots[below(MAX_SLOTS)];
	bool member = one_in(3);
	int fd;

	close_slot(slot);
	fd = event_try(&attr, 0, -1, member && leader->open ? leader->ring.fd : -1);
	if (record("open", MIN(fd, 0)))
		return;
	*slot = (struct slot) { .ring.fd = fd, .open = true, .sampling = attr.sample_period };
	if (slot->sampling) {
		ring_map(&slot->ring, fd, &attr);
		record("cap_user_rdpmc", slot->ring.page->cap_user_rdpmc);
		record("pmc_width", slot->ring.page->pmc_width);
	}
}

static void control(struct slot *slot)
{
	uint64_t period = one_in(8) ? 0 : any_period();
	bool reset = one_in(2);

	if (!slot->open)
		return;
	record("ioctl", ioctl(slot->ring.fd, reset ? PERF_EVENT_IOC_RESET : PERF_EVENT_IOC_PERIOD,
			      reset ? 0 : (long)&period) ? errno : 0);
}

static void record_samples(struct ring *ring)
{
	uint64_t samples = 0, digest = 0;
	struct sample sample;

	for (; ring_next(ring, &sample); samples++)
		digest = 31 * digest + sample.ip + sample.period;
	record("samples", samples);
	record("their addresses and periods", digest);
}

static void run_a_workload(void)
{
	struct work work = work_new(1 + below(3), 1 + below(30000));

	if (one_in(2))
		work_sleep(&work);
	else
		work_call(&work, SYS_getpid, 0, 0, 0);
	if (one_in(3))
		work_migrate(&work);
	if (one_in(6))
		work_fork(&work);
	work_run(&work);

	for (struct slot *slot = slots; slot < slots + MAX_SLOTS; slot++) {
		struct lazypmu_value value;

		if (!slot->open)
			continue;
		value = event_value(slot->ring.fd);
		record("count", value.count);
		record("it ran all the time", value.running == value.enabled);
		if (slot->sampling)
			record_samples(&slot->ring);
	}
}

static void play(void *arg)
{
	struct perf_event_attr loner = software_attr(PERF_COUNT_SW_DUMMY);

	/*
	 * If a child has inherited every event, perf may swap its events with its parent's at a
	 * switch. Whether ours then exit with the child, and so refuse new members, is up to timing.
	 */
	event_open(&loner);
	transcript = arg;
	srand48(transcript->seed);
	for (step = 0; step < STEPS; step++) {
		struct slot *slot = &slots[below(MAX_SLOTS)];
		long choice = below(10);

		if (choice < 3)
			reopen(slot);
		else if (choice < 5)
			control(slot);
		else if (choice < 9)
			run_a_workload();
		else
			usleep(10000);
	}
}

TEST(results_are_the_same_without_the_module)
{
	struct transcript *with = shared_alloc(sizeof(*with)), *without = shared_alloc(sizeof(*with));
	long changes;

	REQUIRE_DROPIN();
	with->seed = env_number("LAZYPMU_FUZZ_SEED", 1);
	without->seed = with->seed;
	retake_after("1");
	changes = hands_of(cpu_number(0)).changes;
	child_wait(child_start(play, with));
	changes = hands_of(cpu_number(0)).changes - changes;
	dropin_unload();
	child_wait(child_start(play, without));
	dropin_load("");

	note("LAZYPMU_FUZZ_SEED=%lu: %d results, %ld changes of hands", with->seed, with->length,
	     changes);
	for (int i = 0; i < with->length; i++) {
		const struct result *result = &with->results[i];

		must(result->value == without->results[i].value,
		     "step %d: %s: %ld, but %ld without the module", result->step, result->what,
		     result->value, without->results[i].value);
	}
	EXPECT_EQ(without->length, with->length);
	EXPECT_GE(changes, 4);
}

PMU_TEST_MAIN
