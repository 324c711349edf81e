/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What QEMU's translator calls in the emulated PMU.
 *
 * An instruction is tallied after its last operation that can fault. So one
 * that faults, or that QEMU abandons and runs again, needs no correction.
 */
#ifndef EMU_PMU_TRANSLATE_H
#define EMU_PMU_TRANSLATE_H

#include "pmu.h"
#include "exec/translator.h"
#include "tcg/tcg-op.h"

/**
 * struct EmuInsn - The instruction that is being translated.
 * @mode: Where its block runs.
 * @may_exit: Its block may be left for an interrupt.
 * @open: It has been decoded, and each way out of it is to tally it.
 * @class: Its class if predicted right; CLASS_TAKEN for any conditional branch.
 * @backward: A conditional branch points backwards.
 * @next_eip: The address after a call or an indirect jump.
 * @steps: Its block's STEP_* flags. The rest is set only if it may be reported.
 * @eip: Its address.
 * @length: Its length.
 * @access: STEP_LOADS and STEP_STORES.
 * @operand: The address of that access.
 */
typedef struct EmuInsn {
    EmuMode mode;
    bool may_exit;
    bool open;
    EmuClass class;
    bool backward;
    TCGv next_eip;
    uint32_t steps;
    TCGv eip;
    int length;
    uint32_t access;
    TCGv operand;
} EmuInsn;

/** emu_gen_init() - Make the TCG globals. */
void emu_gen_init(void);

/** emu_gen_begin() - An instruction is about to be decoded. */
void emu_gen_begin(EmuInsn *insn, const DisasContextBase *db);

/**
 * emu_gen_open() - It is valid, and none of its code has been emitted.
 * @insn: With @class and what that needs filled in.
 * @leaves: It ends in a helper that does not return.
 */
void emu_gen_open(EmuInsn *insn, bool leaves);

/** emu_gen_direct_jump() - A jump to @diff past its end is about to follow. */
void emu_gen_direct_jump(EmuInsn *insn, int diff, bool taken);

/**
 * emu_gen_end() - Its code has been emitted.
 * @insn: The instruction.
 * @reached: That code runs on to this point.
 * @eip: Holds the target of an indirect branch or a return.
 */
void emu_gen_end(EmuInsn *insn, bool reached, TCGv eip);

#endif
