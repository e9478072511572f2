/* Gives each work-group its own storage for `local` variables. */
#include <stdlib.h>

#include "worker/backend/pointer_map.h"
#include "worker/backend/x86/work_item.h"

constexpr int SPIR_LOCAL_ADDRESS_SPACE = 3;

struct local_allocator {
	const struct ir *ir;
	struct work_item_function *item;
	struct pointer_map addresses; /* from each variable to its new address */
};

/* x86 has no address spaces, but only local variables have an undefined initialiser. */
bool is_local_variable(LLVMValueRef value)
{
	if (!LLVMIsAGlobalVariable(value) || LLVMIsGlobalConstant(value) ||
	    LLVMIsDeclaration(value))
		return false;
	return LLVMIsUndef(LLVMGetInitializer(value)) ||
	       LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SPIR_LOCAL_ADDRESS_SPACE;
}

static LLVMValueRef get_variable_address(struct local_allocator *allocator, LLVMValueRef variable)
{
	LLVMValueRef address = pointer_map_get(&allocator->addresses, variable);
	struct work_item_function *item = allocator->item;
	const struct ir *ir = allocator->ir;
	uint64_t offset;

	if (address)
		return address;
	offset = work_item_allocate_bytes(
		item, &item->local_memory_size,
		LLVMABISizeOfType(ir->layout, LLVMGlobalGetValueType(variable)),
		LLVMPreferredAlignmentOfGlobal(ir->layout, variable));
	address = ir_build_gep(ir, ir->i8, LLVMGetParam(item->function, ITEM_LOCAL_MEMORY),
			       ir_make_size(ir, offset));
	address = LLVMBuildPointerCast(ir->builder, address, LLVMTypeOf(variable), "");
	pointer_map_insert(&allocator->addresses, variable, address);
	return address;
}

/* Builds the instruction that corresponds to the constant `expression`, with new operands. */
static LLVMValueRef build_expression(const struct ir *ir, LLVMValueRef expression,
				     LLVMValueRef *operands, unsigned operand_count)
{
	LLVMOpcode opcode = LLVMGetConstOpcode(expression);

	if (opcode == LLVMGetElementPtr)
		return LLVMBuildGEP2(ir->builder, LLVMGetGEPSourceElementType(expression),
				     operands[0], operands + 1, operand_count - 1, "");
	if (operand_count == 1)
		return LLVMBuildCast(ir->builder, opcode, operands[0], LLVMTypeOf(expression), "");
	if (opcode >= LLVMAdd && opcode <= LLVMXor)
		return LLVMBuildBinOp(ir->builder, opcode, operands[0], operands[1], "");
	return expression; /* inline_setup_check_result() reports the remaining use */
}

/* A constant expression that contains the address of a local variable becomes instructions. */
static LLVMValueRef relocate_value(struct local_allocator *allocator, LLVMValueRef value)
{
	LLVMValueRef *operands;
	bool has_changed = false;
	unsigned operand_count;

	if (is_local_variable(value))
		return get_variable_address(allocator, value);
	if (!LLVMIsAConstantExpr(value))
		return value;
	operand_count = LLVMGetNumOperands(value);
	operands = allocate_array(operand_count, sizeof(*operands));
	for (unsigned i = 0; i < operand_count; i++) {
		operands[i] = relocate_value(allocator, LLVMGetOperand(value, i));
		has_changed |= operands[i] != LLVMGetOperand(value, i);
	}
	if (has_changed)
		value = build_expression(allocator->ir, value, operands, operand_count);
	free(operands);
	return value;
}

void work_item_allocate_locals(const struct ir *ir, struct work_item_function *item)
{
	struct local_allocator allocator = { ir, item };

	LLVMPositionBuilderBefore(ir->builder, function_get_first_instruction(item->function));
	for_each_instruction(user, item->function)
		for (int i = 0; i < LLVMGetNumOperands(user); i++)
			LLVMSetOperand(user, i,
				       relocate_value(&allocator, LLVMGetOperand(user, i)));
	pointer_map_destroy(&allocator.addresses);
}
