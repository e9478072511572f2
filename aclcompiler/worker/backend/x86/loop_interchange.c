/*
 * LLVM vectorises only innermost loops, so a loop in a kernel prevents vectorisation across
 * work-items. A barrier in that loop makes the work-item loop the inner one. This pass adds a
 * version with barriers of each loop that all work-items execute equally often, that writes no
 * memory, and whose loads are uniform or consecutive across work-items.
 */
#include <stdlib.h>

#include "worker/backend/x86/uniformity.h"

/* Narrower work-groups run the original loop, because they would not fill a vector. */
constexpr int MIN_LOCAL_SIZE = 8;
constexpr int MAX_STRIDE_INSTRUCTIONS = 32;
constexpr int64_t MAX_STRIDE = 1ll << 32;
constexpr int64_t UNKNOWN_STRIDE = INT64_MIN;

struct interchange {
	const struct ir *ir;
	const struct work_item_function *item;
	struct uniformity uniformity;
	int remaining_budget; /* of get_stride() */
};

/* Returns the stride of `instruction`, whose first two operands have the given strides. */
static int64_t combine_strides(const struct ir *ir, LLVMValueRef instruction, int64_t left,
			       int64_t right)
{
	LLVMValueRef constant = LLVMGetNumOperands(instruction) == 2
					? LLVMIsAConstantInt(LLVMGetOperand(instruction, 1))
					: nullptr;
	uint64_t operand = constant ? LLVMConstIntGetZExtValue(constant) : UINT64_MAX;
	uint64_t element_size;

	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMTrunc:
	case LLVMSExt:
	case LLVMZExt:
	case LLVMAdd:
		return left + right;
	case LLVMSub:
		return left - right;
	/* LLVM extends the low half of an i64 with a mask, or with a pair of shifts. */
	case LLVMShl:
		return operand <= 32 && llabs(left) <= UINT16_MAX ? left * (1ll << operand)
								  : UNKNOWN_STRIDE;
	case LLVMAShr:
		return operand <= 32 && left % (1ll << operand) == 0 ? left / (1ll << operand)
								     : UNKNOWN_STRIDE;
	case LLVMAnd:
		return constant && operand >= UINT32_MAX ? left : UNKNOWN_STRIDE;
	case LLVMGetElementPtr:
		element_size =
			LLVMABISizeOfType(ir->layout, LLVMGetGEPSourceElementType(instruction));
		return element_size <= UINT16_MAX ? left + right * (int64_t)element_size
						  : UNKNOWN_STRIDE;
	default:
		return UNKNOWN_STRIDE;
	}
}

/* Estimates how much `value` grows with get_local_id(0). An error affects only speed. */
static int64_t get_stride(struct interchange *interchange, LLVMValueRef value)
{
	int64_t strides[2] = {};

	if (!LLVMIsAInstruction(value))
		return value == LLVMGetParam(interchange->item->function, ITEM_LOCAL_ID);
	if (!uniformity_is_varying(&interchange->uniformity, value))
		return 0;
	if (--interchange->remaining_budget < 0 || LLVMIsAPHINode(value) ||
	    LLVMIsALoadInst(value) || LLVMGetNumOperands(value) > 2)
		return UNKNOWN_STRIDE;
	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		strides[i] = get_stride(interchange, LLVMGetOperand(value, i));
		if (strides[i] < -MAX_STRIDE || strides[i] > MAX_STRIDE)
			return UNKNOWN_STRIDE;
	}
	if (!strides[0] && !strides[1])
		return 0;
	return combine_strides(interchange->ir, value, strides[0], strides[1]);
}

static bool is_vectorisable(struct interchange *interchange, LLVMValueRef instruction)
{
	LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
	int64_t stride;

	if (kind != LLVMIntegerTypeKind && kind != LLVMFloatTypeKind &&
	    kind != LLVMDoubleTypeKind && kind != LLVMPointerTypeKind)
		return false;
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
		interchange->remaining_budget = MAX_STRIDE_INSTRUCTIONS;
		stride = get_stride(interchange, LLVMGetOperand(instruction, 0));
		return !stride || stride == (int64_t)LLVMABISizeOfType(interchange->ir->layout,
								       LLVMTypeOf(instruction));
	case LLVMCall:
		return is_pure_call(instruction) &&
		       LLVMGetIntrinsicID(call_get_callee(instruction));
	case LLVMAtomicRMW:
	case LLVMSDiv:
	case LLVMUDiv:
	case LLVMSRem:
	case LLVMURem:
	case LLVMFRem:
		return false;
	default:
		return true;
	}
}

/* Returns the index of the successor that leaves `block`, or -1 unless it is a one-block loop. */
static int find_exit_index(LLVMBasicBlockRef block)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

	if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
	    (LLVMGetSuccessor(branch, 0) == block) == (LLVMGetSuccessor(branch, 1) == block))
		return -1;
	return LLVMGetSuccessor(branch, 0) == block;
}

/*
 * Requires a floating-point recurrence. LLVM may not reassociate it, so the original loop is
 * scalar and bound by latency, whereas it vectorises an integer reduction in place.
 */
static bool is_interchange_profitable(struct interchange *interchange, const struct cfg_block *loop)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->ref);
	bool has_recurrence = false;

	if (loop->is_divergent || find_exit_index(loop->ref) < 0)
		return false;
	for (LLVMValueRef instruction = LLVMGetFirstInstruction(loop->ref); instruction != branch;
	     instruction = LLVMGetNextInstruction(instruction)) {
		LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));

		if (!is_vectorisable(interchange, instruction))
			return false;
		has_recurrence |= LLVMIsAPHINode(instruction) &&
				  (kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind) &&
				  uniformity_is_varying(&interchange->uniformity, instruction);
	}
	return has_recurrence;
}

static void build_barrier(const struct ir *ir)
{
	static const char name[] = "_Z7barrierv";
	LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(ir->context), nullptr, 0, false);

	ir_build_call(ir, LLVMGetOrInsertFunction(ir->module, name, strlen(name), type), nullptr);
}

static LLVMValueRef map_value(const struct pointer_map *clones, LLVMValueRef value)
{
	return pointer_map_get(clones, value) ?: value;
}

/* Copies the instructions of `loop` but its terminator into `copy`, with a barrier after the phis.
 */
static void clone_loop_body(const struct ir *ir, LLVMBasicBlockRef loop, LLVMBasicBlockRef copy,
			    struct pointer_map *clones)
{
	LLVMValueRef instruction = LLVMGetFirstInstruction(loop);

	LLVMPositionBuilderAtEnd(ir->builder, copy);
	for (; LLVMIsAPHINode(instruction); instruction = LLVMGetNextInstruction(instruction))
		pointer_map_insert(clones, instruction,
				   LLVMBuildPhi(ir->builder, LLVMTypeOf(instruction), ""));
	build_barrier(ir);
	for (; instruction != LLVMGetBasicBlockTerminator(loop);
	     instruction = LLVMGetNextInstruction(instruction)) {
		LLVMValueRef clone = LLVMInstructionClone(instruction);

		for (int i = 0; i < LLVMGetNumOperands(clone); i++)
			LLVMSetOperand(clone, i, map_value(clones, LLVMGetOperand(clone, i)));
		LLVMInsertIntoBuilder(ir->builder, clone);
		pointer_map_insert(clones, instruction, clone);
	}
}

/* For each phi of `block`, copies the value from `source` to the edge from `new_source`. */
static void copy_phi_edges(LLVMBasicBlockRef block, LLVMBasicBlockRef source,
			   LLVMBasicBlockRef new_source, const struct pointer_map *clones)
{
	for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);
	     phi = LLVMGetNextInstruction(phi)) {
		unsigned index = 0;
		LLVMValueRef value;

		while (LLVMGetIncomingBlock(phi, index) != source)
			index++;
		value = map_value(clones, LLVMGetIncomingValue(phi, index));
		LLVMAddIncoming(map_value(clones, phi), &value, &new_source, 1);
	}
}

/* `loop` is in loop-simplify and LCSSA form: it has a preheader, and only phis use its results. */
static void add_loop_version(const struct interchange *interchange, LLVMBasicBlockRef loop)
{
	const struct ir *ir = interchange->ir;
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop),
		     phi = LLVMGetFirstInstruction(loop);
	LLVMBasicBlockRef preheader =
		LLVMGetIncomingBlock(phi, LLVMGetIncomingBlock(phi, 0) == loop);
	LLVMBasicBlockRef copy = ir_append_block(ir, interchange->item->function);
	LLVMBasicBlockRef copy_exit = ir_append_block(ir, interchange->item->function);
	int exit_index = find_exit_index(loop);
	LLVMBasicBlockRef exit = LLVMGetSuccessor(branch, exit_index);
	struct pointer_map clones = {};
	LLVMValueRef is_wide;

	clone_loop_body(ir, loop, copy, &clones);
	LLVMBuildCondBr(ir->builder, map_value(&clones, LLVMGetCondition(branch)),
			exit_index ? copy : copy_exit, exit_index ? copy_exit : copy);
	/* This barrier keeps the code after the loop out of the loop's region. */
	LLVMPositionBuilderAtEnd(ir->builder, copy_exit);
	build_barrier(ir);
	LLVMBuildBr(ir->builder, exit);
	copy_phi_edges(loop, preheader, preheader, &clones);
	copy_phi_edges(loop, loop, copy, &clones);
	copy_phi_edges(exit, loop, copy_exit, &clones);

	LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(preheader));
	LLVMPositionBuilderAtEnd(ir->builder, preheader);
	is_wide = LLVMBuildICmp(ir->builder, LLVMIntUGE,
				work_item_get_local_size(ir, interchange->item, 0),
				ir_make_size(ir, MIN_LOCAL_SIZE), "");
	LLVMBuildCondBr(ir->builder, is_wide, copy, loop);
	pointer_map_destroy(&clones);
}

/* A new barrier would move allocas to the context, and duplicate the regions of existing ones. */
static bool is_kernel_eligible(LLVMValueRef function)
{
	for_each_instruction(instruction, function)
		if (LLVMIsAAllocaInst(instruction) || is_ordered_access(instruction) ||
		    is_barrier_builtin(call_get_callee(instruction)))
			return false;
	return true;
}

void work_item_interchange_loops(const struct ir *ir, const struct work_item_function *item)
{
	struct interchange interchange = { ir, item };
	struct buffer loops = {};
	struct cfg cfg;

	if (!is_kernel_eligible(item->function))
		return;
	cfg_init(&cfg, item->function);
	/* A kernel without barriers must not break because of a benign data race on a flag. */
	uniformity_init(&interchange.uniformity, item, &cfg, LOADS_ARE_VARYING);
	for (size_t i = 0; i < cfg.block_count; i++)
		if (is_interchange_profitable(&interchange, &cfg.blocks[i]))
			append_element(&loops, SPAN_OF(cfg.blocks[i].ref));
	for_each_element(LLVMBasicBlockRef, loop, loops) add_loop_version(&interchange, *loop);
	buffer_free(&loops);
	uniformity_destroy(&interchange.uniformity);
	cfg_destroy(&cfg);
}
