/* SPDX-License-Identifier: GPL-2.0-only */
/* Emits the code that tallies instructions and predicts branches. */
#include "qemu/osdep.h"
#include "translate.h"
#include "exec/helper-proto.h"
#include "exec/helper-gen.h"
#include "exec/translation-block.h"

#define TALLY_LENGTH(array) ARRAY_SIZE(((EmuTally *)NULL)->array)

/* As globals they stay in a host register across a run of instructions. */
static TCGv_i64 retired[NR_MODES];

void emu_gen_init(void)
{
    for (EmuMode mode = 0; mode < NR_MODES; mode++) {
        retired[mode] = tcg_global_mem_new_i64(
            tcg_env, offsetof(CPUX86State, pmu_retired[mode]), "retired");
    }
}

static void gen_check_deadline(const EmuInsn *insn, bool may_exit)
{
    TCGLabel *early = gen_new_label();
    TCGv_i64 deadline = tcg_temp_new_i64();

    tcg_gen_ld_i64(deadline, tcg_env,
                   offsetof(CPUX86State, pmu_deadline[insn->mode]));
    tcg_gen_brcond_i64(TCG_COND_LTU, retired[insn->mode], deadline, early);
    gen_helper_pmu_deadline(tcg_env, tcg_constant_i32(may_exit));
    gen_set_label(early);
}

static TCGv_ptr gen_tally_pointer(EmuMode mode)
{
    TCGv_ptr tally = tcg_temp_new_ptr();

    tcg_gen_ld_ptr(tally, tcg_env, offsetof(CPUX86State, emu_pmu));
    tcg_gen_addi_ptr(tally, tally, offsetof(EmuPmu, tally[mode]));
    return tally;
}

/* @base plus @index, modulo @length, in words of 64 bits. */
static TCGv_ptr gen_index(TCGv_ptr base, TCGv_i64 index, unsigned length)
{
    TCGv_i64 offset = tcg_temp_new_i64();
    TCGv_ptr sum = tcg_temp_new_ptr();

    tcg_gen_andi_i64(offset, index, length - 1);
    tcg_gen_shli_i64(offset, offset, 3);
    tcg_gen_trunc_i64_ptr(sum, offset);
    tcg_gen_add_ptr(sum, sum, base);
    return sum;
}

/* Add to a word in memory, and return the sum. */
static TCGv_i64 gen_add(TCGv_ptr base, size_t offset, int addend)
{
    TCGv_i64 word = tcg_temp_new_i64();

    tcg_gen_ld_i64(word, base, offset);
    tcg_gen_addi_i64(word, word, addend);
    tcg_gen_st_i64(word, base, offset);
    return word;
}

static void gen_push_return(TCGv_ptr tally, TCGv address)
{
    TCGv_i64 top = gen_add(tally, offsetof(EmuTally, top), 1);

    tcg_gen_st_i64(address, gen_index(tally, top, TALLY_LENGTH(returns)),
                   offsetof(EmuTally, returns));
}

static TCGv_i64 gen_predict_return(TCGv_ptr tally)
{
    TCGv_i64 top = gen_add(tally, offsetof(EmuTally, top), -1);
    TCGv_i64 guess = tcg_temp_new_i64();
    TCGv_ptr slot;

    tcg_gen_addi_i64(top, top, 1);
    slot = gen_index(tally, top, TALLY_LENGTH(returns));
    tcg_gen_ld_i64(guess, slot, offsetof(EmuTally, returns));
    /* An entry predicts once, so returns without calls always miss. */
    tcg_gen_st_i64(tcg_constant_i64(0), slot, offsetof(EmuTally, returns));
    return guess;
}

static TCGv_i64 gen_predict_indirect(TCGv_ptr tally, TCGv site, TCGv target)
{
    TCGv_ptr slot = gen_index(tally, site, TALLY_LENGTH(targets));
    TCGv_i64 guess = tcg_temp_new_i64();

    tcg_gen_ld_i64(guess, slot, offsetof(EmuTally, targets));
    tcg_gen_st_i64(target, slot, offsetof(EmuTally, targets));
    return guess;
}

/* Returns 1 for a miss and 0 for a hit, or NULL if @class tells already. */
static TCGv_i64 gen_tally_branch(const EmuInsn *insn, EmuClass class,
                                 TCGv target)
{
    TCGv_ptr tally = gen_tally_pointer(insn->mode);
    TCGv_i64 guess = NULL;

    if (BIT(class) & SET_CALLS) {
        gen_push_return(tally, insn->next_eip);
    }
    if (BIT(class) & SET_INDIRECT) {
        guess = gen_predict_indirect(tally, insn->next_eip, target);
    } else if (class == CLASS_RETURN) {
        guess = gen_predict_return(tally);
    }
    if (guess) {
        /* A miss goes to the next class. */
        tcg_gen_setcond_i64(TCG_COND_NE, guess, guess, target);
        tally = gen_index(tally, guess, 2);
    }
    gen_add(tally, offsetof(EmuTally, retired[class]), 1);
    return guess;
}

static bool is_reported(const EmuInsn *insn, EmuClass class)
{
    return class == CLASS_FAR || insn->access || (insn->steps & STEP_ALL) ||
           ((insn->steps & STEP_BRANCHES) && (BIT(class) & SET_NEAR_TAKEN));
}

/* It goes on at @target, or else @diff bytes past its end. */
static void gen_retire(const EmuInsn *insn, EmuClass class, TCGv target,
                       int diff)
{
    TCGv_i64 missed = NULL, what;

    tcg_gen_addi_i64(retired[insn->mode], retired[insn->mode], 1);
    if (class != CLASS_PLAIN) {
        missed = gen_tally_branch(insn, class, target);
    }
    if (!is_reported(insn, class)) {
        return;
    }
    if (!target || class == CLASS_PLAIN) {
        target = tcg_temp_new();
        tcg_gen_addi_tl(target, insn->eip, insn->length + diff);
    }
    what = tcg_temp_new_i64();
    tcg_gen_addi_i64(what, missed ?: tcg_constant_i64(0), class | insn->access);
    gen_helper_pmu_step(tcg_env, tcg_constant_i32(insn->mode), what, insn->eip,
                        target, insn->operand ?: tcg_constant_tl(0));
}

void emu_gen_begin(EmuInsn *insn, const DisasContextBase *db)
{
    uint32_t flags = db->tb->flags;

    *insn = (EmuInsn) {
        .mode = (flags & HF_GUEST_MASK ? MODE_GUEST_KERNEL : MODE_KERNEL) +
                !!(flags & HF_CPL_MASK),
        .may_exit = !(tb_cflags(db->tb) & CF_NOIRQ) &&
                    !(flags & HF_INHIBIT_IRQ_MASK),
        .steps = flags & (STEP_BRANCHES | STEP_MEMORY | STEP_ALL),
    };
    if (db->num_insns == 1) {
        gen_check_deadline(insn, insn->may_exit);
    }
}

static bool may_enter_kernel(const EmuInsn *insn)
{
    return insn->class == CLASS_FAR && (BIT(insn->mode) & MODES_USER);
}

void emu_gen_open(EmuInsn *insn, bool leaves)
{
    if (may_enter_kernel(insn)) {
        gen_check_deadline(insn, insn->may_exit);
    }
    if (leaves) {
        gen_retire(insn, insn->class, NULL, 0);
    }
    insn->open = !leaves;
}

void emu_gen_direct_jump(EmuInsn *insn, int diff, bool taken)
{
    EmuClass class = insn->class;

    /* A REP prefix jumps back to itself between iterations. */
    if (!insn->open || (class == CLASS_PLAIN && diff)) {
        return;
    }
    if (class == CLASS_TAKEN) {
        class = (taken ? CLASS_TAKEN : CLASS_NOT_TAKEN) +
                (taken != insn->backward);
    }
    gen_retire(insn, class, NULL, diff);
}

void emu_gen_end(EmuInsn *insn, bool reached, TCGv eip)
{
    if (insn->open && reached) {
        gen_retire(insn, insn->class, eip, 0);
        /* The kernel's blocks do not look at user mode's deadline. */
        if (may_enter_kernel(insn)) {
            gen_check_deadline(insn, false);
        }
    }
    insn->open = false;
}
