#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unchanged tools give in drop-in mode what they give without the module. Boot with --dropin.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"

TURNS=2000000
CORE=/sys/bus/event_source/devices/${LAZYPMU_PMU:-}

# same COMMAND...: COMMAND prints the same with the module and without. Leaves that in 'with'.
same() {
	"$@" >with
	rmmod lazypmu
	"$@" >without || true
	insmod "$LAZYPMU_MODULE" mode=dropin
	diff without with
}

# counts ARGUMENT...: the name and the count of each event. The run repeats to the instruction.
counts() {
	capture stat taskset 1 setarch -R perf stat -x, "$@" workload $TURNS
	# A line of a metric alone has no count, and other columns.
	awk -F, 'NF > 3 && $1 != "" { print $3, $1 }' stat
}

# names ARGUMENT...: the name of each event, and whether it was counted.
names() {
	counts "$@" | sed -E 's/ [0-9.]+$/ counted/'
}

files() {
	grep -r '' "$CORE/" --exclude-dir=power --exclude-dir=subsystem 2>&1 | sort
}

sysfs_is_the_same() {
	same files
	expect /format/event: with
}

vendor_name() {
	if grep -q AuthenticAMD /proc/cpuinfo; then
		echo ex_ret_brn
	else
		echo br_inst_retired.all_branches
	fi
}

stat_of_a_command() {
	counts -e "branches:u,instructions:u,$(vendor_name):u"
	# The default events may have to take turns, and each must get one.
	TURNS=$((50 * TURNS)) names
	names -d | cut -d' ' -f1
	names -a -e branches,cycles
}

perf_stat_gives_the_same() {
	same stat_of_a_command
	expect "branches.* $((TURNS / 1000000))[0-9]{6}$" with
}

# What PAPI counts, or why it cannot, and whether rr's replay matches its recording.
papi_and_rr() {
	# A switch makes a read by RDPMC start again, which adds instructions.
	chrt -f 1 taskset 1 setarch -R papi_command_line PAPI_TOT_INS PAPI_BR_INS 2>&1 || true
	export _RR_TRACE_DIR=$PWD/traces
	capture recorded rr record --bind-to-cpu=0 date +%N
	rr replay -a | cmp - recorded && echo replayed
}

papi_and_rr_give_the_same() {
	same papi_and_rr
	expect '^replayed$' with
	[ "$LAZYPMU_PMU" = cpu_core ] || expect '^PAPI_TOT_INS .*[0-9]{7}' with
}

metric() {
	local group=tma_info_thread_ipc

	! grep -q AuthenticAMD /proc/cpuinfo || group=branch_misprediction_ratio
	[ "$LAZYPMU_KERNEL" = 6.12 ] || group=insn_per_cycle
	names -M $group
}

metrics_work() {
	same metric
	expect ' counted$' with
}

perf_stat_of_a_process_and_a_cgroup() {
	local task

	mkdir /sys/fs/cgroup/dropin
	taskset 1 workload $((1000000 * TURNS)) &
	task=$!
	echo $task >/sys/fs/cgroup/dropin/cgroup.procs
	capture process perf stat -x, -e "$LAZYPMU_PMU/branches/u" -p $task sleep 0.5
	capture cgroup perf stat -x, -a -e "$LAZYPMU_PMU/branches/u" -G dropin sleep 0.5
	{ kill -KILL $task && wait; } 2>/dev/null
	rmdir /sys/fs/cgroup/dropin
	expect '^[1-9][0-9]{5,},.*,100\.00,' process
	expect '^[1-9][0-9]{5,},.*,dropin,' cgroup
}

events_that_name_lazypmu_work_beside_the_rest() {
	counts -e "$LAZYPMU_PMU/branches/u,lazypmu/branches/u,lazypmu/hw-branches/u" >three
	between 3 3 "$(wc -l <three)" "the number of events"
	between $TURNS $((2 * TURNS)) "$(cut -d' ' -f2 three | sort -u)" "their one count"
}

the_command_knows_the_mode() {
	await sh -c '! lazypmu status | grep -q "built-in driver"'
	exits 0 lazypmu status --json
	json '[.mode, .cpus[0].driver, .cpus[0].cause]' '["dropin","lazypmu",null]'
	# On the hybrid profile, this starts it on an efficient core.
	exits 0 taskset 2 lazypmu doctor
	expect 'ok +owner +lazypmu serves' out

	exits 0 taskset 1 perf stat -o /dev/null -e "$LAZYPMU_PMU/branches,config2=1/" -- \
		sh -c 'lazypmu status -C 0 >text; lazypmu doctor >doctor; lazypmu status --json -C 0'
	json '.cpus[0] | [.driver, .cause.reason, .cause.pid > 0]' '["builtin","special",true]'
	expect 'because of event [0-9]+ \(special\).*of task' text
	expect 'note +owner +the built-in driver has some CPU' doctor

	await sh -c '! lazypmu status | grep -q "built-in driver"'
	exits 0 lazypmu bench --json --quick budget/four
	json '[.mode, (.rows[0] | .builtin, .lazypmu.writes.median + 0)]' '["dropin",null,0]'
}

# The lines that the manual gives for /etc/modprobe.d.
modprobe_keeps_the_mode() {
	sed -n 's/^ *echo \(options lazypmu [^|]*\) |.*/\1/p' \
		"$HERE/../../Documentation/drop-in.rst" >lazypmu.conf
	install -D "$LAZYPMU_MODULE" "lib/modules/$(uname -r)/lazypmu.ko"
	depmod -b "$PWD" 2>/dev/null
	rmmod lazypmu
	modprobe -d "$PWD" -C lazypmu.conf lazypmu
	expect '^dropin$' /sys/module/lazypmu/parameters/mode
}

guest_only
run_tests sysfs_is_the_same perf_stat_gives_the_same papi_and_rr_give_the_same metrics_work \
	perf_stat_of_a_process_and_a_cgroup events_that_name_lazypmu_work_beside_the_rest \
	the_command_knows_the_mode modprobe_keeps_the_mode
