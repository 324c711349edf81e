# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # tools/vm/run reads the variables
# What lazypmu-vm, or tools/vm/run --here, needs. Its guest has the caller's file
# system as its root, so all that it brings along is in one folder of its own.

HERE_DIR=/dev/vm
LIBRARIES=usr/lib/x86_64-linux-gnu
HERE_DRIVERS=(9pnet_virtio 9p virtio_console overlay)
# This guest has no keys, and no kernel text worth guarding. Leaving those out shortens its boot.
HERE_CMDLINE='lazypmu_here=1 rodata=off rcupdate.rcu_expedited=1 initcall_blacklist='
HERE_CMDLINE+=jent_mod_init,crypto_kdf108_init,load_system_certificate_list,init_encrypted,init_ima

# Sets ROOT. The caller's environment is meant for the command, and must not steer our builds.
want_here_root() {
	ROOT_OPTIONS=(--clearenv)
	root_of "a small Debian root (about 2 minutes)" "$VM/packages.here"
}

# Prints the environment with which this script was started, with our programs first on the path.
here_environment() {
	grep -zv '^PATH=' "/proc/$$/environ" || true
	printf 'PATH=%s\0' "$HERE_DIR/bin:$PATH"
}

# carry PROGRAM DIR: copy PROGRAM to DIR/bin, and have it use the libraries of our root, as
# the caller's may be older. Its children are not affected, as they would be by a variable.
carry() {
	mkdir -p "$2/bin"
	in_root -- patchelf --set-interpreter "$HERE_DIR/lib/ld-linux-x86-64.so.2" \
		--force-rpath --set-rpath "$HERE_DIR/lib" --output "$2/bin/${1##*/}" "$1"
	chmod +x "$2/bin/${1##*/}"
}

# A word of a bzImage's header.
header_word() {
	od -An "-tu$2" -j $(($1)) "-N$2" "$KERNEL/vmlinuz"
}

build_here_kernel() {
	local dir=$1 start

	# The emulated CPU would take seconds to unpack the kernel. The last word is its size.
	start=$((($(header_word 0x1f1 1) + 1) * 512 + $(header_word 0x248 4)))
	dd if="$KERNEL/vmlinuz" iflag=skip_bytes,count_bytes bs=1M skip=$start \
		count=$(($(header_word 0x24c 4) - 4)) | in_root -- zstd -dc >"$dir/vmlinux"
	in_root -- "$VM/build-initrd" "$dir/initrd" "$KERNEL/usr" "$(<"$KERNEL/release")" \
		"${HERE_DRIVERS[@]}"
	cp "$ROOT/usr/bin/busybox" "$dir"
	carry "$KERNEL/usr/bin/perf" "$dir"
}

# Sets HERE_KERNEL, which holds KERNEL ready to boot, and its perf.
want_here_kernel() {
	local name

	name=here-$(<"$KERNEL/release")-$({
		declare -f build_here_kernel carry
		echo "${HERE_DRIVERS[@]}"
		cat "$VM"/{build-initrd,guest/initramfs-init}
	} | digest)
	cached "$name" "the guest's kernel" build_here_kernel
	HERE_KERNEL=$CACHE/$name
}

build_here_programs() {
	local dir=$1

	mkdir "$dir/source"
	"$VM/list-sources" | tar -c -C "$TOP" -T - | tar -x -C "$dir/source"
	in_root --bind "$dir/source" /lazypmu --chdir /lazypmu -- \
		make -j"$(nproc)" KDIR="$KERNEL/build" module tools
	in_root -- objcopy --strip-debug "$dir/source/lazypmu.ko" "$dir/lazypmu.ko"
	carry "$dir/source/tools/lazypmu/lazypmu" "$dir"
	rm -rf "$dir/source"
}

# Sets HERE_BUILD, which holds the module for KERNEL, and the command.
want_here_build() {
	local name

	name=here-build-$(<"$KERNEL/release")-$(cd "$TOP" && {
		declare -f build_here_programs carry
		"$VM/list-sources" | grep -v ^tools/vm/ | xargs sha256sum
	} | digest)
	cached "$name" "the module and the command (about a minute)" build_here_programs
	HERE_BUILD=$CACHE/$name
}
