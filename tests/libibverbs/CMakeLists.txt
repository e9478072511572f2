file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include
	${PROJECT_SOURCE_DIR}/include/infiniband/*.h)
list(FILTER headers EXCLUDE REGEX "/mad")
understudy_add_abi_tests(ibverbs HEADERS ${headers})

file(GLOB list_files */CMakeLists.txt)
foreach(list_file ${list_files})
	cmake_path(GET list_file PARENT_PATH test_directory)
	add_subdirectory(${test_directory})
endforeach()
