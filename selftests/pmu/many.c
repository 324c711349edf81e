// SPDX-License-Identifier: GPL-2.0
/* 10,000 open events cost memory in proportion, and no more register accesses than 10 do. */
#include <sys/resource.h>

#include "test.h"

#define MANY			10000
#define FEW			10
/* perf's own structure and the file take about half of this. */
#define MAX_BYTES_PER_EVENT	4096

static int fds[MANY];

static void require_many_files(struct __test_metadata *_metadata)
{
	struct rlimit limit = { 2 * MANY, 2 * MANY };

	REQUIRE_ROOT();
	sys(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

static long slab_bytes(void)
{
	FILE *info = fopen("/proc/meminfo", "r");
	char line[LINE_BYTES];
	long kib = -1;

	while (info && kib < 0 && fgets(line, sizeof(line), info))
		if (!strncmp(line, "SUnreclaim:", 11))
			kib = strtol(line + 11, NULL, 10);
	must(kib >= 0, "cannot find SUnreclaim in /proc/meminfo");
	fclose(info);
	return kib * 1024;
}

static void become_cat(void *arg)
{
	struct pingpong *pp = arg;
	char byte;

	sys(read(pp->ping[0], &byte, 1), "read");
	dup2(pp->ping[0], STDIN_FILENO);
	dup2(pp->pong[1], STDOUT_FILENO);
	sys(execlp("cat", "cat", NULL), "exec cat");
}

/*
 * Any flexible event may count nothing, as a rotation can come before the first user
 * instruction. But every counter was in use for as long as the first event, which is pinned.
 */
static void check_counts(int n)
{
	uint64_t whole = event_count(fds[0]), sum = 0;

	for (int i = 0; i < n; i++)
		sum += event_count(fds[i]);
	must(whole, "the pinned one of %d events never counted", n);
	must(count_is("the sum of the counts", sum, MIN(n, pmu.fit) * whole),
	     "%d events did not keep every counter in use", n);
}

struct cost {
	long bytes, accesses;
};

/* Enabling them one by one would take quadratic time in perf's core; an exec does it at once. */
static struct cost measure(int n)
{
	struct perf_event_attr attr = event_attr("branches");
	struct cost cost = { .accesses = LONG_MAX };
	struct pingpong pp;
	pid_t pid;

	pingpong_open(&pp);
	pid = child_start(become_cat, &pp);
	attr.enable_on_exec = 1;
	cost.bytes = slab_bytes();
	for (int i = 0; i < n; i++) {
		attr.pinned = !i;
		fds[i] = event_open_at(&attr, pid, -1, -1);
	}
	cost.bytes = slab_bytes() - cost.bytes;
	sys(write(pp.ping[1], "", 1), "write");
	pingpong_rounds(&pp, 2);

	for (int i = 0; i < 5 && emu_present(); i++) {
		struct emu_totals before = emu_read_totals(), after;

		pingpong_rounds(&pp, 1);
		after = emu_read_totals();
		cost.accesses = MIN(cost.accesses, after.writes - before.writes + after.rdmsrs -
						   before.rdmsrs + after.rdpmcs - before.rdpmcs);
	}
	child_kill(pid);
	check_counts(n);
	events_close(fds, n);
	return cost;
}

TEST(ten_thousand_events)
{
	struct cost few, many;

	require_many_files(_metadata);
	pmu_bind();
	/* A rotation visits every event, which takes an emulated CPU longer than the interval. */
	setting_set(pmu_file("perf_event_mux_interval_ms"), "10000");
	few = measure(FEW);
	many = measure(MANY);
	note("%ld bytes an event", many.bytes / MANY);
	if (!kernel_checks_itself())
		EXPECT_RANGE(0, MAX_BYTES_PER_EVENT, MAX(many.bytes, 0) / MANY);
	if (emu_present())
		EXPECT_RANGE(1, few.accesses, many.accesses);
}

PMU_TEST_MAIN
