# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that run on the host: messages, the cache, and the way
# into the Debian root.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck disable=SC2034 # for the scripts that read this file
VM=$TOP/tools/vm
CACHE=${LAZYPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lazypmu}
KERNELS=(6.12 7.3 6.12-rt)
# What in_root() gives bwrap before anything else.
ROOT_OPTIONS=()

# A failure of ours, as opposed to one of the user's command; as in env(1).
EXIT_TOOL=125

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "$EXIT_TOOL"
}

mkdir -p "$CACHE" || die "cannot create the cache; set LAZYPMU_CACHE"
CACHE=$(cd "$CACHE" && pwd -P)

check_kernel() {
	[[ " ${KERNELS[*]} " == *" $1 "* ]] ||
		die "no kernel '$1': choose one of ${KERNELS[*]}"
}

# A short digest of the standard input.
digest() {
	sha256sum | cut -c1-12
}

# The words of some list files, without their comments.
words() {
	sed 's/#.*//' "$@" | tr -s ' \n' '\n' | grep .
}

# need COMMAND PACKAGE: install a host prerequisite, or say how to.
need() {
	local install=(apt-get install -y --no-install-recommends "$2") sudo=()

	command -v "$1" >/dev/null && return
	[ -e "$1" ] && return
	command -v apt-get >/dev/null ||
		die "$1 is missing: install your distribution's '$2' package"
	[ "$EUID" = 0 ] || sudo=(sudo -n)
	say "installing $2"
	# Our own package lists are for another release of Debian, and must not reach the host.
	(
		lock "$CACHE/install.lock" "the host"
		unset APT_CONFIG
		{ "${sudo[@]}" apt-get update && "${sudo[@]}" "${install[@]}"; } \
			>"$CACHE/install.log" 2>&1 </dev/null
	) || die "$1 is missing: run 'sudo ${install[*]}'"
}

# lock FILE WHAT: hold FILE on descriptor 9 until this (sub)shell ends.
lock() {
	exec 9>"$1"
	flock -n 9 && return
	say "waiting for another run that is preparing $2"
	flock 9
}

# step LOG WHAT COMMAND...: run a step with its output in LOG. A slow step shows
# its latest line now and then; a failed one shows the end of LOG and is fatal.
step() {
	local log=$1 what=$2 ticker status
	shift 2

	: >"$log"
	(
		start=$SECONDS ticks=0
		while sleep 1 && kill -0 $$ 2>/dev/null; do
			((++ticks % 20)) ||
				say "$what, $((SECONDS - start)) s:" \
					"$(tail -n1 "$log" | cut -c1-60)"
		done
	) >/dev/null </dev/null 9>&- 2> >(exec cat >&2 9>&-) &
	ticker=$!
	# In a condition, the shell would ignore 'set -e' throughout COMMAND.
	set +e
	(set -e; "$@") >>"$log" 2>&1 </dev/null
	status=$?
	set -e
	kill "$ticker" 2>/dev/null || true
	[ "$status" = 0 ] && return
	tail -n 40 "$log" >&2
	die "could not prepare $what; the whole log is $log"
}

remove_tree() {
	[ -e "$1" ] || return 0
	chmod -R u+rwX "$1"
	rm -rf "$1"
}

# cached NAME WHAT BUILDER [ARG...]: make sure that $CACHE/NAME exists.
# 'BUILDER DIR ARG...' fills an empty directory, which gets its name only once
# it is complete: what an interrupted build leaves is never taken for a result.
cached() {
	local dir=$CACHE/$1 what=$2 builder=$3
	shift 3

	[ -d "$dir" ] && return
	(
		lock "$dir.lock" "$what"
		[ -d "$dir" ] && exit
		say "preparing $what"
		remove_tree "$dir.part"
		mkdir "$dir.part"
		step "$dir.log" "$what" "$builder" "$dir.part" "$@"
		mv "$dir.part" "$dir"
	)
}

# Whether the current directory can appear in the root without hiding part of it.
can_bind_cwd() {
	[[ $PWD != / && ! $PWD =~ ^/(usr|etc|var|dev|proc|sys|run)(/|$) ]] ||
		[[ $PWD/ == "$TOP"/* ]]
}

# in_root [BWRAP-OPTION...] -- COMMAND...: run COMMAND in $ROOT, as the calling
# user, with the checkout, the cache and /tmp at their usual paths.
in_root() {
	local dir binds=()

	need bwrap bubblewrap
	for dir in usr etc var; do
		binds+=(--ro-bind "$ROOT/$dir" "/$dir")
	done
	# A checkout in /usr/src or the like needs somewhere to be mounted.
	for dir in "$TOP" "$CACHE"; do
		[[ ! $dir =~ ^/(usr|etc|var)/[^/]+ ]] || binds+=(--tmpfs "${BASH_REMATCH[0]}")
	done
	for dir in bin sbin lib lib64; do
		binds+=(--symlink "usr/$dir" "/$dir")
	done
	bwrap "${ROOT_OPTIONS[@]}" "${binds[@]}" --dev /dev --proc /proc --ro-bind /sys /sys \
		--bind /tmp /tmp --tmpfs /var/tmp \
		--bind "$TOP" "$TOP" --bind "$CACHE" "$CACHE" \
		--unshare-pid --die-with-parent --unsetenv TMPDIR --setenv MAKE_TMPDIR /var/tmp \
		--setenv PATH /usr/sbin:/usr/bin --setenv LC_ALL C.UTF-8 "$@"
}
