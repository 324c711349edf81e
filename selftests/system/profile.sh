#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf's profiles of a known program, on whichever driver serves generic events: lazypmu in sole
# or drop-in mode, or the built-in one as the judge of the emulator. For Ice Lake and later.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# workload's trail has 2,000,000 branches, in turns of four.
PERIOD=100003

# record FIELDS ARGUMENT...: profile the trail, and print those fields of its samples to 'samples'.
record() {
	capture out perf record -o data -c $PERIOD "${@:2}" taskset 1 workload trail
	perf script -i data -F "$1" >samples
}

most_samples() {
	between 15 100 "$(grep -cE -e "$1" samples)" "the number of samples like $1"
}

branch_stacks() {
	record brstacksym -b -e branches:u
	# The newest comes first: the loop's branch, the jump, the return and the call.
	most_samples 'trail\+0x13/trail\+0x0/\S* +trail\+0xc/trail\+0x10/\S* +trail\+0x16/trail\+0x5/'
}

call_graphs() {
	record ip,sym --call-graph lbr -e branches:u
	awk 'BEGIN { RS = "" } { $1 = $1; print }' samples | sed -E 's/[0-9a-f]{3,} //g' >chains
	mv chains samples
	# Before the source of each call, perf 6.12 names the newest one's target, and 7.3 the sample.
	most_samples '^(trail )*(descend ){6,7}main( |$)'
}

# One turn has six instructions, and so a period of 1 modulo 6 comes to each in order.
precise_samples() {
	record ip,sym,symoff,misc -e instructions:upp
	grep -o 'trail+0x[0-9a-f]*' samples | tr '\n' ' ' >order
	expect '(trail.0x0 trail.0x16 trail.0x5 trail.0xc trail.0x10 trail.0x13 ){3}' order
}

precision_steps_down() {
	record ip,sym -e cycles:uP
	most_samples ' trail$'
	capture events perf evlist -v -i data
	if grep -qw pti /proc/cpuinfo && grep -qs sole /sys/module/lazypmu/parameters/mode; then
		reject precise_ip events
	else
		expect 'precise_ip: [23]' events
	fi
}

# In hot_loop() a quarter of the slots retire, and the two ends have equal shares of the rest.
plain_stat_has_topdown() {
	local quarter='2[456]' end='3[678]'

	capture out taskset 1 perf stat workload 100000000
	expect '^ +[1-9][0-9,]* +(cpu_core/)?instructions' out
	reject 'syntax error|Bad event' out
	if grep -qE '\([0-9.]+%\)$' out; then
		# The events took turns, so the shares are estimates that depend on timing.
		quarter='[1-9][0-9]' end=$quarter
	fi
	expect " $quarter\.[0-9] % +tma_retiring" out
	expect " $end\.[0-9] % +tma_frontend_bound" out
	expect " $end\.[0-9] % +tma_backend_bound" out
}

vendor_names_count() {
	local name=br_inst_retired.all_branches

	capture out taskset 1 perf stat -x, -e $name:u workload 1000000
	expect "^1[0-9]{6},,(cpu_core/)?$name" out
	# Another type of core has had nothing to count.
	reject "^[1-9].*,cpu_atom/" out
}

# For a hybrid CPU in sole mode. Its second CPU is an Atom core.
each_type_of_core_counts_its_own() {
	local core atom

	capture out perf stat -x, -e cpu_core/event=0xc4/u,cpu_atom/event=0xc4/u,r00c4:u -- \
		sh -c 'taskset 1 workload 3000000; taskset 2 workload 9000000'
	core=$(stat_count cpu_core/event=0xc4/u out)
	atom=$(stat_count cpu_atom/event=0xc4/u out)
	between 3000000 4000000 "$core" "the Core type's count"
	between 9000000 10000000 "$atom" "the Atom type's count"
	between $((core + atom)) $((core + atom)) "$(stat_count r00c4:u out)" "the raw event's count"

	# Each turn of hot_loop() loses six slots to the front end.
	capture out taskset 1 perf stat -x, -e cpu_core/topdown-fe-bound/u workload 10000000
	between 60000000 61000000 "$(stat_count cpu_core/topdown-fe-bound/u out)" "those slots"
}

run_tests branch_stacks call_graphs precise_samples precision_steps_down plain_stat_has_topdown \
	vendor_names_count
