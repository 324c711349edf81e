// SPDX-License-Identifier: GPL-2.0
/* A precise sample names the very instruction and its access, however late its interrupt is. */
#include <asm/perf_regs.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "test.h"

#define PERIOD		1009
#define SAMPLES		40
#define LOADS		0x81d0
#define LOAD_LATENCY	0x01cd
#define LOAD_HELPER	0x8203
#define SKID		7
#define LONG_SKID	10000

#define REQUIRE_PRECISE() do {								\
	REQUIRE_ICE_LAKE();								\
	REQUIRE(pmu.builtin || !isolates_page_tables(), "page tables are isolated");	\
	pmu_bind();									\
} while (0)

static char array[2 * EMU_LLC_BYTES] GNU_ATTRIBUTE(aligned(WALK_STRIDE));

static bool isolates_page_tables(void)
{
	return !system("grep -qw pti /proc/cpuinfo");
}

static struct perf_event_attr precise(struct perf_event_attr attr)
{
	attr.sample_period = PERIOD;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	attr.read_format = PERF_FORMAT_LOST;
	attr.precise_ip = 2;
	return attr;
}

static void walk_with_skid(int fd, long lines)
{
	memset(array, 0, lines * WALK_STRIDE);
	emu_fault(EMU_FAULT_SKID, SKID);
	event_enable(fd);
	walk(array, lines);
	event_disable(fd);
	emu_fault(EMU_FAULT_SKID, 0);
}

TEST(instructions_are_named_exactly)
{
	struct perf_event_attr attr = precise(event_attr("instructions"));

	REQUIRE_PRECISE();
	for (int level = 2; level <= 3; level++) {
		int samples = 0, step = 0;
		struct sample sample;
		struct ring ring;

		/* After a switch, newer cores take no sample of level 3 for 128 events. */
		set_realtime(level == 3);
		attr.precise_ip = level;
		ring_open(&ring, &attr);
		walk_with_skid(ring.fd, SAMPLES * PERIOD / WALK_LENGTH + 10);
		for (; ring_next(&ring, &sample); samples++) {
			while (!samples && step < WALK_LENGTH - 1 && sample.ip != walk_steps[step])
				step++;
			EXPECT_EQ(walk_steps[step], sample.ip) TH_LOG("sample %d", samples);
			EXPECT_TRUE(sample.exact);
			step = (step + PERIOD) % WALK_LENGTH;
		}
		EXPECT_EQ(SAMPLES, samples);
		ring_close(&ring);
	}
}

TEST(level_1_names_the_next_instruction)
{
	struct perf_event_attr attr = precise(raw_attr(LOADS));
	struct sample sample;
	struct ring ring;
	int samples = 0;

	REQUIRE_PRECISE();
	attr.precise_ip = 1;
	ring_open(&ring, &attr);
	walk_with_skid(ring.fd, SAMPLES * PERIOD + 10);
	while (ring_next(&ring, &sample))
		samples += sample.ip == walk_steps[1] && !sample.exact;
	EXPECT_EQ(SAMPLES, samples);
}

TEST(loads_have_their_address_and_registers)
{
	struct perf_event_attr attr = precise(raw_attr(LOADS));

	REQUIRE_PRECISE();
	attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_intr = _BITULL(PERF_REG_X86_DI);
	for_each_policy(policy) {
		struct sample sample;
		uint64_t last = 0;
		struct ring ring;
		int samples = 0;

		ring_open(&ring, &attr);
		walk_with_skid(ring.fd, SAMPLES * PERIOD + 10);
		for (; ring_next(&ring, &sample); samples++, last = sample.addr) {
			EXPECT_EQ(walk_steps[0], sample.ip);
			EXPECT_EQ(sample.regs[0], sample.addr);
			EXPECT_RANGE(0, sizeof(array), sample.addr - (uintptr_t)array);
			EXPECT_EQ(last ? last + PERIOD * WALK_STRIDE : sample.addr, sample.addr);
		}
		EXPECT_EQ(SAMPLES, samples);
		ring_close(&ring);
	}
}

/* Walks over @bytes again and again. Returns the samples with this weight, which must agree. */
static int loads_from(size_t bytes, uint64_t latency, int level)
{
	struct perf_event_attr attr = precise(raw_attr(LOAD_LATENCY)), helper = raw_attr(LOAD_HELPER);
	int leader = profile_is("icelake") ? -1 : event_open(&helper), found = 0;
	long lines = bytes / WALK_STRIDE, walks = howmany(2 * SAMPLES * PERIOD, lines);
	struct sample sample;
	struct ring ring;

	attr.config1 = 3;
	attr.sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	ring_map(&ring, event_open_at(&attr, 0, pmu.cpu, leader), &attr);
	memset(array, 0, bytes);
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	for (int i = 0; i <= walks; i++)
		walk(array, lines);
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
	while (ring_next(&ring, &sample)) {
		union perf_mem_data_src source = { sample.source };

		found += sample.weight == latency;
		must(sample.weight != latency ||
		     (source.mem_lvl_num == level && source.mem_op == PERF_MEM_OP_LOAD),
		     "a load of %lu cycles has the source %#lx", latency, sample.source);
	}
	ring_close(&ring);
	close(leader);
	return found;
}

TEST(weight_and_source_follow_the_size_of_the_array)
{
	REQUIRE_PRECISE();
	EXPECT_GT(loads_from(EMU_L1_BYTES / 2, EMU_L1_LATENCY, PERF_MEM_LVLNUM_L1), SAMPLES);
	EXPECT_GT(loads_from(EMU_LLC_BYTES / 4, EMU_LLC_LATENCY, PERF_MEM_LVLNUM_L3), SAMPLES);
	EXPECT_EQ(0, loads_from(EMU_L1_BYTES / 2, EMU_RAM_LATENCY, PERF_MEM_LVLNUM_RAM));
	EXPECT_GT(loads_from(sizeof(array), EMU_RAM_LATENCY, PERF_MEM_LVLNUM_RAM), SAMPLES);
}

static void rival_samples(void *attr)
{
	static int fd;

	if (!fd) {
		fd = event_open(attr);
		event_enable(fd);
	}
	other_trail(PERIOD / 3);
}

static void must_have_own_samples(struct ring *ring, uint64_t count)
{
	struct sample sample;
	int samples = 0;

	for (; ring_next(ring, &sample); samples++)
		must(sample.exact && sample.tid == gettid() && sample.ip >= (uintptr_t)work_text_start &&
		     sample.ip < (uintptr_t)work_text_end, "a sample at %#lx", sample.ip);
	must_count("the count", event_count(ring->fd), count);
	must_count("the samples", samples, count / ring->attr.sample_period);
	ring_close(ring);
}

TEST(two_events_are_exact_across_switches)
{
	struct perf_event_attr branches = precise(event_attr("branches"));
	struct perf_event_attr instructions = precise(event_attr("instructions"));

	REQUIRE_PRECISE();
	instructions.sample_period = SPIN_LENGTH * PERIOD;
	for_each_policy(policy) {
		struct work work = work_new(SAMPLES, PERIOD / 3);
		struct ring one, other;
		struct pingpong pp;

		pingpong_start(&pp, rival_samples, &branches);
		pingpong_script(&pp, &work, false);
		ring_open(&one, &branches);
		ring_open(&other, &instructions);
		work_run(&work);
		must_have_own_samples(&one, work_branches(&work, false));
		must_have_own_samples(&other, work_instructions(&work, false));
		pingpong_stop(&pp);
	}
}

TEST(an_overflow_without_a_record_is_made_up_for)
{
	struct perf_event_attr attr = precise(event_attr("branches"));
	struct work work = work_new(SAMPLES, PERIOD / 6);
	struct pingpong pp;
	struct ring ring;

	REQUIRE_PRECISE();
	REQUIRE_LAZY("leaves the reload to the record");
	/* Only a switch finds the overflow, and a short sleep may end without one. */
	pingpong_start(&pp, NULL, NULL);
	pingpong_script(&pp, &work, false);
	ring_open(&ring, &attr);
	emu_fault(EMU_FAULT_NO_RECORD, 2);
	work_run(&work);
	must_have_own_samples(&ring, work_branches(&work, false));
	pingpong_stop(&pp);
}

TEST(branches_end_at_the_sampled_instruction)
{
	struct perf_event_attr attr = precise(event_attr("branches"));
	struct sample sample;
	struct ring ring;
	int samples = 0;

	REQUIRE_PRECISE();
	REQUIRE_LBR();
	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	ring_open(&ring, &attr);
	emu_fault(EMU_FAULT_SKID, SKID);
	event_enable(ring.fd);
	trail(SAMPLES * PERIOD / TRAIL_BRANCHES);
	event_disable(ring.fd);
	emu_fault(EMU_FAULT_SKID, 0);
	while (ring_next(&ring, &sample))
		samples += sample.nr_branches && sample.branches[0].from == sample.ip;
	EXPECT_RANGE(SAMPLES - 1, SAMPLES, samples);
}

/* Whether the chain has no kernel address but the sample's own, and goes on in the workload. */
static bool chain_skips_the_kernel(const struct sample *sample)
{
	for (int i = 0; i + 1 < sample->nr_ips; i++) {
		if (sample->ips[i] == PERF_CONTEXT_USER)
			return sample->ips[i + 1] >= (uintptr_t)work_text_start &&
			       sample->ips[i + 1] < (uintptr_t)work_text_end;
		if (sample->ips[i] != PERF_CONTEXT_KERNEL && sample->ips[i] != sample->ip)
			return false;
	}
	return false;
}

/* The checking kernel unwinds by frame pointers, and warns if it is given a stale one. */
TEST(a_kernel_stack_that_is_gone_is_not_unwound)
{
	struct perf_event_attr attr = precise(event_attr("instructions"));
	struct work work = work_new(100, LONG_SKID);
	struct sample sample;
	struct ring ring;
	int samples = 0, klog;

	REQUIRE_PRECISE();
	REQUIRE_ROOT();
	klog = klog_open();
	attr.exclude_user = 1;
	attr.exclude_kernel = 0;
	attr.sample_period = 10 * PERIOD;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	work_call(&work, SYS_getppid, 0, 0, 0);
	ring_open(&ring, &attr);
	emu_fault(EMU_FAULT_SKID, LONG_SKID);
	for (int run = 0; run < 1000 && samples < 2 * SAMPLES; run++) {
		work_run(&work);
		while (ring_next(&ring, &sample))
			samples += sample.kernel && chain_skips_the_kernel(&sample);
	}
	emu_fault(EMU_FAULT_SKID, 0);
	EXPECT_GE(samples, 2 * SAMPLES);
	EXPECT_EQ(0, klog_count(klog, "kernel stack"));
}

/*
 * A function that calls getppid() in 32-bit mode, at 4 instructions a call. Its arguments are
 * its stack, which is also its frame pointer, and the number of calls. It must run below 4 GiB.
 */
extern const char compat_text_start[], compat_text_end[];
asm(
	".pushsection .rodata\n"
	"compat_text_start:\n"
	"	push %rbp; mov %rsp, %r8; mov %rdi, %rsp; mov %rdi, %rbp\n"
	"	lea 1f(%rip), %eax; mov %eax, -8(%rsp); movl $0x23, -4(%rsp); lcall *-8(%rsp)\n"
	"	mov %r8, %rsp; pop %rbp; ret\n"
	".code32\n"
	"1:	mov $64, %eax; int $0x80; dec %esi; jnz 1b; lret\n"
	".code64\n"
	"compat_text_end:\n"
	".popsection\n");

TEST(a_32_bit_stack_is_unwound_as_one)
{
	struct perf_event_attr attr = precise(event_attr("instructions"));
	uint32_t *frame, caller = 0xca11e4;
	struct sample sample;
	struct ring ring;
	int samples = 0;
	void *text;

	REQUIRE_PRECISE();
	REQUIRE(!access("/proc/sys/abi/vsyscall32", F_OK), "this kernel runs no 32-bit code");
	text = mmap(NULL, 3 * PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	ASSERT_NE(MAP_FAILED, text);
	memcpy(text, compat_text_start, compat_text_end - compat_text_start);
	frame = text + 2 * PAGE_BYTES;
	frame[1] = caller;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ring_open(&ring, &attr);
	emu_fault(EMU_FAULT_SKID, SKID);
	event_enable(ring.fd);
	((void (*)(void *, int))text)(frame, SAMPLES * PERIOD / 4 + 10);
	event_disable(ring.fd);
	emu_fault(EMU_FAULT_SKID, 0);
	while (ring_next(&ring, &sample))
		samples += sample.nr_ips && sample.ips[sample.nr_ips - 1] == caller;
	EXPECT_EQ(SAMPLES, samples);
}

TEST(page_table_isolation_is_refused_with_its_reason)
{
	struct perf_event_attr attr = precise(event_attr("instructions"));
	int klog = klog_open();

	REQUIRE_ICE_LAKE();
	REQUIRE(isolates_page_tables() && !pmu.builtin, "needs pti=on, and not drop-in mode");
	EXPECT_EQ(EOPNOTSUPP, event_error(&attr));
	EXPECT_EQ(1, klog_count(klog, "page-table isolation"));
	EXPECT_EQ(0, file_number(pmu_file("caps/max_precise"), -1));
}

PMU_TEST_MAIN
