/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a PMU is made of, as data.
 *
 * A PMD is a data register (a counter) and a PMC is a control register. Each
 * family in x86/ fills in one description; everything else works from it.
 * The lazypmu command and the unit tests compile this in user space too.
 */
#ifndef LAZYPMU_DESC_H
#define LAZYPMU_DESC_H

#include <linux/bits.h>
#include <linux/types.h>

#define LPMU_MAX_PMDS		24	/* sets of PMDs are u32 masks */
#define LPMU_MAX_PMCS		64	/* sets of PMCs are u64 masks */
#define LPMU_MAX_OPTIONS	2
#define LPMU_MAX_FORMATS	16
#define LPMU_MAX_SETTINGS	(LPMU_MAX_PMDS + 1)
#define LPMU_MAX_BRANCHES	32	/* sets of branch records are u32 masks */
#define LPMU_NAME_LEN		20
#define LPMU_NONE		(-1)

/**
 * struct lpmu_pmc - a control register
 * @name:	for reports
 * @addr:	its address
 * @guard_value: for one of &lpmu_desc.guard_pmcs, what it must hold while a
 *		PMD that depends on it is in use
 */
struct lpmu_pmc {
	char name[LPMU_NAME_LEN];
	u32 addr;
	u64 guard_value;
};

/**
 * struct lpmu_pmd - a counter
 * @dep_pmcs:	every PMC that can decide what it counts: @ctl, the shared PMCs
 *		that can feed it, and its guards
 * @ctl_mask:	its bits of @ctl; all ones unless counters share that register
 * @enable:	the bit of @ctl that starts it; may be 0 with a global control
 * @global_bit:	its bit in the global control and status registers, as a mask
 * @max_period:	the largest N for which one write can load -N
 * @addr:	where it is written
 * @rdpmc:	its RDPMC index
 * @ctl:	the PMC that selects its event
 * @name:	for reports
 */
struct lpmu_pmd {
	u64 dep_pmcs;
	u64 ctl_mask;
	u64 enable;
	u64 global_bit;
	u64 max_period;
	u32 addr;
	u32 rdpmc;
	u8 ctl;
	char name[LPMU_NAME_LEN];
};

/**
 * struct lpmu_option - one way to count an event
 * @config:	the value of the counter's bits of its &lpmu_pmd.ctl, in place,
 *		without &lpmu_pmd.enable
 * @pmds:	the counters that can do it
 * @shared:	the shared PMC that must hold &lpmu_spec.shared_value, or
 *		%LPMU_NONE
 */
struct lpmu_option {
	u64 config;
	u32 pmds;
	s8 shared;
};

#define LPMU_SPEC_PAIR		BIT(0)	/* takes the next counter as well */
#define LPMU_SPEC_PORTABLE	BIT(1)	/* means the same on every core type */
#define LPMU_SPEC_NO_SMT	BIT(2)	/* wrong or harmful with SMT on */
#define LPMU_SPEC_PRIVILEGED	BIT(3)	/* sees the sibling thread too */
#define LPMU_SPEC_USER		BIT(4)	/* counts only this thread's user mode */
#define LPMU_SPEC_HOST_USER	BIT(5)	/* and not that of a virtual machine */
#define LPMU_SPEC_NO_GUEST	BIT(6)	/* its counter must be held while a guest runs */
#define LPMU_SPEC_NO_HOST	BIT(7)	/* and this one while no guest does */
#define LPMU_SPEC_BRANCHES	BIT(8)	/* its samples have a branch stack */
#define LPMU_SPEC_PRECISE	BIT(9)	/* its counter writes a record when it overflows */
#define LPMU_SPEC_SLOTS		BIT(10)	/* it can lead topdown metrics */
#define LPMU_SPEC_METRIC	BIT(11)	/* it is one of them, and has no option */

/* In &lpmu_spec.branch_filter. Only the value goes into the register. */
#define LPMU_FILTER_VALUE	GENMASK(9, 0)
#define LPMU_FILTER_CALL_STACK	BIT(9)
#define LPMU_FILTER_INFO	BIT(15)	/* predictions or cycles are wanted */

/**
 * struct lpmu_spec - what an event needs from the hardware
 * @option:	the ways to count it, preferred one first; an unused entry has
 *		no &lpmu_option.pmds
 * @shared_value: the value of the chosen option's shared PMC
 * @more_pmcs:	the PMCs that it depends on for branch stacks or precise records
 * @min_period:	the smallest period that works, 1 unless an erratum says more
 * @period_align: a power of two that loaded periods must be a multiple of
 * @flags:	LPMU_SPEC_*
 * @branch_filter: for %LPMU_SPEC_BRANCHES. The events on a CPU must agree on it.
 * @helper:	if not 0, the config of an event that must lead its group
 * @access:	for %LPMU_SPEC_PRECISE, an &enum lpmu_access
 * @metric:	for %LPMU_SPEC_METRIC, its byte of the register
 */
struct lpmu_spec {
	struct lpmu_option option[LPMU_MAX_OPTIONS];
	u64 shared_value;
	u64 more_pmcs;
	u16 min_period;
	u16 period_align;
	u32 flags;
	u16 branch_filter;
	u16 helper;
	u8 access;
	u8 metric;
};

/**
 * struct lpmu_raw - an event in the raw encoding, with its filters
 * @config:	as in &struct perf_event_attr
 * @config1:	likewise
 * @branches:	its branch_sample_type if its samples have a branch stack, and else 0
 * @precise:	its precise_ip
 * @source:	its samples say where their data came from
 * @user:	count user mode
 * @kernel:	count kernel mode
 * @exclude_host: as in &struct perf_event_attr
 * @exclude_guest: likewise
 * @sampling:	interrupt on overflow; a counting event never does
 */
struct lpmu_raw {
	u64 config;
	u64 config1;
	u64 branches;
	u8 precise;
	bool source;
	bool user;
	bool kernel;
	bool exclude_host;
	bool exclude_guest;
	bool sampling;
};

/**
 * struct lpmu_format - a term of the raw encoding, as in sysfs format/
 * @name:	NULL ends a list
 * @mask:	its bits; the lowest takes the value's lowest
 * @word:	0 for config, 1 for config1
 */
struct lpmu_format {
	const char *name;
	u64 mask;
	u8 word;
};

/**
 * struct lpmu_setting - a register that is set once, when a CPU is taken over
 * @addr:	its address
 * @pmds:	the counters that it belongs to, and that are wrong without it
 * @clear:	the bits to clear; if all ones, the register need not be read
 * @set:	the bits to set afterwards
 * @sole_only:	set it only in sole mode, since otherwise the built-in driver does
 */
struct lpmu_setting {
	u32 addr;
	u32 pmds;
	u64 clear;
	u64 set;
	bool sole_only;
};

/**
 * enum lpmu_unmask - when the NMI handler unmasks the PMU's interrupt
 * @LPMU_UNMASK_FIRST:	before it acknowledges and reloads the counters
 * @LPMU_UNMASK_BEFORE_START: after that, but before it restarts them
 * @LPMU_UNMASK_LAST:	after it has restarted them
 *
 * At the wrong moment, some CPUs raise a second NMI for the same overflow.
 */
enum lpmu_unmask {
	LPMU_UNMASK_FIRST,
	LPMU_UNMASK_BEFORE_START,
	LPMU_UNMASK_LAST,
};

/**
 * struct lpmu_lbr - the last branch records (LBR)
 * @depth:	how many there are: a power of two, or 0
 * @select:	the PMC that filters the branches
 * @stride:	how far apart the addresses of neighbouring records are
 * @address_bits: where a record's addresses share their registers with flags, their width
 * @fuses:	a comparison and its jump may be recorded as one branch, from the comparison
 * @top:	address of the register that names the newest, or 0 if that is always the first
 * @from:	address of the first record's source
 * @to:		likewise for its target
 * @info:	likewise for its flags, or 0
 * @frozen:	the status bit that says that an overflow has frozen them, or 0 if an
 *		overflow simply switches them off
 * @gate:	one or two registers, whose other bits are not ours
 * @gate.addr:	its address, or 0
 * @gate.on:	its bit that switches the recording on
 * @gate.freeze: its bit that makes an overflow freeze the records
 */
struct lpmu_lbr {
	u8 depth;
	u8 select;
	u8 stride;
	u8 address_bits;
	bool fuses;
	u32 top;
	u32 from;
	u32 to;
	u32 info;
	u64 frozen;
	struct {
		u32 addr;
		u16 on;
		u16 freeze;
	} gate[2];
};

/* What the registers of one such record hold. One with no @from is empty. */
struct lpmu_branch {
	u64 from;
	u64 to;
	u64 info;
};

/**
 * struct lpmu_pebs - precise event-based sampling (PEBS); pmu_record.h has its records
 * @levels:	the highest precise_ip, or 0 if there is no such sampling
 * @enable:	the PMC that has a counter write records, by its &lpmu_pmd.global_bit
 * @groups:	the PMC that says what a record holds
 * @area:	address of the register that points at the &struct lpmu_record_area
 * @status:	the status bit that a record sets
 */
struct lpmu_pebs {
	u8 levels;
	u8 enable;
	u8 groups;
	u32 area;
	u64 status;
};

/**
 * struct lpmu_topdown - the register that divides a counter's slots among metrics
 * @pmds:	that counter as a mask, or 0 if there is no such register
 * @addr:	where the register is written
 * @rdpmc:	its RDPMC index
 * @metrics:	how many of its bytes are in use; each is a share of the slots, in 255ths
 * @global_bit:	its bit in the global control, which is a part of the counter's
 */
struct lpmu_topdown {
	u32 pmds;
	u32 addr;
	u32 rdpmc;
	u8 metrics;
	u64 global_bit;
};

struct lpmu_desc;

/**
 * struct lpmu_family - the operations of a PMU family
 * @map:	sets config and config1 of @raw for a %PERF_TYPE_HARDWARE or
 *		%PERF_TYPE_HW_CACHE event. Returns 0 or the built-in driver's
 *		errno: -ENOENT if this CPU has no such event, -EINVAL if there
 *		can be none, or -ENXIO if its extra register is missing.
 * @encode:	fills in a zeroed @spec. Returns 0, or an errno with @why
 *		pointing at the reason.
 *
 * Both are pure functions, and may run with interrupts off.
 */
struct lpmu_family {
	int (*map)(const struct lpmu_desc *desc, u32 type, u64 config,
		   struct lpmu_raw *raw);
	int (*encode)(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		      struct lpmu_spec *spec, const char **why);
};

#define LPMU_DESC_STICKY_CTL	BIT(0)	/* ctl holds the overflow; a stop clears it */
#define LPMU_DESC_WRITE_TWICE	BIT(1)	/* one counter write may get lost */
#define LPMU_DESC_NO_SMT	BIT(2)	/* siblings share every register */
#define LPMU_DESC_NO_RESERVE	BIT(3)	/* the kernel's reservation misses it */
#define LPMU_DESC_LATE_NMI	BIT(4)	/* an NMI may come long after its overflow */
#define LPMU_DESC_NO_RDPMC	BIT(5)	/* user mode cannot read its PMDs */

/**
 * struct lpmu_desc - the PMU of one type of core
 * @pmd_mask:	the entries of @pmd that exist; general counters come first
 * @fixed_pmds:	those that count one event only
 * @guarded_pmds: those that depend on a guard; used last, or not at all
 * @flags:	LPMU_DESC_*
 * @value_mask:	the bits that a counter has
 * @shared_pmcs: PMCs that an event chooses through &lpmu_option.shared. A
 *		counter uses one only when its event does.
 * @guard_pmcs:	PMCs that must hold their guard value while a dependent PMD is
 *		in use. That PMD's value means nothing while they do not.
 * @release_pmcs: PMCs that harm others, and so go back to 0 as soon as no
 *		counter in use depends on them; includes @guard_pmcs
 * @pair_config: &lpmu_option.config for the upper counter of a pair
 * @host_only:	selector bits that stop all counting while virtualization is
 *		switched off in the CPU
 * @global_ctl:	address of the register that gates all counters, or 0
 * @global_ack:	address of the register that clears overflow status, or 0
 * @core_type:	tells the descriptions of a hybrid CPU apart; 0 otherwise
 * @width:	bits in a counter
 * @nr_pmcs:	entries of @pmc in use
 * @nr_settings: entries of @setting in use
 * @unmask:	an &enum lpmu_unmask
 * @min_period:	the smallest period that any event accepts
 * @topdown:	the topdown metrics
 * @pmd:	the counters
 * @pmc:	the control registers, which are written from the highest index
 *		down. Selectors have the lowest, so they are written last.
 * @lbr:	the last branch records
 * @pebs:	precise sampling
 * @setting:	other registers that bear on the counts
 * @reserve_pmd: per general counter, the address for reserve_perfctr_nmi()
 * @reserve_pmc: likewise for reserve_evntsel_nmi()
 * @format:	the terms of the raw encoding
 * @family:	the operations
 * @model:	the family's table for this CPU model
 * @features:	the family's own bits
 * @name:	for caps/pmu_name
 * @note:	what the log should say at load (trimmed, unlisted), or empty
 */
struct lpmu_desc {
	u32 pmd_mask;
	u32 fixed_pmds;
	u32 guarded_pmds;
	u32 flags;
	u64 value_mask;
	u64 shared_pmcs;
	u64 guard_pmcs;
	u64 release_pmcs;
	u64 pair_config;
	u64 host_only;
	u32 global_ctl;
	u32 global_ack;
	u32 core_type;
	u8 width;
	u8 nr_pmcs;
	u8 nr_settings;
	u8 unmask;
	u16 min_period;
	struct lpmu_topdown topdown;
	struct lpmu_pmd pmd[LPMU_MAX_PMDS];
	struct lpmu_pmc pmc[LPMU_MAX_PMCS];
	struct lpmu_lbr lbr;
	struct lpmu_pebs pebs;
	struct lpmu_setting setting[LPMU_MAX_SETTINGS];
	u32 reserve_pmd[LPMU_MAX_PMDS];
	u32 reserve_pmc[LPMU_MAX_PMDS];
	struct lpmu_format format[LPMU_MAX_FORMATS + 1];
	const struct lpmu_family *family;
	const void *model;
	u64 features;
	const char *name;
	char note[160];
};

/**
 * struct lpmu_probe - how to ask a CPU what it is
 * @cpuid:	executes CPUID; @regs gets EAX, EBX, ECX and EDX
 * @rdmsr:	reads a register; returns nonzero if that faults
 * @writable:	changes @bits of a register and puts them back; returns whether
 *		that worked. lpmu_x86_describe() does not need it.
 *
 * Embed it to give these functions a context.
 */
struct lpmu_probe {
	void (*cpuid)(const struct lpmu_probe *probe, u32 leaf, u32 subleaf,
		      u32 regs[4]);
	int (*rdmsr)(const struct lpmu_probe *probe, u32 addr, u64 *value);
	bool (*writable)(const struct lpmu_probe *probe, u32 addr, u64 bits);
};

/**
 * lpmu_x86_describe() - describe the core PMU of one CPU
 * @probe:	the CPU
 * @desc:	zeroed by the caller
 * @why:	gets the reason for a failure
 *
 * Writes no register, and may run with interrupts off.
 *
 * Return: 0, or -ENODEV.
 */
int lpmu_x86_describe(const struct lpmu_probe *probe, struct lpmu_desc *desc,
		      const char **why);

/**
 * lpmu_dep_pmcs() - the PMCs that an event uses on a counter
 * @desc:	the PMU
 * @pmd:	the counter
 * @shared:	the shared PMC that the event chose, or %LPMU_NONE
 *
 * Return: the counter's dependencies, less the shared PMCs not chosen.
 */
static inline u64 lpmu_dep_pmcs(const struct lpmu_desc *desc, int pmd, int shared)
{
	u64 unchosen = desc->shared_pmcs;

	if (shared != LPMU_NONE)
		unchosen &= ~BIT_ULL(shared);
	return desc->pmd[pmd].dep_pmcs & ~unchosen;
}

#endif /* LAZYPMU_DESC_H */
