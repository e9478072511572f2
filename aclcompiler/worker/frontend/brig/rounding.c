/*
 * Directed rounding. The hardware rounds to nearest; the sign of its error then says whether the
 * result must move to a neighbour.
 */
#include <math.h>

#include "worker/frontend/brig/floats.h"

LLVMValueRef float_apply_rounding(const struct brig_translator *brig, LLVMValueRef nearest,
				  struct rounding_error error)
{
	LLVMTypeRef type = LLVMTypeOf(nearest);
	LLVMValueRef bits =
		LLVMBuildBitCast(brig->spir.builder, nearest,
				 type == brig->spir.f64 ? brig->spir.i64 : brig->spir.i32, "");
	LLVMValueRef is_negative = compare_immediate(brig, LLVMIntSLT, bits, 0);
	LLVMValueRef one = make_constant_like(bits, 1), minus_one = make_constant_like(bits, -1);
	LLVMValueRef must_move, step;

	if (brig->instruction->rounding == BRIG_ROUND_UP) {
		must_move = error.is_above;
		step = build_select(brig, is_negative, minus_one, one);
	} else if (brig->instruction->rounding == BRIG_ROUND_DOWN) {
		must_move = error.is_below;
		step = build_select(brig, is_negative, one, minus_one);
	} else {
		must_move = build_select(brig, is_negative, error.is_above, error.is_below);
		step = minus_one;
	}
	bits = build_select(brig, must_move, build_binary(brig, LLVMAdd, bits, step), bits);
	return LLVMBuildBitCast(brig->spir.builder, bits, type, "");
}

static LLVMValueRef build_is_finite(const struct brig_translator *brig, LLVMValueRef value)
{
	return compare_floats(brig, LLVMRealOLT,
			      call_overloaded(brig, "llvm.fabs", SPIR_ARGS(value)),
			      make_float_like(value, INFINITY));
}

static LLVMValueRef build_are_finite(const struct brig_translator *brig, LLVMValueRef left,
				     LLVMValueRef right)
{
	return build_binary(brig, LLVMAnd, build_is_finite(brig, left),
			    build_is_finite(brig, right));
}

static LLVMValueRef negate_float(const struct brig_translator *brig, LLVMValueRef value)
{
	return LLVMBuildFNeg(brig->spir.builder, value, "");
}

/*
 * The error of `nearest` has the sign of terms[0] * terms[1] + terms[2] - terms[3], unless it has
 * overflowed. Where `is_defined` is false, an operand determines the result, which is then exact.
 */
static LLVMValueRef round_by_residual(const struct brig_translator *brig, LLVMValueRef nearest,
				      LLVMValueRef is_defined, LLVMValueRef terms[4])
{
	LLVMValueRef is_finite = build_is_finite(brig, nearest), sign;

	for (size_t i = 0; i < 4; i++)
		terms[i] = extend_to_double(brig, terms[i]);
	sign = float_build_residual_sign(brig, terms);
	sign = build_select(brig, is_finite, sign,
			    build_select(brig,
					 compare_floats(brig, LLVMRealOLT, nearest,
							make_float_like(nearest, 0)),
					 make_constant_like(sign, 1),
					 make_constant_like(sign, -1)));
	sign = build_select(brig, is_defined, sign, make_constant_like(sign, 0));
	return float_apply_rounding(
		brig, nearest,
		(struct rounding_error){ compare_immediate(brig, LLVMIntSGT, sign, 0),
					 compare_immediate(brig, LLVMIntSLT, sign, 0) });
}

static bool rounds_to_nearest(const struct brig_translator *brig)
{
	return brig->instruction->rounding == BRIG_ROUND_NEAR;
}

LLVMValueRef float_build_fma(const struct brig_translator *brig, LLVMValueRef left,
			     LLVMValueRef right, LLVMValueRef addend)
{
	LLVMValueRef nearest;

	/* When rounding down, an exact cancellation gives -0. */
	if (brig->instruction->rounding == BRIG_ROUND_DOWN)
		nearest = negate_float(brig,
				       call_overloaded(brig, "llvm.fma",
						       SPIR_ARGS(negate_float(brig, left), right,
								 negate_float(brig, addend))));
	else
		nearest = call_overloaded(brig, "llvm.fma", SPIR_ARGS(left, right, addend));
	if (rounds_to_nearest(brig))
		return nearest;
	return round_by_residual(brig, nearest,
				 build_binary(brig, LLVMAnd, build_are_finite(brig, left, right),
					      build_is_finite(brig, addend)),
				 (LLVMValueRef[]){ left, right, addend, nearest });
}

LLVMValueRef float_build_sum(const struct brig_translator *brig, LLVMValueRef left,
			     LLVMValueRef right)
{
	return rounds_to_nearest(brig)
		       ? build_binary(brig, LLVMFAdd, left, right)
		       : float_build_fma(brig, left, make_float_like(left, 1), right);
}

LLVMValueRef float_build_product(const struct brig_translator *brig, LLVMValueRef left,
				 LLVMValueRef right)
{
	LLVMValueRef nearest = build_binary(brig, LLVMFMul, left, right);

	if (rounds_to_nearest(brig))
		return nearest;
	return round_by_residual(
		brig, nearest, build_are_finite(brig, left, right),
		(LLVMValueRef[]){ left, right, make_float_like(left, 0), nearest });
}

LLVMValueRef float_build_quotient(const struct brig_translator *brig, LLVMValueRef dividend,
				  LLVMValueRef divisor)
{
	LLVMValueRef nearest = build_binary(brig, LLVMFDiv, dividend, divisor);
	LLVMValueRef zero = make_float_like(divisor, 0), is_defined;

	if (rounds_to_nearest(brig))
		return nearest;
	is_defined = build_binary(brig, LLVMAnd, build_are_finite(brig, dividend, divisor),
				  compare_floats(brig, LLVMRealONE, divisor, zero));
	dividend = build_select(brig, compare_floats(brig, LLVMRealOLT, divisor, zero),
				negate_float(brig, dividend), dividend);
	divisor = call_overloaded(brig, "llvm.fabs", SPIR_ARGS(divisor));
	return round_by_residual(
		brig, nearest, is_defined,
		(LLVMValueRef[]){ negate_float(brig, nearest), divisor, dividend, zero });
}

LLVMValueRef float_build_square_root(const struct brig_translator *brig, LLVMValueRef value)
{
	LLVMValueRef nearest = call_overloaded(brig, "llvm.sqrt", SPIR_ARGS(value));

	if (rounds_to_nearest(brig))
		return nearest;
	return round_by_residual(brig, nearest, build_is_finite(brig, nearest),
				 (LLVMValueRef[]){ negate_float(brig, nearest), nearest, value,
						   make_float_like(value, 0) });
}
