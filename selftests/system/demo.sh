#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'make demo' claims. Boot with --no-module.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

demo_shows_equal_counts_and_fewer_writes() {
	local writes

	capture out "$HERE/../../tools/demo"
	between 2 2 "$(awk '$2 ~ /^(instructions|branches):u$/ { print $1 }' out | sort -u | wc -l)" \
		"the number of different counts"
	mapfile -t writes < <(awk '/writes to the PMU/ { print $1 }' out)
	between 5000 50000 "${writes[0]}" "the built-in driver's writes"
	between 1 100 "${writes[1]}" "lazypmu's writes"
}

guest_only
run_tests demo_shows_equal_counts_and_fewer_writes
