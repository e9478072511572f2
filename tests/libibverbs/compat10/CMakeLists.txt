understudy_add_test_program(verbs_compat10 SOURCES compat10.c ../fixture/path.c LIBRARIES ibverbs)
understudy_add_test(verbs_compat10_imports LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-shim-imports $<TARGET_FILE:verbs_compat10>)
understudy_add_test(verbs_compat10 LABELS asan COMMAND rdma-vm -- verbs_compat10)
understudy_add_test(verbs_compat10_on_original COMMAND rdma-vm --
	env LD_LIBRARY_PATH=${ORIGINAL_LIBDIR} VERBS_LIBDIR=${ORIGINAL_LIBDIR} verbs_compat10)
