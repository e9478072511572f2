find_path(LLVM_22_DIR include/llvm-c/Core.h PATHS /usr/lib/llvm-22 NO_DEFAULT_PATH)
understudy_require(LLVM_22_DIR "LLVM 22's headers")
foreach(name LLVM clang-cpp lldELF lldCommon)
	find_library(LIBRARY_${name} ${name} PATHS ${LLVM_22_DIR}/lib NO_DEFAULT_PATH)
	understudy_require(LIBRARY_${name} "lib${name} of LLVM 22")
endforeach()
find_path(CLANG_22_HEADERS clang/Basic/Version.h PATHS ${LLVM_22_DIR}/include NO_DEFAULT_PATH)
understudy_require(CLANG_22_HEADERS "clang 22's headers")

# Debian 12 has the device libraries in the first location, and Debian 13 in the second.
file(GLOB device_library_paths /usr/lib/*/amdgcn/bitcode /usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode)
find_path(DEVICE_LIBRARIES_DIR opencl.bc PATHS ${device_library_paths})
understudy_require(DEVICE_LIBRARIES_DIR "rocm-device-libs")

find_library(MIMALLOC_LIBRARY mimalloc)
understudy_require(MIMALLOC_LIBRARY "libmimalloc")
find_path(XXHASH_HEADERS xxhash.h)
understudy_require(XXHASH_HEADERS "xxhash.h")
pkg_check_modules(JSON_C IMPORTED_TARGET json-c)
understudy_require(JSON_C_FOUND "the pkg-config module json-c")

# PoCL is packaged with the builtins of its own architecture only.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
	find_path(POCL_BITCODE_DIR kernel-x86_64-pc-linux-gnu-avx2.bc PATHS /usr/share/pocl)
	understudy_require(POCL_BITCODE_DIR "PoCL's kernel library")
endif()
