#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lazypmu count on skylake, with either driver. host/count.sh has what needs no PMU.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
guest_only

# Each turn is a branch and one other instruction.
WORKLOAD=$CLI/../system/workload

counts_are_exact() {
	exits 0 lazypmu count -e instructions:u,branches,BR_INST_RETIRED.CONDITIONAL --save base \
		-- "$WORKLOAD" 100000
	expect '^ +[0-9]{6}  branches$' out
	exits 0 lazypmu count --json --against base "$WORKLOAD" 200000
	json '[.format, .pmu, .command[1], (.counts[] | .count - .baseline)]' \
		'[1,"emulated skylake","200000",200000,100000,100000]'
}

children_are_counted() {
	exits 0 lazypmu count --save base sh -c "$WORKLOAD 100000 & $WORKLOAD 100000; wait"
	exits 0 lazypmu count --json --against base sh -c "$WORKLOAD 900000 & $WORKLOAD 900000; wait"
	json '(.counts[0] | .count - .baseline) / 100000 | round' 32
}

addresses_are_not_random() {
	exits 0 lazypmu count --json cat /proc/self/maps
	mv err first
	exits 0 lazypmu count --json cat /proc/self/maps
	expect '\[stack\]' err
	cmp first err
}

the_limit_decides() {
	exits 0 lazypmu count --save base "$WORKLOAD" 5000000
	cp base kept
	exits 1 lazypmu count --against base --limit 1% --save base "$WORKLOAD" 5101000
	expect '  instructions +\+2\.00% from [0-9]+, above the limit of 1%$' out
	cmp base kept
	exits 1 lazypmu count --json --against base --limit 0% "$WORKLOAD" 5000001
	json '.counts[0].above_limit' true
	exits 0 lazypmu count --against base --limit 0% -e Instructions:u "$WORKLOAD" 5000000
	exits 0 lazypmu count --against base --limit '2.5 %' "$WORKLOAD" 5101000
	exits 0 lazypmu count --against base --limit 1% --save base "$WORKLOAD" 4000000
	expect ' -19\.[0-9]{2}% from' out
	refused log cmp base kept
}

a_command_that_fails_is_an_error() {
	echo kept >base
	complains 3 'sh failed with status 7' lazypmu count --save base sh -c 'exit 7'
	# shellcheck disable=SC2016 # for the inner shell
	complains 3 'sh was killed: Illegal instruction' lazypmu count --save base sh -c 'kill -ILL $$'
	complains 3 'cannot run nonesuch: No such file' lazypmu count --save base nonesuch
	expect '^kept$' base
	complains 3 'cannot write none/base' lazypmu count --save none/base true
	complains 2 'not a plain file' lazypmu count --save . true
}

a_multiplexed_count_is_refused() {
	local event=${LAZYPMU_PMU}/event=0xc4/

	complains 3 "'branches' does not fit" \
		lazypmu count -e branches,branches,branches,branches,branches touch ran
	[ ! -e ran ]
	hold -a -e "${event}D,${event}D,${event}D,${event}D"
	complains 3 "'branches' was multiplexed" lazypmu count -e branches true
}

run_tests counts_are_exact children_are_counted addresses_are_not_random the_limit_decides \
	a_command_that_fails_is_an_error a_multiplexed_count_is_refused
