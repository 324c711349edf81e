#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A build that cannot work says why, and installation stays where it is told to.
# Run it under tools/vm/enter.
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

TOP=$HERE/../..

copy_checkout() {
	mkdir tree
	"$TOP/tools/vm/list-files" | tar -c -C "$TOP" -T - | tar -x -C tree
}

# build_with_edit SED-SCRIPT FILE...: build against a copy of the headers so edited.
build_with_edit() {
	local script=$1 real
	shift

	copy_checkout
	real=$(realpath "$KDIR")
	cp -a "$real" headers
	ln -sfn "$(realpath "$KDIR/scripts")" headers/scripts
	ln -sfn "$(realpath "$KDIR/tools")" headers/tools
	echo "include ${real%-amd64}-common/Makefile" >headers/Makefile
	(cd headers && sed -i "$script" "$@")
	refused out make -C tree KDIR="$PWD/headers"
	grep -m1 'error' out >first || fail "$(<out)"
}

old_kernel_is_named() {
	build_with_edit "/LINUX_VERSION_CODE/s/[0-9]\+/$((6 << 16 | 11 << 8 | 255))/" \
		include/generated/uapi/linux/version.h
	expect 'lazypmu needs Linux 6\.12 or later' first
}

without_option() {
	build_with_edit "/\b$1\b/d" include/generated/autoconf.h include/config/auto.conf
	expect "lazypmu needs $1" first
}

missing_event_tracing_is_named() {
	without_option CONFIG_EVENT_TRACING
}

missing_user_return_notifier_is_named() {
	without_option CONFIG_USER_RETURN_NOTIFIER
}

missing_headers_are_named() {
	copy_checkout
	refused out env -u KDIR make -C tree KVER=6.99-none
	expect 'No kernel headers in /lib/modules/6.99-none/build' out
	expect 'apt install linux-headers-6.99-none' out
}

staged_install_uninstall_and_clean() {
	local where=(PREFIX=/opt/x "DESTDIR=$PWD/a stage")

	copy_checkout
	find tree -type f | sort >before
	capture out make -C tree -j"$(nproc)" install "${where[@]}"
	(cd "a stage" && find . -type f) >installed
	expect '^\./opt/x/bin/lazypmu$' installed
	capture out "a stage/opt/x/bin/lazypmu-vm" --help
	expect '^\./opt/x/include/lazypmu\.h$' installed
	expect "^\./lib/modules/$(modinfo -F vermagic tree/lazypmu.ko | sed 's/ .*//; s/+/./')/updates/lazypmu\.ko\$" installed
	between 1 1 "$(grep -vc '^\./opt/x/' installed)" "the number of files outside PREFIX"

	capture out make -C tree compile_commands.json
	python3 -c 'import json, sys; print(*(c["file"] for c in json.load(sys.stdin)), sep="\n")' \
		<tree/compile_commands.json >compiled
	expect '/tree/pmu_core\.c$' compiled
	expect '/tree/sched/search\.c$' compiled

	capture out make -C tree uninstall "${where[@]}"
	find "a stage" ! -type d >left
	reject . left

	capture out make -C tree clean
	find tree -type f | sort | diff before -
}

run_tests old_kernel_is_named missing_event_tracing_is_named \
	missing_user_return_notifier_is_named missing_headers_are_named \
	staged_install_uninstall_and_clean
