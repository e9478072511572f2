#include "worker/llvm/builtin_corrections.h"

#include "worker/llvm/builtin_names.h"
#include "worker/llvm/values.h"

/* The device libraries saturate NaN to a signed type's minimum. OpenCL C specifies 0. */
static void convert_nan_to_zero(LLVMValueRef function)
{
	struct span name = function_get_builtin_name(function);
	LLVMValueRef input = LLVMGetFirstParam(function), is_nan, corrected;
	LLVMBuilderRef builder;
	LLVMTypeKind kind;

	if (!span_strip(&name, "convert_", "") || span_has_prefix(name, "u") ||
	    !span_contains(name, "_sat"))
		return;
	kind = LLVMGetTypeKind(type_get_scalar(LLVMTypeOf(input)));
	if (kind == LLVMIntegerTypeKind)
		return;
	builder = LLVMCreateBuilderInContext(LLVMGetValueContext(function));
	LLVMPositionBuilderBefore(builder, function_get_first_instruction(function));
	is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, input, LLVMConstNull(LLVMTypeOf(input)), "");
	corrected = LLVMBuildSelect(builder, is_nan, LLVMConstNull(LLVMTypeOf(input)), input, "");
	LLVMReplaceAllUsesWith(input, corrected);
	LLVMSetOperand(is_nan, 0, input);
	LLVMSetOperand(corrected, 2, input);
	LLVMDisposeBuilder(builder);
}

/* For some negative arguments, the single-precision version exceeds the 16 ulp that are allowed. */
static void compute_tgamma_in_double(LLVMModuleRef library, LLVMValueRef inexact)
{
	LLVMValueRef exact = LLVMGetNamedFunction(library, "__ocml_tgamma_f64");
	LLVMValueRef function = LLVMAddFunction(library, "__understudy_tgamma_f32",
						LLVMGlobalGetValueType(inexact));
	LLVMContextRef context = LLVMGetModuleContext(library);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
	LLVMValueRef value = LLVMGetFirstParam(function);

	LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
	value = LLVMBuildFPExt(builder, value, LLVMDoubleTypeInContext(context), "");
	value = LLVMBuildCall2(builder, LLVMGlobalGetValueType(exact), exact, &value, 1, "");
	LLVMBuildRet(builder,
		     LLVMBuildFPTrunc(builder, value, LLVMFloatTypeInContext(context), ""));
	LLVMReplaceAllUsesWith(inexact, function);
	LLVMDisposeBuilder(builder);
}

static void adapt_device_libraries(LLVMModuleRef library)
{
	static const char remote_memory[] = "amdgpu.no.remote.memory";
	LLVMContextRef context = LLVMGetModuleContext(library);
	unsigned kind = LLVMGetMDKindIDInContext(context, remote_memory, strlen(remote_memory));
	LLVMValueRef empty =
		LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, nullptr, 0));
	LLVMValueRef float_tgamma = LLVMGetNamedFunction(library, "__ocml_tgamma_f32");

	module_update_generic_mangling(library);
	if (float_tgamma)
		compute_tgamma_in_double(library, float_tgamma);
	for_each_function(function, library) {
		if (LLVMIsDeclaration(function))
			continue;
		convert_nan_to_zero(function);
		/* LLVM inlines a function only into callers with a compatible denormal mode. */
		function_set_attribute(function, "denormal-fp-math", "dynamic,dynamic");
		function_remove_attribute(function, "denormal-fp-math-f32");
		/* Without this, most atomic operations become compare-and-swap loops. */
		for_each_instruction(instruction, function)
			if (LLVMIsAAtomicRMWInst(instruction))
				LLVMSetMetadata(instruction, kind, empty);
	}
}

/*
 * The libraries compute these builtins with signed operators, whose overflow LLVM treats as poison.
 * OpenCL C defines their results, such as abs(INT_MIN) and abs_diff(INT_MAX, INT_MIN). It leaves
 * only the value unspecified if a conversion overflows.
 */
static void define_overflow(LLVMValueRef function)
{
	struct span name = function_get_builtin_name(function);

	span_strip(&name, "_cl_", "");
	if (span_has_prefix(name, "convert_"))
		function_freeze_conversions(function);
	if (!span_is_listed(name, "abs abs_diff add_sat sub_sat mad_sat mad_hi mad24 mul24 rotate"))
		return;
	for_each_instruction(instruction, function) {
		LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

		if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul ||
		    opcode == LLVMShl)
			LLVMSetNSW(instruction, false);
		else if (opcode == LLVMCall &&
			 span_has_prefix(value_get_name(LLVMGetCalledValue(instruction)),
					 "llvm.abs."))
			LLVMSetOperand(instruction, 1,
				       LLVMConstNull(LLVMTypeOf(LLVMGetOperand(instruction, 1))));
	}
}

void builtins_apply_corrections(LLVMModuleRef library)
{
	if (span_has_prefix(span_from_string(LLVMGetTarget(library)), "amdgcn"))
		adapt_device_libraries(library);
	for_each_function(function, library)
		define_overflow(function);
}
