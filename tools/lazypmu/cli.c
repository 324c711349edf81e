// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "cli.h"
#include "util.h"

const char *usage_hint = "";

void *allocated(void *memory)
{
	if (!memory) {
		fputs("lazypmu: out of memory\n", stderr);
		exit(EXIT_CANNOT);
	}
	return memory;
}

static char *vformat(const char *fmt, va_list args)
{
	char *text;

	return allocated(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

void make_lower(char *text)
{
	for (; *text; text++)
		*text = tolower(*text);
}

bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD);
}

bool matches_any(const char *const *patterns, const char *text)
{
	while (*patterns && !matches(*patterns, text))
		patterns++;
	return *patterns;
}

static bool is_unicode(wchar_t c)
{
	return c <= 0x10ffff;
}

/* iswprint() also accepts characters that are invisible, or that reorder or break a line. */
static bool safe_to_show(wchar_t c)
{
	return iswprint(c) && c != 0x061c && c != 0xfeff && !(c >= 0x200b && c <= 0x200f) &&
	       !(c >= 0x2028 && c <= 0x202e) && !(c >= 0x2060 && c <= 0x206f);
}

/* Returns a new copy of @text, with \xNN for each byte that is not part of a character to @keep. */
static char *escape(const char *text, bool (*keep)(wchar_t c))
{
	char *copy = allocated(calloc(strlen(text) + 1, strlen("\\xNN"))), *end = copy;

	while (*text) {
		wchar_t c;
		ssize_t length = mbrtowc(&c, text, strnlen(text, MB_CUR_MAX), &(mbstate_t) {});

		if (length > 0 && keep(c)) {
			end = mempcpy(end, text, length);
			text += length;
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*text++);
		}
	}
	return copy;
}

/* Does the same, but reads @text as UTF-8 whatever the user's locale is. */
static char *escape_utf8(const char *text, bool (*keep)(wchar_t c))
{
	static locale_t utf8;
	locale_t before;
	char *copy;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	copy = escape(text, keep);
	uselocale(before);
	return copy;
}

char *printable(const char *text)
{
	return escape(text, safe_to_show);
}

bool is_printable_utf8(const char *text)
{
	char *safe = escape_utf8(text, safe_to_show);
	bool same = !strcmp(safe, text);

	free(safe);
	return same;
}

void die(enum exit_status status, const char *fmt, ...)
{
	char *message, *safe;
	va_list args;

	va_start(args, fmt);
	message = vformat(fmt, args);
	va_end(args);
	safe = printable(message);
	fprintf(stderr, "lazypmu: %s%s\n", safe, status == EXIT_USAGE ? usage_hint : "");
	free(message);
	free(safe);
	exit(status);
}

bool exists(const char *path)
{
	return !access(path, F_OK);
}

bool file_has(const char *path, const char *text)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char *line = NULL;
	size_t size;

	while (file && !found && getline(&line, &size, file) > 0)
		found = strstr(line, text);
	if (file)
		fclose(file);
	free(line);
	return found;
}

const char *setting(const char *path)
{
	static char line[LINE_BYTES];

	return file_read(path, line) ? line : NULL;
}

bool setting_is(const char *path, const char *value)
{
	const char *line = setting(path);

	return line && !strcmp(line, value);
}

const char *builtin_pmu(void)
{
	/* In sole mode these names are lazypmu's stand-ins. */
	if (setting_is(LAZYPMU_SYSFS "/caps/mode", "sole"))
		return NULL;
	if (exists(PMU_DEVICES "/cpu"))
		return "cpu";
	return exists(PMU_DEVICES "/cpu_core") ? "cpu_core" : NULL;
}

json_object *put(json_object *parent, const char *key, json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		allocated(NULL);
	return value;
}

void put_text(json_object *parent, const char *key, const char *text)
{
	char *valid = text ? escape_utf8(text, is_unicode) : NULL;

	put(parent, key, valid ? allocated(json_object_new_string(valid)) : NULL);
	free(valid);
}

void put_printable(json_object *parent, const char *key, const char *text)
{
	char *safe = printable(text);

	put_text(parent, key, safe);
	free(safe);
}

void put_hex(json_object *parent, const char *key, unsigned long long bits)
{
	char text[sizeof("0x") + 2 * sizeof(bits)];

	snprintf(text, sizeof(text), "0x%llx", bits);
	put_text(parent, key, text);
}

void put_int(json_object *parent, const char *key, long long number)
{
	put(parent, key, json_object_new_int64(number));
}

void put_bool(json_object *parent, const char *key, bool truth)
{
	put(parent, key, json_object_new_boolean(truth));
}

void print_json(json_object *report)
{
	puts(json_object_to_json_string_ext(report, JSON_STYLE));
	json_object_put(report);
}

void print_names(json_object *names)
{
	if (want_json) {
		print_json(names);
		return;
	}
	for (size_t i = 0; i < json_object_array_length(names); i++)
		puts(json_object_get_string(json_object_array_get_idx(names, i)));
	json_object_put(names);
}
