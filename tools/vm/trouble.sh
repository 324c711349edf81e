# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Finds the lines that the kernel prints when something is wrong with it.

# WARN(), lockdep and the unwinder begin their message with this word. After a
# subsystem's name, as in "RETBleed: WARNING:", it is only advice to the user.
TROUBLE='(^|\] )WARNING:'
TROUBLE+='|\<BUG(:| at)|Oops|Kernel panic|general protection fault[,:]|UBSAN:'
TROUBLE+='|unknown reason|unchecked MSR access|LOCKUP|detected stalls?|INFO: task'
TROUBLE+='|suspected memory leaks|Call Trace:'

# In each of the kernel's entry stubs, the instruction after "call error_entry" comes
# before the hint that tells the unwinder about the saved registers. A sample of that
# instruction gets a wrong call chain under any driver, and the unwinder may say so.
BAD_UNWIND_HINT='WARNING: stack going in the wrong direction\? at asm_[a-z0-9_]+\+'

# trouble_in LOG: prints those lines, each after its number, and fails if there is none.
trouble_in() {
	grep -anE "$TROUBLE" "$1" | grep -avE "$BAD_UNWIND_HINT"
}
