/*
 * Control flow. The blocks are in reverse postorder, so that each definition precedes its uses. A
 * phi is a register that its predecessors write; the lowering has split the critical edges.
 */
#include <stdlib.h>

#include "worker/backend/hsail/emitter.h"

struct block {
	LLVMBasicBlockRef llvm;
	unsigned label;
	unsigned unvisited_count; /* of successors, during the search */
	struct block *parent;	  /* in the search */
	struct block *next;	  /* in reverse postorder */
};

struct layout {
	struct block *blocks, *first;
	struct pointer_map by_llvm_block;
};

static struct block *add_block(struct emitter *emitter, struct layout *layout, size_t index,
			       LLVMBasicBlockRef llvm_block, struct block *parent)
{
	struct block *block = &layout->blocks[index];

	*block = (struct block){ llvm_block, code_new_label(&emitter->code),
				 LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(llvm_block)),
				 parent };
	pointer_map_insert(&layout->by_llvm_block, llvm_block, block);
	return block;
}

/* The search takes the last successor first, which keeps the order of the source. */
static void order_blocks(struct emitter *emitter, struct layout *layout)
{
	size_t count = 0;
	struct block *block;

	layout->blocks =
		check_allocation(calloc(LLVMCountBasicBlocks(emitter->function), sizeof(*block)));
	block = add_block(emitter, layout, count++, LLVMGetEntryBasicBlock(emitter->function),
			  nullptr);
	while (block) {
		LLVMBasicBlockRef successor;

		if (!block->unvisited_count) {
			block->next = layout->first;
			layout->first = block;
			block = block->parent;
			continue;
		}
		successor = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block->llvm),
					     --block->unvisited_count);
		if (!pointer_map_get(&layout->by_llvm_block, successor))
			block = add_block(emitter, layout, count++, successor, block);
	}
}

static LLVMValueRef get_incoming_value(LLVMValueRef phi, LLVMBasicBlockRef predecessor)
{
	unsigned index = 0;

	while (LLVMGetIncomingBlock(phi, index) != predecessor)
		index++;
	return LLVMGetIncomingValue(phi, index);
}

/* The registers of the phis of one block are consecutive, and are created on its first edge. */
static const struct operand *get_phi_registers(struct emitter *emitter, LLVMValueRef phi)
{
	struct operand *registers = pointer_map_get(&emitter->values, phi);
	const struct operand *zeros;

	if (registers)
		return registers;
	zeros = get_operands(emitter, LLVMConstNull(LLVMTypeOf(phi)));
	registers = allocate_operands(emitter, LLVMTypeOf(phi));
	for (size_t i = 0; zeros[i].type; i++)
		registers[i] = code_new_register(&emitter->code, zeros[i].type);
	pointer_map_insert(&emitter->values, phi, registers);
	return registers;
}

#define for_each_phi(phi, block)                                                     \
	for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); \
	     phi = LLVMGetNextInstruction(phi))

/* The copies are simultaneous, so a source that an earlier one overwrites is saved first. */
static void copy_phi_values(struct emitter *emitter, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
	struct copy {
		struct operand destination, source;
	};
	struct buffer copies = {};
	unsigned first_register = 0;

	for_each_phi(phi, to)
	{
		unsigned reg = get_phi_registers(emitter, phi)->reg;

		first_register = first_register ?: reg;
	}
	for_each_phi(phi, to)
	{
		const struct operand *destination = get_phi_registers(emitter, phi);
		const struct operand *source = get_operands(emitter, get_incoming_value(phi, from));

		for (; destination->type; destination++, source++) {
			struct copy copy = { *destination, materialise_operand(emitter, *source) };

			if (copy.source.reg >= first_register &&
			    copy.source.reg < destination->reg) {
				copy.source = code_new_register(&emitter->code, source->type);
				code_add_move(&emitter->code, copy.source, *source);
			}
			if (copy.source.reg != destination->reg)
				buffer_add(&copies, SPAN_OF(copy));
		}
	}
	check_buffer(&copies);
	for (size_t i = 0; i < copies.size / sizeof(struct copy); i++) {
		const struct copy *copy = (const struct copy *)copies.data + i;

		code_add_move(&emitter->code, copy->destination, copy->source);
	}
	buffer_free(&copies);
}

static void select_branch(struct emitter *emitter, const struct layout *layout,
			  const struct block *block, LLVMValueRef branch)
{
	const struct block *target =
		pointer_map_get(&layout->by_llvm_block, LLVMGetSuccessor(branch, 0));

	if (LLVMIsConditional(branch)) {
		const struct block *other =
			pointer_map_get(&layout->by_llvm_block, LLVMGetSuccessor(branch, 1));
		struct operand condition = *get_operands(emitter, LLVMGetCondition(branch));

		/* A successor has phis only if this block is its one predecessor. */
		copy_phi_values(emitter, block->llvm, target->llvm);
		copy_phi_values(emitter, block->llvm, other->llvm);
		if (target == block->next) {
			condition = code_add(&emitter->code, TYPE_B1, SOURCES(condition), "not_b1");
			code_add_branch(&emitter->code, condition, other->label);
		} else {
			code_add_branch(&emitter->code, condition, target->label);
			target = other;
		}
	} else {
		copy_phi_values(emitter, block->llvm, target->llvm);
	}
	if (target != block->next)
		code_add_branch(&emitter->code, (struct operand){}, target->label);
}

static void select_instruction(struct emitter *emitter, const struct layout *layout,
			       const struct block *block, LLVMValueRef instruction)
{
	if (LLVMIsABranchInst(instruction))
		select_branch(emitter, layout, block, instruction);
	else if (LLVMIsAReturnInst(instruction) || LLVMIsAUnreachableInst(instruction))
		code_add(&emitter->code, TYPE_NONE, SOURCES(), "ret");
	else if (LLVMIsATerminatorInst(instruction))
		emitter_reject_value(emitter, instruction);
	else if (!LLVMIsAPHINode(instruction))
		pointer_map_insert(&emitter->values, instruction,
				   (void *)select_operation(emitter, instruction));
}

void select_blocks(struct emitter *emitter)
{
	struct layout layout = {};

	order_blocks(emitter, &layout);
	for (const struct block *block = layout.first; block; block = block->next) {
		if (block != layout.first)
			code_add_label(&emitter->code, block->label);
		for (LLVMValueRef instruction = LLVMGetFirstInstruction(block->llvm);
		     instruction && !emitter->has_failed;
		     instruction = LLVMGetNextInstruction(instruction))
			select_instruction(emitter, &layout, block, instruction);
	}
	pointer_map_destroy(&layout.by_llvm_block);
	free(layout.blocks);
}
