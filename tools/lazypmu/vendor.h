/* SPDX-License-Identifier: GPL-2.0 */
/* The vendors' names for events, from libpfm4. One process can use it for one machine only. */
#ifndef LAZYPMU_VENDOR_H
#define LAZYPMU_VENDOR_H

#include "cli.h"
#include "machine.h"

/**
 * vendor_encode() - look up a name, in perf's form "event.umask" or libpfm4's "EVENT:UMASK:c=1"
 * @machine: the names are those of its first type of core
 * @name: the name
 * @raw: gets the encoding, and the privilege levels that @name asks for
 *
 * Return: NULL, or what is wrong with @name.
 */
const char *vendor_encode(const struct machine *machine, const char *name, struct lpmu_raw *raw);

/** vendor_has_event() - whether libpfm4 knows the event @name, even if it needs a unit mask */
bool vendor_has_event(const struct machine *machine, const char *name);

/** vendor_names() - add the names for @machine, in perf's form, as keys to the object @names */
void vendor_names(const struct machine *machine, json_object *names);

#endif
