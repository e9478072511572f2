# dump-header-abi runs on the build machine. Cross builds use the release build's binary.
if(NOT CMAKE_CROSSCOMPILING AND NOT UNDERSTUDY_SANITIZE)
	find_path(LIBCLANG_INCLUDE clang-c/Index.h HINTS /usr/lib/llvm-22/include REQUIRED)
	find_library(LIBCLANG clang-22 HINTS /usr/lib/llvm-22/lib REQUIRED)
	add_executable(dump-header-abi dump_header_abi.c)
	target_include_directories(dump-header-abi SYSTEM PRIVATE ${LIBCLANG_INCLUDE})
	target_link_libraries(dump-header-abi PRIVATE ${LIBCLANG})
endif()
