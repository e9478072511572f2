set(script_directory ${CMAKE_CURRENT_SOURCE_DIR})
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/moved)
set(debs ${CMAKE_CURRENT_BINARY_DIR}/debs)

# add_fixture_test(FIXTURE NAME <the arguments of understudy_add_test>)
function(add_fixture_test fixture name)
	understudy_add_test(${name} ${ARGN})
	set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${fixture})
endfunction()

foreach(library ibverbs ibmad osmcomp amdocl-compiler)
	if(TARGET ${library})
		list(APPEND libraries ${library})
		add_executable(uses-${library} programs/${library}.c)
		target_link_libraries(uses-${library} PRIVATE ${library})
	endif()
endforeach()

understudy_add_test(pack_lists COMMAND ${script_directory}/check-manifests)
understudy_add_test(pack_dependencies COMMAND ${script_directory}/dependencies)
understudy_add_test(pack_install COMMAND ${script_directory}/install-and-move ${prefix} $<CONFIG>)
set_tests_properties(pack_install PROPERTIES FIXTURES_SETUP installed)
add_fixture_test(installed pack_building COMMAND ${script_directory}/build-consumers ${prefix} ${libraries})
add_fixture_test(installed pack_completion COMMAND ${script_directory}/completion ${prefix})
if(UNDERSTUDY_IBVERBS)
	add_fixture_test(installed pack_pingpong COMMAND ${script_directory}/pingpong ${prefix} understudy run --soft)
	understudy_add_test(pack_built_on_ours_runs_on_original COMMAND rdma-vm --
		assert-library-loaded ${ORIGINAL_LIBDIR}/libibverbs.so.1 --
		env LD_LIBRARY_PATH=${ORIGINAL_LIBDIR} sh -c "output=$(uses-ibverbs) && echo $output | grep rxe0")
endif()
if(UNDERSTUDY_OSMCOMP)
	add_fixture_test(installed pack_old_sonames COMMAND ${script_directory}/old-sonames ${prefix})
endif()
if(UNDERSTUDY_COMPILER)
	add_fixture_test(installed pack_kernel COMMAND ${script_directory}/kernel ${prefix})
endif()
if(UNDERSTUDY_IBVERBS AND UNDERSTUDY_IBMAD AND UNDERSTUDY_OSMCOMP)
	add_fixture_test(installed pack_preload COMMAND ${script_directory}/preload ${prefix})
	understudy_add_test(pack_other_users LABELS long
		COMMAND ${script_directory}/chroots/reverse-dependencies ${PROJECT_BINARY_DIR}/lib)
endif()

understudy_add_test(pack_debs LABELS long COMMAND ${script_directory}/chroots/build-packages ${debs})
set_tests_properties(pack_debs PROPERTIES FIXTURES_SETUP debs)
add_fixture_test(debs pack_replace LABELS long
	COMMAND ${script_directory}/chroots/replace-originals ${debs})
add_fixture_test(debs pack_autopkgtests LABELS long
	COMMAND ${script_directory}/chroots/autopkgtests ${debs})
add_fixture_test(debs pack_reproducible LABELS long
	COMMAND ${script_directory}/chroots/reproduce ${debs})
understudy_add_test(pack_debs_without_llvm LABELS long
	COMMAND ${script_directory}/chroots/build-packages ${debs}-nollvm pkg.understudy.nollvm)

set(on_debian_13 env DEBIAN_RELEASE=13)
understudy_add_test(pack_debs_debian_13 LABELS long
	COMMAND ${on_debian_13} ${script_directory}/chroots/build-packages ${debs}-13)
set_tests_properties(pack_debs_debian_13 PROPERTIES FIXTURES_SETUP debs_13)
add_fixture_test(debs_13 pack_replace_debian_13 LABELS long
	COMMAND ${on_debian_13} ${script_directory}/chroots/replace-originals ${debs}-13)
understudy_add_test(pack_readme_debian_13 LABELS long
	COMMAND ${on_debian_13} ${script_directory}/chroots/readme root)
foreach(user root user)
	understudy_add_test(pack_readme_as_${user} LABELS long
		COMMAND ${script_directory}/chroots/readme ${user})
endforeach()
