/* LLVM's casts. */
#include "internal/util.h"
#include "worker/backend/hsail/emitter.h"

static uint64_t get_mask(unsigned width)
{
	return width < 64 ? (1ull << width) - 1 : UINT64_MAX;
}

static struct operand resize_constant(uint64_t bits, unsigned from_width, unsigned to_width,
				      bool is_signed)
{
	if (is_signed && bits > get_mask(from_width - 1))
		bits |= ~get_mask(from_width);
	return make_constant(get_integer_type(to_width), bits & get_mask(to_width));
}

struct operand resize_integer(struct emitter *emitter, struct operand source, unsigned from_width,
			      unsigned to_width, bool is_signed)
{
	enum hsail_type type = get_integer_type(MAX(to_width, 2));
	unsigned from_register = roundup(from_width, 32), to_register = roundup(to_width, 32);
	bool is_sign_extended = is_signed && to_width > from_width;
	char sign = is_sign_extended ? 's' : 'u';
	struct code *code = &emitter->code;

	if (is_constant(source))
		return resize_constant(source.constant, from_width, to_width, is_signed);
	if (from_width == to_width)
		return source;
	if (from_width == 1)
		return code_add(code, type,
				SOURCES(source, resize_constant(1, 1, to_width, is_signed),
					make_constant(type, 0)),
				"cmov_b%u", to_register);
	if (is_sign_extended && from_width != from_register)
		source = code_add(code, source.type,
				  SOURCES(source, make_constant(TYPE_U32, 0),
					  make_constant(TYPE_U32, from_width)),
				  "bitextract_s%u", from_register);
	if (from_register != to_register)
		source = code_add(code, type, SOURCES(source), "cvt_%c%u_%c%u", sign, to_register,
				  sign, from_register);
	if (to_width != to_register && (to_width < from_width || is_sign_extended))
		source = code_add(code, type,
				  SOURCES(source, make_constant(type, get_mask(to_width))),
				  "and_b%u", to_register);
	return to_width == 1 ? code_add(code, TYPE_B1, SOURCES(source), "cvt_b1_u32") : source;
}

/* An address in the global segment is also its flat address, and the null pointers correspond. */
static struct operand select_segment_cast(struct emitter *emitter, LLVMValueRef cast,
					  struct operand source, enum hsail_type type)
{
	if (source.type == TYPE_U32)
		source = code_add(&emitter->code, TYPE_U64, SOURCES(source), "stof%s_u64_u32",
				  get_segment_modifier(emitter, LLVMGetOperand(cast, 0)));
	if (type == TYPE_U32)
		source = code_add(&emitter->code, TYPE_U32, SOURCES(source), "ftos%s_u32_u64",
				  get_segment_modifier(emitter, cast));
	return source;
}

struct operand select_cast(struct emitter *emitter, LLVMValueRef value, LLVMOpcode opcode)
{
	enum hsail_type type = get_hsail_type(emitter, LLVMTypeOf(value));
	unsigned from_width = get_bit_width(emitter, LLVMTypeOf(LLVMGetOperand(value, 0)));
	unsigned to_width = get_bit_width(emitter, LLVMTypeOf(value));
	unsigned from_register = roundup(from_width, 32), to_register = roundup(to_width, 32);
	bool is_signed = opcode == LLVMSExt || opcode == LLVMSIToFP || opcode == LLVMFPToSI;
	struct operand source = get_source(emitter, value, 0);
	char sign = is_signed ? 's' : 'u';

	switch (opcode) {
	case LLVMTrunc:
	case LLVMZExt:
	case LLVMSExt:
	case LLVMPtrToInt:
	case LLVMPtrToAddr:
	case LLVMIntToPtr:
		return resize_integer(emitter, source, from_width, to_width, is_signed);
	case LLVMSIToFP:
	case LLVMUIToFP:
		source = resize_integer(emitter, source, from_width, from_register, is_signed);
		return code_add(&emitter->code, type, SOURCES(source), "cvt_%s_%c%u",
				type_get_name(type), sign, from_register);
	case LLVMFPToSI:
	case LLVMFPToUI:
		/* The device libraries are written for hardware that saturates. */
		source = code_add(&emitter->code, get_integer_type(to_register), SOURCES(source),
				  "cvt%s_zeroi_sat_%c%u_%s", get_ftz_modifier(emitter, source.type),
				  sign, to_register, type_get_name(source.type));
		return resize_integer(emitter, source, to_register, to_width, false);
	case LLVMFPTrunc:
	case LLVMFPExt:
		/* The modifier would flush a subnormal half too. */
		return code_add(
			&emitter->code, type, SOURCES(source), "cvt%s_%s_%s",
			MIN(from_width, to_width) == 32 ? get_ftz_modifier(emitter, TYPE_F32) : "",
			type_get_name(type), type_get_name(source.type));
	case LLVMAddrSpaceCast:
		return select_segment_cast(emitter, value, source, type);
	default:
		emitter_reject_value(emitter, value);
		return source;
	}
}

/* Returns the bits of `lane`, as an integer of `width` bits. */
static struct operand get_lane_bits(struct emitter *emitter, struct operand lane,
				    unsigned lane_width, unsigned width)
{
	struct operand bits = operand_as_bits(materialise_operand(emitter, lane));

	/* The rest of the register of a half is undefined. */
	if (lane.type == TYPE_F16)
		bits = resize_integer(emitter, bits, 32, lane_width, false);
	return resize_integer(emitter, bits, lane_width, width, false);
}

/* Each lane of the result is assembled from the lanes of the source that overlap it. */
void select_bitcast(struct emitter *emitter, LLVMValueRef value, struct operand *results)
{
	LLVMValueRef source = LLVMGetOperand(value, 0);
	LLVMTypeRef lane_type = type_get_scalar(LLVMTypeOf(value));
	const struct operand *lanes = get_operands(emitter, source);
	enum hsail_type type = get_hsail_type(emitter, lane_type);
	unsigned from_width = get_bit_width(emitter, type_get_scalar(LLVMTypeOf(source)));
	unsigned to_width = get_bit_width(emitter, lane_type);
	unsigned width = roundup(MAX(from_width, to_width), 32);

	for (size_t i = 0; !emitter->has_failed && i < count_scalars(LLVMTypeOf(value)); i++) {
		size_t start = i * to_width;
		struct operand result = {};

		for (size_t j = start / from_width; j * from_width < start + to_width; j++) {
			struct operand bits = get_lane_bits(emitter, lanes[j], from_width, width);
			size_t offset = j * from_width;
			size_t distance = MAX(offset, start) - MIN(offset, start);

			if (distance)
				bits = code_add(&emitter->code, bits.type,
						SOURCES(bits, make_constant(TYPE_U32, distance)),
						"%s_u%u", offset > start ? "shl" : "shr", width);
			result = result.type ? code_add(&emitter->code, bits.type,
							SOURCES(result, bits), "or_b%u", width)
					     : bits;
		}
		results[i] = resize_integer(emitter, result, width, to_width, false);
		results[i].type = type;
	}
}
