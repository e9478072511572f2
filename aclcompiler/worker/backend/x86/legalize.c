#include "worker/backend/x86/legalize.h"

#include <stdlib.h>

#include "worker/backend/unspecified_values.h"
#include "worker/backend/x86/object.h"

constexpr int CLK_LOCAL_MEM_FENCE = 1;

static LLVMValueRef build_printf_value(const struct ir *ir, LLVMValueRef call, unsigned index)
{
	LLVMAttributeRef byval =
		LLVMGetCallSiteEnumAttribute(call, 1 + index, attribute_get_kind("byval"));
	LLVMValueRef value = LLVMGetOperand(call, index);

	return byval ? LLVMBuildLoad2(ir->builder, LLVMGetTypeAttributeValue(byval), value, "")
		     : value;
}

/* Packs the arguments after the format as jit/printf.h specifies, and returns their address. */
static LLVMValueRef pack_printf_values(const struct ir *ir, LLVMValueRef call)
{
	unsigned field_count = 2 * LLVMGetNumArgOperands(call) - 1;
	LLVMValueRef *fields = allocate_array(field_count, sizeof(*fields)), record;
	LLVMTypeRef *types = allocate_array(field_count, sizeof(*types)), type;

	for (unsigned i = 1; i < field_count; i += 2) {
		fields[i] = build_printf_value(ir, call, 1 + i / 2);
		fields[i - 1] =
			ir_make_i32(ir, LLVMABISizeOfType(ir->layout, LLVMTypeOf(fields[i])));
	}
	fields[field_count - 1] = ir_make_i32(ir, 0);
	for (unsigned i = 0; i < field_count; i++)
		types[i] = LLVMTypeOf(fields[i]);
	type = LLVMStructTypeInContext(ir->context, types, field_count, true);
	LLVMPositionBuilderBefore(ir->builder,
				  function_get_first_instruction(instruction_get_function(call)));
	record = LLVMBuildAlloca(ir->builder, type, "");
	LLVMPositionBuilderBefore(ir->builder, call);
	for (unsigned i = 0; i < field_count; i++) {
		LLVMValueRef address = LLVMBuildStructGEP2(ir->builder, type, record, i, "");

		LLVMSetAlignment(LLVMBuildStore(ir->builder, fields[i], address), 1);
	}
	free(types);
	free(fields);
	return record;
}

static void lower_printf(const struct ir *ir, LLVMValueRef call)
{
	LLVMTypeRef type =
		LLVMFunctionType(ir->i32, (LLVMTypeRef[]){ ir->pointer, ir->pointer }, 2, false);
	LLVMValueRef callee =
		LLVMGetOrInsertFunction(ir->module, CPU_PRINTF, strlen(CPU_PRINTF), type);
	LLVMValueRef args[2];

	args[0] = LLVMBuildPointerCast(ir->builder, LLVMGetOperand(call, 0), ir->pointer, "");
	args[1] = pack_printf_values(ir, call);
	ir_replace_instruction(call, ir_build_call(ir, callee, args));
}

/* One thread runs a whole work-group, so only global memory needs a fence. */
static void lower_fence(const struct ir *ir, LLVMValueRef call)
{
	if (LLVMGetOperand(call, 0) != ir_make_i32(ir, CLK_LOCAL_MEM_FENCE))
		LLVMBuildFence(ir->builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
	LLVMInstructionEraseFromParent(call);
}

static void legalize_call(const struct ir *ir, LLVMValueRef call)
{
	LLVMValueRef callee = call_get_callee(call);
	struct span builtin = function_get_builtin_name(callee);

	if (!callee || !LLVMIsDeclaration(callee) || !LLVMGetNumArgOperands(call))
		return;
	if (span_equals_string(builtin.size ? builtin : value_get_name(callee), "printf"))
		lower_printf(ir, call);
	else if (span_is_listed(builtin, "mem_fence read_mem_fence write_mem_fence"))
		lower_fence(ir, call);
}

void legalize_function(const struct ir *ir, LLVMValueRef function)
{
	function_define_unspecified_values(function);
	for (LLVMValueRef instruction = function_get_first_instruction(function), next; instruction;
	     instruction = next) {
		next = instruction_get_next(instruction);
		LLVMPositionBuilderBefore(ir->builder, instruction);
		if (LLVMIsACallInst(instruction))
			legalize_call(ir, instruction);
	}
}
