#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lazypmu plan for named CPUs: its syntax, answers, errors and list files.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/../lib.sh"

OFFCORE=("cpu/event=0xb7,umask=1,offcore_rsp=0x1000"{1,2,4}/)

plan() {
	lazypmu plan --json --cpu "$@"
}

# spelled MODEL EVENT PERF: perf is asked for EVENT in the words PERF.
spelled() {
	exits 0 plan "$1" "$2"
	json '.groups[0][0].perf' "$3"
}

places_events() {
	exits 0 plan skylake ref-cycles,branches,r1c0,task-clock "${OFFCORE[0]}"
	json '[.fits, .conflict, (.groups | length)]' '[true,null,1]'
	json '.groups[0][0].places[0].counter' FIXED_CTR2
	json '.groups[0][2].places[0].pmd' 1
	json '.groups[0][3] | [.software, .places]' '[true,[]]'
	json '.groups[0][4].places[0].pmcs[1]' OFFCORE_RSP0
	exits 0 plan zen3 r0ff03
	json '.groups[0][0].places[0] | [.pair, (.pmcs | length)]' '[true,2]'
}

finds_the_smallest_conflict() {
	exits 1 plan skylake branches,branches,branches,branches "${OFFCORE[@]}"
	json '.conflict | [(.events | length), .smallest]' '[3,true]'
	json '.conflict.reason | test("OFFCORE_RSP0 OFFCORE_RSP1")' true
	json '[(.groups | length), .fewest]' '[2,true]'
	exits 1 lazypmu plan --cpu icelake branches r01d1 r02d1 r04d1 r08d1 r10d1
	expect 'smallest set that conflicts has 5' out
	expect 'need 5 counters, and can use only CTR0 CTR1 CTR2 CTR3\.' out
}

keeps_braces_that_fit() {
	exits 1 plan skylake '{r1c4,r2c4,r8c4},{r10c4,r20c4,r40c4,cs},{r1c5,r2c5}'
	json '[.groups[] | length]' '[3,4,2]'
	exits 1 plan skylake '{r1c4,r2c4,r8c4,r10c4,r20c4}:D'
	json '[.groups[] | length]' '[4,1]'
	json '[(.notes | length), (.command | test(":D"))]' '[2,false]'
}

takes_perf_syntax() {
	spelled skylake cpu-cycles:u lazypmu/hw-cycles/u
	spelled skylake lazypmu/hw-branches/k lazypmu/hw-branches/k
	spelled skylake l1-DCACHE-loads lazypmu/hw-L1-dcache-loads/
	spelled skylake cpu/branches,cmask=010,inv/ lazypmu/event=0xc4,inv=0x1,cmask=0xa/
	spelled skylake 'cpu/r2c4,name=Calls,period=1000/' lazypmu/event=0xc4,umask=0x2,name=Calls/
	spelled skylake '{r0x2c4:u}:k' lazypmu/event=0xc4,umask=0x2/uk
	spelled zen4 cpu/event=0x120,umask=1/ lazypmu/event=0x120,umask=0x1/
	json '.groups[0][0].config' 0x100000120
	spelled skylake CS:K context-switches:k
}

takes_vendor_names() {
	local calls=lazypmu/event=0xc4,umask=0x2

	spelled skylake br_inst_retired.near_call:u $calls,name=br_inst_retired.near_call/u
	spelled skylake BR_INST_RETIRED:NEAR_CALL:k:c=1 \
		$calls,cmask=0x1,name=br_inst_retired.near_call.k.c_1/k
	# perf's I leaves out idle time; libpfm4's i inverts.
	spelled skylake br_inst_retired.near_call:I $calls,name=br_inst_retired.near_call/I
	spelled skylake inst_retired.any lazypmu/hw-instructions,name=inst_retired.any/
	spelled zen3 retired_instructions lazypmu/event=0xc0,name=retired_instructions/
	exits 0 plan icelake ocr.demand_data_rd.any_response
	json '.groups[0][0] | [.config, .config1]' '["0x1b7","0x10001"]'
	exits 0 plan alderlake-atom br_inst_retired.near_call
	json '.groups[0][0].config' 0xf9c4
}

# encoded MODEL EVENT CONFIG
encoded() {
	exits 0 plan "$1" "$2"
	json '.groups[0][0].config' "$3"
}

# asks MODEL EVENTS OPTIONS: the command asks perf for EVENTS with these OPTIONS.
asks() {
	exits 0 plan "$1" "$2" -- true
	json .command "perf stat $3 -- true"
}

# names.py checks every name; these are the ways to write one.
takes_perfs_vendor_names() {
	exits 0 plan zen4 '{ex_ret_brn,EX_RET_BRN_MISP}'
	json '[.groups[0][].config]' '["0xc2","0xc3"]'
	spelled zen4 cpu/ls_not_halted_cyc,name=c/ lazypmu/event=0x76,name=c/
	spelled hygon ex_ret_brn:u lazypmu/event=0xc2,name=ex_ret_brn/u
	encoded icelake mem_load_misc_retired.uc 0x4d4
	encoded icelake mem_load_misc_retired.uc:c=2 0x20004d4
	encoded icelake cpu/mem_load_misc_retired.uc,inv/ 0x8004d4
	encoded arrowlake-lowpower cpu_lowpower/br_inst_retired.near_call/ 0xf9c4
	exits 0 lazypmu plan --cpu zen4 --list-events
	expect '^ex_ret_brn$' out
	sort out | uniq -d >twice
	reject . twice
}

takes_slots() {
	local name

	for name in cpu/slots/ slots topdown.slots; do
		exits 0 plan icelake $name
		json '.groups[0][0].places[0].counter' FIXED_CTR3
	done
	encoded v6 slots 0x400
	complains 2 'fixed counter that this CPU lacks' plan skylake slots
	complains 2 'has no such event' plan zen4 slots
}

takes_terms_after_any_name() {
	local quoted

	spelled skylake cycles/name=a/ lazypmu/hw-cycles,name=a/
	spelled skylake instructions/period=1000/u lazypmu/hw-instructions/u
	spelled skylake cpu/cycles,percore=1/ lazypmu/hw-cycles,percore=1/
	spelled skylake cycles/call-graph=no,no-inherit,time=0/k lazypmu/hw-cycles,no-inherit/k
	spelled skylake r1c4//u lazypmu/event=0xc4,umask=0x1/u
	spelled zen4 ex_ret_brn/cmask=2,name=x/ lazypmu/event=0xc2,cmask=0x2,name=x/
	spelled skylake cs/name=a,period=1/k context-switches/name=a/k
	spelled skylake cycles:b lazypmu/hw-cycles/b
	for quoted in "'a=b,c'" "\\'a=b,c\\'" "'\\''a=b,c'\\''"; do
		spelled skylake "cpu/event=0x3c,name=$quoted/" "lazypmu/event=0x3c,name='a=b,c'/"
	done
	eval "set -- $(jq -r .command out)"
	[ "$4" = "{lazypmu/event=0x3c,name='a=b,c'/}" ]
	spelled skylake "cpu/event='0x3c',name='a'/" lazypmu/event=0x3c,name=a/
}

takes_other_generic_names() {
	local name

	for name in perf::CACHE-MISSES PERF_COUNT_HW_CACHE_MISSES perf::perf_count_hw_cache_misses; do
		spelled zen4 $name lazypmu/hw-cache-misses/
	done
	for name in PERF_COUNT_HW_CACHE_L1D:READ:MISS perf::PERF_COUNT_HW_CACHE_L1D:MISS \
		perf::L1-DCACHE-LOAD-MISSES l1d-load-miss L1-dcache-misses; do
		spelled skylake $name:u lazypmu/hw-L1-dcache-load-misses/u
	done
	spelled skylake PERF_COUNT_HW_CACHE_LL:WRITE lazypmu/hw-LLC-stores/
	spelled skylake perf::PERF_COUNT_SW_TASK_CLOCK task-clock
	spelled skylake branch-misses lazypmu/hw-branch-misses/
	encoded skylake L1D:REPLACEMENT 0x151
}

passes_other_events_through() {
	local cycles="-e '{lazypmu/hw-cycles/}'" event

	for event in duration_time msr/tsc/ power/energy-pkg/ uncore_imc/event=0x4,umask=0x3/ \
		unc_m_cas_count.rd llc_misses.mem_read ibs_op//p mem:0x1000/8:w dummy:u lazypmu_bm/x/; do
		asks skylakex "$event,cycles" "$cycles -e $event"
		json '[.passed[].event]' "[\"$event\"]"
	done
	asks zen4 l3_lookup_state.l3_miss '-e l3_lookup_state.l3_miss'
	asks skylake MSR/TSC/,cycles "$cycles -e msr/tsc/"
	asks skylake '{msr/tsc/,cycles,msr/smi/}:u' \
		"-e '{lazypmu/hw-cycles/u}' -e '{msr/tsc/u,msr/smi/u}'"
	asks skylake sched:sched_switch,cycles "-e '{sched:sched_switch,lazypmu/hw-cycles/}'"
	asks skylake 'syscalls:sys_enter_*:k' "-e '{syscalls:sys_enter_*:k}'"
	# shellcheck disable=SC2016 # it must stay as it is
	asks skylake 'msr/$(false);`id`/' "-e 'msr/\$(false);\`id\`/'"
	exits 0 lazypmu plan --cpu skylake duration_time,cycles
	expect '^  duration_time$' out
}

leaves_out_what_the_cpu_lacks() {
	exits 0 lazypmu plan --cpu skylake cycles,stalled-cycles-frontend -- true
	expect '^Left out stalled-cycles-frontend: skylake has no such event\.$' out
	[ "$(tail -n 1 out)" = "perf stat -e '{lazypmu/hw-cycles/}' -- true" ]
	asks icelake '{slots,topdown-retiring}' "-e '{lazypmu/umask=0x4,name=slots/}'"
	json '[.left_out[].event]' '["topdown-retiring"]'
	exits 0 plan alderlake-core cpu_core/cycles/,cpu_atom/cycles/
	json '.left_out[] | [.event, .reason]' '["cpu_atom/cycles/","the plan is for the core type"]'
	# The braces still hold when the first event within them is gone.
	exits 1 plan skylake '{idle-cycles-backend,r1c4,r2c4,r8c4},{msr/tsc/,r10c4,r20c4,r40c4}'
	json '[.groups[] | length]' '[3,3]'
}

knows_every_model() {
	local model

	for model in $(lazypmu plan --list-cpus); do
		exits 0 lazypmu plan --cpu "$model" instructions,branches
		exits 0 lazypmu plan --cpu "$model" --list-events
		expect '^[a-z0-9]+_[a-z0-9_.]+$' out
	done
}

follows_a_task_on_both_core_types() {
	exits 0 plan hybrid branches
	json '[.groups[0][0].places[].core_type]' '["core","atom"]'
	exits 0 plan hybrid-core branches{,,,,,,}
	exits 1 plan hybrid branches{,,,,,,}
	json '.conflict.reason | test("atom")' true
	complains 2 'only architectural' plan hybrid r2c4
}

quotes_the_workload() {
	local line

	line=$(lazypmu plan --cpu zen4 -C 1 cycles -- echo "it's" '' "\$HOME *" | tail -n 1)
	# shellcheck disable=SC2317 # the line calls it
	perf() { printf '<%s>' "$@"; }
	eval "$line" >out
	# shellcheck disable=SC2016 # it must stay as it is
	expect '^<stat><-C><1><-e><\{lazypmu/hw-cycles/\}><--><echo><it.s><><\$HOME \*>$' out
}

# The last line hands perf the words as they were, under each shell that is named.
hands_over() {
	local shells=$1 shell line
	shift

	printf '%s\0' stat -e '{lazypmu/hw-cycles/}' -- "$@" >wanted
	lazypmu plan --cpu zen4 cycles -- "$@" | tail -n 1 >text
	exits 0 plan zen4 cycles -- "$@"
	iconv -f UTF-8 -t UTF-16 out >/dev/null
	json .command "$(cat text)"
	reject '[[:cntrl:]]' text
	line=$(cat text)
	for shell in $shells; do
		$shell -c "perf() { printf '%s\\0' \"\$@\"; }; $line" >got
		cmp wanted got
	done
}

# shellcheck disable=SC2016 # none of it may be expanded
keeps_any_bytes_of_the_workload() {
	local bytes

	printf -v bytes %b "$(printf '\\x%02x' {1..255})"
	hands_over 'bash sh' sh -c $'echo 1\necho 2 #'
	hands_over 'bash sh' "$bytes" $'-n\t%s\\n\'$(false)`false`' $'\r' $'\xe2\x80\xae'
	hands_over bash $'\n' $'a\n\n'
	hands_over 'bash sh' gzip $'caf\xc3\xa9'
	expect $'\'caf\xc3\xa9\'$' text
}

# jq mends bad UTF-8 as it reads, so iconv is the judge.
json_is_always_utf8() {
	local bad

	for bad in $'caf\xe9' $'\xc0\x80' $'\xed\xa0\x80' $'\xf4\x90\x80\x80' $'\xf8\x88\x80\x80\x80'; do
		hands_over 'bash sh' gzip "$bad"
		printf 'cpu=0 pmu=%s used_pmds=0 used_pmcs=0 dirty_pmds=0 %s\n' "$bad" \
			'writes=0 reads=0 avoided=0 scrubs=0 moves=0 interrupts=0 throttles=0' >saved
		exits 0 lazypmu status --json -f saved
		iconv -f UTF-8 -t UTF-16 out >/dev/null
	done
}

asks_for_dashes_before_a_command() {
	local command

	mkdir build
	install /dev/null build/bench
	for command in ./bench ../a/bench /bin/true build/bench 'sleep 1' 'ls -l' 'gzip -f /bin/sh'; do
		# shellcheck disable=SC2086 # it is several words
		complains 2 'put -- before' plan skylake cycles $command
	done
	complains 2 "did you mean 'cycles'\\?$" plan skylake cyclse
	install /dev/null build/baclears
	PATH=$PWD/build:$PATH exits 0 plan skylake baclears
}

suggests_names() {
	complains 2 "did you mean 'cycles'" plan skylake cyclse
	complains 2 "did you mean 'br_inst_retired.near_call'" plan skylake BR_INST_RETIRED.NEARCALL
	complains 2 "did you mean 'mem_load_retired\." plan skylake mem_load_retired
	complains 2 "did you mean 'umask'" plan skylake cpu/umaks=1/
	complains 2 "did you mean 'skylake'" plan skylak cycles
	complains 2 'unknown on skylake' plan skylake zzzzqqqq
	reject 'did you mean' err
}

refuses_bad_events() {
	complains 2 'no events' plan skylake ''
	complains 2 'no precise' plan skylake cycles:pp
	complains 2 'none of the modifiers' plan skylake cycles:z
	complains 2 'has only 8 bits' plan skylake cpu/event=0x100/
	complains 2 'starts with 0x' plan skylake cpu/event=c4/
	complains 2 'more than 64 bits' plan skylake r10000000000000000
	complains 2 'reserved bits' plan skylake r80000000000000c4
	complains 2 "closing '/'" plan skylake cpu/event=1
	complains 2 'term is empty' plan skylake cpu//
	complains 2 "'cpuu/event=1/': unknown on skylake" plan skylake cpuu/event=1/
	complains 2 "did you mean 'cycles'" plan skylake cyclse/name=a/
	complains 2 "goes without 'cpu/'" plan skylake cpu/cs/
	complains 2 "has no term 'cmask'" plan skylake cs/cmask=1/
	complains 2 'printable ASCII' plan skylake $'msr/\e[2J/'
	complains 2 'printable ASCII' plan skylake $'cycles/metric-id=\xe9/'
	complains 2 'unknown on skylake' plan skylake br_inst_retired:nearcall
	complains 2 'unknown on skylake' plan skylake RETIRED_SSE_AVX_FLOPS:ANY
	complains 2 'unknown on zen4' plan zen4 mem_load_retired:l1_hit
	complains 2 'has no such event' plan k8 ref-cycles
	complains 2 'never closed' plan skylake '{cycles'
	complains 2 'closes no group' plan skylake 'cycles}'
	complains 2 'nested' plan skylake '{{cycles}}'
	complains 2 'group is empty' plan skylake '{}'
	complains 2 'longer than' plan skylake "$(printf 'a%.0s' {1..300})"
	complains 2 '\\x1b\[2J' plan skylake $'\e[2J'
}

reads_lists_as_editors_save_them() {
	local file

	printf '# Title\n\ncycles:u # why\n{ branches,\n  r1c4 }\ncpu/event=0xc4, umask=2/' >plain
	sed 's/$/\r/' plain >crlf
	tr '\n' '\r' <plain >cr
	{ printf '\xef\xbb\xbf'; tail -n +3 plain; } >bom
	tr '[:lower:]' '[:upper:]' <plain >upper
	iconv -t UTF-16 crlf >utf16
	{ printf '\xfe\xff'; iconv -t UTF-16BE plain; } >big_endian
	{ printf '# caf\xe9\n'; cat plain; printf '\x1a'; } >dos
	sed 's/^c.*[u/]$/"&";;/; s/ /\xc2\xa0/g' plain >spreadsheet
	for file in plain crlf cr bom upper utf16 big_endian dos spreadsheet; do
		exits 0 plan skylake -f $file
		json '[.groups[0][].perf] | join(" ")' "lazypmu/hw-cycles/u lazypmu/hw-branches/ $(
			)lazypmu/event=0xc4,umask=0x1/ lazypmu/event=0xc4,umask=0x2/"
	done
	exits 0 plan skylake cs -f - -e instructions <plain
	json '[.groups[0][0, 1, 5].event]' '["cs","cycles:u","instructions"]'
}

refuses_bad_lists() {
	printf 'cycles\r\n\r\n# fine\r\nbrunches\r\n' >list
	complains 2 "list:4: 'brunches'.*'branches'" plan skylake -f list
	printf 'Zzyzx study\ncycles\n' >list
	complains 2 "list:1: 'Zzyzx'.*a comment starts with #" plan skylake -f list
	complains 2 'No such file' plan skylake -f missing
	complains 2 'Is a directory' plan skylake -f .
	printf 'cycles\0branches' >list
	complains 2 'NUL' plan skylake -f list
	printf '\xff\xfec\0s' >list
	complains 2 'cannot read list as UTF-16' plan skylake -f list
	complains 2 'larger than 1 MiB' plan skylake -f /dev/zero
	printf 'branches\n%.0s' {1..1000} >list
	exits 1 plan skylake -f list
	json '[(.groups | length), .fewest]' '[250,true]'
	echo branches >>list
	complains 2 'list:1001: .* 1000 events at most' plan skylake -f list
}

run_tests places_events finds_the_smallest_conflict keeps_braces_that_fit takes_perf_syntax \
	takes_vendor_names takes_perfs_vendor_names takes_slots takes_terms_after_any_name \
	takes_other_generic_names passes_other_events_through leaves_out_what_the_cpu_lacks \
	knows_every_model follows_a_task_on_both_core_types quotes_the_workload \
	keeps_any_bytes_of_the_workload json_is_always_utf8 asks_for_dashes_before_a_command \
	suggests_names refuses_bad_events reads_lists_as_editors_save_them refuses_bad_lists
