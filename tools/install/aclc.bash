# shellcheck shell=bash
# Completion for aclc. Falls back to file names where an argument may be a file.
_aclc_list_targets() {
	aclc targets --json | grep -oP "\"$1\": *\"\\K[^\"]+" | sort -u
}

_aclc() {
	local choices='' build_options='-D -I -O0 -O1 -O2 -O3 -g -w -Werror -cl-std=CL1.2 -cl-std=CL2.0
		-cl-opt-disable -cl-mad-enable -cl-fast-relaxed-math -cl-denorms-are-zero
		-mwavefrontsize64 -mcumode'

	compopt +o default 2>/dev/null
	case ${COMP_WORDS[1]}:$3:$2 in
	*:-t:* | *:--target:* | *:-mcpu:*)
		# Complete the last name of a comma-separated list.
		choices=$({ _aclc_list_targets chip && _aclc_list_targets processor; } |
			prefix=${2%"${2##*,}"} awk '!seen[$0]++ { print ENVIRON["prefix"] $0 }' | grep -xE '[[:alnum:]_,:+-]+')
		;;
	run:*:-*) choices="--global --local --offset --kernel --print --save --threads $build_options" ;;
	show:*:-*) choices="--json --target -t $build_options" ;;
	targets:*:-*) choices=--json ;;
	targets:*) choices=$(_aclc_list_targets architecture) ;;
	disassemble:*:-*) choices=--no-encodings ;;
	*:*:-*)
		choices="--help --version --target -t -o -c -S --kernel --no-encodings -emit-llvm
			-E -fsyntax-only -MD -MF -MT -MP $build_options"
		;;
	*)
		((COMP_CWORD > 1)) || choices='compile link run show disassemble targets'
		compopt -o default 2>/dev/null
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}
complete -F _aclc aclc
