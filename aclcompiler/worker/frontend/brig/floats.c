/* Floating-point instructions: sections 5.11 to 5.14 of the PRM. */
#include "worker/frontend/brig/floats.h"

#include <math.h>
#include <stdio.h>

struct float_format float_get_format(enum brig_type type)
{
	if (type == BRIG_F16)
		return (struct float_format){ INT16_MIN, 0x7c00, 0x3ff, 0x3c00 };
	if (type == BRIG_F32)
		return (struct float_format){ INT32_MIN, 0x7f800000, 0x7fffff, 0x3f800000 };
	return (struct float_format){ INT64_MIN, 0x7ffll << 52, (1ll << 52) - 1, 0x3ffll << 52 };
}

LLVMTypeRef float_get_llvm_type(const struct brig_translator *brig, enum brig_type type)
{
	return type == BRIG_F64 ? brig->spir.f64 : brig->spir.f32;
}

static LLVMValueRef apply_ftz(const struct brig_translator *brig, LLVMValueRef bits,
			      enum brig_type type)
{
	struct float_format format = float_get_format(type);
	LLVMBuilderRef builder = brig->spir.builder;
	LLVMValueRef value;

	if (!brig->instruction->has_ftz)
		return bits;
	if (type != BRIG_F32 || !brig->flushes_in_hardware)
		return build_select(brig,
				    compare_immediate(brig, LLVMIntEQ,
						      build_immediate(brig, LLVMAnd, bits,
								      format.exponent_mask),
						      0),
				    build_immediate(brig, LLVMAnd, bits, format.sign_mask), bits);
	/* The code generator omits this where the neighbouring instruction flushes anyway. */
	value = call_overloaded(brig, "llvm.canonicalize",
				SPIR_ARGS(LLVMBuildBitCast(builder, bits, brig->spir.f32, "")));
	return LLVMBuildBitCast(builder, value, brig->spir.i32, "");
}

/* Not every CPU has instructions for f16, but each target's builtins convert it. */
LLVMValueRef float_decode(const struct brig_translator *brig, LLVMValueRef bits,
			  enum brig_type type)
{
	const struct spir_builder *spir = &brig->spir;
	LLVMValueRef variable;

	bits = apply_ftz(brig, bits, type);
	if (type != BRIG_F16)
		return LLVMBuildBitCast(spir->builder, bits, float_get_llvm_type(brig, type), "");
	variable = spir_build_alloca(spir, spir->i16);
	LLVMBuildStore(spir->builder, bits, variable);
	return spir_call_builtin(spir, "_Z10vload_halfmPKDh", spir->f32,
				 SPIR_ARGS(LLVMConstNull(spir->i64), variable));
}

static LLVMValueRef round_to_half(const struct brig_translator *brig, LLVMValueRef value)
{
	const struct spir_builder *spir = &brig->spir;
	LLVMValueRef variable = spir_build_alloca(spir, spir->i16);
	char symbol[32];

	snprintf(symbol, sizeof(symbol), "_Z15vstore_half_rt%c%cmPDh",
		 "ezpn"[(brig->instruction->rounding - BRIG_ROUND_NEAR) % 4],
		 LLVMTypeOf(value) == spir->f64 ? 'd' : 'f');
	spir_call_builtin(spir, symbol, spir->void_type,
			  SPIR_ARGS(value, LLVMConstNull(spir->i64), variable));
	return LLVMBuildLoad2(spir->builder, spir->i16, variable, "");
}

LLVMValueRef float_encode(const struct brig_translator *brig, LLVMValueRef value,
			  enum brig_type type)
{
	return apply_ftz(brig,
			 type == BRIG_F16 ? round_to_half(brig, value)
					  : LLVMBuildBitCast(brig->spir.builder, value,
							     brig_get_integer_type(brig, type), ""),
			 type);
}

static LLVMValueRef build_fraction(const struct brig_translator *brig, LLVMValueRef value)
{
	enum brig_type type = brig->instruction->type;
	double max = type == BRIG_F16	? 0x1.ffcp-1
		     : type == BRIG_F32 ? 0x1.fffffep-1
					: 0x1.fffffffffffffp-1;
	LLVMValueRef floor = call_overloaded(brig, "llvm.floor", SPIR_ARGS(value));
	LLVMValueRef fraction =
		float_build_sum(brig, value, LLVMBuildFNeg(brig->spir.builder, floor, ""));
	LLVMValueRef magnitude = call_overloaded(brig, "llvm.fabs", SPIR_ARGS(value));
	LLVMValueRef zero = make_float_like(value, 0), limit = make_float_like(value, max);
	LLVMValueRef is_special = build_binary(
		brig, LLVMOr, compare_floats(brig, LLVMRealOEQ, value, zero),
		compare_floats(brig, LLVMRealOEQ, magnitude, make_float_like(value, INFINITY)));

	fraction = build_select(brig, compare_floats(brig, LLVMRealOGT, fraction, limit), limit,
				fraction);
	return build_select(brig, is_special,
			    call_overloaded(brig, "llvm.copysign", SPIR_ARGS(zero, value)),
			    fraction);
}

static LLVMValueRef build_fused_multiply_add(const struct brig_translator *brig,
					     LLVMValueRef *values)
{
	/* Rounding to nearest twice, by way of float, would be wrong. */
	if (brig->instruction->type == BRIG_F16 && brig->instruction->rounding == BRIG_ROUND_NEAR)
		for (size_t i = 0; i < 3; i++)
			values[i] = extend_to_double(brig, values[i]);
	return float_build_fma(brig, values[0], values[1], values[2]);
}

static LLVMValueRef build_operation(const struct brig_translator *brig, LLVMValueRef *values)
{
	switch (brig->instruction->opcode) {
	case BRIG_OP_ADD:
		return float_build_sum(brig, values[0], values[1]);
	case BRIG_OP_SUB:
		return float_build_sum(brig, values[0],
				       LLVMBuildFNeg(brig->spir.builder, values[1], ""));
	case BRIG_OP_MUL:
		return float_build_product(brig, values[0], values[1]);
	case BRIG_OP_DIV:
		return float_build_quotient(brig, values[0], values[1]);
	case BRIG_OP_SQRT:
		return float_build_square_root(brig, values[0]);
	case BRIG_OP_FRACT:
		return build_fraction(brig, values[0]);
	case BRIG_OP_MAX:
	case BRIG_OP_AMD_GCN_MAX:
		return call_overloaded(brig, "llvm.maxnum", values, 2);
	case BRIG_OP_MIN:
	case BRIG_OP_AMD_GCN_MIN:
		return call_overloaded(brig, "llvm.minnum", values, 2);
	case BRIG_OP_CEIL:
		return call_overloaded(brig, "llvm.ceil", values, 1);
	case BRIG_OP_FLOOR:
		return call_overloaded(brig, "llvm.floor", values, 1);
	case BRIG_OP_RINT:
		return call_overloaded(brig, "llvm.rint", values, 1);
	case BRIG_OP_TRUNC:
		return call_overloaded(brig, "llvm.trunc", values, 1);
	default:
		return build_fused_multiply_add(brig, values);
	}
}

typedef LLVMValueRef operation_builder(const struct brig_translator *brig, LLVMValueRef *values);

static LLVMValueRef compute_on_floats(const struct brig_translator *brig,
				      const LLVMValueRef *sources, operation_builder *build)
{
	enum brig_type type = brig->instruction->type;
	LLVMValueRef values[BRIG_MAX_OPERANDS] = {};

	for (size_t i = 0; sources[i]; i++)
		values[i] = float_decode(brig, sources[i], type);
	return float_encode(brig, build(brig, values), type);
}

LLVMValueRef brig_build_float(struct brig_translator *brig, const LLVMValueRef *sources)
{
	int64_t sign_mask = float_get_format(brig->instruction->type).sign_mask;

	switch (brig->instruction->opcode) {
	case BRIG_OP_NEG:
		return build_immediate(brig, LLVMXor, sources[0], sign_mask);
	case BRIG_OP_ABS:
		return build_immediate(brig, LLVMAnd, sources[0], ~sign_mask);
	case BRIG_OP_COPYSIGN:
		return build_binary(brig, LLVMOr,
				    build_immediate(brig, LLVMAnd, sources[0], ~sign_mask),
				    build_immediate(brig, LLVMAnd, sources[1], sign_mask));
	default:
		return compute_on_floats(brig, sources, build_operation);
	}
}

static LLVMValueRef allow_approximation(LLVMValueRef value)
{
	if (LLVMIsAInstruction(value))
		LLVMSetFastMathFlags(value, LLVMFastMathApproxFunc);
	return value;
}

/* This is OpenCL C's division, which may have an error of 2.5 ULP. */
static LLVMValueRef build_relaxed_quotient(const struct brig_translator *brig, LLVMValueRef *values)
{
	LLVMValueRef quotient = build_binary(brig, LLVMFDiv, values[0], values[1]);
	LLVMContextRef context = brig->spir.context;

	if (LLVMIsAInstruction(quotient))
		LLVMSetMetadata(quotient,
				LLVMGetMDKindIDInContext(context, "fpmath", strlen("fpmath")),
				LLVMMDNodeInContext(context,
						    SPIR_ARGS(LLVMConstReal(brig->spir.f32, 2.5))));
	return quotient;
}

static LLVMValueRef build_native_operation(const struct brig_translator *brig, LLVMValueRef *values)
{
	const struct spir_builder *spir = &brig->spir;
	enum brig_opcode opcode = brig->instruction->opcode;
	LLVMValueRef value = values[0];

	switch (opcode) {
	case BRIG_OP_NCOS:
		return spir_call_builtin(spir, "_Z10native_cosf", spir->f32, values, 1);
	case BRIG_OP_NSIN:
		return spir_call_builtin(spir, "_Z10native_sinf", spir->f32, values, 1);
	case BRIG_OP_NEXP2:
		return spir_call_builtin(spir, "_Z11native_exp2f", spir->f32, values, 1);
	case BRIG_OP_NLOG2:
		return spir_call_builtin(spir, "_Z11native_log2f", spir->f32, values, 1);
	case BRIG_OP_NFMA:
		return call_overloaded(brig, "llvm.fmuladd", values, 3);
	case BRIG_OP_AMD_GCN_DIVRELAXED:
		return build_relaxed_quotient(brig, values);
	default:
		if (opcode != BRIG_OP_NRCP)
			value = allow_approximation(call_overloaded(brig, "llvm.sqrt", values, 1));
		return opcode == BRIG_OP_NSQRT
			       ? value
			       : allow_approximation(build_binary(
					 brig, LLVMFDiv, make_float_like(value, 1), value));
	}
}

LLVMValueRef brig_build_native(struct brig_translator *brig, const LLVMValueRef *sources)
{
	return compute_on_floats(brig, sources, build_native_operation);
}

/* Bits 0 and 1 of the mask select the two NaNs, and bits 2 to 9 the classes from -inf to +inf. */
LLVMValueRef brig_build_class(struct brig_translator *brig, const LLVMValueRef *sources)
{
	struct float_format format = float_get_format(brig->instruction->source_type);
	/* The least magnitude of a subnormal, a normal number and infinity. */
	const int64_t thresholds[] = { 1, format.mantissa_mask + 1, format.exponent_mask };
	LLVMValueRef magnitude = build_immediate(brig, LLVMAnd, sources[0], ~format.sign_mask);
	LLVMValueRef index = LLVMConstInt(brig->spir.i32, 6, false), is_quiet;

	for (int i = 0; i < 3; i++)
		index = build_select(brig,
				     compare_immediate(brig, LLVMIntUGE, magnitude, thresholds[i]),
				     make_constant_like(index, 7 + i), index);
	index = build_select(brig, compare_immediate(brig, LLVMIntSLT, sources[0], 0),
			     build_binary(brig, LLVMSub, make_constant_like(index, 11), index),
			     index);
	is_quiet = compare_immediate(brig, LLVMIntUGT, magnitude,
				     format.exponent_mask | format.mantissa_mask >> 1);
	index = build_select(brig,
			     compare_immediate(brig, LLVMIntUGT, magnitude, format.exponent_mask),
			     resize_integer(brig, is_quiet, brig->spir.i32, false), index);
	return build_binary(brig, LLVMLShr, sources[1], index);
}
