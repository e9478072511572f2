if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
	return()
endif()
set(tests ${PROJECT_SOURCE_DIR}/tests)

add_library(cpu_launch STATIC ${PROJECT_SOURCE_DIR}/tools/aclc/run/launch.c)
target_include_directories(cpu_launch PUBLIC ${PROJECT_SOURCE_DIR}/tools/aclc)
target_link_libraries(cpu_launch PUBLIC amdocl-compiler Threads::Threads)
add_library(hsail_round_trip STATIC ${tests}/harness/hsail_round_trip.c)
target_include_directories(hsail_round_trip PUBLIC ${tests}/harness)
target_link_libraries(hsail_round_trip PUBLIC amdocl-compiler)
add_library(cpu_program STATIC program.c)
target_link_libraries(cpu_program PUBLIC cpu_launch hsail_round_trip acl_test_common m)

set(opencl ${tests}/harness/opencl)
add_library(acl_opencl MODULE ${opencl}/api.c ${opencl}/cpu_device.c ${opencl}/host_buffers.c)
add_library(acl_opencl_emulator MODULE ${opencl}/api.c ${opencl}/emulator_device.c)
foreach(target acl_opencl acl_opencl_emulator)
	set_target_properties(${target} PROPERTIES
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
	target_link_libraries(${target} PRIVATE cpu_launch hsail_round_trip)
endforeach()
add_executable(cpu_kernels ${tests}/bench/cpu_kernels.c)
target_link_libraries(cpu_kernels PRIVATE OpenCL m)

understudy_add_cmocka_test(acl_cpu_language SOURCES language.c LIBRARIES cpu_program LABELS asan)
understudy_add_cmocka_test(acl_cpu_barriers SOURCES barriers.c LIBRARIES cpu_program LABELS asan)
understudy_add_cmocka_test(acl_cpu_image SOURCES image.c LIBRARIES cpu_program failing_malloc LABELS asan)
understudy_add_cmocka_test(acl_cpu_targets SOURCES targets.c LIBRARIES cpu_program LABELS asan)
understudy_add_cmocka_test(acl_dialect SOURCES ../dialect.c LIBRARIES cpu_program LABELS asan)
understudy_add_test(acl_cpu_aclc_run COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/aclc-run)
understudy_add_test(acl_cpu_manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual-example)
understudy_add_test(acl_cpu_barriers_many COMMAND acl_cpu_barriers 1500 LABELS long)

understudy_add_test_program(acl_cpu_maths SOURCES math_functions.c LIBRARIES cpu_program)
understudy_add_test(acl_cpu_maths COMMAND acl_cpu_maths host float double float4)
foreach(chip host Generic)
	understudy_add_test(acl_cpu_maths_${chip} LABELS long COMMAND acl_cpu_maths ${chip}
		float float2 float3 float4 float8 float16
		double double2 double3 double4 double8 double16)
endforeach()

understudy_add_test_program(acl_cpu_leaks SOURCES leaks.c LIBRARIES cpu_program)
# mallinfo2() counts the freed chunks of this cache as used.
set(leak_test env GLIBC_TUNABLES=glibc.malloc.tcache_count=0 acl_cpu_leaks)
understudy_add_test(acl_cpu_leaks COMMAND ${leak_test} 200)
understudy_add_test(acl_cpu_leaks_1000 COMMAND ${leak_test} 1000 LABELS long)

understudy_add_test(acl_cpu_piglit_sample COMMAND ${tests}/integration/piglit-cpu 11)
understudy_add_test(acl_cpu_piglit LABELS long COMMAND ${tests}/integration/piglit-cpu 1)

understudy_add_fuzzer(acl_cpu_fuzz_loader SOURCES ${tests}/fuzz/cpu_loader.c LIBRARIES amdocl-compiler)
