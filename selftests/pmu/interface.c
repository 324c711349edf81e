// SPDX-License-Identifier: GPL-2.0
/* lazypmu's own files: sysfs, the switch policy, debugfs and the tracepoints. */
#include <glob.h>
#include <libgen.h>

#include "test.h"

#define STATUS		"/sys/kernel/debug/lazypmu/status"
#define TRACEPOINTS	"/sys/kernel/tracing/events/lazypmu"
#define DEAR_NS		200000

#define REQUIRE_MODULE()	REQUIRE_LAZYPMU("has no such file")

static bool file_is(const char *path, const char *expected)
{
	char line[LINE_BYTES] = "";

	if (file_read(path, line) && !strcmp(line, expected))
		return true;
	complain("%s holds '%s', not '%s'", path, line, expected);
	return false;
}

TEST(caps_agree_with_cpuid)
{
	char line[LINE_BYTES] = "";

	REQUIRE_MODULE();
	EXPECT_TRUE(file_read(pmu_file("caps/pmu_name"), line) && *line);
	EXPECT_TRUE(file_is(pmu_file("caps/mode"), pmu.sole ? "sole" : "shared"));
	EXPECT_EQ(hw.width, file_number(pmu_file("caps/counter_width"), -1));
	EXPECT_EQ(hw.global_control, file_number(pmu_file("caps/global_control"), -1));
	EXPECT_EQ(hw.force_abort, pmu_has("allow_tsx_force_abort"));
	/* Core types differ, and siblings divide a Pentium 4's counters. */
	EXPECT_RANGE(hw.hybrid || hw.p4 ? pmu.fit : hw.general, hw.general,
		     file_number(pmu_file("caps/counters"), -1));
	/* The fourth one counts slots. */
	EXPECT_RANGE(MIN(hw.fixed, 3), hw.fixed, file_number(pmu_file("caps/fixed_counters"), -1));
}

/* Either would change how perf treats every event on the machine. */
TEST(neither_cpus_nor_cpumask)
{
	REQUIRE_MODULE();
	EXPECT_FALSE(pmu_has("cpus"));
	EXPECT_FALSE(pmu_has("cpumask"));
}

TEST(formats_are_the_builtin_drivers)
{
	glob_t found;
	int shared = 0;

	REQUIRE_SHARED();
	ASSERT_EQ(0, glob(pmu_file("format/*"), 0, NULL, &found));
	for (int i = 0; i < found.gl_pathc; i++) {
		char name[LINE_BYTES], theirs[LINE_BYTES];

		snprintf(name, sizeof(name), "format/%s", basename(found.gl_pathv[i]));
		if (!file_read(pmu_builtin_file(name), theirs))
			continue;
		EXPECT_TRUE(file_is(found.gl_pathv[i], theirs));
		shared++;
	}
	EXPECT_GE(shared, hw.p4 ? 2 : 5);
}

TEST(every_listed_event_counts)
{
	struct work work = work_new(10, 1000);
	glob_t found;

	REQUIRE_MODULE();
	EXPECT_TRUE(pmu_has("events/hw-cycles") && pmu_has("events/hw-instructions") &&
		    pmu_has("events/hw-branches") && pmu_has("events/hw-branch-misses"));
	ASSERT_EQ(0, glob(pmu_file("events/*"), 0, NULL, &found));
	pmu_bind();
	counters_hold();
	work_sleep(&work);
	for (int i = 0; i < found.gl_pathc; i++) {
		int fd = counter_open(basename(found.gl_pathv[i]));
		/* A real CPU may never miss some of its caches here. The emulator never stalls. */
		bool may_be_zero = !emu_present() || strstr(found.gl_pathv[i], "stalled");

		work_gate(&work, fd);
		work_run(&work);
		event_enable(fd);
		walk_far();
		EXPECT_TRUE(event_count(fd) || (may_be_zero && event_value(fd).running))
			TH_LOG("%s", found.gl_pathv[i]);
		close(fd);
	}
}

TEST(policy_changes_only_while_no_event_is_open)
{
	int fd;

	REQUIRE_MODULE();
	REQUIRE_ROOT();
	for_each_policy(policy) {
		char asked[LINE_BYTES];

		ASSERT_TRUE(file_read(POLICY_PARAMETER, asked));
		fd = counter_open("branches");
		EXPECT_EQ(-EBUSY, file_write(POLICY_PARAMETER, policy ? "lazy" : "gate"));
		EXPECT_TRUE(file_is(pmu_file("switch_policy"), asked));
		close(fd);
		EXPECT_EQ(-EINVAL, file_write(POLICY_PARAMETER, "idle"));
		EXPECT_TRUE(file_is(POLICY_PARAMETER, asked));
	}
}

static bool auto_picks(const char *policy, uint32_t read_ns, uint32_t write_ns)
{
	uint32_t costs[EMU_NR_ACCESS_KINDS];
	char line[LINE_BYTES] = "";
	unsigned long read, write;
	bool right;
	int fd;

	setting_set(POLICY_PARAMETER, "auto");
	for (int kind = 0; kind < EMU_NR_ACCESS_KINDS; kind++)
		costs[kind] = emu_set_cost(kind, kind == EMU_WRMSR ? write_ns : read_ns);
	fd = counter_open("branches");
	for (int kind = 0; kind < EMU_NR_ACCESS_KINDS; kind++)
		emu_set_cost(kind, costs[kind]);

	file_read(pmu_file("access_cost"), line);
	right = file_is(pmu_file("switch_policy"), policy) &&
		sscanf(line, "read %lu write %lu", &read, &write) == 2 &&
		(read > write) == (read_ns > write_ns);
	close(fd);
	return right;
}

TEST(auto_picks_the_cheaper_policy)
{
	REQUIRE_MODULE();
	REQUIRE_ROOT();
	REQUIRE_EMULATOR();
	EXPECT_TRUE(auto_picks("gate", DEAR_NS, 0));
	EXPECT_TRUE(auto_picks("lazy", 0, DEAR_NS));
}

/* Copies the line of the status file that describes the event with @id. */
static bool find_in_status(uint64_t id, char *line, int size)
{
	FILE *status = fopen(STATUS, "r");
	char key[LINE_BYTES];
	bool found = false;

	must(status, STATUS ": %m");
	snprintf(key, sizeof(key), " id=%lu ", id);
	while (!found && fgets(line, size, status))
		found = strstr(line, key);
	fclose(status);
	return found;
}

static long field(const char *line, const char *name)
{
	const char *start = strstr(line, name);

	must(start, "no%s in %s", name, line);
	return strtol(start + strlen(name), NULL, 0);
}

TEST(status_shows_the_placement)
{
	struct perf_event_attr attr = event_attr("branches");
	struct perf_event_mmap_page *page;
	char line[2 * LINE_BYTES];
	uint64_t id;
	int fd;

	REQUIRE_MODULE();
	REQUIRE_ROOT();
	REQUIRE_RDPMC();
	REQUIRE(!access("/sys/kernel/debug/sched", F_OK), "needs debugfs on /sys/kernel/debug");
	attr.pinned = 1;
	attr.disabled = 0;
	counter_start("branch-misses");
	fd = event_open(&attr);
	page = event_map(fd);
	event_ioctl(fd, PERF_EVENT_IOC_ID, (long)&id);
	ASSERT_TRUE(find_in_status(id, line, sizeof(line)));
	EXPECT_EQ(cpu_number(0), field(line, "cpu="));
	EXPECT_EQ(page_counter(page), field(line, " pmd="));
	EXPECT_EQ(attr.config, field(line, " config="));
	EXPECT_EQ(1, field(line, " pinned="));
	EXPECT_EQ(getpid(), field(line, " pid="));
	event_unmap(page);
	close(fd);
	EXPECT_FALSE(find_in_status(id, line, sizeof(line)));
}

/* Counts the tracepoint's hits on this CPU. */
static int trace(struct __test_metadata *_metadata, const char *name)
{
	struct perf_event_attr attr = software_attr(0);
	char path[LINE_BYTES];

	REQUIRE_MODULE();
	REQUIRE_ROOT();
	REQUIRE(!access("/sys/kernel/tracing/events", F_OK), "needs tracefs on /sys/kernel/tracing");
	snprintf(path, sizeof(path), TRACEPOINTS "/lazypmu_%s/id", name);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = file_number(path, -1);
	attr.disabled = 0;
	return event_open_at(&attr, -1, cpu_number(0), -1);
}

TEST(trace_assign_and_refuse)
{
	int assign = trace(_metadata, "assign"), refuse = trace(_metadata, "refuse");
	struct perf_event_attr attr = event_attr("branches");

	counter_open("branches");
	EXPECT_EQ(0, event_count(assign));
	counter_start("branches");
	EXPECT_GT(event_count(assign), 0);
	EXPECT_EQ(0, event_count(refuse));
	attr.precise_ip = 1;
	EXPECT_NE(0, event_error(&attr));
	EXPECT_EQ(1, event_count(refuse));
}

/* On icelake 0x01d1 needs one of the first four counters, which CPU-wide events are running on. */
TEST(trace_move)
{
	struct perf_event_attr attr = event_attr("branches");
	int move = trace(_metadata, "move"), fds[MAX_COUNTERS];
	uint64_t moves;

	REQUIRE_PROFILE("icelake");
	REQUIRE_RDPMC();
	attr.disabled = 0;
	for (int i = 0; i < pmu.fit; i++)
		fds[i] = event_open_at(&attr, -1, cpu_number(0), -1);
	for (int i = 0; i < pmu.fit; i++) {
		struct perf_event_mmap_page *page = event_map(fds[i]);

		if (page_counter(page) >= 4)
			event_disable(fds[i]);
	}
	moves = event_count(move);
	counter_start("config=0x01d1");
	EXPECT_EQ(1, event_count(move) - moves);
}

/* The emulator sees every write, so none can have gone round the tracepoint. */
TEST(trace_write_and_scrub)
{
	int write = trace(_metadata, "write"), scrub = trace(_metadata, "scrub");
	struct rival rival = rival_new("branch-misses", 1000);
	uint64_t traced, seen;
	struct pingpong pp;

	REQUIRE_EMULATOR();
	REQUIRE_RDPMC();
	policy_select(0);
	rival_start(&rival, &pp);
	event_map(counter_open("branches"));
	event_ioctl(write, PERF_EVENT_IOC_RESET, 0);
	event_ioctl(scrub, PERF_EVENT_IOC_RESET, 0);
	seen = emu_read_totals().writes;
	pingpong_rounds(&pp, 5);
	seen = (uint32_t)(emu_read_totals().writes - seen);
	traced = event_count(write);
	EXPECT_GT(seen, 0);
	EXPECT_EQ(seen, traced);
	EXPECT_GE(event_count(scrub), 5);
	pingpong_stop(&pp);
}

TEST(trace_throttle)
{
	struct perf_event_attr attr = sampling_attr("branches", 50);
	int throttle = trace(_metadata, "throttle"), fd = event_open(&attr);

	event_enable(fd);
	/* With no buffer, only the throttle makes it lose samples. */
	while (!event_lost(fd))
		spin(10000);
	event_disable(fd);
	EXPECT_GT(event_count(throttle), 0);
	/* It fires again when the throttle ends. */
	while (event_count(throttle) % 2)
		usleep(10000);
}

PMU_TEST_MAIN
