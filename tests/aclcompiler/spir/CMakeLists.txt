# These tests run kernels on the CPU target.
if(TARGET cpu_program)
	add_library(acl_ir_fixtures STATIC ir_fixtures.c)
	target_link_libraries(acl_ir_fixtures PUBLIC cpu_program)
	foreach(name amd_ir spir_1_2)
		understudy_add_cmocka_test(acl_${name} SOURCES ${name}.c LIBRARIES acl_ir_fixtures LABELS asan)
	endforeach()
endif()
