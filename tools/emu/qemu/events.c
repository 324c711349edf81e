/* SPDX-License-Identifier: GPL-2.0-only */
/* From an event code and its qualifiers to a rate, for every family. */
#include "qemu/osdep.h"
#include "pmu.h"

#define UMASK 0xff00

static const EmuEvent *find_event(const EmuEvent *const *tables, uint32_t code)
{
    for (; *tables; tables++) {
        for (const EmuEvent *event = *tables; event->classes; event++) {
            if (event->code == code ||
                event->code == ((code & ~UMASK) | ANY_UMASK)) {
                return event;
            }
        }
    }
    return NULL;
}

void emu_decode_event(EmuPmu *pmu, const EmuEvent *const *tables, uint32_t code,
                      unsigned n, EmuRate *rate)
{
    const EmuEvent *event = find_event(tables, code);

    if (!event || (event->counters && !(event->counters & BIT_ULL(n)))) {
        return;
    }
    rate->classes = event->classes;
    rate->weight = event->weight ?: EMU_WEIGHT(code);
    rate->per_branch = event->per_branch;
    if (event->extra) {
        uint64_t value = emu_read_reg(emu_find_reg(pmu, event->extra));

        if (event->classes & SET_MEMORY) {
            rate->classes &= emu_slower_than((uint16_t)value);
        } else {
            rate->weight = value ? EMU_WEIGHT(value) : 0;
        }
    }
}

void emu_apply_threshold(EmuRate *rate, unsigned least, bool invert, bool edge)
{
    /* An event that is not modelled stays at zero, even inverted. */
    if (!rate->classes) {
        return;
    }
    if (rate->weight < least) {
        rate->classes = 0;
    }
    if (invert) {
        /* No set of classes says which instructions have no operand. */
        rate->classes = rate->classes & SET_MEMORY ? 0
                                                   : rate->classes ^ SET_INSNS;
    }
    if (edge) {
        rate->classes &= SET_BRANCHES;
    }
    rate->weight = 1;
    rate->per_branch = 0;
}

void emu_apply_selector(EmuRate *rate, uint64_t select)
{
    unsigned cmask = extract64(select, 24, 8);

    rate->modes = (select & SEL_USR ? MODES_USER : 0) |
                  (select & SEL_OS ? MODES_KERNEL : 0);
    rate->interrupts = select & SEL_INT;
    if (cmask || (select & SEL_EDGE)) {
        emu_apply_threshold(rate, MAX(cmask, 1), cmask && (select & SEL_INV),
                            select & SEL_EDGE);
    }
}
