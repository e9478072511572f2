add_library(test_support STATIC support.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_support PUBLIC
	OUR_LIBDIR="${PROJECT_BINARY_DIR}/lib"
	ORIGINAL_LIBDIR="${ORIGINAL_LIBDIR}"
	TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA Threads::Threads)

# Separate from test_support, because linking it replaces the program's allocator.
add_library(failing_malloc OBJECT failing_malloc.c)

understudy_add_test(lint_layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-layers-test)
