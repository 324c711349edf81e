/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A repair to waking from a suspend. SeaBIOS puts a jump at 0x10000, starts the
 * other CPUs there, waits until it has counted them, and restores that memory.
 * After a suspend its variables are read-only, so it finds the old count and
 * does not wait. A CPU that is slow to start then executes whatever the kernel
 * keeps at 0x10000.
 *
 * So we drop that startup IPI. Nothing is lost: a CPU that started in time
 * would only spin on a lock that it cannot write, until the kernel restarts it.
 */
#ifndef EMU_STARTUP_H
#define EMU_STARTUP_H

#include "exec/address-spaces.h"

#define FIRMWARE_STARTUP_VECTOR 0x10
#define FIRMWARE_VARIABLES 0xf0000

/** emu_drops_startup() - Whether this is the waking firmware's startup IPI. */
static inline bool emu_drops_startup(int vector)
{
    MemoryRegionSection variables;

    if (vector != FIRMWARE_STARTUP_VECTOR || !current_cpu ||
        (cpu_env(current_cpu)->cr[0] & CR0_PG_MASK)) {
        return false;
    }
    variables = memory_region_find(get_system_memory(), FIRMWARE_VARIABLES, 1);
    memory_region_unref(variables.mr);
    return variables.readonly;
}

#endif
