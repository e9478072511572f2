# shellcheck shell=bash
# Shared by the tests of "understudy counters".
# shellcheck source=../support/script.bash
. "$(dirname "$0")/../support/script.bash"

# enter_fabric HOSTS ARG...: runs this script again with ARGs on a simulated fabric, where the stock
# tools use the original libibmad. There, it changes to the temporary directory and returns.
enter_fabric() {
	if [[ -z ${IB_FABRIC_DIR-} ]]; then
		ib-fabric --hosts "$1" --timeout 1200 --sm-option 'sweep_on_trap FALSE' -- "$(readlink -f "$0")" "${@:2}"
		exit
	fi
	cd "$temp_directory" || exit
}

enable_fault_injector() {
	export LD_PRELOAD=$BUILD_DIR/tests/bin/libcounters_fault_injector.so:$LD_PRELOAD
}

# set_counter NODE PORT ATTRIBUTE.COUNTER=VALUE: returns when ibsim has executed the command, and so
# every earlier one.
set_counter() {
	local count
	count=$(grep -c 'has been set to' "$IB_FABRIC_DIR/ibsim.log" || true)
	echo "PerformanceSet \"$1\"[$2] $3" >"$IB_FABRIC_CONSOLE"
	wait_for_lines $((count + 1)) 'has been set to' "$IB_FABRIC_DIR/ibsim.log"
}

# run_counters STATUS OPTION...: prints the output of "understudy counters", which must exit with STATUS.
run_counters() {
	local status=0
	understudy counters "${@:2}" || status=$?
	expect_equal "the exit status of 'counters ${*:2}'" "$1" "$status"
}

# expect_port FILE LID PORT FILTER EXPECTED: applies the jq FILTER to one port of the JSON report FILE.
expect_port() {
	local actual
	actual=$(jq -c ".ports[] | select(.lid == $2 and .port == $3) | $4" "$1")
	expect_equal "$4 of LID $2 port $3" "$5" "$actual"
}
