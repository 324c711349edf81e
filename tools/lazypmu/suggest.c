// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "cli.h"
#include "suggest.h"

/* Returns the Levenshtein distance, ignoring letter case. @known must be shorter than MAX_NAME. */
static size_t edit_distance(const char *typed, const char *known)
{
	size_t length = strlen(known), row[MAX_NAME];

	for (size_t k = 0; k <= length; k++)
		row[k] = k;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t k = 1; k <= length; k++) {
			size_t replace = diagonal + (tolower(*typed) != tolower(known[k - 1]));

			diagonal = row[k];
			row[k] = MIN(replace, MIN(row[k], row[k - 1]) + 1);
		}
	}
	return row[length];
}

void suggest(struct suggestion *suggestion, const char *known)
{
	size_t length = strlen(suggestion->unknown), limit = length / 2, distance;

	if (strlen(known) >= MAX_NAME)
		return;
	distance = edit_distance(suggestion->unknown, known);
	/* A name is offered if it is near to what was typed, or if it contains what was typed. */
	if (distance > limit && (length < 3 || !strcasestr(known, suggestion->unknown)))
		return;
	if (*suggestion->best && distance >= suggestion->distance)
		return;
	suggestion->distance = distance;
	snprintf(suggestion->best, sizeof(suggestion->best), "%s", known);
}

const char *suggestion_text(const struct suggestion *suggestion)
{
	static char text[2 * MAX_NAME];

	snprintf(text, sizeof(text), "; did you mean '%s'?", suggestion->best);
	return *suggestion->best ? text : "";
}
