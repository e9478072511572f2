understudy_add_test_program(gcn-list-code SOURCES list_code.c LIBRARIES acl_disassembler)
understudy_add_test(acl_gcn_round_trip LABELS asan COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/round-trip)
understudy_add_fuzzer(acl_fuzz_gcn SOURCES ${PROJECT_SOURCE_DIR}/tests/fuzz/gcn_disassembler.c
	LIBRARIES acl_disassembler)
