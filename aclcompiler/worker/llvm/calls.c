#include "worker/llvm/calls.h"

#include <stdlib.h>

#include "worker/llvm/module.h"

LLVMValueRef use_get_call(LLVMUseRef use)
{
	LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));

	return call && LLVMGetOperandUse(call, LLVMGetNumOperands(call) - 1) == use ? call
										    : nullptr;
}

/* Replaces `call` with a call of `callee`, which has `type`. */
static void rebuild_call(LLVMValueRef call, LLVMValueRef callee, LLVMTypeRef type,
			 value_converter *convert)
{
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
	unsigned count = LLVMCountParamTypes(type);
	LLVMValueRef *arguments = check_allocation(calloc(count + 1, sizeof(*arguments))), result;
	LLVMTypeRef *types = check_allocation(calloc(count + 1, sizeof(*types)));

	LLVMGetParamTypes(type, types);
	LLVMPositionBuilderBefore(builder, call);
	for (unsigned i = 0; i < count; i++) {
		arguments[i] = LLVMGetOperand(call, i);
		if (LLVMTypeOf(arguments[i]) != types[i])
			arguments[i] = convert(builder, arguments[i], types[i]);
	}
	result = LLVMBuildCall2(builder, type, callee, arguments, count, "");
	LLVMSetInstructionCallConv(result, LLVMGetFunctionCallConv(callee));
	if (LLVMTypeOf(result) != LLVMTypeOf(call))
		result = convert(builder, result, LLVMTypeOf(call));
	LLVMReplaceAllUsesWith(call, result);
	LLVMInstructionEraseFromParent(call);
	free(types);
	free(arguments);
	LLVMDisposeBuilder(builder);
}

LLVMValueRef function_redeclare(LLVMValueRef function, const char *name, LLVMTypeRef type,
				value_converter *convert)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	LLVMValueRef replacement;

	LLVMSetValueName2(function, "", 0);
	replacement = LLVMGetNamedFunction(module, name);
	if (!replacement) {
		replacement = LLVMAddFunction(module, name, type);
		LLVMSetFunctionCallConv(replacement, LLVMGetFunctionCallConv(function));
	}
	for (LLVMUseRef use = LLVMGetFirstUse(function), next; use; use = next) {
		LLVMValueRef call = use_get_call(use);

		next = LLVMGetNextUse(use);
		if (call && LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(function))
			rebuild_call(call, replacement, type, convert);
	}
	LLVMReplaceAllUsesWith(function, replacement);
	LLVMDeleteFunction(function);
	return replacement;
}

static bool is_pointer_castable(LLVMTypeRef from, LLVMTypeRef to)
{
	return from == to || (LLVMGetTypeKind(from) == LLVMPointerTypeKind &&
			      LLVMGetTypeKind(to) == LLVMPointerTypeKind);
}

static bool differs_only_in_address_spaces(LLVMValueRef call, LLVMValueRef function)
{
	if (LLVMGetNumArgOperands(call) != LLVMCountParams(function))
		return false;
	for (unsigned i = 0; i < LLVMCountParams(function); i++)
		if (!is_pointer_castable(LLVMTypeOf(LLVMGetOperand(call, i)),
					 LLVMTypeOf(LLVMGetParam(function, i))))
			return false;
	return is_pointer_castable(LLVMGetReturnType(LLVMGlobalGetValueType(function)),
				   LLVMTypeOf(call));
}

static LLVMValueRef cast_pointer(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type)
{
	return LLVMBuildPointerCast(builder, value, type, "");
}

/*
 * A call whose type differs from its callee's is undefined behaviour, and LLVM would delete the
 * kernel's code. SPIR's images and events differ from the builtins' only in address space.
 */
acl_error module_reconcile_calls(struct job *job)
{
	for_each_function(function, job->module) {
		LLVMTypeRef type = LLVMGlobalGetValueType(function);

		for (LLVMUseRef use = LLVMGetFirstUse(function), next; use; use = next) {
			LLVMValueRef call = use_get_call(use);

			next = LLVMGetNextUse(use);
			if (!call || LLVMGetCalledFunctionType(call) == type)
				continue;
			if (!differs_only_in_address_spaces(call, function))
				return job_fail(
					ACL_LINKER_ERROR,
					"'%.*s' is called with other types than it is defined with",
					SPAN_ARGS(value_get_name(function)));
			rebuild_call(call, function, type, cast_pointer);
		}
	}
	return ACL_SUCCESS;
}
