#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's own programs, unchanged, on whichever driver serves generic events:
# lazypmu in sole or drop-in mode, or the built-in one as the judge of these tests.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

TURNS=20000000
# What the dynamic linker and the C library may add.
STARTUP=500000

perf_stat() {
	local event

	capture out perf stat workload $TURNS
	for event in '(cpu-)?cycles' instructions branches branch-misses; do
		expect "^ +[1-9][0-9,]* +$event " out
	done
	capture out perf stat -x, -e branches:u,r00c0:u workload $TURNS
	between $TURNS $((TURNS + STARTUP)) "$(stat_count branches:u out)" branches
	between $((2 * TURNS)) $((2 * TURNS + 5 * STARTUP)) "$(stat_count r00c0:u out)" r00c0
}

# More events than counters: long enough for each to have its turn.
perf_stat_detailed() {
	capture out perf stat -d workload $((10 * TURNS))
	expect '^ +[1-9][0-9,]* +L1-dcache-load-misses ' out
	reject '<not counted>' out
}

perf_record() {
	capture out perf record -g workload $((10 * TURNS))
	capture events perf evlist
	expect cycles events
	capture report perf report --stdio --no-children -g none
	expect '^ +[5-9][0-9]\.[0-9]+%.* hot_loop$|^ +100\.00%.* hot_loop$' report
}

# It refreshes until it is stopped, and only once it has read the symbols.
perf_top() {
	local load top

	workload $((1000000 * TURNS)) >/dev/null 2>&1 &
	load=$!
	mkfifo keys
	timeout 300 stdbuf -oL perf top --stdio -d 1 -K -E 5 -F 200 <>keys >out 2>&1 &
	top=$!
	until grep -aq hot_loop out || ! kill -0 $top 2>/dev/null; do
		sleep 1
	done
	kill -KILL $load
	kill $top || true
	wait 2>/dev/null
	expect 'PerfTop:.*cycles' out
	expect '%.* hot_loop' out
}

perf_list() {
	capture out perf list hw cache
	expect '\binstructions\b' out
	expect '\bbranch-misses\b' out
	expect '[Ll]1-dcache' out
}

papi_lists_its_presets() {
	capture out papi_avail -a
	expect '^PAPI_TOT_INS ' out
	expect '^PAPI_BR_INS ' out
}

papi_counts() {
	local instructions branches

	capture out papi_command_line PAPI_TOT_INS PAPI_BR_INS
	instructions=$(awk '$1 == "PAPI_TOT_INS" { print $3 }' out)
	branches=$(awk '$1 == "PAPI_BR_INS" { print $3 }' out)
	between 1000000 10000000000 "$instructions" PAPI_TOT_INS
	between 100000 $((instructions / 2)) "$branches" PAPI_BR_INS
}

# A replay repeats these numbers only if each signal and switch falls on the same branch.
rr_replays_threads_and_signals() {
	export _RR_TRACE_DIR=$PWD/traces
	capture recorded rr record workload race
	capture replayed rr replay -a
	expect '^turns [1-9][0-9]* trail [1-9]' recorded
	[ "$(wc -l <recorded)" = 1 ] || fail "rr complains: $(<recorded)"
	diff recorded replayed
}

bpftrace_samples_a_hardware_event() {
	local period=1000000

	capture out bpftrace -c "$HERE/workload $TURNS" \
		-e "hardware:branches:$period /pid == cpid && reg(\"cs\") & 3/ { @n = count(); }"
	# A CPU-wide event: each CPU starts and ends somewhere within a period.
	between $((TURNS / period - 3)) $((TURNS / period + 3)) \
		"$(sed -n 's/^@n: //p' out)" "the number of samples"
}

run_tests perf_stat perf_stat_detailed perf_record perf_top perf_list \
	papi_lists_its_presets papi_counts rr_replays_threads_and_signals \
	bpftrace_samples_a_hardware_event
