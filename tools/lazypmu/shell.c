// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "shell.h"

static bool needs_no_quotes(unsigned char c)
{
	return isalnum(c) || strchr("%+,-./:=@_", c);
}

/*
 * Every shell can make any byte with printf, but drops the newlines at the end of its output.
 * Only those are written as $'\n', which older versions of dash do not know.
 */
static void quote_with_printf(FILE *out, const char *word)
{
	const char *end = word + strlen(word);

	while (end > word && end[-1] == '\n')
		end--;
	fputs("\"$(printf '", out);
	for (; word < end; word++) {
		unsigned char c = *word;

		/* printf would take '%' for a conversion, and a leading '-' for an option. */
		if (c == ' ' || (needs_no_quotes(c) && c != '%' && c != '-'))
			fputc(c, out);
		else
			fprintf(out, c == '\n' ? "\\n" : "\\%03o", c);
	}
	fputs("')\"", out);
	for (; *end; end++)
		fputs("$'\\n'", out);
}

void shell_quote(FILE *out, const char *word)
{
	bool plain = *word;

	if (!is_printable_utf8(word)) {
		quote_with_printf(out, word);
		return;
	}
	for (const char *c = word; *c; c++)
		plain &= needs_no_quotes(*c);
	fputs(plain ? "" : "'", out);
	for (; *word; word++)
		fprintf(out, *word == '\'' ? "'\\''" : "%c", *word);
	fputs(plain ? "" : "'", out);
}

static bool is_program(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISREG(file.st_mode) && file.st_mode & 0111;
}

bool shell_can_run(const char *word)
{
	char *folders = format("%s", getenv("PATH") ?: ""), *rest = folders;
	bool found = is_program(word);

	while (rest && !found) {
		char *path = format("%s/%s", strsep(&rest, ":"), word);

		found = is_program(path);
		free(path);
	}
	free(folders);
	return found;
}
