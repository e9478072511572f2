#include "worker/backend/x86/work_item.h"

#include <stdlib.h>

#include "internal/util.h"

constexpr int CACHE_LINE_SIZE = 64;

static acl_error classify_arg(const struct ir *ir, struct work_item_function *item, unsigned index)
{
	const aclArgData *arg = &item->metadata.meta.args[index];
	LLVMAttributeRef byval = attribute_find(item->kernel, 1 + index, "byval");
	LLVMTypeRef type = byval ? LLVMGetTypeAttributeValue(byval)
				 : LLVMTypeOf(LLVMGetParam(item->kernel, index));

	item->is_arg_byval[index] = byval;
	item->args[index].size = LLVMABISizeOfType(ir->layout, type);
	if (arg->type == ARG_TYPE_VALUE)
		item->args[index].kind = ACL_CPU_ARG_VALUE;
	else if (arg->type == ARG_TYPE_POINTER && !arg->arg.pointer.isPipe)
		item->args[index].kind = arg->arg.pointer.memory == PTR_MT_LDS ? ACL_CPU_ARG_LOCAL
									       : ACL_CPU_ARG_BUFFER;
	else
		return job_fail(ACL_UNSUPPORTED,
				"kernel '%s', argument '%s': the CPU target has no images, "
				"samplers, pipes or queues",
				item->metadata.meta.kernelName, arg->argStr);
	return ACL_SUCCESS;
}

static LLVMValueRef add_function_with_args(const struct ir *ir, unsigned arg_count,
					   LLVMValueRef template, unsigned first_arg)
{
	LLVMTypeRef *types = allocate_array(ITEM_FIRST_ARG + arg_count, sizeof(*types));
	LLVMValueRef function;

	for (unsigned i = 0; i < ITEM_FIRST_ARG; i++)
		types[i] = i < ITEM_LOCAL_MEMORY ? ir->size : ir->pointer;
	for (unsigned i = 0; i < arg_count; i++)
		types[ITEM_FIRST_ARG + i] = LLVMTypeOf(LLVMGetParam(template, first_arg + i));
	function = ir_add_function(ir, "acl.work_item", types, ITEM_FIRST_ARG + arg_count);
	free(types);
	return function;
}

LLVMValueRef work_item_add_function(const struct ir *ir, const struct work_item_function *item)
{
	return add_function_with_args(ir, item->arg_count, item->function, ITEM_FIRST_ARG);
}

acl_error work_item_create_function(const struct ir *ir, struct work_item_function *item)
{
	acl_error err = kernel_get_error(&item->metadata);
	LLVMValueRef *params;

	item->alignment = CACHE_LINE_SIZE;
	item->arg_count = LLVMCountParams(item->kernel);
	item->args = allocate_array(item->arg_count, sizeof(*item->args));
	item->is_arg_byval = allocate_array(item->arg_count, sizeof(*item->is_arg_byval));
	for (unsigned i = 0; !err && i < item->arg_count; i++)
		err = classify_arg(ir, item, i);

	/* External linkage keeps the optimiser from changing its parameters. */
	item->function = add_function_with_args(ir, item->arg_count, item->kernel, 0);
	params = allocate_array(ITEM_FIRST_ARG + item->arg_count, sizeof(*params));
	LLVMGetParams(item->function, params);
	ir_build_call(ir, item->kernel, params + ITEM_FIRST_ARG);
	LLVMBuildRetVoid(ir->builder);
	free(params);
	return err;
}

void work_item_destroy(struct work_item_function *item)
{
	for_each_element(struct parallel_region, region, item->regions)
		buffer_free(&region->successors);
	buffer_free(&item->regions);
	kernel_free(&item->metadata);
	free(item->args);
	free(item->is_arg_byval);
}

uint64_t work_item_allocate_bytes(struct work_item_function *item, uint64_t *area_size,
				  uint64_t size, unsigned alignment)
{
	uint64_t offset = roundup(*area_size, alignment);

	item->alignment = MAX(item->alignment, alignment);
	*area_size = offset + size;
	return offset;
}
