# shellcheck shell=bash
# shellcheck disable=SC2154 # script.bash sets temp_directory

# run_pingpong OPTIONS PROVIDER PROGRAM...: in the guest, runs PROGRAM, an ibv_rc_pingpong, as server
# and client on our library and the file PROVIDER. Both verify the data that they receive.
run_pingpong() {
	local options server
	read -ra options <<<"$1 -c -d rxe0 -g 1 -n 20"
	assert-library-loaded "$2" -- "${@:3}" "${options[@]}" >"$temp_directory/server" &
	server=$!
	until [[ $(ss -Hltn) ]] || ! kill -0 $server 2>/dev/null; do sleep 0.05; done
	assert-library-loaded "$OUR_LIBDIR/libibverbs.so.1" -- "${@:3}" "${options[@]}" 192.0.2.1 >"$temp_directory/client"
	wait $server
	expect_match "${*:3}" "20 iters" "$(cat "$temp_directory/client")"
	! grep "invalid data" "$temp_directory/server" "$temp_directory/client" || fail "${*:3} received corrupted data"
}
