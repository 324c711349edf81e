/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The emulated PMU's state, and the calls between its files.
 *
 * A PMU belongs to its CPU's thread. With SMT, siblings reach into each other's
 * registers, and the big QEMU lock is held from emu_begin() to emu_end().
 */
#ifndef EMU_PMU_H
#define EMU_PMU_H

#include "cpu.h"
#include "hooks.h"

#define EMU_ABI_HOST
#include "emu_abi.h"

/* Counters are numbered like the bits of Intel's global control. */
#define EMU_NR_COUNTERS 64
#define EMU_FIXED       32

/* In RDPMC's index. */
#define RDPMC_FIXED     BIT(30)
#define RDPMC_METRICS   BIT(29)

#define MSR_DEBUG_CTRL      0x1d9
#define MSR_PERF_METRICS    0x329

/* The bits of an event selector that Intel and AMD have in common. */
#define SEL_USR         BIT_ULL(16)
#define SEL_OS          BIT_ULL(17)
#define SEL_EDGE        BIT_ULL(18)
#define SEL_INT         BIT_ULL(20)
#define SEL_EN          BIT_ULL(22)
#define SEL_INV         BIT_ULL(23)

/* In EmuBank.debug_ctrl. */
#define FREEZE_IN_SMM   BIT_ULL(14)

/* In EmuBank.global_status. */
#define STATUS_METRICS      BIT_ULL(48)
#define STATUS_LBR_FROZEN   BIT_ULL(58)

#define EMU_MAX_LBR     32

#define emu_for_each_bit(bit, mask)                                     \
    for (uint64_t left_ = (mask); left_ && ((bit) = ctz64(left_), 1);   \
         left_ &= left_ - 1)

/* Where an instruction runs. A guest is one of the emulated CPU's own SVM. */
typedef enum EmuMode {
    MODE_KERNEL,
    MODE_USER,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
    NR_MODES,
} EmuMode;

#define MODES_KERNEL    (BIT(MODE_KERNEL) | BIT(MODE_GUEST_KERNEL))
#define MODES_USER      (BIT(MODE_USER) | BIT(MODE_GUEST_USER))
#define MODES_HOST      (BIT(MODE_KERNEL) | BIT(MODE_USER))
#define MODES_GUEST     (BIT(MODE_GUEST_KERNEL) | BIT(MODE_GUEST_USER))

/* Each retired instruction is of one class. A miss follows its hit. */
typedef enum EmuClass {
    CLASS_PLAIN,
    CLASS_TAKEN,
    CLASS_TAKEN_MISS,
    CLASS_NOT_TAKEN,
    CLASS_NOT_TAKEN_MISS,
    CLASS_JUMP,
    CLASS_CALL,
    CLASS_IND_JUMP,
    CLASS_IND_JUMP_MISS,
    CLASS_IND_CALL,
    CLASS_IND_CALL_MISS,
    CLASS_RETURN,
    CLASS_RETURN_MISS,
    CLASS_FAR,
    NR_CLASSES,
    /* A memory operand is tallied as well, by where its data was found. */
    LOAD_L1 = NR_CLASSES,
    LOAD_LLC,
    LOAD_RAM,
    STORE_L1,
    STORE_LLC,
    STORE_RAM,
    NR_TALLIES,
} EmuClass;

/* Sets of classes. */
#define SET_INSNS       (BIT(NR_CLASSES) - 1)
#define SET_BRANCHES    (SET_INSNS & ~BIT(CLASS_PLAIN))
#define SET_COND_TAKEN  (BIT(CLASS_TAKEN) | BIT(CLASS_TAKEN_MISS))
#define SET_NOT_TAKEN   (BIT(CLASS_NOT_TAKEN) | BIT(CLASS_NOT_TAKEN_MISS))
#define SET_COND        (SET_COND_TAKEN | SET_NOT_TAKEN)
#define SET_IND_CALLS   (BIT(CLASS_IND_CALL) | BIT(CLASS_IND_CALL_MISS))
#define SET_INDIRECT    (BIT(CLASS_IND_JUMP) | BIT(CLASS_IND_JUMP_MISS) | \
                         SET_IND_CALLS)
#define SET_CALLS       (BIT(CLASS_CALL) | SET_IND_CALLS)
#define SET_RETURNS     (BIT(CLASS_RETURN) | BIT(CLASS_RETURN_MISS))
#define SET_FAR         BIT(CLASS_FAR)
#define SET_NEAR_TAKEN  (SET_BRANCHES & ~SET_NOT_TAKEN & ~SET_FAR)
#define SET_MISSES      (BIT(CLASS_TAKEN_MISS) | BIT(CLASS_NOT_TAKEN_MISS) | \
                         BIT(CLASS_IND_JUMP_MISS) |                          \
                         BIT(CLASS_IND_CALL_MISS) | BIT(CLASS_RETURN_MISS))
#define SET_LOADS       (BIT(LOAD_L1) | BIT(LOAD_LLC) | BIT(LOAD_RAM))
#define SET_STORES      (BIT(STORE_L1) | BIT(STORE_LLC) | BIT(STORE_RAM))
#define SET_MEMORY      (SET_LOADS | SET_STORES)
#define SET_LLC_REFS    (SET_MEMORY & ~(BIT(LOAD_L1) | BIT(STORE_L1)))
#define SET_LLC_MISSES  (BIT(LOAD_RAM) | BIT(STORE_RAM))

/*
 * Which instructions translated code reports one by one, to helper_pmu_step().
 * Far branches always are. These are spare bits of a block's flags.
 */
#define STEP_BRANCHES   BIT(29)
#define STEP_MEMORY     BIT(30)
#define STEP_ALL        BIT(31)

/* In what it reports, above the class. */
#define STEP_LOADS      BIT(8)
#define STEP_STORES     BIT(9)

/**
 * struct EmuStep - An instruction that has just retired.
 * @tallies: Its class, and those of its memory operand, as a set.
 * @from: Its address.
 * @to: That of the next one.
 * @operand: That of its memory operand, or 0.
 */
typedef struct EmuStep {
    unsigned tallies;
    uint64_t from, to, operand;
} EmuStep;

/**
 * struct EmuTally - What translated code keeps for one mode.
 * @retired: By class. CLASS_PLAIN is unused: CPUX86State has the total.
 * @returns: The predictor's ring of return addresses.
 * @targets: Its last targets of indirect branches.
 * @top: The newest entry of @returns, modulo its size.
 */
typedef struct EmuTally {
    uint64_t retired[NR_TALLIES];
    uint64_t returns[16];
    uint64_t targets[64];
    uint64_t top;
} EmuTally;

/**
 * struct EmuRate - What a counter counts, as its control registers stand.
 * @modes: In these modes,
 * @classes: each instruction of these classes
 * @weight: adds this much,
 * @per_branch: and each branch this much more.
 * @interrupts: An overflow interrupts.
 * @interrupts_at_once: So does the very next event.
 * @precise: An overflow writes a PEBS record.
 */
typedef struct EmuRate {
    unsigned modes;
    unsigned classes;
    unsigned weight;
    unsigned per_branch;
    bool interrupts;
    bool interrupts_at_once;
    bool precise;
} EmuRate;

/**
 * struct EmuEvent - A row of an event table, which an empty row ends.
 * @code: 0xEUUEE: bits 11:8 of the event, the unit mask, bits 7:0 of the event.
 * @classes: What it counts.
 * @weight: How much for each; 0 for EMU_WEIGHT() of @extra, or of the code.
 * @counters: The counters on which it works; 0 for all.
 * @extra: The MSR that it depends on, if any. For loads, that holds a latency.
 * @per_branch: As in EmuRate.
 */
typedef struct EmuEvent {
    uint32_t code;
    unsigned classes;
    unsigned weight;
    uint32_t counters;
    uint32_t extra;
    unsigned per_branch;
} EmuEvent;

/* In EmuEvent.code: the row stands for every unit mask. */
#define ANY_UMASK       BIT(31)

#define REF_CYCLES(code) \
    { code, SET_INSNS, 1, .per_branch = EMU_REF_CYCLES_PER_BRANCH }

typedef struct EmuPmu EmuPmu;

typedef enum EmuRegKind {
    REG_PLAIN,
    REG_SIGN_EXTENDED,  /* a write takes 32 bits */
    REG_READ_ONLY,
    REG_CLEARS_BITS,    /* a write clears bits of the value; reads as zero */
    REG_SETS_BITS,
} EmuRegKind;

/**
 * struct EmuReg - An MSR. Aliases point to the same value.
 * @kind: What a write does.
 * @value: Where it is kept.
 * @valid: The bits that exist.
 * @reset: Its value at reset.
 * @junk: The bits that scrambling may set.
 * @written: Optional. What else a write does.
 */
typedef struct EmuReg {
    EmuRegKind kind;
    uint64_t *value;
    uint64_t valid;
    uint64_t reset;
    uint64_t junk;
    void (*written)(EmuPmu *pmu);
} EmuReg;

/* The values of all families' registers. */
typedef struct EmuBank {
    uint64_t counter[EMU_NR_COUNTERS];
    uint64_t select[EMU_FIXED];
    uint64_t global_ctrl, global_status, global_inuse, fixed_ctrl;
    uint64_t capabilities, force_abort, debug_ctrl;
    uint64_t reload_causes[EMU_NR_COUNTERS], reload_value[EMU_NR_COUNTERS];
    uint64_t extra[4];
    uint64_t escr[0x42];
    uint64_t bm_ctrl, bm_status, bm_config[2];
    uint64_t lbr_select, lbr_top, lbr_ctrl, lbr_clock;
    struct {
        uint64_t from, to, info;
    } lbr[EMU_MAX_LBR];
    uint64_t pebs_enable, pebs_groups, ds_area;
    uint64_t metrics, metric_slots[8];
} EmuBank;

/**
 * struct EmuFamily - One kind of PMU.
 * @name: As in EmuConfig.family.
 * @masks_lvtpc: Delivering an interrupt masks LVTPC.
 * @reserved_faults: Writing a reserved bit raises #GP; else it is dropped.
 * @create: Add the registers, and set EmuPmu.counters.
 * @cpuid: Amend @regs, the answer to a leaf that the CPU has.
 * @decode: Fill in the zeroed @rate for counter @n.
 * @counted: @events were added to counter @n, which wrapped @wraps times.
 * @rdpmc: Read the counter that ECX names. Returns false if there is none.
 * @claim: Start counter @n, as firmware might.
 * @retired: Optional. These instructions, by class, retired in @mode.
 * @decoded: Optional. Every counter's rate has been renewed.
 */
typedef struct EmuFamily {
    const char *name;
    bool masks_lvtpc;
    bool reserved_faults;
    void (*create)(EmuPmu *pmu);
    void (*cpuid)(EmuPmu *pmu, uint32_t leaf, uint32_t subleaf, uint32_t *regs);
    void (*decode)(EmuPmu *pmu, unsigned n, EmuRate *rate);
    void (*counted)(EmuPmu *pmu, unsigned n, uint64_t events, uint64_t wraps);
    bool (*rdpmc)(EmuPmu *pmu, uint32_t index, uint64_t *value);
    void (*claim)(EmuPmu *pmu, unsigned n);
    void (*retired)(EmuPmu *pmu, EmuMode mode, const uint64_t *insns);
    void (*decoded)(EmuPmu *pmu);
} EmuFamily;

/* What qemu-args passes. Documentation/emulator.rst has the meanings. */
typedef struct EmuConfig {
    char *profile, *family, *events, *log;
    char *reads, *writes, *rdpmc;
    uint32_t first_msr, last_msr;
    uint32_t version, counters, fixed, width, skid;
    int32_t dead, firmware;
    uint32_t cost[EMU_NR_ACCESS_KINDS];
    bool scramble, smt, fullwidth, leaf23, tfa, hle, pt, bm;
    bool lbr, pebs, topdown;
} EmuConfig;

typedef struct EmuLogEntry {
    uint32_t kind, address, lvtpc;
    uint64_t value;
} EmuLogEntry;

struct EmuPmu {
    EmuTally tally[NR_MODES];

    CPUX86State *env;
    unsigned cpu;
    EmuPmu *sibling;
    const EmuFamily *family;
    const void *model;          /* the family's own */
    bool took_lock;

    GHashTable *regs;           /* from address to EmuReg */
    EmuBank *bank;
    uint64_t counters;          /* those that exist */
    unsigned width;
    GRand *rand;

    /* The tallies as last counted. Here CLASS_PLAIN holds the total. */
    uint64_t seen[NR_MODES][NR_TALLIES];
    EmuRate rate[EMU_NR_COUNTERS];
    uint64_t running;           /* the counters that have a rate */
    bool stale;                 /* the rates need renewing */
    struct EmuCaches *caches;

    struct {
        unsigned tallies;       /* what the precise counters count */
        uint64_t skip;          /* overflows that are to write no record */
        uint64_t due;           /* the counters that have just overflowed */
    } pebs;

    struct {
        uint64_t skid, late, lose;
        uint64_t due;           /* in emu_retired()'s terms; 0 if none waits */
        uint32_t delivered, masked, lost;
    } pmi;

    struct {
        unsigned kinds;         /* a set of enum emu_lie */
        uint32_t first, last;   /* the registers that lie */
        uint64_t counters;      /* the counters among them */
    } lie;

    uint32_t accesses[EMU_NR_ACCESS_KINDS];
    uint32_t exits;
    struct {
        EmuLogEntry *entries;
        uint32_t length;
        bool on;
    } log;
};

extern EmuConfig *emu_config;
extern const EmuFamily emu_intel, emu_amd, emu_p4;
extern const VMStateDescription emu_vmstate;

/** emu_bits() - A mask of the low @n bits, which may be none. */
static inline uint64_t emu_bits(unsigned n)
{
    return n ? MAKE_64BIT_MASK(0, n) : 0;
}

/** emu_has_counter() - Does counter @n, any number, exist? */
static inline bool emu_has_counter(EmuPmu *pmu, uint32_t n)
{
    return n < EMU_NR_COUNTERS && (pmu->counters & BIT_ULL(n));
}

/* counters.c */

/** emu_begin() - Bring the counters up to date, before using a register. */
void emu_begin(EmuPmu *pmu);
/** emu_end() - Renew the rates if they are stale, and set the deadlines. */
void emu_end(EmuPmu *pmu);
/** emu_kick() - Have @pmu's CPU renew its rates at its next block. */
void emu_kick(EmuPmu *pmu);
/** emu_poll() - Update the counters if a deadline has passed. */
void emu_poll(EmuPmu *pmu);
/** emu_count() - Count @insns, by tally, as retired in @mode. */
void emu_count(EmuPmu *pmu, EmuMode mode, const uint64_t *insns);
/** emu_add() - Add to counter @n. Returns how often it wrapped. */
uint64_t emu_add(EmuPmu *pmu, unsigned n, uint64_t events);
/** emu_retired() - The instructions retired so far, in all modes. */
uint64_t emu_retired(EmuPmu *pmu);
/** emu_sum() - The sum of @insns over a set of classes. */
uint64_t emu_sum(const uint64_t *insns, unsigned classes);

/* events.c */

/** emu_decode_event() - Set @rate's classes and weight from the first match. */
void emu_decode_event(EmuPmu *pmu, const EmuEvent *const *tables, uint32_t code,
                      unsigned n, EmuRate *rate);
/** emu_apply_threshold() - Count instructions that add at least @least. */
void emu_apply_threshold(EmuRate *rate, unsigned least, bool invert, bool edge);
/** emu_apply_selector() - Apply the fields that Intel and AMD share. */
void emu_apply_selector(EmuRate *rate, uint64_t select);

/* registers.c */

/** emu_add_reg() - Give @pmu a register at @msr. */
void emu_add_reg(EmuPmu *pmu, uint32_t msr, EmuReg reg);
/** emu_add_counter() - Likewise, for counter @n. */
void emu_add_counter(EmuPmu *pmu, uint32_t msr, unsigned n, EmuRegKind kind);
/** emu_add_status_writer() - Likewise, one that changes the global status. */
void emu_add_status_writer(EmuPmu *pmu, uint32_t msr, EmuRegKind kind,
                           uint64_t valid);
/** emu_find_reg() - The register at @msr, or NULL. */
const EmuReg *emu_find_reg(EmuPmu *pmu, uint32_t msr);
/** emu_read_reg() - What RDMSR would return. */
uint64_t emu_read_reg(const EmuReg *reg);
/** emu_write_reg() - Do as WRMSR would. Returns false for a #GP. */
bool emu_write_reg(EmuPmu *pmu, const EmuReg *reg, uint64_t value);
/** emu_reset_regs() - Give every register its reset value, or junk. */
void emu_reset_regs(EmuPmu *pmu, bool scramble);
/** emu_set_lies() - From now on, registers @first to @last tell @lies. */
void emu_set_lies(EmuPmu *pmu, unsigned lies, uint32_t first, uint32_t last);
/** emu_random() - 64 bits of a sequence that is the same in each run. */
uint64_t emu_random(EmuPmu *pmu);

/* interrupt.c */

/** emu_signal() - Request an interrupt, subject to skid and faults. */
void emu_signal(EmuPmu *pmu);
/** emu_deliver() - Signal LVTPC now. */
void emu_deliver(EmuPmu *pmu);
/** emu_lvtpc() - What LVTPC holds. */
uint32_t emu_lvtpc(EmuPmu *pmu);

/* log.c */

/** emu_log_open() - Also log every CPU's accesses to a file, or exit. */
void emu_log_open(const char *path);
/** emu_log_restart() - Empty the log that the guest reads, and turn it on. */
void emu_log_restart(EmuPmu *pmu);
/** emu_log_access() - Add an access to the totals and the logs. */
void emu_log_access(EmuPmu *pmu, enum emu_access_kind kind, uint32_t address,
                    uint64_t value);

/* cache.c */

/** emu_cache_access() - Returns 0 for data in L1, 1 in the LLC, 2 in RAM. */
unsigned emu_cache_access(EmuPmu *pmu, uint64_t address);
/** emu_latency() - The cycles that the slowest access of a set takes. */
unsigned emu_latency(unsigned tallies);
/** emu_slower_than() - The set of accesses that take more than @cycles. */
unsigned emu_slower_than(unsigned cycles);

/* lbr.c */

/** emu_lbr_create() - Add the last branch records, in the family's form. */
void emu_lbr_create(EmuPmu *pmu);
/** emu_lbr_modes() - The modes whose near branches may be recorded. */
unsigned emu_lbr_modes(EmuPmu *pmu);
/** emu_lbr_record() - Record a taken branch, if it passes the filter. */
void emu_lbr_record(EmuPmu *pmu, const EmuStep *step);
/** emu_lbr_freeze() - The PMU is signalling an interrupt. */
void emu_lbr_freeze(EmuPmu *pmu);

/* pebs.c */

/** emu_pebs_create() - Add adaptive PEBS, once the counters are there. */
void emu_pebs_create(EmuPmu *pmu);
/** emu_pebs_record() - Write a record of @step for EmuPmu.pebs.due. */
void emu_pebs_record(EmuPmu *pmu, const EmuStep *step);

/* topdown.c */

/** emu_topdown_create() - Add PERF_METRICS. */
void emu_topdown_create(EmuPmu *pmu);
/** emu_topdown_retired() - Share out the slots of @insns, by class. */
void emu_topdown_retired(EmuPmu *pmu, EmuMode mode, const uint64_t *insns);

/* bm.c */

/** emu_bm_create() - Add Branch Monitoring's registers. */
void emu_bm_create(EmuPmu *pmu);
/** emu_bm_running() - If so, it must be told of each user-mode block. */
bool emu_bm_running(EmuPmu *pmu);
/** emu_bm_retired() - One block's instructions, by class, have retired. */
void emu_bm_retired(EmuPmu *pmu, const uint64_t *insns);

#endif
