set(scripts ${CMAKE_CURRENT_SOURCE_DIR})
understudy_add_test(aclc_inspection COMMAND ${scripts}/inspection)
understudy_add_test(aclc_preprocessing COMMAND ${scripts}/preprocessing)
understudy_add_test(aclc_occupancy_sample COMMAND ${scripts}/occupancy
	gfx600 gfx900 gfx90a gfx1030,+cumode gfx1100 gfx1201,+wavefrontsize64)
understudy_add_test(aclc_occupancy LABELS long COMMAND ${scripts}/occupancy)
