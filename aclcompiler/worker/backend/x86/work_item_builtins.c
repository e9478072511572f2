/* The work-item functions of OpenCL C, section 6.12.1 of OpenCL 1.2. */
#include "internal/util.h"
#include "worker/backend/x86/work_item.h"

/* Builds the result of a builtin. Those that have no parameter ignore `dimension`. */
typedef LLVMValueRef builtin_builder(const struct ir *ir, const struct work_item_function *item,
				     unsigned dimension);

static LLVMValueRef get_local_id(const struct ir *ir, const struct work_item_function *item,
				 unsigned dimension)
{
	return LLVMGetParam(item->function, ITEM_LOCAL_ID + dimension);
}

static LLVMValueRef get_group_id(const struct ir *ir, const struct work_item_function *item,
				 unsigned dimension)
{
	return LLVMGetParam(item->function, ITEM_GROUP_ID + dimension);
}

static LLVMValueRef get_group_count(const struct ir *ir, const struct work_item_function *item,
				    unsigned dimension)
{
	return LLVMGetParam(item->function, ITEM_GROUP_COUNT + dimension);
}

static LLVMValueRef get_global_offset(const struct ir *ir, const struct work_item_function *item,
				      unsigned dimension)
{
	return LLVMGetParam(item->function, ITEM_GLOBAL_OFFSET + dimension);
}

static LLVMValueRef get_dimension_count(const struct ir *ir, const struct work_item_function *item,
					unsigned dimension)
{
	return LLVMGetParam(item->function, ITEM_DIMENSIONS);
}

LLVMValueRef work_item_get_local_size(const struct ir *ir, const struct work_item_function *item,
				      unsigned dimension)
{
	if (item->metadata.meta.wgs[dimension])
		return ir_make_size(ir, item->metadata.meta.wgs[dimension]);
	return LLVMGetParam(item->function, ITEM_LOCAL_SIZE + dimension);
}

static LLVMValueRef build_multiply_add(const struct ir *ir, LLVMValueRef a, LLVMValueRef b,
				       LLVMValueRef c)
{
	return LLVMBuildNUWAdd(ir->builder, LLVMBuildNUWMul(ir->builder, a, b, ""), c, "");
}

static LLVMValueRef build_global_size(const struct ir *ir, const struct work_item_function *item,
				      unsigned dimension)
{
	return LLVMBuildNUWMul(ir->builder, get_group_count(ir, item, dimension),
			       work_item_get_local_size(ir, item, dimension), "");
}

static LLVMValueRef build_global_id(const struct ir *ir, const struct work_item_function *item,
				    unsigned dimension)
{
	LLVMValueRef first_id = build_multiply_add(ir, get_group_id(ir, item, dimension),
						   work_item_get_local_size(ir, item, dimension),
						   get_global_offset(ir, item, dimension));

	return LLVMBuildNUWAdd(ir->builder, first_id, get_local_id(ir, item, dimension), "");
}

static LLVMValueRef build_zero_based_id(const struct ir *ir, const struct work_item_function *item,
					unsigned dimension)
{
	return build_multiply_add(ir, get_group_id(ir, item, dimension),
				  work_item_get_local_size(ir, item, dimension),
				  get_local_id(ir, item, dimension));
}

static LLVMValueRef build_linear_index(const struct ir *ir, const struct work_item_function *item,
				       builtin_builder *build_id, builtin_builder *build_size)
{
	LLVMValueRef index = build_id(ir, item, 2);

	for (unsigned i = 2; i--;) {
		LLVMValueRef size = build_size(ir, item, i);

		index = build_multiply_add(ir, index, size, build_id(ir, item, i));
	}
	return index;
}

LLVMValueRef work_item_build_linear_id(const struct ir *ir, const struct work_item_function *item)
{
	return build_linear_index(ir, item, get_local_id, work_item_get_local_size);
}

static LLVMValueRef build_local_linear_id(const struct ir *ir,
					  const struct work_item_function *item, unsigned dimension)
{
	return work_item_build_linear_id(ir, item);
}

static LLVMValueRef build_global_linear_id(const struct ir *ir,
					   const struct work_item_function *item,
					   unsigned dimension)
{
	return build_linear_index(ir, item, build_zero_based_id, build_global_size);
}

static const struct builtin {
	const char *name;
	builtin_builder *build_result;
	unsigned default_result; /* for a dimension index above 2 */
} builtins[] = {
	{ "get_global_id", build_global_id },
	{ "get_local_id", get_local_id },
	{ "get_group_id", get_group_id },
	{ "get_global_offset", get_global_offset },
	{ "get_global_size", build_global_size, 1 },
	{ "get_local_size", work_item_get_local_size, 1 },
	{ "get_enqueued_local_size", work_item_get_local_size, 1 },
	{ "get_num_groups", get_group_count, 1 },
	{ "get_work_dim", get_dimension_count },
	{ "get_global_linear_id", build_global_linear_id },
	{ "get_local_linear_id", build_local_linear_id },
};

static const struct builtin *find_builtin(LLVMValueRef function)
{
	struct span name = function_get_builtin_name(function);

	for (size_t i = 0; name.size && i < ARRAY_SIZE(builtins); i++)
		if (span_equals_string(name, builtins[i].name))
			return &builtins[i];
	return nullptr;
}

bool is_work_item_builtin(LLVMValueRef function)
{
	return find_builtin(function);
}

static LLVMValueRef build_call_result(const struct ir *ir, const struct work_item_function *item,
				      const struct builtin *builtin, LLVMValueRef call)
{
	LLVMValueRef result = ir_make_size(ir, builtin->default_result);

	if (!LLVMGetNumArgOperands(call))
		return builtin->build_result(ir, item, 0);
	for (unsigned i = 0; i < 3; i++) {
		LLVMValueRef is_selected = LLVMBuildICmp(
			ir->builder, LLVMIntEQ, LLVMGetOperand(call, 0), ir_make_i32(ir, i), "");

		if (!LLVMIsNull(is_selected))
			result = LLVMBuildSelect(ir->builder, is_selected,
						 builtin->build_result(ir, item, i), result, "");
	}
	return result;
}

void work_item_lower_builtins(const struct ir *ir, const struct work_item_function *item)
{
	for (LLVMValueRef call = function_get_first_instruction(item->function), next; call;
	     call = next) {
		const struct builtin *builtin = find_builtin(call_get_callee(call));
		LLVMValueRef result;

		next = instruction_get_next(call);
		if (!builtin)
			continue;
		LLVMPositionBuilderBefore(ir->builder, call);
		result = build_call_result(ir, item, builtin, call);
		ir_replace_instruction(
			call, LLVMBuildIntCast2(ir->builder, result, LLVMTypeOf(call), false, ""));
	}
}
