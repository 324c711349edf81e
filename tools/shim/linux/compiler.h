/* SPDX-License-Identifier: GPL-2.0 */
/* Annotations and compiler barriers, for user space. */
#ifndef LAZYPMU_SHIM_COMPILER_H
#define LAZYPMU_SHIM_COMPILER_H

#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define barrier()		__atomic_signal_fence(__ATOMIC_SEQ_CST)
#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)

#define SHIM_ATTRIBUTE(...)	__attribute__((__VA_ARGS__))
#define fallthrough		SHIM_ATTRIBUTE(__fallthrough__)
#define noinline		SHIM_ATTRIBUTE(__noinline__)
#define noinline_for_stack	noinline
#define __maybe_unused		SHIM_ATTRIBUTE(__unused__)
#define __noreturn		SHIM_ATTRIBUTE(__noreturn__)
#define __weak			SHIM_ATTRIBUTE(__weak__)
#define __section(name)		SHIM_ATTRIBUTE(__section__(name))
#define __printf(fmt, args)	SHIM_ATTRIBUTE(__format__(__printf__, fmt, args))

#endif
