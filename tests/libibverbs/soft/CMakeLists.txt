add_library(soft_peer_process STATIC peer_process.c)
target_link_libraries(soft_peer_process PUBLIC verbs_qp_pair)

understudy_add_cmocka_test(soft_device SOURCES device.c LIBRARIES soft_peer_process LABELS unit tsan)
understudy_add_cmocka_test(soft_descriptors SOURCES descriptors.c LIBRARIES soft_peer_process LABELS unit)
understudy_add_cmocka_test(soft_strictness SOURCES strictness.c LIBRARIES soft_peer_process LABELS unit)
understudy_add_cmocka_test(soft_shared_memory SOURCES shared_memory.c LIBRARIES soft_peer_process)
understudy_add_cmocka_test(soft_fault_injection SOURCES fault_injection.c LIBRARIES soft_peer_process)
understudy_add_cmocka_test(soft_xrc SOURCES xrc.c LIBRARIES soft_peer_process LABELS unit tsan)
understudy_add_cmocka_test(soft_one_sided SOURCES one_sided.c LIBRARIES soft_peer_process LABELS asan)
understudy_add_cmocka_test(soft_lifetime SOURCES lifetime.c LIBRARIES soft_peer_process LABELS asan)
understudy_add_cmocka_test(soft_unmapping SOURCES unmapping.c LIBRARIES soft_peer_process LABELS asan)
understudy_add_cmocka_test(soft_interleaving SOURCES interleaving.c LIBRARIES soft_peer_process)
foreach(program interposition stress)
	understudy_add_test_program(soft_${program} SOURCES ${program}.c LIBRARIES soft_peer_process)
	add_dependencies(soft_${program} understudy understudy-soft)
endforeach()
understudy_add_test(soft_interposition COMMAND understudy run --soft -- soft_interposition)
understudy_add_test(soft_stress LABELS asan tsan COMMAND understudy run --soft -- soft_stress)
understudy_add_test_program(soft_unloading SOURCES unloading.c)
target_include_directories(soft_unloading PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_dependencies(soft_unloading ibverbs)
understudy_add_test(soft_unloading
	COMMAND env UNDERSTUDY_SOFT_DEVICES=1 UNDERSTUDY_SOFT_FABRIC=unloading soft_unloading)

# A sanitizer would not survive the failure of its own system calls.
understudy_add_test_program(soft_faults SOURCES faults.c LIBRARIES soft_peer_process failing_malloc)
understudy_add_test(soft_failing_allocations LABELS unit COMMAND soft_faults "*allocation*")
understudy_add_test(soft_failing_system_calls COMMAND soft_faults "*system_call*")
# Opening a device looks at the user's other fabrics. While those come and go, the Nth call varies.
set_tests_properties(soft_failing_allocations soft_failing_system_calls PROPERTIES RUN_SERIAL ON)

understudy_add_test(soft_compat10 LABELS unit COMMAND env UNDERSTUDY_SOFT_DEVICES=1
	UNDERSTUDY_SOFT_FABRIC=compat10 VERBS_DEVICE=soft0 verbs_compat10)

foreach(set pingpong perftest qperf pyverbs out_of_scope)
	understudy_add_test(soft_stock_${set}
		COMMAND ${PROJECT_SOURCE_DIR}/tests/integration/soft-distro-tools ${set})
endforeach()
understudy_add_test(soft_stock_beside_soft_roce LABELS long COMMAND rdma-vm -- env
	SOURCE_DIR=${PROJECT_SOURCE_DIR} OUR_LIBDIR=${PROJECT_BINARY_DIR}/lib
	${PROJECT_SOURCE_DIR}/tests/integration/soft-distro-tools beside_soft_roce)
understudy_add_test(soft_stock_all_sizes LABELS long
	COMMAND ${PROJECT_SOURCE_DIR}/tests/integration/soft-distro-tools all_sizes)

understudy_add_test_program(bench_soft SOURCES ../../bench/soft.c LIBRARIES soft_peer_process)
understudy_add_test_program(bench_soft_scaling SOURCES ../../bench/soft_scaling.c
	LIBRARIES soft_peer_process)
understudy_add_fuzzer(fuzz_soft_shared_state SOURCES ../../fuzz/soft_shared_state.c
	LIBRARIES soft_peer_process RUNS 1000)
target_include_directories(fuzz_soft_shared_state PRIVATE ${PROJECT_SOURCE_DIR}/libibverbs)
