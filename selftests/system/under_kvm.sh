#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is particular to KVM's virtual PMU. Boot with --nested.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"

PMU=/sys/bus/event_source/devices/lazypmu

# Gating has fewer exits, but makes the host reprogram its events, which costs more.
auto_picks_lazy() {
	for _ in 1 2 3; do
		echo auto >/sys/module/lazypmu/parameters/switch_policy
		capture out perf stat -e lazypmu/instructions/u cat $PMU/{switch_policy,access_cost}
		expect '^lazy$' out
	done
}

# Where the kernel hides its shadow of CR4, each switch-in reads the register, which is an exit.
exits_are_few() {
	local hidden=0

	[ "$LAZYPMU_KERNEL" = 6.12 ] || hidden=2
	exits 0 lazypmu bench --json --quick budget/four budget/same-four unmonitored/syscall
	json '[.nested, (.rows[].lazypmu.exits.least + 0)]' \
		"[true,$((8 + hidden)),$((8 + hidden)),0]"
}

# The host's NMI watchdog has one of its six counters.
withheld_counter_is_reported() {
	# shellcheck disable=SC2016 # the inner shell expands them
	capture counts perf stat -x, -e "$(printf 'lazypmu/branches/u,%.0s' {1..5})lazypmu/branches/u" \
		sh -c 'i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done'
	between 6 6 "$(grep -cE '^[1-9][0-9]{4,},' counts)" 'the number of events that counted'
	dmesg >log
	expect 'lazypmu: the host withholds 1 of 6 counters' log
	exits 0 lazypmu doctor
	expect 'cannot use .*: withheld by the host' out
}

guest_only
run_tests auto_picks_lazy exits_are_few
