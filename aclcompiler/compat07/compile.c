/* 0.7's compiling and linking. Most of its calls make a new binary. */
#include <stdlib.h>

#include "api/handles.h"
#include "compat07/compat07.h"

/* Compiles `bin`, which may be null, and gives it a handle or releases it. */
static oclElf *compile_new(oclCompiler *cl, aclBinary *bin, const char *options, aclType from,
			   aclType to, oclLogFunction log)
{
	if (compat07_finish(cl, aclCompile(compat07_get_compiler(cl), bin, options, from, to, log)))
		return compat07_wrap(bin);
	aclBinaryFini(bin);
	return nullptr;
}

static aclBinary *create_binary_with(oclCompiler *cl, aclTargetInfo target, aclType type,
				     struct span bytes)
{
	aclBinary *bin = aclBinaryInit(sizeof(*bin), &target, nullptr, nullptr);

	if (!aclSetType(compat07_get_compiler(cl), bin, nullptr, type, bytes.data, bytes.size))
		return bin;
	aclBinaryFini(bin);
	return nullptr;
}

static aclBinary *create_binary_from_texts(oclCompiler *cl, const char **texts, size_t count,
					   const oclTargetInfo *target, aclType type)
{
	struct buffer joined = {};
	aclBinary *bin = nullptr;
	size_t i = 0;

	while (texts && i < count && texts[i])
		buffer_add(&joined, span_from_string(texts[i++]));
	if (count && i == count && !joined.failed)
		bin = create_binary_with(cl, compat07_convert_target(target), type,
					 buffer_get_span(&joined));
	buffer_free(&joined);
	return bin;
}

static aclBinary *copy_for_target(const oclElf *elf, const oclTargetInfo *target)
{
	aclBinary *bin = compat07_get_binary(elf),
		  *copy = aclCreateFromBinary(bin, aclBinaryVersion(bin));

	if (copy && target && !binary_retarget(copy, compat07_convert_target(target))) {
		aclBinaryFini(copy);
		return nullptr;
	}
	return copy;
}

oclElf *oclCompileSource(oclCompiler *cl, const char **sources, size_t count, const char *options,
			 const oclTargetInfo *target, oclLogFunction log)
{
	return compile_new(cl,
			   create_binary_from_texts(cl, sources, count, target, ACL_TYPE_OPENCL),
			   options, ACL_TYPE_OPENCL, ACL_TYPE_ISA, log);
}

oclElf *oclCompileSourceToIR(oclCompiler *cl, const char **sources, size_t count,
			     const char *options, const oclTargetInfo *target, oclLogFunction log)
{
	return compile_new(cl,
			   create_binary_from_texts(cl, sources, count, target, ACL_TYPE_OPENCL),
			   options, ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY, log);
}

oclElf *oclCompileIRToIL(oclCompiler *cl, const oclElf *elf, const char *options,
			 const oclTargetInfo *target, oclLogFunction log)
{
	aclBinary *bin = copy_for_target(elf, target);

	/* oclCompileILToISA() starts from the CG stage, so that no machine code goes through HSAIL.
	 */
	if (bin && target_get_arch(&bin->target)->hsail)
		binary_get_caps(bin)->flags[0] |= 1u << capSaveHSAIL;
	return compile_new(cl, bin, options, ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_CG, log);
}

oclElf *oclCompileILToISA(oclCompiler *cl, const oclElf *elf, const char *options,
			  const oclTargetInfo *target, oclLogFunction log)
{
	return compile_new(cl, copy_for_target(elf, target), options, ACL_TYPE_CG, ACL_TYPE_ISA,
			   log);
}

oclElf *oclCompileBinary(oclCompiler *cl, const oclElf *elf, const char *options,
			 const oclTargetInfo *target, oclLogFunction log)
{
	return compile_new(cl, copy_for_target(elf, target), options, ACL_TYPE_DEFAULT,
			   ACL_TYPE_ISA, log);
}

oclElf *oclhsaCompileSource(oclCompiler *cl, const char *text, const char *options,
			    const oclTargetInfo *target, oclLogFunction log)
{
	return compile_new(cl, create_binary_from_texts(cl, &text, 1, target, ACL_TYPE_HSAIL_TEXT),
			   options, ACL_TYPE_HSAIL_TEXT, ACL_TYPE_ISA, log);
}

oclElf *oclilCompileSource(oclCompiler *cl, const char *text, const char *options,
			   const oclTargetInfo *target, oclLogFunction log)
{
	return compile_new(cl, create_binary_from_texts(cl, &text, 1, target, ACL_TYPE_AMDIL_TEXT),
			   options, ACL_TYPE_AMDIL_TEXT, ACL_TYPE_ISA, log);
}

static bool compile_in_place(oclCompiler *cl, oclElf *elf, const char *options, aclType from,
			     oclLogFunction log)
{
	return compat07_finish(cl, aclCompile(compat07_get_compiler(cl), compat07_get_binary(elf),
					      options, from, ACL_TYPE_ISA, log));
}

bool oclhsaCompileBinary(oclCompiler *cl, oclElf *elf, const char *options, const char *kernel,
			 oclLogFunction log)
{
	return compile_in_place(cl, elf, options, ACL_TYPE_HSAIL_BINARY, log);
}

bool oclilCompileBinary(oclCompiler *cl, oclElf *elf, const char *options, const char *kernel,
			oclLogFunction log)
{
	return compile_in_place(cl, elf, options, ACL_TYPE_AMDIL_BINARY, log);
}

bool oclirLink(oclCompiler *cl, const oclElf *elf, size_t **sizes, const void **modules,
	       size_t count, oclLogFunction log)
{
	aclBinary *bin = compat07_get_binary(elf);
	aclBinary **libraries = bin && count < UINT32_MAX && (!count || (sizes && modules))
					? calloc(count + 1, sizeof(*libraries))
					: nullptr;
	acl_error err;

	if (!libraries)
		return false;
	for (size_t i = 0; i < count && sizes[i]; i++)
		libraries[i] = create_binary_with(cl, bin->target, ACL_TYPE_LLVMIR_BINARY,
						  (struct span){ modules[i], *sizes[i] });
	err = aclLink(compat07_get_compiler(cl), bin, count, libraries, ACL_TYPE_LLVMIR_BINARY,
		      nullptr, log);
	for (size_t i = 0; i < count; i++)
		aclBinaryFini(libraries[i]);
	free(libraries);
	return compat07_finish(cl, err);
}
