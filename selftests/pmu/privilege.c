// SPDX-License-Identifier: GPL-2.0
/* An unprivileged user gets what perf_event_paranoid allows, no more, and cannot flood the log. */
#include <cpuid.h>

#include "test.h"

#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define ATTEMPTS	100
/* The kernel's default rate limit lets ten lines through in five seconds. */
#define BURST_LINES	10
#define BURST_NS	5000000000ULL
#define KINDS		5
/* A leaf of CPUID, and the bit in its EDX. */
#define LEAF_PERFMON	0xa
#define NO_ANY_THREAD	_BITUL(15)

static void run_as_nobody(struct __test_metadata *_metadata, const char *paranoid)
{
	REQUIRE_ROOT();
	setting_set(PARANOID, paranoid);
	become_nobody();
}

static int error_of(bool kernel, pid_t pid)
{
	struct perf_event_attr attr = event_attr("branches");
	int fd;

	attr.exclude_kernel = !kernel;
	fd = event_try(&attr, pid, cpu_number(0), -1);
	return fd < 0 ? -fd : close(fd);
}

TEST(paranoid_2_allows_own_user_mode)
{
	struct perf_event_attr attr = sampling_attr("branches", 20011);
	struct work work = work_new(5, 30000);
	struct sample sample;
	struct ring ring;
	int samples = 0, leaks = 0;

	run_as_nobody(_metadata, "2");
	EXPECT_EQ(EACCES, error_of(true, 0));
	EXPECT_EQ(EACCES, error_of(false, -1));
	EXPECT_EQ(EACCES, error_of(false, getppid()));
	work_sleep(&work);
	work_check(&work, false);

	/* An interrupt that skids into the kernel must not show a kernel address. */
	ring_open(&ring, &attr);
	work = work_new(5, 20011);
	work_call(&work, SYS_getppid, 0, 0, 0);
	if (emu_present())
		emu_fault(EMU_FAULT_LATE, 50);
	work_run(&work);
	for (; ring_next(&ring, &sample); samples++)
		leaks += (int64_t)sample.ip < 0;
	EXPECT_RANGE(4, 5, samples);
	EXPECT_IF_LAZY(!leaks, "reports the kernel address");
}

TEST(paranoid_1_allows_kernel_mode)
{
	run_as_nobody(_metadata, "1");
	EXPECT_EQ(0, error_of(true, 0));
	EXPECT_EQ(EACCES, error_of(false, -1));
}

TEST(paranoid_0_allows_whole_cpus)
{
	run_as_nobody(_metadata, "0");
	EXPECT_EQ(0, error_of(true, -1));
}

/* This asks the CPU and not the driver, so that a driver that lacks the feature fails. */
static struct perf_event_attr any_thread_attr(struct __test_metadata *_metadata)
{
	unsigned int eax, ebx, ecx, edx = 0;

	__get_cpuid(LEAF_PERFMON, &eax, &ebx, &ecx, &edx);
	REQUIRE(hw.version >= 3 && !(edx & NO_ANY_THREAD), "this CPU has no AnyThread");
	must(pmu_has("format/any"), "the CPU has AnyThread, but %s does not offer it", pmu.name);
	return event_attr("branches,any");
}

/* AnyThread counts the sibling's tasks too, whoever they belong to. */
TEST(any_thread_needs_the_right_to_a_whole_cpu)
{
	struct perf_event_attr attr = any_thread_attr(_metadata);

	EXPECT_EQ(0, geteuid() ? 0 : event_error(&attr));
	run_as_nobody(_metadata, "1");
	EXPECT_EQ(EACCES, event_error(&attr));
	EXPECT_EQ(-EACCES, event_try(&attr, -1, cpu_number(0), -1));
}

TEST(any_thread_on_a_cpu_needs_no_capability)
{
	struct perf_event_attr attr = any_thread_attr(_metadata);

	run_as_nobody(_metadata, "0");
	EXPECT_GE(event_try(&attr, -1, cpu_number(0), -1), 0);
}

TEST(settings_and_status_are_roots)
{
	char line[LINE_BYTES];

	run_as_nobody(_metadata, "2");
	EXPECT_EQ(-EACCES, file_write(pmu_file("rdpmc"), "1"));
	if (pmu.builtin)
		return;
	EXPECT_EQ(-EACCES, file_write(POLICY_PARAMETER, "auto"));
	EXPECT_EQ(-EACCES, file_write("/sys/module/lazypmu/parameters/max_interrupts", "2000"));
	EXPECT_FALSE(file_read("/sys/kernel/debug/lazypmu/status", line));
}

/* Each of these is something that the module has a log line for. */
static void provoke(const struct perf_event_attr *theirs)
{
	struct perf_event_attr attr = event_attr("branches"), odd = attr;

	odd.exclude_guest = 1;
	event_error(&odd);
	odd.precise_ip = 1;
	event_error(&odd);
	odd = raw_attr(1ULL << 62 | 0x1ff);
	event_error(&odd);
	events_fit(&attr, -1);
	if (theirs) {
		int fd = event_open(theirs);

		event_error(&attr);
		close(fd);
	}
}

TEST(cannot_flood_the_log)
{
	struct perf_event_attr theirs;
	bool shared = !pmu.builtin && !pmu.sole;
	uint64_t start = now_ns(), bursts;
	int klog = klog_open();

	run_as_nobody(_metadata, "2");
	if (shared) {
		struct pmu builtin = pmu_builtin();

		theirs = event_attr_on(&builtin, "branches");
	}
	for (int i = 0; i < ATTEMPTS; i++)
		provoke(shared ? &theirs : NULL);
	bursts = 1 + (now_ns() - start) / BURST_NS;
	/* Not on any other kernel, where a flood could itself be what slows the run. */
	REQUIRE(!env_number("LAZYPMU_DEBUG", 0) || 2 * BURST_LINES * bursts < ATTEMPTS,
		"the checking kernel is too slow to reach the rate limit");
	EXPECT_RANGE(0, MIN(KINDS * BURST_LINES * bursts, ATTEMPTS - 1), klog_count(klog, ""));
}

PMU_TEST_MAIN
