/* SPDX-License-Identifier: GPL-2.0-only */
/* Adaptive PEBS, with records of format 4. */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "intel.h"
#include "exec/exec-all.h"

#define MSR_PEBS_ENABLE     0x3f1
#define MSR_PEBS_DATA_CFG   0x3f2
#define MSR_DS_AREA         0x600

/* The groups of a record beyond the basic one. */
#define GROUP_MEMORY        BIT(0)
#define GROUP_REGISTERS     BIT(1)
#define GROUP_XMM           BIT(2)
#define GROUP_BRANCHES      BIT(3)
#define BRANCHES_SHIFT      24

/* The words of the debug store area. */
enum {
    DS_INDEX = 5,
    DS_LIMIT,
    DS_THRESHOLD,
    DS_RESET_GENERAL,
    DS_RESET_FIXED = DS_RESET_GENERAL + 8,
};

#define STATUS_BUFFER       BIT_ULL(62)

#define SOURCE_L1           0x1
#define SOURCE_LLC          0x4
#define SOURCE_RAM          0xa

typedef struct Record {
    uint64_t word[4 + 4 + 18 + 32 + 3 * EMU_MAX_LBR];
    unsigned length;
} Record;

void emu_pebs_create(EmuPmu *pmu)
{
    emu_add_reg(pmu, MSR_PEBS_ENABLE, (EmuReg) {
        .value = &pmu->bank->pebs_enable,
        .valid = pmu->counters,
    });
    emu_add_reg(pmu, MSR_PEBS_DATA_CFG, (EmuReg) {
        .value = &pmu->bank->pebs_groups,
        .valid = (2 * GROUP_BRANCHES - 1) |
                 (EMU_MAX_LBR - 1) << BRANCHES_SHIFT,
    });
    emu_add_reg(pmu, MSR_DS_AREA, (EmuReg) {
        .value = &pmu->bank->ds_area,
        .valid = UINT64_MAX,
    });
}

/* The CPU goes by the page tables of the moment, with the kernel's rights. */
static void *word_at(CPUX86State *env, uint64_t base, unsigned index)
{
    uint64_t address = base + 8 * index;
    void *host = NULL;

    if (address % 8 == 0) {
        probe_access_flags(env, address, 8, MMU_DATA_STORE, MMU_KNOSMAP64_IDX,
                           true, &host, 0);
    }
    if (!host) {
        error_report("PEBS cannot reach address 0x%" PRIx64 " in ring %u",
                     address, env->hflags & HF_CPL_MASK);
        exit(EXIT_FAILURE);
    }
    return host;
}

static void *ds_word(EmuPmu *pmu, unsigned index)
{
    return word_at(pmu->env, pmu->bank->ds_area, index);
}

static void put(Record *record, uint64_t word)
{
    record->word[record->length++] = word;
}

static void put_memory(EmuPmu *pmu, Record *record, const EmuStep *step)
{
    uint64_t latency = emu_latency(step->tallies);

    put(record, step->operand);
    put(record, step->tallies & SET_LLC_MISSES ? SOURCE_RAM :
                step->tallies & SET_LLC_REFS ? SOURCE_LLC :
                step->tallies & SET_MEMORY ? SOURCE_L1 : 0);
    put(record, core_of(pmu)->second_level ?
                latency << 32 | (latency + EMU_CYCLES) : latency);
    put(record, 0);
}

/* Translated code keeps the arithmetic flags in a form of its own. */
static void put_registers(CPUX86State *env, Record *record, const EmuStep *step)
{
    put(record, env->eflags);
    put(record, step->to);
    for (unsigned n = 0; n < CPU_NB_REGS; n++) {
        put(record, env->regs[n]);
    }
}

static void put_xmm(CPUX86State *env, Record *record)
{
    for (unsigned n = 0; n < 2 * CPU_NB_REGS; n++) {
        put(record, env->xmm_regs[n / 2].ZMM_Q(n % 2));
    }
}

static void put_branches(EmuBank *bank, Record *record, unsigned count)
{
    for (unsigned age = 0; age < count; age++) {
        unsigned n = (bank->lbr_top - age) % EMU_MAX_LBR;

        put(record, bank->lbr[n].from);
        put(record, bank->lbr[n].to);
        put(record, bank->lbr[n].info);
    }
}

static bool is_adaptive(EmuBank *bank, unsigned n)
{
    return n < EMU_FIXED ? bank->select[n] & SEL_ADAPTIVE
                         : bank->fixed_ctrl & FIXED_ADAPTIVE(n - EMU_FIXED);
}

/* With -icount, QEMU would refuse to tell the time inside a block. */
static uint64_t read_tsc(CPUX86State *env)
{
    CPUState *cs = env_cpu(env);
    bool could_do_io = cs->neg.can_do_io;
    uint64_t tsc;

    cs->neg.can_do_io = true;
    tsc = cpu_get_tsc(env) + env->tsc_offset;
    cs->neg.can_do_io = could_do_io;
    return tsc;
}

static void compose(EmuPmu *pmu, Record *record, uint64_t counters,
                    const EmuStep *step)
{
    uint64_t groups = 0;
    unsigned n;

    emu_for_each_bit(n, counters) {
        groups |= is_adaptive(pmu->bank, n) ? pmu->bank->pebs_groups : 0;
    }
    put(record, groups);
    put(record, step->from);
    put(record, counters);
    put(record, read_tsc(pmu->env));

    if (groups & GROUP_MEMORY) {
        put_memory(pmu, record, step);
    }
    if (groups & GROUP_REGISTERS) {
        put_registers(pmu->env, record, step);
    }
    if (groups & GROUP_XMM) {
        put_xmm(pmu->env, record);
    }
    if (groups & GROUP_BRANCHES) {
        put_branches(pmu->bank, record, (groups >> BRANCHES_SHIFT) + 1);
    }
    record->word[0] |= (uint64_t)record->length * 8 << 48;
}

/* A record that does not fit is dropped. */
static void store(EmuPmu *pmu, const Record *record)
{
    uint64_t index = ldq_le_p(ds_word(pmu, DS_INDEX));

    if (index + 8 * record->length <= ldq_le_p(ds_word(pmu, DS_LIMIT))) {
        for (unsigned n = 0; n < record->length; n++) {
            stq_le_p(word_at(pmu->env, index, n), record->word[n]);
        }
        index += 8 * record->length;
        stq_le_p(ds_word(pmu, DS_INDEX), index);
    }
    if (index >= ldq_le_p(ds_word(pmu, DS_THRESHOLD))) {
        pmu->bank->global_status |= STATUS_BUFFER;
        emu_signal(pmu);
    }
}

void emu_pebs_record(EmuPmu *pmu, const EmuStep *step)
{
    uint64_t counters = pmu->pebs.due;
    Record record = { };
    unsigned n;

    pmu->pebs.due = 0;
    if (pmu->pebs.skip) {
        pmu->pebs.skip--;
        return;
    }
    compose(pmu, &record, counters, step);
    store(pmu, &record);

    /* What the instruction has counted beyond zero is kept. */
    emu_for_each_bit(n, counters) {
        emu_add(pmu, n, ldq_le_p(ds_word(pmu, n < EMU_FIXED ?
                                         DS_RESET_GENERAL + n :
                                         DS_RESET_FIXED + n - EMU_FIXED)));
    }
}
