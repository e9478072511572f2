/*
 * SPIR 1.2 passes a sampler to a kernel as an i32, and the runtime passes a pointer. Such a kernel
 * is inlined into a wrapper that takes the pointer and casts it to i32. Once the cast is the direct
 * operand of SAMPLER_INITIALIZER, the pointer replaces that call.
 */
#include <stdlib.h>

#include "worker/frontend/spir/spir.h"
#include "worker/llvm/module.h"

static bool is_integer_parameter(LLVMValueRef function, unsigned index)
{
	return LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, index))) == LLVMIntegerTypeKind;
}

static bool is_sampler_parameter(LLVMValueRef kernel, unsigned index)
{
	LLVMValueRef types = function_get_metadata(kernel, "kernel_arg_base_type")
				     ?: function_get_metadata(kernel, "kernel_arg_type");

	return span_equals_string(node_get_string(types, index), "sampler_t");
}

static bool is_integer_sampler(LLVMValueRef kernel, unsigned index)
{
	return is_integer_parameter(kernel, index) && is_sampler_parameter(kernel, index);
}

static bool has_parameter(LLVMValueRef function, bool (*matches)(LLVMValueRef, unsigned))
{
	for (unsigned i = 0; i < LLVMCountParams(function); i++)
		if (matches(function, i))
			return true;
	return false;
}

static void move_metadata(LLVMValueRef from, LLVMValueRef to)
{
	size_t count;
	LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(from, &count);

	for (size_t i = 0; i < count; i++)
		LLVMGlobalSetMetadata(to, LLVMValueMetadataEntriesGetKind(entries, i),
				      LLVMValueMetadataEntriesGetMetadata(entries, i));
	LLVMDisposeValueMetadataEntries(entries);
	LLVMGlobalClearMetadata(from);
}

/* Returns an empty kernel that takes over the name and the metadata of `kernel`. */
static LLVMValueRef declare_wrapper(LLVMValueRef kernel)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(kernel);
	unsigned count = LLVMCountParams(kernel);
	LLVMTypeRef *types = check_allocation(calloc(count, sizeof(*types)));
	struct buffer name = {};
	LLVMValueRef wrapper;

	LLVMGetParamTypes(type, types);
	for (unsigned i = 0; i < count; i++)
		if (is_integer_sampler(kernel, i))
			types[i] =
				LLVMPointerTypeInContext(LLVMGetTypeContext(type), SPIR_CONSTANT);
	buffer_add(&name, value_get_name(kernel));
	LLVMSetValueName2(kernel, "", 0);
	wrapper = LLVMAddFunction(LLVMGetGlobalParent(kernel), check_buffer(&name).data,
				  LLVMFunctionType(LLVMGetReturnType(type), types, count, false));
	LLVMSetFunctionCallConv(wrapper, LLVMSPIRKERNELCallConv);
	for (unsigned i = 0; i < count; i++) {
		struct span parameter_name = value_get_name(LLVMGetParam(kernel, i));

		LLVMSetValueName2(LLVMGetParam(wrapper, i), parameter_name.data,
				  parameter_name.size);
		if (!is_integer_sampler(kernel, i))
			attribute_copy_all(kernel, wrapper, i + 1);
	}
	move_metadata(kernel, wrapper);
	buffer_free(&name);
	free(types);
	return wrapper;
}

static void wrap_kernel(LLVMValueRef kernel)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
	unsigned count = LLVMCountParams(kernel);
	LLVMValueRef *arguments = check_allocation(calloc(count, sizeof(*arguments)));
	LLVMValueRef wrapper = declare_wrapper(kernel);

	LLVMSetLinkage(kernel, LLVMInternalLinkage);
	LLVMSetFunctionCallConv(kernel, LLVMSPIRFUNCCallConv);
	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, wrapper, ""));
	LLVMGetParams(wrapper, arguments);
	for (unsigned i = 0; i < count; i++)
		if (is_sampler_parameter(wrapper, i))
			arguments[i] = LLVMBuildPointerCast(
				builder, arguments[i], LLVMTypeOf(LLVMGetParam(kernel, i)), "");
	LLVMBuildCall2(builder, LLVMGlobalGetValueType(kernel), kernel, arguments, count, "");
	LLVMBuildRetVoid(builder);
	free(arguments);
	LLVMDisposeBuilder(builder);
}

/* Returns false if the i32 that `parameter` is cast to has another use than SAMPLER_INITIALIZER. */
static bool bypass_integer_casts(LLVMValueRef parameter)
{
	for (LLVMUseRef use = LLVMGetFirstUse(parameter); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef cast = LLVMIsAPtrToIntInst(LLVMGetUser(use));

		while (cast && LLVMGetFirstUse(cast)) {
			LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(LLVMGetFirstUse(cast)));

			if (!call || LLVMTypeOf(call) != LLVMTypeOf(parameter) ||
			    !span_equals_string(value_get_name(LLVMGetCalledValue(call)),
						SAMPLER_INITIALIZER))
				return false;
			LLVMReplaceAllUsesWith(call, parameter);
			LLVMInstructionEraseFromParent(call);
		}
	}
	return true;
}

static acl_error resolve_samplers(LLVMValueRef kernel)
{
	for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
		if (is_sampler_parameter(kernel, i) &&
		    !bypass_integer_casts(LLVMGetParam(kernel, i)))
			return job_fail(
				ACL_UNSUPPORTED,
				"sampler parameter %u of kernel '%.*s' must be passed unchanged to "
				"image builtins within its own SPIR module",
				i, SPAN_ARGS(value_get_name(kernel)));
	return ACL_SUCCESS;
}

acl_error spir_upgrade_sampler_parameters(LLVMModuleRef module)
{
	bool has_wrapper = false;
	acl_error err;

	for_each_function(function, module)
		if (function_is_kernel(function) && has_parameter(function, is_integer_sampler)) {
			wrap_kernel(function);
			has_wrapper = true;
		}
	if (!has_wrapper)
		return ACL_SUCCESS;
	/* A sampler cannot be a member, a pointee or a result, so only these functions get one. */
	for_each_function(function, module)
		if (!LLVMIsDeclaration(function) && !function_is_kernel(function) &&
		    has_parameter(function, is_integer_parameter))
			function_force_inlining(function);
	err = module_run_portable_passes(module, "always-inline,function(sroa)");
	for_each_function(function, module)
		if (!err && function_is_kernel(function))
			err = resolve_samplers(function);
	return err;
}
