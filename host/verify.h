/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checking that a CPU's registers are what its description says. A hypervisor
 * may show a PMU whose registers fault, read as zero or ignore writes.
 *
 * Every access here survives a fault. The rest of the module relies on these
 * checks, and uses accesses that do not.
 */
#ifndef LAZYPMU_HOST_VERIFY_H
#define LAZYPMU_HOST_VERIFY_H

#include "host/core_type.h"

/**
 * lpmu_verify_bits() - find out whether some bits of a register can be changed
 * @addr:	a register of this CPU, which is put back as it was
 * @bits:	bits that do no harm if they change for a moment
 *
 * Interrupts must be off.
 *
 * Return: 0, -EIO if an access faults, or -ENODEV if the bits do not change.
 */
int lpmu_verify_bits(u32 addr, u64 bits);

/**
 * lpmu_verify_firmware() - add the counters that firmware uses here to a type's
 * @arg: this CPU's &struct lpmu_type
 *
 * For smp_call_function_single(). It writes no register.
 */
void lpmu_verify_firmware(void *arg);

/**
 * lpmu_verify_registers() - try each register that the module would use here
 * @arg: this CPU's &struct lpmu_type, whose &lpmu_type.firmware is complete
 *
 * For smp_call_function_single(), with the built-in driver locked out.
 *
 * Counters that do not work are added to &lpmu_type.dead. Shared PMCs and
 * settings that do not work are taken out of the description. If the PMU cannot
 * be driven at all, &lpmu_type.broken gets the reason.
 */
void lpmu_verify_registers(void *arg);

#endif /* LAZYPMU_HOST_VERIFY_H */
