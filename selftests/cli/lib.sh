# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the command add to the harness of the shell tests.

CLI=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
TOOL=$CLI/../../tools/lazypmu
PATH=$TOOL:$PATH
# shellcheck source=selftests/system/lib.sh
. "$CLI/../system/lib.sh"

# exits STATUS COMMAND...: COMMAND ends with STATUS. Leaves the files out and err.
exits() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	[ "$status" = "$1" ] || fail "$(cat out err)"$'\n'"status $status, not $1: ${*:2}"
}

# json FILTER VALUE: jq's FILTER turns the file out into VALUE.
json() {
	local value

	value=$(jq -cr "$1" out) || fail "$(cat out)"$'\n'"bad JSON, or a bad filter: $1"
	[ "$value" = "$2" ] || fail "$1 is $value, not $2"
}

# complains STATUS PATTERN COMMAND...: COMMAND prints no report, and one error that matches.
complains() {
	exits "$1" "${@:3}"
	expect "^lazypmu: .*$2" err
	[[ ! -s out && $(wc -l <err) = 1 ]] || fail "$(cat out err)"$'\n'"more than one error: ${*:3}"
}

# await COMMAND...: wait until COMMAND succeeds.
await() {
	local tries=600

	until "$@"; do
		((--tries)) || fail "never came true: $*"
		sleep 0.2
	done
}

# hold PERF-STAT-OPTION...: keep such events open until the test ends.
# Sets 'holder' to the ID of the process that has them.
hold() {
	[ -e release ] || mkfifo release
	rm -f held
	perf stat -o /dev/null "$@" -- sh -c 'exec 3<>release; : >held; read -r _ <&3' &
	holder=$!
	holders+=("$holder")
	trap release_all EXIT
	await test -e held
}

# Ends every hold. Each of them waits for one line.
release_all() {
	printf '%s\n' "${holders[@]}" 1<>release
	wait "${holders[@]}"
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}
