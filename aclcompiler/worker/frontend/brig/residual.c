/* The exact sign of a rounding error, in 128-bit integer arithmetic that cannot underflow. */
#include "worker/frontend/brig/floats.h"
#include "worker/llvm/values.h"

#define FUNCTION_NAME "hsail.residual_sign"

constexpr int MANTISSA_BITS = 52;
constexpr int EXPONENT_MASK = 0x7ff;
constexpr int EXPONENT_BIAS = 1023;
constexpr int ZERO_EXPONENT = -100000; /* less than that of any other term */

/* The number significand * 2^exponent, of a signed i128 and an i32. */
struct term {
	LLVMValueRef significand, exponent;
};

static struct term decode_term(const struct brig_translator *brig, LLVMValueRef value)
{
	LLVMValueRef bits = LLVMBuildBitCast(brig->spir.builder, value, brig->spir.i64, "");
	LLVMValueRef field = build_immediate(
		brig, LLVMAnd, build_immediate(brig, LLVMLShr, bits, MANTISSA_BITS), EXPONENT_MASK);
	LLVMValueRef is_normal = compare_immediate(brig, LLVMIntNE, field, 0);
	LLVMValueRef magnitude = build_binary(
		brig, LLVMOr, build_immediate(brig, LLVMAnd, bits, (1ll << MANTISSA_BITS) - 1),
		build_immediate(brig, LLVMShl,
				resize_integer(brig, is_normal, brig->spir.i64, false),
				MANTISSA_BITS));
	LLVMValueRef significand =
		build_select(brig, compare_immediate(brig, LLVMIntSLT, bits, 0),
			     LLVMBuildNeg(brig->spir.builder, magnitude, ""), magnitude);

	field = build_select(brig, is_normal, field, make_constant_like(field, 1));
	return (struct term){
		resize_integer(brig, significand, LLVMInt128TypeInContext(brig->spir.context),
			       true),
		build_immediate(brig, LLVMSub, resize_integer(brig, field, brig->spir.i32, false),
				EXPONENT_BIAS + MANTISSA_BITS),
	};
}

/* Shifts left until the magnitude has `zero_count` leading zeros. */
static struct term normalize_term(const struct brig_translator *brig, struct term term,
				  int zero_count)
{
	LLVMValueRef no_poison = LLVMConstNull(brig->spir.i1);
	LLVMValueRef magnitude =
		call_overloaded(brig, "llvm.abs", SPIR_ARGS(term.significand, no_poison));
	LLVMValueRef count = build_immediate(
		brig, LLVMSub, call_overloaded(brig, "llvm.ctlz", SPIR_ARGS(magnitude, no_poison)),
		zero_count);

	return (struct term){
		build_binary(brig, LLVMShl, term.significand, count),
		build_select(brig, compare_immediate(brig, LLVMIntEQ, magnitude, 0),
			     make_constant_like(term.exponent, ZERO_EXPONENT),
			     build_binary(brig, LLVMSub, term.exponent,
					  resize_integer(brig, count, brig->spir.i32, false))),
	};
}

/* Scales to `exponent`. Lost bits make the result odd, which keeps its order among even numbers. */
static LLVMValueRef align_term(const struct brig_translator *brig, struct term term,
			       LLVMValueRef exponent)
{
	LLVMValueRef count =
		call_overloaded(brig, "llvm.umin",
				SPIR_ARGS(build_binary(brig, LLVMSub, exponent, term.exponent),
					  make_constant_like(exponent, 127)));
	LLVMValueRef shifted, is_inexact;

	count = resize_integer(brig, count, LLVMTypeOf(term.significand), false);
	shifted = build_binary(brig, LLVMAShr, term.significand, count);
	is_inexact = compare_integers(brig, LLVMIntNE, build_binary(brig, LLVMShl, shifted, count),
				      term.significand);
	return build_binary(brig, LLVMOr, shifted,
			    resize_integer(brig, is_inexact, LLVMTypeOf(shifted), false));
}

/* The result has one leading zero fewer than `zero_count`, at the least. */
static struct term combine_terms(const struct brig_translator *brig, LLVMOpcode opcode,
				 struct term left, struct term right, int zero_count)
{
	LLVMValueRef exponent;

	left = normalize_term(brig, left, zero_count);
	right = normalize_term(brig, right, zero_count);
	exponent = call_overloaded(brig, "llvm.smax", SPIR_ARGS(left.exponent, right.exponent));
	return (struct term){ build_binary(brig, opcode, align_term(brig, left, exponent),
					   align_term(brig, right, exponent)),
			      exponent };
}

static void define_function(const struct brig_translator *brig, LLVMValueRef function)
{
	LLVMBasicBlockRef caller_block = LLVMGetInsertBlock(brig->spir.builder);
	struct term terms[4], result;

	LLVMSetLinkage(function, LLVMInternalLinkage);
	LLVMAddAttributeAtIndex(
		function, LLVMAttributeFunctionIndex,
		LLVMCreateEnumAttribute(brig->spir.context, attribute_get_kind("noinline"), 0));
	LLVMPositionBuilderAtEnd(brig->spir.builder,
				 LLVMAppendBasicBlockInContext(brig->spir.context, function, ""));
	for (unsigned i = 0; i < 4; i++)
		terms[i] = decode_term(brig, LLVMGetParam(function, i));
	result = (struct term){ build_binary(brig, LLVMMul, terms[0].significand,
					     terms[1].significand),
				build_binary(brig, LLVMAdd, terms[0].exponent, terms[1].exponent) };
	result = combine_terms(brig, LLVMAdd, result, terms[2], 3);
	result = combine_terms(brig, LLVMSub, result, terms[3], 2);
	LLVMBuildRet(brig->spir.builder,
		     build_select(brig, compare_immediate(brig, LLVMIntSLT, result.significand, 0),
				  LLVMConstAllOnes(brig->spir.i32),
				  resize_integer(
					  brig,
					  compare_immediate(brig, LLVMIntNE, result.significand, 0),
					  brig->spir.i32, false)));
	LLVMPositionBuilderAtEnd(brig->spir.builder, caller_block);
}

LLVMValueRef float_build_residual_sign(const struct brig_translator *brig, LLVMValueRef terms[4])
{
	LLVMValueRef call = spir_call_builtin(&brig->spir, FUNCTION_NAME, brig->spir.i32, terms, 4);

	if (LLVMIsDeclaration(LLVMGetCalledValue(call)))
		define_function(brig, LLVMGetCalledValue(call));
	return call;
}
