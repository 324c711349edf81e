#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command as a whole, and status on a saved file.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/../lib.sh"

COMMANDS=(status doctor plan count bench)

refuses_bad_usage() {
	exits 2 lazypmu
	complains 2 "did you mean 'plan'" lazypmu plam
	complains 2 "bad option '--frob'" lazypmu doctor --frob
	complains 2 "bad option '-x'" lazypmu status -jx
	complains 2 '--cpu needs a value' lazypmu plan --cpu
	complains 2 "no argument such as 'now'" lazypmu doctor now
	complains 2 'from 1 to 99' lazypmu bench --rounds 0
	complains 2 "no row is named 'budge'" lazypmu bench --list budge
	complains 3 'cannot write' sh -c 'lazypmu --help >/dev/full'
}

manual_has_every_option() {
	local command option

	MANWIDTH=200 man --warnings -l "$TOOL/lazypmu.1" >manual 2>warnings
	reject . warnings
	for command in "${COMMANDS[@]}"; do
		exits 0 lazypmu "$command" --help
		expect "^Usage: lazypmu $command" out
		grep -oE -- '--[a-z-]+' out | while read -r option; do
			expect "$option\\b" manual
		done
	done
}

# completes WORDS... EXPECTED
completes() {
	COMP_WORDS=(lazypmu "${@:1:$#-1}") COMP_CWORD=$(($# - 1))
	_lazypmu lazypmu "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	[ "${COMPREPLY[*]}" = "${!#}" ] || fail "${COMP_WORDS[*]} gives '${COMPREPLY[*]}'"
}

completes_words() {
	# shellcheck source=tools/lazypmu/completion.bash
	. "$TOOL/completion.bash"
	: >events.txt
	completes d doctor
	completes bench --qu --quick
	completes bench call/sample-b call/sample-branches
	completes plan --cpu sapph sapphirerapids
	completes plan -f ev events.txt
	completes plan --cpu skylake cycles,br_inst_retired.near_c cycles,br_inst_retired.near_call
}

installs_and_uninstalls() {
	capture log make -C "$TOOL" install PREFIX=/opt/x DESTDIR="$PWD/a root"
	exits 0 "a root/opt/x/bin/lazypmu" --version
	expect '^lazypmu [0-9]+\.[0-9]+' out
	[ -s "a root/opt/x/share/man/man1/lazypmu.1" ]
	[ -s "a root/opt/x/share/bash-completion/completions/lazypmu" ]
	capture log make -C "$TOOL" uninstall PREFIX=/opt/x DESTDIR="$PWD/a root"
	find "a root" -type f >left
	reject . left
}

# saved COMM: a status file in which a task of that name, as the module escapes it, counts.
saved() {
	local totals='writes=12 reads=40 avoided=90 scrubs=0 moves=0 interrupts=0 throttles=0'
	local event='id=7 type=8 config=0x1b7 config1=0xffffffffffffffff'

	cat >saved <<-EOF
		cpu=0 pmu=lazypmu used_pmds=0x3 used_pmcs=0x8000000000000003 dirty_pmds=0x7 $totals new=1
		cpu=0 pmu=lazypmu pmd=0 name=C0 state=counting pmcs=S0,RSP0 $event pinned=0 pid=12 comm=$1
		cpu=0 pmu=lazypmu pmd=1 name=C1 state=sampling pmcs=S1 $event pinned=1 pid=-1
		cpu=1 pmu=lazypmu used_pmds=0x0 used_pmcs=0x0 dirty_pmds=0x0 $totals
		cpu=1 pmu=lazypmu pmd=0 name=C0 state=idle pmcs=S0
	EOF
}

status_reads_a_saved_file() {
	saved gzip
	exits 0 lazypmu status -f saved
	expect '^  writes 12, avoided 90, reads 40' out
	expect '^  C0 +counting +S0,RSP0 +config=0x1b7,config1=0xf{16}, of task 12 \(gzip\)$' out
	expect '^  C1 +sampling .*, pinned, CPU-wide$' out
	exits 0 lazypmu --json status -f saved
	json '.cpus[0] | [.used_pmcs, .avoided, .counters[0].pmcs, .counters[1].event.pid]' \
		'["0x8000000000000003",90,["S0","RSP0"],null]'
	exits 0 lazypmu status -j -C 1 -f saved
	json '[.cpus[] | .cpu, .counters[].event]' '[1,null]'
	complains 2 'no CPU 2' lazypmu status -C 2 -f saved
	echo hello >saved
	complains 2 'saved:1: not lazypmu' lazypmu status -f saved
}

# big_status CPUS COUNTERS: the status of a machine with an event on each of its counters.
big_status() {
	saved 'a\x20task\x20with\x20a\x20name'
	awk -v cpus="$1" -v counters="$2" '
		{ sub(/^cpu=0/, ""); line[NR] = $0 }
		END {
			for (cpu = 0; cpu < cpus; cpu++)
				for (n = 0; n <= counters; n++)
					print "cpu=" cpu line[n ? 2 : 1]
		}' saved
}

status_of_the_largest_machine_needs_little_memory() {
	big_status 8192 22 >big
	(ulimit -v 200000; lazypmu status --json -f big) | grep -c '"pmd"' >count
	expect "^$((8192 * 22))\$" count
}

status_refuses_what_no_machine_gives() {
	big_status 30000 22 >big
	big_status 1 257 >wide
	ulimit -v 500000
	complains 2 'big is larger than 64 MiB' lazypmu status --json -f big
	complains 2 'larger than 64 MiB' lazypmu status --json -f <(cat big)
	complains 2 'wide:258: .*more than 256 counters' lazypmu status --json -f wide
	exits 0 lazypmu status --help
	expect '64 MiB' out
}

status_prints_nothing_of_a_bad_file() {
	saved gzip
	echo cpu=2 >>saved
	complains 2 'saved:6: not lazypmu' lazypmu status --json -f saved
	: >saved
	complains 2 'saved is empty' lazypmu status -f saved
}

links_no_test_code() {
	capture log make -C "$TOOL" --dry-run --always-make
	expect 'bench_rows\.c' log
	reject selftests log
}

# named ESCAPED SHOWN
named() {
	saved "$1"
	exits 0 lazypmu status --json -f saved
	json '.cpus[0].counters[0].event.comm | type + " " + .' "string $2"
	exits 0 env LC_ALL=C.UTF-8 lazypmu status -f saved
	grep -qF "($2)" out || fail "$(cat out)"$'\n'"the name is not $2"
}

task_names_stay_text() {
	named 123 123
	named null null
	named '' ''
	named 'a\x20"b"=%s' 'a "b"=%s'
	named '\x1b[2J\x0a' '\x1b[2J\x0a'
	named '\x5cx41' '\x5cx41'
	named 'caf\xc3\xa9\xc3' 'café\xc3'
	named '\xc2\x9b\xe2\x80\xae' '\xc2\x9b\xe2\x80\xae'
	saved 'caf\xc3\xa9'
	exits 0 env LC_ALL=C lazypmu status -f saved
	expect 'caf\\xc3\\xa9' out
}

run_tests refuses_bad_usage manual_has_every_option completes_words installs_and_uninstalls \
	links_no_test_code status_reads_a_saved_file status_refuses_what_no_machine_gives \
	status_of_the_largest_machine_needs_little_memory status_prints_nothing_of_a_bad_file \
	task_names_stay_text
