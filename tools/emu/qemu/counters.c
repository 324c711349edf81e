/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the tallies that translated code keeps into counter values, and works
 * out how long that can wait.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "pmu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "tcg/tcg.h"

QEMU_BUILD_BUG_ON(sizeof_field(CPUX86State, pmu_retired) !=
                  NR_MODES * sizeof(uint64_t));

uint64_t emu_sum(const uint64_t *insns, unsigned classes)
{
    uint64_t sum = 0;
    unsigned class;

    emu_for_each_bit(class, classes) {
        sum += insns[class];
    }
    return sum;
}

uint64_t emu_retired(EmuPmu *pmu)
{
    return emu_sum(pmu->env->pmu_retired, emu_bits(NR_MODES));
}

uint64_t emu_add(EmuPmu *pmu, unsigned n, uint64_t events)
{
    __uint128_t sum = (__uint128_t)pmu->bank->counter[n] + events;

    pmu->bank->counter[n] = sum & emu_bits(pmu->width);
    return sum >> pmu->width;
}

void emu_count(EmuPmu *pmu, EmuMode mode, const uint64_t *insns)
{
    unsigned n;

    emu_for_each_bit(n, pmu->running) {
        const EmuRate *rate = &pmu->rate[n];
        uint64_t events;

        if (!(rate->modes & BIT(mode))) {
            continue;
        }
        events = emu_sum(insns, rate->classes) * rate->weight;
        if (rate->per_branch) {
            events += emu_sum(insns, SET_BRANCHES) * rate->per_branch;
        }
        if (events) {
            pmu->family->counted(pmu, n, events, emu_add(pmu, n, events));
        }
    }
}

static void count_new_instructions(EmuPmu *pmu, EmuMode mode)
{
    const uint64_t *retired = pmu->tally[mode].retired;
    uint64_t *seen = pmu->seen[mode];
    uint64_t insns[NR_TALLIES];

    insns[CLASS_PLAIN] = pmu->env->pmu_retired[mode] - seen[CLASS_PLAIN];
    if (!insns[CLASS_PLAIN]) {
        return;
    }
    seen[CLASS_PLAIN] += insns[CLASS_PLAIN];
    for (EmuClass class = CLASS_PLAIN + 1; class < NR_TALLIES; class++) {
        insns[class] = retired[class] - seen[class];
        seen[class] = retired[class];
        insns[CLASS_PLAIN] -= class < NR_CLASSES ? insns[class] : 0;
    }

    emu_count(pmu, mode, insns);
    if (pmu->family->retired) {
        pmu->family->retired(pmu, mode, insns);
    }
}

static void renew_rates(EmuPmu *pmu)
{
    unsigned n;

    pmu->stale = false;
    pmu->running = 0;
    pmu->pebs.tallies = 0;
    emu_for_each_bit(n, pmu->counters) {
        EmuRate *rate = &pmu->rate[n];

        *rate = (EmuRate) { };
        pmu->family->decode(pmu, n, rate);
        if (rate->modes && rate->classes && rate->weight &&
            n != emu_config->dead) {
            pmu->running |= BIT_ULL(n);
            pmu->pebs.tallies |= rate->precise ? rate->classes : 0;
        }
    }
    if (pmu->family->decoded) {
        pmu->family->decoded(pmu);
    }
}

/*
 * Come back no later than the last of @insns instructions in @modes. Each mode
 * has its own deadline, so each gets an equal share.
 */
static void wake_within(uint64_t *slack, unsigned modes, uint64_t insns)
{
    uint64_t share = MAX(insns / ctpop32(modes), 1);
    unsigned mode;

    emu_for_each_bit(mode, modes) {
        slack[mode] = MIN(slack[mode], share);
    }
}

static void step_in(uint32_t *steps, unsigned modes, uint32_t flags)
{
    steps[0] |= modes & MODES_KERNEL ? flags : 0;
    steps[1] |= modes & MODES_USER ? flags : 0;
}

/* Blocks that are chained together keep their flags, so the chain must end. */
static void set_steps(CPUX86State *env, const uint32_t *steps)
{
    if (memcmp(env->pmu_steps, steps, sizeof(env->pmu_steps))) {
        memcpy(env->pmu_steps, steps, sizeof(env->pmu_steps));
        qatomic_set(&env_cpu(env)->neg.icount_decr.u16.high, -1);
    }
}

static void set_deadlines(EmuPmu *pmu)
{
    CPUX86State *env = pmu->env;
    uint64_t slack[NR_MODES] = { [0 ... NR_MODES - 1] = INT64_MAX };
    uint32_t steps[ARRAY_SIZE(env->pmu_steps)] = { };
    unsigned usable = MODES_HOST;
    unsigned n;

    if (env->efer & MSR_EFER_SVME) {
        usable |= MODES_GUEST;
    }
    emu_for_each_bit(n, pmu->running) {
        const EmuRate *rate = &pmu->rate[n];
        uint64_t room = (emu_bits(pmu->width) - pmu->bank->counter[n]) /
                        (rate->weight + rate->per_branch);
        unsigned modes = rate->modes & usable;

        step_in(steps, modes, rate->classes & SET_MEMORY ? STEP_MEMORY : 0);
        if (!modes) {
            continue;
        }
        /* A deadline can be missed by a block, which a record must not be. */
        if (rate->precise && room <= 2 * TCG_MAX_INSNS) {
            step_in(steps, modes, STEP_ALL | STEP_MEMORY);
        } else if (rate->precise) {
            wake_within(slack, modes, room - 2 * TCG_MAX_INSNS);
        } else if (rate->interrupts) {
            wake_within(slack, modes, rate->interrupts_at_once ? 0 : room);
        }
    }
    step_in(steps, emu_lbr_modes(pmu), STEP_BRANCHES);
    set_steps(env, steps);
    if (pmu->pmi.due) {
        wake_within(slack, usable, pmu->pmi.due - emu_retired(pmu));
    }
    if (emu_bm_running(pmu)) {
        wake_within(slack, BIT(MODE_USER), 0);
    }
    for (EmuMode mode = 0; mode < NR_MODES; mode++) {
        env->pmu_deadline[mode] = env->pmu_retired[mode] + slack[mode];
    }
}

void emu_begin(EmuPmu *pmu)
{
    pmu->took_lock = pmu->sibling && !bql_locked();
    if (pmu->took_lock) {
        bql_lock();
    }
    for (EmuMode mode = 0; mode < NR_MODES; mode++) {
        count_new_instructions(pmu, mode);
    }
    if (pmu->pmi.due && pmu->pmi.due <= emu_retired(pmu)) {
        pmu->pmi.due = 0;
        emu_deliver(pmu);
    }
}

void emu_end(EmuPmu *pmu)
{
    /* What emu_fault() counts belongs to no instruction. */
    if (pmu->pebs.due) {
        emu_pebs_record(pmu, &(EmuStep) { .from = pmu->env->eip });
    }
    if (pmu->stale) {
        renew_rates(pmu);
    }
    set_deadlines(pmu);
    if (pmu->took_lock) {
        bql_unlock();
    }
}

void emu_kick(EmuPmu *pmu)
{
    pmu->stale = true;
    for (EmuMode mode = 0; mode < NR_MODES; mode++) {
        qatomic_set(&pmu->env->pmu_deadline[mode], 0);
    }
}

void emu_poll(EmuPmu *pmu)
{
    CPUX86State *env = pmu->env;

    for (EmuMode mode = 0; mode < NR_MODES; mode++) {
        if (env->pmu_retired[mode] >= qatomic_read(&env->pmu_deadline[mode])) {
            emu_begin(pmu);
            emu_end(pmu);
            return;
        }
    }
}

/*
 * Called by translated code. With @may_exit the current instruction has not
 * begun, so an interrupt can be taken in front of it.
 */
void helper_pmu_deadline(CPUX86State *env, uint32_t may_exit)
{
    CPUState *cs = env_cpu(env);

    emu_poll(env->emu_pmu);
    if (may_exit && cpu_loop_exit_requested(cs)) {
        cpu_loop_exit_restore(cs, GETPC());
    }
}
