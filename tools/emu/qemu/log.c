/* SPDX-License-Identifier: GPL-2.0-only */
/* Records accesses: as totals, in a log for the guest, and in a host file. */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "pmu.h"

static FILE *log_file;

void emu_log_open(const char *path)
{
    log_file = fopen(path, "we");
    if (!log_file) {
        error_report("cannot write the PMU's log to %s: %s", path,
                     strerror(errno));
        exit(EXIT_FAILURE);
    }
    /* The last lines matter most when a hung guest is killed. */
    setvbuf(log_file, NULL, _IOLBF, 0);
}

void emu_log_restart(EmuPmu *pmu)
{
    if (!pmu->log.entries) {
        pmu->log.entries = g_new(EmuLogEntry, EMU_LOG_CAPACITY);
    }
    pmu->log.length = 0;
    pmu->log.on = true;
}

void emu_log_access(EmuPmu *pmu, enum emu_access_kind kind, uint32_t address,
                    uint64_t value)
{
    static const char *const names[] = {
        [EMU_WRMSR] = "wrmsr",
        [EMU_RDMSR] = "rdmsr",
        [EMU_RDPMC] = "rdpmc",
    };

    pmu->accesses[kind]++;
    if (pmu->log.on) {
        if (pmu->log.length < EMU_LOG_CAPACITY) {
            pmu->log.entries[pmu->log.length] =
                (EmuLogEntry) { kind, address, emu_lvtpc(pmu), value };
        }
        pmu->log.length++;
    }
    if (log_file) {
        fprintf(log_file, "%u %s 0x%" PRIx32 " 0x%" PRIx64 "\n", pmu->cpu,
                names[kind], address, value);
    }
}
