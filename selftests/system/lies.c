// SPDX-License-Identifier: GPL-2.0
/*
 * A machine whose registers are not what CPUID says. The module must count exactly on it, or
 * refuse it with ENODEV and a reason. It must never take an unchecked fault.
 */
#include "reload.h"

#define PERIOD			10007
#define OFFCORE_VALUE		0x11
#define MSR_GLOBAL_CTRL		0x38f
#define MSR_AMD_GLOBAL_CTL	0xc0000301

/* As under KVM with ignore_msrs=1. */
#define HOLLOW		(EMU_READS_ZERO | EMU_WRITES_IGNORED)
#define RDPMC_LIES	(EMU_RDPMC_ZERO | EMU_RDPMC_FAULTS)

/* The last is what a KVM guest on AMD sees if it has no virtual PMU. */
static const unsigned int lies[] = {
	EMU_READS_ZERO, EMU_READS_FAULT, EMU_WRITES_IGNORED, EMU_WRITES_FAULT, HOLLOW,
	EMU_RDPMC_ZERO, EMU_RDPMC_FAULTS, HOLLOW | EMU_RDPMC_FAULTS,
};

/**
 * struct liar - some registers
 * @name: for messages
 * @first: the first address
 * @last: the last; 0 if it is @first
 * @counters: there are counters among them, so RDPMC can lie too
 * @bearable: with these lies, the module must load
 * @fatal: with these, it must not
 * @cpu1_only: CPU 0 is honest
 */
struct liar {
	const char *name;
	uint32_t first, last;
	bool counters;
	unsigned int bearable, fatal;
	bool cpu1_only;
};

static const struct liar everything = { "all registers", 0, UINT32_MAX, true, .fatal = ~0U };

static void tell(const struct liar *liar, unsigned int lie)
{
	for (int cpu = cpu_count() - 1; cpu >= 0; cpu--) {
		cpu_move(cpu);
		emu_lie(liar->cpu1_only && !cpu ? 0 : lie, liar->first, liar->last ?: liar->first);
	}
}

static void samples_are_exact(void)
{
	struct perf_event_attr attr = sampling_attr("branches", PERIOD);
	struct work work = work_spin(3 * PERIOD + 100);
	struct ring ring;

	ring_open(&ring, &attr);
	work_gate(&work, ring.fd);
	work_run(&work);
	must_count("the sampled count", event_count(ring.fd), work_branches(&work, false));
	must_count("the number of samples", ring_drain(&ring), 3);
	ring_close(&ring);
}

/* An event that needs OFFCORE_RSP0, on CPU 0. */
static struct perf_event_attr offcore_attr(void)
{
	struct perf_event_attr attr = raw_attr(hw.hybrid || profile_is("sapphire") ? 0x012a : 0x01b7);

	attr.config1 = OFFCORE_VALUE;
	return attr;
}

static bool has_offcore(void)
{
	return hw.version >= 3 && !profile_is("v6") && !profile_is("cannonlake");
}

static void offcore_is_exact_or_refused(void)
{
	struct perf_event_attr attr = offcore_attr();
	int fd = event_try(&attr, 0, cpu_number(0), -1);
	struct work work = work_spin(1000);

	if (fd == -EOPNOTSUPP || fd == -ENODEV)
		return;
	must(fd >= 0, "the offcore event gives %s", strerror(-fd));
	work_gate(&work, fd);
	work_run(&work);
	must_count("the offcore event", event_count(fd),
		   EMU_WEIGHT(OFFCORE_VALUE) * work_branches(&work, false));
	close(fd);
}

/* The first open after loading. Returns 0 or its errno. */
static int first_open(void)
{
	struct perf_event_attr attr;

	pmu.type = file_number(pmu_file("type"), -1);
	if (has_offcore())
		offcore_is_exact_or_refused();
	attr = event_attr("instructions");
	return event_error(&attr);
}

static void events_are_exact(const struct liar *liar)
{
	bool monitor_lies = liar->first >= 0x350 && liar->first <= 0x355;
	int hold = counters_hold();

	full_group_is_exact("branches", work_branches);
	full_group_is_exact("instructions", work_instructions);
	samples_are_exact();
	close(hold);

	if (profile_is("cannonlake"))
		must(monitor_lies == !!access(LAZYPMU_DEVICES "/lazypmu_bm", F_OK),
		     "Branch Monitoring is %s", monitor_lies ? "offered" : "missing");
}

/*
 * The built-in driver has probed an honest machine, and writes the global control whenever the
 * module loads. Had that write faulted at boot, the driver would be absent.
 */
static bool trips_the_builtin_driver(const struct liar *liar, unsigned int lie)
{
	uint32_t control = hw.amd ? MSR_AMD_GLOBAL_CTL : MSR_GLOBAL_CTRL;

	return !pmu.sole && hw.global_control && (lie & EMU_WRITES_FAULT) &&
	       liar->first <= control && control <= (liar->last ?: liar->first);
}

/*
 * With @busy, the built-in driver has the counters during the load, which puts the probe off.
 * The lie then starts only once that driver has finished.
 */
static void try_lie(const struct liar *liar, unsigned int lie, const struct perf_event_attr *busy)
{
	int reasons = klog_open(), faults = klog_open(), err;

	context("lies %#x of %s%s", lie, liar->name, busy ? ", probed late" : "");
	if (busy) {
		int rival = event_open_at(busy, -1, cpu_number(0), -1);

		must(!module_try_load(), "refused while the counters were busy");
		close(rival);
	}
	tell(liar, lie);
	err = busy ? 0 : module_try_load();
	err = err ?: first_open();

	if (err) {
		must(err == ENODEV, "refused with %s", strerror(err));
		must(klog_count(reasons, "no usable PMU"), "refused with no reason");
		must(lie & ~liar->bearable, "refused, although the other registers would do");
	} else {
		must(!(lie & liar->fatal), "accepted");
		events_are_exact(liar);
	}
	module_unload();
	tell(liar, 0);
	must(!klog_count(faults, "unchecked MSR access"), "an access has faulted");
	close(reasons);
	close(faults);
}

static void try_lies(const struct liar *liar, const struct perf_event_attr *busy)
{
	for (int i = 0; i < ARRAY_SIZE(lies); i++) {
		if (!liar->counters && (lies[i] & RDPMC_LIES))
			continue;
		if (busy || !trips_the_builtin_driver(liar, lies[i]))
			try_lie(liar, lies[i], busy);
	}
}

/* Where the module writes general counter @n. */
static uint32_t counter_msr(int n)
{
	if (hw.amd)
		return selector_msr(&hw, n) + (hw.general > 4 ? 1 : 4);
	if (hw.p4)
		return 0x300 + n;
	if (hw.version >= 6)
		return 0x1900 + 4 * n;
	return (peek(0x345) ? 0x4c1 : 0xc1) + n;
}

static void try_if_present(const struct liar *liar)
{
	uint64_t unused;

	if (emu_peek(liar->first, &unused))
		try_lies(liar, NULL);
}

static const struct liar extras = { "OFFCORE_RSP", 0x1a6, 0x1a7, .bearable = ~0U };

FIXTURE(machine) {};

FIXTURE_SETUP(machine)
{
	REQUIRE_RELOADABLE();
	REQUIRE_TWO_CPUS();
	/* A test that gives up in the middle has no teardown. */
	tell(&everything, 0);
	module_unload();
}

FIXTURE_TEARDOWN(machine)
{
	tell(&everything, 0);
	module_unload();
	module_load();
}

TEST_F(machine, all_registers_lie)
{
	try_lies(&everything, NULL);
}

TEST_F(machine, all_registers_lie_on_the_second_cpu)
{
	struct liar liar = everything;

	liar.cpu1_only = true;
	try_lie(&liar, HOLLOW | EMU_RDPMC_FAULTS, NULL);
	try_lie(&liar, EMU_READS_FAULT, NULL);
}

TEST_F(machine, one_counter_lies)
{
	const unsigned int bearable = HOLLOW | EMU_READS_FAULT | EMU_RDPMC_ZERO;
	/* Every profile can count without this one. */
	int n = hw.p4 ? 4 : 1;

	try_lies(&(struct liar) { "a counter", counter_msr(n), 0, true, bearable }, NULL);
	try_lies(&(struct liar) { "a selector", selector_msr(&hw, n), 0, false, bearable }, NULL);
}

TEST_F(machine, other_registers_lie)
{
	const unsigned int bearable = HOLLOW | EMU_READS_FAULT;
	const uint32_t fixed = hw.version >= 6 ? 0x1980 : 0x309;
	const struct liar intel[] = {
		{ "a fixed counter", fixed, 0, true, bearable | EMU_RDPMC_ZERO },
		{ "FIXED_CTR_CTRL", 0x38d, .bearable = bearable },
		{ "GLOBAL_CTRL", MSR_GLOBAL_CTRL, .fatal = HOLLOW | EMU_WRITES_FAULT },
		{ "the acknowledge register", 0x390, .bearable = bearable },
		{ "PERF_CAPABILITIES", 0x345, .bearable = ~0U },
		{ "DEBUGCTL", 0x1d9, .bearable = ~0U },
		{ "CFG_B", 0x1902, .bearable = ~0U },
		{ "TSX_FORCE_ABORT", 0x10f, .bearable = bearable },
		{ "BM_CONTROL", 0x350, .bearable = ~0U },
		{ "BM_STATUS", 0x351, .bearable = ~0U },
		{ "BM_CONFIG1", 0x355, .bearable = ~0U },
		{ "the last branch records", 0x680, 0x6df, .bearable = ~0U },
		{ "PEBS_ENABLE", 0x3f1, .bearable = ~0U },
		{ "DS_AREA", 0x600, .bearable = ~0U },
		{ "PERF_METRICS", 0x329, .bearable = ~0U },
		extras,
	}, amd[] = {
		{ "the global control", MSR_AMD_GLOBAL_CTL, .fatal = HOLLOW | EMU_WRITES_FAULT },
		{ "the acknowledge register", 0xc0000302, .bearable = bearable },
	}, p4[] = {
		{ "one ESCR", 0x3b8, .bearable = ~0U },
		{ "all ESCRs", 0x3a0, 0x3e1, .fatal = HOLLOW | EMU_WRITES_FAULT },
	};

	REQUIRE(hw.global_control || hw.p4, "this PMU has only counters and selectors");
	for (int i = 0; hw.version && i < ARRAY_SIZE(intel); i++)
		try_if_present(&intel[i]);
	for (int i = 0; hw.amd && i < ARRAY_SIZE(amd); i++)
		try_if_present(&amd[i]);
	for (int i = 0; hw.p4 && i < ARRAY_SIZE(p4); i++)
		try_if_present(&p4[i]);
}

TEST_F(machine, hollow_extra_registers_count_nothing_else)
{
	REQUIRE(has_offcore(), "needs a model with OFFCORE_RSP");
	try_lie(&extras, HOLLOW, NULL);
}

TEST_F(machine, the_probe_is_put_off_to_the_first_open)
{
	struct perf_event_attr busy;
	struct pmu builtin;

	REQUIRE_SHARED();
	REQUIRE(hw.version < 6, "on version 6 the kernel's reservation excludes nothing");
	builtin = pmu_builtin();
	busy = event_attr_on(&builtin, "branches");
	try_lies(&everything, &busy);
	if (has_offcore())
		try_lie(&extras, HOLLOW, &busy);
}

PMU_TEST_MAIN
