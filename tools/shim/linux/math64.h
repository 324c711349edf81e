/* SPDX-License-Identifier: GPL-2.0 */
/* 64-bit arithmetic, for user space. */
#ifndef LAZYPMU_SHIM_MATH64_H
#define LAZYPMU_SHIM_MATH64_H

#include <linux/types.h>

#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))

static inline u64 div64_u64_rem(u64 dividend, u64 divisor, u64 *remainder)
{
	*remainder = dividend % divisor;
	return dividend / divisor;
}

static inline u64 mul_u64_u32_shr(u64 a, u32 b, unsigned int shift)
{
	return (__uint128_t)a * b >> shift;
}

#endif
