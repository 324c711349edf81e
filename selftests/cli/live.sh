#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# status, plan's perf line and bench, against the loaded module on skylake or hybrid,
# or in sole mode.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
guest_only

status_shows_owners() {
	local name=$'a "b"\e[2J' task

	cp /bin/sh "$name"
	taskset 2 "./$name" -c ': >spinning; while :; do :; done' &
	task=$!
	await test -e spinning
	hold -p $task -e lazypmu/hw-branches/uD
	# shellcheck disable=SC2064 # the pids are known now
	trap "kill $task; release_all; wait" EXIT
	# The task is on its counter only while nothing else runs there.
	await sh -c 'taskset 1 lazypmu status --json -C 1 >out && grep -q \"id\" out'
	json '[.owned, .mode, .cpus[0].cpu, .cpus[0].writes > 0]' '[true,"shared",1,true]'
	json '.cpus[0].counters[] | select(.event) | [.state, (.pmcs | length)] + (.event |
		[.name, .config, .pinned, .pid, .comm])' \
		"[\"counting\",1,\"branches\",\"0xc4\",true,$task,\"a \\\"b\\\"\\\\x1b[2J\"]"
	exits 0 lazypmu status
	expect 'lazypmu holds the counters' out
	reject $'\e' out
}

status_names_generic_events() {
	exits 0 taskset 1 perf stat -o /dev/null -e branches,r00c5 -- lazypmu status --json -C 0
	json '[.mode, ([.cpus[0].counters[].event.name | values] | sort)]' \
		'["sole",["branch-misses","branches"]]'
}

status_is_for_root() {
	complains 3 'root only' as_nobody lazypmu status
}

# counts EVENTS PLAN-ARGUMENT...: the line that plan prints counts that many events.
counts() {
	local line

	lazypmu plan "${@:2}" >report || [ $? = 1 ]
	line=$(tail -n 1 report)
	capture counts eval "${line/perf stat/perf stat -x\\;}"
	reject '<not ' counts
	between "$1" "$1" "$(grep -cE '^[0-9.]+;' counts)" "the number of counts of $line"
}

perf_line_of_one_group() {
	counts 6 '{cycles:u,cs,cpu/branches,cmask=1,name=Mine/k}:D' br_inst_retired.near_call:u \
		L1-dcache-loads sched:sched_switch -- sleep 0.1
	between 1 1000000 "$(awk -F';' '$3 ~ /^br_inst_retired.near_call/ { print $1 }' counts)" calls
	between 1 100000000 "$(awk -F';' '$3 ~ /^Mine/ { print $1 }' counts)" branches
}

perf_line_of_a_split() {
	counts 7 task-clock mem_load_retired.{l1_hit,l2_hit,l3_hit,l1_miss} \
		cpu/event=0xb7,umask=1,offcore_rsp={1,2}/
	expect 'fit in 2 groups' report
}

perf_line_of_every_generic_name() {
	lazypmu plan --list-events | grep -v '[_.]' >list
	counts "$(wc -l <list)" -C 0 -f list -- sleep 3
}

header_takes_what_plan_prints() {
	local names

	lazypmu plan --json br_inst_retired.near_call:u L1-dcache-load-misses:u cycles:uH \
		major-faults sched:sched_switch >out
	mapfile -t names < <(jq -r '.. | .perf? | strings' out)
	between 5 5 ${#names[@]} "the number of events"
	capture counts "$CLI/../pmu/example_c.bin" "${names[@]}" r1c4:u L1-dcache-load-misses:u
	expect '^ *[1-9][0-9]+  lazypmu/event=0xc4,umask=0x2,name=' counts
	expect '^ *[1-9][0-9]+  r1c4:u' counts
}

bench_measures_both_drivers() {
	exits 0 lazypmu bench --json --rounds 1 budget/four tasks/10 call 'multiplex/*' unmonitored
	json '[.emulated, (.rows | length), [.rows[] | select(.skipped).name]]' \
		'[true,18,["call/sample-precise"]]'
	json '.rows[0] | [.builtin, .lazypmu | .writes.median + 0]' '[16,0]'
	json '.rows[0] | .builtin.instructions.low > .lazypmu.instructions.high' true
	json '.rows[] | select(.name == "call/rdpmc") | [.builtin, .lazypmu | .reads.median + 0]' '[1,1]'
	exits 0 lazypmu bench --quick --time budget/one
	expect '^EMULATED' out
	expect '^ 1 counting, none +\| +-?[0-9].*\| +-?[0-9]' out
}

bench_starts_on_either_type_of_core() {
	exits 0 sh -c 'taskset -p 2 $$ && taskset -p 3 $$ && exec lazypmu bench --quick budget/one'
}

bench_names_a_busy_driver() {
	hold -a -e cpu/event=0xc4/
	complains 3 "cannot count on lazypmu: .*busy.*doctor" lazypmu bench --quick
}

perf_lines_of_a_hybrid() {
	counts 3 cycles instructions branches -- sleep 0.1
	complains 2 'only architectural' lazypmu plan br_inst_retired.near_call
	counts 2 -C 1 cpu_atom/br_inst_retired.near_call/ L1-dcache-loads -- sleep 0.1
	expect 'umask=0xf9' report
	counts 8 -C 0 br_inst_retired.near_call{,,,,,,,} -- sleep 0.1
	expect 'fit together:' report
}

case $LAZYPMU_SOLE,$LAZYPMU_PROFILE in
1,*) run_tests status_names_generic_events status_is_for_root ;;
0,hybrid*) run_tests perf_lines_of_a_hybrid bench_starts_on_either_type_of_core ;;
*)
	run_tests status_shows_owners status_is_for_root perf_line_of_one_group perf_line_of_a_split \
		perf_line_of_every_generic_name header_takes_what_plan_prints \
		bench_measures_both_drivers bench_names_a_busy_driver
	;;
esac
