/*
 * Splits a work-item function at its barriers. If all work-items reach the same barriers, region N
 * starts at barrier N, and the work-group runs one region after another. Otherwise, as when some
 * return early, each work-item records its own barrier, and region 1 resumes each from there.
 */
#include "worker/backend/x86/region_extraction.h"

/*
 * A block is copied into each region that reaches it, which is quadratic in a sequence of
 * conditional barriers. Beyond this size the kernel gets the two regions of the divergent case.
 */
constexpr size_t MAX_CODE_GROWTH_FACTOR = 8;
constexpr size_t CODE_GROWTH_ALLOWANCE = 2048; /* instructions */

/* One work-item performs a whole asynchronous copy, so wait_group_events() is a barrier. */
bool is_barrier_builtin(LLVMValueRef function)
{
	return span_is_listed(function_get_builtin_name(function),
			      "barrier work_group_barrier wait_group_events");
}

/* Moves the instructions before `call` to a new block, which it returns, and erases `call`. */
static LLVMBasicBlockRef split_block_at(const struct ir *ir, LLVMValueRef call)
{
	LLVMBasicBlockRef tail = LLVMGetInstructionParent(call);
	LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(ir->context, tail, "");
	LLVMValueRef terminator = LLVMGetBasicBlockTerminator(tail);

	/* If `tail` had a terminator, this would also change the phis of its successors. */
	LLVMInstructionRemoveFromParent(terminator);
	LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(tail), LLVMBasicBlockAsValue(head));
	LLVMPositionBuilderAtEnd(ir->builder, tail);
	LLVMInsertIntoBuilder(ir->builder, terminator);
	LLVMPositionBuilderAtEnd(ir->builder, head);
	for (LLVMValueRef first; (first = LLVMGetFirstInstruction(tail)) != call;) {
		LLVMInstructionRemoveFromParent(first);
		LLVMInsertIntoBuilder(ir->builder, first);
	}
	LLVMBuildBr(ir->builder, tail);
	LLVMInstructionEraseFromParent(call);
	return head;
}

/* Returns an array of the blocks that end in a barrier. */
static struct buffer split_blocks_at_barriers(const struct ir *ir, LLVMValueRef function)
{
	struct buffer blocks = {};

	for (LLVMValueRef call = function_get_first_instruction(function), next; call;
	     call = next) {
		next = instruction_get_next(call);
		if (is_barrier_builtin(call_get_callee(call))) {
			LLVMBasicBlockRef head = split_block_at(ir, call);

			append_element(&blocks, SPAN_OF(head));
		}
	}
	return blocks;
}

static bool is_code_growth_acceptable(struct spill_state *state)
{
	struct cfg *cfg = &state->cfg;
	size_t max_size = CODE_GROWTH_ALLOWANCE, size = 0;

	for (size_t i = 0; i < cfg->block_count; i++)
		max_size += MAX_CODE_GROWTH_FACTOR * cfg->blocks[i].instruction_count;
	for (unsigned i = 0; i < state->barrier_count && size <= max_size; i++) {
		list_region_blocks(cfg, &state->barriers[i], 1);
		for (size_t j = 0; j < cfg->worklist_size; j++)
			size += cfg->worklist[j]->instruction_count;
	}
	return size <= max_size;
}

static void analyse_barriers(struct spill_state *state, struct buffer barrier_blocks)
{
	cfg_init(&state->cfg, state->item->function);
	uniformity_init(&state->uniformity, state->item, &state->cfg, LOADS_MAY_BE_UNIFORM);
	state->barriers = allocate_array(barrier_blocks.size / sizeof(LLVMBasicBlockRef),
					 sizeof(*state->barriers));
	state->is_convergent = true;
	for_each_element(LLVMBasicBlockRef, ref, barrier_blocks)
	{
		struct cfg_block *block = cfg_find_block(&state->cfg, *ref);

		state->barriers[state->barrier_count++] = block;
		block->barrier = state->barrier_count;
		state->is_convergent &= !block->is_divergent;
	}
	state->is_convergent = state->is_convergent && is_code_growth_acceptable(state);
}

static void add_region(struct work_item_function *item, struct parallel_region region)
{
	append_element(&item->regions, SPAN_OF(region));
}

static void extract_regions(struct spill_state *state)
{
	const struct ir *ir = state->ir;
	LLVMValueRef resume_address =
		state->is_convergent ? nullptr
				     : spill_allocate_context(state, ir->i32, sizeof(uint32_t));
	unsigned entry_count = state->is_convergent ? 1 : state->barrier_count;

	add_region(state->item, extract_region(state, nullptr, 0, resume_address));
	for (unsigned i = 0; i < state->barrier_count; i += entry_count)
		add_region(state->item,
			   extract_region(state, &state->barriers[i], entry_count, resume_address));
}

/* All work-items share the stack, so allocas that remain on it prevent SIMD execution. */
static bool can_run_in_parallel(LLVMValueRef function, bool keeps_allocas)
{
	for_each_instruction(instruction, function)
		if ((keeps_allocas && LLVMIsAAllocaInst(instruction)) ||
		    is_ordered_access(instruction))
			return false;
	return true;
}

void work_item_split_regions(const struct ir *ir, struct work_item_function *item)
{
	struct buffer barrier_blocks = split_blocks_at_barriers(ir, item->function);
	struct spill_state state = { ir, item };

	item->state_size = LLVMPointerSize(ir->layout);
	item->is_parallel = can_run_in_parallel(item->function, !barrier_blocks.size);
	if (barrier_blocks.size) {
		analyse_barriers(&state, barrier_blocks);
		spill_live_values(&state);
		extract_regions(&state);
		spill_state_destroy(&state);
		LLVMDeleteFunction(item->function);
	} else {
		add_region(item, (struct parallel_region){ item->function });
	}
	item->function = nullptr;
	buffer_free(&barrier_blocks);
}
