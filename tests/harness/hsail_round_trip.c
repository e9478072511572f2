#include "hsail_round_trip.h"

#include <stdlib.h>

/* Replaces the source in `binary` with its BRIG. */
static acl_error convert_to_brig(aclCompiler *compiler, aclBinary *binary, const char *chip,
				 const char *options)
{
	aclTargetInfo target = aclGetTargetInfo("hsail64", chip, nullptr);
	aclBinary *gpu_binary = aclBinaryInit(sizeof(aclBinary), &target, nullptr, nullptr);
	size_t size;
	const void *bytes = aclExtractSection(compiler, binary, &size, aclSOURCE, nullptr);
	acl_error err = aclInsertSection(compiler, gpu_binary, bytes, size, aclSOURCE);

	err = err ?: aclRemoveSection(compiler, binary, aclSOURCE);
	err = err
		      ?: aclCompile(compiler, gpu_binary, options, ACL_TYPE_OPENCL,
				    ACL_TYPE_HSAIL_BINARY, nullptr);
	if (!err)
		bytes = aclRetrieveType(compiler, gpu_binary, nullptr, &size, ACL_TYPE_HSAIL_BINARY,
					&err);
	err = err ?: aclSetType(compiler, binary, nullptr, ACL_TYPE_HSAIL_BINARY, bytes, size);
	aclBinaryFini(gpu_binary);
	return err;
}

acl_error compile_source_to_isa(aclCompiler *compiler, aclBinary *binary, const char *options)
{
	const char *chip = getenv("HSAIL_CHIP");

	if (!chip)
		return aclCompile(compiler, binary, options, ACL_TYPE_OPENCL, ACL_TYPE_ISA,
				  nullptr);
	return convert_to_brig(compiler, binary, chip, options)
		       ?: aclCompile(compiler, binary, "", ACL_TYPE_HSAIL_BINARY, ACL_TYPE_ISA,
				     nullptr);
}
