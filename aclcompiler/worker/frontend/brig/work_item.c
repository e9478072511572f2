/* The queries of the dispatch: section 11.1 of the PRM. */
#include "worker/frontend/brig/translator.h"

static LLVMValueRef build_query(const struct brig_translator *brig, enum brig_opcode opcode,
				unsigned dimension)
{
	static const char *const builtins[] = {
		[BRIG_OP_CURRENTWORKGROUPSIZE] = "get_local_size",
		[BRIG_OP_GRIDGROUPS] = "get_num_groups",
		[BRIG_OP_GRIDSIZE] = "get_global_size",
		[BRIG_OP_WORKGROUPID] = "get_group_id",
		[BRIG_OP_WORKGROUPSIZE] = "get_enqueued_local_size",
		[BRIG_OP_WORKITEMABSID] = "get_global_id",
		[BRIG_OP_WORKITEMID] = "get_local_id",
	};
	LLVMValueRef result = spir_build_work_item_query(&brig->spir, builtins[opcode], dimension);

	/* HSAIL has no global offset. */
	if (opcode == BRIG_OP_WORKITEMABSID)
		return build_binary(
			brig, LLVMSub, result,
			spir_build_work_item_query(&brig->spir, "get_global_offset", dimension));
	return result;
}

LLVMValueRef brig_build_dimension_query(struct brig_translator *brig, const LLVMValueRef *sources)
{
	if (LLVMIsAConstantInt(sources[0]) && LLVMConstIntGetZExtValue(sources[0]) < 3)
		return build_query(brig, brig->instruction->opcode,
				   LLVMConstIntGetZExtValue(sources[0]));
	brig_fail(brig, ACL_INVALID_BINARY, "the dimension is not the constant 0, 1 or 2");
	return nullptr;
}

LLVMValueRef brig_build_flat_id(struct brig_translator *brig, const LLVMValueRef *sources)
{
	enum brig_opcode opcode = brig->instruction->opcode;
	enum brig_opcode id =
		opcode == BRIG_OP_WORKITEMFLATABSID ? BRIG_OP_WORKITEMABSID : BRIG_OP_WORKITEMID;
	enum brig_opcode size = opcode == BRIG_OP_WORKITEMFLATABSID ? BRIG_OP_GRIDSIZE
				: opcode == BRIG_OP_WORKITEMFLATID  ? BRIG_OP_WORKGROUPSIZE
								    : BRIG_OP_CURRENTWORKGROUPSIZE;
	LLVMValueRef index = build_query(brig, id, 2);

	for (unsigned dimension = 2; dimension--;) {
		index = build_binary(brig, LLVMMul, index, build_query(brig, size, dimension));
		index = build_binary(brig, LLVMAdd, index, build_query(brig, id, dimension));
	}
	return index;
}

LLVMValueRef brig_build_dimension_count(struct brig_translator *brig, const LLVMValueRef *sources)
{
	return spir_call_builtin(&brig->spir, "_Z12get_work_dimv", brig->spir.i32, nullptr, 0);
}
