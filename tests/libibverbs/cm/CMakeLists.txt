add_library(cm_fixture STATIC fixture.c pool.c)
target_link_libraries(cm_fixture PUBLIC test_support rdmacm ibverbs)
foreach(program conformance features preload processes)
	understudy_add_test_program(cm_${program} SOURCES ${program}.c LIBRARIES cm_fixture)
endforeach()

# add_cm_test(NAME COMMAND ARG... [LABELS LABEL...]) runs on the private fabric NAME.
function(add_cm_test name)
	cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;LABELS")
	understudy_add_test(${name} LABELS ${arg_LABELS} COMMAND env CM_DEVICE=soft0
		UNDERSTUDY_EXPLAIN=0 UNDERSTUDY_SOFT_FABRIC=${name} ${arg_COMMAND})
endfunction()

set(run understudy run --soft --)
add_cm_test(cm_conformance COMMAND ${run} cm_conformance LABELS asan)
add_cm_test(cm_conformance_roce COMMAND understudy run --soft=roce -- cm_conformance LABELS asan)
add_cm_test(cm_features COMMAND UNDERSTUDY_SOFT_DEVICES=2 ${run} cm_features LABELS asan)
add_cm_test(cm_disconnect_timeout COMMAND ${run} cm_features long LABELS long)
add_cm_test(cm_preload COMMAND ${run} cm_preload LABELS asan)
add_cm_test(cm_processes COMMAND ${run} cm_processes LABELS asan)
understudy_add_test(cm_conformance_on_soft_roce COMMAND rdma-vm -- env CM_DEVICE=rxe0 cm_conformance)

understudy_add_test_program(cm_wait_for_listener SOURCES wait_for_listener.c LIBRARIES soft_cm)
foreach(example cm-client cm-server)
	understudy_add_test_program(${example} SOURCES ${PROJECT_SOURCE_DIR}/docs/examples/${example}.c
		LIBRARIES rdmacm ibverbs)
endforeach()

set(software ${PROJECT_SOURCE_DIR}/tests/integration/soft-rdma-software)
foreach(set sysfs cleanup examples rdmacm rsockets perftest ucx libfabric applications mpi pyverbs)
	understudy_add_test(soft_software_${set} COMMAND ${software} ${set})
endforeach()
foreach(set rdmacm ucx libfabric mpi)
	understudy_add_test(soft_software_${set}_roce LABELS long COMMAND ${software} ${set} --soft=roce)
endforeach()
understudy_add_test(soft_software_cleanup_on_overlayfs COMMAND on-overlayfs ${software} cleanup)
understudy_add_test(soft_software_latest LABELS long COMMAND ${software} latest)
understudy_add_test(soft_software_beside_adapter LABELS long
	COMMAND rdma-vm -- ${software} beside_adapter)
understudy_add_test(soft_containers COMMAND ${PROJECT_SOURCE_DIR}/tests/integration/soft-containers)

understudy_add_test_program(bench_cm SOURCES ../../bench/cm.c LIBRARIES cm_fixture)
understudy_add_test_program(bench_preload SOURCES ../../bench/preload.c)
understudy_add_fuzzer(fuzz_cm_commands SOURCES ../../fuzz/cm_commands.c LIBRARIES soft_cm
	SEEDS ${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/cm-commands RUNS 3000)
