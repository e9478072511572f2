enable_language(CXX)
set(libdir ${PROJECT_BINARY_DIR}/lib)

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_22_DIR}/include)
target_link_libraries(llvm INTERFACE ${LIBRARY_LLVM})

# What the library and its worker process share.
add_library(acl_core STATIC
	base/bytes.c base/file.c
	target/features.c target/tables.c target/target.c
	bif/bif.c bif/cal.c bif/code.c bif/elf_view.c bif/kernel.c bif/kernel_binary.c bif/kernel_debug.c
	bif/kernel_text.c bif/kernel_x86.c bif/msgpack.c bif/read.c bif/statistics.c
	bif/symbol_kinds.c bif/write.c
	protocol/amd_options.c protocol/cache.c protocol/dependencies.c protocol/options.c
	protocol/protocol.c protocol/representation.c protocol/target_options.c)
target_include_directories(acl_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(acl_core PUBLIC VERSION="${PROJECT_VERSION}" WORKER_NAME="amdocl-worker")
target_compile_options(acl_core PRIVATE -Wmissing-prototypes -fno-semantic-interposition)

understudy_library(amdocl-compiler 0
	driver/amdil_inputs.c
	driver/build.c driver/cache_settings.c driver/graph.c driver/il_inputs.c driver/listing.c
	driver/representation.c driver/session.c driver/worker.c
	api/binary.c api/compile.c api/compiler.c api/error.c api/jit.c api/query.c api/sections.c
	api/statistics.c api/target.c
	compat07/compile.c compat07/compiler.c compat07/elf.c compat07/representation.c
	compat07/target.c)
target_link_libraries(amdocl-compiler PRIVATE acl_core)

# The names under which AMD's tools look for the library.
foreach(alias libamdocl12cl64.so libamdhsail64.so)
	add_custom_command(TARGET amdocl-compiler POST_BUILD BYPRODUCTS ${libdir}/${alias}
		COMMAND ${CMAKE_COMMAND} -E create_symlink
		$<TARGET_SONAME_FILE_NAME:amdocl-compiler> ${libdir}/${alias})
	install(FILES ${libdir}/${alias} DESTINATION ${UNDERSTUDY_LIBDIR})
endforeach()

# LLVM's inline functions must match its libraries, which have no assertions and no sanitizers.
add_library(llvm_bridge OBJECT worker/llvm/bridge.cpp)
set_target_properties(llvm_bridge PROPERTIES CXX_STANDARD 23 CXX_STANDARD_REQUIRED ON
	CXX_SCAN_FOR_MODULES OFF)
target_include_directories(llvm_bridge PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(llvm_bridge PRIVATE NDEBUG)
target_compile_options(llvm_bridge PRIVATE -fno-exceptions -fno-sanitize=all -g1)
target_link_libraries(llvm_bridge PUBLIC ${LIBRARY_lldELF} ${LIBRARY_lldCommon}
	${LIBRARY_clang-cpp} llvm z zstd)

# What the worker and the archive builder share.
add_library(acl_llvm_core STATIC worker/llvm/builtin_names.c worker/llvm/job.c
	worker/llvm/mangling.c worker/llvm/values.c)
target_link_libraries(acl_llvm_core PUBLIC acl_core llvm)

add_executable(amdocl-worker
	worker/compile.c worker/disassemble.c worker/main.c
	worker/frontend/external_tools.c worker/frontend/ir.c worker/frontend/opencl.c
	worker/frontend/amd_ir.c worker/frontend/amd_ir_annotations.c worker/frontend/dialect.c
	worker/frontend/spir/amdgpu.c worker/frontend/spir/builtins.c worker/frontend/spir/pointer_size.c
	worker/frontend/spir/builder.c worker/frontend/spir/kernel_builder.c
	worker/frontend/spir/samplers.c worker/frontend/spir/spir.c worker/frontend/spir/x86.c
	worker/backend/amdgpu/amdgpu.c worker/backend/amdgpu/device_libraries.c
	worker/backend/amdgpu/code_headers.c worker/backend/amdgpu/entry_points.c
	worker/backend/amdgpu/generic_pointers.c
	worker/backend/amdgpu/link.c worker/backend/amdgpu/metadata.c worker/backend/amdgpu/printf.c
	worker/backend/codegen.c worker/backend/kernel_metadata.c worker/backend/split.c
	worker/backend/pointer_map.c worker/backend/units.c worker/backend/unspecified_values.c
	worker/llvm/builtin_archive.c worker/llvm/calls.c worker/llvm/dependency_tracker.c
	worker/llvm/inline_assembly.c worker/llvm/module.c worker/llvm/recorded_options.c)
set_target_properties(amdocl-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libdir})
target_compile_definitions(amdocl-worker PRIVATE CLANG_INCLUDE_DIR="${LLVM_22_DIR}/lib/clang/22/include")
target_compile_options(amdocl-worker PRIVATE $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
target_link_libraries(amdocl-worker PRIVATE acl_llvm_core llvm_bridge Threads::Threads)
# The sanitizers bring their own allocator, and reserve more memory than any limit allows.
if(NOT UNDERSTUDY_SANITIZE)
	target_compile_definitions(amdocl-worker PRIVATE LIMIT_MEMORY)
	# LLVM spends a tenth less time with this allocator than with libc's.
	target_link_libraries(amdocl-worker PRIVATE ${MIMALLOC_LIBRARY})
endif()
add_dependencies(amdocl-compiler amdocl-worker)
install(TARGETS amdocl-worker DESTINATION ${UNDERSTUDY_LIBDIR})

add_executable(build-builtin-archive worker/llvm/build_builtin_archive.c
	worker/llvm/builtin_corrections.c)
target_link_libraries(build-builtin-archive PRIVATE acl_llvm_core)

# acl_add_builtin_archive(NAME BITCODE...): see worker/llvm/builtin_archive.h.
function(acl_add_builtin_archive name)
	set(file ${libdir}/${name}.slices)
	add_custom_command(OUTPUT ${file} DEPENDS build-builtin-archive ${ARGN}
		COMMAND build-builtin-archive ${file} ${ARGN})
	add_custom_target(${name}-archive DEPENDS ${file})
	add_dependencies(amdocl-compiler ${name}-archive)
	install(FILES ${file} DESTINATION ${UNDERSTUDY_LIBDIR})
endfunction()

acl_add_builtin_archive(amdgcn ${DEVICE_LIBRARIES_DIR}/opencl.bc ${DEVICE_LIBRARIES_DIR}/ocml.bc
	${DEVICE_LIBRARIES_DIR}/ockl.bc)

add_subdirectory(worker/frontend/amdil)
add_subdirectory(worker/frontend/brig)
add_subdirectory(worker/backend/hsail)
add_subdirectory(worker/backend/x86)
add_subdirectory(jit)
add_subdirectory(disassembler)
