# shellcheck shell=bash
# Shared helpers of the test scripts. $temp_directory is removed on exit.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# expect_equal LABEL EXPECTED ACTUAL
expect_equal() {
	[[ $2 == "$3" ]] || fail "$1: expected '$2', got '$3'"
}

# expect_match LABEL REGEX TEXT
expect_match() {
	[[ $3 =~ $2 ]] || fail "$1: no match for '$2' in: $3"
}

# get_exit_status COMMAND...: prints the exit status of COMMAND and discards its output.
get_exit_status() {
	local status=0
	"$@" >/dev/null 2>&1 || status=$?
	echo $status
}

# wait_for_lines COUNT REGEX FILE: waits up to 120 s until COUNT lines of FILE match REGEX.
wait_for_lines() {
	local deadline=$((SECONDS + 120))
	until [[ -e $3 ]] && (($(grep -Ec "$2" "$3") >= $1)); do
		((SECONDS < deadline)) || fail "timeout waiting for $1 lines matching '$2' in $3: $(tail -n 20 "$3")"
		sleep 0.05
	done
}
