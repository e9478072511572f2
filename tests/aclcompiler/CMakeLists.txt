understudy_add_abi_tests(amdocl-compiler HEADERS acl/acl.h acl/aclTypes.h acl/ocl.h acl/oclTypes.h)

add_library(acl_test_common STATIC common.c fixtures.c)
target_link_libraries(acl_test_common PUBLIC test_support amdocl-compiler)
target_compile_definitions(acl_test_common PUBLIC DEVICE_LIBRARIES_DIR="${DEVICE_LIBRARIES_DIR}")

foreach(name container targets vendor_binaries)
	understudy_add_cmocka_test(acl_${name} SOURCES ${name}.c LIBRARIES acl_test_common LABELS unit)
endforeach()
foreach(name cache compat07 compile gpu_code languages options printf released rocclr units)
	understudy_add_cmocka_test(acl_${name} SOURCES ${name}.c LIBRARIES acl_test_common LABELS asan)
endforeach()
understudy_add_cmocka_test(acl_crash_isolation SOURCES crash_isolation.c LIBRARIES acl_test_common LABELS asan tsan)
understudy_add_cmocka_test(acl_faults SOURCES faults.c LIBRARIES acl_test_common failing_malloc LABELS asan)

understudy_add_cmocka_test(acl_clients SOURCES ../integration/acl_clients.c fixtures.c LABELS asan)
target_include_directories(acl_clients PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_dependencies(acl_clients amdocl-compiler)

understudy_add_test_program(acl-corpus SOURCES ../integration/acl_corpus.c LIBRARIES acl_test_common)
understudy_add_test_program(acl-bench SOURCES ../bench/acl_bench.c LIBRARIES acl_test_common acl_core)

set(fuzz ${PROJECT_SOURCE_DIR}/tests/fuzz)
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
file(MAKE_DIRECTORY ${seeds})
understudy_add_fuzzer(acl_fuzz_bif SOURCES ${fuzz}/acl_bif.c LIBRARIES amdocl-compiler
	SEEDS ${seeds} RUNS 10000)
understudy_add_fuzzer(acl_fuzz_options LIBRARIES acl_core SEEDS ${fuzz}/seeds/acl_options
	SOURCES ${fuzz}/acl_options.c)
understudy_add_fuzzer(acl_fuzz_mangling LIBRARIES acl_core SEEDS ${fuzz}/seeds/acl_mangling
	SOURCES ${fuzz}/acl_mangling.c ${PROJECT_SOURCE_DIR}/aclcompiler/worker/llvm/mangling.c)
if(TEST acl_fuzz_bif)
	understudy_add_test_program(acl-seeds SOURCES seeds.c LIBRARIES acl_test_common)
	understudy_add_test(acl_fuzz_seeds LABELS fuzz COMMAND acl-seeds ${seeds})
	set_tests_properties(acl_fuzz_seeds PROPERTIES FIXTURES_SETUP acl_seeds)
	set_tests_properties(acl_fuzz_bif PROPERTIES FIXTURES_REQUIRED acl_seeds)
endif()

set(integration ${PROJECT_SOURCE_DIR}/tests/integration)
understudy_add_test(acl_command COMMAND ${integration}/aclc-commands)
understudy_add_test(acl_code_quality_sample
	COMMAND ${integration}/gpu-code-quality gfx900 gaussian sharpen denoiseprofile)
understudy_add_test(acl_code_quality LABELS long COMMAND ${integration}/gpu-code-quality gfx900)

understudy_add_test(acl_gfx7_nested_minimums COMMAND ${integration}/gfx7-nested-minimums)

set(corpora ${integration}/opencl-corpora)
understudy_add_test(acl_corpora_sample COMMAND ${corpora} 19 gfx700 gfx803 gfx942 gfx1030 gfx1201)
foreach(chip gfx600 gfx700 gfx803 gfx900 gfx942 gfx1030 gfx1100 gfx1201)
	understudy_add_test(acl_corpora_${chip} LABELS long COMMAND ${corpora} 1 ${chip})
endforeach()

# Debian 13 has no gccbrig, so the tests that need it exist only where it is installed.
find_program(GCCBRIG gccbrig-11)
if(GCCBRIG AND NOT CMAKE_CROSSCOMPILING)
	add_library(gccbrig_launcher STATIC ../harness/gccbrig.c)
	target_include_directories(gccbrig_launcher PUBLIC ${PROJECT_SOURCE_DIR}/tests/harness)
	target_link_libraries(gccbrig_launcher PRIVATE acl_core)
endif()

add_subdirectory(aclc)
add_subdirectory(cpu)
add_subdirectory(amdil)
add_subdirectory(brig)
add_subdirectory(disassembler)
add_subdirectory(hsail_output)
add_subdirectory(spir)

if(CMAKE_C_FLAGS MATCHES --coverage)
	target_sources(amdocl-worker PRIVATE count_at_exit.c)
	target_link_options(amdocl-worker PRIVATE LINKER:--wrap=_exit)
endif()
