/* SPDX-License-Identifier: GPL-2.0 */
/* "Did you mean": the known name that is nearest to an unknown one. */
#ifndef LAZYPMU_SUGGEST_H
#define LAZYPMU_SUGGEST_H

#include <stddef.h>

#define MAX_NAME	256

/**
 * struct suggestion - a search for the nearest name; start with only @unknown set
 * @unknown: what was typed
 * @best: the nearest name so far, or empty
 * @distance: how many edits turn @unknown into @best
 */
struct suggestion {
	const char *unknown;
	char best[MAX_NAME];
	size_t distance;
};

/** suggest() - compare one known name with what was typed, and keep it if it is the nearest */
void suggest(struct suggestion *suggestion, const char *known);

/** suggestion_text() - the end of an error message, empty if no name was near */
const char *suggestion_text(const struct suggestion *suggestion);

#endif
