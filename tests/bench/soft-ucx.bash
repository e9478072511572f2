# shellcheck shell=bash
# The UCX suites: ucx_perftest between two processes, on soft0 or on UCX's own transports.
set -euo pipefail
shopt -s inherit_errexit

# measure_ucx_case NAME OPTION...: prints the mean time of one iteration. The caller sets `run`.
measure_ucx_case() {
	local port=$((20000 + RANDOM % 10000)) server_pid
	while [[ $(ss -Htan "sport = :$port") ]]; do
		port=$((port + 1))
	done
	"${run[@]}" ucx_perftest -p $port >/dev/null &
	server_pid=$!
	until [[ $(ss -Hltn "sport = :$port") ]]; do
		kill -0 $server_pid
		sleep 0.02
	done
	"${run[@]}" ucx_perftest 127.0.0.1 -p $port -f -v "${@:2}" |
		awk -F, -v name="$1" '/^ *[0-9]/ { mean = $4 } END { if (!mean) exit 1; print name "\t" mean "\tus" }'
	wait $server_pid
}

# run_ucx_suite BUILD_DIR ours|peer PEER_TRANSPORTS. Only Understudy's libibverbs has soft0.
run_ucx_suite() {
	local run=(env UCX_TLS="$3" UCX_NET_DEVICES=lo)
	[[ $2 == peer ]] || run=(env 'UCX_TLS=rc_verbs,ud_verbs' UCX_NET_DEVICES=soft0:1
		UNDERSTUDY_SOFT_FABRIC="bench$$" "$1/bin/understudy" run --soft --)
	measure_ucx_case "8-byte latency" -t tag_lat -s 8 -n 100000
	measure_ucx_case "8-byte message in a stream" -t tag_bw -s 8 -n 300000
	measure_ucx_case "1 MiB message in a stream" -t tag_bw -s 1048576 -n 2000 -w 200
}
