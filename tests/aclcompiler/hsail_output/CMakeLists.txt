set(tests ${PROJECT_SOURCE_DIR}/tests)
set(piglit ${tests}/integration/piglit-hsail)

understudy_add_fuzzer(acl_fuzz_hsail_link LIBRARIES acl_core SEEDS ${tests}/fuzz/seeds/acl_hsail_link
	SOURCES ${tests}/fuzz/acl_hsail_link.c ${PROJECT_SOURCE_DIR}/aclcompiler/worker/backend/hsail/link.c)

# Debian 13 has no HSAILasm.
find_program(HSAILASM HSAILasm)
if(NOT HSAILASM OR NOT TARGET cpu_program)
	return()
endif()

understudy_add_cmocka_test(acl_hsail_output SOURCES api.c LIBRARIES cpu_program LABELS asan)
understudy_add_cmocka_test(acl_hsail_link SOURCES link.c LIBRARIES cpu_program LABELS asan)
understudy_add_test(acl_hsail_kernels COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare-kernels)
understudy_add_test(acl_hsail_maths LABELS long
	COMMAND env HSAIL_CHIP=gfx900 acl_cpu_maths host float double)
understudy_add_test(acl_hsail_barriers COMMAND env HSAIL_CHIP=gfx900 acl_cpu_barriers LABELS long)
understudy_add_test(acl_hsail_piglit COMMAND ${piglit} cpu 1 LABELS long)

if(TARGET gccbrig_launcher)
	set(opencl ${tests}/harness/opencl)
	add_library(acl_opencl_gccbrig MODULE ${opencl}/api.c ${opencl}/gccbrig_device.c
		${opencl}/host_buffers.c)
	set_target_properties(acl_opencl_gccbrig PROPERTIES
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
	target_link_libraries(acl_opencl_gccbrig PRIVATE cpu_launch gccbrig_launcher hsail_round_trip)
	understudy_add_test(acl_hsail_piglit_gccbrig_sample COMMAND ${piglit} gccbrig 59)
	understudy_add_test(acl_hsail_piglit_gccbrig COMMAND ${piglit} gccbrig 1 LABELS long)
endif()
