#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Provokes each finding of lazypmu doctor, and tries its cure where the guest can.
# The guest's profile decides which tests run.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
guest_only

SYSFS=/sys/bus/event_source/devices/lazypmu

# finds LEVEL CHECK PATTERN [PREFIX...]: the doctor, run behind PREFIX, reports just that.
finds() {
	local status=0

	[ "$1" != problem ] || status=1
	exits $status "${@:4}" lazypmu doctor --json
	jq -r --arg level "$1" --arg check "$2" \
		'.findings[] | select(.level == $level and .check == $check) |
		.finding + " CURE " + .cure' out >found
	[ -s found ] || fail "$(cat out)"$'\n'"no $1 in $2"
	expect "$3" found
}

cure() {
	capture cured sh -c "$(sed 's/.* CURE //' found)"
}

is_healthy() {
	finds ok counting counted
	json .healthy true
}

# with_file PATH CONTENT COMMAND...: to COMMAND alone, PATH holds CONTENT, a format of printf.
with_file() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m bash -ec 'printf "$2" >fake
		if [ ! -e "$1" ]; then
			top=$1
			until [ -d "$top" ]; do top=${top%/*}; done
			mount -t tmpfs none "$top"; mkdir -p "${1%/*}"; : >"$1"
		fi
		mount --bind fake "$1"; exec "${@:3}"' bash "$@"
}

unload() {
	rmmod lazypmu
	trap 'insmod "$LAZYPMU_MODULE"' EXIT
}

healthy() {
	exits 0 lazypmu doctor
	expect '^ok +pmu .* general and .* fixed counters' out
	expect '^lazypmu can count here' out
	reject '^(problem|note)' out
}

old_kernel() {
	finds problem kernel 'Linux 2\.6.* too old: lazypmu needs 6\.12' setarch --uname-2.6
}

watchdog() {
	trap 'sysctl -q kernel.nmi_watchdog=0' EXIT
	sysctl -q kernel.nmi_watchdog=1
	finds problem watchdog 'watchdog holds the counters'
	json '[.findings[] | select(.level == "problem")] | length' 1
	cure
	is_healthy
}

# logged COUNT TEXT: so many lines of the kernel's log hold TEXT.
logged() {
	[ "$(dmesg | grep -c "lazypmu: .*$2")" = "$1" ]
}

# Switches the watchdog on while lazypmu has the counters.
make_watchdog_fail() {
	capture log perf stat -e lazypmu/hw-branches/ -- sysctl kernel.nmi_watchdog=1
}

watchdog_did_not_start() {
	local warning='watchdog did not start.*nmi_watchdog=0 kernel.nmi_watchdog=1'

	trap 'sysctl -q kernel.nmi_watchdog=0' EXIT
	dmesg -C
	make_watchdog_fail
	await logged 1 "$warning"
	finds note watchdog 'did not start'
	cure
	finds problem watchdog 'watchdog holds the counters'
	logged 1 "$warning" || fail "one failure was logged twice"

	sysctl -q kernel.nmi_watchdog=0
	make_watchdog_fail
	await logged 2 "$warning"
}

watchdog_with_no_threshold_has_not_failed() {
	trap 'sysctl -q kernel.nmi_watchdog=0 kernel.watchdog_thresh=10' EXIT
	sysctl -q kernel.watchdog_thresh=0 kernel.nmi_watchdog=1
	finds ok watchdog 'holds no counter'
}

# Writes to 'notice' what a new module logs at load. An old one may be at its rate limit.
busy_notice() {
	rmmod lazypmu
	dmesg -C
	insmod "$LAZYPMU_MODULE"
	dmesg | grep 'built-in driver is using the counters' >notice
}

log_blames_a_running_watchdog() {
	trap 'sysctl -q kernel.nmi_watchdog=0' EXIT
	sysctl -q kernel.nmi_watchdog=1
	busy_notice
	expect 'for the NMI watchdog.*nmi_watchdog=0' notice
}

log_spares_a_watchdog_that_is_off() {
	hold -a -e cpu/event=0xc4/D
	busy_notice
	reject watchdog notice
}

failed_watchdog_is_not_blamed() {
	make_watchdog_fail
	hold -a -e cpu/event=0xc4/
	trap 'release_all; sysctl -q kernel.nmi_watchdog=0' EXIT
	finds problem owner "built-in driver holds.* $holder \\(perf"
	json '.findings[] | select(.check == "watchdog") | .level' note
}

built_in_driver_holds() {
	hold -e task-clock
	hold -a -e cpu/event=0xc4/
	finds problem owner "built-in driver holds the counters; users: $holder \\(perf\\) CURE"
	finds problem owner 'counters; root can see who' as_nobody
}

lazypmu_names_its_users() {
	hold -e task-clock
	hold -e lazypmu/hw-branches/
	finds note owner "lazypmu holds .*; users: $holder \\(perf\\) CURE"
}

lazypmu_holds_every_counter() {
	local event=lazypmu/hw-branches/D

	hold -a -e $event -e $event -e $event -e $event
	finds problem counting 'got no counter'
	json '.findings[] | select(.check == "owner") | .finding | test("lazypmu holds.*perf")' true
}

paranoid() {
	# shellcheck disable=SC2064 # the setting as it is now
	trap "sysctl -q kernel.perf_event_paranoid=$(sysctl -n kernel.perf_event_paranoid)" EXIT
	sysctl -q kernel.perf_event_paranoid=3
	is_healthy
	finds problem paranoid 'is 3: only root' as_nobody
	cure
	finds note paranoid 'only your own tasks, in user mode' as_nobody
}

sandbox() {
	finds problem counting 'container or security policy' \
		strace -o /dev/null -e inject=perf_event_open:error=EPERM
	finds problem counting 'cannot open an event: Input/output' \
		strace -o /dev/null -e inject=perf_event_open:error=EIO
}

rdpmc_off() {
	trap 'echo 1 >$SYSFS/rdpmc' EXIT
	echo 0 >$SYSFS/rdpmc
	finds note rdpmc 'RDPMC is off'
}

not_loaded() {
	unload
	finds problem module 'not installed'
	finds problem module 'installed, but not loaded CURE modprobe lazypmu' \
		with_file "/lib/modules/$(uname -r)/modules.dep" 'updates/lazypmu.ko.xz:\n'
	finds problem module modules_disabled with_file /proc/sys/kernel/modules_disabled '1\n'
	complains 3 'not loaded' lazypmu status
}

secure_boot() {
	local variable=/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c

	finds ok secure-boot 'signature was accepted' with_file $variable '\6\0\0\0\1'
	unload
	finds problem secure-boot 'Secure Boot is on.*mokutil' with_file $variable '\6\0\0\0\1'
	finds problem secure-boot 'locked down' \
		with_file /sys/kernel/security/lockdown 'none [integrity] confidentiality\n'
	finds problem secure-boot sig_enforce with_file /sys/module/module/parameters/sig_enforce 'Y\n'
	exits 1 with_file $variable '\6\0\0\0\0' lazypmu doctor
	expect '^ok +secure-boot' out
}

no_pmu() {
	finds problem pmu 'virtual machine has no usable PMU.*pmu=on'
	complains 3 '--cpu MODEL' lazypmu plan cycles
	complains 3 'no driver' lazypmu bench
	refused log insmod "$LAZYPMU_MODULE"
	exits 1 lazypmu doctor
	expect '^note +log .*lazypmu: no usable PMU' out
}

unusable_counter() {
	finds note counters 'cannot use .*CTR[0-9]'
	exits 1 lazypmu plan branches,branches,branches,branches
}

force_abort() {
	echo 0 >$SYSFS/allow_tsx_force_abort
	finds note counters 'CTR3 is unused'
	exits 1 lazypmu plan branches,branches,branches,branches
	exits 0 lazypmu doctor
	cure
	exits 0 lazypmu plan branches,branches,branches,branches
}

no_reservation() {
	[ ! -e $SYSFS ] || rmmod lazypmu
	finds problem sharing 'assume_idle=1'
	insmod "$LAZYPMU_MODULE" assume_idle=1
	is_healthy
}

shared_by_siblings() {
	finds problem smt 'threads share every counter'
}

case $LAZYPMU_PROFILE in
*pmu=off*) run_tests no_pmu ;;
skylake*firmware=* | skylake*dead=*) run_tests unusable_counter ;;
skylake*tfa=on*) run_tests force_abort ;;
v6*) run_tests no_reservation ;;
p4*smt=on*) run_tests shared_by_siblings ;;
*)
	run_tests healthy old_kernel watchdog watchdog_did_not_start \
		watchdog_with_no_threshold_has_not_failed log_blames_a_running_watchdog \
		log_spares_a_watchdog_that_is_off failed_watchdog_is_not_blamed \
		built_in_driver_holds lazypmu_names_its_users lazypmu_holds_every_counter \
		paranoid sandbox rdpmc_off not_loaded secure_boot
	;;
esac
