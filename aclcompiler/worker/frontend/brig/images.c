/* Image instructions, chapter 7 of the PRM, as calls of OpenCL C's builtins. */
#include <stdio.h>

#include "internal/util.h"
#include "worker/frontend/brig/translator.h"
#include "worker/llvm/mangling.h"

enum { QUERY_ARRAY = 3, QUERY_CHANNEL_ORDER, QUERY_CHANNEL_TYPE };

static const struct geometry {
	const char *name;
	unsigned coordinate_count, channel_count;
} geometries[] = {
	{ "1d", 1, 4 },	      { "2d", 2, 4 },
	{ "3d", 3, 4 },	      { "1d_array", 2, 4 },
	{ "2d_array", 3, 4 }, { "1d_buffer", 1, 4 },
	{ "2d_depth", 2, 1 }, { "2d_array_depth", 3, 1 },
};

struct image_call {
	struct mangled_signature signature;
	LLVMValueRef arguments[3];
	char image_type[32];
};

static void add_argument(struct image_call *call, const char *base_type, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	call->arguments[call->signature.parameter_count] = value;
	call->signature.parameters[call->signature.parameter_count++] = (struct mangled_type){
		.base = span_from_string(base_type),
		.vector_size =
			LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0,
	};
}

/* A handle is the address of a descriptor. */
static LLVMValueRef read_handle(struct brig_translator *brig, unsigned index)
{
	return LLVMBuildIntToPtr(
		brig->spir.builder,
		brig_read_operand(brig, brig->instruction->operands[index], BRIG_U64),
		LLVMPointerTypeInContext(brig->spir.context, SPIR_CONSTANT), "");
}

/* Starts `call` with the image, which is operand 1. Returns null after an error. */
static const struct geometry *begin_call(struct brig_translator *brig, struct image_call *call)
{
	enum brig_type type = brig->instruction->image_type;
	const struct geometry *geometry;

	if (!brig->spir.is_gpu)
		brig_fail(brig, ACL_UNSUPPORTED, "the CPU target has no images or samplers");
	if (brig->instruction->geometry >= ARRAY_SIZE(geometries))
		brig_fail(brig, ACL_INVALID_BINARY, "geometry %u does not exist",
			  brig->instruction->geometry);
	if (brig->err)
		return nullptr;
	geometry = &geometries[brig->instruction->geometry];
	snprintf(call->image_type, sizeof(call->image_type), "%zuocl_image%s_%s",
		 strlen("ocl_image_ro") + strlen(geometry->name), geometry->name,
		 type == BRIG_ROIMG   ? "ro"
		 : type == BRIG_WOIMG ? "wo"
				      : "rw");
	add_argument(call, call->image_type, read_handle(brig, 1));
	return geometry;
}

static LLVMValueRef finish_call(const struct brig_translator *brig, struct image_call *call,
				const char *name, LLVMTypeRef result_type)
{
	struct buffer symbol = {};
	LLVMValueRef result;

	call->signature.name = span_from_string(name);
	mangling_format_symbol(&call->signature, mangling_numbered_spaces, &symbol);
	result = spir_call_builtin(&brig->spir, check_buffer(&symbol).data, result_type,
				   call->arguments, call->signature.parameter_count);
	buffer_free(&symbol);
	return result;
}

static LLVMTypeRef get_vector_type(const struct brig_translator *brig, enum brig_type type,
				   unsigned count)
{
	LLVMTypeRef element = type == BRIG_F32 ? brig->spir.f32 : brig->spir.i32;

	return count == 1 ? element : LLVMVectorType(element, count == 3 ? 4 : count);
}

/* Returns the number of elements, which is `expected_count` unless there is an error. */
static unsigned split_exactly(struct brig_translator *brig, struct brig_entry operand,
			      unsigned expected_count, struct brig_entry *elements)
{
	unsigned count = brig_split_vector(brig, operand, elements);

	if (count != expected_count)
		brig_fail(brig, ACL_INVALID_BINARY,
			  "a vector operand has %u elements, and the geometry needs %u", count,
			  expected_count);
	return MIN(count, expected_count);
}

static LLVMValueRef read_vector(struct brig_translator *brig, struct brig_entry operand,
				enum brig_type type, unsigned count)
{
	LLVMValueRef vector = LLVMConstNull(LLVMVectorType(brig->spir.i32, count == 3 ? 4 : count));
	struct brig_entry elements[BRIG_MAX_VECTOR_SIZE];
	unsigned element_count = split_exactly(brig, operand, count, elements);

	for (unsigned i = 0; i < element_count; i++)
		vector = LLVMBuildInsertElement(brig->spir.builder, vector,
						brig_read_operand(brig, elements[i], type),
						LLVMConstInt(brig->spir.i32, i, false), "");
	return LLVMBuildBitCast(brig->spir.builder, vector, get_vector_type(brig, type, count), "");
}

static void write_texel(struct brig_translator *brig, LLVMValueRef texel, unsigned count)
{
	struct brig_entry elements[BRIG_MAX_VECTOR_SIZE];
	unsigned element_count =
		split_exactly(brig, brig->instruction->operands[0], count, elements);

	texel = LLVMBuildBitCast(brig->spir.builder, texel, LLVMVectorType(brig->spir.i32, count),
				 "");
	for (unsigned i = 0; i < element_count; i++)
		brig_write_operand(brig, elements[i], BRIG_B32,
				   LLVMBuildExtractElement(brig->spir.builder, texel,
							   LLVMConstInt(brig->spir.i32, i, false),
							   ""));
}

LLVMValueRef brig_build_image_access(struct brig_translator *brig, const LLVMValueRef *sources)
{
	const struct brig_instruction *instruction = brig->instruction;
	enum brig_type type = instruction->type;
	bool is_store = instruction->opcode == BRIG_OP_STIMAGE;
	struct image_call call = {};
	const struct geometry *geometry = begin_call(brig, &call);
	char name[16];

	if (!geometry)
		return nullptr;
	snprintf(name, sizeof(name), "%s_image%s", is_store ? "write" : "read",
		 type == BRIG_F32   ? "f"
		 : type == BRIG_S32 ? "i"
				    : "ui");
	if (instruction->opcode == BRIG_OP_RDIMAGE)
		add_argument(&call, "11ocl_sampler", read_handle(brig, 2));
	add_argument(&call, instruction->source_type == BRIG_F32 ? "f" : "i",
		     read_vector(brig, instruction->operands[instruction->operand_count - 1],
				 instruction->source_type, geometry->coordinate_count));
	if (is_store) {
		add_argument(
			&call,
			type == BRIG_F32   ? "f"
			: type == BRIG_S32 ? "i"
					   : "j",
			read_vector(brig, instruction->operands[0], type, geometry->channel_count));
		return finish_call(brig, &call, name, brig->spir.void_type);
	}
	write_texel(brig,
		    finish_call(brig, &call, name,
				get_vector_type(brig, type, geometry->channel_count)),
		    geometry->channel_count);
	return nullptr;
}

/* Maps one of OpenCL's consecutive constants from `first` to the element of `numbers` for it. */
static LLVMValueRef map_constant(const struct brig_translator *brig, LLVMValueRef constant,
				 unsigned first, const uint8_t *numbers, size_t count)
{
	LLVMValueRef result = make_constant_like(constant, 0);

	for (unsigned i = 0; i < count; i++)
		result = build_select(brig, compare_immediate(brig, LLVMIntEQ, constant, first + i),
				      make_constant_like(result, numbers[i]), result);
	return result;
}

LLVMValueRef brig_build_image_query(struct brig_translator *brig, const LLVMValueRef *sources)
{
	constexpr unsigned CL_R = 0x10b0;
	constexpr unsigned CL_SNORM_INT8 = 0x10d0;
	static const uint8_t channel_orders[] = { 1, 0, 3, 5,  6,  8,  9,  10, 16, 17,
						  2, 4, 7, 18, 19, 12, 13, 14, 15, 11 };
	static const uint8_t channel_types[] = { 0, 1,	2,  3,	6,  5,	7,  8,
						 9, 10, 11, 12, 13, 14, 15, 4 };
	static const char *const builtins[] = {
		"get_image_width",	"get_image_height",	   "get_image_depth",
		"get_image_array_size", "get_image_channel_order", "get_image_channel_data_type"
	};
	unsigned query = brig->instruction->operation;
	struct image_call call = {};
	LLVMValueRef result;

	if (query >= ARRAY_SIZE(builtins)) {
		brig_fail(brig, ACL_UNSUPPORTED, "query %u is not supported", query);
		return nullptr;
	}
	if (!begin_call(brig, &call))
		return nullptr;
	result = finish_call(brig, &call, builtins[query],
			     query == QUERY_ARRAY ? brig->spir.i64 : brig->spir.i32);
	if (query == QUERY_CHANNEL_ORDER)
		return map_constant(brig, result, CL_R, channel_orders, ARRAY_SIZE(channel_orders));
	if (query == QUERY_CHANNEL_TYPE)
		return map_constant(brig, result, CL_SNORM_INT8, channel_types,
				    ARRAY_SIZE(channel_types));
	return result;
}
