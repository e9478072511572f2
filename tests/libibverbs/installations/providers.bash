# shellcheck shell=bash
# Assertions on the provider of the device rxe0. They write files in the current directory.
system_directory=$ORIGINAL_LIBDIR/libibverbs
preload=LD_PRELOAD=$OUR_LIBDIR/libibverbs.so.1
# shellcheck disable=SC2034 # for the scripts that source this file
debian_release=$(readlink "$ORIGINAL_LIBDIR/libibverbs.so.1" | cut -d . -f 5)

# expect_provider RELEASE FILE [VARIABLE=VALUE]...: the device uses FILE with RELEASE's layouts.
expect_provider() {
	env "${@:3}" understudy doctor --json >report || true
	expect_match "provider with ${*:3}" "\"release\":$1,\"file\":\"$2\"" "$(<report)"
}

# expect_fallback REGEX [VARIABLE=VALUE]...: the system's provider is used, and one line says why.
expect_fallback() {
	env "$preload" "${@:2}" ibv_devices >devices 2>errors
	expect_match "devices with ${*:2}" rxe0 "$(<devices)"
	expect_match "stderr with ${*:2}" \
		"^understudy: rxe0 uses $system_directory/librxe-rdmav34.so as a fallback: [^"$'\n'"]*$1[^"$'\n'"]*$" "$(<errors)"
}
