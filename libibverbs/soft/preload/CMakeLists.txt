# The connection manager is also linked into `understudy` and a fuzzer.
set(cm_sources address binding busy_poll command connection descriptor device_file event handle
	handshake host id listeners membership path query resolve segment timer util worker)
list(TRANSFORM cm_sources REPLACE .+ ../cm/\\0.c)
add_library(soft_cm STATIC ${cm_sources}
	../base/thread.c ../shm/directory.c ../shm/lease.c ../shm/monitor.c ../shm/port.c)
target_include_directories(soft_cm PUBLIC
	${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/libibverbs)
target_link_libraries(soft_cm PUBLIC Threads::Threads)

# The object that `understudy run --soft` preloads. It needs only libc, and has no version script,
# because its unversioned symbols must override every version of libc's.
add_library(understudy-soft MODULE attribute.c hooks.c libc_files.c libc_heap.c libc_memory.c
	libc_paths.c libc_signals.c redirect.c tree.c)
target_link_libraries(understudy-soft PRIVATE soft_cm)
set_target_properties(soft_cm understudy-soft PROPERTIES C_VISIBILITY_PRESET hidden)
set_target_properties(understudy-soft PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_options(understudy-soft PRIVATE LINKER:-z,nodelete,-z,now)
install(TARGETS understudy-soft LIBRARY DESTINATION ${UNDERSTUDY_LIBDIR})

# A sanitizer's runtime calls these before it is initialized.
set_source_files_properties(hooks.c libc_heap.c libc_memory.c libc_signals.c
	PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
	target_compile_definitions(soft_cm PRIVATE _FILE_OFFSET_BITS=64)
	set_source_files_properties(tree.c PROPERTIES COMPILE_DEFINITIONS _FILE_OFFSET_BITS=64)
endif()
