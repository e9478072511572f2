/* Integer arithmetic and bit operations: sections 5.2 to 5.7 of the PRM. */
#include "worker/frontend/brig/translator.h"

static LLVMValueRef build_high_product(const struct brig_translator *brig, LLVMValueRef left,
				       LLVMValueRef right, bool is_signed)
{
	unsigned width = get_bit_width(left);
	LLVMTypeRef wide = LLVMIntTypeInContext(brig->spir.context, 2 * width);
	LLVMValueRef product =
		build_binary(brig, LLVMMul, resize_integer(brig, left, wide, is_signed),
			     resize_integer(brig, right, wide, is_signed));

	return resize_integer(brig, build_immediate(brig, LLVMLShr, product, width),
			      LLVMTypeOf(left), false);
}

/* HSAIL leaves x / 0 and INT_MIN / -1 unspecified, where LLVM has undefined behaviour. */
static LLVMValueRef build_division(const struct brig_translator *brig, LLVMOpcode opcode,
				   LLVMValueRef dividend, LLVMValueRef divisor)
{
	LLVMValueRef one = make_constant_like(divisor, 1);
	LLVMValueRef is_invalid = compare_immediate(brig, LLVMIntEQ, divisor, 0);

	if (opcode == LLVMSDiv || opcode == LLVMSRem) {
		LLVMValueRef min = build_immediate(brig, LLVMShl, one, get_bit_width(one) - 1);

		is_invalid =
			build_binary(brig, LLVMOr, is_invalid,
				     build_binary(brig, LLVMAnd,
						  compare_integers(brig, LLVMIntEQ, dividend, min),
						  compare_immediate(brig, LLVMIntEQ, divisor, -1)));
	}
	return build_binary(brig, opcode, dividend, build_select(brig, is_invalid, one, divisor));
}

static LLVMValueRef build_absolute_difference(const struct brig_translator *brig, LLVMValueRef left,
					      LLVMValueRef right)
{
	return build_binary(brig, LLVMSub,
			    call_overloaded(brig, "llvm.umax", SPIR_ARGS(left, right)),
			    call_overloaded(brig, "llvm.umin", SPIR_ARGS(left, right)));
}

LLVMValueRef brig_build_arithmetic(struct brig_translator *brig, const LLVMValueRef *sources)
{
	bool is_signed = brig_is_signed(brig->instruction->type);
	LLVMValueRef left = sources[0], right = sources[1];

	if (brig_is_float(brig->instruction->type))
		return brig_build_float(brig, sources);
	switch (brig->instruction->opcode) {
	case BRIG_OP_ABS:
		return call_overloaded(brig, "llvm.abs",
				       SPIR_ARGS(left, LLVMConstNull(brig->spir.i1)));
	case BRIG_OP_ADD:
		return build_binary(brig, LLVMAdd, left, right);
	case BRIG_OP_BORROW:
		return resize_integer(brig, compare_integers(brig, LLVMIntULT, left, right),
				      LLVMTypeOf(left), false);
	case BRIG_OP_CARRY:
		return resize_integer(brig,
				      compare_integers(brig, LLVMIntULT,
						       build_binary(brig, LLVMAdd, left, right),
						       left),
				      LLVMTypeOf(left), false);
	case BRIG_OP_DIV:
		return build_division(brig, is_signed ? LLVMSDiv : LLVMUDiv, left, right);
	case BRIG_OP_REM:
		return build_division(brig, is_signed ? LLVMSRem : LLVMURem, left, right);
	case BRIG_OP_MAD:
		return build_binary(brig, LLVMAdd, build_binary(brig, LLVMMul, left, right),
				    sources[2]);
	case BRIG_OP_MAX:
		return call_overloaded(brig, is_signed ? "llvm.smax" : "llvm.umax",
				       SPIR_ARGS(left, right));
	case BRIG_OP_MIN:
		return call_overloaded(brig, is_signed ? "llvm.smin" : "llvm.umin",
				       SPIR_ARGS(left, right));
	case BRIG_OP_MUL:
		return build_binary(brig, LLVMMul, left, right);
	case BRIG_OP_MULHI:
		return build_high_product(brig, left, right, is_signed);
	case BRIG_OP_NEG:
		return LLVMBuildNeg(brig->spir.builder, left, "");
	case BRIG_OP_SAD:
		return build_binary(brig, LLVMAdd, build_absolute_difference(brig, left, right),
				    sources[2]);
	default:
		return build_binary(brig, LLVMSub, left, right);
	}
}

LLVMValueRef brig_build_multiply_24(struct brig_translator *brig, const LLVMValueRef *sources)
{
	enum brig_opcode opcode = brig->instruction->opcode;
	bool is_signed = brig_is_signed(brig->instruction->type);
	LLVMValueRef factors[2], product;

	for (size_t i = 0; i < 2; i++)
		factors[i] = build_immediate(brig, is_signed ? LLVMAShr : LLVMLShr,
					     build_immediate(brig, LLVMShl, sources[i], 8), 8);
	product = opcode == BRIG_OP_MUL24HI || opcode == BRIG_OP_MAD24HI
			  ? build_high_product(brig, factors[0], factors[1], is_signed)
			  : build_binary(brig, LLVMMul, factors[0], factors[1]);
	return sources[2] ? build_binary(brig, LLVMAdd, product, sources[2]) : product;
}

static LLVMValueRef build_bit_select(const struct brig_translator *brig, LLVMValueRef mask,
				     LLVMValueRef if_set, LLVMValueRef if_clear)
{
	return build_binary(
		brig, LLVMOr, build_binary(brig, LLVMAnd, if_set, mask),
		build_binary(brig, LLVMAnd, if_clear, build_immediate(brig, LLVMXor, mask, -1)));
}

LLVMValueRef brig_build_bitwise(struct brig_translator *brig, const LLVMValueRef *sources)
{
	switch (brig->instruction->opcode) {
	case BRIG_OP_AND:
		return build_binary(brig, LLVMAnd, sources[0], sources[1]);
	case BRIG_OP_OR:
		return build_binary(brig, LLVMOr, sources[0], sources[1]);
	case BRIG_OP_XOR:
		return build_binary(brig, LLVMXor, sources[0], sources[1]);
	case BRIG_OP_NOT:
		return build_immediate(brig, LLVMXor, sources[0], -1);
	case BRIG_OP_BITREV:
		return call_overloaded(brig, "llvm.bitreverse", SPIR_ARGS(sources[0]));
	case BRIG_OP_BITSELECT:
		return build_bit_select(brig, sources[0], sources[1], sources[2]);
	case BRIG_OP_CMOV:
		return build_select(brig, sources[0], sources[1], sources[2]);
	default:
		return sources[0];
	}
}

/* Reduces a u32 count modulo the width of the instruction's type, and converts it to that type. */
static LLVMValueRef wrap_count(const struct brig_translator *brig, LLVMValueRef count)
{
	enum brig_type type = brig->instruction->type;

	return resize_integer(brig,
			      build_immediate(brig, LLVMAnd, count, brig_get_bit_count(type) - 1),
			      brig_get_integer_type(brig, type), false);
}

static LLVMValueRef build_shift(const struct brig_translator *brig, LLVMOpcode opcode,
				LLVMValueRef value, LLVMValueRef count)
{
	return build_binary(brig, opcode, value, wrap_count(brig, count));
}

static LLVMValueRef build_mask(const struct brig_translator *brig, LLVMValueRef offset,
			       LLVMValueRef width)
{
	LLVMValueRef one =
		LLVMConstInt(brig_get_integer_type(brig, brig->instruction->type), 1, false);

	return build_shift(
		brig, LLVMShl,
		build_immediate(brig, LLVMSub, build_shift(brig, LLVMShl, one, width), 1), offset);
}

static LLVMValueRef build_extraction(const struct brig_translator *brig, LLVMOpcode right_shift,
				     const LLVMValueRef *sources)
{
	LLVMValueRef padding = LLVMBuildNeg(brig->spir.builder, sources[2], "");
	LLVMValueRef field = build_shift(brig, right_shift, sources[0], sources[1]);

	field = build_shift(brig, right_shift, build_shift(brig, LLVMShl, field, padding), padding);
	return build_select(brig,
			    compare_immediate(brig, LLVMIntEQ, wrap_count(brig, sources[2]), 0),
			    make_constant_like(field, 0), field);
}

LLVMValueRef brig_build_bit_field(struct brig_translator *brig, const LLVMValueRef *sources)
{
	LLVMOpcode right_shift = brig_is_signed(brig->instruction->type) ? LLVMAShr : LLVMLShr;

	switch (brig->instruction->opcode) {
	case BRIG_OP_SHL:
		return build_shift(brig, LLVMShl, sources[0], sources[1]);
	case BRIG_OP_SHR:
		return build_shift(brig, right_shift, sources[0], sources[1]);
	case BRIG_OP_BITEXTRACT:
		return build_extraction(brig, right_shift, sources);
	case BRIG_OP_BITINSERT:
		return build_bit_select(brig, build_mask(brig, sources[2], sources[3]),
					build_shift(brig, LLVMShl, sources[1], sources[2]),
					sources[0]);
	case BRIG_OP_BITMASK:
		return build_mask(brig, sources[0], sources[1]);
	case BRIG_OP_AMD_GCN_BFM:
		return build_mask(brig, sources[1], sources[0]);
	case BRIG_OP_BITALIGN:
		return call_overloaded(brig, "llvm.fshr",
				       SPIR_ARGS(sources[1], sources[0], sources[2]));
	default:
		return call_overloaded(brig, "llvm.fshr",
				       SPIR_ARGS(sources[1], sources[0],
						 build_immediate(brig, LLVMMul, sources[2], 8)));
	}
}

LLVMValueRef brig_build_bit_count(struct brig_translator *brig, const LLVMValueRef *sources)
{
	enum brig_opcode opcode = brig->instruction->opcode;
	LLVMValueRef value = sources[0], count;

	if (opcode == BRIG_OP_POPCOUNT)
		return call_overloaded(brig, "llvm.ctpop", SPIR_ARGS(value));
	if (opcode == BRIG_OP_FIRSTBIT && brig_is_signed(brig->instruction->source_type))
		value = build_binary(
			brig, LLVMXor, value,
			build_immediate(brig, LLVMAShr, value, get_bit_width(value) - 1));
	count = call_overloaded(brig, opcode == BRIG_OP_FIRSTBIT ? "llvm.ctlz" : "llvm.cttz",
				SPIR_ARGS(value, LLVMConstNull(brig->spir.i1)));
	return build_select(brig, compare_immediate(brig, LLVMIntEQ, value, 0),
			    make_constant_like(count, -1), count);
}
