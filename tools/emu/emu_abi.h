/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface between the emulated PMU and programs in the guest: CPUID
 * leaves that work at any privilege level. Each acts on the CPU that executes
 * it, so pin the thread first. See Documentation/emulator.rst.
 *
 * A leaf takes an operation or index in ECX, and a 64-bit argument in EDX:EBX.
 */
#ifndef EMU_ABI_H
#define EMU_ABI_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum emu_leaf {
	EMU_LEAF_TOTALS = 0x4f000000,
	EMU_LEAF_SIGNATURE,
	EMU_LEAF_PROFILE,
	EMU_LEAF_LOG,
	EMU_LEAF_LOG_ENTRY,
	EMU_LEAF_PEEK,
	EMU_LEAF_FAULT,
	EMU_LEAF_COST,
	EMU_LEAF_INTERRUPTS,
	EMU_LEAF_POKE,
	EMU_LEAF_LIE,
	EMU_LEAF_LOG_LVTPC,
	EMU_LEAF_NESTED,
	EMU_LEAF_LAST = EMU_LEAF_NESTED,
};

/* In EBX, ECX and EDX of EMU_LEAF_SIGNATURE. EAX is the last leaf. */
#define EMU_SIGNATURE		"Emulated PMU"
/* In EDX of EMU_LEAF_NESTED, if the caller is the guest of a hypervisor on the emulated CPU. */
#define EMU_NESTED_MAGIC	0x7473654e
#define EMU_PROFILE_SIZE	256
#define EMU_LOG_CAPACITY	65536

/* What a stand-in event counts per branch, given its code or extra register. */
#define EMU_WEIGHT(value)	(2 + (uint64_t)(value) % 61)

/* Per instruction. */
#define EMU_CYCLES		2
#define EMU_SLOTS		8
#define EMU_RETIRING_SLOTS	2

/* An instruction takes one reference cycle, and a branch this many more. */
#define EMU_REF_CYCLES_PER_BRANCH	7

/* The data caches, and the cycles that an access takes by where it finds its data. */
#define EMU_L1_BYTES		(32 << 10)
#define EMU_LLC_BYTES		(4 << 20)
#define EMU_L1_LATENCY		5
#define EMU_LLC_LATENCY		40
#define EMU_RAM_LATENCY		200

#define EMU_AMD_LBR_DEPTH	16

/* What Zen's event 0x003 counts per branch, with and without its merge event. */
#define EMU_PAIR_WEIGHT		32
#define EMU_UNPAIRED_WEIGHT	15

enum emu_access_kind {
	EMU_WRMSR,
	EMU_RDMSR,
	EMU_RDPMC,
	EMU_NR_ACCESS_KINDS,
};

enum emu_log_op {
	EMU_LOG_START,
	EMU_LOG_STOP,
};

/**
 * enum emu_fault - What emu_fault() can do, and the meaning of its argument.
 * @EMU_FAULT_SKID: From now on, every interrupt comes this many instructions
 *	late. The CPU executes none while it halts.
 * @EMU_FAULT_LATE: The next interrupt comes this many instructions late.
 * @EMU_FAULT_LOSE: This many of the next interrupts never come.
 * @EMU_FAULT_SCRAMBLE: Fill the registers with junk that enables no counter.
 * @EMU_FAULT_NMI: Raise an NMI that does not come through LVTPC.
 * @EMU_FAULT_SPURIOUS: Signal LVTPC although nothing has overflowed.
 * @EMU_FAULT_BRANCHES: Count this many taken conditional branches (at most
 *	2^56), as if they had just retired in user mode.
 * @EMU_FAULT_SMI: Likewise in ring 0, as the firmware's handler of a system
 *	management interrupt would. FREEZE_IN_SMM hides them.
 * @EMU_FAULT_NO_RECORD: This many of the next overflows write no PEBS record, as
 *	when a real counter is stopped between its overflow and the next event.
 */
enum emu_fault {
	EMU_FAULT_SKID,
	EMU_FAULT_LATE,
	EMU_FAULT_LOSE,
	EMU_FAULT_SCRAMBLE,
	EMU_FAULT_NMI,
	EMU_FAULT_SPURIOUS,
	EMU_FAULT_BRANCHES,
	EMU_FAULT_SMI,
	EMU_FAULT_NO_RECORD,
};

/**
 * enum emu_lie - How registers can differ from what CPUID promises.
 * @EMU_READS_ZERO: RDMSR returns 0.
 * @EMU_READS_FAULT: RDMSR raises #GP.
 * @EMU_WRITES_IGNORED: WRMSR does nothing.
 * @EMU_WRITES_FAULT: WRMSR raises #GP.
 * @EMU_RDPMC_ZERO: RDPMC returns 0.
 * @EMU_RDPMC_FAULTS: RDPMC raises #GP.
 *
 * They can be combined. A fault wins over the other lie of its instruction.
 */
enum emu_lie {
	EMU_READS_ZERO = 1 << 0,
	EMU_READS_FAULT = 1 << 1,
	EMU_WRITES_IGNORED = 1 << 2,
	EMU_WRITES_FAULT = 1 << 3,
	EMU_RDPMC_ZERO = 1 << 4,
	EMU_RDPMC_FAULTS = 1 << 5,
};

/* The rest is for the guest. */
#ifndef EMU_ABI_HOST

struct emu_regs {
	uint32_t eax, ebx, ecx, edx;
};

/**
 * struct emu_totals - Running totals, which wrap at 32 bits.
 * @writes: WRMSRs of PMU registers.
 * @rdmsrs: RDMSRs of PMU registers.
 * @rdpmcs: RDPMCs.
 * @kernel_insns: Instructions retired in ring 0.
 */
struct emu_totals {
	uint32_t writes, rdmsrs, rdpmcs, kernel_insns;
};

/**
 * struct emu_nested_totals - Running totals of a host and its guests, which wrap at 32 bits.
 * @exits: Exits from a guest to the host.
 * @insns: Instructions that the host has retired, and its guests in ring 0.
 */
struct emu_nested_totals {
	uint32_t exits, insns;
};

/**
 * struct emu_interrupts - Running totals of the PMU's interrupts.
 * @delivered: Those that went through LVTPC.
 * @masked: Those that found LVTPC masked, and were dropped.
 * @lost: Those that EMU_FAULT_LOSE dropped.
 * @lvtpc: What LVTPC holds now. Bit 16 is the mask.
 */
struct emu_interrupts {
	uint32_t delivered, masked, lost, lvtpc;
};

/**
 * struct emu_access - An entry of the log. An access that faults makes none.
 * @kind: The instruction.
 * @address: Its ECX: the MSR, or RDPMC's index.
 * @value: What was written or read.
 */
struct emu_access {
	enum emu_access_kind kind;
	uint32_t address;
	uint64_t value;
};

static inline struct emu_regs emu_call(uint32_t leaf, uint32_t op, uint64_t arg)
{
	struct emu_regs r = { leaf, (uint32_t)arg, op, (uint32_t)(arg >> 32) };

	__asm__ volatile("cpuid"
			 : "+a" (r.eax), "+b" (r.ebx), "+c" (r.ecx), "+d" (r.edx)
			 : : "memory");
	return r;
}

/** emu_present() - Is this the emulator? Nothing below works otherwise. */
static inline bool emu_present(void)
{
	struct emu_regs r = emu_call(EMU_LEAF_SIGNATURE, 0, 0);
	uint32_t words[] = { r.ebx, r.ecx, r.edx };

	return !memcmp(words, EMU_SIGNATURE, sizeof(words));
}

/**
 * emu_profile() - Get the profile with its options, as in "skylake,tfa=on".
 * @text: Receives the string.
 */
static inline void emu_profile(char text[EMU_PROFILE_SIZE])
{
	for (uint32_t i = 0; i < EMU_PROFILE_SIZE / sizeof(struct emu_regs); i++) {
		struct emu_regs r = emu_call(EMU_LEAF_PROFILE, i, 0);

		memcpy(text + i * sizeof(r), &r, sizeof(r));
	}
}

/** emu_read_totals() - Get this CPU's totals of accesses and instructions. */
static inline struct emu_totals emu_read_totals(void)
{
	struct emu_regs r = emu_call(EMU_LEAF_TOTALS, 0, 0);

	return (struct emu_totals){ r.eax, r.ebx, r.ecx, r.edx };
}

/**
 * emu_nested() - Is this the guest of a hypervisor that runs on the emulator?
 *
 * Such a guest has the hypervisor's PMU, so emu_present() is false there. Only
 * emu_profile() and emu_read_nested_totals() work, and they cause no exit.
 */
static inline bool emu_nested(void)
{
	return emu_call(EMU_LEAF_NESTED, 0, 0).edx == EMU_NESTED_MAGIC;
}

/** emu_read_nested_totals() - Get the totals of the host's CPU that runs the caller. */
static inline struct emu_nested_totals emu_read_nested_totals(void)
{
	struct emu_regs r = emu_call(EMU_LEAF_NESTED, 0, 0);

	return (struct emu_nested_totals){ r.eax, r.ebx };
}

/** emu_read_interrupts() - Get this CPU's totals of interrupts, and LVTPC. */
static inline struct emu_interrupts emu_read_interrupts(void)
{
	struct emu_regs r = emu_call(EMU_LEAF_INTERRUPTS, 0, 0);

	return (struct emu_interrupts){ r.eax, r.ebx, r.ecx, r.edx };
}

/** emu_log_start() - Empty this CPU's log, and start to record. */
static inline void emu_log_start(void)
{
	emu_call(EMU_LEAF_LOG, EMU_LOG_START, 0);
}

/**
 * emu_log_stop() - Stop recording.
 *
 * Return: The number of accesses. The log holds the first EMU_LOG_CAPACITY.
 */
static inline uint32_t emu_log_stop(void)
{
	return emu_call(EMU_LEAF_LOG, EMU_LOG_STOP, 0).eax;
}

/**
 * emu_log_read() - Get an entry of the log.
 * @index: Counts from 0.
 * @access: Receives the entry.
 *
 * Return: false if there is no such entry.
 */
static inline bool emu_log_read(uint32_t index, struct emu_access *access)
{
	struct emu_regs r = emu_call(EMU_LEAF_LOG_ENTRY, index, 0);

	access->kind = (enum emu_access_kind)r.eax;
	access->address = r.ecx;
	access->value = (uint64_t)r.edx << 32 | r.ebx;
	return r.eax < EMU_NR_ACCESS_KINDS;
}

/** emu_log_lvtpc() - What LVTPC held at the time of the log's entry @index. */
static inline uint32_t emu_log_lvtpc(uint32_t index)
{
	return emu_call(EMU_LEAF_LOG_LVTPC, index, 0).eax;
}

/**
 * emu_peek() - Read a PMU register, which does not count as an access.
 * @msr: Its address.
 * @value: Receives what it holds.
 *
 * Return: false if this CPU's PMU has no such register.
 */
static inline bool emu_peek(uint32_t msr, uint64_t *value)
{
	struct emu_regs r = emu_call(EMU_LEAF_PEEK, msr, 0);

	*value = (uint64_t)r.edx << 32 | r.ebx;
	return r.eax;
}

/**
 * emu_poke() - Write a PMU register, as firmware or an earlier kernel might have.
 * @msr: Its address.
 * @value: What to write. This does not count as an access.
 *
 * Return: false if there is no such register, or it does not take @value.
 */
static inline bool emu_poke(uint32_t msr, uint64_t value)
{
	return emu_call(EMU_LEAF_POKE, msr, value).eax;
}

/**
 * emu_lie() - Make some of this CPU's PMU registers lie, and the others honest.
 * @lies: A set of &enum emu_lie.
 * @first: The address of the first register that lies.
 * @last: That of the last. RDPMC lies about counters with an address in the range.
 */
static inline void emu_lie(unsigned int lies, uint32_t first, uint32_t last)
{
	emu_call(EMU_LEAF_LIE, lies, (uint64_t)last << 32 | first);
}

/**
 * emu_fault() - Make this CPU's PMU misbehave.
 * @fault: How.
 * @arg: See &enum emu_fault.
 *
 * Return: false for an unknown fault or an argument out of range.
 */
static inline bool emu_fault(enum emu_fault fault, uint64_t arg)
{
	return emu_call(EMU_LEAF_FAULT, fault, arg).eax;
}

/**
 * emu_set_cost() - Set how long a kind of access takes, on ALL CPUs.
 * @kind: The instruction.
 * @ns: Nanoseconds, on top of the emulator's own work; cut to a millisecond.
 *
 * Return: The previous cost.
 */
static inline uint32_t emu_set_cost(enum emu_access_kind kind, uint32_t ns)
{
	return emu_call(EMU_LEAF_COST, kind, ns).eax;
}

#endif /* EMU_ABI_HOST */
#endif /* EMU_ABI_H */
