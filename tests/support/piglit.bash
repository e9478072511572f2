# shellcheck shell=bash disable=SC2034,SC2154
# Runs piglit's OpenCL execute tests with piglit's own tester. Needs script.bash.

# enter_piglit: changes to piglit's directory, and sets $files to its tests without images.
enter_piglit() {
	local piglit file_list
	piglit=$(opencl-corpus piglit)
	cd "$piglit" || exit
	export LD_LIBRARY_PATH=$PWD/lib UNDERSTUDY_CACHE=0
	file_list=$(find tests/cl/program/execute generated_tests/cl \
		\( -name '*.cl' -o -name '*.program_test' \) ! -name 'image-*' ! -name sampler.cl | sort)
	mapfile -t files <<<"$file_list"
	((${#files[@]} > 600)) || fail "found ${#files[@]} tests in $piglit, expected more than 600"
}

# record_results IMPLEMENTATION DEVICE FILE: appends "file: subtest<TAB>result" lines to
# $temp_directory/IMPLEMENTATION, and sets $all_passed. The result of the file itself has an empty
# subtest name.
record_results() {
	"run_on_$1" "$3" >"$temp_directory/log" 2>&1 </dev/null ||
		echo 'PIGLIT: {"result": "fail" }' >>"$temp_directory/log"
	sed -nE "s|^PIGLIT: \{\"subtest\": \{\"(.*)\" : \"(.*)\"\}\}|$3: \1\t\2|p
		s|^PIGLIT: \{\"result\": \"(.*)\" \}|$3:\t\1|p" "$temp_directory/log" | uniq >"$temp_directory/lines"
	cat "$temp_directory/lines" >>"$temp_directory/$1"
	all_passed=false
	! grep -qv 'pass$' "$temp_directory/lines" || return 0
	all_passed=true
	grep -q "Device: $2" "$temp_directory/log" || fail "$3 did not run on $2"
}

print_summary() {
	awk -F '\t' -v implementation="$1" '{ count[($1 ~ /:$/ ? "files" : "subtests") " " $2]++ }
		END { for (kind in count) print implementation ": " count[kind] " " kind }' "$temp_directory/$1" | sort
}
