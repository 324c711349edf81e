/* SPDX-License-Identifier: GPL-2.0 */
/* Per-CPU variables, for user space. They share one section, which the program copies. */
#ifndef LAZYPMU_SHIM_PERCPU_DEFS_H
#define LAZYPMU_SHIM_PERCPU_DEFS_H

#include <linux/compiler.h>

#define DEFINE_PER_CPU(type, name)	__section("per_cpu") __typeof__(type) name
#define DECLARE_PER_CPU(type, name)	extern __typeof__(type) name
#define DEFINE_PER_CPU_ALIGNED		DEFINE_PER_CPU
#define DECLARE_PER_CPU_ALIGNED		DECLARE_PER_CPU

#endif
