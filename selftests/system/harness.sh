#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tools that judge every other test must notice trouble. Runs on the host.
TOP=$(cd "$(dirname "$0")/../.." && pwd)
KSELFTEST_DIR=$("$TOP/tools/vm/linux-source")/tools/testing/selftests
# shellcheck source=selftests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# run_exits STATUS ARGUMENT...: tools/vm/run ends so, leaving files 'out' and 'err'.
run_exits() {
	local status=0

	"$TOP/tools/vm/run" --no-checkout "${@:2}" >out 2>err </dev/null || status=$?
	[ $status = "$1" ] || fail "$(cat out err)"$'\n'"exit status $status, not $1"
}

run_passes_on_arguments_output_and_status() {
	local awkward=$'it\'s $HOME\n"*" \\'

	mkdir 'a, share'
	# shellcheck disable=SC2016 # for the guest's shell
	run_exits 3 --share 'a, share' --cpus 3 -- sh -c \
		'printf %s "$1" | tee file; seq 20000 >&2; nproc >cpus; sleep 999 & exit 3' - "$awkward"
	printf %s "$awkward" | cmp - out
	cmp out 'a, share/file'
	seq 20000 | cmp - <(grep -v '^run: ' err)
	expect '^3$' 'a, share/cpus'
}

run_fails_on_a_kernel_warning() {
	run_exits 125 -- sh -c 'echo "<4>WARNING: CPU: 0 PID: 1 at a test" >/dev/kmsg; dmesg -C'
	expect 'WARNING: CPU: 0 PID: 1 at a test' err
}

run_accepts_advice_from_the_kernel() {
	run_exits 0 --append 'mitigations=auto pti=on' --log console -- sh -c \
		'echo "<4>a_driver: DEBUG: all is well" >/dev/kmsg'
	expect 'RETBleed: WARNING:' console
	expect 'DEBUG: all is well' console
}

# The lines are judged without a boot, so that every kind can be tried.
each_kind_of_trouble_is_known() {
	local line

	# shellcheck source=tools/vm/trouble.sh
	. "$TOP/tools/vm/trouble.sh"
	for line in 'WARNING: CPU: 1 PID: 9 at a.c:1 f+0x1/0x2' 'WARNING: a.c:1 at f+0x1/0x2, CPU#1' \
		'WARNING: possible circular locking dependency detected' \
		'WARNING: stack going in the wrong direction? at f+0x1/0x2 [lazypmu]' \
		'BUG: KASAN: slab-use-after-free in f' 'watchdog: BUG: soft lockup - CPU#0' \
		'kernel BUG at a.c:1!' 'Oops: 0000 [#1]' 'UBSAN: shift-out-of-bounds in a.c:1:2'; do
		printf '%s\n' "$line" "[    1.500000] $line" "[    1.500000][    T9] $line" >console
		between 3 3 "$(trouble_in console | wc -l)" "the number of matches for '$line'"
	done
	printf '[    0.100000] %s\n' 'Spectre V2 : WARNING: Unprivileged eBPF is enabled' \
		'Speculative Return Stack Overflow: WARNING: See the manual' \
		'process: WARNING: polling idle and HT enabled' \
		'WARNING: stack going in the wrong direction? at asm_exc_page_fault+0xd/0x30' >console
	between 0 0 "$(trouble_in console | wc -l)" "the number of matches for harmless lines"
}

run_fails_if_the_guest_goes_away() {
	run_exits 125 -- busybox reboot -nf
	expect 'stopped before the command ended' err
}

run_times_out() {
	run_exits 124 --timeout 1 -- sleep 999
	expect 'timed out' err
}

run_names_bad_input() {
	local bad

	for bad in '--cpu nonesuch' '--kernel 6.1' '--cpus 0x' '--timeout -1' '--share /nonesuch' \
		--nonesuch; do
		# shellcheck disable=SC2086 # an option and its value
		run_exits 125 $bad -- true
		expect "${bad#* }" err
	done
}

cache_recovers_from_an_interrupted_build() {
	# shellcheck disable=SC2016 # for the inner shell
	local build='set -eu; . "$0/tools/vm/lib.sh"; fill() { eval "$2"; }; cached entry it fill "$1"'

	export LAZYPMU_CACHE=$PWD/cache
	# shellcheck disable=SC2016
	{
		refused out bash -c "$build" "$TOP" 'touch "$1/half"; kill -KILL $BASHPID'
		refused out bash -c "$build" "$TOP" 'touch "$1/half"; false; true'
		capture out bash -c "$build" "$TOP" 'touch "$1/whole"'
	}
	capture out bash -c "$build" "$TOP" false
	[ "$(ls cache/entry)" = whole ]
}

# sums_to SUMMARY STATUS OUTPUT: what ktap.py makes of a program that ends so.
sums_to() {
	printf '# program: x\n%b\n%s\n' "$3" "${2:+# program ended: status $2}" |
		{ "$TOP/tools/ci/ktap.py" || true; } >out
	[ "$(tail -n1 out)" = "$1" ] || fail "$(<out)"$'\n'"expected: $1"
}

results_are_summed_strictly() {
	sums_to '1 passed, 0 failed, 1 skipped' 0 '1..2\nok 1 a\nok 2 b # SKIP why'
	sums_to '0 passed, 0 failed, 1 skipped' 4 '1..0 # SKIP why'
	sums_to '1 passed, 1 failed, 0 skipped' 1 '1..2\nok 1 a\nnot ok 2 b'
	sums_to '0 passed, 1 failed, 0 skipped' 0 '1..1\nnot ok 1 a # SKIP'
	sums_to '1 passed, 1 failed, 0 skipped' 0 '1..2\nok 1 a'
	sums_to '1 passed, 1 failed, 0 skipped' 0 'ok 1 a'
	sums_to '0 passed, 1 failed, 0 skipped' 0 '1..0'
	sums_to '1 passed, 1 failed, 0 skipped' 139 '1..1\nok 1 a'
	sums_to '1 passed, 1 failed, 0 skipped' '' '1..1\nok 1 a'
}

# job NAME OUTPUT: a line of a plan, for a job that prints OUTPUT.
job() {
	echo "$1: host -- printf '$2'"
}

a_test_that_no_job_runs_fails() {
	mkdir -p tools/ci
	cp "$TOP"/tools/ci/{run-plan,ktap.py} tools/ci
	{
		job some '1..2\nok 1 a\nok 2 b # SKIP why\n'
		job none '1..0 # SKIP why\n'
	} >plan
	refused out tools/ci/run-plan plan
	expect '^FAILED some: b is skipped in every job' out
	expect '^FAILED none: the whole program is skipped in every job' out
	[ "$(tail -n1 out)" = '1 passed, 2 failed, 2 skipped' ] || fail "$(<out)"
	capture out tools/ci/run-plan plan some
}

# A script stands in for the guest: it skips test 'b' unless it is booted with --sole.
a_skip_is_excused_only_by_a_job_that_has_the_test() {
	local words

	mkdir -p tools/{ci,vm}
	cp "$TOP"/tools/ci/{run-plan,ktap.py} tools/ci
	cat >tools/vm/run <<-'EOF'
		#!/bin/sh
		case $* in *--sole*) ;; *) skip='# SKIP why' ;; esac
		printf '%s\n' "# program: s/p on pmu$$" 1..2 'ok 1 a' "ok 2 b $skip" \
			'# program ended: status 0'
	EOF
	chmod +x tools/vm/run
	printf '%s\n' 'one: -- s/p' 'two: --sole -- s/p' >plan
	capture out tools/ci/run-plan plan

	printf '%s\n' 'one: -- s/p' 'two: -- s/p' >plan
	echo 'job: -- s/*' >other
	capture out tools/ci/run-plan --beside other plan
	for words in s/q s/p:-T,b '-s/p s/*'; do
		echo "job: -- $words" >other
		refused out tools/ci/run-plan --beside other plan
		expect '^FAILED s/p: b is skipped in every job' out
	done
}

# ci_ends_with STATUS LAST-LINE LINT-RECIPE TEST-RECIPE
ci_ends_with() {
	local status=0

	printf 'lint:\n\t@%s\ntest:\n\t@%s\n' "$3" "$4" >Makefile
	MAKEFLAGS='' .ci/run >out 2>&1 || status=$?
	[[ $status = "$1" && $(tail -n1 out) = "$2" ]] || fail "$(<out)"$'\n'"exit status $status"
}

ci_always_ends_with_the_sum() {
	local good='2 passed, 0 failed, 1 skipped' bad='1 passed, 1 failed, 1 skipped'

	cp -r "$TOP/.ci" .
	ci_ends_with 0 "$good" true "echo $good"
	ci_ends_with 1 "$good" false "echo $good"
	ci_ends_with 1 "$bad" true "echo $bad; false"
	ci_ends_with 1 '0 passed, 1 failed, 0 skipped' true false
}

bench_marks_the_rows_that_got_worse() {
	printf '%s\n' '# a comment' profile,row,lazypmu_writes,lazypmu_reads,lazypmu_instructions >old
	cp old new
	printf 'p,%s,2,4,1000\n' same edge slower writes swapped >>old
	printf 'p,%s\n' same,2,4,990 edge,2,4,1020 slower,2,4,1021 writes,3,4,1000 swapped,1,5,1000 \
		added,0,0,0 >>new
	PYTHONPATH=$TOP/tools/bench python3 -B - >out <<-'EOF'
		from pathlib import Path
		from data import compare, read
		for line in compare(read(Path("old")), read(Path("new")))[1:]: print(line[1], *line[-2:], sep="|")
	EOF
	printf '%s\n' 'same|-1.0%|' 'edge|+2.0%|' 'slower|+2.1%|MORE instructions' \
		'writes|+0.0%|MORE writes' 'swapped|+0.0%|MORE reads' 'added||new row' | diff - out
}

# A step that downloads from the guest's release may be the first to need a program of the host.
the_host_gets_none_of_the_guests_packages() {
	cat >apt-get <<-'EOF'
		#!/bin/sh
		echo "$1 with ${APT_CONFIG:-the lists of the host}" >>calls
	EOF
	printf '#!/bin/sh\nshift; exec "$@"\n' >sudo
	chmod +x apt-get sudo
	PATH=$PWD:$PATH LAZYPMU_CACHE=$PWD APT_CONFIG=ours bash -c \
		'. "$0"; need no-such-program no-such-package' "$TOP/tools/vm/lib.sh"
	expect '^install with the lists of the host$' calls
	reject ours calls
}

# Like the real one, this apt-get fails while another is running.
two_first_runs_take_turns_to_install() {
	local first

	printf '#!/bin/sh\nmkdir busy && sleep 0.2 && rmdir busy\n' >apt-get
	printf '#!/bin/sh\nshift; exec "$@"\n' >sudo
	chmod +x apt-get sudo
	# shellcheck disable=SC2016 # the inner shell expands it
	set -- env PATH="$PWD:$PATH" LAZYPMU_CACHE="$PWD" bash -c \
		'. "$0"; need no-such-program no-such-package' "$TOP/tools/vm/lib.sh"
	"$@" &
	first=$!
	"$@"
	wait $first
}

a_missing_program_fails() {
	"$TOP/tools/ci/run-programs" 'system/nonesuch*' | { "$TOP/tools/ci/ktap.py" || true; } >out
	expect '^0 passed, 1 failed' out
}

run_tests run_passes_on_arguments_output_and_status run_fails_on_a_kernel_warning \
	run_accepts_advice_from_the_kernel each_kind_of_trouble_is_known \
	run_fails_if_the_guest_goes_away run_times_out run_names_bad_input \
	cache_recovers_from_an_interrupted_build results_are_summed_strictly \
	a_test_that_no_job_runs_fails a_skip_is_excused_only_by_a_job_that_has_the_test \
	ci_always_ends_with_the_sum bench_marks_the_rows_that_got_worse a_missing_program_fails \
	the_host_gets_none_of_the_guests_packages two_first_runs_take_turns_to_install
