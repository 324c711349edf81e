#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf beside both drivers: it reaches lazypmu by name, and only by name.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

TURNS=5000000
DEVICE=/sys/bus/event_source/devices/lazypmu

# The attributes of each event that 'perf ARGUMENT...' opens.
opened() {
	capture verbose perf "$1" -vv "${@:2}"
	sed -n '/^perf_event_attr:/,/^---/p' verbose | grep -E '^ +(type|config|precise_ip) '
}

named_events_reach_lazypmu() {
	local name type

	type=$(<$DEVICE/type)
	for name in cycles instructions branches branch-misses; do
		opened stat -x, -e "lazypmu/$name/u" workload $TURNS >attributes
		expect "^ +type +$type\b" attributes
		expect "^[1-9][0-9]*,,lazypmu/$name/u," verbose
		[ $name != branches ] ||
			between $TURNS $((TURNS + 500000)) "$(stat_count lazypmu/branches/u verbose)" $name
	done
}

named_event_is_sampled() {
	capture out perf record -e lazypmu/branches/u -c 100000 workload $TURNS
	capture samples perf script -F ip,sym
	between 49 51 "$(grep -c hot_loop samples)" "the number of samples"
}

every_listed_event_is_found() {
	local names=("$DEVICE"/events/hw-*) name list=''

	for name in "${names[@]}" hw-L1-dcache-loads; do
		list+=,lazypmu/${name##*/}/u
	done
	opened stat -x, -e "${list#,}" true >attributes
	between $((${#names[@]} + 1)) 999 "$(grep -cE "^ +type +$(<$DEVICE/type)\b" attributes)" \
		"the number of events opened"
	reject '<not supported>' verbose
}

perf_list_shows_the_events() {
	capture out perf list pmu
	expect lazypmu/ out
}

plain_commands() {
	opened stat true
	grep -E '<not' verbose | awk '{ print $1, $2, $3 }' || true
	opened stat -e cycles true
	reject lazypmu/ verbose
	opened record true
	perf evlist
}

loading_changes_nothing_for_plain_perf() {
	plain_commands >with
	rmmod lazypmu
	plain_commands >without
	insmod "$LAZYPMU_MODULE"
	expect cycles with
	diff without with
}

# The module is loaded afresh, as it might print a line only once.
plain_perf_stat_logs_nothing() {
	rmmod lazypmu
	insmod "$LAZYPMU_MODULE"
	dmesg --clear
	capture out perf stat -e lazypmu/instructions/ -e lazypmu/branches/H true
	dmesg >log
	reject lazypmu log
}

guest_only
run_tests named_events_reach_lazypmu named_event_is_sampled every_listed_event_is_found \
	perf_list_shows_the_events loading_changes_nothing_for_plain_perf \
	plain_perf_stat_logs_nothing
