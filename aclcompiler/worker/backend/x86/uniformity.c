#include "worker/backend/x86/uniformity.h"

struct uniformity_state {
	struct uniformity *result;
	struct cfg *cfg;
	struct buffer queue; /* of LLVMValueRef: the varying instructions, in order of discovery */
};

bool uniformity_is_varying(const struct uniformity *uniformity, LLVMValueRef instruction)
{
	return pointer_map_get(&uniformity->varying_instructions, instruction);
}

void uniformity_set_varying(struct uniformity *uniformity, LLVMValueRef instruction)
{
	if (!uniformity_is_varying(uniformity, instruction))
		pointer_map_insert(&uniformity->varying_instructions, instruction, instruction);
}

static void mark_instruction(struct uniformity_state *state, LLVMValueRef instruction)
{
	if (!uniformity_is_varying(state->result, instruction))
		append_element(&state->queue, SPAN_OF(instruction));
	uniformity_set_varying(state->result, instruction);
}

static void mark_users(struct uniformity_state *state, LLVMValueRef value)
{
	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
		mark_instruction(state, LLVMGetUser(use));
}

/* Every phi between a divergent branch and its post-dominator, inclusive, may be varying. */
static void mark_divergent_blocks(struct uniformity_state *state, const struct cfg_block *branch)
{
	/* The traversal from an enclosing branch has covered the same blocks. */
	if (branch->is_divergent)
		return;
	worklist_reset(state->cfg);
	worklist_add_successors(state->cfg, branch);
	for (struct cfg_block *block; (block = worklist_take_block(state->cfg));) {
		LLVMValueRef phi = LLVMGetFirstInstruction(block->ref);

		for (; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
			mark_instruction(state, phi);
		if (block == branch->post_dominator)
			continue;
		block->is_divergent = true;
		worklist_add_successors(state->cfg, block);
	}
}

static bool is_source_of_divergence(LLVMValueRef instruction, enum load_uniformity loads)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMAlloca:
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return true;
	case LLVMLoad:
		return loads == LOADS_ARE_VARYING || is_ordered_access(instruction);
	case LLVMCall:
		return !is_pure_call(instruction);
	default:
		return false;
	}
}

void uniformity_init(struct uniformity *uniformity, const struct work_item_function *item,
		     struct cfg *cfg, enum load_uniformity loads)
{
	struct uniformity_state state = { uniformity, cfg };

	*uniformity = (struct uniformity){};
	for (unsigned i = 0; i < 3; i++)
		mark_users(&state, LLVMGetParam(item->function, ITEM_LOCAL_ID + i));
	for_each_instruction(instruction, item->function)
		if (is_source_of_divergence(instruction, loads))
			mark_instruction(&state, instruction);
	for (size_t i = 0; i < state.queue.size / sizeof(LLVMValueRef); i++) {
		LLVMValueRef instruction = ((LLVMValueRef *)state.queue.data)[i];

		if (LLVMIsATerminatorInst(instruction))
			mark_divergent_blocks(
				&state, cfg_find_block(cfg, LLVMGetInstructionParent(instruction)));
		else
			mark_users(&state, instruction);
	}
	buffer_free(&state.queue);
}

void uniformity_destroy(struct uniformity *uniformity)
{
	pointer_map_destroy(&uniformity->varying_instructions);
}
