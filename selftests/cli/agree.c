// SPDX-License-Identifier: GPL-2.0
/* lazypmu plan says that a group fits exactly when the driver accepts it. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "test.h"

#define GROUPS		1000
#define MAX_MEMBERS	14

enum verdict { FITS, CONFLICTS, REFUSED, NR_VERDICTS };

/* Fixed, free and restricted events, and those that need a shared register or a pair. */
static const char *const intel_events[] = {
	"hw-cycles", "hw-instructions", "hw-ref-cycles", "hw-branches", "hw-branch-misses",
	"hw-cache-misses", "event=0xc4,umask=0x2", "event=0xc0,cmask=1", "event=0xc0,umask=0x1",
	"event=0xd1,umask=0x1", "event=0x48,umask=0x1", "event=0x24,umask=0x3f",
	"event=0xb7,umask=0x1,config1=0x10001", "event=0xb7,umask=0x1,config1=0x10002",
	"event=0xbb,umask=0x1,config1=0x10004", "event=0xcd,umask=0x1,config1=4",
	"event=0xcd,umask=0x1,config1=8", "event=0xc6,umask=0x1,config1=0x11", NULL
};

static const char *const amd_events[] = {
	"hw-cycles", "hw-instructions", "hw-branches", "hw-branch-misses", "event=0x03,umask=0xff",
	"event=0x2e", "event=0x01", "event=0x8f", "event=0x43", NULL
};

struct group {
	char names[MAX_MEMBERS][LINE_BYTES];
	int size;
};

static bool refused(const char *name, struct perf_event_attr *attr)
{
	must(!lazypmu_parse(name, attr), "cannot parse %s", name);
	attr->disabled = 1;
	return event_error(attr);
}

/* An event that this CPU refuses is usually drawn again, so that most groups reach the scheduler. */
static void draw_listed(char *name)
{
	const char *const *events = hw.amd ? amd_events : intel_events;
	struct perf_event_attr attr;
	int kinds = 0;

	while (events[kinds])
		kinds++;
	do
		snprintf(name, LINE_BYTES, "lazypmu/%s/u", events[random() % kinds]);
	while (refused(name, &attr) && random() % 16);
}

static void draw_group(struct group *group)
{
	group->size = 1 + random() % MIN(hw.general + hw.fixed + 1, MAX_MEMBERS);
	for (int i = 0; i < group->size; i++) {
		/* Now and then any code at all, which the driver may refuse outright. */
		if (random() % 16)
			draw_listed(group->names[i]);
		else
			snprintf(group->names[i], LINE_BYTES, "lazypmu/config=%#lx/u",
				 random() & (random() % 8 ? 0xffff : 0xffffff));
	}
}

static enum verdict ask_driver(const struct group *group)
{
	struct perf_event_attr attrs[MAX_MEMBERS];
	int fds[MAX_MEMBERS], n;

	for (n = 0; n < group->size; n++) {
		if (refused(group->names[n], &attrs[n]))
			return REFUSED;
	}
	for (n = 0; n < group->size; n++) {
		fds[n] = event_try(&attrs[n], 0, -1, n ? fds[0] : -1);
		must(fds[n] >= 0 || fds[n] == -EINVAL, "open: %s", strerror(-fds[n]));
		if (fds[n] < 0)
			break;
	}
	events_close(fds, n);
	return n == group->size ? FITS : CONFLICTS;
}

/* The exit statuses of lazypmu plan have the values of enum verdict. */
static enum verdict ask_plan(struct group *group)
{
	char *argv[MAX_MEMBERS + 3] = { "lazypmu", "plan" };
	posix_spawn_file_actions_t quiet;
	int status;
	pid_t pid;

	for (int i = 0; i < group->size; i++)
		argv[2 + i] = group->names[i];
	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
	must(!posix_spawnp(&pid, argv[0], &quiet, NULL, argv, environ), "lazypmu is not on PATH");
	posix_spawn_file_actions_destroy(&quiet);
	sys(waitpid(pid, &status, 0), "waitpid");
	must(WIFEXITED(status), "lazypmu plan died of signal %d", WTERMSIG(status));
	return WEXITSTATUS(status);
}

FIXTURE(random_groups) {};
FIXTURE_SETUP(random_groups) {}
FIXTURE_TEARDOWN(random_groups) {}

TEST_F_TIMEOUT(random_groups, plan_agrees_with_the_driver, 1800)
{
	int groups = env_number("LAZYPMU_GROUPS", GROUPS), seen[NR_VERDICTS] = {};
	unsigned int seed = env_number("LAZYPMU_SEED", 1);

	REQUIRE_LAZYPMU("has a scheduler of its own");
	REQUIRE(!hw.p4 && !hw.hybrid, "the events here are for other CPUs");
	note("LAZYPMU_SEED=%u", seed);
	srandom(seed);
	/* While this event is open, lazypmu need not take over the counters anew for each group. */
	counter_open("branches");

	for (int n = 0; n < groups; n++) {
		enum verdict driver, plan;
		struct group group;

		draw_group(&group);
		driver = ask_driver(&group);
		plan = ask_plan(&group);
		for (int i = 0; plan != driver && i < group.size; i++)
			note("%s", group.names[i]);
		ASSERT_EQ(driver, plan);
		seen[driver]++;
	}
	note("%d groups fit, %d conflict, %d hold a refused event", seen[FITS], seen[CONFLICTS],
	     seen[REFUSED]);
	EXPECT_GE(seen[FITS], groups / 10);
	EXPECT_GE(seen[CONFLICTS], groups / 10);
}

PMU_TEST_MAIN
