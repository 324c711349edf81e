# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the variables are those of tools/vm/run
# With --nested, the emulated machine is only a host. It runs KVM, whose guest boots the same
# kernel and disks, takes over the serial ports, and runs the command.

NESTED_HOST_MIB=512

# Checks the options of a nested run, and gives them its defaults.
settle_nested() {
	: "${profile:=zen4}" "${cpus:=1}"
	[[ -z $here$own_kernel$debug ]] ||
		die "--nested goes with none of --here, --debug and --kernel PATH"
}

# Prints the job of the host, whose command starts the guest.
print_host_job() {
	local command load='' script

	script="set -e; $in_host"$'\nmodprobe kvm_amd; exec "$@"'
	command=(bash -c "$script" host qemu-system-x86_64 -nodefaults -no-user-config -display none
		-no-reboot -machine pc -bios qboot.rom -accel kvm -cpu host -smp "$cpus" -m "$memory"
		-kernel "/boot/vmlinuz-$1" -initrd "/boot/initrd.img-$1" -append "$(kernel_cmdline)"
		-drive "file=/dev/vdc,format=raw,if=virtio,snapshot=on"
		-drive "file=/dev/vdd,format=raw,if=virtio,snapshot=on"
		-chardev "file,id=log,path=/dev/ttyS0"
		-chardev "file,id=out,path=/dev/ttyS1,input-path=/dev/ttyS1"
		-chardev "file,id=err,path=/dev/ttyS2"
		-chardev "file,id=end,path=/dev/ttyS3"
		"${SERIAL_PORTS[@]}" ${share:+-virtfs "$SHARE_DEVICE"})
	print_job
	echo status_port=/dev/null
}

# Hands the options that concern the kernel to the guest, and makes the machine its host.
nest() {
	[[ " ${cpu_args[*]} " == *,+npt* ]] || die "--nested needs an AMD profile: QEMU has no VMX"
	print_host_job "$(<"$KERNEL/release")" 5>&1 >"$work/disk/host-job"
	sole=0 append=' lazypmu_job=host-job' memory=$((memory + NESTED_HOST_MIB))
}
