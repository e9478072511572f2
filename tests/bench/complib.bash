# shellcheck shell=bash
# Shared by the libosmcomp suites. Sets $libdir from their arguments, BUILD_DIR and ours|peer.
set -euo pipefail
shopt -s inherit_errexit
build_directory=$1
libdir=$build_directory/lib
[[ $2 == ours ]] || libdir=$(sed -n 's/^ORIGINAL_LIBDIR:PATH=//p' "$build_directory/CMakeCache.txt")

# time_program NAME
time_program() {
	LD_LIBRARY_PATH=$libdir "$build_directory/tests/bin/$1" "$libdir"
}

# time_sweep HOSTS: prints OpenSM's resource usage up to SUBNET UP, with fat-tree routing.
time_sweep() {
	local temp_directory
	temp_directory=$(mktemp -d)
	# shellcheck disable=SC2016 # for the inner shell
	(cd "$temp_directory" && assert-library-loaded "$libdir/libosmcomp.so.5" -- \
		ib-fabric --hosts "$1" --routing ftree --timeout 900 --sm-libdir "$libdir" -- \
		sh -c 'cat /proc/$IB_FABRIC_SM_PID/task/*/schedstat /proc/$IB_FABRIC_SM_PID/status') |
		awk -v hosts="$1" '
		/^[0-9]+ [0-9]+ [0-9]+$/ { ns += $1; switches += $3 }
		/^VmHWM:/ { memory = $2 }
		END {
			printf "OpenSM processor time, %d hosts\t%.0f\tms\n", hosts, ns / 1e6
			printf "OpenSM context switches, %d hosts\t%.0f\tthousands\n", hosts, switches / 1e3
			printf "Peak memory of OpenSM\t%d\tKiB\n", memory
		}'
	rm -rf "$temp_directory"
}
