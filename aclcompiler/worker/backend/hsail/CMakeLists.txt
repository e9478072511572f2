target_sources(amdocl-worker PRIVATE arithmetic.c atomics.c blocks.c code.c conversions.c hsail.c
	intrinsics.c link.c lower.c memory.c registers.c signature.c values.c variables.c)

# Without LLVM's passes, which would replace the constant operands of an instruction with a phi.
add_custom_command(OUTPUT builtins.bc DEPENDS builtins.cl
	COMMAND ${PROGRAM_clang} --target=amdgcn-amd-amdhsa -nogpulib -cl-std=CL2.0 -O1 -Wall -Werror
		-Xclang -disable-llvm-passes -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/builtins.cl
		-o builtins.bc)
acl_add_builtin_archive(hsail ${CMAKE_CURRENT_BINARY_DIR}/builtins.bc)
