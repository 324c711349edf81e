// SPDX-License-Identifier: GPL-2.0
#include "event.h"
#include "pmu.h"

struct pmu pmu;
struct hw hw;

static struct {
	int number;
	cpu_set_t mask;
} cpus[MAX_CPUS];
static int nr_cpus;

static const char *file_of(const char *name, const char *file)
{
	static __thread char path[LINE_BYTES];

	snprintf(path, sizeof(path), LAZYPMU_DEVICES "/%s/%s", name, file);
	return path;
}

const char *pmu_file(const char *file)
{
	return file_of(pmu.name, file);
}

/* On a hybrid machine each built-in PMU lists its own CPUs, as in "0-3,8". */
static bool covers(const char *name, int cpu)
{
	char line[LINE_BYTES], *next = line;

	if (!file_read(file_of(name, "cpus"), line))
		return true;
	do {
		long first = strtol(next, &next, 10);
		long last = *next == '-' ? strtol(next + 1, &next, 10) : first;

		if (first <= cpu && cpu <= last)
			return true;
	} while (*next++ == ',');
	return false;
}

static void find_cpus(const char *name)
{
	cpu_set_t allowed;

	sys(sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");
	for (int cpu = 0; cpu < CPU_SETSIZE && nr_cpus < MAX_CPUS; cpu++) {
		if (!CPU_ISSET(cpu, &allowed) || !covers(name, cpu))
			continue;
		cpus[nr_cpus].number = cpu;
		CPU_SET(cpu, &cpus[nr_cpus].mask);
		nr_cpus++;
	}
	must(nr_cpus, "%s covers none of this process's CPUs", name);
}

static int probe_fit(const struct pmu *driver)
{
	struct perf_event_attr attr = event_attr_on(driver, "branches");
	int fit = events_fit(&attr, driver->cpu), err = fit ? 0 : event_error(&attr);

	must(fit, "cannot count on %s: %s%s", driver->name, strerror(err),
	     err == EBUSY ? " (the other driver has events; is kernel.nmi_watchdog 0?)" : "");
	/* Where cycles have no fixed counter, the watchdog takes a general one. */
	return fit - (!hw.fixed && file_number("/proc/sys/kernel/nmi_watchdog", 0) > 0 &&
		      (driver->builtin || driver->dropin));
}

static const char *builtin_name(void)
{
	static const char *const names[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" };

	for (int i = 0; i < ARRAY_SIZE(names); i++)
		if (!access(file_of(names[i], "type"), F_OK) && covers(names[i], cpu_number(0)))
			return names[i];
	return NULL;
}

static bool mode_is(const char *name)
{
	char mode[LINE_BYTES];

	return file_read(file_of("lazypmu", "caps/mode"), mode) && !strcmp(mode, name);
}

bool dropin_loaded(void)
{
	return mode_is("dropin");
}

struct pmu pmu_describe(const char *name)
{
	struct pmu driver = {
		.name = name,
		.type = file_number(file_of(name, "type"), -1),
		.builtin = strcmp(name, "lazypmu"),
		.dropin = dropin_loaded(),
		.sole = mode_is("sole") || !builtin_name(),
		.cpu = -1,
		.min_period = file_number(file_of(name, "caps/min_period"), 32),
	};

	must(driver.type >= 0, "there is no PMU '%s': load the module, or set LAZYPMU_PMU", name);
	driver.lazy = !driver.builtin || driver.dropin;
	driver.fit = probe_fit(&driver);
	return driver;
}

struct pmu pmu_builtin(void)
{
	must(!pmu.sole, "there is no built-in driver in sole mode");
	return pmu_describe(builtin_name());
}

const char *pmu_builtin_file(const char *file)
{
	return file_of(builtin_name(), file);
}

bool pmu_has(const char *file)
{
	return !access(pmu_file(file), F_OK);
}

void pmu_bind(void)
{
	if (!hw.hybrid)
		return;
	pmu.cpu = cpu_number(0);
	pmu.fit = probe_fit(&pmu);
}

void pmu_init(void)
{
	const char *name = getenv("LAZYPMU_PMU") ?: "lazypmu";

	find_cpus(name);
	cpu_move(0);
	hw = hw_probe();
	pmu = pmu_describe(name);
}

int cpu_count(void)
{
	return nr_cpus;
}

int cpu_number(int n)
{
	return cpus[n % nr_cpus].number;
}

const cpu_set_t *cpu_mask(int n)
{
	return &cpus[n % nr_cpus].mask;
}

int cpu_move(int n)
{
	sys(sched_setaffinity(0, sizeof(cpu_set_t), cpu_mask(n)), "sched_setaffinity");
	return cpu_number(n);
}

void set_realtime(bool on)
{
	sys(sched_setscheduler(0, on ? SCHED_FIFO : SCHED_OTHER, &(struct sched_param) { on }),
	    "sched_setscheduler");
}
