#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lazypmu-vm as a stranger meets it, and Documentation/ci.rst as printed. Runs on the host.
# shellcheck disable=SC2016 # most quoted commands are for the guest's shell
# shellcheck source=tools/vm/lib.sh
. "$(dirname "$0")/../../tools/vm/lib.sh"
KSELFTEST_DIR=$("$VM/linux-source")/tools/testing/selftests
# shellcheck source=selftests/cli/lib.sh
. "$TOP/selftests/cli/lib.sh"

PAGE=$TOP/Documentation/ci.rst
export LAZYPMU_CACHE=$CACHE

vm() {
	"$VM/run" --here "$@"
}

# page_commands FROM TO: the commands that the page shows between these headings.
page_commands() {
	sed -n "/^$1\$/,/^$2\$/s/^    \\$ //p" "$PAGE"
}

# All but the last command must succeed, and that one must fail as the page says.
page_catches_the_regression() {
	mkdir project
	cd project
	page_commands 'Catch a regression' 'What the command sees' >commands
	capture log bash -e <(head -n -1 commands) </dev/null
	exits 1 bash <(tail -n 1 commands) </dev/null
	expect 'instructions +\+(1\.9|2\.0)[0-9]% from [0-9]+, above the limit of 1%$' out
}

page_works_from_the_package() {
	capture log make -s -C "$TOP" deb DEB_DIR="$PWD"
	dpkg-deb -x lazypmu-vm_*.deb root
	PATH=$PWD/root/usr/bin:$PATH
	page_catches_the_regression
	exits 0 lazypmu-vm -- perf stat -x, -e instructions:u ./bench </dev/null
	between 4000000 8000000 "$(stat_count instructions:u err)" instructions
}

commit_all() {
	git "$@" add -A
	git "$@" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm files
}

page_and_workflow_work_from_a_clone() {
	git init -q --bare -b main origin.git
	commit_all --git-dir="$PWD/origin.git" --work-tree="$TOP"
	export HOME=$PWD LAZYPMU_URL=file://$PWD/origin.git PATH=$PWD/.local/bin:$PATH
	capture log bash -e <(page_commands Install 'Catch a regression')
	rm -rf lazypmu
	page_catches_the_regression

	git init -q
	printf '%s\n' bench '*.json' out err >.gitignore
	echo 'bench: CFLAGS = -O2 -DTURNS=1000000' >Makefile
	commit_all
	BASE=$(git rev-parse HEAD)
	sed -i 's/TURNS/TURNS * 102 \/ 100/' bench.c
	commit_all
	sed -n '/name: Count/,$s/^          //p' "$TOP/Documentation/examples/counters.yml" >../step
	BASE=$BASE GITHUB_SHA=$(git rev-parse HEAD) exits 1 bash -e ../step </dev/null
	expect 'above the limit of 1%$' out
}

files_and_environment_are_the_callers() {
	local awkward=$'it\'s $HOME\n"*" \\' outside=$PWD

	mkdir lib 'a, folder'
	echo 'int answer(void) { return 42; }' | cc -shared -o lib/libanswer.so -xc -
	echo 'int answer(void); int main(void) { return answer(); }' |
		cc -o program -xc - -Llib -lanswer -Wl,-rpath,'$ORIGIN/lib'
	echo old >kept
	cd 'a, folder'
	cat >script <<-'EOF'
		#!/bin/sh
		printf '%s|' "$AWKWARD" "$1" "$PWD" "${LAZYPMU_MODULE-unset}" "$CC" >made
		echo new >../kept
		for folder in /etc /var/tmp; do
			! touch "$folder/lazypmu-test" || exit 1
		done
		../program
	EOF
	chmod +x script
	AWKWARD=$awkward CC=false exits 42 vm -- ./script "$awkward" </dev/null
	printf '%s|' "$awkward" "$awkward" "$PWD" unset false | cmp - made
	expect 'Read-only file system' err
	expect '^old$' "$outside/kept"
}

streams_pass_through() {
	head -c 400000 /dev/urandom >data
	# The reader starts late, so that every buffer on the way fills up.
	vm -- sh -c 'cat; echo error >&2' <data 2>err | { sleep 15; cat; } >out
	cmp data out
	[ "$(grep -v '^run: ' err)" = error ]
	mkfifo never
	exits 139 vm -- sh -c 'sleep 999 & kill -SEGV $$' <>never
	{ vm -- yes </dev/null || echo $? >status; } | head -n1 >out
	expect '^141$' status
}

a_count_repeats_over_two_boots() {
	local boot

	seq 5000 >numbers
	for boot in 1 2; do
		# The loop's variable must stay out of the environment, and _ would not.
		vm -- sh -c 'unset n; for n in $(seq 10); do lazypmu count sha1sum numbers; done' \
			</dev/null >boot$boot
	done
	grep -h ' instructions$' boot1 boot2 | uniq -c >counts
	expect '^ +20 +[0-9]{6,}  instructions$' counts
}

# Runs resume from one snapshot, but must share neither its time nor its random numbers.
each_run_starts_afresh() {
	local run before seconds random

	for run in 1 2; do
		before=$(date +%s)
		exits 0 vm --no-module -- sh -c 'echo $(date +%s) $(od -An -tx8 -N8 /dev/urandom)
			dmesg
			perf stat -x, -e instructions:u true' </dev/null
		expect 'crng reseeded due to virtual machine fork' out
		read -r seconds random <out
		between "$before" $(($(date +%s) + 2)) "$seconds" "the guest's clock"
		echo "$random" >"random$run"
		between 10000 10000000 "$(stat_count instructions:u err)" instructions
	done
	exits 1 cmp random1 random2
}

code_for_the_named_cpu_runs() {
	echo 'int a[999]; int main(int n) { for (int i = 0; i < 999; i++) a[i] = i << n; }' |
		cc -w -O3 -march=skylake -o program -xc -
	exits 0 vm -- lazypmu count ./program </dev/null
	exits 3 vm --cpu nehalem --no-module -- lazypmu count ./program </dev/null
	expect 'program was killed: Illegal instruction' err
	expect 'an instruction that the emulated nehalem lacks' err
}

another_kernel_boots() {
	local kernel=$CACHE/kernel-7.3-trixie check

	capture log "$VM/run" --prepare --no-checkout --kernel 7.3
	mkdir boot lib
	cp -L "$kernel/vmlinuz" boot/mine
	exits 125 vm --kernel boot/mine -- true </dev/null
	expect 'the kernel needs CONFIG_VIRTIO_PCI, CONFIG_NET_9P_VIRTIO' err
	exits 125 vm --kernel /etc/passwd -- true </dev/null
	expect "'/etc/passwd' is not a Linux image" err

	cp -a "$kernel/usr/lib/modules" lib
	check='uname -r; ! grep lazypmu /proc/modules && perf stat -x, -e instructions:u true 2>&1'
	exits 0 vm --kernel boot/mine -- sh -c "$check" </dev/null
	expect '^7\.3' out
	between 10000 10000000 "$(stat_count instructions:u out)" instructions
	exits 0 "$VM/run" --no-checkout --kernel boot/mine -- sh -c "$check" </dev/null
	expect '^7\.3' out
}

bad_options_are_named() {
	exits 125 vm --share . -- true
	expect 'for the guest with the Debian root' err
	exits 125 env -C /proc "$VM/run" --here -- true
	expect 'the guest has its own /proc' err
}

# Root lends its cache to a user with no rights. Anybody else has run all these tests as one.
root_is_not_needed() {
	local entry as=()

	capture log make -C "$TOP" install-vm PREFIX="$PWD"
	mkdir project
	if [ "$EUID" = 0 ]; then
		for entry in "$CACHE"/{root,kernel,qemu,here}-*/; do
			mkdir -p "cache/$(basename "$entry")"
		done
		chown -R 65534 .
		as=(unshare --mount bash -ec 'for entry in "$LAZYPMU_CACHE"/*; do
			mount --bind "$0/${entry##*/}" "$entry"; done
			exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"' "$CACHE")
		LAZYPMU_CACHE=$PWD/cache
	fi
	cd project
	exits 0 "${as[@]}" ../bin/lazypmu-vm -- lazypmu count --save base true </dev/null
	[ "$(stat -c %u base)" = "$(stat -c %u .)" ]
	expect '"pmu": "emulated skylake"' base
}

need cc gcc
need /usr/include/stdio.h libc6-dev
need git git
vm --prepare || exit
run_tests page_works_from_the_package page_and_workflow_work_from_a_clone \
	files_and_environment_are_the_callers streams_pass_through a_count_repeats_over_two_boots \
	each_run_starts_afresh code_for_the_named_cpu_runs another_kernel_boots \
	bad_options_are_named root_is_not_needed
