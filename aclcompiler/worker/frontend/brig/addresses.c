/*
 * Segment addresses. A global or readonly address is a pointer, and so is a GPU's group address.
 * The others are offsets from a base. The flat form of a group or private address has a tag in its
 * upper half, which no pointer has.
 */
#include "worker/frontend/brig/translator.h"

constexpr int64_t GROUP_TAG = 0x80000000;
constexpr int64_t PRIVATE_TAG = 0x80000001;
constexpr int64_t KERNARG_BASE_ADDRESS = 1 << 16; /* 0 is the null address */

static bool has_wide_addresses(enum brig_segment segment)
{
	return segment <= BRIG_KERNARG;
}

static LLVMTypeRef get_address_type(const struct brig_translator *brig, enum brig_segment segment)
{
	return has_wide_addresses(segment) ? brig->spir.i64 : brig->spir.i32;
}

static LLVMValueRef get_null_address(const struct brig_translator *brig, enum brig_segment segment)
{
	return LLVMConstInt(get_address_type(brig, segment), has_wide_addresses(segment) ? 0 : -1,
			    true);
}

static LLVMValueRef cast_to_pointer(const struct brig_translator *brig, LLVMValueRef address,
				    enum spir_address_space space)
{
	return LLVMBuildIntToPtr(brig->spir.builder, address,
				 LLVMPointerTypeInContext(brig->spir.context, space), "");
}

static LLVMValueRef load_group_region(const struct brig_translator *brig, LLVMValueRef index)
{
	LLVMTypeRef type = LLVMPointerTypeInContext(brig->spir.context, SPIR_LOCAL);
	LLVMBuilderRef builder = brig->spir.builder;

	return LLVMBuildLoad2(
		builder, type,
		LLVMBuildGEP2(builder, type, brig->function.bases[BRIG_GROUP_TABLE], &index, 1, ""),
		"");
}

static LLVMValueRef build_group_pointer(const struct brig_translator *brig, LLVMValueRef address)
{
	LLVMValueRef index = make_constant_like(address, 0);

	if (brig->spir.is_gpu)
		return cast_to_pointer(brig, address, SPIR_LOCAL);
	if (brig->function.has_group_arguments && !LLVMIsAConstantInt(address)) {
		index = build_immediate(brig, LLVMLShr, address, BRIG_GROUP_REGION_SHIFT);
		address =
			build_immediate(brig, LLVMAnd, address, (1 << BRIG_GROUP_REGION_SHIFT) - 1);
	}
	return build_byte_offset(brig, load_group_region(brig, index), address);
}

static LLVMValueRef build_private_pointer(const struct brig_translator *brig, LLVMValueRef address)
{
	return build_byte_offset(brig, brig->function.bases[BRIG_PRIVATE_BASE], address);
}

static LLVMValueRef build_has_tag(const struct brig_translator *brig, LLVMValueRef address,
				  int64_t tag)
{
	return compare_immediate(brig, LLVMIntEQ, build_immediate(brig, LLVMLShr, address, 32),
				 tag);
}

static LLVMValueRef select_flat_pointer(const struct brig_translator *brig, LLVMValueRef condition,
					LLVMValueRef segment_pointer, LLVMValueRef other)
{
	return build_select(
		brig, condition,
		LLVMBuildPointerCast(brig->spir.builder, segment_pointer, LLVMTypeOf(other), ""),
		other);
}

static LLVMValueRef build_flat_pointer(const struct brig_translator *brig, LLVMValueRef address)
{
	LLVMValueRef offset, pointer, is_group;

	if (!brig->has_flat_group && !brig->has_flat_private)
		return cast_to_pointer(brig, address, SPIR_GLOBAL);
	offset = resize_integer(brig, address, brig->spir.i32, false);
	pointer = cast_to_pointer(brig, address, SPIR_PRIVATE);
	if (brig->has_flat_private)
		pointer = select_flat_pointer(brig, build_has_tag(brig, address, PRIVATE_TAG),
					      build_private_pointer(brig, offset), pointer);
	if (!brig->has_flat_group)
		return pointer;
	/* The offset of any other address must not index the group table. */
	is_group = build_has_tag(brig, address, GROUP_TAG);
	offset = build_select(brig, is_group, offset, make_constant_like(offset, 0));
	return select_flat_pointer(brig, is_group, build_group_pointer(brig, offset), pointer);
}

static LLVMValueRef build_segment_pointer(struct brig_translator *brig, LLVMValueRef address)
{
	switch (brig->instruction->segment) {
	case BRIG_FLAT:
		return build_flat_pointer(brig, address);
	case BRIG_READONLY:
		return cast_to_pointer(brig, address, SPIR_CONSTANT);
	case BRIG_KERNARG:
		return build_byte_offset(
			brig, brig->function.bases[BRIG_KERNARG_BASE],
			build_immediate(brig, LLVMSub, address, KERNARG_BASE_ADDRESS));
	case BRIG_GROUP:
		return build_group_pointer(brig, address);
	case BRIG_PRIVATE:
		return build_private_pointer(brig, address);
	default:
		if (brig->instruction->segment != BRIG_GLOBAL)
			brig_fail(brig, ACL_UNSUPPORTED,
				  "an address in segment %u needs a variable",
				  brig->instruction->segment);
		return cast_to_pointer(brig, address, SPIR_GLOBAL);
	}
}

/* Returns null if the address operand has no variable, or after an error. */
static const struct brig_symbol *get_variable(struct brig_translator *brig,
					      struct brig_entry operand)
{
	uint32_t offset = brig_get_referenced_offset(operand);
	const struct brig_symbol *symbol =
		offset ? brig_resolve_symbol(brig, offset, BRIG_DIRECTIVE_VARIABLE) : nullptr;

	if (operand.kind != BRIG_OPERAND_ADDRESS)
		brig_fail(brig, ACL_INVALID_BINARY, "the operand at offset %#x is not an address",
			  operand.offset);
	else if (symbol && symbol->variable.segment != brig->instruction->segment)
		brig_fail(brig, ACL_INVALID_BINARY, "%.*s is in another segment",
			  SPAN_ARGS(symbol->variable.name));
	else if (symbol && !symbol->variable.is_definition)
		brig_fail(brig, ACL_LINKER_ERROR, "undefined reference to '%.*s'",
			  SPAN_ARGS(symbol->variable.name));
	else if (symbol && symbol->variable.initializer.kind == BRIG_OPERAND_SAMPLER)
		brig_fail(brig, ACL_UNSUPPORTED, "the sampler constant %.*s can only be loaded",
			  SPAN_ARGS(symbol->variable.name));
	return brig->err ? nullptr : symbol;
}

/* The sum of the address operand's register and constant. */
static LLVMValueRef build_displacement(struct brig_translator *brig, struct brig_entry operand)
{
	bool is_wide = has_wide_addresses(brig->instruction->segment);
	uint32_t register_offset = span_read_le(operand.bytes, 8, 4);
	LLVMValueRef constant =
		LLVMConstInt(get_address_type(brig, brig->instruction->segment),
			     span_read_le(operand.bytes, 12, is_wide ? 8 : 4), false);

	if (!register_offset)
		return constant;
	return build_binary(
		brig, LLVMAdd,
		brig_read_operand(brig, brig_get_entry(brig->module.operands, register_offset),
				  is_wide ? BRIG_U64 : BRIG_U32),
		constant);
}

static LLVMValueRef get_variable_address(const struct brig_translator *brig,
					 const struct brig_symbol *symbol)
{
	enum brig_segment segment = symbol->variable.segment;
	LLVMTypeRef type = get_address_type(brig, segment);

	if (symbol->value)
		return LLVMBuildPtrToInt(brig->spir.builder, symbol->value, type, "");
	return LLVMConstInt(
		type, symbol->segment_offset + (segment == BRIG_KERNARG ? KERNARG_BASE_ADDRESS : 0),
		false);
}

LLVMValueRef brig_build_pointer(struct brig_translator *brig, struct brig_entry operand)
{
	const struct brig_symbol *symbol = get_variable(brig, operand);
	LLVMValueRef displacement = build_displacement(brig, operand);

	if (!symbol)
		return build_segment_pointer(brig, displacement);
	return build_byte_offset(
		brig,
		symbol->value ?: build_segment_pointer(brig, get_variable_address(brig, symbol)),
		displacement);
}

LLVMValueRef brig_build_address(struct brig_translator *brig, const LLVMValueRef *sources)
{
	struct brig_entry operand = brig->instruction->operands[1];
	const struct brig_symbol *symbol = get_variable(brig, operand);
	LLVMValueRef displacement = build_displacement(brig, operand);

	if (brig->instruction->segment > BRIG_PRIVATE)
		brig_fail(brig, ACL_INVALID_BINARY, "segment %u has no addresses",
			  brig->instruction->segment);
	return symbol ? build_binary(brig, LLVMAdd, get_variable_address(brig, symbol),
				     displacement)
		      : displacement;
}

LLVMValueRef brig_build_segment_constant(struct brig_translator *brig, const LLVMValueRef *sources)
{
	if (brig->instruction->opcode == BRIG_OP_NULLPTR)
		return get_null_address(brig, brig->instruction->segment);
	return LLVMConstInt(
		brig->spir.i64,
		brig->instruction->opcode == BRIG_OP_KERNARGBASEPTR ? KERNARG_BASE_ADDRESS : 0,
		false);
}

static LLVMValueRef build_is_in_segment(const struct brig_translator *brig, LLVMValueRef address)
{
	enum brig_segment segment = brig->instruction->segment;
	LLVMValueRef is_inside;

	if (segment == BRIG_GLOBAL)
		return compare_immediate(brig, LLVMIntNE,
					 build_immediate(brig, LLVMLShr, address, 33),
					 GROUP_TAG >> 1);
	is_inside = build_has_tag(brig, address, segment == BRIG_GROUP ? GROUP_TAG : PRIVATE_TAG);
	return brig->instruction->has_nonull
		       ? is_inside
		       : build_binary(brig, LLVMOr, is_inside,
				      compare_immediate(brig, LLVMIntEQ, address, 0));
}

LLVMValueRef brig_build_segment_cast(struct brig_translator *brig, const LLVMValueRef *sources)
{
	const struct brig_instruction *instruction = brig->instruction;
	bool is_to_flat = instruction->opcode == BRIG_OP_STOF;
	LLVMValueRef source = resize_integer(
		brig, sources[0],
		get_address_type(brig, is_to_flat ? instruction->segment : BRIG_FLAT), false);
	LLVMValueRef source_null =
		get_null_address(brig, is_to_flat ? instruction->segment : BRIG_FLAT);
	LLVMValueRef result_null =
		get_null_address(brig, is_to_flat ? BRIG_FLAT : instruction->segment);
	LLVMValueRef result = resize_integer(brig, source, LLVMTypeOf(result_null), false);
	uint64_t tag = instruction->segment == BRIG_GROUP ? GROUP_TAG : PRIVATE_TAG;

	if (instruction->segment != BRIG_GLOBAL && instruction->segment != BRIG_GROUP &&
	    instruction->segment != BRIG_PRIVATE)
		brig_fail(brig, ACL_INVALID_BINARY, "segment %u has no flat addresses",
			  instruction->segment);
	if (instruction->opcode == BRIG_OP_SEGMENTP)
		return build_is_in_segment(brig, source);
	if (is_to_flat && instruction->segment != BRIG_GLOBAL)
		result = build_immediate(brig, LLVMOr, result, (int64_t)(tag << 32));
	if (instruction->has_nonull)
		return result;
	return build_select(brig, compare_integers(brig, LLVMIntEQ, source, source_null),
			    result_null, result);
}
