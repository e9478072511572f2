understudy_add_fuzzer(acl_fuzz_amdil SOURCES ${PROJECT_SOURCE_DIR}/tests/fuzz/amdil.c
	LIBRARIES acl_amdil_syntax SEEDS ${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/amdil)

# These tests run kernels on the CPU target.
if(TARGET cpu_program)
	add_library(acl_amdil_kernel STATIC kernel.c)
	target_link_libraries(acl_amdil_kernel PUBLIC cpu_program acl_core)
	foreach(name arithmetic encodings execution rejection)
		understudy_add_cmocka_test(acl_amdil_${name} SOURCES ${name}.c LIBRARIES acl_amdil_kernel
			LABELS asan)
	endforeach()
	add_dependencies(acl_amdil_encodings aclc)
	understudy_add_test_program(acl-amdil-samples LIBRARIES cpu_program acl_core
		SOURCES ${PROJECT_SOURCE_DIR}/tests/integration/acl_amdil_samples.c)
endif()
