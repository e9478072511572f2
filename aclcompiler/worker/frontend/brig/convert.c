/* Comparisons and conversions: sections 5.18 and 5.19 of the PRM. */
#include "internal/util.h"
#include "worker/frontend/brig/floats.h"

/* A signalling comparison differs from its quiet form only in an exception flag. */
static const LLVMRealPredicate float_predicates[] = {
	LLVMRealOEQ, LLVMRealONE, LLVMRealOLT, LLVMRealOLE, LLVMRealOGT, LLVMRealOGE, LLVMRealUEQ,
	LLVMRealUNE, LLVMRealULT, LLVMRealULE, LLVMRealUGT, LLVMRealUGE, LLVMRealORD, LLVMRealUNO,
	LLVMRealOEQ, LLVMRealONE, LLVMRealOLT, LLVMRealOLE, LLVMRealOGT, LLVMRealOGE, LLVMRealUGE,
	LLVMRealUEQ, LLVMRealUNE, LLVMRealULT, LLVMRealULE, LLVMRealORD, LLVMRealUNO, LLVMRealUGT,
};

/* Unsigned, then signed. */
static const LLVMIntPredicate integer_predicates[][2] = {
	{ LLVMIntEQ, LLVMIntEQ },   { LLVMIntNE, LLVMIntNE },	{ LLVMIntULT, LLVMIntSLT },
	{ LLVMIntULE, LLVMIntSLE }, { LLVMIntUGT, LLVMIntSGT }, { LLVMIntUGE, LLVMIntSGE },
};

/* True is 1.0 in a floating-point type. In any other it is 1, or all ones if `is_signed`. */
static LLVMValueRef expand_condition(const struct brig_translator *brig, LLVMValueRef condition,
				     bool is_signed)
{
	enum brig_type type = brig->instruction->type;
	LLVMTypeRef integer_type = brig_get_integer_type(brig, type);

	if (!brig_is_float(type))
		return resize_integer(brig, condition, integer_type, is_signed);
	return build_select(brig, condition,
			    LLVMConstInt(integer_type, float_get_format(type).one, false),
			    LLVMConstNull(integer_type));
}

LLVMValueRef brig_build_compare(struct brig_translator *brig, const LLVMValueRef *sources)
{
	enum brig_type type = brig->instruction->source_type;
	unsigned comparison = brig->instruction->operation;
	LLVMValueRef condition;

	if (comparison >=
	    (brig_is_float(type) ? ARRAY_SIZE(float_predicates) : ARRAY_SIZE(integer_predicates))) {
		brig_fail(brig, ACL_INVALID_BINARY, "comparison %u does not exist for its type",
			  comparison);
		return nullptr;
	}
	if (brig_is_float(type))
		condition = compare_floats(brig, float_predicates[comparison],
					   float_decode(brig, sources[0], type),
					   float_decode(brig, sources[1], type));
	else
		condition =
			compare_integers(brig, integer_predicates[comparison][brig_is_signed(type)],
					 sources[0], sources[1]);
	return expand_condition(brig, condition, true);
}

static LLVMValueRef build_saturating_cast(const struct brig_translator *brig, LLVMValueRef value,
					  LLVMTypeRef type, bool is_signed)
{
	const char *name = is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
	LLVMValueRef function = LLVMGetIntrinsicDeclaration(
		brig->spir.module, LLVMLookupIntrinsicID(name, strlen(name)),
		(LLVMTypeRef[]){ type, LLVMTypeOf(value) }, 2);

	return LLVMBuildCall2(brig->spir.builder, LLVMGlobalGetValueType(function), function,
			      &value, 1, "");
}

static LLVMValueRef convert_to_integer(struct brig_translator *brig, LLVMValueRef value)
{
	static const char *const intrinsics[] = { "llvm.rint", "llvm.trunc", "llvm.ceil",
						  "llvm.floor" };
	LLVMTypeRef type = brig_get_integer_type(brig, brig->instruction->type);
	bool is_signed = brig_is_signed(brig->instruction->type);
	int mode = brig->instruction->rounding - BRIG_ROUND_TO_INTEGER;

	if (mode < 0) {
		brig_fail(brig, ACL_INVALID_BINARY, "it has no integer rounding mode");
		return nullptr;
	}
	if (mode % 4 != BRIG_ROUND_ZERO - BRIG_ROUND_NEAR)
		value = call_overloaded(brig, intrinsics[mode % 4], SPIR_ARGS(value));
	if (mode / 4 % 2)
		return build_saturating_cast(brig, value, type, is_signed);
	/* A result out of range is unspecified in HSAIL, but poison in LLVM. */
	return LLVMBuildFreeze(brig->spir.builder,
			       LLVMBuildCast(brig->spir.builder,
					     is_signed ? LLVMFPToSI : LLVMFPToUI, value, type, ""),
			       "");
}

static LLVMValueRef convert_from_integer(const struct brig_translator *brig, LLVMValueRef integer)
{
	bool is_signed = brig_is_signed(brig->instruction->source_type);
	LLVMValueRef nearest =
		LLVMBuildCast(brig->spir.builder, is_signed ? LLVMSIToFP : LLVMUIToFP, integer,
			      float_get_llvm_type(brig, brig->instruction->type), "");
	LLVMValueRef rounded, has_saturated;

	if (brig->instruction->rounding == BRIG_ROUND_NEAR)
		return nearest;
	rounded = build_saturating_cast(brig, nearest, LLVMTypeOf(integer), is_signed);
	has_saturated = compare_floats(
		brig, LLVMRealOGE, nearest,
		make_float_like(nearest, (is_signed ? 1.0 : 2.0) *
						 (double)(1ull << (get_bit_width(integer) - 1))));
	return float_apply_rounding(
		brig, nearest,
		(struct rounding_error){
			compare_integers(brig, is_signed ? LLVMIntSGT : LLVMIntUGT, integer,
					 rounded),
			build_binary(brig, LLVMOr, has_saturated,
				     compare_integers(brig, is_signed ? LLVMIntSLT : LLVMIntULT,
						      integer, rounded)) });
}

/* float_encode() rounds to f16. */
static LLVMValueRef convert_between_floats(const struct brig_translator *brig, LLVMValueRef value)
{
	enum brig_type type = brig->instruction->type;
	LLVMValueRef nearest, rounded;

	if (type == BRIG_F16)
		return value;
	nearest = LLVMBuildFPCast(brig->spir.builder, value, float_get_llvm_type(brig, type), "");
	if (brig->instruction->source_type != BRIG_F64 ||
	    brig->instruction->rounding == BRIG_ROUND_NEAR)
		return nearest;
	rounded = extend_to_double(brig, nearest);
	return float_apply_rounding(
		brig, nearest,
		(struct rounding_error){ compare_floats(brig, LLVMRealOGT, value, rounded),
					 compare_floats(brig, LLVMRealOLT, value, rounded) });
}

LLVMValueRef brig_build_convert(struct brig_translator *brig, const LLVMValueRef *sources)
{
	enum brig_type type = brig->instruction->type, source_type = brig->instruction->source_type;
	LLVMValueRef value = sources[0];

	if (source_type == BRIG_B1) /* table 5-27 */
		return expand_condition(brig, value, type == BRIG_S32 || type == BRIG_S64);
	if (brig_is_float(source_type)) {
		value = float_decode(brig, value, source_type);
		if (type == BRIG_B1)
			return compare_floats(brig, LLVMRealUNE, value, make_float_like(value, 0));
		return brig_is_float(type)
			       ? float_encode(brig, convert_between_floats(brig, value), type)
			       : convert_to_integer(brig, value);
	}
	if (type == BRIG_B1)
		return compare_immediate(brig, LLVMIntNE, value, 0);
	if (brig_is_float(type))
		return float_encode(brig, convert_from_integer(brig, value), type);
	return resize_integer(brig, value, brig_get_integer_type(brig, type),
			      brig_is_signed(source_type));
}
