// SPDX-License-Identifier: GPL-2.0
/* The file in which lazypmu count keeps a baseline. Documentation/command.rst has its format. */
#include <cpuid.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count.h"
#include "emu_abi.h"

#define FORMAT		1
#define MAX_FILE_MIB	4
#define UTF8_MARK	"\ufeff"

/* The hardware decides what a count means, so the driver is no part of this name. */
static char *pmu_identity(void)
{
	unsigned int signature, vendor[4] = {}, unused, family;
	char profile[EMU_PROFILE_SIZE];

	if (emu_present()) {
		emu_profile(profile);
		return format("emulated %s", profile);
	}
	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	return format("%s-%u-%X", (char *)vendor, family,
		      (signature >> 4 & 0xf) | (signature >> 12 & 0xf0));
}

json_object *baseline_new(const struct event_list *list, char **command, const u64 *counts)
{
	json_object *report = allocated(json_object_new_object()), *array;

	put_int(report, "format", FORMAT);
	put_text(report, "pmu", pmu_identity());
	array = put(report, "command", json_object_new_array());
	while (*command)
		put_text(array, NULL, *command++);
	array = put(report, "counts", json_object_new_array());
	for (int n = 0; n < list->count; n++) {
		json_object *entry = put(array, NULL, json_object_new_object());

		put_text(entry, "event", list->events[n].text);
		put_int(entry, "count", counts[n]);
	}
	return report;
}

static json_object *field(json_object *object, const char *key, json_type type, const char *path)
{
	json_object *value = json_object_object_get(object, key);

	if (!json_object_is_type(value, type))
		die(EXIT_USAGE, "%s is not a baseline: it lacks the %s \"%s\"", path,
		    json_type_to_name(type), key);
	return value;
}

static json_object *parse_file(const char *path)
{
	static char text[(MAX_FILE_MIB << 20) + 2];
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, sizeof(text) - 1, file) : 0;
	enum json_tokener_error error;
	json_object *report;

	if (!file || ferror(file))
		die(EXIT_USAGE, "cannot read %s: %m", path);
	fclose(file);
	if (size > MAX_FILE_MIB << 20)
		die(EXIT_USAGE, "%s is larger than %d MiB, the limit for a baseline", path,
		    MAX_FILE_MIB);
	report = json_tokener_parse_verbose(text + strspn(text, UTF8_MARK), &error);
	if (error)
		die(EXIT_USAGE, "%s is not a baseline, which is JSON in UTF-8: %s", path,
		    json_tokener_error_desc(error));
	return report;
}

json_object *baseline_read(const char *path)
{
	json_object *report = parse_file(path), *counts;
	int version = json_object_get_int(field(report, "format", json_type_int, path));
	const char *pmu, *here = pmu_identity();

	if (version != FORMAT)
		die(EXIT_USAGE, "%s has format %d, and this lazypmu reads format %d", path, version,
		    FORMAT);
	pmu = json_object_get_string(field(report, "pmu", json_type_string, path));
	if (strcmp(pmu, here))
		die(EXIT_USAGE, "%s was counted on the PMU '%s', and this is '%s': %s", path, pmu, here,
		    "their counts cannot be compared");
	counts = field(report, "counts", json_type_array, path);
	if (!json_object_array_length(counts) || json_object_array_length(counts) > MAX_EVENTS)
		die(EXIT_USAGE, "%s is not a baseline: it must have 1 to %d counts", path, MAX_EVENTS);
	for (size_t n = 0; n < json_object_array_length(counts); n++) {
		json_object *entry = json_object_array_get_idx(counts, n);

		field(entry, "event", json_type_string, path);
		if (json_object_get_int64(field(entry, "count", json_type_int, path)) < 0)
			die(EXIT_USAGE, "%s is not a baseline: a count is negative", path);
	}
	return counts;
}

/* Every count is of user mode, so "cycles" and "cycles:u" are one event. */
static size_t name_length(const char *event)
{
	return strlen(event) - (matches("*:u", event) ? strlen(":u") : 0);
}

u64 baseline_count(json_object *counts, const char *event, const char *path)
{
	size_t length = name_length(event);

	for (size_t n = 0; n < json_object_array_length(counts); n++) {
		json_object *entry = json_object_array_get_idx(counts, n);
		const char *name = json_object_get_string(json_object_object_get(entry, "event"));

		if (name_length(name) == length && !strncasecmp(name, event, length))
			return json_object_get_int64(json_object_object_get(entry, "count"));
	}
	die(EXIT_USAGE, "%s has no count of '%s'", path, event);
}

void baseline_write(const char *path, json_object *report)
{
	char *target = realpath(path, NULL) ?: format("%s", path);
	char *draft = format("%s.%d", target, getpid());
	struct stat old;
	FILE *file;
	int error;

	if (!stat(target, &old) && !S_ISREG(old.st_mode))
		die(EXIT_USAGE, "cannot save to %s, which is not a plain file", path);
	file = fopen(draft, "we");
	if (file && fprintf(file, "%s\n", json_object_to_json_string_ext(report, JSON_STYLE)) > 0 &&
	    !fclose(file) && !rename(draft, target))
		return;
	error = errno;
	unlink(draft);
	die(EXIT_CANNOT, "cannot write %s: %s", path, strerror(error));
}
