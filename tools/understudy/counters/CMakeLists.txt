pkg_check_modules(IBNETDISC IMPORTED_TARGET GLOBAL libibnetdisc)
if(NOT IBNETDISC_FOUND OR NOT TARGET ibmad OR NOT TARGET osmcomp)
	message(NOTICE "Not building \"understudy counters\", which needs: libibmad, complib, "
		"and the pkg-config module libibnetdisc")
	return()
endif()

add_executable(understudy-counters main.c options.c topology.c link.c path.c scan.c counter.c
	progress.c report.c output.c format_table.c format_json.c format_prometheus.c
	${verbs_source_dir}/diagnostics/json.c)
target_include_directories(understudy-counters PRIVATE ${verbs_source_dir})
target_link_libraries(understudy-counters PRIVATE
	tools_common ibmad osmcomp PkgConfig::IBNETDISC PkgConfig::IBUMAD Threads::Threads)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
	target_compile_definitions(understudy-counters PRIVATE _FILE_OFFSET_BITS=64)
endif()
# It needs our libibmad whatever LD_LIBRARY_PATH says, which takes DT_RPATH.
target_link_options(understudy-counters PRIVATE LINKER:--disable-new-dtags)
set_target_properties(understudy-counters PROPERTIES
	RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
	BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
install(TARGETS understudy-counters DESTINATION ${UNDERSTUDY_LIBDIR})
