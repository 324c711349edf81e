/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel's architectural PMU, versions 1 to 6. */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "intel.h"

#define MSR_COUNTER0        0xc1
#define MSR_FORCE_ABORT     0x10f
#define MSR_SELECT0         0x186
#define MSR_FIXED0          0x309
#define MSR_CAPABILITIES    0x345
#define MSR_FIXED_CTRL      0x38d
#define MSR_GLOBAL_STATUS   0x38e
#define MSR_GLOBAL_CTRL     0x38f
#define MSR_STATUS_CLEAR    0x390
#define MSR_STATUS_SET      0x391
#define MSR_GLOBAL_INUSE    0x392
#define MSR_FULL_COUNTER0   0x4c1
#define MSR_V6_COUNTER0     0x1900
#define MSR_V6_SELECT0      0x1901
#define MSR_V6_FIXED0       0x1980
#define V6_STRIDE           4
#define V6_CFG_B            2       /* from the address of its counter */
#define V6_CFG_C            3

#define MAX_LEGACY_COUNTERS 10
#define MAX_FIXED           16

#define SEL_ANY_THREAD      BIT_ULL(21)
#define SEL_IN_TX           BIT_ULL(32)
#define SEL_IN_TXCP         BIT_ULL(33)
#define TXCP_COUNTER        2
#define TFA_COUNTER         3

/* A fixed counter's four bits of MSR_FIXED_CTRL. */
#define FIXED_OS            1
#define FIXED_USR           2
#define FIXED_ANY_THREAD    4
#define FIXED_INT           8

#define CAP_LBR_WITH_INFO   5
#define CAP_ADAPTIVE_PEBS   (BIT_ULL(6) | BIT_ULL(7) | 4 << 8 | BIT_ULL(14))
#define CAP_METRICS         BIT_ULL(15)
#define CAP_SMM_FREEZE      BIT_ULL(12)
#define CAP_FULL_WIDTH      BIT_ULL(13)
#define INUSE_PMI           BIT_ULL(63)

/* A hybrid CPU's smaller cores have no slots counter. */
static bool has_metrics(EmuPmu *pmu)
{
    return emu_config->topdown && emu_has_counter(pmu, SLOTS_COUNTER);
}

static bool has_any_thread(void)
{
    return emu_config->version == 3 || emu_config->version == 4;
}

/* At version 6, every counter has auto counter reload. */
static void add_v6_counter(EmuPmu *pmu, uint32_t msr, unsigned n)
{
    emu_add_counter(pmu, msr, n, REG_PLAIN);
    emu_add_reg(pmu, msr + V6_CFG_B, (EmuReg) {
        .value = &pmu->bank->reload_causes[n],
        .valid = UINT64_MAX,
    });
    emu_add_reg(pmu, msr + V6_CFG_C, (EmuReg) {
        .value = &pmu->bank->reload_value[n],
        .valid = UINT32_MAX,
    });
}

static void add_general_counter(EmuPmu *pmu, unsigned n)
{
    EmuReg select = { .value = &pmu->bank->select[n], .valid = UINT32_MAX };

    if (!has_any_thread()) {
        select.valid &= ~SEL_ANY_THREAD;
    }
    if (emu_config->hle) {
        select.valid |= SEL_IN_TX | (n == TXCP_COUNTER ? SEL_IN_TXCP : 0);
    }
    select.valid |= emu_config->pebs ? SEL_ADAPTIVE : 0;
    select.junk = select.valid & ~SEL_EN;

    if (n < MAX_LEGACY_COUNTERS) {
        emu_add_reg(pmu, MSR_SELECT0 + n, select);
        emu_add_counter(pmu, MSR_COUNTER0 + n, n, REG_SIGN_EXTENDED);
        if (emu_config->fullwidth) {
            emu_add_counter(pmu, MSR_FULL_COUNTER0 + n, n, REG_PLAIN);
        }
    }
    if (emu_config->version >= 6) {
        emu_add_reg(pmu, MSR_V6_SELECT0 + n * V6_STRIDE, select);
        add_v6_counter(pmu, MSR_V6_COUNTER0 + n * V6_STRIDE, n);
    }
}

static void add_fixed_counters(EmuPmu *pmu, unsigned count)
{
    uint64_t each = emu_bits(4 * count) & 0x1111111111111111;

    for (unsigned n = 0; n < count; n++) {
        emu_add_counter(pmu, MSR_FIXED0 + n, EMU_FIXED + n, REG_PLAIN);
        if (emu_config->version >= 6) {
            add_v6_counter(pmu, MSR_V6_FIXED0 + n * V6_STRIDE, EMU_FIXED + n);
        }
    }
    emu_add_reg(pmu, MSR_FIXED_CTRL, (EmuReg) {
        .value = &pmu->bank->fixed_ctrl,
        .valid = each * (FIXED_OS | FIXED_USR | FIXED_INT |
                         (has_any_thread() ? FIXED_ANY_THREAD : 0)) |
                 (emu_config->pebs ? each * FIXED_ADAPTIVE(0) : 0),
        .junk = each * FIXED_INT,
    });
}

static void add_global_registers(EmuPmu *pmu)
{
    bool v4 = emu_config->version >= 4;
    uint64_t enables = pmu->counters | (has_metrics(pmu) ? STATUS_METRICS : 0);
    uint64_t status = enables |
                      (v4 ? MAKE_64BIT_MASK(58, 6) : MAKE_64BIT_MASK(61, 3));

    emu_add_reg(pmu, MSR_GLOBAL_CTRL, (EmuReg) {
        .value = &pmu->bank->global_ctrl,
        .valid = enables,
        .reset = pmu->counters & emu_bits(EMU_FIXED),
        .junk = pmu->counters,
    });
    emu_add_reg(pmu, MSR_GLOBAL_STATUS, (EmuReg) {
        .kind = REG_READ_ONLY,
        .value = &pmu->bank->global_status,
        .junk = pmu->counters,
    });
    emu_add_reg(pmu, MSR_DEBUG_CTRL, (EmuReg) {
        .value = &pmu->bank->debug_ctrl,
        .valid = UINT16_MAX,
    });
    emu_add_status_writer(pmu, MSR_STATUS_CLEAR, REG_CLEARS_BITS, status);
    if (v4) {
        emu_add_status_writer(pmu, MSR_STATUS_SET, REG_SETS_BITS, status);
        emu_add_reg(pmu, MSR_GLOBAL_INUSE, (EmuReg) {
            .kind = REG_READ_ONLY,
            .value = &pmu->bank->global_inuse,
        });
    }
}

static void add_model_registers(EmuPmu *pmu)
{
    const IntelCore *core = core_of(pmu);
    EmuBank *extras = core->shares_extras && pmu->sibling ? pmu->sibling->bank
                                                          : pmu->bank;

    for (int i = 0; i < ARRAY_SIZE(core->extras) && core->extras[i]; i++) {
        emu_add_reg(pmu, core->extras[i], (EmuReg) {
            .value = &extras->extra[i],
            .valid = UINT64_MAX,
            .junk = UINT16_MAX,
        });
    }
    if (emu_config->fullwidth) {
        emu_add_reg(pmu, MSR_CAPABILITIES, (EmuReg) {
            .kind = REG_READ_ONLY,
            .value = &pmu->bank->capabilities,
            .reset = CAP_FULL_WIDTH | CAP_SMM_FREEZE |
                     (emu_config->lbr ? CAP_LBR_WITH_INFO : 0) |
                     (emu_config->pebs ? CAP_ADAPTIVE_PEBS : 0) |
                     (has_metrics(pmu) ? CAP_METRICS : 0),
        });
    }
    if (emu_config->tfa) {
        emu_add_reg(pmu, MSR_FORCE_ABORT, (EmuReg) {
            .value = &pmu->bank->force_abort,
            .valid = 1,
            .junk = 1,
        });
    }
    if (emu_config->bm) {
        emu_bm_create(pmu);
    }
    if (emu_config->lbr) {
        emu_lbr_create(pmu);
    }
    if (emu_config->pebs) {
        emu_pebs_create(pmu);
    }
    if (has_metrics(pmu)) {
        emu_topdown_create(pmu);
    }
}

static void intel_create(EmuPmu *pmu)
{
    const IntelCore *core = emu_intel_core(emu_config->events);

    if (!core) {
        error_report("no Intel events '%s'", emu_config->events ?: "");
        exit(EXIT_FAILURE);
    }
    if (core->odd_cores && (pmu->cpu >> emu_config->smt) % 2) {
        core = core->odd_cores;
    }
    pmu->model = core;

    for (unsigned n = 0;
         n < MIN(emu_config->counters + core->more_counters, EMU_FIXED); n++) {
        add_general_counter(pmu, n);
    }
    if (emu_config->version >= 2) {
        add_fixed_counters(pmu, MIN(emu_config->fixed + core->more_fixed,
                                    MAX_FIXED));
        add_global_registers(pmu);
    }
    add_model_registers(pmu);
}

static unsigned nr_architectural_events(void)
{
    return emu_config->version >= 5 ? 8 : 7;
}

/* On a hybrid CPU this leaf tells what all core types have. */
static void describe_pmu(uint32_t *regs)
{
    const EmuConfig *c = emu_config;

    regs[R_EAX] = c->version | c->counters << 8 | c->width << 16 |
                  nr_architectural_events() << 24;
    regs[R_EBX] = 0;
    regs[R_ECX] = c->version >= 5 ? emu_bits(c->fixed) : 0;
    regs[R_EDX] = c->version >= 2 ? c->fixed | c->width << 5 : 0;
    if (c->version >= 5) {
        regs[R_EDX] |= BIT(15);                 /* no AnyThread */
    }
}

static void describe_core_pmu(EmuPmu *pmu, uint32_t subleaf, uint32_t *regs)
{
    memset(regs, 0, 4 * sizeof(*regs));
    if (subleaf == 0) {
        regs[R_EAX] = BIT(0) | BIT(1) | BIT(3); /* the subleaves */
        regs[R_EAX] |= emu_config->version >= 6 ? BIT(2) : 0;
    } else if (subleaf == 1) {
        regs[R_EAX] = pmu->counters;
        regs[R_EBX] = pmu->counters >> EMU_FIXED;
    } else if (subleaf == 2 && emu_config->version >= 6) {
        /* The counters that can be reloaded, and those that can cause it. */
        regs[R_EAX] = regs[R_ECX] = pmu->counters;
        regs[R_EBX] = regs[R_EDX] = pmu->counters >> EMU_FIXED;
    } else if (subleaf == 3) {
        regs[R_EAX] = emu_bits(nr_architectural_events());
    }
}

static void describe_features(EmuPmu *pmu, uint32_t subleaf, uint32_t *regs)
{
    if (subleaf == 0) {
        regs[R_EAX] = MAX(regs[R_EAX], emu_config->leaf23);
        regs[R_EBX] |= emu_config->hle ? CPUID_7_0_EBX_HLE : 0;
        regs[R_EBX] |= emu_config->pt ? CPUID_7_0_EBX_INTEL_PT : 0;
        regs[R_EDX] |= emu_config->tfa ? BIT(13) : 0;
        regs[R_EDX] |= core_of(pmu)->core_type ? BIT(15) : 0;
    } else if (subleaf == 1) {
        regs[R_EAX] |= emu_config->leaf23 ? BIT(8) : 0;
    }
}

static void intel_cpuid(EmuPmu *pmu, uint32_t leaf, uint32_t subleaf,
                        uint32_t *regs)
{
    switch (leaf) {
    case 0x1:
        regs[R_ECX] |= emu_config->fullwidth ? CPUID_EXT_PDCM : 0;
        regs[R_ECX] |= emu_config->pebs ? CPUID_EXT_DTES64 : 0;
        regs[R_EDX] |= emu_config->pebs ? CPUID_DTS : 0;
        break;
    case 0x7:
        describe_features(pmu, subleaf, regs);
        break;
    case 0xa:
        describe_pmu(regs);
        break;
    case 0x14:
        /* Output to tables is the least that Linux registers a PMU for. */
        regs[R_ECX] |= emu_config->pt && subleaf == 0;
        break;
    case 0x1a:
        if (core_of(pmu)->core_type) {
            regs[R_EAX] = core_of(pmu)->core_type << 24 | 1;
        }
        break;
    case 0x23:
        if (emu_config->leaf23) {
            describe_core_pmu(pmu, subleaf, regs);
        }
        break;
    }
}

static unsigned fixed_control(EmuPmu *pmu, unsigned n)
{
    return extract64(pmu->bank->fixed_ctrl, 4 * (n - EMU_FIXED), 4);
}

static void decode_fixed(EmuPmu *pmu, unsigned n, EmuRate *rate)
{
    static const uint16_t codes[MAX_FIXED] = { 0x00c0, 0x003c, 0x013c, 0x01a4 };
    unsigned control = fixed_control(pmu, n);

    emu_decode_event(pmu, core_of(pmu)->events, codes[n - EMU_FIXED], n, rate);
    emu_apply_selector(rate, (control & FIXED_OS ? SEL_OS : 0) |
                             (control & FIXED_USR ? SEL_USR : 0) |
                             (control & FIXED_INT ? SEL_INT : 0));
}

static void intel_decode(EmuPmu *pmu, unsigned n, EmuRate *rate)
{
    uint64_t select;

    if (emu_config->version >= 2 && !(pmu->bank->global_ctrl & BIT_ULL(n))) {
        return;
    }
    rate->precise = pmu->bank->pebs_enable & BIT_ULL(n);
    if (n >= EMU_FIXED) {
        decode_fixed(pmu, n, rate);
        return;
    }
    select = pmu->bank->select[n];
    if ((select & (SEL_EN | SEL_IN_TX)) == SEL_EN) {
        emu_decode_event(pmu, core_of(pmu)->events, (uint16_t)select, n, rate);
        emu_apply_selector(rate, select);
    }
}

static void intel_decoded(EmuPmu *pmu)
{
    uint64_t inuse = 0;
    unsigned n;

    emu_for_each_bit(n, pmu->counters) {
        bool used, interrupts;

        if (n >= EMU_FIXED) {
            used = fixed_control(pmu, n) & (FIXED_OS | FIXED_USR);
            interrupts = fixed_control(pmu, n) & FIXED_INT;
        } else {
            used = (uint8_t)pmu->bank->select[n];
            interrupts = pmu->bank->select[n] & SEL_INT;
        }
        inuse |= (used ? BIT_ULL(n) : 0) | (interrupts ? INUSE_PMI : 0);
    }
    pmu->bank->global_inuse = inuse;
}

static bool leaks_to_sibling(EmuPmu *pmu, unsigned n)
{
    return core_of(pmu)->leaks_to_sibling && pmu->sibling && n < EMU_FIXED &&
           (pmu->bank->select[n] & 0xfc) == 0xd0 &&
           (pmu->sibling->bank->select[n] & SEL_EN);
}

static void overflow(EmuPmu *pmu, unsigned n)
{
    EmuBank *bank = pmu->bank;
    unsigned other;

    emu_for_each_bit(other, pmu->counters) {
        if (bank->reload_causes[other] & BIT_ULL(n)) {
            bank->counter[other] = (bank->reload_value[other] | ~emu_bits(32)) &
                                   emu_bits(pmu->width);
        }
    }
    if (pmu->rate[n].precise) {
        pmu->pebs.due |= BIT_ULL(n);
    } else {
        bank->global_status |= BIT_ULL(n);
    }
    if (pmu->rate[n].interrupts) {
        emu_signal(pmu);
    }
}

static void intel_counted(EmuPmu *pmu, unsigned n, uint64_t events,
                          uint64_t wraps)
{
    if (wraps) {
        overflow(pmu, n);
    }
    if (leaks_to_sibling(pmu, n) && emu_add(pmu->sibling, n, events)) {
        overflow(pmu->sibling, n);
    }
}

/* A transaction borrows the counter, and restores none of its state. */
static void spoil_tfa_counter(EmuPmu *pmu)
{
    EmuBank *bank = pmu->bank;

    emu_add(pmu, TFA_COUNTER, emu_random(pmu) | 1);
    bank->select[TFA_COUNTER] = (uint16_t)emu_random(pmu);
    bank->global_ctrl ^= emu_random(pmu) & BIT_ULL(TFA_COUNTER) & pmu->counters;
    pmu->stale = true;
}

static void intel_retired(EmuPmu *pmu, EmuMode mode, const uint64_t *insns)
{
    if (pmu->bank->global_ctrl & STATUS_METRICS) {
        emu_topdown_retired(pmu, mode, insns);
    }
    if (mode != MODE_USER) {
        return;
    }
    /* Any user-mode code might have begun a transaction, speculatively. */
    if (emu_config->tfa && !pmu->bank->force_abort) {
        spoil_tfa_counter(pmu);
    }
    if (emu_bm_running(pmu)) {
        emu_bm_retired(pmu, insns);
    }
}

static bool intel_rdpmc(EmuPmu *pmu, uint32_t index, uint64_t *value)
{
    uint32_t n = index & ~RDPMC_FIXED;

    if (index == RDPMC_METRICS) {
        *value = pmu->bank->metrics;
        return has_metrics(pmu);
    }
    if (n >= EMU_FIXED) {
        return false;
    }
    n += index & RDPMC_FIXED ? EMU_FIXED : 0;
    *value = pmu->bank->counter[n];
    return emu_has_counter(pmu, n);
}

static void intel_claim(EmuPmu *pmu, unsigned n)
{
    EmuBank *bank = pmu->bank;

    if (n >= EMU_FIXED) {
        bank->fixed_ctrl = deposit64(bank->fixed_ctrl, 4 * (n - EMU_FIXED), 4,
                                     FIXED_OS | FIXED_USR);
    } else {
        bank->select[n] = SEL_EN | SEL_OS | SEL_USR | 0x3c;
    }
    bank->global_ctrl |= BIT_ULL(n);
}

const EmuFamily emu_intel = {
    .name = "intel",
    .masks_lvtpc = true,
    .reserved_faults = true,
    .create = intel_create,
    .cpuid = intel_cpuid,
    .decode = intel_decode,
    .counted = intel_counted,
    .rdpmc = intel_rdpmc,
    .claim = intel_claim,
    .retired = intel_retired,
    .decoded = intel_decoded,
};
