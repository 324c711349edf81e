#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Checks what tools/emu/qemu-args accepts, and how it refuses. Needs no guest.
top=$(dirname "$0")/../..
tests=0 status=0

result() {
	tests=$((tests + 1))
	[ "$1" = 0 ] || { printf 'not ' && status=1; }
	echo "ok $tests $2"
}

# accepts PROFILE NCPUS LINE
accepts() {
	"$top/tools/emu/qemu-args" "$1" "$2" | grep -qxF -- "$3"
	result $? "$1 with $2 CPUs gives $3"
}

# refuses PROFILE NCPUS MESSAGE
refuses() {
	! output=$("$top/tools/emu/qemu-args" "$1" "$2" 2>&1) &&
		echo "$output" | grep -qF -- "$3"
	result $? "$1 with $2 CPUs is refused: $3"
}

echo "TAP version 13"
for profile in $("$top/tools/emu/qemu-args" --list); do
	grep -q "^\`\`$profile\`\` " "$top/Documentation/emulator.rst"
	result $? "$profile is documented"
done
accepts skylake,width=0x20 2 emulated-pmu.width=32
accepts skylake,smt=on 4 4,sockets=1,cores=2,threads=2
accepts zen4,pmu=off 1 emulated-pmu.family=none
accepts skylake,dead=34 1 emulated-pmu.dead=34
accepts k8,rdpmc=fault 1 emulated-pmu.rdpmc=fault
refuses zen9 2 "no profile 'zen9'"
refuses skylake,tsa=on 2 "no option 'tsa'"
refuses zen3,tfa=on 2 "no option 'tfa'"
refuses skylake,tfa 2 "'tfa' takes 'on' or 'off'"
refuses k8,writes=zero 2 "'writes' takes 'ignored' or 'fault'"
refuses skylake,width=wide 2 "'width' takes a number"
refuses skylake,vendor=Short 2 "'vendor' takes 12 characters"
refuses skylake,dead=4 2 "no counter 4"
refuses skylake,smt=on 3 "even number of CPUs"
refuses skylake 0 "NCPUS is a number"
echo "1..$tests"
exit $status
