// SPDX-License-Identifier: GPL-2.0
/* Finds the subcommand, and handles the options that all of them take. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "suggest.h"

static const struct command *const commands[] = {
	&status_command, &doctor_command, &plan_command, &count_command, &bench_command, NULL
};
static const struct command *command;

bool want_json;

static void print_help(FILE *out)
{
	fputs("Usage: lazypmu COMMAND [--json] [OPTION...]\n       lazypmu --version\n\n", out);
	for (int i = 0; commands[i]; i++)
		fprintf(out, "  %-8s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'lazypmu COMMAND --help' and 'man lazypmu' say more.\n"
	      "Exit status: 0 yes, 1 no, 2 bad usage or input, 3 no report could be made.\n", out);
}

static _Noreturn void finish(int status)
{
	if (fflush(stdout) || ferror(stdout))
		die(EXIT_CANNOT, "cannot write the report: %m");
	exit(status);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	struct option names[16] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
	};
	int letter, lead = strspn(letters, "+-");
	char all[32];

	for (int i = 0; options[i].name; i++)
		names[2 + i] = options[i];
	/* A leading '-' or '+' must stay in front. */
	snprintf(all, sizeof(all), "%.*s:hj%s", lead, letters, letters + lead);
	while ((letter = getopt_long(argc, argv, all, names, NULL)) == 'j')
		want_json = true;

	if (letter == 'h') {
		printf("%s  -j, --json         print the report as JSON\n", command->help);
		finish(EXIT_YES);
	}
	if (letter == ':')
		die(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
	if (letter == '?')
		die(EXIT_USAGE, "bad option '%s'; try 'lazypmu %s --help'",
		    optopt && strncmp(argv[optind - 1], "--", 2) ? format("-%c", optopt) :
		    argv[optind - 1], command->name);
	return letter;
}

int option_number(const char *option, int low, int high)
{
	char *end;
	long number = strtol(optarg, &end, 10);

	if (end == optarg || *end || number < low || number > high)
		die(EXIT_USAGE, "%s takes a number from %d to %d, not '%s'", option, low, high,
		    optarg);
	return number;
}

void no_more_arguments(int argc, char **argv)
{
	if (optind < argc)
		die(EXIT_USAGE, "%s takes no argument such as '%s'", command->name, argv[optind]);
}

static _Noreturn void reject_command(const char *name)
{
	struct suggestion suggestion = { name };

	for (int i = 0; commands[i]; i++)
		suggest(&suggestion, commands[i]->name);
	die(EXIT_USAGE, "unknown command '%s'%s", name,
	    *suggestion.best ? suggestion_text(&suggestion) : "; try 'lazypmu --help'");
}

int main(int argc, char **argv)
{
	for (; argc > 1 && !strcmp(argv[1], "--json"); argc--, argv++)
		want_json = true;
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		finish(EXIT_YES);
	}
	if (!strcmp(argv[1], "--version")) {
		puts("lazypmu " VERSION);
		finish(EXIT_YES);
	}
	for (int i = 0; commands[i]; i++) {
		command = commands[i];
		if (!strcmp(argv[1], command->name))
			finish(command->run(argc - 1, argv + 1));
	}
	reject_command(argv[1]);
}
