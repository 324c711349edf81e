#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module recognises the emulator's profile: its caps/, log lines and format/.
# Boot v6 with --sole, or with --no-module to have this script load it.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

DEVICES=/sys/bus/event_source/devices

# For a profile with its options: pmu_name, general and fixed counters, width,
# global control, minimum period, and a pattern for the note in the log, if any.
expected() {
	case $LAZYPMU_PROFILE in
	skylake | skylake,tfa=on | skylake,scramble=on*) echo skylake 4 3 48 1 1 ;;
	skylake,version=[2-5]) echo skylake 4 3 48 1 1 ;;
	skylake,version=1) echo skylake 4 0 48 0 1 ;;
	skylake,counters=40) echo skylake 10 3 48 1 1 'using 10 of 40 general' ;;
	skylake,model=0xf1) echo architectural 4 3 48 1 1 'unlisted model 6/0xf1' ;;
	icelake) echo icelake 8 4 48 1 1 ;;
	sapphire) echo sapphire_rapids 8 4 48 1 1 ;;
	haswell) echo haswell 4 3 48 1 32 ;;
	nehalem) echo nehalem 4 3 48 1 32 'erratum AAK100' ;;
	v1) echo core 2 0 40 0 1 ;;
	v6) echo architectural 8 4 48 1 1 'unlisted model 6/0xf0' ;;
	v6,counters=32,fixed=16) echo architectural 16 8 48 1 1 '16 of 32 general.*8 of 16 fixed' ;;
	hybrid | hybrid,leaf23=off) echo alderlake_hybrid 6 3 48 1 1 ;;
	cannonlake) echo architectural 4 3 48 1 1 'unlisted model 6/0x66' ;;
	p4) echo netburst 18 0 40 0 1 ;;
	k8) echo k8 4 0 48 0 1 ;;
	fam15h | zen3 | hygon) echo "$LAZYPMU_PROFILE" 6 0 48 0 1 ;;
	zen4) echo zen4 6 0 48 1 1 ;;
	zen4,counters=9) echo zen4 9 0 48 1 1 ;;
	esac
}

version_6_loads_only_with_a_promise() {
	refused out insmod "$LAZYPMU_MODULE"
	dmesg >log
	expect 'lazypmu: shared mode is refused.*assume_idle=1' log
	insmod "$LAZYPMU_MODULE" assume_idle=1
}

caps_match_the_profile() {
	local want got

	want="$NAME $GENERAL $FIXED $WIDTH $GLOBAL $PERIOD"
	got=$(cd $DEVICES/lazypmu/caps &&
		cat pmu_name counters fixed_counters counter_width global_control min_period | xargs)
	[ "$got" = "$want" ] || fail "caps/ has '$got', not '$want'"
}

log_names_the_pmu() {
	local counters="$GENERAL general and $FIXED fixed counters"

	# caps/ has what both core types have; the log has the first CPU's.
	[[ $NAME != *_hybrid ]] || counters='8 general and 4 fixed counters'
	dmesg | grep 'lazypmu: ' >log
	expect "$NAME: $counters of $WIDTH bits" log
	if [ -n "$NOTE" ]; then
		expect "$NOTE" log
	else
		reject 'unlisted|using [0-9]+ of|erratum|firmware' log
	fi
}

per_cpu_data_fits_4_kib() {
	between 1 4096 "$(size -A "$LAZYPMU_MODULE" | awk '$1 == ".data..percpu" { print $2 }')" \
		"the size of the per-CPU data"
}

# A raw event that is written for the built-in driver means the same here.
terms_are_the_built_in_ones() {
	local builtin=$DEVICES/cpu term compared=0

	[ -d $builtin ] || builtin=$DEVICES/cpu_core
	for term in "$builtin"/format/*; do
		# The built-in driver lists these without asking whether the CPU has them.
		case ${term##*/} in
		any | in_tx | in_tx_cp) [ -e "$DEVICES/lazypmu/format/${term##*/}" ] || continue ;;
		esac
		diff "$term" "$DEVICES/lazypmu/format/${term##*/}" || fail "${term##*/} differs"
		compared=$((compared + 1))
	done
	between 3 20 $compared "the number of terms"
}

guest_only
read -r NAME GENERAL FIXED WIDTH GLOBAL PERIOD NOTE < <(expected) ||
	fail "add $LAZYPMU_PROFILE to expected()"
tests=(caps_match_the_profile log_names_the_pmu per_cpu_data_fits_4_kib)
[[ $LAZYPMU_PROFILE != v6* || $LAZYPMU_SOLE = 1 ]] ||
	tests=(version_6_loads_only_with_a_promise "${tests[@]}")
[ "$LAZYPMU_SOLE" = 1 ] || tests+=(terms_are_the_built_in_ones)
run_tests "${tests[@]}"
