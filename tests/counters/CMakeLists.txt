set(counters_dir ${PROJECT_SOURCE_DIR}/tools/understudy/counters)
understudy_add_cmocka_test(counters_decoding
	SOURCES test_decoding.c ${counters_dir}/counter.c ${counters_dir}/link.c
	LIBRARIES ibmad tools_common LABELS unit)
understudy_add_test(counters_usage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/usage LABELS asan)
understudy_add_test_program(mad_batch_example
	SOURCES ${PROJECT_SOURCE_DIR}/docs/examples/mad_batch.c LIBRARIES ibmad)

# Each is preloaded between a program and libibumad.
add_library(counters_fault_injector MODULE fault_injector.c)
add_library(counters_fabric_model MODULE ../bench/fabric_model.c)
foreach(module counters_fault_injector counters_fabric_model)
	target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR}/include)
	set_target_properties(${module} PROPERTIES
		LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

set(compare ${CMAKE_CURRENT_SOURCE_DIR}/compare-with-perfquery)
understudy_add_test(counters_values_32 COMMAND ${compare} 32)
understudy_add_test(counters_values_648 COMMAND ${compare} 648 LABELS long)
understudy_add_test(counters_values_10368 COMMAND ${compare} 10368 LABELS long)
foreach(script faults output rates promtool)
	understudy_add_test(counters_${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script})
endforeach()
