# The libraries install in a separate directory, so that they do not replace the originals.
set(UNDERSTUDY_LIBDIR ${CMAKE_INSTALL_LIBDIR}/understudy)
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT CMAKE_LIBRARY_ARCHITECTURE)
	set(system_libdir /usr/lib64)
else()
	set(system_libdir /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
endif()
set(UNDERSTUDY_SYSTEM_PROVIDERS ${system_libdir}/libibverbs CACHE PATH
	"Directory of the distribution's providers")

# understudy_library(NAME SOVERSION SOURCE...)
# Links libNAME.so.SOVERSION, which exports what maps/libNAME.map lists and nothing else.
function(understudy_library name soversion)
	set(map ${PROJECT_SOURCE_DIR}/maps/lib${name}.map)
	add_library(${name} SHARED ${ARGN})
	set_target_properties(${name} PROPERTIES
		SOVERSION ${soversion}
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
		LINK_DEPENDS ${map})
	target_include_directories(${name}
		PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
		PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
	target_compile_options(${name} PRIVATE -Wmissing-prototypes -fno-semantic-interposition)
	# Not -Bsymbolic: distribution programs have copy relocations for exported variables.
	target_link_options(${name} PRIVATE "LINKER:--version-script=${map}"
		LINKER:--no-undefined-version,--as-needed,-z,relro,-z,now,-Bsymbolic-functions)
	# DT_RUNPATH, unlike DT_RPATH, lets LD_LIBRARY_PATH select the original library.
	target_link_options(${name} INTERFACE $<INSTALL_INTERFACE:LINKER:--enable-new-dtags>)
	# Sanitizer runtime symbols are defined in the executable, so they stay undefined here.
	if(NOT UNDERSTUDY_SANITIZE)
		target_link_options(${name} PRIVATE LINKER:-z,defs)
	endif()
	target_link_libraries(${name} PRIVATE Threads::Threads)
	install(TARGETS ${name} EXPORT ${name} LIBRARY DESTINATION ${UNDERSTUDY_LIBDIR})
endfunction()

# understudy_register_link_name(NAME)
# Makes dlopen("libNAME.so") return the library once it is loaded. See link_name.c.
function(understudy_register_link_name name)
	target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/maps/link_name.c)
	target_compile_definitions(${name} PRIVATE LINK_NAME="lib${name}.so")
	# DT_RPATH, unlike DT_RUNPATH, precedes an LD_LIBRARY_PATH that contains the original.
	set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
	target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
endfunction()
