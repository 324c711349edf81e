// SPDX-License-Identifier: GPL-2.0
/*
 * The kind of a recorded branch.
 *
 * The hardware has one filter for all far branches, and goes by where a branch ends, so
 * a return from the kernel passes for user mode's. A record does not say what kind it is.
 * That shows in the instruction at its source. The kernel's decoder is not exported,
 * but an opcode is all that we need.
 */
#include <linux/uaccess.h>

#include "perf/branch_kind.h"

#define MAX_INSTRUCTION	15

#define WANTS(name)	PERF_SAMPLE_BRANCH_##name

enum kind {
	NO_BRANCH, CONDITIONAL, JUMP, INDIRECT_JUMP, CALL, INDIRECT_CALL, RETURN,
	SYSTEM_CALL, SYSTEM_RETURN, TRAP, INTERRUPT, INTERRUPT_RETURN, ABORT,
};

/* For each kind, perf's name for it, and the filters that it passes beside "any". */
static const struct {
	u8 type;
	u32 filters;
} kinds[] = {
	[CONDITIONAL]		= { PERF_BR_COND, WANTS(COND) },
	[JUMP]			= { PERF_BR_UNCOND },
	[INDIRECT_JUMP]		= { PERF_BR_IND, WANTS(IND_JUMP) },
	[CALL]			= { PERF_BR_CALL, WANTS(ANY_CALL) | WANTS(CALL) | WANTS(CALL_STACK) },
	[INDIRECT_CALL]		= { PERF_BR_IND_CALL,
				    WANTS(ANY_CALL) | WANTS(IND_CALL) | WANTS(CALL_STACK) },
	[RETURN]		= { PERF_BR_RET, WANTS(ANY_RETURN) },
	[SYSTEM_CALL]		= { PERF_BR_SYSCALL, WANTS(ANY_CALL) },
	[SYSTEM_RETURN]		= { PERF_BR_SYSRET, WANTS(ANY_RETURN) },
	[TRAP]			= { PERF_BR_UNKNOWN, WANTS(ANY_CALL) },
	[INTERRUPT]		= { PERF_BR_IRQ, WANTS(ANY_CALL) },
	[INTERRUPT_RETURN]	= { PERF_BR_ERET, WANTS(ANY_RETURN) },
	[ABORT]			= { PERF_BR_UNKNOWN },
};

static bool in_kernel(u64 address)
{
	return (s64)address < 0;
}

/* In 32-bit code the bytes of REX are instructions, but no branch starts with one. */
static bool is_prefix(u8 byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 ||
	       (byte & 0xfe) == 0xf2;
}

static enum kind decode(u8 opcode, u8 next)
{
	static const u8 by_modrm[8] = { [2 ... 3] = INDIRECT_CALL, [4 ... 5] = INDIRECT_JUMP };

	switch (opcode) {
	case 0x0f:
		if (next == 0x05 || next == 0x34)
			return SYSTEM_CALL;
		if (next == 0x07 || next == 0x35)
			return SYSTEM_RETURN;
		return (next & 0xf0) == 0x80 ? CONDITIONAL : NO_BRANCH;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return CONDITIONAL;
	case 0x9a:
	case 0xe8:
		return CALL;
	case 0xc2 ... 0xc3:
	case 0xca ... 0xcb:
		return RETURN;
	case 0xcc ... 0xce:
		return TRAP;
	case 0xcf:
		return INTERRUPT_RETURN;
	case 0xe9 ... 0xeb:
		return JUMP;
	case 0xff:
		return by_modrm[next >> 3 & 7];
	}
	return NO_BRANCH;
}

/* Returns how many bytes it has read. In the kernel, only its own code and modules' are safe. */
static size_t fetch(u64 address, u8 *code)
{
	if (!in_kernel(address))
		return !current->mm ? 0 : MAX_INSTRUCTION -
		       copy_from_user_nmi(code, (void __user *)address, MAX_INSTRUCTION);
	if (address < __START_KERNEL_map || address >= MODULES_END ||
	    copy_from_kernel_nofault(code, (void *)address, MAX_INSTRUCTION))
		return 0;
	return MAX_INSTRUCTION;
}

static enum kind kind_of(const struct perf_branch_entry *entry, bool fuses)
{
	u8 code[MAX_INSTRUCTION + 2] = {}, *opcode = code;
	enum kind kind;

	if (entry->abort)
		return ABORT;
	if (!fetch(entry->from, code))
		return NO_BRANCH;
	while (is_prefix(*opcode))
		opcode++;
	kind = decode(opcode[0], opcode[1]);

	if (!in_kernel(entry->from) && in_kernel(entry->to) && kind != SYSTEM_CALL && kind != TRAP)
		return INTERRUPT;
	return kind == NO_BRANCH && fuses ? CONDITIONAL : kind;
}

bool lpmu_branch_is_wanted(struct perf_branch_entry *entry, u64 wanted, bool fuses)
{
	enum kind kind;

	if (in_kernel(entry->from) && !(wanted & WANTS(KERNEL)))
		return false;
	if (!(wanted & (in_kernel(entry->to) ? WANTS(KERNEL) : WANTS(USER))))
		return false;
	if ((wanted & (WANTS(ANY) | WANTS(USER) | WANTS(TYPE_SAVE))) == (WANTS(ANY) | WANTS(USER)))
		return true;

	kind = kind_of(entry, fuses);
	if (wanted & WANTS(TYPE_SAVE))
		entry->type = kinds[kind].type;
	return kind != NO_BRANCH && (wanted & (kinds[kind].filters | WANTS(ANY)));
}
