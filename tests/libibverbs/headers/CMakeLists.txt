set(headers verbs.h verbs_api.h ib_user_ioctl_verbs.h sa.h sa-kern-abi.h opcode.h arch.h tm_types.h)
list(TRANSFORM headers PREPEND infiniband/)
# rdma-core has a copy of this kernel header's definitions; our headers include it instead.
list(APPEND headers ${CMAKE_SYSROOT}/usr/include/rdma/ib_user_ioctl_verbs.h)

understudy_add_layout_test(verbs_layouts_distribution REFERENCE /usr/include
	EXCEPT ${CMAKE_CURRENT_SOURCE_DIR}/except-distribution HEADERS ${headers})
understudy_add_layout_test(verbs_layouts_65 REFERENCE rdma-core-65
	EXCEPT ${CMAKE_CURRENT_SOURCE_DIR}/except-65 HEADERS ${headers})

understudy_add_test(verbs_dependent_headers_distribution LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-dependents /usr/include)
understudy_add_test(verbs_dependent_headers_65 LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-dependents rdma-core-65)

# inline.c runs against both our inline functions and rdma-core's.
understudy_add_cmocka_test(verbs_inline SOURCES inline.c LABELS unit)
target_include_directories(verbs_inline PRIVATE ${PROJECT_SOURCE_DIR}/include)
understudy_add_test(verbs_inline_distribution LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-inline /usr/include)
understudy_add_test(verbs_inline_65 LABELS abi
	COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-inline rdma-core-65)
