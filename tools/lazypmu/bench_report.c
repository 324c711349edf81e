// SPDX-License-Identifier: GPL-2.0
/* Prints the benchmark's results. A driver's figure is what it adds to the baseline's median. */
#include <sys/utsname.h>

#include "bench.h"
#include "emu_abi.h"
#include "event.h"

#define TITLE_WIDTH	39

static const char *const column_keys[NR_COLUMNS] = { "baseline", "builtin", "lazypmu", "floor" };
static const char *const column_titles[NR_COLUMNS] = { "", "built-in", "lazypmu", "floor" };
static const char *const metric_keys[NR_METRICS] = {
	"writes", "reads", "exits", "instructions", "ns"
};

static const char *why_skipped(const struct row *row)
{
	for (int column = 0; column < NR_COLUMNS; column++)
		if (*row->meters[column].skipped)
			return row->meters[column].skipped;
	return NULL;
}

static struct spread added(const struct row *row, enum column column, enum metric metric)
{
	struct spread own = meter_spread(&row->meters[column], metric);
	struct spread base = meter_spread(&row->meters[BASELINE], metric);

	if (column == BASELINE)
		return own;
	return (struct spread) { own.least - base.least, own.low - base.median,
				 own.median - base.median, own.high - base.median };
}

static void put_figure(json_object *parent, const char *key, double value)
{
	char text[LINE_BYTES];

	snprintf(text, sizeof(text), "%.2f", value);
	put(parent, key, json_object_new_double_s(value, text));
}

static void put_column(json_object *parent, const struct row *row, enum column column)
{
	json_object *figures = put(parent, column_keys[column], json_object_new_object());

	put_int(figures, "batches", row->meters[column].count);
	for (int metric = 0; metric < NR_METRICS; metric++) {
		struct spread spread;
		json_object *object;

		if (!(row->meters[column].gauge & 1 << metric))
			continue;
		spread = added(row, column, metric);
		object = put(figures, metric_keys[metric], json_object_new_object());
		put_figure(object, "least", spread.least);
		put_figure(object, "low", spread.low);
		put_figure(object, "median", spread.median);
		put_figure(object, "high", spread.high);
	}
}

static void put_row(json_object *rows, const struct row *row)
{
	json_object *object = put(rows, NULL, json_object_new_object());

	put_text(object, "name", row->name);
	put_text(object, "title", row->title);
	put_text(object, "unit", row->unit);
	put_text(object, "skipped", why_skipped(row));
	if (row->budgeted) {
		put_int(object, "events", row->events.a + row->events.b + row->events.pinned);
		put_int(object, "write_budget", row->events.writes);
	}
	for (int column = 0; column < NR_COLUMNS && !why_skipped(row); column++)
		if (row->meters[column].count)
			put_column(object, row, column);
}

static void report_json(const struct bench *bench, const char *profile, const char *policy)
{
	json_object *report = json_object_new_object(), *rows;
	struct utsname system;

	uname(&system);
	put_bool(report, "emulated", profile);
	put_bool(report, "nested", emu_nested());
	put_text(report, "profile", profile);
	put_text(report, "kernel", system.release);
	put_text(report, "mode", setting(LAZYPMU_SYSFS "/caps/mode"));
	put_text(report, "switch_policy", policy);
	put_int(report, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
	put_bool(report, "global_control", hw.global_control);
	put_int(report, "rounds", bench->rounds);
	rows = put(report, "rows", json_object_new_array());
	for (int r = 0; r < bench->nr_rows; r++)
		put_row(rows, &bench->rows[r]);
	print_json(report);
}

/* Whether @metric, which is one that comes before the cost, is in the table. */
static bool shows_count(const struct bench *bench, enum column column, enum metric metric)
{
	return bench->gauge & 1 << metric && column != FLOOR;
}

static int count_width(enum metric metric)
{
	return strlen(metric_keys[metric]) + 1;
}

static bool shows_ratio(const struct bench *bench, enum column column)
{
	return column != BUILTIN && bench->drivers[BUILTIN].name;
}

/* The floor has only its ratio, if it can have one, to keep the table narrow. */
static bool shows_cost(const struct bench *bench, enum column column)
{
	return column != FLOOR || !shows_ratio(bench, column);
}

static void print_heading(const struct bench *bench)
{
	char titles[LINE_BYTES], *end = titles;

	printf("\n%*s", TITLE_WIDTH, "");
	for (int column = BUILTIN; column < NR_COLUMNS; column++) {
		const char *start = end;

		if (!bench->drivers[column].name)
			continue;
		end += sprintf(end, " |");
		for (int count = 0; count < INSTRUCTIONS; count++)
			if (shows_count(bench, column, count))
				end += sprintf(end, "%*s", count_width(count), metric_keys[count]);
		if (shows_cost(bench, column))
			end += sprintf(end, "%9s%6s", bench->gauge == TIMED ? "ns" : "instr", "+-");
		if (shows_ratio(bench, column))
			end += sprintf(end, "%6s", "ratio");
		printf(" | %-*s", (int)(end - start - strlen(" | ")), column_titles[column]);
	}
	printf("\n%*s%s\n", TITLE_WIDTH, "", titles);
}

/* Fills @width columns with @value, in thousands or millions if it is too long. */
static void print_figure(int width, double value)
{
	static const char *const suffixes[] = { "", "k", "M", "G" };
	char text[LINE_BYTES];

	for (int i = 0; i < ARRAY_SIZE(suffixes); i++, value /= 1000) {
		bool fraction = value > -10 && value < 10 && value != (long)value;

		if (snprintf(text, sizeof(text), "%.*f%s", fraction, value, suffixes[i]) < width)
			break;
	}
	printf("%*s", width, text);
}

static void print_cell(const struct bench *bench, const struct row *row, enum column column)
{
	enum metric metric = bench->gauge == TIMED ? NANOSECONDS : INSTRUCTIONS;
	struct spread cost = added(row, column, metric), builtin, base;

	printf(" |");
	for (int count = 0; count < INSTRUCTIONS; count++)
		if (shows_count(bench, column, count))
			print_figure(count_width(count), added(row, column, count).median);
	if (shows_cost(bench, column)) {
		print_figure(9, cost.median);
		print_figure(6, (cost.high - cost.low) / 2);
	}
	if (!shows_ratio(bench, column))
		return;
	/* A ratio to something that is lost in its own spread would mislead. */
	builtin = added(row, BUILTIN, metric);
	base = added(row, BASELINE, metric);
	if (builtin.median > builtin.high - builtin.low + base.high - base.low)
		printf("%6.2f", cost.median / builtin.median);
	else
		printf("%6s", "-");
}

static void print_row(const struct bench *bench, const struct row *row)
{
	int group = strcspn(row->name, "/");

	if (row == bench->rows || strncmp(row->name, row[-1].name, group) ||
	    strcmp(row->unit, row[-1].unit))
		printf("%.*s: added to %s%s\n", group, row->name, row->unit,
		       row->budgeted ? " of task A, task B" : "");
	printf(" %-*s", TITLE_WIDTH - 1, row->title);
	if (why_skipped(row))
		printf(" | skipped: %s", why_skipped(row));
	for (int column = BUILTIN; column < NR_COLUMNS && !why_skipped(row); column++)
		if (row->meters[column].count)
			print_cell(bench, row, column);
	putchar('\n');
}

static void report_table(const struct bench *bench, const char *profile, const char *policy)
{
	if (!profile)
		printf("Time on CPU %d.\n", cpu_number(0));
	else if (bench->gauge == NESTED)
		printf("KVM ON AN EMULATED PMU (%s): exits, and instructions of host and guest.\n",
		       profile);
	else if (bench->gauge == TIMED)
		printf("EMULATED PMU (%s): these times say nothing about hardware.\n", profile);
	else
		printf("EMULATED PMU (%s): register accesses and kernel instructions, not time.\n",
		       profile);
	printf("Medians, +- half the interquartile range, and the ratio to the built-in driver.\n");
	if (policy)
		printf("lazypmu's switch policy is %s.\n", policy);
	else
		printf("lazypmu is not loaded.\n");
	if (pmu.dropin)
		printf("In drop-in mode it serves the PMU %s. Unload it to measure the built-in driver.\n",
		       pmu.name);

	print_heading(bench);
	for (int r = 0; r < bench->nr_rows; r++)
		print_row(bench, &bench->rows[r]);
}

void bench_report(const struct bench *bench)
{
	char profile[EMU_PROFILE_SIZE], policy[LINE_BYTES];
	bool loaded = file_read(LAZYPMU_SYSFS "/switch_policy", policy);
	bool emulated = emu_present() || emu_nested();

	if (emulated)
		emu_profile(profile);
	if (want_json)
		report_json(bench, emulated ? profile : NULL, loaded ? policy : NULL);
	else
		report_table(bench, emulated ? profile : NULL, loaded ? policy : NULL);
}
