/* SPDX-License-Identifier: GPL-2.0 */
/* Loading and unloading the module from a test. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

#include "test.h"
#include "system.h"

#define BM_PMU		"lazypmu_bm"
#define RELEASE_POLL_US	20000
/* The module lets go within about a second. The rest is for a slow machine. */
#define RELEASE_POLLS	1500

#define REQUIRE_MODULE() do {					\
	REQUIRE_EMULATOR();					\
	REQUIRE_LAZYPMU("is no module");			\
} while (0)

/** module_file() - open the module's file */
static inline int module_file(void)
{
	return sys(open(getenv("LAZYPMU_MODULE") ?: "", O_RDONLY), "open $LAZYPMU_MODULE");
}

/** try_load() - load the module from @file; returns 0 or an errno */
static inline int try_load(int file, const char *parameters)
{
	return syscall(SYS_finit_module, file, parameters, 0) ? errno : 0;
}

/** load() - load the module, and make it the PMU under test */
static inline void load(void)
{
	int file = module_file(), err = try_load(file, "");

	must(!err, "finit_module: %s", strerror(err));
	close(file);
	pmu = pmu_describe("lazypmu");
}

/** refresh() - load the module if need be, and read its type, which an earlier test may change */
static inline void refresh(void)
{
	if (access("/sys/module/lazypmu", F_OK))
		load();
	pmu = pmu_describe("lazypmu");
}

/** try_unload() - unload the module; returns 0 or an errno */
static inline int try_unload(void)
{
	return syscall(SYS_delete_module, "lazypmu", O_NONBLOCK) ? errno : 0;
}

/** nothing_remains() - the module must have left no file, and no counter enabled */
static inline void nothing_remains(void)
{
	static const char *const paths[] = {
		"/sys/module/lazypmu",
		LAZYPMU_DEVICES "/lazypmu",
		LAZYPMU_DEVICES "/" BM_PMU,
		"/sys/kernel/debug/lazypmu",
		"/sys/kernel/tracing/events/lazypmu",
	};

	for (int i = 0; i < ARRAY_SIZE(paths); i++)
		must(access(paths[i], F_OK), "%s remains", paths[i]);
	must(!enabled_counters(), "a counter remains enabled");
}

/** unload() - unload the module, which must succeed at once */
static inline void unload(void)
{
	int err = try_unload();

	must(!err, "delete_module: %s", strerror(err));
	nothing_remains();
}

/** unload_when_released() - the same after closing a software event, which the module must notice */
static inline void unload_when_released(void)
{
	int polls = RELEASE_POLLS, err;

	while ((err = try_unload()) == EWOULDBLOCK && --polls)
		usleep(RELEASE_POLL_US);
	must(!err, "delete_module after the last close: %s", strerror(err));
	nothing_remains();
}

/** must_refuse_unload() - something must be holding the module */
static inline void must_refuse_unload(void)
{
	int err;

	/* Look first: an unload that wrongly succeeds may take the machine down. */
	must(file_number("/sys/module/lazypmu/refcnt", 0) > 0, "nothing holds the module");
	err = try_unload();
	must(err == EWOULDBLOCK, "delete_module is not refused as busy: %s", strerror(err));
}

/** bm_present() - whether the module has registered its PMU for Branch Monitoring */
static inline bool bm_present(void)
{
	return !access(LAZYPMU_DEVICES "/" BM_PMU, F_OK);
}

/** bm_event_attr() - event_attr() for some event of that PMU */
static inline struct perf_event_attr bm_event_attr(void)
{
	return event_attr_on(&(struct pmu) { .name = BM_PMU }, "rets");
}

#endif
