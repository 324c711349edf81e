/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the tests of the drop-in mode, which need a guest that was booted with --dropin. */
#ifndef SELFTESTS_DROPIN_H
#define SELFTESTS_DROPIN_H

#include "module.h"

#define RETAKE_MS	"/sys/module/lazypmu/parameters/retake_ms"

#define REQUIRE_DROPIN() do {					\
	REQUIRE_EMULATOR();					\
	REQUIRE(pmu.dropin, "needs lazypmu in drop-in mode");	\
	dropin_load("");					\
} while (0)

/**
 * struct hands - what the module's status says of a CPU
 * @ours: lazypmu drives it
 * @changes: how often it has changed hands
 * @line: the CPU's whole line
 */
struct hands {
	bool ours;
	long changes;
	char line[2 * LINE_BYTES];
};

/** hands_of() - read the status of the CPU with this number */
static inline struct hands hands_of(int cpu)
{
	FILE *status = fopen("/sys/kernel/debug/lazypmu/status", "r");
	struct hands hands;

	must(status, "cannot read the status: %m");
	do {
		must(fgets(hands.line, sizeof(hands.line), status), "CPU %d has no driver", cpu);
	} while (atoi(hands.line + strlen("cpu=")) != cpu || !strstr(hands.line, " driver="));
	fclose(status);
	hands.ours = strstr(hands.line, " driver=lazypmu");
	hands.changes = atol(strstr(hands.line, " changes=") + strlen(" changes="));
	return hands;
}

/** await_ours() - wait until lazypmu drives a CPU */
static inline void await_ours(int cpu)
{
	for (int polls = RELEASE_POLLS; !hands_of(cpu).ours; usleep(RELEASE_POLL_US))
		must(--polls, "lazypmu does not get its CPU: %s", hands_of(cpu).line);
}

/** dropin_load() - load the module in drop-in mode unless it is loaded, with more @parameters */
static inline void dropin_load(const char *parameters)
{
	char text[LINE_BYTES];
	int file, err;

	if (dropin_loaded())
		return;
	snprintf(text, sizeof(text), "mode=dropin %s", parameters);
	file = module_file();
	err = try_load(file, text);
	must(!err, "finit_module: %s", strerror(err));
	close(file);
}

/** dropin_unload() - unload the module, which no event holds */
static inline void dropin_unload(void)
{
	int err = try_unload();

	must(!err, "delete_module: %s", strerror(err));
}

/** retake_after() - set retake_ms; unlike setting_set(), this survives an unload */
static inline void retake_after(const char *ms)
{
	must(!file_write(RETAKE_MS, ms), "cannot set retake_ms to %s", ms);
}

/**
 * unserved_attr() - event_attr(@items), which lazypmu leaves to the built-in driver
 *
 * It has a config2, which the built-in driver ignores on every emulated CPU.
 */
static inline struct perf_event_attr unserved_attr(const char *items)
{
	struct perf_event_attr attr = event_attr(items);

	attr.config2 = 1;
	return attr;
}

/** flip_hands() - for child_start(): keep making its CPU change hands, if retake_ms is short */
static inline void flip_hands(void *mask)
{
	struct perf_event_attr attr = unserved_attr("branches");
	struct work work = work_spin(1000);
	int fd = event_open(&attr);

	sys(sched_setaffinity(0, sizeof(cpu_set_t), mask), "sched_setaffinity");
	work_gate(&work, fd);
	for (uint64_t runs = 1;; runs++) {
		work_run(&work);
		must_count("the unserved count", event_count(fd), runs * work_branches(&work, false));
		usleep(random() % 20000);
	}
}

#endif
