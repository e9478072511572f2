file(GLOB headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS
	${PROJECT_SOURCE_DIR}/include/complib/*.h)
understudy_add_abi_tests(osmcomp HEADERS ${headers})
understudy_add_layout_test(cl_layouts REFERENCE /usr/include/infiniband
	EXCEPT ${CMAKE_CURRENT_SOURCE_DIR}/layout-exceptions HEADERS ${headers})
understudy_add_test(cl_opensm_headers LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-opensm-headers)

# add_complib_test(NAME [LIBRARY...] [LABELS LABEL...]) builds NAME_test.c as cl_NAME.
set(test_programs)
macro(add_complib_test name)
	understudy_add_cmocka_test(cl_${name} SOURCES ${name}_test.c LIBRARIES osmcomp ${ARGN})
	list(APPEND test_programs $<TARGET_FILE:cl_${name}>)
endmacro()

# Each model test runs in three configurations: our headers and library, the original headers with
# our library, and our headers with the original library.
foreach(name heap list map pool vector)
	add_complib_test(${name} failing_malloc LABELS unit)
	if(NOT CMAKE_CROSSCOMPILING)
		understudy_add_cmocka_test(cl_${name}_their_headers SOURCES ${name}_test.c
			LIBRARIES osmcomp failing_malloc DISTRIBUTION_HEADERS LABELS asan)
		target_include_directories(cl_${name}_their_headers SYSTEM PRIVATE /usr/include/infiniband)
		understudy_add_test(cl_${name}_their_library COMMAND ${CMAKE_COMMAND} -E env
			MODELS_ON_ORIGINAL=1 LD_LIBRARY_PATH=${ORIGINAL_LIBDIR} $<TARGET_FILE:cl_${name}>)
	endif()
endforeach()

foreach(name clock_step dispatcher event thread timer wheel)
	add_complib_test(${name} LABELS unit tsan)
endforeach()
foreach(name event thread timer)
	understudy_add_test(cl_${name}_all_rounds LABELS long
		COMMAND ${CMAKE_COMMAND} -E env ALL_ROUNDS=1 $<TARGET_FILE:cl_${name}>)
endforeach()
if(UNDERSTUDY_SANITIZE MATCHES thread OR CMAKE_CROSSCOMPILING)
	target_compile_definitions(cl_timer PRIVATE NO_THREADS_AFTER_FORK)
endif()
if(CMAKE_CROSSCOMPILING)
	target_compile_definitions(cl_thread PRIVATE CROSS_BUILD)
endif()
add_complib_test(lifetime failing_malloc LABELS unit tsan)
add_complib_test(node_names LABELS unit)
understudy_add_cmocka_test(cl_small_calls SOURCES misc_test.c LIBRARIES osmcomp LABELS unit)
understudy_add_cmocka_test(cl_original SOURCES reference_test.c LIBRARIES osmcomp)
list(APPEND test_programs $<TARGET_FILE:cl_small_calls> $<TARGET_FILE:cl_original>)
understudy_add_test(cl_exports_used LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports-used ${test_programs})

set(integration_directory ${PROJECT_SOURCE_DIR}/tests/integration)
foreach(engine minhop updn ftree sssp dfsssp lash)
	understudy_add_test(cl_opensm_routes_${engine}
		COMMAND ${integration_directory}/opensm-routes ${engine})
endforeach()
understudy_add_test(cl_opensm_in_service COMMAND ${integration_directory}/opensm-functional)
if(UNDERSTUDY_IBMAD)
	foreach(scenario failover perfmgr qos sighup)
		understudy_add_test(cl_opensm_${scenario}
			COMMAND ${integration_directory}/opensm-operation ${scenario} ${PROJECT_BINARY_DIR}/lib)
	endforeach()
endif()
understudy_add_test(cl_opensm_sigterm COMMAND ${integration_directory}/opensm-sigterm 5)
understudy_add_test(cl_opensm_sigterm_200 LABELS long
	COMMAND ${integration_directory}/opensm-sigterm 200)

understudy_add_fuzzer(cl_fuzz_node_names SOURCES ../fuzz/node_names.c LIBRARIES osmcomp
	SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/maps)
foreach(name calls containers runtime)
	understudy_add_test_program(complib-${name}
		SOURCES ../bench/complib_${name}.c LIBRARIES osmcomp)
endforeach()
