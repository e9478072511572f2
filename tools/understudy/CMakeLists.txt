# The doctor loads libibverbs at run time. The program compiles in a few stateless helpers.
set(verbs_source_dir ${PROJECT_SOURCE_DIR}/libibverbs)
set(verbs_sources diagnostics/cdev_access.c diagnostics/json.c diagnostics/memlock.c
	provider/abi_layout.c provider/provider_file.c provider/release.c provider/release_range.c
	provider/search.c sys/dso.c sys/interface.c)
list(TRANSFORM verbs_sources PREPEND ${verbs_source_dir}/)
add_executable(understudy main.c libdir.c run.c run_providers.c
	doctor.c doctor_device.c doctor_host.c report.c ${verbs_sources})
target_include_directories(understudy PRIVATE ${PROJECT_SOURCE_DIR}/include ${verbs_source_dir})
target_link_libraries(understudy PRIVATE tools_common)
# libibverbs has a weak reference to this function, and passes its diagnoses to it.
target_link_options(understudy PRIVATE LINKER:--export-dynamic-symbol=understudy_receive_diagnosis)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
	target_compile_definitions(understudy PRIVATE _FILE_OFFSET_BITS=64)
endif()

cmake_path(ABSOLUTE_PATH UNDERSTUDY_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
	OUTPUT_VARIABLE libdir)
cmake_path(RELATIVE_PATH libdir BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(understudy PRIVATE
	LIBDIR_FROM_BINDIR="${libdir}" VERSION="${PROJECT_VERSION}"
	SYSTEM_PROVIDER_DIRECTORY="${UNDERSTUDY_SYSTEM_PROVIDERS}")
install(TARGETS understudy)

target_sources(understudy PRIVATE counters/launcher.c)
add_subdirectory(counters)

if(libibverbs IN_LIST UNDERSTUDY_PARTS)
	target_sources(understudy PRIVATE soft.c soft_status.c ${verbs_source_dir}/soft/shm/doorbell.c)
	target_link_libraries(understudy PRIVATE soft_cm)
endif()
