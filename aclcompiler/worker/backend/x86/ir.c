#include "worker/backend/x86/ir.h"

#include <stdlib.h>

void *allocate_array(size_t count, size_t size)
{
	return check_allocation(calloc(count ?: 1, size));
}

void append_element(struct buffer *array, struct span element)
{
	buffer_add(array, element);
	check_buffer(array);
}

void ir_init(struct ir *ir, LLVMModuleRef module)
{
	ir->context = LLVMGetModuleContext(module);
	ir->module = module;
	ir->layout = LLVMGetModuleDataLayout(module);
	ir->builder = LLVMCreateBuilderInContext(ir->context);
	ir->i8 = LLVMInt8TypeInContext(ir->context);
	ir->i32 = LLVMInt32TypeInContext(ir->context);
	ir->size = LLVMIntPtrTypeInContext(ir->context, ir->layout);
	ir->pointer = LLVMPointerTypeInContext(ir->context, 0);
}

void ir_destroy(struct ir *ir)
{
	LLVMDisposeBuilder(ir->builder);
}

LLVMValueRef instruction_get_function(LLVMValueRef instruction)
{
	return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMValueRef call_get_callee(LLVMValueRef value)
{
	return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : nullptr;
}

bool is_ordered_access(LLVMValueRef instruction)
{
	return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
	       (LLVMGetVolatile(instruction) ||
		LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic);
}

bool is_pure_call(LLVMValueRef call)
{
	LLVMValueRef callee = call_get_callee(call);
	LLVMAttributeRef effects =
		callee ? attribute_find(callee, LLVMAttributeFunctionIndex, "memory") : nullptr;

	/* memory(none) is encoded as 0. */
	return effects && LLVMGetEnumAttributeValue(effects) == 0;
}

uint64_t ir_get_alloca_size(const struct ir *ir, LLVMValueRef alloca)
{
	LLVMValueRef count = LLVMIsAConstantInt(LLVMGetOperand(alloca, 0));

	return LLVMABISizeOfType(ir->layout, LLVMGetAllocatedType(alloca)) *
	       (count ? LLVMConstIntGetZExtValue(count) : 1);
}

void ir_replace_instruction(LLVMValueRef instruction, LLVMValueRef value)
{
	LLVMReplaceAllUsesWith(instruction, value);
	LLVMInstructionEraseFromParent(instruction);
}

void ir_position_after_phis(const struct ir *ir, LLVMBasicBlockRef block)
{
	LLVMValueRef instruction = LLVMGetFirstInstruction(block);

	while (LLVMIsAPHINode(instruction))
		instruction = LLVMGetNextInstruction(instruction);
	LLVMPositionBuilderBefore(ir->builder, instruction);
}

LLVMBasicBlockRef ir_append_block(const struct ir *ir, LLVMValueRef function)
{
	return LLVMAppendBasicBlockInContext(ir->context, function, "");
}

LLVMValueRef ir_add_function(const struct ir *ir, const char *name, LLVMTypeRef *param_types,
			     unsigned param_count)
{
	LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(ir->context), param_types,
					    param_count, false);
	LLVMValueRef function = LLVMAddFunction(ir->module, name, type);

	attribute_add(function, LLVMAttributeFunctionIndex, "nounwind");
	LLVMPositionBuilderAtEnd(ir->builder, ir_append_block(ir, function));
	return function;
}

LLVMValueRef ir_build_call(const struct ir *ir, LLVMValueRef function, LLVMValueRef *args)
{
	return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function, args,
			      LLVMCountParams(function), "");
}

LLVMValueRef ir_build_gep(const struct ir *ir, LLVMTypeRef type, LLVMValueRef base,
			  LLVMValueRef index)
{
	return LLVMBuildInBoundsGEP2(ir->builder, type, base, &index, 1, "");
}

LLVMValueRef ir_build_element_load(const struct ir *ir, LLVMTypeRef type, LLVMValueRef array,
				   unsigned index)
{
	return LLVMBuildLoad2(ir->builder, type,
			      ir_build_gep(ir, type, array, ir_make_size(ir, index)), "");
}
