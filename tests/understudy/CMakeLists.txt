# Programs whose DT_RPATH names the distribution's libraries, and so overrides LD_LIBRARY_PATH.
foreach(name print_library_path print_dlopen_path)
	add_executable(understudy_${name} ${name}.c)
	target_link_options(understudy_${name} PRIVATE LINKER:--disable-new-dtags,-rpath,${ORIGINAL_LIBDIR})
	set_target_properties(understudy_${name} PROPERTIES SKIP_BUILD_RPATH ON)
endforeach()
target_link_libraries(understudy_print_library_path PRIVATE ibverbs)

add_library(mock-rdmav65 MODULE mock_provider.c)
target_include_directories(mock-rdmav65 PRIVATE ${PROJECT_SOURCE_DIR}/libibverbs)
target_link_libraries(mock-rdmav65 PRIVATE ibverbs)
set_target_properties(mock-rdmav65 PROPERTIES
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

understudy_add_test(understudy_run COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run)
understudy_add_test(understudy_loading COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/loading)
understudy_add_test(understudy_doctor COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/doctor)
understudy_add_test(understudy_doctor_soft LABELS unit
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/doctor-soft)
