# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for the lazypmu command. It asks the command for its options, models and events.

_lazypmu() {
	local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words='' head='' model=() i

	if [ "$COMP_CWORD" = 1 ]; then
		words='status doctor plan count bench --help --version'
	elif [[ $previous == @(-f|--file|--save|--against) ]]; then
		compopt -o filenames 2>/dev/null || true
		mapfile -t COMPREPLY < <(compgen -f -- "$word")
		return
	elif [ "$previous" = --cpu ]; then
		words=$("$program" plan --list-cpus)
	elif [[ $previous == @(-C|--on-cpu|-r|--rounds|--limit) ]]; then
		words=''
	elif [[ $word == -* ]]; then
		words="--help $("$program" "$command" --help 2>/dev/null | grep -oE -- '--[a-z-]+')"
	elif [ "$command" = bench ]; then
		words=$("$program" bench --list)
	elif [ "$command" = plan ]; then
		for ((i = 2; i < COMP_CWORD; i++)); do
			[ "${COMP_WORDS[i]}" != --cpu ] || model=(--cpu "${COMP_WORDS[i + 1]}")
		done
		head=${word%"${word##*,}"}
		words=$("$program" plan "${model[@]}" --list-events 2>/dev/null)
	fi
	mapfile -t COMPREPLY < <(compgen -P "$head" -W "$words" -- "${word#"$head"}" | sort -u)
}

complete -F _lazypmu lazypmu
