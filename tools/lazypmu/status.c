// SPDX-License-Identifier: GPL-2.0
/* lazypmu status: presents the module's debugfs file, which is lines of key=value words. */
#include <ctype.h>
#include <errno.h>
#include <linux/stringify.h>
#include <locale.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "events.h"
#include "pmu.h"

/* The status of the most CPUs that Linux supports, with every counter in use, is smaller. */
#define MAX_FILE_MIB	64
#define MAX_FILE_BYTES	(MAX_FILE_MIB << 20)
/* Far more than any PMU has. It bounds the memory that one CPU's report takes. */
#define MAX_CPU_COUNTERS	256

static const char *const masks[] = { "used_pmds", "used_pmcs", "dirty_pmds", NULL };
static const char *const totals[] = {
	"writes", "avoided", "reads", "scrubs", "moves", "interrupts", "throttles", NULL
};

/**
 * struct status - the file, and what to show of it
 * @path: its name
 * @text: all of it
 * @size: the length of @text
 * @only_cpu: the CPU to show, or -1 for all
 * @live: it is the running module's, not a saved copy
 */
struct status {
	char *path, *text;
	size_t size;
	int only_cpu;
	bool live;
};

/* A line of the file, with its words by key. */
struct line {
	const char *path;
	int number;
	json_object *words;
};

static const char *text_of(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static const char *word(const struct line *line, const char *key)
{
	const char *value = text_of(line->words, key);

	if (!value)
		die(EXIT_USAGE, "%s:%d: not lazypmu's status: no %s=", line->path, line->number, key);
	return value;
}

static long long number(const struct line *line, const char *key)
{
	const char *text = word(line, key);
	char *end;
	long long value = strtoull(text, &end, 0);

	if (end == text || *end)
		die(EXIT_USAGE, "%s:%d: %s=%s is not numeric", line->path, line->number, key, text);
	return value;
}

/*
 * Undoes the module's \xNN escapes, so that a name that is not ASCII is readable. A backslash
 * stays escaped, or it could be mistaken for the start of an escape.
 */
static void put_task_name(json_object *parent, const char *escaped)
{
	char *name = format("%s", escaped), *end = name;

	while (*escaped) {
		unsigned char byte = 0;

		if (!strncmp(escaped, "\\x", 2) && isxdigit(escaped[2]) && isxdigit(escaped[3]))
			byte = strtoul((char []){ escaped[2], escaped[3], 0 }, NULL, 16);
		if (byte && byte != '\\') {
			*end++ = byte;
			escaped += strlen("\\xNN");
		} else {
			*end++ = *escaped++;
		}
	}
	*end = '\0';
	put_printable(parent, "comm", name);
	free(name);
}

static void put_task(json_object *event, const struct line *line)
{
	long long pid = number(line, "pid");

	put(event, "pid", pid < 0 ? NULL : json_object_new_int64(pid));
	if (text_of(line->words, "comm"))
		put_task_name(event, word(line, "comm"));
	else
		put_text(event, "comm", NULL);
}

static void add_event(json_object *counter, const struct line *line, bool live)
{
	json_object *event = put(counter, "event", json_object_new_object());
	const char *name = NULL;

	if (live)
		name = event_name(number(line, "type"), number(line, "config"),
				  number(line, "config1"));
	put_text(event, "name", name);
	put_int(event, "id", number(line, "id"));
	put_int(event, "type", number(line, "type"));
	put_hex(event, "config", number(line, "config"));
	put_hex(event, "config1", number(line, "config1"));
	put_bool(event, "pinned", number(line, "pinned"));
	put_task(event, line);
}

static void add_counter(json_object *counters, const struct line *line, bool live)
{
	json_object *counter = put(counters, NULL, json_object_new_object()), *pmcs;
	char *list = printable(word(line, "pmcs"));

	if (json_object_array_length(counters) > MAX_CPU_COUNTERS)
		die(EXIT_USAGE, "%s:%d: not lazypmu's status: a CPU has more than %d counters",
		    line->path, line->number, MAX_CPU_COUNTERS);
	put_int(counter, "pmd", number(line, "pmd"));
	put_printable(counter, "name", word(line, "name"));
	put_printable(counter, "state", word(line, "state"));
	pmcs = put(counter, "pmcs", json_object_new_array());
	for (char *name = strtok(list, ","); name; name = strtok(NULL, ","))
		put_text(pmcs, NULL, name);
	free(list);
	if (text_of(line->words, "id"))
		add_event(counter, line, live);
	else
		put(counter, "event", NULL);
}

/* In drop-in mode: which driver has the CPU, and the event that made it the built-in one. */
static void add_hands(json_object *cpu, const struct line *line)
{
	json_object *cause;

	put_printable(cpu, "driver", word(line, "driver"));
	put_int(cpu, "changes", number(line, "changes"));
	cause = put(cpu, "cause", text_of(line->words, "reason") ? json_object_new_object() : NULL);
	if (!cause)
		return;
	put_printable(cause, "reason", word(line, "reason"));
	put_int(cause, "id", number(line, "id"));
	put_int(cause, "type", number(line, "type"));
	put_hex(cause, "config", number(line, "config"));
	put_task(cause, line);
}

static json_object *new_cpu(const struct line *line)
{
	json_object *cpu = json_object_new_object();

	put_int(cpu, "cpu", number(line, "cpu"));
	put_printable(cpu, "pmu", word(line, "pmu"));
	for (int i = 0; masks[i]; i++)
		put_hex(cpu, masks[i], number(line, masks[i]));
	for (int i = 0; totals[i]; i++)
		put_int(cpu, totals[i], number(line, totals[i]));
	if (text_of(line->words, "driver"))
		add_hands(cpu, line);
	put(cpu, "counters", json_object_new_array());
	return cpu;
}

static json_object *split_words(char *text)
{
	json_object *words = json_object_new_object();

	for (char *value = strtok(text, " \r\n"); value; value = strtok(NULL, " \r\n")) {
		const char *key = strsep(&value, "=");

		put_text(words, key, value);
	}
	return words;
}

static void read_file(struct status *status)
{
	enum exit_status failure = status->live ? EXIT_CANNOT : EXIT_USAGE;
	FILE *file = fopen(status->path, "re");

	if (!file)
		die(failure, "cannot read %s: %m", status->path);
	/* Pipes and debugfs tell no size. Pages that the file does not fill are never touched. */
	status->text = allocated(malloc(MAX_FILE_BYTES + 1));
	status->size = fread(status->text, 1, MAX_FILE_BYTES + 1, file);
	if (ferror(file))
		die(failure, "cannot read %s: %m", status->path);
	if (status->size > MAX_FILE_BYTES)
		die(failure, "%s is larger than %d MiB, the limit for a status file", status->path,
		    MAX_FILE_MIB);
	fclose(file);
}

typedef void show_fn(json_object *cpu, bool first);

static void finish_cpu(json_object *cpu, show_fn *show, bool first)
{
	if (cpu && show)
		show(cpu, first);
	json_object_put(cpu);
}

/*
 * Parses the file and passes each chosen CPU to @show, or only checks it if that is NULL. One CPU
 * is in memory at a time, as json-c needs many times the size of the text. Returns their number.
 */
static int walk_cpus(const struct status *status, show_fn *show)
{
	FILE *file = allocated(fmemopen(status->text, status->size, "r"));
	struct line line = { status->path };
	json_object *cpu = NULL;
	char text[BUFSIZ];
	int count = 0;

	while (fgets(text, sizeof(text), file)) {
		bool chosen;

		line.number++;
		line.words = split_words(text);
		chosen = number(&line, "cpu") == status->only_cpu || status->only_cpu < 0;
		if (chosen && cpu && text_of(line.words, "pmd")) {
			add_counter(json_object_object_get(cpu, "counters"), &line,
				    status->live && show);
		} else if (chosen) {
			finish_cpu(cpu, show, count++ == 1);
			cpu = new_cpu(&line);
		}
		json_object_put(line.words);
	}
	finish_cpu(cpu, show, count == 1);
	fclose(file);
	return count;
}

static char *status_path(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	struct mntent *mount = NULL;
	char *path;

	if (!exists(LAZYPMU_SYSFS))
		die(EXIT_CANNOT, "the module is not loaded; 'lazypmu doctor' says why");
	if (geteuid())
		die(EXIT_CANNOT, "status is for root only, as it shows other users' events");
	while (mounts && (mount = getmntent(mounts)) && strcmp(mount->mnt_type, "debugfs"))
		;
	if (!mount)
		die(EXIT_CANNOT, "status needs debugfs: mount -t debugfs none /sys/kernel/debug");
	path = format("%s/lazypmu/status", mount->mnt_dir);
	endmntent(mounts);
	return path;
}

static void add_driver(json_object *report)
{
	put_text(report, "pmu_name", setting(LAZYPMU_SYSFS "/caps/pmu_name"));
	put_text(report, "mode", setting(LAZYPMU_SYSFS "/caps/mode"));
	put_text(report, "switch_policy", setting(LAZYPMU_SYSFS "/switch_policy"));
	put_bool(report, "owned", setting_is(LAZYPMU_SYSFS "/owned", "1"));
}

static void print_task(json_object *event)
{
	if (text_of(event, "pid"))
		printf(", of task %s (%s)", text_of(event, "pid"), text_of(event, "comm") ?: "");
	else
		printf(", CPU-wide");
}

static void print_event(json_object *event)
{
	if (text_of(event, "name"))
		printf("%s", text_of(event, "name"));
	else if (strcmp(text_of(event, "config1"), "0x0"))
		printf("config=%s,config1=%s", text_of(event, "config"), text_of(event, "config1"));
	else
		printf("config=%s", text_of(event, "config"));
	if (json_object_get_boolean(json_object_object_get(event, "pinned")))
		printf(", pinned");
	print_task(event);
}

static void print_counter(json_object *counter)
{
	json_object *pmcs = json_object_object_get(counter, "pmcs");
	json_object *event = json_object_object_get(counter, "event");
	int width = 0;

	printf("  %-12s %-9s ", text_of(counter, "name"), text_of(counter, "state"));
	for (size_t i = 0; i < json_object_array_length(pmcs); i++)
		width += printf("%s%s", i ? "," : "",
				json_object_get_string(json_object_array_get_idx(pmcs, i)));
	if (event) {
		printf("%*s ", width < 22 ? 22 - width : 0, "");
		print_event(event);
	}
	putchar('\n');
}

static void print_hands(json_object *cpu)
{
	json_object *cause = json_object_object_get(cpu, "cause");

	printf("  driven by %s; changes of hands %s\n",
	       strcmp(text_of(cpu, "driver"), "builtin") ? text_of(cpu, "driver") :
	       "the built-in driver", text_of(cpu, "changes"));
	if (!cause)
		return;
	printf("  because of event %s (%s): type=%s,config=%s", text_of(cause, "id"),
	       text_of(cause, "reason"), text_of(cause, "type"), text_of(cause, "config"));
	print_task(cause);
	putchar('\n');
}

static void print_cpu(json_object *cpu, bool first)
{
	json_object *counters = json_object_object_get(cpu, "counters");

	printf("\nCPU %s, %s: used PMDs %s, used PMCs %s, dirty PMDs %s\n", text_of(cpu, "cpu"),
	       text_of(cpu, "pmu"), text_of(cpu, "used_pmds"), text_of(cpu, "used_pmcs"),
	       text_of(cpu, "dirty_pmds"));
	if (text_of(cpu, "driver"))
		print_hands(cpu);
	for (int i = 0; totals[i]; i++)
		printf("%s %s %s", i ? "," : " ", totals[i], text_of(cpu, totals[i]));
	printf("\n  %-12s %-9s %-22s %s\n", "COUNTER", "STATE", "DEPENDS ON", "EVENT");
	for (size_t i = 0; i < json_object_array_length(counters); i++)
		print_counter(json_object_array_get_idx(counters, i));
}

static void print_report(json_object *driver, const struct status *status)
{
	bool owned = json_object_get_boolean(json_object_object_get(driver, "owned"));

	if (status->live) {
		printf("%s, %s mode, policy %s", text_of(driver, "pmu_name"),
		       text_of(driver, "mode"), text_of(driver, "switch_policy"));
		if (!dropin_loaded())
			printf("; lazypmu %s the counters", owned ? "holds" : "does not hold");
		putchar('\n');
	}
	walk_cpus(status, print_cpu);
}

/* Prints one element of the array "cpus", indented to its depth in the report. */
static void print_json_cpu(json_object *cpu, bool first)
{
	char *text = format("%s", json_object_to_json_string_ext(cpu, JSON_STYLE));

	fputs(first ? "" : ",", stdout);
	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
		printf("\n    %s", line);
	free(text);
}

static void print_json_report(json_object *driver, const struct status *status)
{
	struct json_object_iter field;

	puts("{");
	json_object_object_foreachC(driver, field)
		printf("  \"%s\": %s,\n", field.key,
		       json_object_to_json_string_ext(field.val, JSON_STYLE));
	printf("  \"cpus\": [");
	walk_cpus(status, print_json_cpu);
	puts("\n  ]\n}");
}

static int status_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "on-cpu", required_argument, NULL, 'C' },
		{ "file", required_argument, NULL, 'f' },
		{}
	};
	struct status status = { .only_cpu = -1 };
	const char *saved = NULL;
	json_object *driver;
	int letter;

	while ((letter = next_option(argc, argv, "C:f:", options)) != -1) {
		if (letter == 'C')
			status.only_cpu = option_number("-C", 0, MAX_CPU);
		else
			saved = optarg;
	}
	no_more_arguments(argc, argv);
	setlocale(LC_CTYPE, want_json ? "C.UTF-8" : "");

	status.live = !saved;
	status.path = saved ? format("%s", saved) : status_path();
	read_file(&status);
	/* Check the whole file first, so that an error comes with no part of a report. */
	if (!walk_cpus(&status, NULL)) {
		if (status.only_cpu >= 0)
			die(EXIT_USAGE, "%s has no CPU %d", status.path, status.only_cpu);
		die(EXIT_USAGE, "%s is empty", status.path);
	}

	driver = json_object_new_object();
	if (status.live)
		add_driver(driver);
	if (want_json)
		print_json_report(driver, &status);
	else
		print_report(driver, &status);
	json_object_put(driver);
	free(status.text);
	free(status.path);
	return EXIT_YES;
}

const struct command status_command = {
	.name = "status",
	.summary = "show each counter, its event and its owner (root only)",
	.help = "Usage: lazypmu status [OPTION...]\n\n"
		"Show for each CPU the registers in use, the writes made and avoided, and each\n"
		"counter with its event, its owner and the control registers that it depends on.\n\n"
		"  -C, --on-cpu N     show only CPU N\n"
		"  -f, --file FILE    read a saved copy of debugfs's lazypmu/status, up to "
		__stringify(MAX_FILE_MIB) " MiB\n",
	.run = status_main,
};
