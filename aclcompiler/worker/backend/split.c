/* Divides a program into units. */
#include <llvm-c/Comdat.h>

#include "worker/backend/address_spaces.h"
#include "worker/backend/units.h"
#include "worker/llvm/bridge.h"
#include "worker/llvm/module.h"

/* A function that is never inlined would be compiled and stored again for each kernel. */
static bool prevents_split(LLVMValueRef function)
{
	if (function_is_kernel(function))
		return LLVMGetFirstUse(function);
	return !LLVMIsDeclaration(function) &&
	       attribute_find(function, LLVMAttributeFunctionIndex, "noinline");
}

/* Debug information, assembler symbols and writable variables are shared by all kernels. */
static bool is_splittable(LLVMModuleRef module)
{
	size_t kernel_count = 0, assembly_size;

	LLVMGetModuleInlineAsm(module, &assembly_size);
	if (assembly_size || LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu") ||
	    LLVMGetFirstGlobalAlias(module) || LLVMGetFirstGlobalIFunc(module) ||
	    module_has_assembler_directive(module))
		return false;
	for_each_global(global, module)
		if (!LLVMIsGlobalConstant(global) &&
		    LLVMGetPointerAddressSpace(LLVMTypeOf(global)) != GPU_LOCAL)
			return false;
	for_each_function(function, module) {
		if (prevents_split(function))
			return false;
		kernel_count += function_is_kernel(function);
	}
	return kernel_count > 1;
}

/* Several units may define the same constant. The linker keeps one copy of each COMDAT. */
static void share_constants(LLVMModuleRef unit)
{
	for_each_global(global, unit) {
		if (LLVMIsDeclaration(global) || !LLVMIsGlobalConstant(global))
			continue;
		if (LLVMGetLinkage(global) == LLVMPrivateLinkage || !value_get_name(global).size) {
			/* A numbered name such as .str.7 depends on the other kernels. */
			LLVMSetValueName2(global, "", 0);
			continue;
		}
		LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
		LLVMSetVisibility(global, LLVMHiddenVisibility);
		LLVMSetComdat(global, LLVMGetOrInsertComdat(unit, value_get_name(global).data));
	}
}

void module_split_kernels(LLVMModuleRef module, struct buffer *units)
{
	if (!is_splittable(module))
		return;
	for_each_function(function, module) {
		struct buffer bitcode = {};
		LLVMModuleRef unit;

		if (!function_is_kernel(function))
			continue;
		unit = bridge_extract_function(function);
		share_constants(unit);
		module_write(unit, false, &bitcode);
		buffer_add_frame(units, buffer_get_span(&bitcode));
		buffer_free(&bitcode);
		LLVMDisposeModule(unit);
	}
}
