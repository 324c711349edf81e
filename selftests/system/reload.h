/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that change the emulated machine while the module is not loaded. */
#ifndef SELFTESTS_RELOAD_H
#define SELFTESTS_RELOAD_H

#include "module.h"

#define REQUIRE_RELOADABLE() do {				\
	REQUIRE_EMULATOR();					\
	REQUIRE_LAZYPMU("probes the PMU only at boot");		\
} while (0)

/** module_try_load() - load the module; returns 0 or the errno */
static inline int module_try_load(void)
{
	int file = module_file();
	int err = try_load(file, hw.version >= 6 ? "assume_idle=1" : "");

	close(file);
	return err;
}

/** module_load() - load the module, and describe it in pmu */
static inline void module_load(void)
{
	int err = module_try_load();

	must(!err, "finit_module: %s", strerror(err));
	pmu = pmu_describe("lazypmu");
}

/** module_unload() - unload the module if it is loaded; no event may be open */
static inline void module_unload(void)
{
	int err = try_unload();

	must(!err || err == ENOENT, "delete_module: %s", strerror(err));
}

/**
 * full_group_is_exact() - count @items on every counter that takes them
 * @items: as for event_attr()
 * @expected: gives the count of a workload, as work_branches() does
 *
 * Return: how many counters that was.
 */
static inline int full_group_is_exact(const char *items,
				      uint64_t (*expected)(const struct work *, bool))
{
	struct perf_event_attr attr = event_attr(items);
	int fds[MAX_COUNTERS], n = events_fit(&attr, -1);
	struct work work = work_new(1, 1000);

	must(n, "no counter takes %s", items);
	work_migrate(&work);
	group_open(fds, n, &attr);
	work_gate(&work, fds[0]);
	work_run(&work);
	for (int i = 0; i < n; i++)
		must_count(items, event_count(fds[i]), expected(&work, false));
	events_close(fds, n);
	return n;
}

#endif
