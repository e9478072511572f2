# From the lowest layer up. Each directory includes only earlier ones, and the headers in abi/.
understudy_library(ibverbs 1
	abi/qp_state_table.c
	sys/cdev.c sys/discover.c sys/discover_netlink.c sys/discover_sysfs.c sys/dma_heap.c
	sys/dso.c sys/fork_ranges.c sys/gid_sysfs.c sys/interface.c sys/neighbour.c sys/netlink.c
	sys/pages.c sys/pkey.c sys/route.c sys/sysfs.c
	uverbs/method.c uverbs/write.c
	cmd/ah.c cmd/comp_cntr.c cmd/context.c cmd/counters.c cmd/cq.c cmd/destroy.c cmd/device.c
	cmd/dma.c cmd/domain.c cmd/flow.c cmd/flow_action.c cmd/gid.c cmd/marshal.c cmd/mr.c
	cmd/port.c cmd/post.c cmd/qp.c cmd/qp_create.c cmd/srq.c cmd/wq.c
	provider/abi_layout.c provider/abi_shims.c provider/context.c provider/device.c
	provider/device_list.c provider/driver_table.c provider/loader.c provider/log.c
	provider/match.c provider/ops.c provider/provider_file.c provider/registry.c
	provider/release.c provider/release_range.c provider/search.c
	diagnostics/call.c diagnostics/cdev_access.c diagnostics/diagnose.c
	diagnostics/diagnose_ah.c diagnostics/diagnose_device.c diagnostics/diagnose_modify_qp.c
	diagnostics/diagnose_mr.c diagnostics/diagnose_queue.c diagnostics/diagnose_vma.c
	diagnostics/interceptor.c diagnostics/json.c diagnostics/memlock.c
	diagnostics/object_tracker.c diagnostics/reflection.c diagnostics/trace.c
	soft/base/access_barrier.c soft/base/explain.c soft/base/fault_handler.c
	soft/base/guarded_copy.c soft/base/id_table.c soft/base/interval_tree.c
	soft/base/page_mark.c soft/base/rcu.c soft/base/spinlock.c soft/base/thread.c
	soft/base/timer_heap.c
	soft/shm/block.c soft/shm/cma.c soft/shm/directory.c soft/shm/doorbell.c soft/shm/fabric.c
	soft/shm/port.c soft/shm/shared_object.c
	soft/core/context.c soft/core/cq.c soft/core/events.c soft/core/memory_watch.c
	soft/core/mkey.c soft/core/node.c soft/core/opcode.c soft/core/path.c soft/core/peer.c
	soft/core/qp.c soft/core/recv_queue.c soft/core/section.c soft/core/unmap_monitor.c
	soft/protocol/backlog.c soft/protocol/control_events.c soft/protocol/direct.c
	soft/protocol/execute.c soft/protocol/poll.c soft/protocol/progress.c
	soft/protocol/requester.c soft/protocol/responder.c soft/protocol/response.c
	soft/protocol/retry.c soft/protocol/validate.c
	soft/verbs/address.c soft/verbs/cq.c soft/verbs/create_qp.c soft/verbs/modify_qp.c
	soft/verbs/mr.c soft/verbs/post.c soft/verbs/process.c soft/verbs/query.c
	soft/verbs/srq.c soft/verbs/wr_builder.c soft/verbs/xrc.c
	soft/provider.c
	api/ah.c api/comp_cntr.c api/context.c api/cq.c api/device.c api/events.c api/fork.c
	api/gid.c api/import_export.c api/mr.c api/names.c api/pd.c api/port.c api/qp.c api/rate.c
	api/srq.c
	compat10/channel.c compat10/cq.c compat10/data_path.c compat10/device.c compat10/pd.c
	compat10/qp.c compat10/srq.c)
understudy_register_link_name(ibverbs)

# LTO inlines across the three layers of a command, and across the software device's data path.
# INTERPROCEDURAL_OPTIMIZATION would select Clang's ThinLTO, which cannot link this library.
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
	target_compile_options(ibverbs PRIVATE -flto)
	target_link_options(ibverbs PRIVATE -flto $<$<C_COMPILER_ID:GNU>:-flto-partition=one>)
	file(GLOB_RECURSE soft_sources soft/*.c)
	set_source_files_properties(${soft_sources} PROPERTIES COMPILE_OPTIONS "-fno-plt;-fno-tree-vectorize")
endif()

target_compile_definitions(ibverbs PRIVATE
	SYSTEM_PROVIDER_DIRECTORY="${UNDERSTUDY_SYSTEM_PROVIDERS}")
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
	target_compile_definitions(ibverbs PRIVATE _FILE_OFFSET_BITS=64)
endif()
# Most versioned functions have no caller in C, and so no declaration.
target_compile_options(ibverbs PRIVATE -Wno-missing-prototypes)
# Providers stay loaded, and keep pointers into the library.
target_link_options(ibverbs PRIVATE LINKER:-z,nodelete)

add_subdirectory(soft/preload)
