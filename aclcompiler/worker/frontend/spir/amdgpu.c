/*
 * SPIR's private pointers have become AMDGPU's generic ones, which have the same size. Variables
 * must still be allocated in the private address space; the optimiser removes the casts.
 */
#include "worker/frontend/spir/spir.h"
#include "worker/llvm/builtin_names.h"
#include "worker/llvm/values.h"

static mangled_spaces amdgpu_spaces = { "", "U3AS1", "U3AS4", "U3AS3", "", "U3AS5" };

/* Replaces the generic pointer `pointer` with a cast of the private `variable`. */
static void replace_with_variable(LLVMBuilderRef builder, LLVMValueRef pointer,
				  LLVMValueRef variable)
{
	LLVMReplaceAllUsesWith(pointer,
			       LLVMBuildAddrSpaceCast(builder, variable, LLVMTypeOf(pointer), ""));
}

/* The callee copies each struct that is passed by value. */
static void copy_byval_parameters(LLVMBuilderRef builder, LLVMValueRef function)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));

	LLVMPositionBuilderBefore(builder,
				  LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
	LLVMSetCurrentDebugLocation2(builder, nullptr);
	for (unsigned i = 0; i < LLVMCountParams(function); i++) {
		LLVMAttributeRef by_value =
			LLVMGetEnumAttributeAtIndex(function, i + 1, attribute_get_kind("byval"));
		LLVMAttributeRef align =
			LLVMGetEnumAttributeAtIndex(function, i + 1, attribute_get_kind("align"));
		LLVMValueRef parameter = LLVMGetParam(function, i), copy;
		LLVMTypeRef type = by_value ? LLVMGetTypeAttributeValue(by_value) : nullptr;

		if (!type)
			continue;
		copy = LLVMBuildAlloca(builder, type, "");
		if (align)
			LLVMSetAlignment(copy, LLVMGetEnumAttributeValue(align));
		replace_with_variable(builder, parameter, copy);
		LLVMBuildMemCpy(builder, copy, LLVMGetAlignment(copy), parameter,
				LLVMGetAlignment(copy), LLVMSizeOf(type));
		LLVMRemoveEnumAttributeAtIndex(function, i + 1, attribute_get_kind("byval"));
		if (function_is_kernel(function))
			LLVMAddAttributeAtIndex(function, i + 1,
						LLVMCreateTypeAttribute(context,
									attribute_get_kind("byref"),
									type));
	}
}

static void adapt_instruction(LLVMBuilderRef builder, LLVMValueRef instruction)
{
	/* The operand of a lifetime marker must be an alloca, and each of those becomes a cast. */
	if (LLVMIsAIntrinsicInst(instruction) &&
	    span_has_prefix(value_get_name(LLVMGetCalledValue(instruction)), "llvm.lifetime.")) {
		LLVMInstructionEraseFromParent(instruction);
	} else if (LLVMIsACallInst(instruction)) {
		bool calls_kernel =
			LLVMGetInstructionCallConv(instruction) == LLVMSPIRKERNELCallConv;

		LLVMSetInstructionCallConv(instruction,
					   calls_kernel ? LLVMAMDGPUKERNELCallConv : LLVMCCallConv);
		for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
			if (LLVMGetCallSiteEnumAttribute(instruction, i + 1,
							 attribute_get_kind("byval"))) {
				LLVMRemoveCallSiteEnumAttribute(instruction, i + 1,
								attribute_get_kind("byval"));
				LLVMSetTailCall(instruction, false);
			}
	} else if (LLVMIsAAllocaInst(instruction)) {
		LLVMValueRef variable;

		LLVMPositionBuilderBefore(builder, instruction);
		variable = LLVMBuildArrayAlloca(builder, LLVMGetAllocatedType(instruction),
						LLVMGetOperand(instruction, 0), "");
		LLVMSetAlignment(variable, LLVMGetAlignment(instruction));
		replace_with_variable(builder, instruction, variable);
		LLVMInstructionEraseFromParent(instruction);
	}
}

static void adapt_function(LLVMBuilderRef builder, LLVMValueRef function)
{
	LLVMSetFunctionCallConv(function, function_is_kernel(function) ? LLVMAMDGPUKERNELCallConv
								       : LLVMCCallConv);
	attribute_add(function, LLVMAttributeFunctionIndex, "convergent");
	function_set_attribute(function, "frame-pointer", "none");
	if (!function_is_kernel(function))
		function_map_mangled_spaces(function, amdgpu_spaces);
	if (LLVMIsDeclaration(function))
		return;
	for (LLVMValueRef instruction = function_get_first_instruction(function), next; instruction;
	     instruction = next) {
		next = instruction_get_next(instruction);
		adapt_instruction(builder, instruction);
	}
	copy_byval_parameters(builder, function);
}

void spir_adapt_to_amdgpu(LLVMModuleRef module)
{
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));

	for_each_function(function, module)
		if (!LLVMGetIntrinsicID(function))
			adapt_function(builder, function);
	LLVMDisposeBuilder(builder);
}
