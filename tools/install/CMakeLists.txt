# Installs everything except the binaries. No file contains the prefix, so the tree is relocatable.
include(CMakePackageConfigHelpers)
set(includedir ${CMAKE_INSTALL_INCLUDEDIR}/understudy)
set(cmakedir ${CMAKE_INSTALL_LIBDIR}/cmake/Understudy)
set(headers ${PROJECT_SOURCE_DIR}/include)
set(docs ${PROJECT_SOURCE_DIR}/docs)

# install_pc(LIBRARY MODULE VERSION DIRECTORY)
function(install_pc library module version directory)
	foreach(path directory includedir UNDERSTUDY_LIBDIR)
		cmake_path(ABSOLUTE_PATH ${path} BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
			OUTPUT_VARIABLE full_${path})
	endforeach()
	cmake_path(RELATIVE_PATH full_includedir BASE_DIRECTORY ${full_directory}
		OUTPUT_VARIABLE to_headers)
	cmake_path(RELATIVE_PATH full_UNDERSTUDY_LIBDIR BASE_DIRECTORY ${full_directory}
		OUTPUT_VARIABLE to_library)
	configure_file(library.pc.in ${module}.pc @ONLY)
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc DESTINATION ${directory})
endfunction()

foreach(library ibverbs ibmad osmcomp amdocl-compiler)
	if(TARGET ${library})
		# Use -I: the -I/usr/include/infiniband that OpenSM's headers need precedes -isystem.
		set_target_properties(${library} PROPERTIES EXPORT_NO_SYSTEM ON)
		target_include_directories(${library} INTERFACE $<INSTALL_INTERFACE:${includedir}>)
		install(EXPORT ${library} NAMESPACE Understudy:: DESTINATION ${cmakedir})
		install_pc(${library} understudy-lib${library} ${PROJECT_VERSION}
			${CMAKE_INSTALL_LIBDIR}/pkgconfig)
	endif()
endforeach()

write_basic_package_version_file(UnderstudyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES UnderstudyConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/UnderstudyConfigVersion.cmake
	DESTINATION ${cmakedir})

# For unmodified builds, the private directory also has pkg-config modules with the originals'
# names, and the versions of the release whose interface is implemented.
if(TARGET ibverbs)
	install(DIRECTORY ${headers}/infiniband DESTINATION ${includedir}
		PATTERN mad* EXCLUDE PATTERN complib EXCLUDE)
	install_pc(ibverbs libibverbs 1.19.66.0 ${UNDERSTUDY_LIBDIR}/pkgconfig)
endif()
if(TARGET ibmad)
	install(DIRECTORY ${headers}/infiniband DESTINATION ${includedir}
		FILES_MATCHING PATTERN mad* PATTERN verbs EXCLUDE PATTERN complib EXCLUDE)
	install(FILES ${docs}/man/mad_batch_query.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
	install_pc(ibmad libibmad 5.6.66.0 ${UNDERSTUDY_LIBDIR}/pkgconfig)
endif()
if(TARGET osmcomp)
	install(DIRECTORY ${headers}/complib DESTINATION ${includedir})
	install(DIRECTORY ${headers}/infiniband DESTINATION ${includedir}
		FILES_MATCHING PATTERN complib PATTERN verbs EXCLUDE)
endif()
if(TARGET amdocl-compiler)
	install(DIRECTORY ${headers}/acl DESTINATION ${includedir})
endif()

foreach(program understudy aclc)
	if(TARGET ${program})
		install(FILES ${docs}/man/${program}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
		install(FILES ${program}.bash RENAME ${program}
			DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
	endif()
endforeach()
if(TARGET understudy-counters)
	install(FILES ${docs}/man/understudy-counters.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES ${docs}/man/understudy-settings.7 DESTINATION ${CMAKE_INSTALL_MANDIR}/man7)
install(DIRECTORY ${docs}/ TYPE DOC PATTERN man EXCLUDE)
