# shellcheck shell=bash
# Command lines that compile OpenCL C to a code object, with aclc or with clang-22 and lld.

# set_compile_command ours|peer CHIP: sets the array compile_command. CHIP must keep denormals.
# shellcheck disable=SC2034 # the caller reads compile_command
set_compile_command() {
	local directory
	if [[ $1 == ours ]]; then
		compile_command=(aclc -t "$2")
		return
	fi
	for directory in /usr/lib/*/amdgcn/bitcode /usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode; do
		[[ ! -d $directory ]] || break
	done
	# Clang 22 no longer links oclc_daz_opt, which these device libraries need.
	compile_command=(clang-22 --target=amdgcn-amd-amdhsa "-mcpu=$2" -O3 -mcode-object-version=4
		-Wno-error=incompatible-pointer-types "--rocm-device-lib-path=$directory"
		-Xclang -mlink-builtin-bitcode -Xclang "$directory/oclc_daz_opt_off.bc")
}
