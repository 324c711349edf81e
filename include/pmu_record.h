/* SPDX-License-Identifier: GPL-2.0 */
/* The records that a counter writes to memory for a precise event, as the hardware lays them out. */
#ifndef LAZYPMU_RECORD_H
#define LAZYPMU_RECORD_H

#include "pmu_desc.h"

/* Values for &lpmu_pebs.groups. We always ask for the access and the registers. */
#define LPMU_RECORD_PLAIN		0x3
#define LPMU_RECORD_BRANCHES(depth)	(LPMU_RECORD_PLAIN | BIT(3) | ((depth) - 1) << 24)

/**
 * struct lpmu_record - the state just after the instruction that made a counter overflow
 * @groups:	a copy of &lpmu_pebs.groups
 * @retire_latency: the cycles since the instruction before it retired, or 0
 * @size:	of the record, in bytes
 * @ip:		the instruction's address
 * @counters:	the counters that it is for, by &lpmu_pmd.global_bit
 * @tsc:	the time
 * @address:	that of its access to memory
 * @source:	where that found its data
 * @latency:	how long that took
 * @tsx:	about a transaction
 * @flags:	the flags register
 * @next_ip:	the address of the next instruction
 * @regs:	the general registers, in the order of their encoding
 * @branch:	the last branches, from the newest, if they were asked for
 */
struct lpmu_record {
	u32 groups;
	u16 retire_latency;
	u16 size;
	u64 ip;
	u64 counters;
	u64 tsc;
	u64 address;
	u64 source;
	u64 latency;
	u64 tsx;
	u64 flags;
	u64 next_ip;
	u64 regs[16];
	struct lpmu_branch branch[];
};

/**
 * struct lpmu_record_area - tells the hardware where to write records
 * @trace:	the same for the Branch Trace Store, which is not ours
 * @base:	the start of the buffer
 * @index:	where the next record goes
 * @limit:	the end of the buffer
 * @threshold:	a record that reaches this address interrupts
 * @reset:	what each counter is set to after a record
 */
struct lpmu_record_area {
	u64 trace[4];
	u64 base;
	u64 index;
	u64 limit;
	u64 threshold;
	u64 reset[48];
};

/**
 * enum lpmu_access - what &lpmu_record.source says for an event
 * @LPMU_NO_ACCESS:	nothing
 * @LPMU_LOAD:		nothing, but the instruction is a load
 * @LPMU_STORE:		whether a store hit the first cache
 * @LPMU_TIMED_LOAD:	where a load found its data
 * @LPMU_TIMED_STORE:	likewise for a store
 */
enum lpmu_access {
	LPMU_NO_ACCESS,
	LPMU_LOAD,
	LPMU_STORE,
	LPMU_TIMED_LOAD,
	LPMU_TIMED_STORE,
};

#endif /* LAZYPMU_RECORD_H */
