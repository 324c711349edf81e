// SPDX-License-Identifier: GPL-2.0
/*
 * Intel Branch Monitoring: two counters of branch patterns within one window.
 * Each depends on its own configuration register and on the control register,
 * which the scheduler treats as any PMC that only equal values can share.
 */
#include <linux/errno.h>

#include "bm.h"

#define BM_CONTROL		0x350
#define BM_STATUS		0x351
#define BM_CONFIG		0x354

#define CONTROL_ENABLE		BIT_ULL(0)
#define CONTROL_SIGNAL		BIT_ULL(1)
#define CONTROL_LBR_FREEZE	2
#define CONTROL_GUEST_DISABLE	3
#define CONTROL_WINDOW_SIZE	8
#define CONTROL_WINDOW_UNIT	24
#define CONTROL_AND_MODE	26

#define STATUS_WINDOW		16

#define SELECT_ENABLE		BIT_ULL(0)
#define SELECT_EVENT		1
#define SELECT_THRESHOLD	8
#define SELECT_CONSECUTIVE	15

#define MAX_THRESHOLD		127
#define MAX_WINDOW		1023

/* CPUID has no bit for it: family 6, model 0x66, any stepping. */
#define SIGNATURE_MASK		0x0fff0ff0
#define SIGNATURE_CANNON_LAKE	0x00060660
#define VENDOR_INTEL_EBX	0x756e6547

enum { PMC_CONFIG0, PMC_CONFIG1, PMC_CONTROL, NR_PMCS };

enum {
	TERM_EVENT, TERM_THRESHOLD, TERM_CONSECUTIVE, TERM_WINDOW_SIZE,
	TERM_WINDOW_UNIT, TERM_AND_MODE, TERM_LBR_FREEZE, TERM_GUEST_DISABLE,
	TERM_NONZERO, NR_TERMS
};

static const char * const event_names[LPMU_BM_EVENTS] = {
	"rets", "call-ret", "ret-misp", "branch-misp", "indirect-branch-misp", "far-branch",
};

static u64 term(const struct lpmu_desc *desc, const struct lpmu_raw *raw, unsigned int i)
{
	const struct lpmu_format *format = &desc->format[i];
	u64 word = format->word ? raw->config1 : raw->config;

	return (word & format->mask) / (format->mask & -format->mask);
}

static const char *out_of_range(const struct lpmu_desc *desc, const struct lpmu_raw *raw)
{
	u64 known[2] = {};
	unsigned int i;

	for (i = 0; i < NR_TERMS; i++)
		known[desc->format[i].word] |= desc->format[i].mask;

	if ((raw->config & ~known[0]) || (raw->config1 & ~known[1]))
		return "reserved bits are set";
	if (term(desc, raw, TERM_EVENT) >= LPMU_BM_EVENTS)
		return "event must be 0 to 5";
	if (term(desc, raw, TERM_THRESHOLD) > MAX_THRESHOLD)
		return "threshold must be 0 to 127";
	if (term(desc, raw, TERM_WINDOW_SIZE) > MAX_WINDOW)
		return "window_size must be at most 1023";
	if (!raw->user)
		return "only user mode is monitored, and it is excluded";
	if (raw->exclude_host)
		return "the host cannot be excluded";
	return NULL;
}

static u64 threshold(const struct lpmu_desc *desc, const struct lpmu_raw *raw)
{
	return term(desc, raw, TERM_THRESHOLD) ?: term(desc, raw, TERM_NONZERO) * MAX_THRESHOLD;
}

static int bm_encode(const struct lpmu_desc *desc, const struct lpmu_raw *raw,
		     struct lpmu_spec *spec, const char **why)
{
	u64 window = term(desc, raw, TERM_WINDOW_SIZE) ?: MAX_WINDOW;

	*why = out_of_range(desc, raw);
	if (*why)
		return -EINVAL;

	spec->option[0].pmds = desc->pmd_mask;
	spec->option[0].shared = PMC_CONTROL;
	spec->option[0].config = term(desc, raw, TERM_EVENT) << SELECT_EVENT |
				 threshold(desc, raw) << SELECT_THRESHOLD |
				 term(desc, raw, TERM_CONSECUTIVE) << SELECT_CONSECUTIVE;
	spec->option[1].shared = LPMU_NONE;
	/* Detections are counted in the interrupt, so counting events signal too. */
	spec->shared_value = CONTROL_ENABLE | CONTROL_SIGNAL | window << CONTROL_WINDOW_SIZE |
			     term(desc, raw, TERM_WINDOW_UNIT) << CONTROL_WINDOW_UNIT |
			     term(desc, raw, TERM_AND_MODE) << CONTROL_AND_MODE |
			     term(desc, raw, TERM_LBR_FREEZE) << CONTROL_LBR_FREEZE |
			     term(desc, raw, TERM_GUEST_DISABLE) << CONTROL_GUEST_DISABLE;
	spec->min_period = 1;
	spec->period_align = 1;
	return 0;
}

static int bm_map(const struct lpmu_desc *desc, u32 type, u64 config, struct lpmu_raw *raw)
{
	return -ENOENT;
}

static const struct lpmu_family bm_family = {
	.map = bm_map,
	.encode = bm_encode,
};

#define BM_PMD(n) {							\
	.name = "BM_STATUS." #n,					\
	.addr = BM_STATUS,						\
	.ctl = PMC_CONFIG##n,						\
	.ctl_mask = ~0ULL,						\
	.enable = SELECT_ENABLE,					\
	.dep_pmcs = BIT_ULL(PMC_CONFIG##n) | BIT_ULL(PMC_CONTROL),	\
}

static const struct lpmu_desc bm_desc = {
	.name = "branch_monitoring",
	.family = &bm_family,
	.flags = LPMU_DESC_NO_RDPMC,
	.pmd_mask = BIT(LPMU_BM_COUNTERS) - 1,
	.width = 48,
	.value_mask = GENMASK_ULL(47, 0),
	.min_period = 1,
	.nr_pmcs = NR_PMCS,
	.shared_pmcs = BIT_ULL(PMC_CONTROL),
	/* Left enabled, it would run the window for other tasks. */
	.release_pmcs = BIT_ULL(PMC_CONTROL),
	.pmd = { BM_PMD(0), BM_PMD(1) },
	.pmc = {
		[PMC_CONFIG0] = { "BM_CONFIG0", BM_CONFIG },
		[PMC_CONFIG1] = { "BM_CONFIG1", BM_CONFIG + 1 },
		[PMC_CONTROL] = { "BM_CONTROL", BM_CONTROL },
	},
	.format = {
		[TERM_EVENT] = { "event", GENMASK_ULL(7, 0), 0 },
		[TERM_THRESHOLD] = { "threshold", GENMASK_ULL(15, 8), 0 },
		[TERM_CONSECUTIVE] = { "mispred_consecutive", BIT_ULL(16), 0 },
		[TERM_WINDOW_SIZE] = { "window_size", GENMASK_ULL(15, 0), 1 },
		[TERM_WINDOW_UNIT] = { "window_unit", GENMASK_ULL(17, 16), 1 },
		[TERM_AND_MODE] = { "and_mode", BIT_ULL(18), 1 },
		[TERM_LBR_FREEZE] = { "lbr_freeze", BIT_ULL(19), 1 },
		[TERM_GUEST_DISABLE] = { "guest_disable", BIT_ULL(20), 1 },
		[TERM_NONZERO] = { "nonzero_threshold", BIT_ULL(17), 0 },
	},
};

/*
 * perf ORs the user's terms into those of a name, so a threshold there could not be
 * replaced. A name sets a flag instead, which turns a threshold of 0 into the default.
 */
const char *lpmu_bm_named_event(unsigned int event, struct lpmu_raw *raw)
{
	raw->config = event | bm_desc.format[TERM_NONZERO].mask;
	return event_names[event];
}

int lpmu_bm_describe(const struct lpmu_probe *probe, struct lpmu_desc *desc)
{
	u32 vendor[4], signature[4];
	u64 value;

	probe->cpuid(probe, 0, 0, vendor);
	probe->cpuid(probe, 1, 0, signature);
	if (vendor[1] != VENDOR_INTEL_EBX ||
	    (signature[0] & SIGNATURE_MASK) != SIGNATURE_CANNON_LAKE)
		return -ENODEV;
	/* A hypervisor passes the model number on, but hardly these registers. */
	if (probe->rdmsr(probe, BM_CONTROL, &value) || probe->rdmsr(probe, BM_STATUS, &value))
		return -ENODEV;
	/* Or it has them read as zero. These bits start nothing. */
	if (!probe->writable(probe, BM_CONTROL, BIT_ULL(CONTROL_WINDOW_SIZE)) ||
	    !probe->writable(probe, BM_STATUS, BIT_ULL(STATUS_WINDOW)) ||
	    !probe->writable(probe, BM_CONFIG, BIT_ULL(SELECT_THRESHOLD)) ||
	    !probe->writable(probe, BM_CONFIG + 1, BIT_ULL(SELECT_THRESHOLD)))
		return -ENODEV;

	*desc = bm_desc;
	return 0;
}
