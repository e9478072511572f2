understudy_add_abi_tests(ibmad HEADERS infiniband/mad.h infiniband/mad_batch.h infiniband/mad_osd.h)
understudy_add_layout_test(mad_layouts REFERENCE /usr/include HEADERS infiniband/mad.h
	EXCEPT ${CMAKE_CURRENT_SOURCE_DIR}/layout-exceptions)
understudy_add_layout_test(mad_layouts_65 REFERENCE rdma-core-65 HEADERS infiniband/mad.h)
understudy_add_test(mad_dependent_headers LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-dependent-headers)

understudy_add_cmocka_test(mad_parity SOURCES test_parity.c reference.c
	LIBRARIES ibmad PkgConfig::IBUMAD LABELS unit)
understudy_add_test(mad_parity_65 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-release 65 mad_parity)
understudy_add_cmocka_test(mad_bounds SOURCES test_bounds.c LIBRARIES ibmad LABELS unit)
understudy_add_cmocka_test(mad_text SOURCES test_text.c LIBRARIES ibmad LABELS unit)

# Linking this mock interposes libibumad's functions, for whichever libibmad the program loads.
add_library(mad_mock_umad OBJECT mock_umad.c)
target_link_libraries(mad_mock_umad PUBLIC ibmad PkgConfig::IBUMAD)
target_compile_options(mad_mock_umad INTERFACE -Wno-deprecated-declarations)
target_link_options(mad_mock_umad INTERFACE LINKER:--export-dynamic-symbol=umad_*)

understudy_add_cmocka_test(mad_calls SOURCES test_calls.c
	LIBRARIES mad_mock_umad failing_malloc LABELS unit)
understudy_add_cmocka_test(mad_threads SOURCES test_threads.c
	LIBRARIES mad_mock_umad LABELS unit tsan)
understudy_add_cmocka_test(mad_batch SOURCES test_batch.c
	LIBRARIES mad_mock_umad failing_malloc LABELS unit)
understudy_add_test_program(mad_transcript SOURCES transcript.c LIBRARIES mad_mock_umad)
understudy_add_test(mad_transcripts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare-transcripts)
understudy_add_test(mad_transcripts_65 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare-transcripts 65)

understudy_add_test_program(mad_kernel SOURCES test_kernel.c
	LIBRARIES ibmad PkgConfig::IBUMAD failing_malloc)
understudy_add_test_program(mad_open_port SOURCES open_port.c LIBRARIES ibmad)
understudy_add_test(mad_in_guest COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in-guest)
understudy_add_test(mad_explain_on_fabric COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/explain-on-fabric)

understudy_add_fuzzer(mad_fuzz_addresses SOURCES ../fuzz/mad_addresses.c LIBRARIES mad_mock_umad
	SEEDS ${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/mad-addresses)
understudy_add_fuzzer(mad_fuzz_dumps SOURCES ../fuzz/mad_dumps.c LIBRARIES ibmad)
understudy_add_fuzzer(mad_fuzz_replies SOURCES ../fuzz/mad_replies.c LIBRARIES mad_mock_umad)
understudy_add_test_program(mad_bench SOURCES ../bench/mad.c LIBRARIES mad_mock_umad)
understudy_add_test_program(mad_kernel_bench SOURCES ../bench/mad_kernel.c
	LIBRARIES ibmad PkgConfig::IBUMAD)

set(integration ${PROJECT_SOURCE_DIR}/tests/integration)
understudy_add_test(mad_diagnostics_32 COMMAND ${integration}/ib-diagnostics 32)
understudy_add_test(mad_diagnostics_648 COMMAND ${integration}/ib-diagnostics 648)
understudy_add_test(mad_diagnostics_32_65 COMMAND ${integration}/ib-diagnostics 32 65)
understudy_add_test(mad_diagnostics_648_65 COMMAND ${integration}/ib-diagnostics 648 65 LABELS long)
understudy_add_test(mad_servers COMMAND ${integration}/ib-servers)
