/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU under test: the benchmark's view of it, and the settings that only tests change. */
#include "../../tools/measure/pmu.h"
#include "fixture.h"
