/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes and resets each CPU's PMU. The settings are the properties of a device
 * that has no other job, so that "-global emulated-pmu.NAME=VALUE" sets them.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "system/reset.h"
#include "pmu.h"

#define TYPE_EMU_SETTINGS "emulated-pmu"
OBJECT_DECLARE_SIMPLE_TYPE(EmuSettings, EMU_SETTINGS)

#define DEFAULT_WIDTH 48

struct EmuSettings {
    DeviceState parent;
    EmuConfig config;
};

EmuConfig *emu_config;

static const EmuFamily no_pmu = { .name = "none" };

static const EmuFamily *const families[] = {
    &no_pmu, &emu_intel, &emu_amd, &emu_p4,
};

#define TEXT(name) DEFINE_PROP_STRING(#name, EmuSettings, config.name)
#define FLAG(name) DEFINE_PROP_BOOL(#name, EmuSettings, config.name, false)
#define NUMBER(name) DEFINE_PROP_UINT32(#name, EmuSettings, config.name, 0)
#define COUNTER(name) DEFINE_PROP_INT32(#name, EmuSettings, config.name, -1)
#define COST(name, kind, ns) \
    DEFINE_PROP_UINT32(name, EmuSettings, config.cost[kind], ns)

static const Property properties[] = {
    TEXT(profile),
    TEXT(family),
    TEXT(events),
    TEXT(log),
    TEXT(reads),
    TEXT(writes),
    TEXT(rdpmc),
    DEFINE_PROP_UINT32("first-msr", EmuSettings, config.first_msr, 0),
    DEFINE_PROP_UINT32("last-msr", EmuSettings, config.last_msr, UINT32_MAX),
    NUMBER(version),
    NUMBER(counters),
    NUMBER(fixed),
    NUMBER(width),
    NUMBER(skid),
    COUNTER(dead),
    COUNTER(firmware),
    COST("wrmsr-cost", EMU_WRMSR, 1000),
    COST("rdmsr-cost", EMU_RDMSR, 0),
    COST("rdpmc-cost", EMU_RDPMC, 0),
    FLAG(scramble),
    FLAG(smt),
    FLAG(fullwidth),
    FLAG(leaf23),
    FLAG(tfa),
    FLAG(hle),
    FLAG(pt),
    FLAG(bm),
    FLAG(lbr),
    FLAG(pebs),
    FLAG(topdown),
};

static void settings_class_init(ObjectClass *class, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(class);

    dc->user_creatable = false;
    device_class_set_props(dc, properties);
}

static const TypeInfo types[] = {
    {
        .name = TYPE_EMU_SETTINGS,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(EmuSettings),
        .class_init = settings_class_init,
    },
};

DEFINE_TYPES(types)

static void load_config(void)
{
    emu_config = &EMU_SETTINGS(object_new(TYPE_EMU_SETTINGS))->config;
    if (emu_config->log) {
        emu_log_open(emu_config->log);
    }
}

static const EmuFamily *find_family(const char *name)
{
    for (int i = 0; i < ARRAY_SIZE(families); i++) {
        if (!strcmp(families[i]->name, name)) {
            return families[i];
        }
    }
    error_report("no PMU family '%s'", name);
    exit(EXIT_FAILURE);
}

static void reset(EmuPmu *pmu, bool registers)
{
    emu_begin(pmu);
    if (registers) {
        emu_reset_regs(pmu, emu_config->scramble);
    }
    pmu->pmi.due = 0;
    pmu->stale = true;
    emu_end(pmu);
}

/* Power-on, reboot and resume. The CPUs are stopped. */
static void system_reset(void *pmu)
{
    reset(pmu, true);
}

void emu_pmu_init_signal(CPUX86State *env)
{
    reset(env->emu_pmu, emu_config->scramble);
}

static void find_sibling(EmuPmu *pmu)
{
    CPUState *first = pmu->cpu % 2 ? qemu_get_cpu(pmu->cpu - 1) : NULL;

    if (first) {
        pmu->sibling = cpu_env(first)->emu_pmu;
        pmu->sibling->sibling = pmu;
    }
}

/* @option is unset, "fault", or the name of the lie that raises no fault. */
static unsigned lie_of(const char *option, unsigned silent, unsigned fault)
{
    if (!option) {
        return 0;
    }
    return strcmp(option, "fault") ? silent : fault;
}

static unsigned configured_lies(const EmuConfig *c)
{
    return lie_of(c->reads, EMU_READS_ZERO, EMU_READS_FAULT) |
           lie_of(c->writes, EMU_WRITES_IGNORED, EMU_WRITES_FAULT) |
           lie_of(c->rdpmc, EMU_RDPMC_ZERO, EMU_RDPMC_FAULTS);
}

void emu_pmu_create(CPUX86State *env)
{
    EmuPmu *pmu = g_new0(EmuPmu, 1);

    if (!emu_config) {
        load_config();
    }
    env->emu_pmu = pmu;
    pmu->env = env;
    pmu->cpu = env_cpu(env)->cpu_index;
    pmu->family = find_family(emu_config->family ?: no_pmu.name);
    pmu->regs = g_hash_table_new(NULL, NULL);
    pmu->bank = g_new0(EmuBank, 1);
    pmu->rand = g_rand_new_with_seed(pmu->cpu);
    pmu->pmi.skid = emu_config->skid;
    pmu->width = emu_config->width;
    if (pmu->width < 1 || pmu->width > 64) {
        pmu->width = DEFAULT_WIDTH;
    }
    if (emu_config->smt) {
        find_sibling(pmu);
    }
    if (pmu->family->create) {
        pmu->family->create(pmu);
    }
    emu_set_lies(pmu, configured_lies(emu_config), emu_config->first_msr,
                 emu_config->last_msr);
    qemu_register_reset(system_reset, pmu);
    vmstate_register(NULL, pmu->cpu, &emu_vmstate, env);
}
