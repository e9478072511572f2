# The software device's tests also link these helpers.
add_library(verbs_qp_pair STATIC qp_pair.c)
target_link_libraries(verbs_qp_pair PUBLIC test_support ibverbs PRIVATE verbs_fixture)

understudy_add_test_program(verbs_conformance LIBRARIES verbs_qp_pair
	SOURCES main.c datagrams.c errors.c extended.c queues.c states.c transfers.c windows.c)

set(soft_device_env env UNDERSTUDY_SOFT_DEVICES=1 UNDERSTUDY_SOFT_FABRIC=conformance VERBS_DEVICE=soft0)
understudy_add_test(soft_conformance LABELS unit tsan COMMAND ${soft_device_env} verbs_conformance)
understudy_add_test(soft_conformance_rings_only LABELS unit tsan
	COMMAND ${soft_device_env} UNDERSTUDY_SOFT_RINGS_ONLY=1 verbs_conformance)
understudy_add_test(soft_conformance_on_soft_roce COMMAND rdma-vm -- verbs_conformance)
understudy_add_test(soft_conformance_roce LABELS unit
	COMMAND ${soft_device_env} UNDERSTUDY_SOFT_LINK=roce verbs_conformance)

understudy_add_test_program(verbs_process_conformance LIBRARIES soft_peer_process
	SOURCES processes_main.c host_process.c isolation.c unmapping.c)
understudy_add_test(soft_process_conformance COMMAND ${soft_device_env} verbs_process_conformance)
understudy_add_test(soft_process_conformance_rings_only
	COMMAND ${soft_device_env} UNDERSTUDY_SOFT_RINGS_ONLY=1 verbs_process_conformance)
understudy_add_test(soft_process_conformance_on_soft_roce LABELS long
	COMMAND rdma-vm -- verbs_process_conformance)
