/* 0.7's storing, fetching and converting of IR, HSAIL, AMDIL and ISA. */
#include "api/handles.h"
#include "compat07/compat07.h"

static aclType convert_ir_type(oclirType stage)
{
	if (stage == oclirPreLink || stage == oclirPreOpt)
		return ACL_TYPE_LLVMIR_BINARY;
	return stage == oclirPostOpt ? ACL_TYPE_CG : ACL_TYPE_LAST;
}

static aclType convert_hsail_type(oclhsaType type)
{
	return type == oclhsaText     ? ACL_TYPE_HSAIL_TEXT
	       : type == oclhsaBinary ? ACL_TYPE_HSAIL_BINARY
				      : ACL_TYPE_LAST;
}

static aclType convert_amdil_type(oclilType type)
{
	return type == oclilText     ? ACL_TYPE_AMDIL_TEXT
	       : type == oclilBinary ? ACL_TYPE_AMDIL_BINARY
				     : ACL_TYPE_LAST;
}

static bool set_type(oclCompiler *cl, oclElf *elf, const char *kernel, aclType type,
		     const void *data, size_t size)
{
	return !aclSetType(compat07_get_compiler(cl), compat07_get_binary(elf), kernel, type, data,
			   size);
}

static const void *retrieve_type(oclCompiler *cl, const oclElf *elf, const char *kernel,
				 size_t *size, aclType type)
{
	acl_error err;
	const void *bytes = aclRetrieveType(compat07_get_compiler(cl), compat07_get_binary(elf),
					    kernel, size, type, &err);

	compat07_finish(cl, err);
	return bytes;
}

static bool convert_type(oclCompiler *cl, oclElf *elf, const char *kernel, aclType from)
{
	return compat07_finish(cl, aclConvertType(compat07_get_compiler(cl),
						  compat07_get_binary(elf), kernel, from));
}

bool oclirSetType(oclCompiler *cl, oclElf *elf, const void *ir, size_t size, oclirType stage)
{
	return set_type(cl, elf, nullptr, convert_ir_type(stage), ir, size);
}

const void *oclirRetrieveType(oclCompiler *cl, const oclElf *elf, size_t *size, oclirType stage)
{
	return retrieve_type(cl, elf, nullptr, size, convert_ir_type(stage));
}

bool oclhsaSetType(oclCompiler *cl, oclElf *elf, const char *kernel, const void *data, size_t size,
		   oclhsaType type)
{
	return set_type(cl, elf, kernel, convert_hsail_type(type), data, size);
}

const void *oclhsaRetrieveType(oclCompiler *cl, const oclElf *elf, const char *kernel, size_t *size,
			       oclhsaType type)
{
	return retrieve_type(cl, elf, kernel, size, convert_hsail_type(type));
}

bool oclhsaConvertType(oclCompiler *cl, oclElf *elf, const char *kernel, oclhsaType from)
{
	return convert_type(cl, elf, kernel, convert_hsail_type(from));
}

bool oclilSetType(oclCompiler *cl, oclElf *elf, const char *kernel, const void *data, size_t size,
		  oclilType type)
{
	return set_type(cl, elf, kernel, convert_amdil_type(type), data, size);
}

const void *oclilRetrieveType(oclCompiler *cl, const oclElf *elf, const char *kernel, size_t *size,
			      oclilType type)
{
	return retrieve_type(cl, elf, kernel, size, convert_amdil_type(type));
}

bool oclilConvertType(oclCompiler *cl, oclElf *elf, const char *kernel, oclilType from)
{
	return convert_type(cl, elf, kernel, convert_amdil_type(from));
}

void oclisaDisassemble(oclCompiler *cl, oclElf *elf, const char *kernel, oclLogFunction out)
{
	compat07_finish(cl, compiler_disassemble(compat07_get_compiler(cl),
						 compat07_get_binary(elf), kernel, out));
}

const void *oclisaGetBinaryBlob(oclCompiler *cl, const oclElf *elf, const char *kernel,
				size_t *size)
{
	return retrieve_type(cl, elf, kernel, size, ACL_TYPE_ISA);
}
