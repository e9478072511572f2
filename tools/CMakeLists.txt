set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(common)
add_subdirectory(understudy)
if(aclcompiler IN_LIST UNDERSTUDY_PARTS)
	add_subdirectory(aclc)
endif()
add_subdirectory(install)
