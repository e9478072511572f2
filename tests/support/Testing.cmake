# Labels select the runs that include a test. The release build runs all but "long".
#   unit   fast, needs no harness; also runs under ASan and UBSan
#   asan   not a unit test, but runs under ASan and UBSan
#   tsan   also runs under TSan
#   long   runs only on request: ctest --test-dir build/release -L long

set(ORIGINAL_LIBDIR /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} CACHE PATH
	"Directory of the distribution's libraries, the reference for comparison tests")

# understudy_add_test(NAME COMMAND ARG... [LABELS LABEL...])
# The command gets the harness and the built programs on PATH, and these variables: OUR_LIBDIR,
# ORIGINAL_LIBDIR, SOURCE_DIR and BUILD_DIR, inside rdma-vm too. Exit status 77 is a skip.
function(understudy_add_test name)
	cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;LABELS")
	list(GET arg_COMMAND 0 program)
	if(EXISTS ${PROJECT_SOURCE_DIR}/tests/harness/${program})
		list(TRANSFORM arg_COMMAND PREPEND ${PROJECT_SOURCE_DIR}/tests/harness/ AT 0)
	endif()
	add_test(NAME ${name} COMMAND ${arg_COMMAND})
	set(environment
		PATH=path_list_append:/usr/sbin
		PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/tests/harness
		PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/bin
		PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin
		OUR_LIBDIR=set:${PROJECT_BINARY_DIR}/lib
		ORIGINAL_LIBDIR=set:${ORIGINAL_LIBDIR}
		SOURCE_DIR=set:${PROJECT_SOURCE_DIR}
		BUILD_DIR=set:${PROJECT_BINARY_DIR}
		"RDMA_VM_ENV=set:OUR_LIBDIR ORIGINAL_LIBDIR SOURCE_DIR BUILD_DIR")
	set_tests_properties(${name} PROPERTIES
		LABELS "${arg_LABELS}" ENVIRONMENT_MODIFICATION "${environment}")
	if(NOT UNDERSTUDY_SKIPS_FAIL)
		set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
	endif()
endfunction()

# understudy_add_test_program(NAME SOURCES FILE... [LIBRARIES LIBRARY...] [DISTRIBUTION_HEADERS])
# Links a program with cmocka and tests/support. It finds the built libraries by DT_RUNPATH, which
# LD_LIBRARY_PATH overrides. DISTRIBUTION_HEADERS links them without include/ on the include path.
function(understudy_add_test_program name)
	cmake_parse_arguments(PARSE_ARGV 1 arg DISTRIBUTION_HEADERS "" "SOURCES;LIBRARIES")
	add_executable(${name} ${arg_SOURCES})
	target_link_libraries(${name} PRIVATE test_support)
	foreach(library ${arg_LIBRARIES})
		if(arg_DISTRIBUTION_HEADERS AND EXISTS ${PROJECT_SOURCE_DIR}/maps/lib${library}.map)
			add_dependencies(${name} ${library})
			target_link_libraries(${name} PRIVATE $<TARGET_FILE:${library}>)
			set_target_properties(${name} PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/lib)
		else()
			target_link_libraries(${name} PRIVATE ${library})
		endif()
	endforeach()
endfunction()

# understudy_add_cmocka_test(NAME <the arguments of understudy_add_test_program> [LABELS LABEL...])
function(understudy_add_cmocka_test name)
	cmake_parse_arguments(PARSE_ARGV 1 arg DISTRIBUTION_HEADERS "" "SOURCES;LIBRARIES;LABELS")
	if(arg_DISTRIBUTION_HEADERS)
		list(APPEND arg_LIBRARIES DISTRIBUTION_HEADERS)
	endif()
	understudy_add_test_program(${name} SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
	understudy_add_test(${name} COMMAND ${name} LABELS ${arg_LABELS})
endfunction()

# understudy_add_fuzzer(NAME SOURCES FILE... LIBRARIES LIBRARY... [SEEDS DIR...] [RUNS N])
# A libFuzzer target with a short, seeded run. Only the asan build links and runs it.
function(understudy_add_fuzzer name)
	cmake_parse_arguments(PARSE_ARGV 1 arg "" RUNS "SOURCES;LIBRARIES;SEEDS")
	if(UNDERSTUDY_SANITIZE MATCHES fuzzer)
		add_executable(${name} ${arg_SOURCES})
		target_link_options(${name} PRIVATE -fsanitize=fuzzer)
		if(NOT arg_RUNS)
			set(arg_RUNS 20000)
		endif()
		understudy_add_test(${name} LABELS fuzz COMMAND ${PROJECT_SOURCE_DIR}/tests/fuzz/run
			$<TARGET_FILE:${name}> ${arg_RUNS} ${arg_SEEDS})
	else()
		add_library(${name} OBJECT ${arg_SOURCES})
	endif()
	target_link_libraries(${name} PRIVATE test_support ${arg_LIBRARIES})
endfunction()

# understudy_add_abi_tests(LIBRARY HEADERS NAME...)
# Checks the exports against maps/ and tests/abi/required/, and that each header is self-contained.
function(understudy_add_abi_tests library)
	cmake_parse_arguments(PARSE_ARGV 1 arg "" "" HEADERS)
	set(abi ${PROJECT_SOURCE_DIR}/tests/abi)
	understudy_add_test(${library}_exports LABELS abi COMMAND ${abi}/check-exports
		$<TARGET_SONAME_FILE:${library}> ${PROJECT_SOURCE_DIR}/maps/lib${library}.map)
	understudy_add_test(${library}_headers_alone LABELS abi
		COMMAND ${abi}/check-headers-standalone ${arg_HEADERS})
endfunction()

# understudy_add_layout_test(NAME REFERENCE DIR|rdma-core-N [EXCEPT FILE] HEADERS NAME...)
# See tests/abi/check-layouts.
function(understudy_add_layout_test name)
	cmake_parse_arguments(PARSE_ARGV 1 arg "" "REFERENCE;EXCEPT" HEADERS)
	if(NOT arg_EXCEPT)
		set(arg_EXCEPT /dev/null)
	endif()
	list(TRANSFORM arg_REFERENCE REPLACE "^/(.*)" "${CMAKE_SYSROOT}/\\1")
	understudy_add_test(${name} LABELS abi COMMAND ${PROJECT_SOURCE_DIR}/tests/abi/check-layouts
		${arg_REFERENCE} ${arg_EXCEPT} ${arg_HEADERS})
endfunction()
