// SPDX-License-Identifier: GPL-2.0
/* Reads lists of events, as people type them and editors save them, and splits them up. */
#include <ctype.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

#define MAX_LIST_BYTES	(MAX_LIST_MIB << 20)
#define NO_BRACES	(-1)

/**
 * struct scanner - a position in a list
 * @at: the next byte
 * @path: the list's file, or NULL
 * @line: the line of @at
 */
struct scanner {
	const char *at;
	const char *path;
	int line;
};

static char *origin(const struct scanner *scanner)
{
	return scanner->path ? format("%s:%d: ", scanner->path, scanner->line) : format("%s", "");
}

/* Returns the length of the blank or quote at @text, or 0. Pasted text brings those beyond ASCII. */
static size_t blank(const char *text)
{
	static const char *const blanks[] = {
		" ", "\t", "\f", "\"", "'",
		"\u00a0", "\u200b", "\u202f", "\ufeff", "\u2018", "\u2019", "\u201c", "\u201d", NULL
	};

	for (int i = 0; blanks[i]; i++)
		if (!strncmp(text, blanks[i], strlen(blanks[i])))
			return strlen(blanks[i]);
	return 0;
}

static void skip_separators(struct scanner *scanner)
{
	for (;;) {
		const char *at = scanner->at;

		if (*at == '\n' || (*at == '\r' && at[1] != '\n'))
			scanner->line++;
		if (*at == '#')
			scanner->at += strcspn(at, "\r\n");
		else if (*at && strchr(",;\\\r\n", *at))
			scanner->at++;
		else if (blank(at))
			scanner->at += blank(at);
		else
			return;
	}
}

/*
 * Quotes are blanks, except in perf's name='a=b,c'. There they may also be escaped for a shell, as
 * in \'a=b,c\'. If such a value comes next, this skips it and returns it in plain single quotes.
 */
static char *take_quoted(struct scanner *scanner)
{
	static const char quotes[] = "'\"\\";
	const char *start = scanner->at + strspn(scanner->at, quotes), *end = start;

	while (isalnum((unsigned char)*end) || (*end && strchr("_*?[].-,=:", *end)))
		end++;
	if (start == scanner->at || !strspn(end, quotes) || start + strcspn(start, ",=:") >= end)
		return NULL;
	scanner->at = end + strspn(end, quotes);
	return format("'%.*s'", (int)(end - start), start);
}

static void append(const struct scanner *scanner, char *word, const char *text, size_t length)
{
	size_t used = strlen(word);

	if (used + length >= MAX_NAME)
		die(EXIT_USAGE, "%s'%.20s...' is longer than %d bytes", origin(scanner), word,
		    MAX_NAME - 1);
	memcpy(word + used, text, length);
	word[used + length] = '\0';
}

/* Between the slashes of "pmu/a,b/", commas and blanks do not end the word. */
static char *take_word(struct scanner *scanner)
{
	char word[MAX_NAME] = "", *quoted;
	bool in_terms = false;

	while (!strchr(in_terms ? "\r\n" : "\r\n#,;\\{}", *scanner->at)) {
		const char *at = scanner->at;

		if (blank(at) && !in_terms)
			break;
		scanner->at += blank(at) ?: 1;
		if (blank(at))
			continue;
		append(scanner, word, at, 1);
		/* In "mem:0x1000/8", the slash is followed by a length instead of by terms. */
		in_terms ^= *at == '/' && (in_terms || !is_breakpoint(word) || !isdigit(at[1]));
		quoted = in_terms && *at == '=' ? take_quoted(scanner) : NULL;
		if (quoted)
			append(scanner, word, quoted, strlen(quoted));
		free(quoted);
	}
	return format("%s", word);
}

static void add_event(struct event_list *list, struct scanner *scanner, int braces)
{
	if (list->count == MAX_EVENTS)
		die(EXIT_USAGE, "%sa list may have %d events at most", origin(scanner), MAX_EVENTS);
	list->events[list->count] = (struct event) {
		.origin = origin(scanner),
		.text = take_word(scanner),
		.unit = braces == NO_BRACES ? list->count : braces,
	};
	list->count++;
}

static void close_braces(struct event_list *list, struct scanner *scanner, int braces)
{
	char *modes = NULL;

	if (braces == NO_BRACES)
		die(EXIT_USAGE, "%s'}' closes no group", origin(scanner));
	if (braces == list->count)
		die(EXIT_USAGE, "%sa group is empty", origin(scanner));
	if (*++scanner->at == ':') {
		scanner->at++;
		modes = take_word(scanner);
	}
	for (int i = braces; i < list->count; i++)
		list->events[i].brace_modes = modes;
}

void list_add(struct event_list *list, const char *text, const char *path)
{
	struct scanner scanner = { text, path, 1 }, opening = scanner;
	int braces = NO_BRACES;

	for (skip_separators(&scanner); *scanner.at; skip_separators(&scanner)) {
		if (*scanner.at == '{') {
			if (braces != NO_BRACES)
				die(EXIT_USAGE, "%sgroups cannot be nested", origin(&scanner));
			braces = list->count;
			opening = scanner;
			scanner.at++;
		} else if (*scanner.at == '}') {
			close_braces(list, &scanner, braces);
			braces = NO_BRACES;
		} else {
			add_event(list, &scanner, braces);
		}
	}
	if (braces != NO_BRACES)
		die(EXIT_USAGE, "%s'{' is never closed", origin(&opening));
}

/*
 * Windows's shell and spreadsheets save UTF-16, which they start with a byte order mark. Any other
 * file needs no conversion: events are ASCII, and a comment may be in any character set.
 * Returns the text, which is valid until the next call, and updates @size.
 */
static char *decode(char *bytes, size_t *size, const char *path)
{
	static char text[2 * MAX_LIST_BYTES];
	size_t room = sizeof(text) - 1;
	char *end = text;
	iconv_t utf16;

	if (memcmp(bytes, "\xff\xfe", 2) && memcmp(bytes, "\xfe\xff", 2))
		return bytes;
	utf16 = iconv_open("UTF-8", "UTF-16");
	if (utf16 == (iconv_t)-1 || iconv(utf16, &bytes, size, &end, &room) == (size_t)-1)
		die(EXIT_USAGE, "cannot read %s as UTF-16: %m", path);
	iconv_close(utf16);
	*end = '\0';
	*size = end - text;
	return text;
}

void list_add_file(struct event_list *list, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	char *bytes = allocated(calloc(MAX_LIST_BYTES + 2, 1)), *text;
	size_t size = file ? fread(bytes, 1, MAX_LIST_BYTES + 1, file) : 0;

	if (file == stdin)
		path = "standard input";
	if (!file || ferror(file))
		die(EXIT_USAGE, "cannot read %s: %m", path);
	if (file != stdin)
		fclose(file);
	if (size > MAX_LIST_BYTES)
		die(EXIT_USAGE, "%s is larger than %d MiB, the limit for a list", path, MAX_LIST_MIB);
	text = decode(bytes, &size, path);
	if (strlen(text) != size)
		die(EXIT_USAGE, "%s holds a NUL byte: save the list as UTF-8 text", path);
	/* DOS marks the end of a file with this byte. */
	if (size && text[size - 1] == '\x1a')
		text[size - 1] = '\0';
	list_add(list, text, path);
	free(bytes);
}

void list_move(struct event_list *from, struct event_list *to,
	       bool (*test)(const struct event *event))
{
	int count = from->count, unit = NO_BRACES, kept_unit = 0, moved_unit = 0;

	from->count = 0;
	for (int n = 0; n < count; n++) {
		struct event event = from->events[n];
		struct event_list *list = test(&event) ? to : from;

		/* Events that shared braces still do, in each list, but their indices change. */
		if (event.unit != unit) {
			unit = event.unit;
			kept_unit = from->count;
			moved_unit = to->count;
		}
		event.unit = list == to ? moved_unit : kept_unit;
		list->events[list->count++] = event;
	}
}
