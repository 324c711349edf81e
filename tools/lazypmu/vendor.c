// SPDX-License-Identifier: GPL-2.0
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "vendor.h"

/* The first pattern that matches a model gives libpfm4's table for it. */
static const struct {
	const char *models, *table;
} tables[] = {
	{ "p4", "netburst_p" },
	{ "v[16]", "ix86arch" },
	{ "core2", "core" },
	{ "nehalem", "nhm" },
	{ "nehalemex", "nhm_ex" },
	{ "westmere", "wsm" },
	{ "westmereep", "wsm_dp" },
	{ "sandybridge", "snb" },
	{ "jaketown", "snb_ep" },
	{ "ivybridge", "ivb" },
	{ "ivytown", "ivb_ep" },
	{ "haswell", "hsw" },
	{ "haswellx", "hsw_ep" },
	{ "broadwell", "bdw" },
	{ "broadwellx", "bdw_ep" },
	{ "skylakex", "skx" },
	{ "cascadelake", "clx" },
	{ "@(sky|kaby|comet|cannon)lake*", "skl" },
	{ "icelakex", "icx" },
	{ "@(ice|tiger|rocket)lake", "icl" },
	{ "sapphirerapids", "spr" },
	{ "emeraldrapids", "emr" },
	{ "graniterapids", "gnr" },
	{ "@(hybrid-atom|alderlake-atom|raptorlake-atom|alderlaken)", "adl_grt" },
	{ "@(hybrid|alderlake|raptorlake)*", "adl_glc" },
	{ "bonnell", "atom" },
	{ "silvermont", "slm" },
	{ "knightslanding", "knl" },
	{ "goldmont", "glm" },
	{ "@(snowridgex|elkhartlake)", "tmt" },
	{ "k8", "amd64_k8_reve" },
	{ "fam10h", "amd64_fam10h_istanbul" },
	{ "fam15h", "amd64_fam15h_interlagos" },
	{ "@(zen1|hygon)", "amd64_fam17h_zen1" },
	{ "zen2", "amd64_fam17h_zen2" },
	{ "zen3", "amd64_fam19h_zen3" },
	{ "zen4", "amd64_fam19h_zen4" },
	{ "zen5", "amd64_fam1ah_zen5" },
	{ "*", "ix86arch" },
};

/* On a real hybrid CPU, libpfm4 offers a table for each type. The Atom's has "_grt" in its name. */
static bool is_table_of(const pfm_pmu_info_t *table, const struct machine *machine)
{
	const char *kind = core_kind(machine->core);

	if (!table->is_present || table->type != PFM_PMU_TYPE_CORE)
		return false;
	return machine->model || !kind || !strcmp(kind, "atom") == !!strstr(table->name, "_grt");
}

/* Returns libpfm4's table of events for the CPU, or NULL if it does not know the CPU. */
static const pfm_pmu_info_t *find_table(const struct machine *machine)
{
	static pfm_pmu_info_t found;
	int i = 0;

	if (found.name)
		return &found;
	if (machine->model) {
		while (!matches(tables[i].models, machine->model))
			i++;
		setenv("LIBPFM_FORCE_PMU", tables[i].table, 1);
	}
	if (pfm_initialize() != PFM_SUCCESS)
		return NULL;
	/* Take the largest table that applies, since Intel's architectural events are one too. */
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t table = { .size = sizeof(table) };

		if (pfm_get_pmu_info(pmu, &table) == PFM_SUCCESS && is_table_of(&table, machine) &&
		    table.nevents > found.nevents)
			found = table;
	}
	return found.name ? &found : NULL;
}

static int encode(const pfm_pmu_info_t *table, const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t arg = { .attr = attr, .size = sizeof(arg) };
	pfm_event_info_t event = { .size = sizeof(event) };
	char *full = strstr(name, "::") ? format("%s", name) : format("%s::%s", table->name, name);
	int err;

	*attr = (struct perf_event_attr) {};
	err = pfm_get_os_event_encoding(full, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
	free(full);
	if (err == PFM_SUCCESS)
		err = pfm_get_event_info(arg.idx, PFM_OS_NONE, &event);
	return err == PFM_SUCCESS && event.pmu != table->pmu ? PFM_ERR_NOTFOUND : err;
}

const char *vendor_encode(const struct machine *machine, const char *name, struct lpmu_raw *raw)
{
	const pfm_pmu_info_t *table = find_table(machine);
	struct perf_event_attr attr;
	char *joined, *dot;
	int err;

	if (!table)
		return "libpfm4 has no names for this CPU";
	err = encode(table, name, &attr);
	/* What Intel calls "ocr.request.response" is "OCR:REQUEST_RESPONSE" there. */
	joined = format("%s", name);
	while (err != PFM_SUCCESS && (dot = strrchr(joined, '.')) != strchr(joined, '.')) {
		*dot = '_';
		err = encode(table, joined, &attr);
	}
	free(joined);
	if (err != PFM_SUCCESS)
		return pfm_strerror(err);
	if (attr.precise_ip)
		return "perf stat counts no precise events";

	raw->config = attr.config;
	raw->config1 = attr.config1;
	raw->user = !attr.exclude_user;
	raw->kernel = !attr.exclude_kernel;
	return NULL;
}

bool vendor_has_event(const struct machine *machine, const char *name)
{
	const pfm_pmu_info_t *table = find_table(machine);
	char *full = format("%s::%s", table ? table->name : "", name);
	bool found = table && pfm_find_event(full) >= 0;

	free(full);
	return found;
}

static void put_name(json_object *names, const char *event, const char *umask)
{
	char *name = format("%s%s%s", event, *umask ? "." : "", umask);

	make_lower(name);
	put(names, name, NULL);
	free(name);
}

/* An event with unit masks may not be complete without one, so it is named only with them. */
static void put_event(json_object *names, const pfm_event_info_t *event)
{
	bool has_umask = false;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &attr) != PFM_SUCCESS ||
		    attr.type != PFM_ATTR_UMASK)
			continue;
		put_name(names, event->name, attr.name);
		has_umask = true;
	}
	if (!has_umask)
		put_name(names, event->name, "");
}

void vendor_names(const struct machine *machine, json_object *names)
{
	const pfm_pmu_info_t *table = find_table(machine);

	for (int i = table ? table->first_event : -1; i >= 0; i = pfm_get_event_next(i)) {
		pfm_event_info_t event = { .size = sizeof(event) };

		if (pfm_get_event_info(i, PFM_OS_NONE, &event) == PFM_SUCCESS)
			put_event(names, &event);
	}
}
