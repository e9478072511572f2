add_executable(aclc binary_report.c common.c compile.c dependency_file.c disassemble.c input.c
	listing.c main.c options.c report.c show.c targets.c
	run/argument.c run/guard_pages.c run/launch.c run/numbers.c run/run.c)
target_link_libraries(aclc PRIVATE amdocl-compiler acl_core tools_common
	PkgConfig::JSON_C Threads::Threads)

cmake_path(ABSOLUTE_PATH UNDERSTUDY_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
	OUTPUT_VARIABLE libdir)
cmake_path(RELATIVE_PATH libdir BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
# The build and install trees share one RPATH. CMake would pad a separate build RPATH with empty
# entries, which the loader treats as ".".
set_target_properties(aclc PROPERTIES BUILD_WITH_INSTALL_RPATH ON
	INSTALL_RPATH "$ORIGIN/${libdir};$ORIGIN/../lib")
install(TARGETS aclc)
