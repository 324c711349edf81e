# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the variables are those of tools/vm/run
# Booting would take most of a short run of lazypmu-vm. So its guest boots once, is saved just
# before it mounts the caller's files, and resumes from there in each run.

# A snapshot is large, so unusual machines boot each time. So does one that has a debugger.
can_snapshot() {
	[[ -n $here && -z $own_kernel$append$gdb$icount${LAZYPMU_QEMU:-} && $profile != *,* ]]
}

# The guest pauses itself through pvpanic. It learns from vmgenid that it has been resumed, and
# then reseeds its random numbers.
add_snapshot_devices() {
	guest_devices+=(-device pvpanic -action panic=pause -device "vmgenid,guid=auto"
		-global migration.store-global-state=off)
	guest_cmdline+=' lazypmu_pause=1'
}

save_when_paused() {
	until grep -qs 'status: paused' "$work/monitor"; do
		echo info status || return
		sleep 0.2
	done
	printf '%s\n' 'migrate file:/run/vm/state' 'info migrate' quit
}

build_snapshot() {
	local command=(true) timeout=600

	qemu_arguments
	if ! boot save_when_paused || ! grep -q 'status: completed' "$work/monitor"; then
		tail -n 15 "$work"/{console,monitor}
		return 1
	fi
	mv "$work"/{state,console} "$1"
}

# Sets SNAPSHOT, and has the emulator start from it. The guest has measured the rate of the host's
# TSC, so a cache that moves to another model of CPU gets a new one.
want_snapshot() {
	local name

	name=snapshot-$({
		declare -f qemu_arguments
		kernel_cmdline
		grep -m1 '^model name' /proc/cpuinfo
		echo "${ROOT##*/} ${QEMU#"$CACHE"} ${HERE_KERNEL##*/} $memory"
		echo "${cpu_args[*]} ${guest_devices[*]} ${SERIAL_PORTS[*]} $SHARE_DEVICE"
	} | digest)
	cached "$name" "a booted guest" build_snapshot
	SNAPSHOT=$CACHE/$name
	guest_mounts+=(--ro-bind "$SNAPSHOT" /run/snapshot)
	guest_devices+=(-incoming file:/run/snapshot/state)
}
