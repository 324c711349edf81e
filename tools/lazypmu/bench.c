// SPDX-License-Identifier: GPL-2.0
/* lazypmu bench: finds the drivers, chooses the rows, and measures them in turns. */
#include <fnmatch.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "bench.h"
#include "emu_abi.h"
#include "event.h"

#define FLOOR_PMU	"lazypmu_floor"
#define EMULATED_ROUNDS	3
#define TIMED_ROUNDS	7

struct trial {
	const struct row *row;
	const struct pmu *driver;
	struct meter *meter;
};

static void check_driver(const char *name)
{
	struct perf_event_attr attr = event_attr_on(&(struct pmu) { name }, "branches");
	/* It names no CPU, as this process may be on a core of another type. */
	int fd = event_try(&attr, 0, -1, -1);

	if (fd < 0)
		die(EXIT_CANNOT, "cannot count on %s: %s; 'lazypmu doctor' says why", name,
		    strerror(-fd));
	close(fd);
}

/* Also binds this process, and so all that it starts, to one CPU. */
static void find_drivers(struct pmu *drivers)
{
	const char *builtin = builtin_pmu(), *ours = "lazypmu";
	bool loaded = exists(LAZYPMU_SYSFS);

	if (!loaded && !builtin)
		die(EXIT_CANNOT, "no driver has counters here; 'lazypmu doctor' says why");
	/* The built-in driver's PMU is then lazypmu's column, and that driver has none. */
	if (dropin_loaded()) {
		ours = builtin;
		builtin = NULL;
	}
	if (builtin)
		check_driver(builtin);
	if (loaded)
		check_driver(ours);

	setenv("LAZYPMU_PMU", loaded ? ours : builtin, 1);
	pmu_init();
	if (loaded)
		drivers[LAZYPMU] = pmu;
	if (builtin)
		drivers[BUILTIN] = pmu_builtin();
	if (exists(PMU_DEVICES "/" FLOOR_PMU))
		drivers[FLOOR] = pmu_describe(FLOOR_PMU);
}

static int common_counters(const struct pmu *drivers)
{
	int fit = pmu.fit;

	return drivers[BUILTIN].name && drivers[BUILTIN].fit < fit ? drivers[BUILTIN].fit : fit;
}

static void choose_rows(struct bench *bench, char *const *patterns, int n)
{
	bool chosen[MAX_ROWS] = {};
	int all = bench->nr_rows;

	if (!n)
		return;
	for (int i = 0; i < n; i++) {
		bool found = false;

		for (int r = 0; r < all; r++) {
			if (!fnmatch(patterns[i], bench->rows[r].name, FNM_LEADING_DIR)) {
				chosen[r] = true;
				found = true;
			}
		}
		if (!found)
			die(EXIT_USAGE, "no row is named '%s'; try 'lazypmu bench --list'",
			    patterns[i]);
	}
	bench->nr_rows = 0;
	for (int r = 0; r < all; r++)
		if (chosen[r])
			bench->rows[bench->nr_rows++] = bench->rows[r];
}

static void list_rows(const struct bench *bench)
{
	json_object *names = json_object_new_array();

	for (int r = 0; r < bench->nr_rows; r++)
		put_text(names, NULL, bench->rows[r].name);
	print_names(names);
}

static void trial_run(void *arg)
{
	const struct trial *trial = arg;

	/* The fair class's own work varies by more than the drivers differ. Needs root. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { .sched_priority = 1 });
	trial->row->run(trial->row, trial->driver, trial->meter);
}

/* A new process each time, so that no right to RDPMC is left from the last. */
static void measure(const struct bench *bench, const struct row *row, enum column column)
{
	const struct pmu *driver = &bench->drivers[column];
	struct trial trial = { row, driver->name ? driver : NULL, &row->meters[column] };
	int status;

	if ((column != BASELINE && !driver->name) || (column == FLOOR && row->needs_hardware))
		return;
	trial.meter->gauge = bench->gauge;
	if (waitpid(child_start(trial_run, &trial), &status, 0) < 0 || status)
		die(EXIT_CANNOT, "row %s failed on %s", row->name, driver->name ?: "its baseline");
}

/*
 * The drivers take turns at going first. The pause lets lazypmu take its watch off the
 * kernel's register writes, which would otherwise add to the built-in driver's cost.
 */
static void measure_round(const struct bench *bench, int round)
{
	for (int i = 0; i < NR_COLUMNS; i++) {
		enum column column = i ? BUILTIN + (i + round) % (NR_COLUMNS - BUILTIN) : BASELINE;

		if (column == BASELINE || column == BUILTIN)
			wait_for_quiet();
		for (int r = 0; r < bench->nr_rows; r++)
			measure(bench, &bench->rows[r], column);
	}
}

static int bench_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "quick", no_argument, NULL, 'q' },
		{ "list", no_argument, NULL, 'l' },
		{ "rounds", required_argument, NULL, 'r' },
		{ "time", no_argument, NULL, 't' },
		{}
	};
	static struct bench bench;
	bool quick = false, list = false;
	int letter;

	bench.gauge = emu_present() ? EMULATED : emu_nested() ? NESTED : TIMED;
	while ((letter = next_option(argc, argv, "qlr:t", options)) != -1) {
		quick |= letter == 'q';
		list |= letter == 'l';
		if (letter == 't')
			bench.gauge = TIMED;
		if (letter == 'r')
			bench.rounds = option_number("--rounds", 1, MAX_ROUNDS);
	}
	if (!bench.rounds)
		bench.rounds = quick ? 1 : bench.gauge == TIMED ? TIMED_ROUNDS : EMULATED_ROUNDS;

	if (list) {
		hw = hw_probe();
		bench.nr_rows = rows_list(bench.rows, hw.general ?: BUDGET_COUNTERS, hw.fixed);
	} else {
		bool watchdog = setting_is("/proc/sys/kernel/nmi_watchdog", "1");

		find_drivers(bench.drivers);
		bench.nr_rows = rows_list(bench.rows, common_counters(bench.drivers),
					  watchdog ? MIN(hw.fixed, 2) : hw.fixed);
	}
	if (quick && optind == argc)
		choose_rows(&bench, (char *[]) { "budget" }, 1);
	choose_rows(&bench, argv + optind, argc - optind);
	if (list) {
		list_rows(&bench);
		return EXIT_YES;
	}

	for (int r = 0; r < bench.nr_rows; r++)
		bench.rows[r].meters = shared_alloc(NR_COLUMNS * sizeof(struct meter));
	for (int round = 0; round < bench.rounds; round++)
		measure_round(&bench, round);
	bench_report(&bench);
	return EXIT_YES;
}

const struct command bench_command = {
	.name = "bench",
	.summary = "measure lazypmu beside the built-in driver",
	.help = "Usage: lazypmu bench [OPTION...] [ROW...]\n\n"
		"Measure what each driver adds to a context switch, a sample and a read: time on\n"
		"a real PMU; register accesses and kernel instructions in the emulator; exits\n"
		"and instructions of host and guest under KVM in the emulator.\n"
		"ROW is a row's name, its group or a pattern: budget/four, call, 'tasks/2*'.\n\n"
		"  -q, --quick        one round, of the budget rows unless others are named\n"
		"  -l, --list         list the rows, and measure nothing\n"
		"  -r, --rounds N     measure each row N times (default 7; emulated, 3)\n"
		"  -t, --time         measure time even in the emulator\n",
	.run = bench_main,
};
