/* SPDX-License-Identifier: GPL-2.0 */
/* The last branch records of Intel's Skylake to Ice Lake, and of AMD's LbrExtV2. */
#ifndef LAZYPMU_X86_LBR_H
#define LAZYPMU_X86_LBR_H

#include "x86.h"

/* A value for &lpmu_lbr.select that lets no branch through. */
#define LPMU_LBR_NOTHING	0x1ff

/**
 * lpmu_lbr_add_intel() - add Skylake's records to a description, if their registers exist
 * @cpu:	the CPU
 * @desc:	its description
 * @version:	that of its PMU
 */
void lpmu_lbr_add_intel(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc,
			unsigned int version);

/**
 * lpmu_lbr_add_amd() - likewise for LbrExtV2
 * @cpu:	the CPU
 * @desc:	its description
 * @depth:	how many records CPUID reports
 * @freezes:	CPUID says that an overflow can freeze them
 */
void lpmu_lbr_add_amd(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, unsigned int depth,
		      bool freezes);

/**
 * lpmu_lbr_encode() - add to a spec what its branch stacks need, if it has any
 * @desc:	the description
 * @raw:	the event
 * @spec:	its spec
 * @why:	gets the reason for a failure
 *
 * Return: 0 or an errno.
 */
int lpmu_lbr_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		    struct lpmu_spec *spec, const char **why);

/**
 * lpmu_lbr_decode() - turn a record into perf's form
 * @lbr:	the records' description
 * @branch:	one that is not empty
 * @with_info:	its &lpmu_branch.info has been read
 * @entry:	gets the result
 *
 * Return: false if the hardware has marked it as invalid.
 */
bool lpmu_lbr_decode(const struct lpmu_lbr *lbr, const struct lpmu_branch *branch, bool with_info,
		     struct perf_branch_entry *entry);

#endif /* LAZYPMU_X86_LBR_H */
