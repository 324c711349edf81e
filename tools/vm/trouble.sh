# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# TROUBLE matches the lines that the kernel prints when something is wrong with it.

# WARN(), lockdep and the unwinder begin their message with this word. After a
# subsystem's name, as in "RETBleed: WARNING:", it is only advice to the user.
TROUBLE='(^|\] )WARNING:'
TROUBLE+='|\<BUG(:| at)|Oops|Kernel panic|general protection fault[,:]|UBSAN:'
TROUBLE+='|unknown reason|unchecked MSR access|LOCKUP|detected stalls?|INFO: task'
TROUBLE+='|suspected memory leaks|Call Trace:'
