// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "emu_test.h"
#include "event.h"
#include "fixture.h"

/* A prime, so that a stray count is unlikely to divide. */
#define TURNS		7
#define MAX_TRIES	1000
#define CORE_TYPE_ATOM	0x20

uint64_t measure(const struct gauge *gauge, void (*workload)(long turns), long turns)
{
	for (int try = 0; try < MAX_TRIES; try++) {
		long before = switches();
		uint64_t start = gauge->read(gauge->arg), end;

		workload(turns);
		end = gauge->read(gauge->arg);
		if (!gauge->alone || switches() == before)
			return end - start;
	}
	must(false, "never had the CPU alone");
	return 0;
}

uint64_t per_turn(const struct gauge *gauge, void (*workload)(long turns))
{
	uint64_t more = measure(gauge, workload, 2 + TURNS) - measure(gauge, workload, 2);

	must(more % TURNS == 0, "%d turns counted %" PRIu64, TURNS, more);
	return more / TURNS;
}

bool profile_in(const char *names)
{
	char name[LINE_BYTES];
	int length;

	for (; sscanf(names, "%31s%n", name, &length) == 1; names += length)
		if (profile_is(name))
			return true;
	return false;
}

long option(const char *name, long fallback)
{
	char profile[EMU_PROFILE_SIZE], key[LINE_BYTES];
	const char *value;

	emu_profile(profile);
	snprintf(key, sizeof(key), ",%s=", name);
	value = strstr(profile, key);
	if (!value)
		return fallback;
	value += strlen(key);
	return strncmp(value, "on", 2) ? strtol(value, NULL, 0) : 1;
}

bool visit_cpu(int cpu)
{
	cpu_set_t mask = {};

	CPU_SET(cpu, &mask);
	if (sched_setaffinity(0, sizeof(mask), &mask))
		return false;
	hw = hw_probe();
	context("CPU %d", cpu);
	return true;
}

bool on_atom(void)
{
	return hw.hybrid && emu_call(0x1a, 0, 0).eax >> 24 == CORE_TYPE_ATOM;
}

struct perf_event_attr generic(uint64_t config)
{
	const char *name = !hw.hybrid ? "cpu" : on_atom() ? "cpu_atom" : "cpu_core";
	char path[LINE_BYTES];

	snprintf(path, sizeof(path), LAZYPMU_DEVICES "/%s/type", name);
	pmu.cpu = -1;
	pmu.type = file_number(path, -1);
	must(pmu.type >= 0, "the built-in driver has not registered '%s'", name);
	return generic_attr(PERF_TYPE_HARDWARE, config);
}

uint64_t read_event(long fd)
{
	return event_count(fd);
}
