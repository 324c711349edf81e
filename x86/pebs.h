/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's adaptive PEBS: the precise sampling of Ice Lake, Tremont and their successors. */
#ifndef LAZYPMU_X86_PEBS_H
#define LAZYPMU_X86_PEBS_H

#include "pmu_record.h"
#include "x86.h"

/**
 * lpmu_pebs_add() - add its registers to a description, if the CPU has them
 * @cpu:	the CPU
 * @desc:	its description, with the counters
 * @capabilities: what its PERF_CAPABILITIES holds
 */
void lpmu_pebs_add(const struct lpmu_x86_cpu *cpu, struct lpmu_desc *desc, u64 capabilities);

/**
 * lpmu_pebs_encode() - turn the spec of a sampling event into that of a precise one
 * @desc:	a description that has PEBS
 * @raw:	the event
 * @spec:	its spec
 * @why:	gets the reason for a failure
 *
 * Return: 0 or an errno.
 */
int lpmu_pebs_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		     struct lpmu_spec *spec, const char **why);

/**
 * lpmu_pebs_source() - say in perf's terms where a record's access found its data
 * @desc:	the description
 * @access:	the event's &lpmu_spec.access
 * @record:	the record
 *
 * Return: a value of &union perf_mem_data_src.
 */
u64 lpmu_pebs_source(const struct lpmu_desc *desc, enum lpmu_access access,
		     const struct lpmu_record *record);

/**
 * lpmu_pebs_weight() - get a record's latencies
 * @desc:	the description
 * @record:	the record
 *
 * Return: them, in the form of %PERF_SAMPLE_WEIGHT_STRUCT.
 */
union perf_sample_weight lpmu_pebs_weight(const struct lpmu_desc *desc,
					  const struct lpmu_record *record);

#endif /* LAZYPMU_X86_PEBS_H */
