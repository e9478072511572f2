# These tests run kernels on the CPU target. Debian 13 has no HSAILasm to assemble them.
find_program(HSAILASM HSAILasm)
if(NOT TARGET cpu_program OR NOT HSAILASM)
	return()
endif()

add_library(acl_brig_forms STATIC forms.c patterns.c)
target_link_libraries(acl_brig_forms PUBLIC cpu_program acl_core)

foreach(name kernels rejections)
	understudy_add_cmocka_test(acl_brig_${name} SOURCES ${name}.c LIBRARIES acl_brig_forms LABELS asan)
endforeach()
understudy_add_cmocka_test(acl_brig_host SOURCES host.c LIBRARIES acl_brig_forms)
target_compile_options(acl_brig_host PRIVATE -frounding-math -ffp-contract=off)
understudy_add_test(acl_brig_host_many COMMAND acl_brig_host 30000 LABELS long)
if(TARGET gccbrig_launcher)
	understudy_add_cmocka_test(acl_brig_reference SOURCES reference.c
		LIBRARIES acl_brig_forms gccbrig_launcher)
endif()

understudy_add_test_program(acl-brig-amd-files SOURCES amd_files.c LIBRARIES acl_test_common)
understudy_add_test_program(acl-brig-samples SOURCES samples.c LIBRARIES acl_brig_forms)

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
# The fuzzer takes the place of the worker's main().
understudy_add_fuzzer(acl_fuzz_brig SOURCES ${PROJECT_SOURCE_DIR}/tests/fuzz/acl_brig.c
	LIBRARIES "$<FILTER:$<TARGET_OBJECTS:amdocl-worker>,EXCLUDE,/main\\.c>"
		acl_amdil_syntax acl_llvm_core llvm_bridge
	SEEDS ${seeds} RUNS 2000)
add_dependencies(acl_fuzz_brig amdocl-worker)
if(TEST acl_fuzz_brig)
	# C++ is enabled only in aclcompiler/. In this directory its link command would be empty.
	set_target_properties(acl_fuzz_brig PROPERTIES LINKER_LANGUAGE C)
	understudy_add_test(acl_fuzz_brig_seeds LABELS fuzz
		COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/assemble-seeds ${seeds})
	set_tests_properties(acl_fuzz_brig_seeds PROPERTIES FIXTURES_SETUP brig_seeds)
	set_tests_properties(acl_fuzz_brig PROPERTIES FIXTURES_REQUIRED brig_seeds)
endif()
