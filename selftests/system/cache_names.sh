#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf takes the names of cache events between lazypmu's slashes, and nowhere else.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

DEVICE=/sys/bus/event_source/devices/lazypmu
# As the older perf lists them; the newer one lists them in lower case.
CAPITALS='s/^l1/L1/; s/^llc/LLC/; s/tlb/TLB/'

# The type of each event that 'perf stat -e EVENTS' opens.
opened_types() {
	capture verbose perf stat -vv -x, -e "$1" workload 1000
	awk '/^perf_event_attr:/ { attr = 1 } attr && $1 == "type" { print $2; attr = 0 }' verbose
}

every_name_reaches_lazypmu() {
	find $DEVICE/events -printf '%f\n' | sed -nE 's/^hw-(.*-(load|store|prefetch).*)/\1/p' >lower
	sed "p; $CAPITALS" lower | sort -u >names
	grep -qx L1-dcache-load-misses names
	opened_types "$(sed 's|.*|lazypmu/&/u|' names | paste -sd,)" >types
	diff types <(sed "s/.*/$(<$DEVICE/type)/" names)
	reject '<not supported>' verbose
}

a_name_counts_its_event() {
	local term=lazypmu/L1-dcache-load-misses/ event=lazypmu/hw-l1-dcache-load-misses/

	capture out perf stat -x, -e "{$term,$event}:u" workload 1000
	cut -d, -f1 out | grep -E '^[1-9][0-9]*$' >counts
	between 2 2 "$(wc -l <counts)" "the number of counts"
	between 1 1 "$(uniq counts | wc -l)" "the number of different counts"
}

# Type 3 is PERF_TYPE_HW_CACHE.
a_plain_name_is_one_generic_event() {
	opened_types L1-dcache-load-misses:u,dTLB-loads:u >types
	diff types <(printf '3\n3\n')
	reject lazypmu/ verbose
}

guest_only
run_tests every_name_reaches_lazypmu a_name_counts_its_event a_plain_name_is_one_generic_event
