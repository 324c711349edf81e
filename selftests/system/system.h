/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the tests of the whole machine: exact measurements, and a look at the registers. */
#ifndef SELFTESTS_SYSTEM_H
#define SELFTESTS_SYSTEM_H

#include <fcntl.h>
#include <sys/syscall.h>

#include "check.h"
#include "emu_abi.h"
#include "ring.h"
#include "work.h"

/* The long forms take minutes, and more on the checking kernel. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	1800

/* Long enough that no throttle holds a sample back. */
#define METER_PERIOD	200003

/** rounds() - @quick for 'make test', @stress for 'make stress' */
static inline int rounds(int quick, int stress)
{
	return env_number("LAZYPMU_STRESS", 0) ? stress : quick;
}

/**
 * struct meter - a counting and a sampling event of this task, and what they must have seen
 * @counter: counts instructions
 * @sampler: samples branches
 * @instructions: expected so far
 * @branches: expected so far
 * @samples: taken so far
 */
struct meter {
	int counter;
	struct ring sampler;
	uint64_t instructions, branches, samples;
};

/** meter_try() - open a meter on @driver; false if the other driver has the counters */
static inline bool meter_try(struct meter *meter, const struct pmu *driver)
{
	struct perf_event_attr attr = event_attr_on(driver, "instructions");

	*meter = (struct meter) { .counter = event_try(&attr, 0, -1, -1) };
	if (meter->counter == -EBUSY)
		return false;
	must(meter->counter >= 0, "cannot count on %s: %s", driver->name, strerror(-meter->counter));
	attr = event_attr_on(driver, "branches");
	attr.sample_period = METER_PERIOD;
	attr.sample_type = PERF_SAMPLE_IP;
	ring_open(&meter->sampler, &attr);
	return true;
}

/** meter_open() - the same, where the counters must be free */
static inline void meter_open(struct meter *meter, const struct pmu *driver)
{
	must(meter_try(meter, driver), "%s finds the counters busy", driver->name);
}

/** meter_run() - run @work, after which both counts and the number of samples must be exact */
static inline void meter_run(struct meter *meter, const struct work *work)
{
	work_run(work);
	meter->instructions += work_instructions(work, false);
	meter->branches += work_branches(work, false);
	meter->samples += ring_drain(&meter->sampler);
	must_count("the instruction count", event_count(meter->counter), meter->instructions);
	must_count("the branch count", event_count(meter->sampler.fd), meter->branches);
	must_count("the number of samples", meter->samples, meter->branches / METER_PERIOD);
}

/** meter_close() - close both events */
static inline void meter_close(struct meter *meter)
{
	ring_close(&meter->sampler);
	close(meter->counter);
}

/** work_everywhere() - a script that takes samples on both of the first two CPUs, and sleeps */
static inline struct work work_everywhere(void)
{
	struct work work = work_new(1, METER_PERIOD + 777);

	work_migrate(&work);
	work_sleep(&work);
	return work;
}

/** driver_works() - a fresh meter on @driver must be exact */
static inline void driver_works(const struct pmu *driver)
{
	struct work work = work_everywhere();
	struct meter meter;

	meter_open(&meter, driver);
	meter_run(&meter, &work);
	meter_close(&meter);
}

/** cpu_set_online() - plug cpu_number(@n) in or out, until the test ends */
static inline void cpu_set_online(int n, bool online)
{
	char path[LINE_BYTES];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu_number(n));
	setting_set(path, online ? "1" : "0");
}

/** peek() - what the emulator says this CPU's PMU register @msr holds; 0 if there is none */
static inline uint64_t peek(uint32_t msr)
{
	uint64_t value;

	return emu_peek(msr, &value) ? value : 0;
}

/** selector_msr() - the control register of general counter @n of @cpu */
static inline uint32_t selector_msr(const struct hw *cpu, int n)
{
	if (cpu->p4)
		return 0x360 + n;
	if (cpu->amd)
		return cpu->general > 4 ? 0xc0010200 + 2 * n : 0xc0010000 + n;
	return cpu->version >= 6 ? 0x1901 + 4 * n : 0x186 + n;
}

/** enabled_counters() - how many of this CPU's counters a booting kernel would find enabled */
static inline int enabled_counters(void)
{
	struct hw cpu = hw_probe();
	int enabled = 0;

	for (int n = 0; n < cpu.general; n++)
		enabled += peek(selector_msr(&cpu, n)) >> (cpu.p4 ? 12 : 22) & 1;
	for (int n = 0; n < cpu.fixed; n++)
		enabled += !!(peek(0x38d) >> 4 * n & 3);
	return enabled;
}

#endif
