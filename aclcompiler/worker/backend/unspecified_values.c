#include "worker/backend/unspecified_values.h"

#include "worker/llvm/values.h"

/* LLVM removes a path that divides by zero or divides INT_MIN by -1, and x86 raises SIGFPE. */
static void guard_division(LLVMBuilderRef builder, LLVMValueRef division, bool is_signed)
{
	LLVMValueRef divisor = LLVMGetOperand(division, 1);
	LLVMValueRef minus_one = LLVMConstAllOnes(LLVMTypeOf(divisor)),
		     one = LLVMConstNeg(minus_one);
	LLVMValueRef is_invalid = LLVMBuildIsNull(builder, divisor, "");

	if (is_signed) {
		LLVMValueRef min = LLVMConstNot(LLVMBuildLShr(builder, minus_one, one, ""));
		LLVMValueRef is_min =
			LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetOperand(division, 0), min, "");
		LLVMValueRef is_minus_one =
			LLVMBuildICmp(builder, LLVMIntEQ, divisor, minus_one, "");

		is_invalid = LLVMBuildOr(builder, is_invalid,
					 LLVMBuildAnd(builder, is_min, is_minus_one, ""), "");
	}
	LLVMSetOperand(division, 1, LLVMBuildSelect(builder, is_invalid, one, divisor, ""));
}

static bool has_poison(LLVMValueRef value)
{
	for (int i = 0; LLVMIsAConstantVector(value) && i < LLVMGetNumOperands(value); i++)
		if (LLVMIsPoison(LLVMGetOperand(value, i)))
			return true;
	return LLVMIsPoison(value);
}

/*
 * Clang folds a constant division by zero, and a constant conversion that overflows, to poison. A
 * branch on poison is undefined behaviour, whereas OpenCL C only leaves the value unspecified.
 */
static void freeze_poison_operands(LLVMBuilderRef builder, LLVMValueRef function)
{
	LLVMPositionBuilderBefore(builder, function_get_first_instruction(function));
	for_each_instruction(user, function)
		for (int i = 0; i < LLVMGetNumOperands(user); i++)
			if (has_poison(LLVMGetOperand(user, i)))
				LLVMSetOperand(
					user, i,
					LLVMBuildFreeze(builder, LLVMGetOperand(user, i), ""));
}

void function_define_unspecified_values(LLVMValueRef function)
{
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(function));

	freeze_poison_operands(builder, function);
	function_freeze_conversions(function);
	for_each_instruction(instruction, function) {
		LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

		LLVMPositionBuilderBefore(builder, instruction);
		if (opcode == LLVMSDiv || opcode == LLVMSRem)
			guard_division(builder, instruction, true);
		else if (opcode == LLVMUDiv || opcode == LLVMURem)
			guard_division(builder, instruction, false);
	}
	LLVMDisposeBuilder(builder);
}
