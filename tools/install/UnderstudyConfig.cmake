# find_package(Understudy [COMPONENTS ibverbs ibmad osmcomp amdocl-compiler])
# Each library that is installed becomes the target Understudy::NAME.
foreach(_understudy_library ibverbs ibmad osmcomp amdocl-compiler)
	include("${CMAKE_CURRENT_LIST_DIR}/${_understudy_library}.cmake" OPTIONAL)
endforeach()

foreach(_understudy_library IN LISTS Understudy_FIND_COMPONENTS)
	if(TARGET Understudy::${_understudy_library})
		set(Understudy_${_understudy_library}_FOUND TRUE)
	elseif(Understudy_FIND_REQUIRED_${_understudy_library})
		set(Understudy_FOUND FALSE)
		set(Understudy_NOT_FOUND_MESSAGE
			"The development files of lib${_understudy_library} are not installed.")
	endif()
endforeach()
unset(_understudy_library)
