/* The instructions that are GCN's V_CMP_CLASS_F64 and V_TRIG_PREOP_F64, in portable IR. */
#include "internal/util.h"
#include "worker/frontend/amdil/translator.h"

constexpr unsigned CLASS_COUNT = 10;
constexpr unsigned SIGNIFICAND_BITS = 53;
constexpr unsigned EXPONENT_MASK = 0x7ff;
constexpr unsigned SEGMENT_MASK = 31;
/* Biased exponents. Above the first, leading bits of 2/pi add only whole turns. */
constexpr unsigned LARGE_EXPONENT = 1077;
constexpr unsigned HUGE_EXPONENT = 1968;
constexpr unsigned HUGE_SCALE = 128;

/* The first 1,201 bits of the fraction 2/pi, and then zeros. */
static const uint64_t two_over_pi[] = {
	0xa2f9836e4e441529,
	0xfc2757d1f534ddc0,
	0xdb6295993c439041,
	0xfe5163abdebbc561,
	0xb7246e3a424dd2e0,
	0x06492eea09d1921c,
	0xfe1deb1cb129a73e,
	0xe88235f52ebb4484,
	0xe99c7026b45f7e41,
	0x3991d639835339f4,
	0x9c845f8bbdf9283b,
	0x1ff897ffde05980f,
	0xef2f118b5a0a6d1f,
	0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d,
	0x7527bac7ebe5f17b,
	0x3d0739f78a5292ea,
	0x6bfb5fb11f8d5d08,
	0x56033046fc7b0000,
	0,
	0,
};

/* The bits of `class_mask` are in the order of llvm.is.fpclass, which needs a constant. */
LLVMValueRef amdil_build_class_test(const struct spir_builder *spir, LLVMValueRef value,
				    LLVMValueRef class_mask)
{
	LLVMValueRef result = LLVMConstNull(spir->i1);

	for (unsigned i = 0; i < CLASS_COUNT; i++) {
		LLVMValueRef bit = LLVMConstInt(spir->i32, 1u << i, false);
		LLVMValueRef is_selected = LLVMBuildIsNotNull(
			spir->builder, LLVMBuildAnd(spir->builder, class_mask, bit, ""), "");
		LLVMValueRef is_member = spir_call_intrinsic(spir, "llvm.is.fpclass", spir->f64,
							     SPIR_ARGS(value, bit));

		result = LLVMBuildOr(spir->builder, result,
				     LLVMBuildAnd(spir->builder, is_selected, is_member, ""), "");
	}
	return result;
}

static LLVMValueRef make_i64(const struct spir_builder *spir, uint64_t value)
{
	return LLVMConstInt(spir->i64, value, false);
}

static LLVMValueRef get_table(const struct spir_builder *spir)
{
	static const char name[] = "two.over.pi";
	LLVMValueRef table = LLVMGetNamedGlobal(spir->module, name), words[ARRAY_SIZE(two_over_pi)];

	if (table)
		return table;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = make_i64(spir, two_over_pi[i]);
	return amdil_add_constant(spir, name, LLVMConstArray2(spir->i64, words, ARRAY_SIZE(words)));
}

/* Loads 53 bits of 2/pi, starting `bit_offset` bits after the point. */
static LLVMValueRef load_segment(const struct spir_builder *spir, LLVMValueRef bit_offset)
{
	LLVMBuilderRef builder = spir->builder;
	LLVMValueRef index = spir_call_intrinsic(
		spir, "llvm.umin", spir->i64,
		SPIR_ARGS(LLVMBuildUDiv(builder, bit_offset, make_i64(spir, 64), ""),
			  make_i64(spir, ARRAY_SIZE(two_over_pi) - 2)));
	LLVMValueRef args[3] = { [2] = bit_offset };

	for (unsigned i = 0; i < 2; i++) {
		LLVMValueRef word_index = LLVMBuildAdd(builder, index, make_i64(spir, i), "");

		args[i] = LLVMBuildLoad2(
			builder, spir->i64,
			LLVMBuildGEP2(builder, spir->i64, get_table(spir), &word_index, 1, ""), "");
	}
	return LLVMBuildLShr(
		builder, spir_call_intrinsic(spir, "llvm.fshl", spir->i64, args, ARRAY_SIZE(args)),
		make_i64(spir, 64 - SIGNIFICAND_BITS), "");
}

LLVMValueRef amdil_build_trig_preop(const struct spir_builder *spir, LLVMValueRef value,
				    LLVMValueRef segment)
{
	LLVMBuilderRef builder = spir->builder;
	LLVMValueRef bits = LLVMBuildBitCast(builder, value, spir->i64, "");
	LLVMValueRef exponent = LLVMBuildAnd(
		builder, LLVMBuildLShr(builder, bits, make_i64(spir, SIGNIFICAND_BITS - 1), ""),
		make_i64(spir, EXPONENT_MASK), "");
	LLVMValueRef offset =
		spir_call_intrinsic(spir, "llvm.usub.sat", spir->i64,
				    SPIR_ARGS(exponent, make_i64(spir, LARGE_EXPONENT)));
	LLVMValueRef scale = LLVMBuildSelect(
		builder,
		LLVMBuildICmp(builder, LLVMIntUGE, exponent, make_i64(spir, HUGE_EXPONENT), ""),
		make_i64(spir, HUGE_SCALE - SIGNIFICAND_BITS),
		make_i64(spir, -(uint64_t)SIGNIFICAND_BITS), "");

	segment = LLVMBuildAnd(builder, LLVMBuildZExt(builder, segment, spir->i64, ""),
			       make_i64(spir, SEGMENT_MASK), "");
	offset = LLVMBuildAdd(builder, offset,
			      LLVMBuildMul(builder, segment, make_i64(spir, SIGNIFICAND_BITS), ""),
			      "");
	scale = LLVMBuildTrunc(builder, LLVMBuildSub(builder, scale, offset, ""), spir->i32, "");
	return spir_call_builtin(
		spir, "_Z5ldexpdi", spir->f64,
		SPIR_ARGS(LLVMBuildSIToFP(builder, load_segment(spir, offset), spir->f64, ""),
			  scale));
}
