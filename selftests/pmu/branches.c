// SPDX-License-Identifier: GPL-2.0
/* Branch stacks and call stacks hold the known branches of known programs, and no others. */
#include <fcntl.h>
#include <sys/stat.h>

#include "test.h"

#define PERIOD		1009
#define SAMPLES		40
#define TURNS		(SAMPLES * PERIOD / TRAIL_BRANCHES + 10)
#define ROUNDS		20
#define COMPARED	8
#define CGROUP		"/sys/fs/cgroup/lazypmu-branches"
/* The module attaches to the scheduler a moment after the first CPU-wide event is opened. */
#define ATTACH_US	200000

#define BRANCH(name)	PERF_SAMPLE_BRANCH_##name
#define REQUIRE_CALL_STACK()	REQUIRE(emulates_lbr() && !hw.amd, "needs Intel's emulated LBR")

static int depth(void)
{
	return hw.amd ? EMU_AMD_LBR_DEPTH : 32;
}

static struct perf_event_attr stack_attr(uint64_t kinds)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);

	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = kinds | BRANCH(USER);
	return attr;
}

static void record_trail(struct ring *ring, const struct perf_event_attr *attr)
{
	ring_open(ring, attr);
	event_enable(ring->fd);
	trail(TURNS);
	event_disable(ring->fd);
}

static int step_of(const struct perf_branch_entry *entry)
{
	for (int step = 0; step < TRAIL_BRANCHES; step++)
		if (entry->from == trail_steps[step].from && entry->to == trail_steps[step].to)
			return step;
	must(false, "the trail has no branch from %#llx to %#llx", entry->from, entry->to);
	return 0;
}

/* Each stack must go back through the steps in the mask @steps, and leave none out. */
static void must_retrace(uint64_t kinds, unsigned int steps)
{
	struct perf_event_attr attr = stack_attr(kinds | BRANCH(TYPE_SAVE));
	static const int types[] = { PERF_BR_CALL, PERF_BR_RET, PERF_BR_IND, PERF_BR_COND };
	int samples = 0, full = 0;
	struct sample sample;
	struct ring ring;

	context("branch_sample_type %#lx", kinds);
	record_trail(&ring, &attr);
	for (; ring_next(&ring, &sample); samples++) {
		int step = sample.nr_branches ? step_of(sample.branches) : 0;

		for (int i = 0; i < sample.nr_branches; i++) {
			must(step_of(&sample.branches[i]) == step && steps >> step & 1,
			     "entry %d is step %d", i, step_of(&sample.branches[i]));
			must(sample.branches[i].type == types[step], "step %d has type %d", step,
			     sample.branches[i].type);
			do
				step = (step + TRAIL_BRANCHES - 1) % TRAIL_BRANCHES;
			while (!(steps >> step & 1));
		}
		/* A return from an interrupt takes a record, and is then left out. */
		full += sample.nr_branches >= depth() - 1;
	}
	must_sample(ring.fd, samples, event_count(ring.fd), PERIOD);
	must(in_range("the full stacks", full, SAMPLES * 3 / 4, samples), "too few");
	ring_close(&ring);
}

TEST(stacks_hold_the_last_branches)
{
	REQUIRE_LBR();
	for_each_policy(policy)
		must_retrace(BRANCH(ANY), _BITUL(TRAIL_BRANCHES) - 1);
}

TEST(filters_pick_their_branches)
{
	REQUIRE_LBR();
	must_retrace(BRANCH(ANY_CALL), _BITUL(TRAIL_CALL));
	must_retrace(BRANCH(ANY_RETURN), _BITUL(TRAIL_RETURN));
	must_retrace(BRANCH(IND_JUMP), _BITUL(TRAIL_JUMP));
	must_retrace(BRANCH(COND) | BRANCH(CALL), _BITUL(TRAIL_LOOP) | _BITUL(TRAIL_CALL));
}

static void collect(const struct pmu *driver, struct perf_branch_entry stacks[][COMPARED])
{
	struct perf_event_attr attr = stack_attr(BRANCH(ANY) | BRANCH(TYPE_SAVE));
	struct sample sample;
	struct ring ring;

	attr.type = event_attr_on(driver, "branches").type;
	attr.config = event_attr_on(driver, "branches").config;
	record_trail(&ring, &attr);
	for (int n = 0; n < SAMPLES; n++) {
		must(ring_next(&ring, &sample), "%s lacks sample %d", driver->name, n);
		memcpy(stacks[n], sample.branches,
		       MIN(sample.nr_branches, COMPARED) * sizeof(*sample.branches));
		/* This includes any interrupt since the branch before. */
		for (int i = 0; i < COMPARED; i++)
			stacks[n][i].cycles = !!stacks[n][i].cycles;
	}
	ring_close(&ring);
}

TEST(stacks_equal_those_of_the_builtin_driver)
{
	static struct perf_branch_entry ours[SAMPLES][COMPARED], theirs[SAMPLES][COMPARED];
	struct pmu builtin;
	int equal = 0;

	REQUIRE_LBR();
	REQUIRE_SHARED();
	builtin = pmu_builtin();
	collect(&pmu, ours);
	collect(&builtin, theirs);
	for (int n = 0; n < SAMPLES; n++)
		equal += ours[n][COMPARED - 1].from && !memcmp(ours[n], theirs[n], sizeof(ours[n]));
	/* A switch just before a sample empties the stack. */
	EXPECT_RANGE(SAMPLES - 2, SAMPLES, equal);
}

/* With @attr it has its own event, so the records are on while it runs. */
static void rival_jumps(void *attr)
{
	static __thread int fd;

	if (attr && !fd) {
		fd = event_open(attr);
		event_enable(fd);
	}
	other_trail(100);
}

/* This task makes too few jumps to push the rival's out of the records. */
static void must_see_only_own_jumps(struct ring *ring, struct pingpong *pp)
{
	struct sample sample;
	int own = 0;

	event_enable(ring->fd);
	for (int round = 0; round < ROUNDS; round++) {
		pingpong_rounds(pp, 1);
		trail(1);
		spin(PERIOD);
	}
	event_disable(ring->fd);
	while (ring_next(ring, &sample)) {
		for (int i = 0; sample.tid == gettid() && i < sample.nr_branches; i++) {
			must(!IS_IN(other_trail, sample.branches[i].from), "a branch of the rival");
			own += IS_IN(trail, sample.branches[i].from);
		}
	}
	must(own >= ROUNDS / 2, "only %d of the task's own jumps", own);
	pingpong_stop(pp);
	ring_close(ring);
}

TEST(no_branch_of_another_process)
{
	struct perf_event_attr attr = stack_attr(BRANCH(IND_JUMP));
	struct pingpong pp;
	struct ring ring;

	REQUIRE_LBR();
	for_each_policy(policy) {
		pingpong_start(&pp, rival_jumps, &attr);
		ring_open(&ring, &attr);
		must_see_only_own_jumps(&ring, &pp);
	}
}

/* perf would like to leave the events running, and swap the two contexts. */
TEST(no_branch_of_a_thread_that_has_inherited_the_event)
{
	struct perf_event_attr attr = stack_attr(BRANCH(IND_JUMP));
	struct pingpong pp;
	struct ring ring;

	REQUIRE_LBR();
	attr.inherit = 1;
	ring_map(&ring, event_open_at(&attr, 0, cpu_number(0), -1), &attr);
	pingpong_start_thread(&pp, rival_jumps, NULL);
	must_see_only_own_jumps(&ring, &pp);
}

TEST(no_branch_of_another_task_for_a_whole_cpu)
{
	struct perf_event_attr attr = stack_attr(BRANCH(IND_JUMP));
	struct pingpong pp;
	struct ring ring;

	REQUIRE_LBR();
	pingpong_start(&pp, rival_jumps, NULL);
	ring_map(&ring, event_open_at(&attr, -1, cpu_number(0), -1), &attr);
	usleep(ATTACH_US);
	must_see_only_own_jumps(&ring, &pp);
}

/* Each sample is the first of its task's turn. */
TEST(cgroup_gets_its_branches_and_no_others)
{
	struct perf_event_attr attr = stack_attr(BRANCH(IND_JUMP));
	struct pingpong pp;
	struct ring ring;

	REQUIRE_LBR();
	pingpong_start(&pp, rival_jumps, NULL);
	mkdir(CGROUP, 0700);
	ASSERT_EQ(0, file_write(CGROUP "/cgroup.procs", "0"));
	ring_map(&ring, sys(syscall(SYS_perf_event_open, &attr, open(CGROUP, O_RDONLY), cpu_number(0),
				    -1, PERF_FLAG_PID_CGROUP), "open a cgroup's event"), &attr);
	usleep(ATTACH_US);
	must_see_only_own_jumps(&ring, &pp);
	ASSERT_EQ(0, file_write(CGROUP "/../cgroup.procs", "0"));
	rmdir(CGROUP);
}

static int kernel_addresses(uint64_t kinds)
{
	struct perf_event_attr attr = stack_attr(kinds);
	struct work work = work_new(SAMPLES * PERIOD / 5, 1);
	int found = 0, entries = 0;
	struct sample sample;
	struct ring ring;

	work_call(&work, SYS_getppid, 0, 0, 0);
	ring_open(&ring, &attr);
	work_run(&work);
	while (ring_next(&ring, &sample))
		for (int i = 0; i < sample.nr_branches; i++, entries++)
			found += (int64_t)(sample.branches[i].from | sample.branches[i].to) < 0;
	must(entries > SAMPLES, "only %d entries", entries);
	ring_close(&ring);
	return found;
}

TEST(kernel_addresses_are_for_the_privileged)
{
	struct perf_event_attr attr = stack_attr(BRANCH(ANY) | BRANCH(KERNEL));

	REQUIRE_LBR();
	setting_set("/proc/sys/kernel/perf_event_paranoid", "2");
	EXPECT_GT(kernel_addresses(attr.branch_sample_type), 0);
	become_nobody();
	EXPECT_EQ(EACCES, event_error(&attr));
	EXPECT_IF_LAZY(!kernel_addresses(BRANCH(ANY)), "shows where the kernel returned from");
}

static bool is_lbr_register(uint32_t msr)
{
	return msr == 0x1c8 || msr == 0x1c9 || msr == 0x1d9 || (msr >= 0x680 && msr < 0xe00) ||
	       msr == 0xc000010e || msr == 0xc000010f || msr >> 8 == 0xc00103;
}

/* The fewest accesses of @kind to the records and their controls in one round trip. */
static int lbr_accesses(struct pingpong *pp, enum emu_access_kind kind)
{
	struct emu_access access;
	int fewest = INT_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		int found = 0;

		emu_log_start();
		pingpong_rounds(pp, 1);
		emu_log_stop();
		for (int i = 0; emu_log_read(i, &access); i++)
			found += access.kind == kind && is_lbr_register(access.address);
		fewest = MIN(fewest, found);
	}
	return fewest;
}

TEST(tasks_without_stacks_touch_no_record)
{
	struct perf_event_attr attr = stack_attr(BRANCH(ANY));
	struct rival rival = rival_new("branches", 100);
	struct pingpong user, counter;

	REQUIRE_LBR();
	set_realtime(true);
	pingpong_start(&user, rival_jumps, &attr);
	rival_start(&rival, &counter);
	counter_start("branches");
	EXPECT_GT(lbr_accesses(&user, EMU_WRMSR), 0);
	EXPECT_IF_LAZY(!lbr_accesses(&counter, EMU_WRMSR) && !lbr_accesses(&counter, EMU_RDMSR),
		       "touches them for others too");
	pingpong_stop(&counter);
	pingpong_stop(&user);
}

struct descent {
	struct perf_event_attr attr;
	struct pingpong pp;
	int depth, writes, reads;
};

static void serve_deeply(void *arg)
{
	struct descent *rival = arg;
	struct work work = work_new(LONG_MAX, 10);

	work_gate(&work, event_open(&rival->attr));
	event_enable(work.begin.args[0]);
	pingpong_script(&rival->pp, &work, true);
	other_descend(&work, work_loop, rival->depth);
}

static pid_t start_deep_rival(struct descent *rival, int calls)
{
	*rival = (struct descent) { stack_attr(BRANCH(CALL_STACK)), .depth = calls };
	pingpong_open(&rival->pp);
	return child_start(serve_deeply, rival);
}

static void must_keep_calls(int calls, int rival_calls)
{
	struct perf_event_attr attr = stack_attr(BRANCH(CALL_STACK));
	struct work work = work_new(6, PERIOD);
	struct descent rival;
	pid_t pid = start_deep_rival(&rival, rival_calls);
	struct sample sample;
	struct ring ring;
	int samples = 0;

	context("%d calls against %d", calls, rival_calls);
	pingpong_script(&rival.pp, &work, false);
	work_sleep(&work);
	work_migrate(&work);
	ring_open(&ring, &attr);
	event_enable(ring.fd);
	descend(&work, work_loop, calls);
	for (; ring_next(&ring, &sample); samples++) {
		/* The call of descend() is one more. */
		must_count("the depth", sample.nr_branches, MIN(calls + 1, depth()));
		for (int age = 0; age < MIN(calls, depth()); age++)
			must(sample.branches[age].from == descent_call(age), "call %d is at %#llx",
			     age, sample.branches[age].from);
	}
	must(samples >= 30, "only %d samples", samples);
	child_kill(pid);
	ring_close(&ring);
}

TEST(call_stack_lasts_through_switches_and_migrations)
{
	REQUIRE_CALL_STACK();
	REQUIRE_TWO_CPUS();
	for_each_policy(policy) {
		must_keep_calls(4, MAX_DEPTH);
		must_keep_calls(20, 6);
		must_keep_calls(MAX_DEPTH, MAX_DEPTH);
	}
}

static void count_accesses(struct descent *rival)
{
	rival->writes = lbr_accesses(&rival->pp, EMU_WRMSR);
	rival->reads = lbr_accesses(&rival->pp, EMU_RDMSR);
}

TEST(only_the_calls_in_use_are_switched)
{
	struct perf_event_attr attr = stack_attr(BRANCH(CALL_STACK));
	struct descent shallow, deep;
	pid_t pid;

	REQUIRE_CALL_STACK();
	REQUIRE_LAZY("switches them all");
	policy_select(0);
	set_realtime(true);
	event_enable(event_open(&attr));
	pid = start_deep_rival(&shallow, 2);
	descend(&shallow, count_accesses, 2);
	child_kill(pid);
	pid = start_deep_rival(&deep, 12);
	descend(&deep, count_accesses, 12);
	child_kill(pid);

	/* A call has three registers, and each task has ten more calls. */
	EXPECT_EQ(shallow.reads + 2 * 10 * 3, deep.reads);
	/* One of the rival's is also emptied, unless one of this task's takes its place. */
	EXPECT_RANGE(shallow.writes + 2 * 10 * 2, shallow.writes + 2 * 10 * 4, deep.writes);
	EXPECT_RANGE(1, 2 * depth(), shallow.writes);
}

TEST(a_group_has_one_filter)
{
	struct perf_event_attr any = stack_attr(BRANCH(ANY)), calls = stack_attr(BRANCH(ANY_CALL));
	int leader;

	REQUIRE_LBR();
	leader = event_open(&any);
	event_join(leader, any);
	calls.disabled = 0;
	EXPECT_UNLESS_BUILTIN(event_try(&calls, 0, -1, leader) == -EINVAL, "takes two on AMD");
}

PMU_TEST_MAIN
