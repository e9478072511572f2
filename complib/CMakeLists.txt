understudy_library(osmcomp 5
	os/atomic.c os/clock.c os/event.c os/spinlock.c os/thread.c os/condvar.c
	container/block.c container/fmap.c container/heap.c container/list.c container/map.c
	container/pool.c container/pool_wrappers.c container/ptr_vector.c container/qlist.c
	container/qmap.c container/rbtree.c container/vector.c
	text/guid_file.c text/log.c text/node_names.c text/status.c
	runtime/dispatcher.c runtime/event_wheel.c runtime/init.c runtime/thread_pool.c
	runtime/timer.c runtime/work_queue.c)
understudy_register_link_name(osmcomp)
# The library casts public structs to private types, which strict aliasing would forbid.
target_compile_options(osmcomp PRIVATE -fno-strict-aliasing)
# Most calls take a few nanoseconds, so a PLT jump or a second cache line has a measurable cost.
target_compile_options(osmcomp PRIVATE -fno-plt -falign-functions=64 -falign-loops=32)

# The SONAMEs of OpenSM 3.3.4 to 3.3.21, whose layouts are the same. See alias/alias.c.
set(alias_map ${CMAKE_CURRENT_SOURCE_DIR}/alias/alias.map)
foreach(soversion 3 4)
	set(alias osmcomp${soversion})
	add_library(${alias} MODULE alias/alias.c)
	set_target_properties(${alias} PROPERTIES
		OUTPUT_NAME osmcomp SUFFIX .so.${soversion} INSTALL_RPATH $ORIGIN
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${alias_map})
	target_link_options(${alias} PRIVATE "LINKER:--version-script=${alias_map}"
		LINKER:-soname,libosmcomp.so.${soversion},--no-as-needed,--strip-all)
	target_link_libraries(${alias} PRIVATE osmcomp)
	install(TARGETS ${alias} LIBRARY DESTINATION ${UNDERSTUDY_LIBDIR})
endforeach()
