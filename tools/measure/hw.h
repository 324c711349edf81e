/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID says of the counters, independently of either driver, and raw access to them. */
#ifndef MEASURE_HW_H
#define MEASURE_HW_H

#include "util.h"

#define RDPMC_FIXED	0x40000000U
#define MAX_COUNTERS	64

/**
 * struct hw - one CPU's PMU
 * @amd: AMD or Hygon
 * @p4: a Pentium 4
 * @hybrid: the machine has two core types
 * @global_control: one register starts and stops every counter
 * @force_abort: TSX corrupts counter 3 unless transactions are made to abort
 * @family: CPUID family
 * @model: CPUID model
 * @version: Intel's architectural version, or 0
 * @width: bits in a general counter
 * @general: number of general counters
 * @fixed: number of fixed counters
 * @index: RDPMC index of each general counter, then of each fixed one
 */
struct hw {
	bool amd, p4, hybrid, global_control, force_abort;
	int family, model, version, width, general, fixed;
	uint32_t index[MAX_COUNTERS];
};

/** hw_probe() - describe the CPU that the caller runs on */
struct hw hw_probe(void);

/** profile_is() - whether this is the emulator's profile @name, with whatever options */
bool profile_is(const char *name);

/** profile_has() - whether this is the emulator with @option, such as "smt=on" */
bool profile_has(const char *option);

/** rdpmc_allowed() - whether RDPMC works for the caller now, rather than faulting */
bool rdpmc_allowed(void);

#endif
