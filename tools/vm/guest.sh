# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a boot needs beyond Debian's files: the emulator, the root's disk image,
# and a build of the checkout.

# The files of disk images and of /share must seem to be root's.
AS_ROOT=()
[ "$EUID" = 0 ] || AS_ROOT=(--unshare-user --uid 0 --gid 0)

# Whoever has the source in the cache may change the emulator, and keeps its objects too.
build_qemu() {
	local dir=$1 source=$CACHE/qemu-source-$SUITE work=$CACHE/qemu-work

	if [ ! -d "$source" ]; then
		source=$dir/source work=$dir/work
		(build_qemu_source "$source")
	fi
	in_root -- "$TOP/tools/emu/build" "$source/qemu" "$work" "$dir/qemu"
	rm -rf "$dir"/{source,work}
}

# Sets QEMU.
want_qemu() {
	local name

	QEMU=${LAZYPMU_QEMU:-}
	[ -n "$QEMU" ] && return
	name=qemu-$(cd "$TOP/tools/emu" && find . -type f ! -name qemu-args -print0 |
		LC_ALL=C sort -z | xargs -0 sha256sum | digest)
	cached "$name" "the emulator (6 minutes the first time)" build_qemu
	QEMU=$CACHE/$name/qemu
}

build_guest() {
	in_root "${AS_ROOT[@]}" -- "$VM/build-guest" "$ROOT" "$KERNEL" "$1"
}

# Sets GUEST, for the kernel in KERNEL.
want_guest() {
	local name

	name=guest-$(<"$KERNEL/release")-$({
		echo "${ROOT##*/} ${KERNEL##*/}"
		cat "$VM"/{build-guest,build-initrd,guest/initramfs-init}
	} | digest)
	cached "$name" "the guest's disk" build_guest
	# shellcheck disable=SC2034 # the result
	GUEST=$CACHE/$name
}

# build_checkout STAGE [MAKE-ARGUMENT...]
build_checkout() {
	local stage=$1
	shift

	mkdir -p "$stage"
	touch "$stage.files"
	in_root -- "$VM/list-files" >"$stage.new"
	(cd "$stage" && { grep -vxFf "$stage.new" "$stage.files" || true; } | xargs -rd '\n' rm -f)
	mv "$stage.new" "$stage.files"
	# By content, and without times: make must see each change as new.
	in_root -- rsync -lpc --force --files-from="$stage.files" "$TOP/" "$stage/"
	# Every build sees the same path, so checkouts and kernels share objects.
	in_root --bind "$stage" /lazypmu --chdir /lazypmu --unsetenv MAKEFLAGS \
		--setenv PATH /usr/lib/ccache:/usr/sbin:/usr/bin \
		--setenv CCACHE_DIR "$CACHE/ccache" --setenv CCACHE_MAXSIZE 1G -- \
		make -s -j"$(nproc)" KDIR="$KERNEL/build" KSRC="$KSRC" "$@" module tools selftests
}

# make_run_disk IMAGE DIR WITH_CHECKOUT [MAKE-ARGUMENT...]: a disk of DIR's files,
# and perhaps of the checkout, built for KERNEL.
make_run_disk() {
	local image=$1 dir=$2 stage

	(
		if [ -n "$3" ]; then
			stage=$CACHE/build-$(<"$KERNEL/release")-$(echo "$TOP $KERNEL" | digest)
			lock "$stage.lock" "this checkout's build"
			step "$stage.log" "this checkout's build" build_checkout "$stage" "${@:4}"
			grep -E '(warning|WARNING):' "$stage.log" >&2 || true
			cp -al "$stage" "$dir/checkout"
		fi
		in_root "${AS_ROOT[@]}" -- mke2fs -q -t ext4 -N 16384 \
			-O ^has_journal,^metadata_csum,uninit_bg -d "$dir" "$image" 2G \
			>/dev/null || die "cannot make the guest's disk"
	)
}
