# Tests on Soft-RoCE in the guest. Each program is also built with the distribution's headers, so
# that their inline functions run on our library.
foreach(name objects addresses lifecycle)
	understudy_add_test_program(verbs_${name} SOURCES ${name}.c guest.c
		LIBRARIES ibverbs verbs_fixture)
endforeach()
understudy_add_test_program(verbs_objects_stock_headers SOURCES objects.c guest.c
	LIBRARIES ibverbs verbs_fixture DISTRIBUTION_HEADERS)

understudy_add_test(verbs_on_kernel LABELS asan COMMAND rdma-vm -- sh -c
	"verbs_objects && verbs_objects_stock_headers && verbs_lifecycle")
# verbs_addresses causes the kernel's first ICMP error, which toggles a static key.
understudy_add_test(verbs_addresses_on_kernel LABELS asan
	COMMAND env RDMA_VM_CPUS=1 rdma-vm -- verbs_addresses)
understudy_add_test(verbs_on_old_kernel COMMAND env RDMA_VM_CPUS=1 rdma-vm --
	env LD_PRELOAD=$<TARGET_FILE:verbs_old_kernel>
	sh -c "verbs_objects && verbs_addresses && verbs_lifecycle && verbs_compat10")
if(UNDERSTUDY_SANITIZE STREQUAL thread)
	understudy_add_test(verbs_threads LABELS tsan COMMAND rdma-vm -- verbs_lifecycle)
endif()

set(integration ${PROJECT_SOURCE_DIR}/tests/integration)
understudy_add_test(verbs_stock_on_6.1 COMMAND ${integration}/verbs-distro-tools linux-image-amd64)
understudy_add_test(verbs_stock_on_6.12 COMMAND ${integration}/verbs-distro-tools linux-image-6.12-amd64)
understudy_add_test(verbs_releases COMMAND ${integration}/verbs-releases)
understudy_add_test(verbs_provider_search COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/provider-search)

understudy_add_test_program(bench_verbs SOURCES ../../bench/verbs.c LIBRARIES ibverbs verbs_fixture)
