/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A repair to QEMU 10.0. It drops the translations of a byte before it stores
 * the new value, so another CPU can translate the old one again in between.
 * Linux patches its code behind an INT3, and removes that last. If the INT3
 * lives on in a translation, the kernel dies of a breakpoint that is not there.
 */
#ifndef EMU_BREAKPOINT_H
#define EMU_BREAKPOINT_H

#include "exec/cpu_ldst.h"
#include "exec/tb-flush.h"

#define OPCODE_INT3 0xcc

/**
 * emu_drop_stale_int3() - Translate again if memory no longer holds this INT3.
 * @vector: What the instruction is about to raise.
 * @length: The instruction's length.
 */
static inline void emu_drop_stale_int3(CPUX86State *env, int vector, int length)
{
    if (vector == EXCP03_INT3 && length == 1 &&
        cpu_ldub_code(env, env->segs[R_CS].base + env->eip) != OPCODE_INT3) {
        tb_flush(env_cpu(env));
        cpu_loop_exit(env_cpu(env));
    }
}

#endif
