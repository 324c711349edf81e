// SPDX-License-Identifier: GPL-2.0
/* include/lazypmu.h, and the example that uses it, built as C and as C++. */
#include <libgen.h>

#include "test.h"

/* What the code round a spin() may add to a count. */
#define OVERHEAD	2000

/* Returns one of a few buffers, so that a group's names can be made in one expression. */
static const char *name_of(const char *items)
{
	static char names[4][LINE_BYTES];
	static unsigned int next;
	char *name = names[next++ % ARRAY_SIZE(names)];

	snprintf(name, LINE_BYTES, "%s/%s/u", pmu.name, items);
	return name;
}

static struct lazypmu_counter open_named(const char *name)
{
	struct lazypmu_counter counter;
	int err = lazypmu_open(&counter, name);

	must(!err, "cannot open %s: %s", name, strerror(-err));
	return counter;
}

static struct lazypmu_value value_of(const struct lazypmu_counter *counter)
{
	struct lazypmu_value value;

	must(!lazypmu_read(counter, &value), "cannot read a counter");
	return value;
}

static void must_count_a_spin(const struct lazypmu_counter *counter)
{
	struct lazypmu_value before = value_of(counter), after;

	spin(100000);
	after = value_of(counter);
	must(in_range("the count", lazypmu_since(&after, &before).count, 100000, 100000 + OVERHEAD),
	     "a spin was miscounted");
}

static int open_files(void)
{
	int fd = dup(STDERR_FILENO);

	close(fd);
	return fd;
}

TEST(parses_names_terms_and_modes)
{
	struct perf_event_attr attr;

	EXPECT_EQ(0, lazypmu_parse(name_of("config=0x1234,config1=7"), &attr));
	EXPECT_EQ(pmu.type, attr.type);
	EXPECT_EQ(0x1234, attr.config);
	EXPECT_EQ(7, attr.config1);
	EXPECT_TRUE(attr.exclude_kernel && !attr.exclude_user);

	EXPECT_EQ(0, lazypmu_parse("cs:k", &attr));
	EXPECT_EQ(PERF_TYPE_SOFTWARE, attr.type);
	EXPECT_EQ(PERF_COUNT_SW_CONTEXT_SWITCHES, attr.config);
	EXPECT_TRUE(!attr.exclude_kernel && attr.exclude_user);

	EXPECT_EQ(0, lazypmu_parse("instructions", &attr));
	EXPECT_EQ(PERF_TYPE_HARDWARE, attr.type);
	EXPECT_EQ(PERF_COUNT_HW_INSTRUCTIONS, attr.config & PERF_HW_EVENT_MASK);
	EXPECT_EQ(file_number(LAZYPMU_DEVICES "/lazypmu/type", 0), attr.config >> 32);
	EXPECT_TRUE(!attr.exclude_kernel && !attr.exclude_user);

	if (pmu_has("events/hw-itlb-load-misses"))
		EXPECT_EQ(0, lazypmu_parse(name_of("iTLB-load-misses"), &attr));

	if (hw.p4)
		return;
	EXPECT_EQ(0, lazypmu_parse(name_of("event=0xc4,umask=2,inv,cmask=3,umask=1"), &attr));
	EXPECT_EQ(0x038001c4, attr.config);
	/* On AMD the event's upper bits lie apart from the rest. */
	EXPECT_EQ(hw.amd ? 0 : -ERANGE, lazypmu_parse(name_of("event=0x1c0"), &attr));
	EXPECT_TRUE(!hw.amd || attr.config == 0x1000000c0);
}

static struct perf_event_attr parsed(const char *name)
{
	struct perf_event_attr attr;
	int err = lazypmu_parse(name, &attr);

	must(!err, "cannot parse %s: %s", name, strerror(-err));
	return attr;
}

static bool same_event(const char *name, const char *other)
{
	struct perf_event_attr a = parsed(name), b = parsed(other);

	return !memcmp(&a, &b, sizeof(a));
}

TEST(ignores_terms_that_leave_the_count_alone)
{
	EXPECT_TRUE(same_event(name_of("config=0x2c4,name=x"), name_of("config=0x2c4")));
	EXPECT_TRUE(same_event(name_of("name='a=b,c/d',config=5"), name_of("config=5")));
	EXPECT_TRUE(same_event(name_of("branches,period=1000,percore=1"), name_of("branches")));
	EXPECT_TRUE(same_event("instructions/period=1000/u", "instructions:u"));
	EXPECT_TRUE(same_event("task-clock/name=a/", "task-clock"));
}

TEST(parses_raw_codes)
{
	struct perf_event_attr attr = parsed("r1c4:u");

	EXPECT_EQ(file_number(LAZYPMU_DEVICES "/lazypmu/type", PERF_TYPE_RAW), attr.type);
	EXPECT_EQ(0x1c4, attr.config);
	EXPECT_TRUE(attr.exclude_kernel && !attr.exclude_user);
	EXPECT_TRUE(same_event("r0x1C4", "r1c4"));
	EXPECT_TRUE(same_event(name_of("r1c4"), name_of("config=0x1c4")));
}

TEST(parses_cache_events_and_other_generic_names)
{
	uint64_t owner = parsed("cycles").config & ~(uint64_t)PERF_HW_EVENT_MASK;
	struct perf_event_attr attr = parsed("L1-dcache-load-misses:u");

	EXPECT_EQ(PERF_TYPE_HW_CACHE, attr.type);
	EXPECT_EQ(owner | 0x10000, attr.config);
	EXPECT_EQ(owner | 0x00102, parsed("LLC-stores").config);
	EXPECT_EQ(owner | 0x10203, parsed("dTLB-prefetch-misses").config);
	EXPECT_TRUE(same_event("l1d-miss", "L1-dcache-load-misses"));
	EXPECT_TRUE(same_event("hw-itlb-loads", "iTLB-loads"));
	EXPECT_EQ(PERF_TYPE_HARDWARE, parsed("branch-misses").type);
	EXPECT_EQ(owner | PERF_COUNT_HW_BUS_CYCLES, parsed("bus-cycles").config);
	EXPECT_EQ(PERF_COUNT_SW_PAGE_FAULTS_MAJ, parsed("major-faults").config);
}

TEST(parses_perfs_modifiers)
{
	struct perf_event_attr attr = parsed("cycles:HIDepp");

	EXPECT_TRUE(attr.exclude_guest && attr.exclude_idle && attr.pinned && attr.exclusive);
	EXPECT_TRUE(!attr.exclude_host && !attr.exclude_user && !attr.exclude_kernel);
	EXPECT_EQ(2, (int)attr.precise_ip);
	EXPECT_EQ(1, (int)parsed("cycles:G").exclude_host);
	EXPECT_TRUE(same_event("software/config=1/:u", "software/config=1/uS"));
}

TEST(counts_a_tracepoint)
{
	struct lazypmu_counter counter;

	REQUIRE(!access(LAZYPMU_TRACEPOINTS "/syscalls", X_OK), "needs root and tracefs");
	counter = open_named("syscalls:sys_enter_getppid");
	for (int i = 0; i < 3; i++)
		getppid();
	EXPECT_EQ(3, value_of(&counter).count);
	EXPECT_EQ(-ENOENT, lazypmu_open(&counter, "syscalls:no_such_call"));
}

TEST(names_what_is_wrong_with_a_name)
{
	char huge[2 * LAZYPMU_NAME_MAX] = "";
	struct perf_event_attr attr;

	memset(huge, 'x', sizeof(huge) - 1);
	EXPECT_EQ(-ENAMETOOLONG, lazypmu_parse(huge, &attr));
	EXPECT_EQ(-ENODEV, lazypmu_parse("no-such-pmu/cycles/", &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse("", &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse("no-such-event", &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse(name_of("no-such-event"), &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse(name_of("task-clock"), &attr));
	EXPECT_EQ(-ERANGE, lazypmu_parse(name_of("config=0x10000000000000000"), &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse(name_of("config="), &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse(name_of("config=-1"), &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse(name_of("config=12z"), &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse(name_of(""), &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse("software/config=1", &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse("cycles:z", &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse("cycles:pppp", &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse(name_of("branches,name="), &attr));
	EXPECT_EQ(-EINVAL, lazypmu_parse(name_of("branches,name='open"), &attr));
	EXPECT_EQ(-ERANGE, lazypmu_parse("r10000000000000000", &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse("r1g4", &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse("LLC-loads-", &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse("load-misses", &attr));
	EXPECT_EQ(-ENOENT, lazypmu_parse("no-such-event:u", &attr));
}

TEST(reads_with_no_system_call)
{
	struct lazypmu_counter counter;

	REQUIRE_RDPMC();
	counter = open_named(name_of("branches"));
	/* The mapping keeps the event alive, and a read(2) would now fail. */
	close(counter.fd);
	must_count_a_spin(&counter);
}

TEST(falls_back_to_read)
{
	struct lazypmu_counter counter;

	REQUIRE_ROOT();
	setting_set(pmu_file("rdpmc"), "0");
	counter = open_named(name_of("branches"));
	must_count_a_spin(&counter);
	close(counter.fd);
	EXPECT_EQ(-EBADF, lazypmu_read(&counter, &(struct lazypmu_value) {}));
}

/* Their own CPU's counter holds something else, and a child does not even have the page. */
static void read_from_elsewhere(void *counter)
{
	spin(5000000);
	must(in_range("the count", value_of(counter).count, 1000000, 2000000), "it is not ours");
}

TEST(other_threads_and_children_can_read_it)
{
	struct lazypmu_counter counter = open_named(name_of("branches"));
	struct pingpong pp;

	spin(1000000);
	pingpong_start_thread(&pp, read_from_elsewhere, &counter);
	pingpong_rounds(&pp, 1);
	pingpong_stop(&pp);
	child_wait(child_start(read_from_elsewhere, &counter));
}

TEST(group_with_a_software_member)
{
	const char *names[3] = { name_of("branches"), name_of("instructions"), "task-clock:u" };
	struct lazypmu_counter group[ARRAY_SIZE(names)];
	int files = open_files();
	uint64_t branches;

	ASSERT_EQ(0, lazypmu_open_group(group, names, ARRAY_SIZE(names)));
	spin(1000000);
	event_disable(group[0].fd);
	branches = value_of(&group[0]).count;
	EXPECT_RANGE(1000000, 1000000 + OVERHEAD, branches);
	EXPECT_RANGE(SPIN_LENGTH * 1000000, SPIN_LENGTH * (branches + OVERHEAD),
		     value_of(&group[1]).count);
	EXPECT_GT(value_of(&group[2]).count, 0);

	lazypmu_close(group, ARRAY_SIZE(group));
	lazypmu_close(group, ARRAY_SIZE(group));
	EXPECT_EQ(files, open_files());
}

TEST(failed_group_leaves_nothing_open)
{
	struct lazypmu_counter group[MAX_COUNTERS];
	const char *names[MAX_COUNTERS] = { name_of("branches") };
	int files = open_files();

	for (int i = 1; i <= pmu.fit; i++)
		names[i] = names[0];
	EXPECT_EQ(-EINVAL, lazypmu_open_group(group, names, pmu.fit + 1));
	EXPECT_EQ(-EINVAL, lazypmu_open_group(group, names, 0));
	names[1] = "no-such-event";
	EXPECT_EQ(-ENOENT, lazypmu_open_group(group, names, 2));
	EXPECT_EQ(files, open_files());
	if (rdpmc_by_mapping())
		EXPECT_FALSE(rdpmc_allowed());
}

TEST(scales)
{
	EXPECT_EQ(300, lazypmu_scaled(&(struct lazypmu_value) { 100, 3000, 1000 }));
	EXPECT_EQ(0, lazypmu_scaled(&(struct lazypmu_value) { 0, 3000, 0 }));
	EXPECT_EQ(1ULL << 62,
		  lazypmu_scaled(&(struct lazypmu_value) { 1ULL << 61, 1ULL << 41, 1ULL << 40 }));
	EXPECT_EQ(UINT64_MAX, lazypmu_scaled(&(struct lazypmu_value) { 1ULL << 63, 4, 1 }));
}

TEST(times_of_a_multiplexed_counter_are_current)
{
	struct lazypmu_counter counters[MAX_COUNTERS];
	struct lazypmu_value before, value, after;

	for (int i = 0; i <= hw.general; i++)
		counters[i] = open_named(name_of("branches"));
	while (event_value(counters[0].fd).running == event_value(counters[0].fd).enabled ||
	       event_count(counters[hw.general].fd) == 0)
		spin(100000);
	for (int i = 0; i <= hw.general; i++) {
		before = event_value(counters[i].fd);
		value = value_of(&counters[i]);
		after = event_value(counters[i].fd);
		EXPECT_RANGE(before.count, after.count, value.count);
		if (before.running == before.enabled)
			continue;
		/* The page's clock is converted from the TSC, and so rounded. */
		EXPECT_RANGE(before.enabled - 1000, after.enabled + 1000, value.enabled);
		EXPECT_RANGE(0, after.running + 1000, value.running);
	}
}

/* A clock that is read first and last shows the true skew, which the stated one must cover. */
TEST(snapshot_bounds_its_skew)
{
	struct lazypmu_counter counters[] = {
		open_named("task-clock:u"), open_named(name_of("branches")),
	};
	struct lazypmu_value values[3];
	struct lazypmu_counter list[] = { counters[0], counters[1], counters[0] };
	uint64_t skew, start;

	spin(100000);
	start = now_ns();
	ASSERT_EQ(0, lazypmu_snapshot(list, values, 3, UINT64_MAX, &skew));
	EXPECT_RANGE(1, now_ns() - start, skew);
	EXPECT_RANGE(0, skew, values[2].count - values[0].count);
	EXPECT_RANGE(100000, 100000 + 10 * OVERHEAD, values[1].count);

	values[1].count = 0;
	EXPECT_EQ(-ETIME, lazypmu_snapshot(list, values, 3, 0, &skew));
	EXPECT_GT(values[1].count, 100000);
}

static void check_example(struct __test_metadata *_metadata, const char *program)
{
	char self[PATH_MAX] = "", command[PATH_MAX + 2 * LINE_BYTES], line[LINE_BYTES];
	FILE *output;
	int lines = 0;

	sys(readlink("/proc/self/exe", self, sizeof(self) - 1), "readlink");
	snprintf(command, sizeof(command), "'%s/%s' %s %s", dirname(self), program,
		 name_of("instructions"), name_of("branches"));
	output = popen(command, "r");
	ASSERT_NE(NULL, output);
	while (fgets(line, sizeof(line), output))
		lines += strstr(line, pmu.name) && strtoull(line, NULL, 10) > 10000;
	EXPECT_EQ(0, pclose(output));
	EXPECT_EQ(2, lines);
}

TEST(example_in_c)
{
	check_example(_metadata, "example_c.bin");
}

TEST(example_in_cxx)
{
	check_example(_metadata, "example_cxx.bin");
}

PMU_TEST_MAIN
