/* SPDX-License-Identifier: GPL-2.0-only */
/* CPUID, with the leaves that emu_abi.h offers to programs in the guest. */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu/main-loop.h"
#include "pmu.h"

#define MAX_COST_NS     1000000
#define MAX_FAULT_ARG   BIT_ULL(56)

static void put_value(uint32_t *regs, uint64_t value)
{
    regs[R_EBX] = value;
    regs[R_EDX] = value >> 32;
}

static void put_words(uint32_t *regs, uint32_t eax, uint32_t ebx, uint32_t ecx,
                      uint32_t edx)
{
    regs[R_EAX] = eax;
    regs[R_EBX] = ebx;
    regs[R_ECX] = ecx;
    regs[R_EDX] = edx;
}

static void get_profile(uint32_t part, uint32_t *regs)
{
    char text[EMU_PROFILE_SIZE] = { };

    pstrcpy(text, sizeof(text), emu_config->profile ?: "");
    if (part < sizeof(text) / 16) {
        const char *p = text + part * 16;

        put_words(regs, ldl_le_p(p), ldl_le_p(p + 4), ldl_le_p(p + 8),
                  ldl_le_p(p + 12));
    }
}

static void get_log_entry(EmuPmu *pmu, uint32_t index, uint32_t *regs)
{
    regs[R_EAX] = EMU_NR_ACCESS_KINDS;
    if (index < MIN(pmu->log.length, EMU_LOG_CAPACITY)) {
        const EmuLogEntry *entry = &pmu->log.entries[index];

        regs[R_EAX] = entry->kind;
        regs[R_ECX] = entry->address;
        put_value(regs, entry->value);
    }
}

static void peek(EmuPmu *pmu, uint32_t msr, uint32_t *regs)
{
    const EmuReg *reg = emu_find_reg(pmu, msr);

    if (reg) {
        regs[R_EAX] = true;
        put_value(regs, emu_read_reg(reg));
    }
}

static bool poke(EmuPmu *pmu, uint32_t msr, uint64_t value)
{
    const EmuReg *reg = emu_find_reg(pmu, msr);

    return reg && emu_write_reg(pmu, reg, value);
}

static void raise_nmi(EmuPmu *pmu)
{
    BQL_LOCK_GUARD();
    cpu_interrupt(env_cpu(pmu->env), CPU_INTERRUPT_NMI);
}

static bool inject_fault(EmuPmu *pmu, uint32_t fault, uint64_t arg)
{
    if (arg > MAX_FAULT_ARG) {
        return false;
    }
    switch (fault) {
    case EMU_FAULT_SKID:
        pmu->pmi.skid = arg;
        break;
    case EMU_FAULT_LATE:
        pmu->pmi.late = arg;
        break;
    case EMU_FAULT_LOSE:
        pmu->pmi.lose = arg;
        break;
    case EMU_FAULT_SCRAMBLE:
        emu_reset_regs(pmu, true);
        break;
    case EMU_FAULT_NMI:
        raise_nmi(pmu);
        break;
    case EMU_FAULT_SPURIOUS:
        emu_deliver(pmu);
        break;
    case EMU_FAULT_BRANCHES:
        emu_count(pmu, MODE_USER,
                  (uint64_t[NR_TALLIES]) { [CLASS_TAKEN] = arg });
        break;
    case EMU_FAULT_SMI:
        if (!(pmu->bank->debug_ctrl & FREEZE_IN_SMM)) {
            emu_count(pmu, MODE_KERNEL,
                      (uint64_t[NR_TALLIES]) { [CLASS_TAKEN] = arg });
        }
        break;
    case EMU_FAULT_NO_RECORD:
        pmu->pebs.skip = arg;
        break;
    default:
        return false;
    }
    return true;
}

static void guest_call(EmuPmu *pmu, enum emu_leaf leaf, uint32_t op,
                       uint64_t arg, uint32_t *regs)
{
    static const char signature[] = EMU_SIGNATURE;

    switch (leaf) {
    case EMU_LEAF_TOTALS:
        put_words(regs, pmu->accesses[EMU_WRMSR], pmu->accesses[EMU_RDMSR],
                  pmu->accesses[EMU_RDPMC], pmu->env->pmu_retired[MODE_KERNEL]);
        break;
    case EMU_LEAF_SIGNATURE:
        put_words(regs, EMU_LEAF_LAST, ldl_le_p(signature),
                  ldl_le_p(signature + 4), ldl_le_p(signature + 8));
        break;
    case EMU_LEAF_PROFILE:
        get_profile(op, regs);
        break;
    case EMU_LEAF_LOG:
        if (op == EMU_LOG_START) {
            emu_log_restart(pmu);
        } else if (op == EMU_LOG_STOP) {
            pmu->log.on = false;
        }
        regs[R_EAX] = pmu->log.length;
        break;
    case EMU_LEAF_LOG_ENTRY:
        get_log_entry(pmu, op, regs);
        break;
    case EMU_LEAF_PEEK:
        peek(pmu, op, regs);
        break;
    case EMU_LEAF_FAULT:
        regs[R_EAX] = inject_fault(pmu, op, arg);
        break;
    case EMU_LEAF_COST:
        if (op < EMU_NR_ACCESS_KINDS) {
            uint32_t ns = MIN(arg, MAX_COST_NS);

            regs[R_EAX] = qatomic_xchg(&emu_config->cost[op], ns);
        }
        break;
    case EMU_LEAF_INTERRUPTS:
        put_words(regs, pmu->pmi.delivered, pmu->pmi.masked, pmu->pmi.lost,
                  emu_lvtpc(pmu));
        break;
    case EMU_LEAF_POKE:
        regs[R_EAX] = poke(pmu, op, arg);
        break;
    case EMU_LEAF_LIE:
        emu_set_lies(pmu, op, arg, arg >> 32);
        break;
    case EMU_LEAF_LOG_LVTPC:
        if (op < MIN(pmu->log.length, EMU_LOG_CAPACITY)) {
            regs[R_EAX] = pmu->log.entries[op].lvtpc;
        }
        break;
    case EMU_LEAF_NESTED:
        put_words(regs, pmu->exits,
                  emu_retired(pmu) - pmu->env->pmu_retired[MODE_GUEST_USER], 0,
                  pmu->env->hflags & HF_GUEST_MASK ? EMU_NESTED_MAGIC : 0);
        break;
    }
}

void emu_pmu_vmexit(CPUX86State *env)
{
    env->emu_pmu->exits++;
}

bool emu_pmu_hides_cpuid(CPUX86State *env)
{
    uint32_t leaf = env->regs[R_EAX];

    return leaf == EMU_LEAF_NESTED || leaf == EMU_LEAF_PROFILE;
}

void emu_pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx,
                   uint32_t *ecx, uint32_t *edx)
{
    EmuPmu *pmu = env->emu_pmu;
    uint32_t leaf = env->regs[R_EAX];
    uint32_t subleaf = env->regs[R_ECX];
    uint32_t regs[4] = { };

    if (leaf >= EMU_LEAF_TOTALS && leaf <= EMU_LEAF_LAST) {
        emu_begin(pmu);
        guest_call(pmu, leaf, subleaf,
                   deposit64(env->regs[R_EBX], 32, 32, env->regs[R_EDX]), regs);
        emu_end(pmu);
    } else if (pmu->family->cpuid &&
               leaf <= (leaf >> 31 ? env->cpuid_xlevel : env->cpuid_level)) {
        put_words(regs, *eax, *ebx, *ecx, *edx);
        pmu->family->cpuid(pmu, leaf, subleaf, regs);
    } else {
        return;
    }
    *eax = regs[R_EAX];
    *ebx = regs[R_EBX];
    *ecx = regs[R_ECX];
    *edx = regs[R_EDX];
}
