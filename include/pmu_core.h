/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core: which of one CPU's PMU registers are used, and what each holds.
 *
 * A PMD is a counter, and a PMC is a control register. What we know of them is
 * called the record. Any file may read the record, but only this header's functions
 * change it. These are the main ones, in the order in which a counter meets them:
 *
 *   lpmu_select()	says what it is to count, and stages its PMCs
 *   lpmu_flush()	writes the staged PMCs that differ from the record
 *   lpmu_use()		marks it as used, and with it each PMC that it depends on
 *   lpmu_start_pmds()	lets it count, unless it does already
 *   lpmu_release()	marks it as unused, and writes nothing: it runs on
 *   lpmu_wipe()	stops and zeroes it, when that is really needed
 *
 * Unless it says otherwise, a function here runs on the record's CPU with
 * interrupts off, and its caller keeps our NMI handler away (see lpmu_enter()).
 */
#ifndef LAZYPMU_CORE_H
#define LAZYPMU_CORE_H

#include <linux/bitops.h>
#include <pmu_hw.h>

#include "pmu_desc.h"

/* No event has this config, since a config never includes the enable bit. */
#define LPMU_NO_CONFIG	(~0ULL)

/* Visits the set bits of a word, from the lowest. It reads the word only once. */
#define lpmu_for_each(bit, mask)					\
	for (unsigned long __rest = (mask);				\
	     __rest && ((bit) = __ffs(__rest), true); __rest &= __rest - 1)

/* The kernel was booted without its built-in driver. */
extern bool lpmu_sole;

/**
 * struct lpmu_regs - the record
 * @desc:	the PMU
 * @writable:	the PMDs that we may write; firmware is using the rest
 * @used_pmds:	the PMDs that count for an event now
 * @running:	the PMDs that the hardware lets count, for an event or not
 * @pmd_known:	the stopped PMDs whose value is in @pmd_val
 * @fresh:	the unused PMDs that have been read into @pmd_val since user code last ran
 * @user_only:	the PMDs that are set up to count nothing but this system's user code
 * @dirty:	the PMDs that may hold something other than zero
 * @unacked:	the PMDs whose overflow status bit may be set
 * @guests:	a virtual machine may run on this CPU
 * @pmc_known:	the PMCs whose value is in @pmc_val
 * @pmc_staged:	those of them that lpmu_flush() has yet to write
 * @pmc_to_release: the PMCs that are set, and would do harm if they stayed so
 *		after their last user; see lpmu_clear_unused_pmcs()
 * @global:	the value of the global control, but for @held
 * @held:	the bits of it that are kept clear for now; see lpmu_hold()
 * @more_acks:	status bits that belong to no counter, and are cleared with any
 * @metrics:	what the topdown metrics held when their counter was last read or written
 * @strip:	the bits that are left out whenever a PMC is written: AMD's
 *		host-only bit while SVM is off, and else none
 * @writes:	the register writes since the module was loaded
 * @reads:	the register reads since then
 * @skipped:	the writes that were left out, as the register held the value
 * @selects:	by PMD, the config that it can count with no write. This is
 *		%LPMU_NO_CONFIG if unknown, or if more than its selector is involved.
 * @uses:	by PMD, the PMCs that its last event depended on
 * @pmd_val:	by PMD, the value that was last written or read
 * @pmc_val:	by PMC, the value that was last written or staged
 */
struct lpmu_regs {
	const struct lpmu_desc *desc;
	u32 writable;
	u32 used_pmds;
	u32 running;
	u32 pmd_known;
	u32 fresh;
	u32 user_only;
	u32 dirty;
	u32 unacked;
	bool guests;
	u64 pmc_known;
	u64 pmc_staged;
	u64 pmc_to_release;
	u64 global;
	u64 held;
	u64 more_acks;
	u64 metrics;
	u64 strip;
	u64 writes;
	u64 reads;
	u64 skipped;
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
void lpmu_attach(struct lpmu_regs *r, const struct lpmu_desc *desc, u32 writable);

/**
 * lpmu_reset() - stop and zero every register of ours, and start the record anew
 * @r: the record
 */
void lpmu_reset(struct lpmu_regs *r);

/**
 * lpmu_select() - stage the value of each PMC that a counter depends on
 * @r:		the record
 * @pmd:	the counter
 * @spec:	the event that it is to count
 * @option:	which of the event's options was chosen
 */
void lpmu_select(struct lpmu_regs *r, int pmd, const struct lpmu_spec *spec, int option);

/**
 * lpmu_flush() - write the staged PMCs
 * @r: the record
 */
void lpmu_flush(struct lpmu_regs *r);

/**
 * lpmu_use() - mark counters as used, and so the PMCs that they depend on
 * @r:		the record
 * @pmds:	counters that have been through lpmu_select() and lpmu_flush()
 */
static __always_inline void lpmu_use(struct lpmu_regs *r, u32 pmds)
{
	r->used_pmds |= pmds;
	r->fresh &= ~pmds;
}

/**
 * lpmu_release() - mark counters as unused, and leave them as they are
 * @r:		the record
 * @pmds:	the counters, which are read in the same section
 */
static __always_inline void lpmu_release(struct lpmu_regs *r, u32 pmds)
{
	r->used_pmds &= ~pmds;
	r->fresh |= pmds;
}

/**
 * lpmu_user_may_run() - note that user code may run from now on, and move the counters
 * @r: the record. This needs no section.
 */
static __always_inline void lpmu_user_may_run(struct lpmu_regs *r)
{
	r->fresh = 0;
}

/**
 * lpmu_unmoved_pmds() - find the unused PMDs that hold what was last read, even if they run
 * @r: the record
 *
 * Return: their mask.
 */
static __always_inline u32 lpmu_unmoved_pmds(const struct lpmu_regs *r)
{
	return r->fresh & r->user_only;
}

/**
 * lpmu_used_pmcs() - find the PMCs that the used PMDs depend on
 * @r: the record
 *
 * Return: their mask.
 */
u64 lpmu_used_pmcs(const struct lpmu_regs *r);

/**
 * lpmu_clear_unused_pmcs() - zero the harmful PMCs that no used PMD depends on
 * @r:		the record
 * @keep:	PMCs to leave alone all the same
 *
 * Most PMCs keep their value after their last user, in case it comes back. A
 * few cannot: Force Abort makes every task's transactions fail, for example.
 */
void lpmu_clear_unused_pmcs(struct lpmu_regs *r, u64 keep);

/**
 * lpmu_wipe() - stop and zero PMDs, and the PMCs that no used PMD depends on
 * @r:		the record
 * @pmds:	PMDs that are not used
 */
void lpmu_wipe(struct lpmu_regs *r, u32 pmds);

/**
 * lpmu_set_running() - let exactly these PMDs count
 * @r:		the record
 * @pmds:	the PMDs
 *
 * This is one write where there is a global control. Elsewhere it is one for
 * each counter that starts or stops.
 */
void lpmu_set_running(struct lpmu_regs *r, u32 pmds);

static __always_inline void lpmu_stop_pmds(struct lpmu_regs *r, u32 pmds)
{
	if (pmds & r->running)
		lpmu_set_running(r, r->running & ~pmds);
}

static __always_inline void lpmu_start_pmds(struct lpmu_regs *r, u32 pmds)
{
	if (pmds & ~r->running)
		lpmu_set_running(r, r->running | pmds);
}

/**
 * lpmu_write_pmd() - load a counter, unless it is known to hold the value
 * @r:		the record
 * @pmd:	the counter
 * @value:	its new contents. For a period, that is no lower than -max_period.
 */
void lpmu_write_pmd(struct lpmu_regs *r, int pmd, u64 value);

/**
 * lpmu_hold() - keep running counters from counting, and let all others count again
 * @r:		the record of a PMU with a global control
 * @pmds:	the counters. To the rest of the record they still run.
 */
void lpmu_hold(struct lpmu_regs *r, u32 pmds);

/**
 * lpmu_write_pmc() - write a PMC of &lpmu_spec.more_pmcs, unless it is known to hold the value
 * @r:		the record
 * @pmc:	the PMC
 * @value:	its new contents
 */
void lpmu_write_pmc(struct lpmu_regs *r, unsigned int pmc, u64 value);

/**
 * lpmu_write_reg() - write a register that the record does not have, by its address
 * @r:		the record
 * @addr:	the address
 * @value:	its new contents
 */
void lpmu_write_reg(struct lpmu_regs *r, u32 addr, u64 value);

/**
 * lpmu_write_metrics() - load the topdown metrics, which writing their counter has zeroed
 * @r:		the record
 * @value:	their new contents
 */
void lpmu_write_metrics(struct lpmu_regs *r, u64 value);

/**
 * lpmu_read_reg() - read a register by its address
 * @r:		the record
 * @addr:	the address
 *
 * Return: its value.
 */
static inline u64 lpmu_read_reg(struct lpmu_regs *r, u32 addr)
{
	r->reads++;
	return lpmu_hw_read(addr);
}

/**
 * lpmu_rdpmc() - read a counter from the hardware
 * @r:		the record
 * @index:	its &lpmu_pmd.rdpmc
 *
 * Return: the value; bits above the counter's width mean nothing.
 */
static __always_inline u64 lpmu_rdpmc(struct lpmu_regs *r, u32 index)
{
	r->reads++;
	return lpmu_hw_rdpmc(index);
}

/**
 * lpmu_read_running() - as lpmu_rdpmc(), and keep the value in the record
 * @r:		the record
 * @pmd:	a running counter
 * @index:	its &lpmu_pmd.rdpmc
 *
 * Return: the value.
 */
static __always_inline u64 lpmu_read_running(struct lpmu_regs *r, unsigned int pmd, u32 index)
{
	r->pmd_val[pmd] = lpmu_rdpmc(r, index);
	return r->pmd_val[pmd];
}

/**
 * lpmu_read_pmd() - find a counter's value, from the record if it is there
 * @r:		the record
 * @pmd:	the counter
 *
 * Return: the value.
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

static inline u64 lpmu_read_metrics(struct lpmu_regs *r)
{
	r->metrics = lpmu_rdpmc(r, r->desc->topdown.rdpmc);
	return r->metrics;
}

/* Has lpmu_ack() clear these status bits too, until the record is dropped. */
static inline void lpmu_ack_also(struct lpmu_regs *r, u64 bits)
{
	r->more_acks |= bits;
}

/**
 * lpmu_mark_unacked() - note that counters have overflowed, or may do so unseen
 * @r:		the record
 * @pmds:	the counters
 */
static __always_inline void lpmu_mark_unacked(struct lpmu_regs *r, u32 pmds)
{
	r->unacked |= pmds;
}

/**
 * lpmu_ack() - clear the overflow status of counters
 * @r:		the record
 * @pmds:	the counters. If the PMU has status bits, stop them first.
 */
void lpmu_ack(struct lpmu_regs *r, u32 pmds);

/**
 * lpmu_ack_unrecorded() - clear the status bits alone, for an NMI that must not touch the record
 * @desc:	the PMU
 * @pmds:	the counters
 */
void lpmu_ack_unrecorded(const struct lpmu_desc *desc, u32 pmds);

/**
 * lpmu_forget_pmds() - note that counters may have changed behind the record
 * @r:		the record
 * @pmds:	the counters
 */
static inline void lpmu_forget_pmds(struct lpmu_regs *r, u32 pmds)
{
	r->pmd_known &= ~pmds;
	r->fresh &= ~pmds;
	r->dirty |= pmds;
}

/**
 * lpmu_forget_unused() - forget the values of all registers that are not used
 * @r: the record
 */
void lpmu_forget_unused(struct lpmu_regs *r);

/**
 * lpmu_forget() - drop the whole record, as someone else may write the PMU
 * @r: the record. This touches no register, so any CPU may call it.
 */
void lpmu_forget(struct lpmu_regs *r);

/**
 * lpmu_restore_global() - undo someone else's write to the global control
 * @r:		the record. An NMI may call this at any time.
 * @value:	what was written
 */
void lpmu_restore_global(struct lpmu_regs *r, u64 value);

#endif /* LAZYPMU_CORE_H */
