/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Classifies an instruction by the function that will emit it. This is part of
 * QEMU's translate.c, because those functions are static.
 */

static const struct {
    X86GenFunc gen;
    EmuClass class;
    bool leaves;
} emu_classes[] = {
    { gen_Jcc, CLASS_TAKEN },
    { gen_JCXZ, CLASS_TAKEN },
    { gen_LOOP, CLASS_TAKEN },
    { gen_LOOPE, CLASS_TAKEN },
    { gen_LOOPNE, CLASS_TAKEN },
    { gen_JMP, CLASS_JUMP },
    { gen_JMP_m, CLASS_IND_JUMP },
    { gen_CALL, CLASS_CALL },
    { gen_CALL_m, CLASS_IND_CALL },
    { gen_RET, CLASS_RETURN },
    { gen_CALLF, CLASS_FAR },
    { gen_CALLF_m, CLASS_FAR },
    { gen_JMPF, CLASS_FAR },
    { gen_JMPF_m, CLASS_FAR },
    { gen_RETF, CLASS_FAR },
    { gen_IRET, CLASS_FAR },
    { gen_SYSCALL, CLASS_FAR },
    { gen_SYSRET, CLASS_FAR },
    { gen_SYSENTER, CLASS_FAR },
    { gen_SYSEXIT, CLASS_FAR },
    { gen_INT, CLASS_FAR, .leaves = true },
    { gen_INT1, CLASS_FAR, .leaves = true },
    { gen_INT3, CLASS_FAR, .leaves = true },
    { gen_HLT, CLASS_PLAIN, .leaves = true },
    { gen_PAUSE, CLASS_PLAIN, .leaves = true },
};

static void emu_gen_decoded(DisasContext *s, X86DecodedInsn *decode)
{
    EmuInsn *insn = &s->pmu;
    bool leaves = false;

    for (int i = 0; i < ARRAY_SIZE(emu_classes); i++) {
        if (emu_classes[i].gen == decode->e.gen) {
            insn->class = emu_classes[i].class;
            leaves = emu_classes[i].leaves;
            break;
        }
    }
    insn->backward = (target_long)decode->immediate < 0;
    if (BIT(insn->class) & (SET_CALLS | SET_INDIRECT)) {
        insn->next_eip = eip_next_tl(s);
    }
    if (insn->steps || insn->class == CLASS_FAR) {
        insn->eip = eip_cur_tl(s);
        insn->length = cur_insn_len(s);
    }
    emu_gen_open(insn, leaves);
}

/* A0 holds the address of the instruction's memory operand. */
static void emu_gen_operand(DisasContext *s, X86DecodedInsn *decode)
{
    EmuInsn *insn = &s->pmu;

    if ((insn->steps & STEP_MEMORY) && decode->e.op0 != X86_TYPE_nop) {
        insn->access = decode->op[0].has_ea ? STEP_STORES : 0;
        if (decode->op[1].has_ea || decode->op[2].has_ea) {
            insn->access |= STEP_LOADS;
        }
        insn->operand = tcg_temp_new();
        tcg_gen_mov_tl(insn->operand, s->A0);
    }
}
