# shellcheck shell=bash disable=SC2154 # script.bash sets $temp_directory

# run_on_library LIBDIR OUTPUT_FILE COMMAND...: runs COMMAND with UNDERSTUDY_EXPLAIN=1, and fails
# unless it loaded the libibmad in LIBDIR.
run_on_library() {
	local library_directory=$1 output_file=$2
	UNDERSTUDY_EXPLAIN=1 LD_LIBRARY_PATH=$library_directory LD_DEBUG=files \
		LD_DEBUG_OUTPUT=$temp_directory/ld "${@:3}" 2>&1 |
		sed -E 's/^ibwarn: \[[0-9]+\]//' >"$output_file"
	grep -qF "calling init: $library_directory/libibmad.so.5" "$temp_directory"/ld.* ||
		fail "${*:3} did not load $library_directory/libibmad.so.5"
	rm "$temp_directory"/ld.*
}

# expect_diagnosis REGEX COMMAND...: COMMAND runs mad_open_port. Its output on Understudy must equal
# its output on the original, plus one diagnosis line that matches REGEX, or none if REGEX is empty.
expect_diagnosis() {
	local expected=$temp_directory/expected actual=$temp_directory/actual diagnoses
	run_on_library "$ORIGINAL_LIBDIR" "$expected" "${@:2}"
	run_on_library "$OUR_LIBDIR" "$actual" "${@:2}"
	sed '/^understudy: /d' "$actual" | diff -u "$expected" - ||
		fail "the output of ${*:2} differs from the original's"
	diagnoses=$(sed -n '/^understudy: /p' "$actual")
	expect_match "${*:2}" "^${1:+understudy: $1[^$'\n']*}\$" "$diagnoses"
}
