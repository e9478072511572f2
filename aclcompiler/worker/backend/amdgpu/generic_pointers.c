/* gfx6 has no flat instructions, so each access needs an address space that LLVM can infer. */
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/llvm/module.h"

static bool is_generic_pointer_type(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
	       LLVMGetPointerAddressSpace(type) == GPU_GENERIC;
}

static bool has_generic_signature(LLVMValueRef function)
{
	for (unsigned i = 0; i < LLVMCountParams(function); i++)
		if (is_generic_pointer_type(LLVMTypeOf(LLVMGetParam(function, i))))
			return true;
	return is_generic_pointer_type(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
}

static bool has_generic_access(LLVMValueRef function)
{
	for_each_instruction(instruction, function) {
		unsigned pointer_index = LLVMIsAStoreInst(instruction) ? 1 : 0;

		if ((pointer_index || LLVMIsALoadInst(instruction)) &&
		    is_generic_pointer_type(LLVMTypeOf(LLVMGetOperand(instruction, pointer_index))))
			return true;
	}
	return false;
}

/* Does at -O0 what the optimiser would, in the functions that need it. */
static acl_error infer_address_spaces(struct job *job)
{
	acl_error err;

	for_each_function(function, job->module)
		if (!LLVMIsDeclaration(function) &&
		    span_has_prefix(function_get_builtin_name(function), "atomic_"))
			function_force_inlining(function);
	err = module_run_passes(job, "always-inline");
	if (err)
		return err;
	for_each_function(function, job->module)
		if (has_generic_access(function))
			attribute_remove(function, LLVMAttributeFunctionIndex, "optnone");
	/* Each round resolves one more level of pointers that are stored in variables. */
	return module_run_passes(job,
				 "function(infer-address-spaces,sroa,infer-address-spaces,sroa,"
				 "infer-address-spaces,sroa,infer-address-spaces)");
}

acl_error amdgpu_resolve_generic_pointers(struct job *job)
{
	if (chip_get_generation(job->chip) > 6)
		return ACL_SUCCESS;
	/* LLVM infers the address space of a pointer, such as `this`, only within one function. */
	for_each_function(function, job->module)
		if (!LLVMIsDeclaration(function) && !function_is_kernel(function) &&
		    has_generic_signature(function))
			function_force_inlining(function);
	return job->options.level == '0' ? infer_address_spaces(job) : ACL_SUCCESS;
}

acl_error amdgpu_check_generic_pointers(struct job *job)
{
	acl_error err;

	if (chip_get_generation(job->chip) > 6)
		return ACL_SUCCESS;
	/* The code generator would resolve what this pass does. */
	err = module_run_passes(job, "function(infer-address-spaces)");
	if (err)
		return err;
	for_each_function(function, job->module)
		if (has_generic_access(function))
			return job_fail(
				ACL_UNSUPPORTED,
				"'%s' uses a generic pointer whose address space is unknown, "
				"and %s has no flat instructions: qualify the pointer",
				value_get_name(function).data, job->chip->name);
	return ACL_SUCCESS;
}
