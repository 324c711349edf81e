/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The PMU's part of a saved machine. It is plain memory, so only the same
 * binary can load it, and only with the same settings.
 */
#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "pmu.h"

#define SAVED(field) \
    VMSTATE_BUFFER_UNSAFE(field, EmuPmu, 0, sizeof_field(EmuPmu, field))

static int loaded(void *pmu, int version)
{
    emu_kick(pmu);
    return 0;
}

static const VMStateDescription vmstate_pmu = {
    .name = "emulated-pmu/state",
    .post_load = loaded,
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER_POINTER_UNSAFE(bank, EmuPmu, 0, sizeof(EmuBank)),
        SAVED(tally),
        SAVED(seen),
        SAVED(rate),
        SAVED(running),
        SAVED(pmi),
        SAVED(lie),
        SAVED(accesses),
        SAVED(exits),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription emu_vmstate = {
    .name = "emulated-pmu",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(pmu_retired, CPUX86State, NR_MODES),
        VMSTATE_STRUCT_POINTER(emu_pmu, CPUX86State, vmstate_pmu, EmuPmu),
        VMSTATE_END_OF_LIST()
    },
};
