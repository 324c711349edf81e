/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands share: exit statuses, errors, options and JSON. */
#ifndef LAZYPMU_CLI_H
#define LAZYPMU_CLI_H

#include <getopt.h>
#include <json-c/json.h>
#include <linux/compiler.h>
#include <stdbool.h>
#include <stddef.h>

#define PMU_DEVICES	"/sys/bus/event_source/devices"
#define LAZYPMU_SYSFS	PMU_DEVICES "/lazypmu"
#define SOLE_MODE	"initcall_blacklist=init_hw_perf_events"
#define MAX_CPU		8191
#define JSON_STYLE \
	(JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE)

enum exit_status {
	EXIT_YES,
	EXIT_NO,	/* the report's answer is no */
	EXIT_USAGE,	/* bad options or input */
	EXIT_CANNOT,	/* no report could be made */
};

/**
 * struct command - a subcommand
 * @name: its word on the command line
 * @summary: one line for the overall help
 * @help: its own help
 * @run: takes the arguments, of which @name is the first, and returns an &enum exit_status
 */
struct command {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(int argc, char **argv);
};

extern const struct command status_command, doctor_command, plan_command, count_command,
	bench_command;

/* Set by --json. */
extern bool want_json;

/* Printable text that die() appends to a message about bad options or input. */
extern const char *usage_hint;

/** next_option() - like getopt_long(), but handles --json, --help and errors itself */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/** option_number() - the value of @option; dies unless it is a number from @low to @high */
int option_number(const char *option, int low, int high);

/** no_more_arguments() - die if anything follows the options */
void no_more_arguments(int argc, char **argv);

/** die() - print the message, made safe for a terminal, and exit with @status */
_Noreturn void die(enum exit_status status, const char *fmt, ...) __printf(2, 3);

/** allocated() - return @memory, or die if it is NULL */
void *allocated(void *memory);

/** format() - a new string, made as by printf() */
char *format(const char *fmt, ...) __printf(1, 2);

/** make_lower() - change @text to lower case */
void make_lower(char *text);

/** matches() - whether @text fits @pattern, written as for bash's extglob, in any letter case */
bool matches(const char *pattern, const char *text);

/** matches_any() - whether @text matches() one of @patterns, which end with NULL */
bool matches_any(const char *const *patterns, const char *text);

/** printable() - a new copy of @text, with \xNN for each byte that the locale cannot safely show */
char *printable(const char *text);

/** is_printable_utf8() - whether @text is UTF-8 that a terminal can safely show on one line */
bool is_printable_utf8(const char *text);

/** exists() - whether there is a file at @path */
bool exists(const char *path);

/** file_has() - whether a line of @path holds @text */
bool file_has(const char *path, const char *text);

/** setting() - the first line of @path, valid until the next call; NULL if it cannot be read */
const char *setting(const char *path);

/** setting_is() - whether the first line of @path is @value */
bool setting_is(const char *path, const char *value);

/** builtin_pmu() - the name of the kernel's own core PMU, or NULL if it has none */
const char *builtin_pmu(void);

/** put() - add @value to @parent, under @key or, if that is NULL, as an element; returns @value */
json_object *put(json_object *parent, const char *key, json_object *value);

/** put_text() - put() a string, with \xNN for each byte that is not UTF-8; NULL gives null */
void put_text(json_object *parent, const char *key, const char *text);

/** put_printable() - put() the printable() form of @text */
void put_printable(json_object *parent, const char *key, const char *text);

/** put_hex() - put() a string such as "0xc4", since JSON's numbers lose bits beyond 2^53 */
void put_hex(json_object *parent, const char *key, unsigned long long bits);

/** put_int() - put() a whole number */
void put_int(json_object *parent, const char *key, long long number);

/** put_bool() - put() true or false */
void put_bool(json_object *parent, const char *key, bool truth);

/** print_json() - print @report on standard output, and free it */
void print_json(json_object *report);

/** print_names() - print an array of strings, as JSON or one a line, and free it */
void print_names(json_object *names);

#endif
