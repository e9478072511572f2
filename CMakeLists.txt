# The presets require CMake 4.4. Only debian/rules runs an older one, as a package has to build from
# Debian 12's archive alone.
cmake_minimum_required(VERSION 3.25...4.4)
project(Understudy VERSION 0.2.0 LANGUAGES C)

set(minimum_version_GNU 16)
set(minimum_version_Clang 22)
if(NOT CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL "${minimum_version_${CMAKE_C_COMPILER_ID}}")
	message(FATAL_ERROR "Understudy needs GCC ${minimum_version_GNU} or Clang "
		"${minimum_version_Clang}, but ${CMAKE_C_COMPILER} is version "
		"${CMAKE_C_COMPILER_VERSION}. Set CC, and configure again with --fresh.")
endif()

set(modes "ON, OFF, or AUTO to build it if its dependencies are installed")
set(UNDERSTUDY_IBVERBS AUTO CACHE STRING "libibverbs: ${modes}")
set(UNDERSTUDY_IBMAD AUTO CACHE STRING "libibmad: ${modes}")
set(UNDERSTUDY_OSMCOMP AUTO CACHE STRING "libosmcomp: ${modes}")
set(UNDERSTUDY_COMPILER AUTO CACHE STRING "libamdocl-compiler and aclc: ${modes}")
option(BUILD_TESTING "Build the tests and benchmarks" OFF)
set(UNDERSTUDY_SANITIZE "" CACHE STRING "Argument of -fsanitize= for everything that is built")

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_INSTALL_DOCDIR share/doc/understudy CACHE STRING "Directory of the manual")
include(GNUInstallDirs)
find_package(PkgConfig)
find_package(Threads REQUIRED)

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wundef
	-Wno-unused-parameter -Wno-missing-field-initializers)
# Initialised unions and padding reach the kernel, files and the wire. Clang zeroes them by default.
add_compile_options($<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=all>)
# Clang has -fno-plt and -fstack-clash-protection only on some architectures.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-unused-command-line-argument>)
# Some linkers default to DT_RPATH, which LD_LIBRARY_PATH cannot override, and to no build id.
add_link_options(LINKER:--enable-new-dtags,--build-id)
if(UNDERSTUDY_SANITIZE)
	# In the supported ABIs, caller and callee use different tags for the same struct.
	add_compile_options(-fsanitize=${UNDERSTUDY_SANITIZE} -fno-sanitize=function
		-fno-sanitize-recover=all -fno-omit-frame-pointer)
	add_link_options(-fsanitize=${UNDERSTUDY_SANITIZE})
endif()
# Distributions use the build type None, and supply their own hardening flags.
if(CMAKE_BUILD_TYPE MATCHES Rel AND NOT UNDERSTUDY_SANITIZE)
	add_compile_options(-fstack-protector-strong -fstack-clash-protection
		-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
	add_link_options(LINKER:-z,relro,-z,now)
endif()

include(maps/Library.cmake)

# understudy_require(VARIABLE DESCRIPTION), for a library's Dependencies.cmake: the library cannot be
# built unless VARIABLE is true. DESCRIPTION tells the user what to install.
macro(understudy_require variable description)
	if(NOT ${variable})
		list(APPEND missing_dependencies "${description}")
	endif()
endmacro()

# The directories of the libraries to build. Each has its tests in tests/ under the same name.
set(UNDERSTUDY_PARTS)
foreach(part IBVERBS=libibverbs IBMAD=libibmad OSMCOMP=complib COMPILER=aclcompiler)
	string(REPLACE "=" ";" part UNDERSTUDY_${part})
	list(GET part 0 option)
	list(GET part 1 directory)
	if(NOT ${option})
		continue()
	endif()
	set(missing_dependencies "")
	include(${directory}/Dependencies.cmake OPTIONAL)
	list(JOIN missing_dependencies ", " missing_text)
	if(NOT missing_text)
		list(APPEND UNDERSTUDY_PARTS ${directory})
		add_subdirectory(${directory})
	elseif(${option} STREQUAL "AUTO")
		message(NOTICE "Not building ${directory}, which needs: ${missing_text}")
		set(${option} OFF)
	else()
		message(FATAL_ERROR "${option} is ${${option}}, but ${directory} needs: ${missing_text}")
	endif()
endforeach()
add_subdirectory(tools)

if(BUILD_TESTING)
	enable_testing()
	add_subdirectory(tests)
endif()
