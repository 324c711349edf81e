# SPDX-License-Identifier: GPL-2.0
i386_system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'access.c',
  'amd.c',
  'bm.c',
  'config.c',
  'counters.c',
  'events.c',
  'guest.c',
  'intel.c',
  'intel_events.c',
  'interrupt.c',
  'log.c',
  'p4.c',
  'registers.c',
  'snapshot.c',
  'translate.c',
))
