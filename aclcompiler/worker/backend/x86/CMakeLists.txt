target_sources(amdocl-worker PRIVATE barrier_spill.c builtins.c cfg.c entry_points.c inline_setup.c
	ir.c legalize.c local_memory.c loop_interchange.c lower.c parallel_regions.c
	region_extraction.c uniformity.c work_group_loops.c work_item.c work_item_builtins.c x86.c)

# add_cpu_builtins(NAME MARCH): archives PoCL's library NAME, linked with builtin_overrides.cl.
function(add_cpu_builtins name march)
	set(library ${POCL_BITCODE_DIR}/kernel-x86_64-pc-linux-gnu-${name}.bc)
	set(overrides ${CMAKE_CURRENT_SOURCE_DIR}/builtin_overrides.cl)
	add_custom_command(OUTPUT ${name}.bc BYPRODUCTS ${name}-overrides.bc
		DEPENDS ${overrides} ${library}
		COMMAND ${LLVM_22_DIR}/bin/clang --target=x86_64-pc-linux-gnu -march=${march} -O2
			-cl-std=CL2.0 -Wno-psabi -fno-strict-aliasing -emit-llvm
			-c ${overrides} -o ${name}-overrides.bc
		COMMAND ${LLVM_22_DIR}/bin/llvm-link --disable-verify ${library}
			--override ${name}-overrides.bc -o ${name}.bc)
	acl_add_builtin_archive(x86-64-${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
endfunction()

if(POCL_BITCODE_DIR)
	add_cpu_builtins(sse2 x86-64)
	add_cpu_builtins(avx2 haswell)
endif()
