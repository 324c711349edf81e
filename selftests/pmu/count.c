// SPDX-License-Identifier: GPL-2.0
/* Counts are exact, whatever the task does between start and stop, under every policy. */
#include <fcntl.h>
#include <sys/personality.h>

#include "test.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define SUBTREE_CONTROL	CGROUP_ROOT "/cgroup.subtree_control"
#define EXEC_SPINS	"LAZYPMU_TEST_EXEC_SPINS"

static void count_under_each_policy(const struct work *work, bool inherit)
{
	for_each_policy(policy)
		work_check(work, inherit);
}

TEST(plain_loop)
{
	struct work work = work_spin(1000000);

	count_under_each_policy(&work, false);
}

TEST(across_sleeps)
{
	struct work work = work_new(20, 1000);

	work_sleep(&work);
	count_under_each_policy(&work, false);
}

static void spin_a_while(void *unused)
{
	spin(5000);
}

TEST(across_switches_to_a_task_without_events)
{
	struct work work = work_new(50, 1000);
	struct pingpong pp;

	pingpong_start(&pp, spin_a_while, NULL);
	pingpong_script(&pp, &work, false);
	count_under_each_policy(&work, false);
	pingpong_stop(&pp);
}

static void count_in_child(void *work)
{
	work_check(work, false);
}

/* The child counts the same events as its parent, on the @cpu-th CPU. */
static void count_on_both_sides(int cpu)
{
	struct work ours = work_new(50, 1000), theirs = work_new(50, 777);
	struct pingpong pp;

	pingpong_open(&pp);
	pingpong_script(&pp, &ours, false);
	pingpong_script(&pp, &theirs, true);
	for_each_policy(policy) {
		pid_t pid;

		cpu_move(cpu);
		pid = child_start(count_in_child, &theirs);
		cpu_move(0);
		work_check(&ours, false);
		child_wait(pid);
	}
}

TEST(across_switches_to_a_task_with_the_same_events)
{
	count_on_both_sides(0);
}

/* With SMT, these are siblings, which may share registers. */
TEST(on_two_cpus_at_once)
{
	REQUIRE_TWO_CPUS();
	count_on_both_sides(1);
}

TEST(across_switches_to_a_task_that_takes_every_counter)
{
	for_each_policy(policy) {
		struct rival rival = rival_new("instructions", 5000);
		struct work work = work_new(50, 1000);
		struct pingpong pp;

		rival_start(&rival, &pp);
		pingpong_script(&pp, &work, false);
		work_check(&work, false);
		pingpong_stop(&pp);
	}
}

TEST(across_preemption)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CONTEXT_SWITCHES);
	pid_t hog = child_start(spin_forever, NULL);

	REQUIRE_ROOT();
	for_each_policy(policy) {
		int switches = event_open(&attr);

		for (long spins = 500000; event_count(switches) < 3; spins *= 2) {
			struct work work = work_spin(spins);

			work_check(&work, false);
		}
		close(switches);
	}
	child_kill(hog);
}

TEST(across_migrations)
{
	struct work work = work_new(10, 1000);

	REQUIRE_TWO_CPUS();
	work_migrate(&work);
	count_under_each_policy(&work, false);
}

TEST(children_count_only_if_inherited)
{
	struct work work = work_new(3, 10000);

	work_fork(&work);
	count_under_each_policy(&work, false);
	count_under_each_policy(&work, true);
}

/* perf's core swaps the contexts of such tasks, and tells the driver nothing. */
TEST(inherited_by_children_that_run_side_by_side)
{
	struct work work = work_new(2, 300000);

	work_call(&work, SYS_fork, 0, 0, 0);
	work_call(&work, SYS_fork, 0, 0, 0);
	work_call(&work, SYS_sched_yield, 0, 0, 0);
	work_migrate(&work);
	work_fork(&work);
	work_call(&work, SYS_wait4, -1, 0, 0);
	work_call(&work, SYS_wait4, -1, 0, 0);
	count_under_each_policy(&work, true);
}

TEST(bound_to_one_cpu)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_new(10, 1000);

	REQUIRE_TWO_CPUS();
	work_migrate(&work);
	for_each_policy(policy) {
		int fds[] = {
			event_open_at(&attr, 0, cpu_number(0), -1),
			event_open_at(&attr, 0, cpu_number(1), -1),
		};

		work_run(&work);
		EXPECT_COUNT(work_branches(&work, false), event_count(fds[0]) + event_count(fds[1]));
		EXPECT_RANGE(10 * work.spins, 11 * work.spins, event_count(fds[1]));
		events_close(fds, ARRAY_SIZE(fds));
	}
}

/* Other tasks may run too, so the exact count is the least of several. */
TEST(cpu_wide)
{
	struct perf_event_attr attr = event_attr("branches");
	struct work work = work_new(1, 10000);

	REQUIRE_ROOT();
	work_fork(&work);
	for_each_policy(policy) {
		int fd = event_open_at(&attr, -1, cpu_number(0), -1);
		uint64_t least = UINT64_MAX;

		for (int i = 0; i < 5; i++) {
			event_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
			work_run(&work);
			least = MIN(least, event_count(fd));
		}
		EXPECT_COUNT(work_branches(&work, true), least);
		close(fd);
	}
}

static void join_cgroup(const char *dir)
{
	char path[2 * LINE_BYTES];

	snprintf(path, sizeof(path), "%s/cgroup.procs", dir);
	must(!file_write(path, "0"), "cannot write to %s", path);
}

/* New cgroups lack the perf_event controller until the root's set has been changed once. */
static void wake_cgroups(void)
{
	char enabled[LINE_BYTES];

	if (!file_read(SUBTREE_CONTROL, enabled) || *enabled)
		return;
	file_write(SUBTREE_CONTROL, "+pids");
	file_write(SUBTREE_CONTROL, "-pids");
}

struct cgroup_run {
	char dir[LINE_BYTES];
	struct work work;
};

static void count_in_cgroup(void *arg)
{
	struct perf_event_attr attr = event_attr("branches");
	struct cgroup_run *run = arg;
	int dir = sys(open(run->dir, O_RDONLY), "open the cgroup");

	join_cgroup(run->dir);
	for_each_policy(policy) {
		int fd = sys(syscall(SYS_perf_event_open, &attr, dir, cpu_number(0), -1,
				     PERF_FLAG_PID_CGROUP), "open a cgroup event");

		work_run(&run->work);
		must_count("the cgroup's count", event_count(fd), work_branches(&run->work, true));
		close(fd);
	}
}

TEST(cgroup_leaves_out_its_neighbour)
{
	struct cgroup_run run = { CGROUP_ROOT "/lazypmu-test-XXXXXX", work_new(3, 1000) };
	struct pingpong pp;
	int status;

	REQUIRE_ROOT();
	REQUIRE(!access(CGROUP_ROOT "/cgroup.controllers", F_OK), "needs cgroup2 on " CGROUP_ROOT);
	wake_cgroups();
	pingpong_start(&pp, spin_a_while, NULL);
	pingpong_script(&pp, &run.work, false);
	work_fork(&run.work);
	ASSERT_NE(NULL, mkdtemp(run.dir));
	waitpid(child_start(count_in_cgroup, &run), &status, 0);
	EXPECT_EQ(0, rmdir(run.dir));
	EXPECT_EQ(0, status);
	pingpong_stop(&pp);
}

/* Runs before main(), so that the new program does the same in every run but for its spins. */
static void __attribute__((constructor)) spin_after_exec(void)
{
	if (!getenv(EXEC_SPINS))
		return;
	spin(env_number(EXEC_SPINS, 0));
	_exit(EXIT_SUCCESS);
}

struct exec_run {
	long before, after;
	int go[2];
};

static void exec_self(void *arg)
{
	struct exec_run *run = arg;
	char text[LINE_BYTES];

	snprintf(text, sizeof(text), "%ld", run->after);
	setenv(EXEC_SPINS, text, 1);
	/* With random addresses, the dynamic linker's string functions take different paths. */
	personality(ADDR_NO_RANDOMIZE);
	sys(read(run->go[0], text, 1), "read");
	spin(run->before);
	sys(execl("/proc/self/exe", "count", NULL), "exec");
}

static uint64_t count_from_exec(long before, long after)
{
	struct perf_event_attr attr = event_attr("branches");
	struct exec_run run = { before, after };
	uint64_t count;
	pid_t pid;
	int fd;

	sys(pipe(run.go), "pipe");
	pid = child_start(exec_self, &run);
	attr.enable_on_exec = 1;
	fd = event_open_at(&attr, pid, -1, -1);
	sys(write(run.go[1], "", 1), "write");
	child_wait(pid);
	count = event_count(fd);
	close(fd);
	return count;
}

TEST(enable_on_exec)
{
	uint64_t base = count_from_exec(1, 100000);

	EXPECT_GT(base, 100000);
	for_each_policy(policy)
		EXPECT_COUNT(base + 200000, count_from_exec(500000, 300000));
}

static int open_branches(bool user, bool kernel)
{
	struct perf_event_attr attr = event_attr("branches");

	attr.exclude_user = !user;
	attr.exclude_kernel = !kernel;
	return event_open(&attr);
}

TEST(user_and_kernel_filters)
{
	struct work work = work_new(10, 3000000);

	REQUIRE_ROOT();
	work_call(&work, SYS_getppid, 0, 0, 0);
	for_each_policy(policy) {
		uint64_t user = work_branches(&work, false), counts[2][2];

		for (int i = 0; i < 4; i++) {
			int fd = open_branches(i / 2, i % 2);

			work_run(&work);
			counts[i / 2][i % 2] = event_count(fd);
			close(fd);
		}
		EXPECT_EQ(0, counts[false][false]);
		EXPECT_COUNT(user, counts[true][false]);
		EXPECT_RANGE(work.rounds, user / 2, counts[false][true]);
		EXPECT_RANGE(user + work.rounds, user + user / 2, counts[true][true]);
	}
}

static void make_system_calls(void *count)
{
	for (long i = *(long *)count; i; i--)
		getppid();
}

/* The least of several, which leaves out timer ticks. */
static uint64_t least_round_trip(struct pingpong *pp, int fd)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 10; i++) {
		uint64_t before = event_count(fd);

		pingpong_rounds(pp, 1);
		least = MIN(least, event_count(fd) - before);
	}
	return least;
}

TEST(sleeper_gets_none_of_a_neighbours_system_calls)
{
	long *calls = shared_alloc(sizeof(*calls));
	struct pingpong pp;

	REQUIRE_ROOT();
	/* The fair class may preempt either task, which doubles the switches of a round trip. */
	set_realtime(true);
	pingpong_start(&pp, make_system_calls, calls);
	for_each_policy(policy) {
		int fd = open_branches(false, true);
		uint64_t quiet;

		event_enable(fd);
		*calls = 0;
		quiet = least_round_trip(&pp, fd);
		/* Each call takes many branches, so a leak would be many times the quiet count. */
		*calls = quiet;
		EXPECT_RANGE(1, 2 * quiet, least_round_trip(&pp, fd));
		close(fd);
	}
	pingpong_stop(&pp);
}

TEST(read_of_a_running_event_is_current)
{
	for_each_policy(policy) {
		int fd = counter_start("branches");
		struct lazypmu_value before, after;
		struct work work = work_spin(54321);

		work_watch(&work, fd, &before, &after, sizeof(before));
		work_run(&work);
		EXPECT_COUNT(work_branches(&work, false), after.count - before.count);
		EXPECT_GT(after.running, before.running);
		close(fd);
	}
}

static void publish_turns(void *turns)
{
	cpu_move(1);
	for (;;) {
		spin(1000);
		__atomic_add_fetch((uint64_t *)turns, 1000, __ATOMIC_SEQ_CST);
	}
}

TEST(read_from_another_cpu_is_current)
{
	struct perf_event_attr attr = event_attr("branches");
	uint64_t *turns = shared_alloc(sizeof(*turns));
	pid_t pid = child_start(publish_turns, turns);

	REQUIRE_TWO_CPUS();
	attr.disabled = 0;
	for_each_policy(policy) {
		int fd = event_open_at(&attr, pid, -1, -1);
		uint64_t start = __atomic_load_n(turns, __ATOMIC_SEQ_CST) + 1000, seen;

		for (int i = 1; i <= 5; i++) {
			while ((seen = __atomic_load_n(turns, __ATOMIC_SEQ_CST)) < start + i * 50000)
				usleep(500);
			EXPECT_GE(event_count(fd), seen - start);
		}
		close(fd);
	}
	child_kill(pid);
}

TEST(disabled_event_stands_still_and_resumes)
{
	struct work work = work_spin(10000);

	for_each_policy(policy) {
		int fd = counter_open("branches");

		spin(10000);
		EXPECT_EQ(0, event_count(fd));
		for (int runs = 1; runs <= 3; runs++) {
			work_run(&work);
			spin(10000);
			EXPECT_COUNT(runs * work_branches(&work, false), event_count(fd));
		}
		close(fd);
	}
}

TEST(reset_of_a_running_event)
{
	for_each_policy(policy) {
		int fd = counter_start("branches");
		struct work work = work_spin(10000);

		spin(50000);
		work.begin = (struct call) { SYS_ioctl, { fd, PERF_EVENT_IOC_RESET } };
		work_run(&work);
		EXPECT_COUNT(work_branches(&work, false), event_count(fd));
		close(fd);
	}
}

PMU_TEST_MAIN
