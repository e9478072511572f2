# shellcheck shell=bash
# Common functions of the demos. tools/quickstart has built the project and added build/release/bin
# to PATH.
set -euo pipefail
shopt -s inherit_errexit
source_directory=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..
source_directory=$(readlink -f "$source_directory")
PATH=$source_directory/tests/harness:$PATH

# skip_demo_without LIBRARY PROGRAM...: exits with a message unless the library was built and every
# PROGRAM is on PATH.
skip_demo_without() {
	local program missing=()
	[[ -e $source_directory/build/release/lib/$1 ]] || missing+=("$1")
	for program in "${@:2}"; do
		command -v "$program" >/dev/null || missing+=("$program")
	done
	((${#missing[@]})) || return 0
	printf '\nSkipping the demo %s, which needs: %s\n' "${0##*/}" "${missing[*]}" >&2
	exit 0
}

print_heading() {
	printf '\n== %s ==\n' "$*"
}

# print_loaded_library SONAME PROGRAM: prints the file that PROGRAM loads under "understudy run".
print_loaded_library() {
	local file
	file=$(understudy run -- env LD_TRACE_LOADED_OBJECTS=1 "$2" | grep -o "/.*/$1")
	echo "$2 loads $file"
}

# print_and_run COMMAND...: prints a command line, then runs it.
print_and_run() {
	echo "\$ $*"
	"$@"
}
