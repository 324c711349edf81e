/* SPDX-License-Identifier: GPL-2.0 */
/* Quoting for the shell, and finding commands as the shell does. */
#ifndef LAZYPMU_SHELL_H
#define LAZYPMU_SHELL_H

#include <stdbool.h>
#include <stdio.h>

/** shell_quote() - print @word, in printable text on one line, for a shell to read back exactly */
void shell_quote(FILE *out, const char *word);

/** shell_can_run() - whether @word names a program, by its path or through $PATH */
bool shell_can_run(const char *word);

#endif
