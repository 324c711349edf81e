/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * AMD's PMU. Version 0 has the K7's addresses, 1 the core counter extension,
 * and 2 is PerfMonV2.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "pmu.h"

#define MSR_GLOBAL_STATUS   0xc0000300
#define MSR_GLOBAL_CTRL     0xc0000301
#define MSR_STATUS_CLEAR    0xc0000302
#define MSR_STATUS_SET      0xc0000303
#define MSR_K7_SELECT0      0xc0010000
#define MSR_K7_COUNTER0     0xc0010004
#define MSR_CORE_SELECT0    0xc0010200
#define MSR_CORE_COUNTER0   0xc0010201

#define NR_K7_COUNTERS      4
#define MAX_COUNTERS        15

#define SEL_GUEST_ONLY      BIT_ULL(40)
#define SEL_HOST_ONLY       BIT_ULL(41)
#define SEL_VALID           (0xfffd7ffffULL | SEL_GUEST_ONLY | SEL_HOST_ONLY)

#define EVENT_FLOPS         0x003
#define EVENT_MERGE         0xfff
#define PAIR_SHIFT          48
#define PAIR_HIGH_BITS      16

typedef struct AmdCore {
    const char *name;
    const EmuEvent *events[4];
    bool has_pairs;
} AmdCore;

static const EmuEvent common[] = {
    { 0x76 | ANY_UMASK, SET_INSNS, EMU_CYCLES },
    { 0xc0 | ANY_UMASK, SET_INSNS, 1 },
    { 0xc2 | ANY_UMASK, SET_BRANCHES, 1 },
    { 0xc3 | ANY_UMASK, SET_MISSES, 1 },
    { 0xc4 | ANY_UMASK, SET_NEAR_TAKEN, 1 },
    { 0xc6 | ANY_UMASK, SET_FAR, 1 },
    { 0xc8 | ANY_UMASK, SET_RETURNS, 1 },
    { 0x40 | ANY_UMASK, SET_BRANCHES },
    { 0x80 | ANY_UMASK, SET_BRANCHES },
    { 0x81 | ANY_UMASK, SET_BRANCHES, 1 },
    { 0x85 | ANY_UMASK, SET_BRANCHES, 1 },
    { }
};

static const EmuEvent k8[] = {
    { 0x41 | ANY_UMASK, SET_BRANCHES, 1 },
    { 0x46 | ANY_UMASK, SET_BRANCHES, 1 },
    { 0x4b | ANY_UMASK, SET_BRANCHES },
    { 0x67 | ANY_UMASK, SET_BRANCHES },
    { 0x077d, SET_LLC_REFS, 1 },
    { 0x077e, SET_LLC_MISSES, 1 },
    { 0x7d | ANY_UMASK, SET_BRANCHES },
    { 0x7e | ANY_UMASK, SET_BRANCHES, 1 },
    { 0x7f | ANY_UMASK, SET_BRANCHES },
    { }
};

static const EmuEvent fam15h[] = {
    { 0x00 | ANY_UMASK, SET_BRANCHES, .counters = 0x38 },
    { 0x01 | ANY_UMASK, SET_BRANCHES, .counters = 0x38 },
    { 0x03 | ANY_UMASK, SET_BRANCHES, .counters = 0x08 },
    { 0x05 | ANY_UMASK, SET_BRANCHES, .counters = 0x38 },
    { 0x2e | ANY_UMASK, SET_BRANCHES, .counters = 0x09 },
    { 0x43 | ANY_UMASK, SET_BRANCHES, .counters = 0x07 },
    { 0x45 | ANY_UMASK, SET_BRANCHES, .counters = 0x07 },
    { 0x46 | ANY_UMASK, SET_BRANCHES, 1, .counters = 0x07 },
    { 0x67 | ANY_UMASK, SET_BRANCHES, .counters = 0x07 },
    { 0x76 | ANY_UMASK, SET_INSNS, EMU_CYCLES, .counters = 0x07 },
    { 0x077d, SET_LLC_REFS, 1, .counters = 0x07 },
    { 0x077e, SET_LLC_MISSES, 1, .counters = 0x07 },
    { 0x7d | ANY_UMASK, SET_BRANCHES, .counters = 0x07 },
    { 0x7e | ANY_UMASK, SET_BRANCHES, 1, .counters = 0x07 },
    { 0x80 | ANY_UMASK, SET_BRANCHES, .counters = 0x07 },
    { 0x81 | ANY_UMASK, SET_BRANCHES, 1, .counters = 0x07 },
    { 0x85 | ANY_UMASK, SET_BRANCHES, 1, .counters = 0x07 },
    { 0x8f | ANY_UMASK, SET_BRANCHES, .counters = 0x01 },
    { }
};

static const EmuEvent zen[] = {
    { EVENT_FLOPS | ANY_UMASK, SET_BRANCHES, EMU_UNPAIRED_WEIGHT },
    { 0xd1 | ANY_UMASK, SET_COND, 1 },
    REF_CYCLES(0x10120),
    { 0x0964, SET_LLC_MISSES, 1 },
    { 0xc860, SET_BRANCHES, 1 },
    { 0xf045, SET_BRANCHES, 1 },
    { 0xff45, SET_BRANCHES },
    { 0xff5a, SET_BRANCHES },
    { 0xff60, SET_LLC_REFS, 1 },
    { 0x84 | ANY_UMASK, SET_BRANCHES },
    { }
};

static const AmdCore cores[] = {
    { "k8", { k8, common } },
    { "fam15h", { fam15h, k8, common } },
    { "zen", { zen, common }, .has_pairs = true },
};

static const AmdCore *find_core(const char *name)
{
    for (int i = 0; i < ARRAY_SIZE(cores); i++) {
        if (!g_strcmp0(cores[i].name, name)) {
            return &cores[i];
        }
    }
    error_report("no AMD events '%s'", name ?: "");
    exit(EXIT_FAILURE);
}

static void add_global_registers(EmuPmu *pmu)
{
    emu_add_reg(pmu, MSR_GLOBAL_CTRL, (EmuReg) {
        .value = &pmu->bank->global_ctrl,
        .valid = pmu->counters,
        .reset = pmu->counters,
        .junk = pmu->counters,
    });
    emu_add_reg(pmu, MSR_GLOBAL_STATUS, (EmuReg) {
        .kind = REG_READ_ONLY,
        .value = &pmu->bank->global_status,
        .junk = pmu->counters,
    });
    emu_add_status_writer(pmu, MSR_STATUS_CLEAR, REG_CLEARS_BITS,
                          pmu->counters | STATUS_LBR_FROZEN);
    emu_add_status_writer(pmu, MSR_STATUS_SET, REG_SETS_BITS, pmu->counters);
}

static void amd_create(EmuPmu *pmu)
{
    pmu->model = find_core(emu_config->events);

    for (unsigned n = 0; n < MIN(emu_config->counters, MAX_COUNTERS); n++) {
        EmuReg select = {
            .value = &pmu->bank->select[n],
            .valid = SEL_VALID,
            .junk = SEL_VALID & ~SEL_EN,
        };

        if (n < NR_K7_COUNTERS) {
            emu_add_reg(pmu, MSR_K7_SELECT0 + n, select);
            emu_add_counter(pmu, MSR_K7_COUNTER0 + n, n, REG_PLAIN);
        }
        if (emu_config->version >= 1) {
            emu_add_reg(pmu, MSR_CORE_SELECT0 + 2 * n, select);
            emu_add_counter(pmu, MSR_CORE_COUNTER0 + 2 * n, n, REG_PLAIN);
        }
    }
    if (emu_config->version >= 2) {
        add_global_registers(pmu);
    }
    if (emu_config->lbr) {
        emu_lbr_create(pmu);
    }
}

static void amd_cpuid(EmuPmu *pmu, uint32_t leaf, uint32_t subleaf,
                      uint32_t *regs)
{
    if (leaf == 0x80000001 && emu_config->version >= 1) {
        regs[R_ECX] |= CPUID_EXT3_PERFCORE;
        /* Linux learns of siblings from this, which QEMU's TCG withholds. */
        regs[R_ECX] |= emu_config->smt ? CPUID_EXT3_TOPOEXT : 0;
    } else if (leaf == 0x80000022 && emu_config->version >= 2) {
        regs[R_EAX] = 1;
        regs[R_EBX] = MIN(emu_config->counters, MAX_COUNTERS);
        /* LbrExtV2, its freezing at an overflow, and its depth. */
        regs[R_EAX] |= emu_config->lbr ? BIT(1) | BIT(2) : 0;
        regs[R_EBX] |= emu_config->lbr ? EMU_AMD_LBR_DEPTH << 4 : 0;
    }
}

static unsigned event_of(uint64_t select)
{
    return extract64(select, 32, 4) << 8 | (uint8_t)select;
}

/* Does counter @n + 1 extend counter @n? */
static bool is_merged(EmuPmu *pmu, unsigned n)
{
    const AmdCore *core = pmu->model;
    uint64_t neighbour = pmu->bank->select[n + 1];

    return core->has_pairs && n % 2 == 0 && (neighbour & SEL_EN) &&
           event_of(neighbour) == EVENT_MERGE;
}

static unsigned allowed_modes(EmuPmu *pmu, uint64_t select)
{
    if (!(select & (SEL_GUEST_ONLY | SEL_HOST_ONLY))) {
        return MODES_GUEST | MODES_HOST;
    }
    if (!(pmu->env->efer & MSR_EFER_SVME)) {
        return 0;
    }
    return (select & SEL_GUEST_ONLY ? MODES_GUEST : 0) |
           (select & SEL_HOST_ONLY ? MODES_HOST : 0);
}

static void amd_decode(EmuPmu *pmu, unsigned n, EmuRate *rate)
{
    const AmdCore *core = pmu->model;
    uint64_t select = pmu->bank->select[n];

    if (!(select & SEL_EN) ||
        (emu_config->version >= 2 && !(pmu->bank->global_ctrl & BIT_ULL(n)))) {
        return;
    }
    emu_decode_event(pmu, core->events,
                     extract64(select, 32, 4) << 16 | (uint16_t)select, n,
                     rate);
    if (event_of(select) == EVENT_FLOPS && is_merged(pmu, n)) {
        rate->weight = EMU_PAIR_WEIGHT;
    }
    emu_apply_selector(rate, select);
    rate->modes &= allowed_modes(pmu, select);
}

static void amd_counted(EmuPmu *pmu, unsigned n, uint64_t events,
                        uint64_t wraps)
{
    if (wraps && is_merged(pmu, n)) {
        uint64_t *high = &pmu->bank->counter[n + 1];
        uint64_t sum = extract64(*high, 0, PAIR_HIGH_BITS) + wraps;

        *high = extract64(sum, 0, PAIR_HIGH_BITS);
        wraps = sum >> PAIR_HIGH_BITS;
    }
    if (wraps) {
        pmu->bank->global_status |= BIT_ULL(n);
        if (pmu->rate[n].interrupts) {
            emu_signal(pmu);
        }
    }
}

static bool amd_rdpmc(EmuPmu *pmu, uint32_t index, uint64_t *value)
{
    if (!emu_has_counter(pmu, index)) {
        return false;
    }
    *value = pmu->bank->counter[index];
    if (is_merged(pmu, index)) {
        *value |= pmu->bank->counter[index + 1] << PAIR_SHIFT;
    }
    return true;
}

static void amd_claim(EmuPmu *pmu, unsigned n)
{
    pmu->bank->select[n] = SEL_EN | SEL_OS | SEL_USR | 0x76;
    pmu->bank->global_ctrl |= BIT_ULL(n);
}

const EmuFamily emu_amd = {
    .name = "amd",
    .create = amd_create,
    .cpuid = amd_cpuid,
    .decode = amd_decode,
    .counted = amd_counted,
    .rdpmc = amd_rdpmc,
    .claim = amd_claim,
};
