#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is particular to KVM's virtual PMU. Boot with --nested.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

PMU=/sys/bus/event_source/devices/lazypmu

# Gating has fewer exits, but makes the host reprogram its events, which costs more.
auto_picks_lazy() {
	for _ in 1 2 3; do
		echo auto >/sys/module/lazypmu/parameters/switch_policy
		capture out perf stat -e lazypmu/instructions/u cat $PMU/{switch_policy,access_cost}
		expect '^lazy$' out
	done
}

guest_only
run_tests auto_picks_lazy
