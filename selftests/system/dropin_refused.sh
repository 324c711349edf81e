#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where the drop-in mode cannot work, the module says why and changes nothing. Boot with
# --no-module; REASON is a pattern for the log, and KVM_ARGS has kvm_amd loaded first.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

dropin_is_refused() {
	[ -z "${KVM_ARGS:-}" ] || modprobe kvm_amd "$KVM_ARGS"
	refused out insmod "$LAZYPMU_MODULE" mode=dropin
	dmesg >log
	expect "lazypmu: mode=dropin is refused: .*${REASON:?}" log
	[ ! -e /sys/module/lazypmu ] || fail "the module is loaded"
	# On a Pentium 4 the built-in driver's first count is wrong, with no module too.
	[[ $LAZYPMU_SOLE = 0 && $LAZYPMU_PROFILE != p4 ]] || return 0
	capture out perf stat -x, -e branches:u workload 1000000
	between 1000000 1500000 "$(stat_count branches:u out)" branches
}

guest_only
run_tests dropin_is_refused
