#include "worker/backend/x86/region_extraction.h"

/* The region's blocks are those in the worklist of state->cfg. */
struct extraction {
	struct spill_state *state;
	const struct ir *ir;
	struct parallel_region region;
	LLVMValueRef resume_address;
	LLVMBuilderRef prologue_builder;
	struct pointer_map clones; /* from values and blocks to their copies */
	struct buffer spilled;	   /* of struct spilled_value *: those that the region accesses */
};

void list_region_blocks(struct cfg *cfg, struct cfg_block *const *entries, unsigned entry_count)
{
	worklist_reset(cfg);
	if (!entry_count)
		worklist_add_block(cfg, &cfg->blocks[0]);
	for (unsigned i = 0; i < entry_count; i++)
		worklist_add_block(cfg, cfg_get_resume_block(cfg, entries[i]));
	worklist_expand_to_barriers(cfg);
}

/* Copies the instructions of the prologue on demand, so that each region has only its own. */
static LLVMValueRef map_value(struct extraction *extraction, LLVMValueRef value)
{
	LLVMValueRef clone = pointer_map_get(&extraction->clones, value);
	struct spilled_value *spilled;

	if (clone || !LLVMIsAInstruction(value))
		return clone ?: value;
	clone = LLVMInstructionClone(value);
	for (int i = 0; i < LLVMGetNumOperands(clone); i++)
		LLVMSetOperand(clone, i, map_value(extraction, LLVMGetOperand(value, i)));
	LLVMInsertIntoBuilder(extraction->prologue_builder, clone);
	pointer_map_insert(&extraction->clones, value, clone);
	spilled = pointer_map_get(&extraction->state->values_by_variable, value);
	if (spilled)
		append_element(&extraction->spilled, SPAN_OF(spilled));
	return clone;
}

/* Returns null for a block outside the region. */
static LLVMBasicBlockRef map_block(const struct extraction *extraction, LLVMBasicBlockRef block)
{
	return LLVMValueAsBasicBlock(
		pointer_map_get(&extraction->clones, LLVMBasicBlockAsValue(block)));
}

static bool is_region_exit(const struct cfg_block *block)
{
	return block->barrier || LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block->ref));
}

/* The copy of an exit has no terminator. Operands still refer to the original function. */
static void clone_block(struct extraction *extraction, const struct cfg_block *block)
{
	LLVMBasicBlockRef copy = ir_append_block(extraction->ir, extraction->region.function);
	LLVMValueRef end =
		is_region_exit(block) ? LLVMGetBasicBlockTerminator(block->ref) : nullptr;
	LLVMBuilderRef builder = extraction->ir->builder;

	pointer_map_insert(&extraction->clones, LLVMBasicBlockAsValue(block->ref),
			   LLVMBasicBlockAsValue(copy));
	LLVMPositionBuilderAtEnd(builder, copy);
	for (LLVMValueRef instruction = LLVMGetFirstInstruction(block->ref); instruction != end;
	     instruction = LLVMGetNextInstruction(instruction)) {
		LLVMValueRef clone;

		if (LLVMIsAPHINode(instruction)) {
			clone = LLVMBuildPhi(builder, LLVMTypeOf(instruction), "");
		} else {
			clone = LLVMInstructionClone(instruction);
			LLVMInsertIntoBuilder(builder, clone);
		}
		pointer_map_insert(&extraction->clones, instruction, clone);
	}
}

static void copy_incoming_values(struct extraction *extraction, LLVMValueRef phi,
				 LLVMValueRef clone)
{
	for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
		LLVMBasicBlockRef source = map_block(extraction, LLVMGetIncomingBlock(phi, i));
		LLVMValueRef value;

		if (!source)
			continue;
		value = map_value(extraction, LLVMGetIncomingValue(phi, i));
		LLVMAddIncoming(clone, &value, &source, 1);
	}
}

static void remap_operands(struct extraction *extraction, const struct cfg_block *block)
{
	LLVMValueRef instruction = LLVMGetFirstInstruction(block->ref);

	for (LLVMValueRef clone = LLVMGetFirstInstruction(map_block(extraction, block->ref)); clone;
	     clone = LLVMGetNextInstruction(clone)) {
		if (LLVMIsAPHINode(clone))
			copy_incoming_values(extraction, instruction, clone);
		else
			for (int i = 0; i < LLVMGetNumOperands(clone); i++)
				LLVMSetOperand(clone, i,
					       map_value(extraction, LLVMGetOperand(clone, i)));
		instruction = LLVMGetNextInstruction(instruction);
	}
}

/* The addresses are values of the original function. The types differ only for i1 and i8. */
static void build_copy(struct extraction *extraction, LLVMValueRef source, LLVMTypeRef source_type,
		       LLVMValueRef destination, LLVMTypeRef destination_type)
{
	LLVMBuilderRef builder = extraction->ir->builder;
	LLVMValueRef value =
		LLVMBuildLoad2(builder, source_type, map_value(extraction, source), "");

	if (source_type != destination_type)
		value = LLVMBuildIntCast2(builder, value, destination_type, false, "");
	LLVMBuildStore(builder, value, map_value(extraction, destination));
}

static bool is_defined_in_region(const struct extraction *extraction,
				 const struct spilled_value *value)
{
	return worklist_has_block(&extraction->state->cfg, value->definition);
}

/* Records the barrier that the work-item has reached, or 0 if it has returned. */
static void build_resume_point(struct extraction *extraction, unsigned barrier)
{
	const struct ir *ir = extraction->ir;
	LLVMValueRef next_region = LLVMGetParam(extraction->region.function, ITEM_STATE_OUT);

	if (!extraction->resume_address) {
		LLVMBuildStore(ir->builder, ir_make_size(ir, barrier), next_region);
		if (barrier)
			append_element(&extraction->region.successors, SPAN_OF(barrier));
		return;
	}
	LLVMBuildStore(ir->builder, ir_make_i32(ir, barrier),
		       map_value(extraction, extraction->resume_address));
	if (barrier)
		LLVMBuildStore(ir->builder, ir_make_size(ir, 1), next_region);
}

static void build_exit(struct extraction *extraction, const struct cfg_block *block)
{
	LLVMPositionBuilderAtEnd(extraction->ir->builder, map_block(extraction, block->ref));
	for_each_element(struct spilled_value *, element, extraction->spilled)
	{
		const struct spilled_value *value = *element;

		if (block->barrier && is_defined_in_region(extraction, value) &&
		    spill_is_live(value, block))
			build_copy(extraction, value->variable,
				   LLVMGetAllocatedType(value->variable),
				   value->slot->store_address, value->slot->type);
	}
	build_resume_point(extraction, block->barrier);
	LLVMBuildRetVoid(extraction->ir->builder);
}

/* Returns a block that reloads the live values and continues after `barrier`. */
static LLVMBasicBlockRef build_entry(struct extraction *extraction, const struct cfg_block *barrier)
{
	LLVMBasicBlockRef entry = ir_append_block(extraction->ir, extraction->region.function);
	const struct cfg_block *resume_block =
		cfg_get_resume_block(&extraction->state->cfg, barrier);

	LLVMPositionBuilderAtEnd(extraction->ir->builder, entry);
	for_each_element(struct spilled_value *, element, extraction->spilled)
	{
		const struct spilled_value *value = *element;

		if (spill_is_live(value, barrier))
			build_copy(extraction, value->slot->load_address, value->slot->type,
				   value->variable, LLVMGetAllocatedType(value->variable));
	}
	LLVMBuildBr(extraction->ir->builder, map_block(extraction, resume_block->ref));
	return entry;
}

/* Returns a block that selects the entry by the work-item's own barrier number. */
static LLVMBasicBlockRef build_dispatch(struct extraction *extraction,
					struct cfg_block *const *entries, unsigned entry_count)
{
	const struct ir *ir = extraction->ir;
	LLVMBasicBlockRef dispatch = ir_append_block(ir, extraction->region.function);
	LLVMBasicBlockRef finished = ir_append_block(ir, extraction->region.function);
	LLVMValueRef barrier, selection;

	LLVMPositionBuilderAtEnd(ir->builder, finished);
	LLVMBuildRetVoid(ir->builder);
	LLVMPositionBuilderAtEnd(ir->builder, dispatch);
	barrier = LLVMBuildLoad2(ir->builder, ir->i32,
				 map_value(extraction, extraction->resume_address), "");
	selection = LLVMBuildSwitch(ir->builder, barrier, finished, entry_count);
	for (unsigned i = 0; i < entry_count; i++)
		LLVMAddCase(selection, ir_make_i32(ir, entries[i]->barrier),
			    build_entry(extraction, entries[i]));
	return dispatch;
}

/*
 * Writes each uniform slot that some path of the region writes. A conditional store alone would
 * make each iteration of the work-item loop depend on the previous one.
 */
static void initialise_uniform_slots(struct extraction *extraction)
{
	LLVMPositionBuilderAtEnd(extraction->ir->builder,
				 LLVMGetEntryBasicBlock(extraction->region.function));
	for_each_element(struct spilled_value *, value, extraction->spilled)
	{
		const struct spill_slot *slot = (*value)->slot;

		if (slot->is_uniform && is_defined_in_region(extraction, *value))
			build_copy(extraction, slot->load_address, slot->type, slot->store_address,
				   slot->type);
	}
}

static void copy_region_blocks(struct extraction *extraction)
{
	const struct cfg *cfg = &extraction->state->cfg;
	LLVMValueRef original = extraction->state->item->function;

	for (unsigned i = 0; i < LLVMCountParams(original); i++)
		pointer_map_insert(&extraction->clones, LLVMGetParam(original, i),
				   LLVMGetParam(extraction->region.function, i));
	for (size_t i = 0; i < cfg->worklist_size; i++)
		clone_block(extraction, cfg->worklist[i]);
	for (size_t i = 0; i < cfg->worklist_size; i++)
		remap_operands(extraction, cfg->worklist[i]);
	for (size_t i = 0; i < cfg->worklist_size; i++)
		if (is_region_exit(cfg->worklist[i]))
			build_exit(extraction, cfg->worklist[i]);
}

struct parallel_region extract_region(struct spill_state *state, struct cfg_block *const *entries,
				      unsigned entry_count, LLVMValueRef resume_address)
{
	struct extraction extraction = {
		.state = state,
		.ir = state->ir,
		.region.function = work_item_add_function(state->ir, state->item),
		.resume_address = resume_address,
		.prologue_builder = LLVMCreateBuilderInContext(state->ir->context),
	};
	LLVMBasicBlockRef start;

	LLVMPositionBuilderAtEnd(extraction.prologue_builder,
				 LLVMGetEntryBasicBlock(extraction.region.function));
	list_region_blocks(&state->cfg, entries, entry_count);
	copy_region_blocks(&extraction);
	if (!entry_count)
		start = map_block(&extraction, state->cfg.blocks[0].ref);
	else if (resume_address)
		start = build_dispatch(&extraction, entries, entry_count);
	else
		start = build_entry(&extraction, entries[0]);
	initialise_uniform_slots(&extraction);
	LLVMBuildBr(extraction.prologue_builder, start);
	if (resume_address)
		append_element(&extraction.region.successors, SPAN_OF((unsigned){ 1 }));

	LLVMDisposeBuilder(extraction.prologue_builder);
	pointer_map_destroy(&extraction.clones);
	buffer_free(&extraction.spilled);
	return extraction.region;
}
