/* Wraps each parallel region in loops over the work-items, and runs the regions in sequence. */
#include <stdlib.h>

#include "internal/util.h"
#include "worker/backend/x86/work_item.h"
#include "worker/llvm/bridge.h"

/* With more regions each stays a function, because LLVM's time is superlinear in function size. */
constexpr size_t MAX_INLINED_REGIONS = 16;

struct loop_nest {
	const struct ir *ir;
	const struct work_item_function *item;
	LLVMValueRef function, callee;
	LLVMValueRef *args; /* of `callee` */
};

static LLVMMetadataRef create_string(const struct ir *ir, const char *text)
{
	return LLVMMDStringInContext2(ir->context, text, strlen(text));
}

static void set_metadata(const struct ir *ir, LLVMValueRef instruction, const char *kind,
			 LLVMMetadataRef node)
{
	LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(ir->context, kind, strlen(kind)),
			LLVMMetadataAsValue(ir->context, node));
}

/* Declares that the accesses of `call` do not depend on other iterations of the loop of `latch`. */
static void mark_loop_parallel(const struct ir *ir, LLVMValueRef latch, LLVMValueRef call)
{
	LLVMMetadataRef access_group = bridge_create_distinct_node(ir->context, nullptr, 0);
	LLVMMetadataRef accesses[] = { create_string(ir, "llvm.loop.parallel_accesses"),
				       access_group };
	/* Work-groups are small, so an iteration processes a single vector. */
	LLVMMetadataRef interleaving[] = { create_string(ir, "llvm.loop.interleave.count"),
					   LLVMValueAsMetadata(ir_make_i32(ir, 1)) };
	LLVMMetadataRef progress = create_string(ir, "llvm.loop.mustprogress");
	LLVMMetadataRef properties[] = {
		nullptr,
		LLVMMDNodeInContext2(ir->context, accesses, ARRAY_SIZE(accesses)),
		LLVMMDNodeInContext2(ir->context, interleaving, ARRAY_SIZE(interleaving)),
		LLVMMDNodeInContext2(ir->context, &progress, 1),
	};
	LLVMMetadataRef loop_id =
		bridge_create_distinct_node(ir->context, properties, ARRAY_SIZE(properties));

	/* The first operand of a loop ID is the node itself. */
	LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(ir->context, loop_id), 0, loop_id);
	set_metadata(ir, latch, "llvm.loop", loop_id);
	set_metadata(ir, call, "llvm.access.group", access_group);
}

static void build_loop(struct loop_nest *nest, unsigned dimension)
{
	const struct ir *ir = nest->ir;
	LLVMBasicBlockRef sources[2] = { LLVMGetInsertBlock(ir->builder) }, exit;
	LLVMBasicBlockRef header = ir_append_block(ir, nest->function);
	LLVMValueRef values[2] = { ir_make_size(ir, 0) }, id, call = nullptr, is_last, latch;

	LLVMBuildBr(ir->builder, header);
	LLVMPositionBuilderAtEnd(ir->builder, header);
	id = nest->args[ITEM_LOCAL_ID + dimension] = LLVMBuildPhi(ir->builder, ir->size, "");
	if (dimension)
		build_loop(nest, dimension - 1);
	else
		call = ir_build_call(ir, nest->callee, nest->args);
	sources[1] = LLVMGetInsertBlock(ir->builder);
	values[1] = LLVMBuildNUWAdd(ir->builder, id, ir_make_size(ir, 1), "");
	LLVMAddIncoming(id, values, sources, 2);
	is_last = LLVMBuildICmp(ir->builder, LLVMIntEQ, values[1],
				nest->args[ITEM_LOCAL_SIZE + dimension], "");
	exit = ir_append_block(ir, nest->function);
	latch = LLVMBuildCondBr(ir->builder, is_last, exit, header);
	LLVMPositionBuilderAtEnd(ir->builder, exit);
	if (call && nest->item->is_parallel)
		mark_loop_parallel(ir, latch, call);
}

static LLVMValueRef build_state_variable(const struct ir *ir, const struct work_item_function *item)
{
	LLVMValueRef state =
		LLVMBuildAlloca(ir->builder, LLVMArrayType2(ir->i8, item->state_size), "");

	LLVMSetAlignment(state, item->alignment);
	return state;
}

/* Adds a function with the parameters of enum group_param, and optionally one for the state. */
static LLVMValueRef add_group_function(const struct ir *ir, const struct work_item_function *item,
				       const char *name, bool has_state)
{
	LLVMValueRef template = ((struct parallel_region *)item->regions.data)->function, function;
	unsigned param_count = GROUP_FIRST_ARG + item->arg_count + has_state;
	LLVMTypeRef *types = allocate_array(param_count, sizeof(*types));

	for (unsigned i = 0; i < param_count; i++)
		types[i] = ir->pointer;
	for (unsigned i = 0; i < item->arg_count; i++)
		types[GROUP_FIRST_ARG + i] = LLVMTypeOf(LLVMGetParam(template, ITEM_FIRST_ARG + i));
	function = ir_add_function(ir, name, types, param_count);
	free(types);
	return function;
}

static void make_internal(LLVMValueRef function, const char *inlining_attribute)
{
	LLVMSetLinkage(function, LLVMInternalLinkage);
	attribute_add(function, LLVMAttributeFunctionIndex, inlining_attribute);
}

/* Returns a function that runs `region` for all work-items, and updates the state. */
static LLVMValueRef add_region_loops(const struct ir *ir, const struct work_item_function *item,
				     const struct parallel_region *region)
{
	LLVMValueRef function = add_group_function(ir, item, "acl.region", true);
	LLVMValueRef info = LLVMGetParam(function, GROUP_INFO), state = LLVMGetLastParam(function);
	LLVMValueRef new_state = build_state_variable(ir, item);
	LLVMValueRef state_size = ir_make_size(ir, item->state_size);
	LLVMValueRef *args = allocate_array(ITEM_FIRST_ARG + item->arg_count, sizeof(*args));

	attribute_add(function, LLVMCountParams(function), "noalias");
	for (unsigned i = 0; i < ITEM_LOCAL_ID; i++)
		args[i] = ir_build_element_load(ir, ir->size, info, i);
	for (unsigned i = 0; i < 3; i++)
		if (item->metadata.meta.wgs[i])
			args[ITEM_LOCAL_SIZE + i] = ir_make_size(ir, item->metadata.meta.wgs[i]);
	args[ITEM_LOCAL_MEMORY] = LLVMGetParam(function, GROUP_LOCAL_MEMORY);
	args[ITEM_CONTEXT] = LLVMGetParam(function, GROUP_CONTEXT);
	args[ITEM_STATE_IN] = state;
	args[ITEM_STATE_OUT] = new_state;
	for (unsigned i = 0; i < item->arg_count; i++)
		args[ITEM_FIRST_ARG + i] = LLVMGetParam(function, GROUP_FIRST_ARG + i);

	LLVMBuildMemCpy(ir->builder, new_state, 1, state, 1, state_size);
	LLVMBuildStore(ir->builder, ir_make_size(ir, 0), new_state);
	build_loop(&(struct loop_nest){ ir, item, function, region->function, args }, 2);
	LLVMBuildMemCpy(ir->builder, state, 1, new_state, 1, state_size);
	LLVMBuildRetVoid(ir->builder);
	make_internal(region->function, "alwaysinline");
	free(args);
	return function;
}

/* `blocks` has one block for each region, and then the exit block. */
static void build_region_calls(const struct ir *ir, const struct work_item_function *item,
			       LLVMBasicBlockRef *blocks, LLVMValueRef *args)
{
	const struct parallel_region *regions = (struct parallel_region *)item->regions.data;
	size_t region_count = item->regions.size / sizeof(*regions);
	LLVMValueRef state = args[GROUP_FIRST_ARG + item->arg_count];

	for (size_t i = 0; i < region_count; i++) {
		LLVMValueRef loops = add_region_loops(ir, item, &regions[i]), selection;

		make_internal(loops,
			      region_count <= MAX_INLINED_REGIONS ? "alwaysinline" : "noinline");
		LLVMPositionBuilderAtEnd(ir->builder, blocks[i]);
		ir_build_call(ir, loops, args);
		selection = LLVMBuildSwitch(ir->builder,
					    LLVMBuildLoad2(ir->builder, ir->size, state, ""),
					    blocks[region_count], 1);
		for_each_element(unsigned, successor, regions[i].successors)
			LLVMAddCase(selection, ir_make_size(ir, *successor), blocks[*successor]);
	}
}

LLVMValueRef work_item_add_group_function(const struct ir *ir,
					  const struct work_item_function *item, const char *name)
{
	size_t region_count = item->regions.size / sizeof(struct parallel_region);
	LLVMBasicBlockRef *blocks = allocate_array(region_count + 1, sizeof(*blocks));
	LLVMValueRef *args = allocate_array(GROUP_FIRST_ARG + item->arg_count + 1, sizeof(*args));
	LLVMValueRef function = add_group_function(ir, item, name, false);

	attribute_add(function, LLVMAttributeFunctionIndex, "noinline");
	for (unsigned i = 0; i < GROUP_FIRST_ARG; i++)
		attribute_add(function, 1 + i, "noalias");
	LLVMGetParams(function, args);
	args[GROUP_FIRST_ARG + item->arg_count] = build_state_variable(ir, item);
	for (size_t i = 0; i <= region_count; i++)
		blocks[i] = ir_append_block(ir, function);
	LLVMBuildBr(ir->builder, blocks[0]);
	build_region_calls(ir, item, blocks, args);
	LLVMPositionBuilderAtEnd(ir->builder, blocks[region_count]);
	LLVMBuildRetVoid(ir->builder);
	free(args);
	free(blocks);
	return function;
}
