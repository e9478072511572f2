/* Reads and writes operands. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal/util.h"
#include "worker/frontend/amdil/translator.h"
#include "worker/llvm/module.h"

constexpr uint32_t SIGN_BIT = 1u << 31;
constexpr unsigned DIMENSION_COUNT = 3;
/* LLVM may visit every basic block for each variable that it promotes to values. */
constexpr uint64_t MAX_LANES_TIMES_BLOCKS = 1 << 24;

/* The elements of cb0. AMD's runtime adds a group offset when it splits a dispatch. */
enum { GLOBAL_SIZE, LOCAL_SIZE, GROUP_COUNT, GLOBAL_OFFSET = 6, GROUP_OFFSET };

/* A lane of a temporary. Its variable is accessed at most twice in each basic block. */
struct amdil_lane {
	LLVMValueRef variable, value;
	LLVMBasicBlockRef block; /* in which `value` is current */
	bool is_modified;
};

void amdil_init_registers(struct amdil_translator *translator)
{
	translator->lanes = check_allocation(
		calloc(AMDIL_REGISTER_COUNT, AMDIL_LANE_COUNT * sizeof(*translator->lanes)));
}

void amdil_free_registers(struct amdil_translator *translator)
{
	free(translator->lanes);
	buffer_free(&translator->modified_lanes);
}

/* A temporary starts as 0, since a branch on LLVM's undefined value is undefined behaviour. */
static LLVMValueRef get_variable(const struct amdil_translator *translator, struct amdil_lane *lane)
{
	LLVMBuilderRef builder = translator->spir.builder;
	LLVMBasicBlockRef block = LLVMGetInsertBlock(builder);

	if (!lane->variable) {
		lane->variable = spir_build_alloca(&translator->spir, translator->spir.i32);
		LLVMPositionBuilder(builder, LLVMGetInstructionParent(lane->variable),
				    LLVMGetNextInstruction(lane->variable));
		LLVMBuildStore(builder, amdil_make_i32(translator, 0), lane->variable);
		LLVMPositionBuilderAtEnd(builder, block);
	}
	return lane->variable;
}

static LLVMValueRef read_temporary(const struct amdil_translator *translator, unsigned number,
				   unsigned lane_index)
{
	struct amdil_lane *lane = &translator->lanes[number * AMDIL_LANE_COUNT + lane_index];
	LLVMBuilderRef builder = translator->spir.builder;

	if (lane->block != LLVMGetInsertBlock(builder)) {
		lane->value = LLVMBuildLoad2(builder, translator->spir.i32,
					     get_variable(translator, lane), "");
		lane->block = LLVMGetInsertBlock(builder);
	}
	return lane->value;
}

static void write_temporary(struct amdil_translator *translator, unsigned number,
			    unsigned lane_index, LLVMValueRef value)
{
	struct amdil_lane *lane = &translator->lanes[number * AMDIL_LANE_COUNT + lane_index];

	if (!lane->is_modified)
		buffer_add(&translator->modified_lanes, SPAN_OF(lane));
	*lane = (struct amdil_lane){ lane->variable, value,
				     LLVMGetInsertBlock(translator->spir.builder), true };
}

void amdil_flush_registers(struct amdil_translator *translator)
{
	struct span list = check_buffer(&translator->modified_lanes);

	for (size_t i = 0; i < list.size / sizeof(struct amdil_lane *); i++) {
		struct amdil_lane *lane = ((struct amdil_lane *const *)list.data)[i];

		LLVMBuildStore(translator->spir.builder, lane->value,
			       get_variable(translator, lane));
		lane->is_modified = false;
	}
	buffer_erase(&translator->modified_lanes, 0, list.size);
}

void amdil_check_register_count(struct amdil_translator *translator)
{
	unsigned block_count = LLVMCountBasicBlocks(translator->function), lane_count = 0;

	for_each_instruction(instruction, translator->function)
		lane_count += LLVMIsAAllocaInst(instruction) != nullptr;
	if ((uint64_t)lane_count * block_count > MAX_LANES_TIMES_BLOCKS)
		amdil_fail(translator, ACL_UNSUPPORTED,
			   "%u lanes of temporaries times %u basic blocks exceeds %" PRIu64,
			   lane_count, block_count, MAX_LANES_TIMES_BLOCKS);
}

/*
 * AMD's prologue reads registers that most kernels never use. Each becomes a load from an
 * undefined global, which is an error only if it remains after dead code is removed.
 */
static LLVMValueRef read_unknown_register(const struct amdil_translator *translator,
					  const struct amdil_operand *operand, unsigned lane)
{
	const struct spir_builder *spir = &translator->spir;
	char index[sizeof("[4294967295]")] = "", name[64];

	if (operand->type == AMDIL_CONSTANT_BUFFER)
		snprintf(index, sizeof(index), "[%u]", operand->index);
	snprintf(name, sizeof(name), "%s%u%s.%c", amdil_register_names[operand->type],
		 operand->number, index, AMDIL_SELECTOR_NAMES[lane]);
	return LLVMBuildLoad2(spir->builder, spir->i32,
			      LLVMGetNamedGlobal(spir->module, name)
				      ?: LLVMAddGlobal(spir->module, spir->i32, name),
			      "");
}

acl_error amdil_check_unknown_registers(struct amdil_translator *translator)
{
	LLVMModuleRef module = translator->spir.module;
	acl_error err =
		module_run_portable_passes(module, "function(unreachableblockelim,mem2reg,adce)");

	for (LLVMValueRef global = LLVMGetFirstGlobal(module), next; !err && global;
	     global = next) {
		next = LLVMGetNextGlobal(global);
		if (!LLVMIsDeclaration(global))
			continue;
		if (LLVMGetFirstUse(global))
			return job_fail(
				ACL_UNSUPPORTED,
				"AMDIL kernel '%s' depends on %.*s, whose value is not known",
				translator->kernel.meta.kernelName,
				SPAN_ARGS(value_get_name(global)));
		LLVMDeleteGlobal(global);
	}
	return err;
}

/* Returns null for the fourth lane. */
static LLVMValueRef query_work_item(const struct amdil_translator *translator, const char *function,
				    unsigned lane)
{
	const struct spir_builder *spir = &translator->spir;

	if (lane >= DIMENSION_COUNT)
		return nullptr;
	return LLVMBuildTrunc(spir->builder, spir_build_work_item_query(spir, function, lane),
			      spir->i32, "");
}

static LLVMValueRef read_dispatch_buffer(const struct amdil_translator *translator, uint32_t index,
					 unsigned lane)
{
	static const char *const functions[] = {
		[GLOBAL_SIZE] = "get_global_size",
		[LOCAL_SIZE] = "get_local_size",
		[GROUP_COUNT] = "get_num_groups",
		[GLOBAL_OFFSET] = "get_global_offset",
	};

	if (index == GROUP_OFFSET && lane < DIMENSION_COUNT)
		return amdil_make_i32(translator, 0);
	if (index < ARRAY_SIZE(functions) && functions[index])
		return query_work_item(translator, functions[index], lane);
	return nullptr;
}

static LLVMValueRef read_constant_buffer(struct amdil_translator *translator,
					 const struct amdil_operand *operand, unsigned lane)
{
	LLVMValueRef index = amdil_make_i32(translator, operand->index);

	if (operand->is_relative)
		index = LLVMBuildAdd(
			translator->spir.builder,
			read_temporary(translator, operand->index_register, operand->index_lane),
			index, "");
	if (operand->number > AMDIL_ARGUMENT_BUFFER)
		return amdil_read_constant_data(translator, operand->number, index, lane);
	if (operand->is_relative)
		amdil_fail(translator, ACL_UNSUPPORTED, "cb%u cannot have a variable index",
			   operand->number);
	if (operand->number == AMDIL_DISPATCH_BUFFER)
		return read_dispatch_buffer(translator, operand->index, lane);
	return operand->index < AMDIL_MAX_BUFFER_ELEMENTS
		       ? translator->argument_lanes[operand->index * AMDIL_LANE_COUNT + lane]
		       : nullptr;
}

void amdil_declare_literal(struct amdil_translator *translator)
{
	const struct amdil_instruction *declaration = translator->instruction;
	const struct amdil_operand *literal = &declaration->operands[0];
	const struct amdil_instruction *earlier = translator->literals[literal->number];

	if (literal->type != AMDIL_LITERAL)
		amdil_fail(translator, ACL_INVALID_SOURCE, "'dcl_literal' needs an 'l' register");
	if (earlier && memcmp(earlier->words, declaration->words, sizeof(earlier->words)) != 0)
		amdil_fail(translator, ACL_UNSUPPORTED, "l%u already has another value",
			   literal->number);
	translator->literals[literal->number] = declaration;
}

/* Returns null if the lane's value is unknown. */
static LLVMValueRef read_register(struct amdil_translator *translator,
				  const struct amdil_operand *operand, unsigned lane)
{
	switch (operand->type) {
	case AMDIL_TEMPORARY:
		return read_temporary(translator, operand->number, lane);
	case AMDIL_CONSTANT_BUFFER:
		return read_constant_buffer(translator, operand, lane);
	case AMDIL_LITERAL:
		if (translator->literals[operand->number])
			return amdil_make_i32(translator,
					      translator->literals[operand->number]->words[lane]);
		amdil_fail(translator, ACL_INVALID_SOURCE, "l%u has not been declared",
			   operand->number);
		return nullptr;
	case AMDIL_LOCAL_ID:
		return query_work_item(translator, "get_local_id", lane);
	case AMDIL_GROUP_ID:
		return query_work_item(translator, "get_group_id", lane);
	default:
		return nullptr;
	}
}

/* Negation flips a float's sign, which for a double is in the lanes y and w. */
static void check_negation(struct amdil_translator *translator, unsigned index)
{
	const struct amdil_instruction *instruction = translator->instruction;
	char type = amdil_get_operand_type(&amdil_opcodes[instruction->id], index);

	if (type != 'f' && type != 'b' &&
	    (type != 'd' || instruction->operands[index].negated_lanes & 0b0101))
		amdil_fail(translator, ACL_UNSUPPORTED,
			   "this use of _neg in operand %u of '%s' is not supported", index + 1,
			   amdil_get_mnemonic(translator));
}

LLVMValueRef amdil_read_source(struct amdil_translator *translator, unsigned index, unsigned lane)
{
	const struct amdil_operand *operand = &translator->instruction->operands[index];
	unsigned selector = operand->selectors[lane];
	LLVMValueRef value = amdil_make_i32(translator, 0);

	if (selector != AMDIL_SELECT_ZERO)
		value = read_register(translator, operand, selector)
				?: read_unknown_register(translator, operand, selector);
	if (!(operand->negated_lanes & 1 << lane))
		return value;
	check_negation(translator, index);
	return LLVMBuildXor(translator->spir.builder, value, amdil_make_i32(translator, SIGN_BIT),
			    "");
}

void amdil_write_destination(struct amdil_translator *translator,
			     const LLVMValueRef lanes[AMDIL_LANE_COUNT])
{
	const struct amdil_operand *operand = &translator->instruction->operands[0];

	if (operand->type != AMDIL_TEMPORARY)
		amdil_fail(translator, ACL_INVALID_SOURCE,
			   "the destination of '%s' is not an 'r' register",
			   amdil_get_mnemonic(translator));
	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++)
		if (operand->selectors[lane] != AMDIL_SELECT_NONE)
			write_temporary(translator, operand->number, lane,
					operand->selectors[lane] == lane
						? lanes[lane]
						: amdil_make_i32(translator, 0));
}
