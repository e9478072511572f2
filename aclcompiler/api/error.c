/* The message of each error. */
#include "acl/acl.h"

const char *aclGetErrorString(acl_error code)
{
	static const char *const texts[ACL_LAST_ERROR] = {
		[ACL_SUCCESS] = "Success",
		[ACL_ERROR] = "Operation failed",
		[ACL_INVALID_ARG] = "Invalid argument",
		[ACL_OUT_OF_MEM] = "Out of memory",
		[ACL_SYS_ERROR] = "System call failed",
		[ACL_UNSUPPORTED] = "Not supported",
		[ACL_ELF_ERROR] = "Not an ELF file, or a damaged one",
		[ACL_INVALID_FILE] = "Cannot read or write the file",
		[ACL_INVALID_COMPILER] = "Invalid compiler",
		[ACL_INVALID_TARGET] = "Unknown architecture or chip",
		[ACL_INVALID_BINARY] = "Not an OpenCL binary",
		[ACL_INVALID_OPTION] = "Invalid build option",
		[ACL_INVALID_TYPE] = "Invalid type for this operation",
		[ACL_INVALID_SECTION] = "No such section",
		[ACL_INVALID_SYMBOL] = "No such symbol or kernel",
		[ACL_INVALID_QUERY] = "Invalid query",
		[ACL_FRONTEND_FAILURE] = "The source did not compile",
		[ACL_INVALID_BITCODE] = "Invalid LLVM IR",
		[ACL_LINKER_ERROR] = "Linking failed",
		[ACL_OPTIMIZER_ERROR] = "Optimisation failed",
		[ACL_CODEGEN_ERROR] = "Code generation failed",
		[ACL_ISAGEN_ERROR] = "The code object could not be made",
		[ACL_INVALID_SOURCE] = "Invalid source",
		[ACL_LIBRARY_ERROR] = "A part of the toolchain is missing",
		[ACL_INVALID_SPIR] = "Invalid SPIR",
		[ACL_LWVERIFY_FAIL] = "Light verification of SPIR failed",
		[ACL_HWVERIFY_FAIL] = "Full verification of SPIR failed",
		[ACL_SPIRV_LOAD_FAIL] = "Cannot read the SPIR-V module",
		[ACL_SPIRV_SAVE_FAIL] = "Cannot write the SPIR-V module",
	};

	return (unsigned)code < ACL_LAST_ERROR ? texts[code] : "Unknown error";
}
