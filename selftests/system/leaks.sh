#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The last test of a boot with --debug: unloading loses no memory.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

KMEMLEAK=/sys/kernel/debug/kmemleak

nothing_is_hidden_from_kmemleak() {
	nm --undefined-only "$LAZYPMU_MODULE" >symbols
	expect perf_pmu_register symbols
	reject kmemleak_ symbols
}

kmemleak_finds_nothing() {
	local polls=300

	# The module takes a moment to notice that the last software event has been closed.
	while [ "$(</sys/module/lazypmu/refcnt)" != 0 ] && ((--polls)); do
		sleep 0.1
	done
	rmmod lazypmu
	# It reports an object once it is 5 s old and unchanged between two scans.
	echo scan >$KMEMLEAK
	sleep 6
	echo scan >$KMEMLEAK
	cat $KMEMLEAK >leaks
	[ ! -s leaks ] || fail "$(head -n 60 leaks)"
}

guest_only
run_tests nothing_is_hidden_from_kmemleak kmemleak_finds_nothing
