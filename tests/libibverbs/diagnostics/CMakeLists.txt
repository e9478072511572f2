foreach(name any_device kernel newer_kernel)
	understudy_add_test_program(verbs_explain_${name} SOURCES ${name}.c expect.c ../kernel/guest.c
		LIBRARIES ibverbs verbs_fixture)
endforeach()

# These include the library's private headers: one tests a private module, and two are providers.
understudy_add_test_program(verbs_qp_state_table LIBRARIES ibverbs verbs_fixture
	SOURCES qp_state_table.c expect.c ${PROJECT_SOURCE_DIR}/libibverbs/abi/qp_state_table.c)
understudy_add_cmocka_test(verbs_explain_adapter SOURCES adapter.c mock.c expect.c
	LIBRARIES ibverbs verbs_fixture LABELS unit tsan)
understudy_add_test_program(verbs_traced SOURCES traced.c mock.c LIBRARIES ibverbs)
foreach(program verbs_qp_state_table verbs_explain_adapter verbs_traced)
	target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/libibverbs)
endforeach()

understudy_add_test(verbs_trace LABELS unit tsan COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/trace)
understudy_add_test(verbs_explain_in_guest
	COMMAND env RDMA_VM_CPUS=1 rdma-vm -- ${CMAKE_CURRENT_SOURCE_DIR}/in-guest)
understudy_add_test(verbs_explain_soft LABELS unit COMMAND
	env UNDERSTUDY_SOFT_DEVICES=1 VERBS_DEVICE=soft0 UNDERSTUDY_EXPLAIN=1 verbs_explain_any_device)
understudy_add_test(verbs_explain_on_6.12 LABELS long COMMAND
	env RDMA_VM_KERNEL=linux-image-6.12-amd64 rdma-vm --rw . --
	env UNDERSTUDY_EXPLAIN=1 verbs_explain_newer_kernel)
