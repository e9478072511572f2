add_library(mock-rdmav64amzn0 MODULE ${PROJECT_SOURCE_DIR}/tests/understudy/mock_provider.c)
target_compile_definitions(mock-rdmav64amzn0 PRIVATE
	verbs_register_driver_65=verbs_register_driver_64amzn0)
target_include_directories(mock-rdmav64amzn0 PRIVATE ${PROJECT_SOURCE_DIR}/libibverbs)
target_link_libraries(mock-rdmav64amzn0 PRIVATE ibverbs)
set_target_properties(mock-rdmav64amzn0 PROPERTIES
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_executable(verbs_dlopen_link_name dlopen_link_name.c)
add_executable(verbs_with_run_path dlopen_link_name.c)
set_target_properties(verbs_with_run_path PROPERTIES BUILD_RPATH $ORIGIN/../../prefix/lib)

understudy_add_test(verbs_installations COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/providers list)
understudy_add_test(verbs_installations_transfer LABELS long
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/providers transfer)
understudy_add_test(verbs_gid_namespace
	COMMAND env RDMA_VM_CPUS=1 rdma-vm -- ${CMAKE_CURRENT_SOURCE_DIR}/gid-namespace)
understudy_add_test(verbs_check_upstream COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-upstream)
understudy_add_cmocka_test(verbs_many_devices SOURCES many_devices.c LIBRARIES ibverbs LABELS unit)
