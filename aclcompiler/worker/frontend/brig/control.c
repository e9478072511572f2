/* Branches, calls and barriers: chapters 8 to 10 of the PRM. */
#include <stdlib.h>

#include "worker/frontend/brig/translator.h"

/* Returns `fallback` after an error. */
static LLVMBasicBlockRef get_label(struct brig_translator *brig, uint32_t offset,
				   LLVMBasicBlockRef fallback)
{
	const struct brig_symbol *label = brig_resolve_symbol(brig, offset, BRIG_DIRECTIVE_LABEL);

	return label ? LLVMValueAsBasicBlock(label->value) : fallback;
}

/* The block for the instructions after a branch. It may be unreachable. */
static LLVMBasicBlockRef add_next_block(const struct brig_translator *brig)
{
	LLVMBasicBlockRef block = append_block(brig);

	LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(brig->spir.builder));
	return block;
}

LLVMValueRef brig_build_branch(struct brig_translator *brig, const LLVMValueRef *sources)
{
	bool is_conditional = brig->instruction->opcode == BRIG_OP_CBR;
	LLVMBasicBlockRef next = add_next_block(brig);
	LLVMBasicBlockRef target = get_label(
		brig, brig_get_referenced_offset(brig->instruction->operands[is_conditional]),
		next);

	if (is_conditional)
		LLVMBuildCondBr(brig->spir.builder, sources[0], target, next);
	else
		LLVMBuildBr(brig->spir.builder, target);
	LLVMPositionBuilderAtEnd(brig->spir.builder, next);
	return nullptr;
}

static struct span get_code_list(struct brig_translator *brig, unsigned index)
{
	struct brig_entry operand = brig->instruction->operands[index];

	if (operand.kind == BRIG_OPERAND_CODE_LIST)
		return brig_get_data(&brig->module, operand);
	brig_fail(brig, ACL_INVALID_BINARY, "operand %u is not a list", index);
	return (struct span){};
}

/* An index out of range is undefined in HSAIL, and here selects the first label. */
LLVMValueRef brig_build_switch(struct brig_translator *brig, const LLVMValueRef *sources)
{
	LLVMBasicBlockRef next = add_next_block(brig);
	struct span labels = get_code_list(brig, 1);
	LLVMValueRef branch = LLVMBuildSwitch(brig->spir.builder, sources[0],
					      get_label(brig, brig_take_offset(&labels), next), 0);

	for (int64_t index = 1; !brig->err && labels.size; index++)
		LLVMAddCase(branch, make_constant_like(sources[0], index),
			    get_label(brig, brig_take_offset(&labels), next));
	LLVMPositionBuilderAtEnd(brig->spir.builder, next);
	return nullptr;
}

/* Appends the address of each variable in the list that is operand `index`. */
static void append_arguments(struct brig_translator *brig, unsigned index, struct buffer *arguments)
{
	for (struct span list = get_code_list(brig, index); !brig->err && list.size;) {
		const struct brig_symbol *symbol =
			brig_resolve_symbol(brig, brig_take_offset(&list), BRIG_DIRECTIVE_VARIABLE);

		if (symbol && (symbol->variable.segment != BRIG_ARG || !symbol->value))
			brig_fail(brig, ACL_INVALID_BINARY, "%.*s is not in the arg segment",
				  SPAN_ARGS(symbol->variable.name));
		else if (symbol)
			buffer_add(arguments, SPAN_OF(symbol->value));
	}
}

LLVMValueRef brig_build_call(struct brig_translator *brig, const LLVMValueRef *sources)
{
	struct brig_symbol *callee = brig_resolve_symbol(
		brig, brig_get_referenced_offset(brig->instruction->operands[1]),
		BRIG_DIRECTIVE_FUNCTION);
	struct buffer arguments = {};
	size_t count;

	if (!callee)
		return nullptr;
	buffer_add(&arguments, SPAN_OF(brig->function.bases));
	append_arguments(brig, 0, &arguments);
	append_arguments(brig, 2, &arguments);
	count = check_buffer(&arguments).size / sizeof(LLVMValueRef);
	if (!callee->value)
		brig_fail(brig, ACL_LINKER_ERROR, "undefined reference to '%.*s'",
			  SPAN_ARGS(callee->executable.name));
	else if (count != LLVMCountParams(callee->value))
		brig_fail(brig, ACL_INVALID_BINARY, "it passes %zu arguments, and %.*s has %u",
			  count - BRIG_BASE_COUNT, SPAN_ARGS(callee->executable.name),
			  callee->executable.argument_count);
	if (!brig->err) {
		LLVMSetInstructionCallConv(
			LLVMBuildCall2(brig->spir.builder, LLVMGlobalGetValueType(callee->value),
				       callee->value, (LLVMValueRef *)arguments.data, count, ""),
			LLVMSPIRFUNCCallConv);
		callee->caller_count++;
		buffer_add(&brig->function.symbol->callees, SPAN_OF(callee));
		check_buffer(&brig->function.symbol->callees);
	}
	buffer_free(&arguments);
	return nullptr;
}

LLVMValueRef brig_build_control(struct brig_translator *brig, const LLVMValueRef *sources)
{
	enum brig_opcode opcode = brig->instruction->opcode;

	if (opcode == BRIG_OP_RET) {
		LLVMBuildRetVoid(brig->spir.builder);
		LLVMPositionBuilderAtEnd(brig->spir.builder, add_next_block(brig));
	} else if (opcode == BRIG_OP_BARRIER) {
		/* AMD's compiler relies on a barrier to order memory, with no memfence. */
		spir_build_barrier(&brig->spir);
	} else if (opcode == BRIG_OP_DEBUGTRAP) {
		spir_call_intrinsic(&brig->spir, "llvm.debugtrap", nullptr, nullptr, 0);
	}
	return nullptr;
}
