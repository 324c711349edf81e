#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What lazypmu count refuses before it opens an event.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/../lib.sh"

refuses_bad_usage() {
	local limit

	complains 2 'no command' lazypmu count -e cycles --
	complains 2 'needs a baseline' lazypmu count --limit 1% true
	for limit in 0.01 -1% 1,5% % nan%; do
		complains 2 "takes a percentage.*'$limit'" lazypmu count --limit "$limit" true
	done
	complains 2 "'cycles:uk': .*user mode only" lazypmu count -e cycles:uk true
	complains 2 "'cycles': .*user mode only" lazypmu count -e '{cycles}:k' true
}

# Leaves this machine's name for its PMU in 'pmu'.
learn_pmu() {
	echo '{"format": 1, "pmu": "emulated p5", "counts": []}' >other
	complains 2 "other was counted on the PMU 'emulated p5', and this is '.*cannot be compared" \
		lazypmu count --against other true
	pmu=$(sed "s/.*this is '\(.*\)':.*/\1/" err)
}

# refuses_file PATTERN TEXT
refuses_file() {
	printf '%s' "$2" >base
	complains 2 "base.*$1" lazypmu count --against base -e cycles touch ran
	[ ! -e ran ]
}

refuses_a_bad_baseline() {
	local pmu head

	learn_pmu
	head="\"format\": 1, \"pmu\": \"$pmu\""
	refuses_file 'JSON in UTF-8' ''
	refuses_file 'JSON in UTF-8' "{$head, \"counts\": [{"
	refuses_file 'lacks the int "format"' '[1]'
	refuses_file 'has format 2, and this lazypmu reads format 1' '{"format": 2}'
	refuses_file 'must have 1 to' "{$head, \"counts\": []}"
	refuses_file 'lacks the int "count"' "{$head, \"counts\": [{\"event\": \"cycles\", \"count\": \"5\"}]}"
	refuses_file negative "{$head, \"counts\": [{\"event\": \"cycles\", \"count\": -5}]}"
	# Format 1 as an editor on Windows saves it: it is read, and then lacks the event.
	refuses_file "has no count of 'cycles'" \
		$'\xef\xbb\xbf'"{$head,"$'\r\n'"\"counts\": [{\"event\": \"branches\", \"count\": 5}]}"
	complains 2 'larger than 4 MiB' lazypmu count --against /dev/zero true
	complains 2 'cannot read nonesuch' lazypmu count --against nonesuch true
}

run_tests refuses_bad_usage refuses_a_bad_baseline
