# shellcheck shell=bash
# The setup of the compiler's suites, whose arguments are BUILD_DIR and ours|peer.
# shellcheck source=../support/script.bash
. "$(dirname "$0")/../../support/script.bash"
# shellcheck source=../support/gpu-compilers.bash
. "$(dirname "$0")/../../support/gpu-compilers.bash"
PATH=$1/bin:$1/tests/bin:$PATH
implementation=$2
export UNDERSTUDY_CACHE_DIR=$temp_directory/cache
[[ $implementation == peer ]] ||
	assert-library-loaded "$1/lib/libamdocl-compiler.so.0" -- aclc targets hsail64 >/dev/null

# measure_compile CHIP FILE [OPTION...]: prints the wall time in microseconds.
measure_compile() {
	local start
	set_compile_command "$implementation" "$1"
	start=${EPOCHREALTIME/./}
	"${compile_command[@]}" -w "${@:2}" -o "$temp_directory/output"
	echo $((${EPOCHREALTIME/./} - start))
}

# report_time LABEL MICROSECONDS
report_time() {
	printf '%s\t%d.%03d\tms\n' "$1" $(($2 / 1000)) $(($2 % 1000))
}
