// SPDX-License-Identifier: GPL-2.0
/* A BPF program on an event whose samples hold their fixed period. */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdatomic.h>
#include <stddef.h>

#include "test.h"

#define PERIOD		10007
#define MIN_SAMPLES	1000
#define MIN_READS	1000
#define CHILDREN	30
#define PADDING		100
#define KPROBE_TYPE	LAZYPMU_DEVICES "/kprobe/type"

#define REQUIRE_BPF() do {								\
	REQUIRE_ROOT();									\
	REQUIRE(bpf_is_available(), "this kernel has no BPF programs for perf events");	\
} while (0)

/**
 * struct tally - what the program has seen
 * @calls: how often it ran
 * @periods: the sum of the periods that it was given
 * @value: the event's count, as it read that during its last run
 */
struct tally {
	uint64_t calls, periods;
	struct bpf_perf_event_value value;
};

static int load_program(enum bpf_prog_type type, const struct bpf_insn *code, int length)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = type;
	attr.insns = (long)code;
	attr.insn_cnt = length;
	attr.license = (long)"GPL";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static bool bpf_is_available(void)
{
	static const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};

	return load_program(BPF_PROG_TYPE_PERF_EVENT, code, ARRAY_SIZE(code)) >= 0;
}

static int create_map(enum bpf_map_type type, size_t value_size, int flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = sizeof(uint32_t);
	attr.value_size = value_size;
	attr.max_entries = 1;
	attr.map_flags = flags;
	return sys(syscall(SYS_bpf, BPF_MAP_CREATE, &attr, sizeof(attr)), "create a BPF map");
}

static int create_tally_map(void)
{
	return create_map(BPF_MAP_TYPE_ARRAY, sizeof(struct tally), BPF_F_MMAPABLE);
}

static int create_event_map(int fd)
{
	int map = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(fd), 0), key = 0;
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (long)&key;
	attr.value = (long)&fd;
	sys(syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr)), "put an event in a map");
	return map;
}

static const struct tally *map_tally(int map)
{
	void *tally = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, map, 0);

	must(tally != MAP_FAILED, "cannot map a BPF map: %m");
	return tally;
}

static void attach(int fd, enum bpf_prog_type type, const struct bpf_insn *code, int length)
{
	event_ioctl(fd, PERF_EVENT_IOC_SET_BPF,
		    sys(load_program(type, code, length), "load a BPF program"));
}

/* Gives @fd a program that keeps a tally, and then lets the sample be written if @keep. */
static const struct tally *attach_program(int fd, bool keep)
{
	int map = create_tally_map();
	const struct bpf_insn code[] = {
		/* Register 2 points at the tally. This instruction takes two slots. */
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_2, BPF_PSEUDO_MAP_VALUE, 0, map },
		{},
		{ BPF_LDX | BPF_DW | BPF_MEM, BPF_REG_3, BPF_REG_1,
		  offsetof(struct bpf_perf_event_data, sample_period) },
		{ BPF_STX | BPF_DW | BPF_ATOMIC, BPF_REG_2, BPF_REG_3,
		  offsetof(struct tally, periods), BPF_ADD },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, 1 },
		{ BPF_STX | BPF_DW | BPF_ATOMIC, BPF_REG_2, BPF_REG_3,
		  offsetof(struct tally, calls), BPF_ADD },
		{ BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_2, 0, 0, offsetof(struct tally, value) },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, sizeof(struct bpf_perf_event_value) },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_perf_prog_read_value },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, keep },
		{ BPF_JMP | BPF_EXIT },
	};

	attach(fd, BPF_PROG_TYPE_PERF_EVENT, code, ARRAY_SIZE(code));
	return map_tally(map);
}

/* Keeps a tally of the first CPU's calls to @function, at each of which it reads @fd. */
static const struct tally *read_at_each_call(const char *function, int fd)
{
	struct perf_event_attr kprobe = {
		.size = sizeof(kprobe),
		.type = file_number(KPROBE_TYPE, -1),
		.kprobe_func = (long)function,
	};
	int map = create_tally_map();
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, 0, map },
		{},
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_1, 0, 0, 1 },
		{ BPF_STX | BPF_DW | BPF_ATOMIC, BPF_REG_3, BPF_REG_1,
		  offsetof(struct tally, calls), BPF_ADD },
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, create_event_map(fd) },
		{},
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2 },
		{ BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_3, 0, 0, offsetof(struct tally, value) },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_4, 0, 0, sizeof(struct bpf_perf_event_value) },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_perf_event_read_value },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};

	attach(event_open_at(&kprobe, -1, cpu_number(0), -1), BPF_PROG_TYPE_KPROBE, code,
	       ARRAY_SIZE(code));
	return map_tally(map);
}

static struct perf_event_attr period_attr(void)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);

	attr.sample_type |= PERF_SAMPLE_PERIOD;
	return attr;
}

/* Takes every sample, each of which must be whole. Returns how many there were of other tasks. */
static uint64_t take_samples(struct ring *ring, uint64_t *samples)
{
	struct sample sample;
	uint64_t others = 0;

	for (; ring_next(ring, &sample); ++*samples) {
		must(sample.cpu == cpu_number(0), "a sample of CPU %u", sample.cpu);
		must(sample.period == PERIOD, "a sample's period is %lu", sample.period);
		others += sample.pid != getpid();
		/* A record that is too short must not seem to have this one's period. */
		memset(ring->record, 0, sizeof(ring->record));
	}
	return others;
}

static void sample_with_a_program(bool keep)
{
	struct perf_event_attr attr = period_attr();
	struct work work = work_spin(25 * PERIOD + PERIOD / 2);
	const struct tally *tally;
	uint64_t samples = 0;
	struct ring ring;

	ring_open(&ring, &attr);
	tally = attach_program(ring.fd, keep);
	work_run(&work);
	take_samples(&ring, &samples);
	must_count("the count", event_count(ring.fd), work_branches(&work, false));
	must_sample(ring.fd, tally->calls, work_branches(&work, false), PERIOD);
	must(tally->periods == tally->calls * PERIOD, "the program saw a wrong period");
	must(in_range("the count that the program read", tally->value.counter,
		      tally->calls * PERIOD, event_count(ring.fd)), "the count fell for a sample");
	must(samples == (keep ? tally->calls : 0), "%lu samples were written", samples);
	must(!event_lost(ring.fd), "samples were lost");
}

TEST(program_and_record_see_the_period_and_the_count)
{
	REQUIRE_BPF();
	sample_with_a_program(true);
}

TEST(program_drops_samples_and_none_counts_as_lost)
{
	REQUIRE_BPF();
	sample_with_a_program(false);
}

/* A reader on another CPU seldom hits this moment, but a kprobe always does. */
TEST(count_is_whole_when_perf_is_handed_the_sample)
{
	struct perf_event_attr attr = period_attr();
	struct work work = work_spin(25 * PERIOD + PERIOD / 2);
	const struct tally *program, *probe;
	struct ring ring;

	REQUIRE_BPF();
	REQUIRE_EMULATOR();
	REQUIRE(!access(KPROBE_TYPE, F_OK), "this kernel has no kprobes");
	ring_open(&ring, &attr);
	program = attach_program(ring.fd, true);
	probe = read_at_each_call(pmu.lazy ? "perf_tp_event" : "perf_event_overflow", ring.fd);
	work_gate(&work, ring.fd);
	work_run(&work);
	EXPECT_EQ(25, program->calls);
	/* lazypmu asks for the limit on the sample rate by the same function. */
	EXPECT_RANGE(25, pmu.lazy ? 50 : 25, probe->calls);
	EXPECT_RANGE(25 * PERIOD, event_count(ring.fd), probe->value.counter);
}

/**
 * struct watch - a process on the second CPU, while the first one takes samples
 * @fd: the leader of a group whose last member is the event
 * @reads: how often the process has read it
 * @falls: how often the count was less than before
 * @done: the process is to end, or has done its work
 */
struct watch {
	int fd;
	atomic_ulong reads, falls;
	atomic_bool done;
};

static void read_until_done(void *arg)
{
	struct watch *watch = arg;
	uint64_t last = 0;

	cpu_move(1);
	for (; !watch->done; watch->reads++) {
		struct { uint64_t nr, leader, padding[PADDING], count; } group;

		must(read(watch->fd, &group, sizeof(group)) == sizeof(group), "cannot read: %m");
		watch->falls += group.count < last;
		last = group.count;
	}
}

/*
 * perf interrupts the event's CPU for a read, and then collects the members' counts one by one.
 * Many members before the event give that CPU time to get into the middle of a sample.
 */
static int open_padded_leader(void)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);
	int leader;

	attr.read_format = PERF_FORMAT_GROUP;
	leader = event_open(&attr);
	for (int i = 0; i < PADDING; i++)
		event_join(leader, software_attr(PERF_COUNT_SW_DUMMY));
	return leader;
}

TEST(count_never_falls_for_a_reader_on_another_cpu)
{
	struct watch *watch = shared_alloc(sizeof(*watch));
	struct perf_event_attr attr = period_attr();
	struct work work = work_spin(100 * PERIOD);
	uint64_t samples = 0, runs = 0;
	const struct tally *tally;
	struct ring ring;
	pid_t reader;

	REQUIRE_BPF();
	REQUIRE_TWO_CPUS();
	watch->fd = open_padded_leader();
	ring_map(&ring, event_join(watch->fd, attr), &attr);
	tally = attach_program(ring.fd, true);
	work_gate(&work, watch->fd);
	reader = child_start(read_until_done, watch);
	for (; samples < MIN_SAMPLES || watch->reads < MIN_READS; runs++) {
		work_run(&work);
		take_samples(&ring, &samples);
	}
	watch->done = true;
	child_wait(reader);
	EXPECT_EQ(0, (uint64_t)watch->falls) TH_LOG("in %lu reads", watch->reads);
	EXPECT_EQ(samples, tally->calls);
	EXPECT_EQ(samples * PERIOD, tally->periods);
	/* perf's own throttle stops the count. */
	if (!ring.throttles)
		EXPECT_COUNT(runs * work_branches(&work, false), event_count(ring.fd));
}

static void spin_on_the_first_cpu(void *unused)
{
	cpu_move(0);
	spin(3 * PERIOD);
}

static void fork_children(void *arg)
{
	struct watch *watch = arg;

	cpu_move(1);
	for (int i = 0; i < CHILDREN; i++)
		child_start(spin_on_the_first_cpu, NULL);
	while (wait(NULL) > 0)
		;
	watch->done = true;
}

/* A child's event is a copy of the first one, which may be in the middle of a sample just then. */
TEST(children_forked_meanwhile_write_whole_records)
{
	struct watch *watch = shared_alloc(sizeof(*watch));
	struct perf_event_attr attr = period_attr();
	uint64_t samples = 0, of_children = 0;
	const struct tally *tally;
	struct ring ring;
	pid_t forker;

	REQUIRE_BPF();
	REQUIRE_TWO_CPUS();
	attr.inherit = 1;
	ring_map(&ring, event_open_at(&attr, 0, cpu_number(0), -1), &attr);
	tally = attach_program(ring.fd, true);
	/* With an event that is not inherited, perf never lends this task's own to a child. */
	counter_open("instructions");
	event_enable(ring.fd);
	forker = child_start(fork_children, watch);
	while (!watch->done) {
		spin(10 * PERIOD);
		of_children += take_samples(&ring, &samples);
	}
	child_wait(forker);
	event_disable(ring.fd);
	of_children += take_samples(&ring, &samples);
	EXPECT_GE(of_children, CHILDREN);
	EXPECT_EQ(samples + ring.lost, tally->calls);
	EXPECT_EQ(tally->calls * PERIOD, tally->periods);
}

PMU_TEST_MAIN
