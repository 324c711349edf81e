/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the x86 PMU families share: the CPU's identity, the helpers that fill
 * in a description, and the tables of generic events.
 */
#ifndef LAZYPMU_X86_FAMILY_H
#define LAZYPMU_X86_FAMILY_H

#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include <uapi/linux/perf_event.h>

#include "pmu_desc.h"

/* The part of an event selector that Intel and AMD agree on. */
#define LPMU_SEL_EVENT		GENMASK_ULL(7, 0)
#define LPMU_SEL_UMASK		GENMASK_ULL(15, 8)
#define LPMU_SEL_USR		BIT_ULL(16)
#define LPMU_SEL_OS		BIT_ULL(17)
#define LPMU_SEL_EDGE		BIT_ULL(18)
#define LPMU_SEL_INT		BIT_ULL(20)
#define LPMU_SEL_EN		BIT_ULL(22)
#define LPMU_SEL_INV		BIT_ULL(23)
#define LPMU_SEL_CMASK		GENMASK_ULL(31, 24)

/* libpfm4 and rr set these in a raw config; the event's attributes decide. */
#define LPMU_SEL_CONTROL	(LPMU_SEL_USR | LPMU_SEL_OS | LPMU_SEL_INT | LPMU_SEL_EN)

#define LPMU_MSR_DEBUGCTL	0x01d9

#define LPMU_X86_NO_PMU \
	"the CPU shows no PMU; a virtual machine may need its PMU enabled"
#define LPMU_X86_NO_CONFIG1	"config1 is set, but the event has no extra register"
#define LPMU_X86_NO_EXCLUDE_HOST "exclude_host: this PMU cannot tell guests from the host"

/**
 * struct lpmu_x86_cpu - a CPU that is being described
 * @probe:	how to ask it more
 * @family:	extended family included
 * @model:	extended model included
 * @guest:	it runs under a hypervisor
 */
struct lpmu_x86_cpu {
	const struct lpmu_probe *probe;
	unsigned int family;
	unsigned int model;
	bool guest;
};

/* What CPUID returns. */
struct lpmu_x86_leaf {
	u32 eax, ebx, ecx, edx;
};

/**
 * struct lpmu_x86_counter - a counter with a selector of its own
 * @number:	its RDPMC index, and its place in &lpmu_desc.pmd
 * @addr:	where it is written
 * @ctl_addr:	its selector
 * @ctl_name:	the selector's name, less the number
 * @enable:	the bit of the selector that starts it
 */
struct lpmu_x86_counter {
	unsigned int number;
	u32 addr;
	u32 ctl_addr;
	const char *ctl_name;
	u64 enable;
};

/*
 * A table of cache events has a row for each cache. Its columns are loads, load
 * misses, stores, store misses, prefetches and prefetch misses. A cell is a raw
 * config, 0 if the CPU does not count that event, or LPMU_NEVER if the event
 * makes no sense there. The built-in driver answers the last two with ENOENT and
 * EINVAL.
 */
#define LPMU_NEVER		(~0ULL)
#define LPMU_NO_STORES \
	[2 ... 3] = LPMU_NEVER
#define LPMU_LOADS_ONLY \
	[2 ... 5] = LPMU_NEVER
#define LPMU_CACHE(name)	PERF_COUNT_HW_CACHE_##name
#define LPMU_CACHE_COLUMNS	(PERF_COUNT_HW_CACHE_OP_MAX * PERF_COUNT_HW_CACHE_RESULT_MAX)

struct lpmu_x86_caches {
	u64 config[PERF_COUNT_HW_CACHE_MAX][LPMU_CACHE_COLUMNS];
};

/**
 * lpmu_x86_cpuid() - execute CPUID
 * @cpu:	where
 * @leaf:	EAX
 * @subleaf:	ECX
 *
 * Return: the registers; all zero for a leaf that the CPU does not have.
 */
struct lpmu_x86_leaf lpmu_x86_cpuid(const struct lpmu_x86_cpu *cpu, u32 leaf, u32 subleaf);

/**
 * lpmu_x86_has_msr() - find out whether a register exists
 * @cpu:	where
 * @addr:	the register
 *
 * Return: whether reading it works.
 */
bool lpmu_x86_has_msr(const struct lpmu_x86_cpu *cpu, u32 addr);

/**
 * lpmu_x86_set_width() - set the width, before any counter is added
 * @desc:	the description
 * @width:	1 to 64 bits
 */
void lpmu_x86_set_width(struct lpmu_desc *desc, unsigned int width);

/**
 * lpmu_x86_add_pmc() - add a control register
 * @desc:	the description
 * @addr:	its address
 * @name:	its name
 * @number:	appended to @name, unless it is %LPMU_NONE
 *
 * Return: its index.
 */
int lpmu_x86_add_pmc(struct lpmu_desc *desc, u32 addr, const char *name, int number);

/**
 * lpmu_x86_find_shared() - look up a shared control register
 * @desc:	the description
 * @addr:	its address
 *
 * Return: its index, or %LPMU_NONE if this CPU lacks it.
 */
int lpmu_x86_find_shared(const struct lpmu_desc *desc, u32 addr);

/**
 * lpmu_x86_add_counter() - add a general counter and its selector
 * @cpu:	the CPU
 * @desc:	its description
 * @counter:	the counter
 *
 * Its two addresses also become those for the kernel's reservation.
 *
 * Return: the new PMD, or NULL if either register is missing.
 */
struct lpmu_pmd *lpmu_x86_add_counter(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc,
				      const struct lpmu_x86_counter *counter);

/**
 * lpmu_x86_check_counters() - compare the general counters with CPUID's claim
 * @desc:	the description, which gets a note if some were left out
 * @claimed:	how many the CPU should have
 * @why:	gets the reason for a failure
 *
 * Return: 0, or -ENODEV if there is none.
 */
int lpmu_x86_check_counters(struct lpmu_desc *desc, unsigned int claimed, const char **why);

/**
 * lpmu_x86_add_format() - add a term of the raw encoding, unless it is there
 * @desc:	the description
 * @name:	the term
 * @word:	0 for config, 1 for config1
 * @mask:	its bits
 */
void lpmu_x86_add_format(struct lpmu_desc *desc, const char *name, u8 word, u64 mask);

/**
 * lpmu_x86_config_bits() - the bits of config that belong to a term
 * @desc:	the description
 *
 * Return: their mask.
 */
u64 lpmu_x86_config_bits(const struct lpmu_desc *desc);

/**
 * lpmu_x86_note() - add to what the log says at load
 * @desc:	the description
 * @fmt:	as for printf()
 */
__printf(2, 3) void lpmu_x86_note(struct lpmu_desc *desc, const char *fmt, ...);

/**
 * lpmu_x86_cache_cell() - find a cache event in a table
 * @config:	a %PERF_TYPE_HW_CACHE config
 * @row:	gets the cache
 * @column:	gets the operation and result
 *
 * Return: 0, or -EINVAL if @config is no cache event.
 */
int lpmu_x86_cache_cell(u64 config, unsigned int *row, unsigned int *column);

/**
 * lpmu_x86_map() - &lpmu_family.map for events that are plain table entries
 * @generic:	raw configs by &enum perf_hw_id; 0 if there is no such event
 * @caches:	the cache events, or NULL
 * @type:	as for &lpmu_family.map
 * @config:	likewise
 * @raw:	likewise
 *
 * Return: as for &lpmu_family.map.
 */
int lpmu_x86_map(const u64 *generic, const struct lpmu_x86_caches *caches, u32 type,
		 u64 config, struct lpmu_raw *raw);

/**
 * lpmu_x86_init_spec() - start a spec: no options, shared PMCs or errata
 * @desc:	the description
 * @spec:	zeroed
 */
void lpmu_x86_init_spec(const struct lpmu_desc *desc, struct lpmu_spec *spec);

/**
 * lpmu_x86_add_option() - append an option, unless it has no counter
 * @spec:	has room for it
 * @config:	as in &struct lpmu_option
 * @pmds:	likewise
 * @shared:	likewise
 */
void lpmu_x86_add_option(struct lpmu_spec *spec, u64 config, u32 pmds, int shared);

/**
 * lpmu_x86_check_spec() - see whether a spec can be counted
 * @desc:	the description
 * @raw:	the event
 * @spec:	its spec
 * @why:	gets the reason for a failure
 *
 * Return: 0, -EINVAL if it has no option, or -EOPNOTSUPP if the event is too precise.
 */
int lpmu_x86_check_spec(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
			const struct lpmu_spec *spec, const char **why);

/* The selector bits that come from an event's attributes. */
static inline u64 lpmu_x86_sel_control(const struct lpmu_raw *raw)
{
	return (raw->user ? LPMU_SEL_USR : 0) | (raw->kernel ? LPMU_SEL_OS : 0) |
	       (raw->sampling ? LPMU_SEL_INT : 0);
}

/* Fails with @err, and @reason in @why. */
static inline int lpmu_x86_refuse(const char **why, int err, const char *reason)
{
	*why = reason;
	return err;
}

/* One for each family; the arguments and result are lpmu_x86_describe()'s. */
int lpmu_intel_describe(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, const char **why);
int lpmu_p4_describe(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, const char **why);
int lpmu_amd_describe(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, const char **why);

#endif /* LAZYPMU_X86_FAMILY_H */
