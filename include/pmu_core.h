/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record of what one CPU's PMU registers hold, and which are in use.
 *
 * Every function here runs on that CPU with interrupts off, while the switch
 * code keeps the NMI handler away (see &lpmu_cpu.depth).
 */
#ifndef LAZYPMU_CORE_H
#define LAZYPMU_CORE_H

#include <linux/bitops.h>
#include <pmu_hw.h>

#include "pmu_desc.h"

/* No option has this config: it would set the enable bit. */
#define LPMU_NO_CONFIG	(~0ULL)

/* Visits the bits of a word from the lowest; @mask is read once. */
#define lpmu_for_each(bit, mask)					\
	for (unsigned long __rest = (mask);				\
	     __rest && ((bit) = __ffs(__rest), true); __rest &= __rest - 1)

/**
 * struct lpmu_stats - what one CPU has done since load
 * @writes:	register writes
 * @reads:	register reads
 * @avoided:	writes that a driver without a record would have made
 * @scrubs:	counters zeroed to hide their value
 * @moves:	running events moved to another counter
 * @interrupts:	overflow interrupts handled
 * @throttles:	times that sampling was held back
 */
struct lpmu_stats {
	u64 writes;
	u64 reads;
	u64 avoided;
	u64 scrubs;
	u64 moves;
	u64 interrupts;
	u64 throttles;
};

/**
 * struct lpmu_regs - the record
 * @desc:	the PMU
 * @writable:	the PMDs that may be written; firmware holds the rest
 * @used_pmds:	the PMDs that count for an event now
 * @running:	the PMDs that the hardware lets count, for an event or not
 * @pmd_known:	the stopped PMDs whose value is in @pmd_val
 * @dirty:	the PMDs that RDPMC may find other than zero
 * @unacked:	the PMDs whose overflow status may be set
 * @pmc_known:	the PMCs whose value is in @pmc_val
 * @pmc_staged:	those of them that lpmu_flush() has yet to write
 * @pmc_to_release:	the release PMCs, and selectors of pairs' upper halves, now set
 * @global:	the value of the global control
 * @strip:	bits left out whenever a PMC is written
 * @stats:	totals
 * @selects:	by PMD, the config that it is fully set up for, if that takes
 *		nothing but its selector; else %LPMU_NO_CONFIG
 * @uses:	by PMD, the PMCs that its last event depended on
 * @pmd_val:	by PMD
 * @pmc_val:	by PMC
 */
struct lpmu_regs {
	const struct lpmu_desc *desc;
	u32 writable;
	u32 used_pmds;
	u32 running;
	u32 pmd_known;
	u32 dirty;
	u32 unacked;
	u64 pmc_known;
	u64 pmc_staged;
	u64 pmc_to_release;
	u64 global;
	u64 strip;
	struct lpmu_stats stats;
	u64 selects[LPMU_MAX_PMDS];
	u64 uses[LPMU_MAX_PMDS];
	u64 pmd_val[LPMU_MAX_PMDS];
	u64 pmc_val[LPMU_MAX_PMCS];
};

/**
 * lpmu_attach() - say which PMU a record is for
 * @r:		a record with no used PMD. Any CPU may call this.
 * @desc:	the PMU
 * @writable:	its PMDs, less those of firmware
 */
static inline void lpmu_attach(struct lpmu_regs *r, const struct lpmu_desc *desc, u32 writable)
{
	r->writable = writable;
	barrier();
	r->desc = desc;
}

/**
 * lpmu_forget_pmds() - note that counters may have changed without the record
 * @r:		the record
 * @pmds:	the counters
 */
static inline void lpmu_forget_pmds(struct lpmu_regs *r, u32 pmds)
{
	r->pmd_known &= ~pmds;
	r->dirty |= pmds;
}

/**
 * lpmu_forget() - drop the record, as someone else may have written the PMU
 * @r: the record. This touches no register, so any CPU may call it.
 */
void lpmu_forget(struct lpmu_regs *r);

/**
 * lpmu_reset() - stop and zero all that is ours, whatever it held
 * @r: the record
 */
void lpmu_reset(struct lpmu_regs *r);

/**
 * lpmu_wipe() - stop and zero PMDs, and the PMCs that no used PMD depends on
 * @r:		the record
 * @pmds:	PMDs that are not in use
 */
void lpmu_wipe(struct lpmu_regs *r, u32 pmds);

/**
 * lpmu_select() - stage the value of each PMC that a counter depends on
 * @r:		the record
 * @pmd:	the counter
 * @spec:	its event
 * @option:	the way that was chosen to count it
 */
void lpmu_select(struct lpmu_regs *r, int pmd, const struct lpmu_spec *spec, int option);

/**
 * lpmu_flush() - write the staged PMCs
 * @r: the record
 */
void lpmu_flush(struct lpmu_regs *r);

/**
 * lpmu_release_pmcs() - zero the release PMCs that no used PMD depends on
 * @r:		the record
 * @keep:	PMCs to leave alone
 */
void lpmu_release_pmcs(struct lpmu_regs *r, u64 keep);

/**
 * lpmu_used_pmcs() - find the PMCs that the used PMDs depend on
 * @r: the record
 *
 * Return: their mask.
 */
u64 lpmu_used_pmcs(const struct lpmu_regs *r);

/**
 * lpmu_set_running() - let exactly these PMDs count
 * @r:		the record
 * @pmds:	the PMDs
 *
 * One write where there is a global control, else one for each that changes.
 */
void lpmu_set_running(struct lpmu_regs *r, u32 pmds);

/**
 * lpmu_restore_global() - undo someone else's write to the global control
 * @r:		the record. An NMI may call this at any time.
 * @value:	what was written
 */
void lpmu_restore_global(struct lpmu_regs *r, u64 value);

/**
 * lpmu_ack() - clear overflow status
 * @r:		the record
 * @pmds:	stopped PMDs
 */
void lpmu_ack(struct lpmu_regs *r, u32 pmds);

/**
 * lpmu_write_pmd() - load a counter, unless it is known to hold the value
 * @r:		the record
 * @pmd:	the counter
 * @value:	0, or a negative value no further than the counter's max_period
 */
void lpmu_write_pmd(struct lpmu_regs *r, int pmd, u64 value);

/**
 * lpmu_read_reg() - read a register by its address
 * @r:		the record
 * @addr:	the address
 *
 * Return: its value.
 */
static inline u64 lpmu_read_reg(struct lpmu_regs *r, u32 addr)
{
	r->stats.reads++;
	return lpmu_hw_read(addr);
}

/**
 * lpmu_rdpmc() - read a counter
 * @r:		the record
 * @index:	its &lpmu_pmd.rdpmc
 *
 * Return: the value; bits above the counter's width mean nothing.
 */
static __always_inline u64 lpmu_rdpmc(struct lpmu_regs *r, u32 index)
{
	r->stats.reads++;
	return lpmu_hw_rdpmc(index);
}

/**
 * lpmu_read_pmd() - find a counter's value, from the record if possible
 * @r:		the record
 * @pmd:	the counter
 *
 * Return: as lpmu_rdpmc().
 */
static __always_inline u64 lpmu_read_pmd(struct lpmu_regs *r, unsigned int pmd)
{
	u64 value;

	if (r->pmd_known & BIT(pmd))
		return r->pmd_val[pmd];

	value = lpmu_rdpmc(r, r->desc->pmd[pmd].rdpmc) & r->desc->value_mask;
	r->pmd_val[pmd] = value;
	r->pmd_known |= BIT(pmd) & ~r->running;
	return value;
}

static inline void lpmu_stop_pmds(struct lpmu_regs *r, u32 pmds)
{
	if (pmds & r->running)
		lpmu_set_running(r, r->running & ~pmds);
}

static inline void lpmu_start_pmds(struct lpmu_regs *r, u32 pmds)
{
	if (pmds & ~r->running)
		lpmu_set_running(r, r->running | pmds);
}

#endif /* LAZYPMU_CORE_H */
