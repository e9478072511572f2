/*
 * AMD's IR has SPIR's address spaces. Its kernels are ordinary functions, __OpenCL_NAME_kernel, and
 * global variables describe them. Its work-item functions are not mangled.
 */
#include "worker/frontend/amd_ir.h"

#include <llvm-c/Target.h>
#include <stdio.h>

#include "internal/util.h"
#include "worker/frontend/amd_ir_annotations.h"
#include "worker/llvm/builtin_names.h"
#include "worker/llvm/calls.h"
#include "worker/llvm/module.h"

/* In the bitstream format: where a module's contents start, and the ID of the old type table. */
enum {
	MODULE_CONTENTS_OFFSET = 12,
	ENTER_SUBBLOCK = 1,
	BLOCK_HEADER_SIZE = 8,
	OLD_TYPE_BLOCK = 10
};

/* Such a module starts with whole blocks: a 3-bit code and an 8-bit ID, then a count of words. */
bool amd_ir_is_obsolete_bitcode(struct span bytes)
{
	if (!span_has_prefix(bytes, "BC\xc0\xde\x21\x0c"))
		return false;
	for (uint64_t offset = MODULE_CONTENTS_OFFSET;
	     (span_read_le(bytes, offset, 4) & 7) == ENTER_SUBBLOCK;
	     offset += BLOCK_HEADER_SIZE + 4 * span_read_le(bytes, offset + 4, 4))
		if ((span_read_le(bytes, offset, 4) >> 3 & 0xff) == OLD_TYPE_BLOCK)
			return true;
	return false;
}

bool amd_ir_has_vendor_triple(LLVMModuleRef module)
{
	struct span triple = span_from_string(LLVMGetTarget(module));

	return span_contains(triple, "-amdopencl") && !span_has_prefix(triple, "hsail");
}

static void mangle_work_item_functions(LLVMModuleRef module)
{
	static const char *const names[] = {
		"get_work_dim", "get_global_size", "get_global_id", "get_local_size",
		"get_local_id", "get_num_groups",  "get_group_id",  "get_global_offset",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		LLVMValueRef function = LLVMGetNamedFunction(module, names[i]);
		char symbol[32];

		if (!function || !LLVMIsDeclaration(function))
			continue;
		snprintf(symbol, sizeof(symbol), "_Z%zu%s%c", strlen(names[i]), names[i],
			 LLVMCountParams(function) ? 'j' : 'v');
		function_rename(function, symbol);
	}
}

static bool has_vendor_name(LLVMValueRef value, const char *suffix)
{
	struct span name = value_get_name(value);

	return span_strip(&name, "__OpenCL_", suffix);
}

/* The x86 driver adds a stub that unpacks each kernel's arguments, and a table that lists them. */
static acl_error delete_annotations(LLVMModuleRef module)
{
	for_each_function(function, module)
		if (!LLVMIsDeclaration(function) && has_vendor_name(function, "_stub"))
			LLVMSetLinkage(function, LLVMInternalLinkage);
	for_each_global(global, module)
		if (!LLVMIsDeclaration(global) &&
		    (has_vendor_name(global, "_metadata") ||
		     span_equals_string(span_from_string(LLVMGetSection(global)),
					"llvm.metadata"))) {
			LLVMSetValueName2(global, "", 0);
			LLVMSetLinkage(global, LLVMInternalLinkage);
		}
	return module_run_portable_passes(module, "globaldce");
}

static acl_error convert_kernel(LLVMValueRef function)
{
	struct span plain_name = value_get_name(function);
	struct buffer name = {};
	acl_error err;

	span_strip(&plain_name, "__OpenCL_", "_kernel");
	buffer_add(&name, plain_name);
	err = amd_ir_attach_kernel_metadata(function, check_buffer(&name));
	LLVMSetValueName2(function, name.data, name.size);
	LLVMSetFunctionCallConv(function, LLVMSPIRKERNELCallConv);
	for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
		if (use_get_call(use))
			LLVMSetInstructionCallConv(use_get_call(use), LLVMSPIRKERNELCallConv);
	buffer_free(&name);
	return err;
}

acl_error amd_ir_convert_to_spir(LLVMModuleRef module)
{
	bool is_64_bit = LLVMPointerSize(LLVMGetModuleDataLayout(module)) == 8;
	acl_error err = ACL_SUCCESS;

	for_each_function(function, module)
		if (!err && !LLVMIsDeclaration(function) && has_vendor_name(function, "_kernel"))
			err = convert_kernel(function);
	mangle_work_item_functions(module);
	LLVMSetTarget(module, is_64_bit ? "spir64-unknown-unknown" : "spir-unknown-unknown");
	return err ?: delete_annotations(module);
}
