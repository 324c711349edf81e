// SPDX-License-Identifier: GPL-2.0
/*
 * In drop-in mode the NMI watchdog still reports a hard lock-up. Boot with nmi_watchdog=1 and
 * --expect 'hard LOCKUP'. The rest of each report is kept off the console.
 */
#include "dropin.h"

#define LOCKED		"/sys/module/lazypmu_lockup/parameters/locked"
#define LOCKED_CPU	1
#define POLLS		500
#define POLL_US		100000

static cpu_set_t locked_cpu;

static void go_to_the_locked_cpu(void)
{
	sys(sched_setaffinity(0, sizeof(locked_cpu), &locked_cpu), "sched_setaffinity");
}

static void pass_cycles(void)
{
	for (int i = 0; i < 1000; i++)
		asm volatile(".rept 400; nop; .endr");
}

/* The watchdog ignores an NMI within 0.8 s of one that it has heeded. It heeds one of these. */
static void run_until_checked(void)
{
	uint64_t end = now_ns() + 1000000000;
	uint32_t nmis;

	while (now_ns() < end)
		pass_cycles();
	nmis = emu_read_interrupts().delivered;
	while (emu_read_interrupts().delivered == nmis)
		pass_cycles();
}

/*
 * The kernel reports a CPU again only after the watchdog has seen it well. Making a report excuses
 * the CPU from one check, and printing that report later may excuse it from another.
 */
static void look_well(void *unused)
{
	go_to_the_locked_cpu();
	for (int check = 0; check < 3; check++)
		run_until_checked();
}

static void prepare(struct __test_metadata *_metadata)
{
	REQUIRE_DROPIN();
	REQUIRE(file_number("/proc/sys/kernel/nmi_watchdog", 0), "needs nmi_watchdog=1");
	must(!access(LOCKED, F_OK) || !system("insmod lazypmu_lockup.ko"), "cannot load the module");
	setting_set("/proc/sys/kernel/watchdog_thresh", "1");
	setting_set("/proc/sys/kernel/soft_watchdog", "0");
	setting_set("/proc/sys/kernel/printk", "1");
	setting_set("/sys/module/rcupdate/parameters/rcu_cpu_stall_suppress", "1");
	CPU_SET(LOCKED_CPU, &locked_cpu);
	retake_after("1");
	await_ours(LOCKED_CPU);
	child_wait(child_start(look_well, NULL));
}

static void lock_up_must_be_reported(void)
{
	int klog = klog_open(), reports = 0;

	must(!file_write(LOCKED, "1"), "cannot lock the CPU up");
	for (int poll = 0; poll < POLLS && !reports; poll++) {
		usleep(POLL_US);
		reports = klog_count(klog, "hard LOCKUP");
	}
	must(!file_write(LOCKED, "0"), "cannot release the CPU");
	must(reports, "the watchdog said nothing");
}

/* Opens a CPU-wide event of the locked CPU's own PMU, whatever its type of core. */
static int open_there(struct perf_event_attr attr)
{
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	attr.exclude_kernel = 0;
	attr.disabled = 0;
	return event_open_at(&attr, -1, LOCKED_CPU, -1);
}

TEST(under_lazypmu)
{
	prepare(_metadata);
	lock_up_must_be_reported();
	EXPECT_TRUE(hands_of(LOCKED_CPU).ours);
}

TEST(under_the_builtin_driver)
{
	prepare(_metadata);
	open_there(unserved_attr("branches"));
	lock_up_must_be_reported();
	EXPECT_FALSE(hands_of(LOCKED_CPU).ours);
}

TEST(beside_a_throttled_sampler)
{
	int fd;

	prepare(_metadata);
	/* The watchdog's own interrupts would reach so low a limit too. */
	setting_set("/sys/module/lazypmu/parameters/max_interrupts", "1");
	fd = open_there(sampling_attr("branches", 1000));
	lock_up_must_be_reported();
	EXPECT_GT(event_lost(fd), 0);
	EXPECT_TRUE(hands_of(LOCKED_CPU).ours);
}

static void keep_flipping(void *unused)
{
	go_to_the_locked_cpu();
	for (;; usleep(random() % 10000))
		close(open_there(unserved_attr("branches")));
}

TEST(while_the_cpu_changes_hands)
{
	prepare(_metadata);
	for (int i = 0; i < 3; i++) {
		long changes = hands_of(LOCKED_CPU).changes;
		pid_t flipper = child_start(keep_flipping, NULL);

		while (hands_of(LOCKED_CPU).changes < changes + 10)
			usleep(10000);
		lock_up_must_be_reported();
		child_kill(flipper);
		child_wait(child_start(look_well, NULL));
	}
}

PMU_TEST_MAIN
