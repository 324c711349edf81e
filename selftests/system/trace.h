/* SPDX-License-Identifier: GPL-2.0 */
/* Recording the kernel's tracepoints, and reading them back as text. */
#ifndef SELFTESTS_TRACE_H
#define SELFTESTS_TRACE_H

#include <fcntl.h>

#include "event.h"

#define TRACING		"/sys/kernel/tracing/"
#define ALL_CPUS	(-1)

/* A filter for an address in a module's code, which lies above that of the kernel. */
#define IN_A_MODULE(field)	field " >= 0xffffffffa0000000"

/** trace_stop() - stop recording */
static inline void trace_stop(void)
{
	setting_set(TRACING "tracing_on", "0");
}

/** trace_start() - start recording; this waits for no other CPU */
static inline void trace_start(void)
{
	setting_set(TRACING "tracing_on", "1");
}

/** trace_clear() - stop recording, and forget what was recorded */
static inline void trace_clear(void)
{
	trace_stop();
	close(sys(open(TRACING "trace", O_WRONLY | O_TRUNC), "clear the trace"));
}

/**
 * trace_select() - trace_clear(), and choose one more tracepoint until the test ends
 * @event: its system and name, as in "sched/sched_switch"
 * @filter: which hits to record, or NULL for all
 */
static inline void trace_select(const char *event, const char *filter)
{
	char path[LINE_BYTES];

	snprintf(path, sizeof(path), TRACING "events/%s/filter", event);
	must(!file_write(path, filter ?: "0"), "cannot write %s", path);
	trace_clear();
	snprintf(path, sizeof(path), TRACING "events/%s/enable", event);
	setting_set(path, "1");
}

/** trace_read() - call @fn(line, @arg) for each record of @cpu or of ALL_CPUS; none may be lost */
static inline void trace_read(int cpu, void (*fn)(const char *, void *), void *arg)
{
	char path[LINE_BYTES] = TRACING "trace", line[2 * LINE_BYTES];
	unsigned long kept, written;
	FILE *file;

	if (cpu != ALL_CPUS)
		snprintf(path, sizeof(path), TRACING "per_cpu/cpu%d/trace", cpu);
	file = fopen(path, "r");
	must(file, "%s: %m", path);
	while (fgets(line, sizeof(line), file)) {
		*strchrnul(line, '\n') = '\0';
		if (sscanf(line, "# entries-in-buffer/entries-written: %lu/%lu", &kept, &written) == 2)
			must(kept == written, "the trace holds %lu of %lu records", kept, written);
		else if (*line != '#')
			fn(line, arg);
	}
	fclose(file);
}

#endif
