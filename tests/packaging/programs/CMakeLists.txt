# A user's project, built against an installed tree. debian/tests builds it with Debian 12's tools.
cmake_minimum_required(VERSION 3.25...4.4)
project(Programs LANGUAGES C)
find_package(Understudy 0.1 REQUIRED COMPONENTS ${LIBRARIES})

# Users of OpenSM's headers add /usr/include/infiniband, which also has the original complib.
foreach(library ${LIBRARIES})
	add_executable(${library} ${library}.c)
	target_link_libraries(${library} PRIVATE Understudy::${library})
	target_compile_options(${library} PRIVATE -I/usr/include/infiniband)
endforeach()
