#include "worker/frontend/spir/spir.h"

#include "worker/backend/address_spaces.h"
#include "worker/llvm/bridge.h"
#include "worker/llvm/module.h"

/* Clang gives images, samplers and events target extension types, where SPIR 1.2 has pointers. */
static unsigned get_spir_space(LLVMTypeRef type)
{
	struct span name;

	if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
		return LLVMGetPointerAddressSpace(type);
	name = span_from_string(LLVMGetTargetExtTypeName(type));
	if (span_equals_string(name, "spirv.Sampler"))
		return SPIR_CONSTANT;
	return span_equals_string(name, "spirv.Image") || span_equals_string(name, "spirv.Pipe")
		       ? SPIR_GLOBAL
		       : SPIR_PRIVATE;
}

static LLVMTypeRef map_leaf_type(LLVMTypeRef type, void *is_gpu)
{
	static const unsigned gpu_spaces[] = {
		[SPIR_PRIVATE] = GPU_GENERIC,	[SPIR_GLOBAL] = GPU_GLOBAL,
		[SPIR_CONSTANT] = GPU_CONSTANT, [SPIR_LOCAL] = GPU_LOCAL,
		[SPIR_GENERIC] = GPU_GENERIC,
	};
	unsigned space = get_spir_space(type);

	if (*(bool *)is_gpu && space <= SPIR_GENERIC)
		space = gpu_spaces[space];
	return LLVMPointerTypeInContext(LLVMGetTypeContext(type), space);
}

/* `entry` is the kernel, then a node for each kind of metadata, with the kind as its first operand.
 */
static void attach_listed_metadata(LLVMValueRef entry)
{
	LLVMValueRef kernel = LLVMIsAFunction(node_get_operand(entry, 0)), node;

	for (unsigned i = 1; kernel && (node = LLVMIsAMDNode(node_get_operand(entry, i))); i++) {
		struct buffer operands = {};

		for (unsigned j = 1; node_get_operand(node, j); j++)
			buffer_add(&operands, SPAN_OF((LLVMValueRef){ node_get_operand(node, j) }));
		function_set_metadata(kernel, node_get_string(node, 0),
				      (LLVMValueRef *)check_buffer(&operands).data,
				      operands.size / sizeof(LLVMValueRef));
		buffer_free(&operands);
	}
}

/*
 * LLVM 3.2's TBAA type nodes have two operands, and later ones three. They share their root, so
 * LLVM would conclude that the old "int", and even "char", does not alias the builtins' "int".
 */
static void remove_old_tbaa(LLVMValueRef function)
{
	unsigned kind = LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(function)), "tbaa",
						 strlen("tbaa"));

	for_each_instruction(instruction, function) {
		LLVMValueRef access_type = node_get_operand(LLVMGetMetadata(instruction, kind), 1);

		if (access_type && !node_get_operand(access_type, 2))
			LLVMSetMetadata(instruction, kind, nullptr);
	}
}

/* SPIR 1.2 lists the kernels' metadata in one node, and gives local variables an initial value. */
static acl_error upgrade_module(LLVMModuleRef module, bool widen_size)
{
	struct buffer entries = module_get_named_metadata(module, "opencl.kernels");

	for (size_t i = 0; i < entries.size / sizeof(LLVMValueRef); i++)
		attach_listed_metadata(((LLVMValueRef *)entries.data)[i]);
	buffer_free(&entries);
	for_each_global(global, module)
		if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SPIR_LOCAL &&
		    !LLVMIsDeclaration(global))
			LLVMSetInitializer(global, LLVMGetUndef(LLVMGlobalGetValueType(global)));
	for_each_function(function, module)
		remove_old_tbaa(function);
	spir_upgrade_builtins(module, widen_size);
	return spir_upgrade_sampler_parameters(module);
}

acl_error spir_retarget_module(struct job *job, LLVMModuleRef module)
{
	bool is_gpu = !target_get_arch(&job->target)->cpu;
	bool is_x86_32 = job->target.arch_id == aclX86;
	bool is_32_bit = !span_has_prefix(span_from_string(LLVMGetTarget(module)), "spir64");
	acl_error err = ACL_SUCCESS;

	if (is_x86_32 && !is_32_bit)
		return job_fail(ACL_UNSUPPORTED, "64-bit SPIR cannot be compiled for 32-bit x86");
	if (is_gpu || is_32_bit != is_x86_32)
		err = spir_check_pointer_sizes(module, is_32_bit);
	err = err ?: upgrade_module(module, !is_x86_32);
	if (err)
		return err;
	bridge_remap_types(module, map_leaf_type, &is_gpu);
	module_set_target(job, module);
	if (is_gpu)
		spir_adapt_to_amdgpu(module);
	else if (!is_x86_32) /* which has no builtin library: its objects import SPIR's names */
		spir_adapt_to_x86(module);
	return ACL_SUCCESS;
}
