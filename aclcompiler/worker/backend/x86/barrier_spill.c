#include "worker/backend/x86/barrier_spill.h"

#include <stdlib.h>

#include "internal/util.h"

/* The vectoriser knows the stride of a recomputed index, but not that of a reloaded one. */
constexpr int MAX_REMATERIALISED_INSTRUCTIONS = 32;
constexpr unsigned BITS_PER_WORD = 64;

struct operand_use {
	LLVMValueRef user;
	unsigned operand_index;
	LLVMValueRef position; /* the user, or for a phi the terminator of the incoming block */
};

/* An instruction that is live across at least one barrier. */
struct live_range {
	LLVMValueRef value;
	struct buffer uses; /* of struct operand_use: those outside the defining block */
	uint64_t *barriers; /* a bit set */
};

static size_t get_word_count(const struct spill_state *state)
{
	return 1 + state->barrier_count / BITS_PER_WORD;
}

static uint64_t *allocate_barrier_set(const struct spill_state *state)
{
	return allocate_array(get_word_count(state), sizeof(uint64_t));
}

bool spill_is_live(const struct spilled_value *value, const struct cfg_block *barrier)
{
	return value->live_barriers[barrier->barrier / BITS_PER_WORD] >>
		       barrier->barrier % BITS_PER_WORD &
	       1;
}

LLVMValueRef spill_allocate_context(struct spill_state *state, LLVMTypeRef type, unsigned alignment)
{
	const struct ir *ir = state->ir;
	struct work_item_function *item = state->item;
	uint64_t size = roundup(LLVMABISizeOfType(ir->layout, type), alignment);
	uint64_t offset = work_item_allocate_bytes(item, &item->context_size, size, alignment);
	LLVMValueRef array;

	/* Each variable is an array that the linear ID indexes, so that its accesses vectorise. */
	LLVMPositionBuilderAtEnd(ir->builder, state->prologue);
	array = ir_build_gep(
		ir, ir->i8, LLVMGetParam(item->function, ITEM_CONTEXT),
		LLVMBuildNUWMul(ir->builder, state->group_size, ir_make_size(ir, offset), ""));
	return ir_build_gep(
		ir, ir->i8, array,
		LLVMBuildNUWMul(ir->builder, state->linear_id, ir_make_size(ir, size), ""));
}

static struct buffer list_nonlocal_uses(LLVMValueRef value)
{
	struct buffer uses = {};

	for (LLVMUseRef ref = LLVMGetFirstUse(value); ref; ref = LLVMGetNextUse(ref)) {
		struct operand_use use = { .user = LLVMGetUser(ref), .position = LLVMGetUser(ref) };

		while (LLVMGetOperandUse(use.user, use.operand_index) != ref)
			use.operand_index++;
		if (LLVMIsAPHINode(use.user))
			use.position = LLVMGetBasicBlockTerminator(
				LLVMGetIncomingBlock(use.user, use.operand_index));
		if (LLVMGetInstructionParent(use.position) != LLVMGetInstructionParent(value))
			append_element(&uses, SPAN_OF(use));
	}
	return uses;
}

static void replace_use(const struct operand_use *use, LLVMValueRef value)
{
	LLVMSetOperand(use->user, use->operand_index, value);
	/* A phi must have the same value on all edges from one block. */
	for (unsigned i = 0; LLVMIsAPHINode(use->user) && i < LLVMCountIncoming(use->user); i++)
		if (LLVMGetIncomingBlock(use->user, i) == LLVMGetInstructionParent(use->position))
			LLVMSetOperand(use->user, i, value);
}

static struct cfg_block *get_parent_block(const struct spill_state *state, LLVMValueRef instruction)
{
	return cfg_find_block(&state->cfg, LLVMGetInstructionParent(instruction));
}

/* Sets range->barriers. It stays null if the value is live across no barrier. */
static void compute_liveness(struct spill_state *state, struct live_range *range)
{
	struct cfg_block *definition = get_parent_block(state, range->value);
	struct cfg *cfg = &state->cfg;

	worklist_reset(cfg);
	for_each_element(struct operand_use, use, range->uses)
		worklist_add_block(cfg, get_parent_block(state, use->position));
	for (struct cfg_block *block; (block = worklist_take_block(cfg));)
		if (block != definition)
			worklist_add_predecessors(cfg, block);
	for (size_t i = 0; i < cfg->worklist_size; i++) {
		unsigned barrier = cfg->worklist[i]->barrier;
		const struct cfg_block *resume_block =
			barrier ? cfg_get_resume_block(cfg, cfg->worklist[i]) : definition;

		if (resume_block == definition || !worklist_has_block(cfg, resume_block))
			continue;
		range->barriers = range->barriers ?: allocate_barrier_set(state);
		range->barriers[barrier / BITS_PER_WORD] |= 1ull << barrier % BITS_PER_WORD;
	}
}

/* Whether each work-item needs its own copy of `value` across a barrier. */
static bool needs_context(const struct spill_state *state, LLVMValueRef value)
{
	return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) != state->prologue &&
	       (!state->is_convergent || uniformity_is_varying(&state->uniformity, value));
}

/* Whether at most `*budget` instructions compute `value` from values that need no context. */
static bool can_rematerialise(const struct spill_state *state, LLVMValueRef value, int *budget)
{
	if (!needs_context(state, value))
		return true;
	if (--*budget < 0 ||
	    !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) ||
	      LLVMIsAGetElementPtrInst(value) || LLVMIsACmpInst(value) || LLVMIsASelectInst(value)))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (!can_rematerialise(state, LLVMGetOperand(value, i), budget))
			return false;
	return true;
}

static LLVMValueRef rematerialise_value(struct spill_state *state, LLVMValueRef value)
{
	LLVMValueRef clone;

	if (!needs_context(state, value))
		return value;
	clone = LLVMInstructionClone(value);
	for (int i = 0; i < LLVMGetNumOperands(clone); i++)
		LLVMSetOperand(clone, i, rematerialise_value(state, LLVMGetOperand(value, i)));
	LLVMInsertIntoBuilder(state->ir->builder, clone);
	uniformity_set_varying(&state->uniformity, clone);
	return clone;
}

static void rematerialise_at_uses(struct spill_state *state, struct live_range *range)
{
	if (!needs_context(state, range->value) ||
	    !can_rematerialise(state, range->value, &(int){ MAX_REMATERIALISED_INSTRUCTIONS }))
		return;
	for_each_element(struct operand_use, use, range->uses)
	{
		LLVMPositionBuilderBefore(state->ir->builder, use->position);
		replace_use(use, rematerialise_value(state, range->value));
	}
}

static struct spill_slot *create_slot(struct spill_state *state, LLVMTypeRef type, bool is_uniform)
{
	const struct ir *ir = state->ir;
	struct work_item_function *item = state->item;
	unsigned alignment = LLVMABIAlignmentOfType(ir->layout, type);
	struct spill_slot *slot = allocate_array(1, sizeof(*slot));
	LLVMValueRef offset;

	*slot = (struct spill_slot){ type, is_uniform,
				     .occupied_barriers = allocate_barrier_set(state) };
	append_element(&state->slots, SPAN_OF(slot));
	if (!is_uniform) {
		slot->load_address = spill_allocate_context(state, type, alignment);
		slot->store_address = slot->load_address;
		return slot;
	}
	/* The state is double-buffered, because every work-item reads the old value. */
	offset = ir_make_size(ir, work_item_allocate_bytes(item, &item->state_size,
							   LLVMABISizeOfType(ir->layout, type),
							   alignment));
	LLVMPositionBuilderAtEnd(ir->builder, state->prologue);
	slot->load_address =
		ir_build_gep(ir, ir->i8, LLVMGetParam(item->function, ITEM_STATE_IN), offset);
	slot->store_address =
		ir_build_gep(ir, ir->i8, LLVMGetParam(item->function, ITEM_STATE_OUT), offset);
	return slot;
}

static bool is_slot_free(const struct spill_state *state, const struct spill_slot *slot,
			 const uint64_t *barriers)
{
	for (size_t i = 0; i < get_word_count(state); i++)
		if (slot->occupied_barriers[i] & barriers[i])
			return false;
	return true;
}

static const struct spill_slot *assign_slot(struct spill_state *state,
					    const struct live_range *range)
{
	LLVMTypeRef type = LLVMTypeOf(range->value);
	bool is_uniform = !needs_context(state, range->value);
	struct spill_slot *slot = nullptr;

	/* The vectoriser cannot load or store i1. */
	if (type == LLVMInt1TypeInContext(state->ir->context))
		type = state->ir->i8;
	for_each_element(struct spill_slot *, candidate,
			 state->slots) if (!slot && (*candidate)->type == type &&
					   (*candidate)->is_uniform == is_uniform &&
					   is_slot_free(state, *candidate, range->barriers)) slot =
		*candidate;
	slot = slot ?: create_slot(state, type, is_uniform);
	for (size_t i = 0; i < get_word_count(state); i++)
		slot->occupied_barriers[i] |= range->barriers[i];
	return slot;
}

/* Replaces the non-local uses with loads of an alloca, which SROA later removes. */
static void demote_to_variable(struct spill_state *state, struct live_range *range)
{
	struct spilled_value *spilled = allocate_array(1, sizeof(*spilled));
	LLVMBuilderRef builder = state->ir->builder;
	LLVMTypeRef type = LLVMTypeOf(range->value);

	spilled->slot = assign_slot(state, range);
	spilled->definition = get_parent_block(state, range->value);
	spilled->live_barriers = range->barriers;
	range->barriers = nullptr;
	LLVMPositionBuilderAtEnd(builder, state->prologue);
	spilled->variable = LLVMBuildAlloca(builder, type, "");
	append_element(&state->values, SPAN_OF(spilled));
	pointer_map_insert(&state->values_by_variable, spilled->variable, spilled);

	if (LLVMIsAPHINode(range->value))
		ir_position_after_phis(state->ir, spilled->definition->ref);
	else
		LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(range->value));
	LLVMBuildStore(builder, range->value, spilled->variable);
	for_each_element(struct operand_use, use, range->uses)
	{
		LLVMPositionBuilderBefore(builder, use->position);
		replace_use(use, LLVMBuildLoad2(builder, type, spilled->variable, ""));
	}
}

static LLVMValueRef get_first_body_instruction(const struct spill_state *state)
{
	return LLVMGetFirstInstruction(state->cfg.blocks[0].ref);
}

static void visit_live_ranges(struct spill_state *state,
			      void (*visit)(struct spill_state *, struct live_range *))
{
	for (LLVMValueRef value = get_first_body_instruction(state); value;
	     value = instruction_get_next(value)) {
		struct live_range range = { value, list_nonlocal_uses(value) };

		if (range.uses.size)
			compute_liveness(state, &range);
		if (range.barriers)
			visit(state, &range);
		free(range.barriers);
		buffer_free(&range.uses);
	}
}

static void move_allocas_to_context(struct spill_state *state)
{
	for (LLVMValueRef value = get_first_body_instruction(state), next; value; value = next) {
		LLVMValueRef callee = call_get_callee(value);

		next = instruction_get_next(value);
		if (LLVMIsAAllocaInst(value)) {
			LLVMTypeRef type =
				LLVMArrayType2(state->ir->i8, ir_get_alloca_size(state->ir, value));

			ir_replace_instruction(
				value,
				spill_allocate_context(state, type, LLVMGetAlignment(value)));
		} else if (callee && span_has_prefix(value_get_name(callee), "llvm.lifetime.")) {
			LLVMInstructionEraseFromParent(value);
		}
	}
}

static void add_prologue(struct spill_state *state)
{
	const struct ir *ir = state->ir;

	state->prologue = LLVMInsertBasicBlockInContext(ir->context, state->cfg.blocks[0].ref, "");
	LLVMPositionBuilderAtEnd(ir->builder, state->prologue);
	state->linear_id = work_item_build_linear_id(ir, state->item);
	state->group_size = work_item_get_local_size(ir, state->item, 0);
	for (unsigned i = 1; i < 3; i++)
		state->group_size =
			LLVMBuildNUWMul(ir->builder, state->group_size,
					work_item_get_local_size(ir, state->item, i), "");
}

void spill_live_values(struct spill_state *state)
{
	add_prologue(state);
	move_allocas_to_context(state);
	visit_live_ranges(state, rematerialise_at_uses);
	visit_live_ranges(state, demote_to_variable);
}

void spill_state_destroy(struct spill_state *state)
{
	for_each_element(struct spilled_value *, value, state->values)
	{
		free((*value)->live_barriers);
		free(*value);
	}
	for_each_element(struct spill_slot *, slot, state->slots)
	{
		free((*slot)->occupied_barriers);
		free(*slot);
	}
	pointer_map_destroy(&state->values_by_variable);
	buffer_free(&state->values);
	buffer_free(&state->slots);
	uniformity_destroy(&state->uniformity);
	cfg_destroy(&state->cfg);
	free(state->barriers);
}
