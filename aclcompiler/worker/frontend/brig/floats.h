/* Floating-point values, and the rounding modes that LLVM's instructions lack. */
#ifndef WORKER_FRONTEND_BRIG_FLOATS_H
#define WORKER_FRONTEND_BRIG_FLOATS_H

#include "worker/frontend/brig/translator.h"

/* The bit fields of an IEEE 754 format. */
struct float_format {
	int64_t sign_mask, exponent_mask, mantissa_mask, one;
};

struct float_format float_get_format(enum brig_type type);

/* The type in which values of `type` are computed: double for f64, and otherwise float. */
LLVMTypeRef float_get_llvm_type(const struct brig_translator *brig, enum brig_type type);

/*
 * Convert between the bits of a `type` and an LLVM value, and apply the current instruction's
 * `ftz`. float_encode() rounds a float or a double to f16 by the instruction's mode.
 */
LLVMValueRef float_decode(const struct brig_translator *brig, LLVMValueRef bits,
			  enum brig_type type);
LLVMValueRef float_encode(const struct brig_translator *brig, LLVMValueRef value,
			  enum brig_type type);

/* The i1 conditions that an exact result is greater or less than its nearest representable value.
 */
struct rounding_error {
	LLVMValueRef is_above, is_below;
};

/* Moves `nearest`, which has `error`, to the value that the current instruction's mode selects. */
LLVMValueRef float_apply_rounding(const struct brig_translator *brig, LLVMValueRef nearest,
				  struct rounding_error error);

/* These compute in the current instruction's rounding mode, on floats or doubles. */
LLVMValueRef float_build_fma(const struct brig_translator *brig, LLVMValueRef left,
			     LLVMValueRef right, LLVMValueRef addend);
LLVMValueRef float_build_sum(const struct brig_translator *brig, LLVMValueRef left,
			     LLVMValueRef right);
LLVMValueRef float_build_product(const struct brig_translator *brig, LLVMValueRef left,
				 LLVMValueRef right);
LLVMValueRef float_build_quotient(const struct brig_translator *brig, LLVMValueRef dividend,
				  LLVMValueRef divisor);
LLVMValueRef float_build_square_root(const struct brig_translator *brig, LLVMValueRef value);

/*
 * Returns an i32 with the sign of the exact value of `left * right + addend - subtrahend`, where
 * `terms` has these four as finite doubles.
 */
LLVMValueRef float_build_residual_sign(const struct brig_translator *brig, LLVMValueRef terms[4]);

static inline LLVMValueRef compare_floats(const struct brig_translator *brig,
					  LLVMRealPredicate predicate, LLVMValueRef left,
					  LLVMValueRef right)
{
	return LLVMBuildFCmp(brig->spir.builder, predicate, left, right, "");
}

static inline LLVMValueRef make_float_like(LLVMValueRef value, double number)
{
	return LLVMConstReal(LLVMTypeOf(value), number);
}

static inline LLVMValueRef extend_to_double(const struct brig_translator *brig, LLVMValueRef value)
{
	return LLVMBuildFPCast(brig->spir.builder, value, brig->spir.f64, "");
}

#endif
