add_library(parity_harness OBJECT transcript.c scenarios/fixture.c
	kernel/commands.c kernel/ioctl.c kernel/libc.c kernel/methods.c kernel/request.c
	kernel/sysfs.c kernel/write.c
	provider/buffers.c provider/operations.c provider/provider.c provider/kernel_operations.c)
target_link_libraries(parity_harness PUBLIC ibverbs)
# Match the library's setting, so that open() and stat() resolve to the same symbols in both.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
	target_compile_definitions(parity_harness PUBLIC _FILE_OFFSET_BITS=64)
endif()

set(scenarios context conversions cq_commands destroy_commands events flow_commands
	memory_commands memory_verbs mlx5 post_commands qp_commands queries receive_commands verbs)
list(TRANSFORM scenarios REPLACE ".+" "scenarios/\\0.c")
understudy_add_test_program(verbs_parity SOURCES main.c ${scenarios} LIBRARIES parity_harness)
understudy_add_test_program(verbs_faults SOURCES faults.c LIBRARIES parity_harness failing_malloc)
# Export the programs' open(), ioctl() and other wrappers, so that they interpose libc's.
set_target_properties(verbs_parity verbs_faults PROPERTIES ENABLE_EXPORTS ON)

set(compare_script ${CMAKE_CURRENT_SOURCE_DIR}/compare)
understudy_add_test(verbs_parity_distribution COMMAND ${compare_script} distribution LABELS asan)
understudy_add_test(verbs_parity_65 COMMAND ${compare_script} 65 LABELS asan)
foreach(release 55 57 61 63 64)
	understudy_add_test(verbs_parity_${release} COMMAND ${compare_script} ${release})
endforeach()
understudy_add_test(verbs_parity_newer_verbs COMMAND ${compare_script} newer-verbs)

# Disable glibc's tcache, so that mallinfo2() counts no freed block as allocated.
understudy_add_test(verbs_faults LABELS unit COMMAND verbs_faults)
set_property(TEST verbs_faults PROPERTY ENVIRONMENT
	GLIBC_TUNABLES=glibc.malloc.tcache_count=0 SYSFS_PATH=${CMAKE_CURRENT_BINARY_DIR}/sys)
