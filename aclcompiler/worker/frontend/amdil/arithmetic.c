/* The instructions that compute a destination from their sources. */
#include "worker/frontend/amdil/translator.h"

/* The instructions that are one LLVM operation on their sources. */
static const struct operation {
	enum {
		COMPOUND,
		BINARY,
		CAST,
		INTEGER_COMPARISON,
		FLOAT_COMPARISON,
		INTRINSIC,
		BUILTIN
	} kind;
	int code; /* an LLVMOpcode or a predicate */
	const char *function;
} operations[AMDIL_OPCODE_COUNT] = {
	[AMDIL_IAND] = { BINARY, LLVMAnd },
	[AMDIL_IOR] = { BINARY, LLVMOr },
	[AMDIL_IXOR] = { BINARY, LLVMXor },
	[AMDIL_IADD] = { BINARY, LLVMAdd },
	[AMDIL_IMUL] = { BINARY, LLVMMul },
	[AMDIL_I64MUL] = { BINARY, LLVMMul },
	[AMDIL_ADD] = { BINARY, LLVMFAdd },
	[AMDIL_SUB] = { BINARY, LLVMFSub },
	[AMDIL_MUL] = { BINARY, LLVMFMul },
	[AMDIL_DIV] = { BINARY, LLVMFDiv },
	[AMDIL_DADD] = { BINARY, LLVMFAdd },
	[AMDIL_DMUL] = { BINARY, LLVMFMul },
	[AMDIL_DDIV] = { BINARY, LLVMFDiv },
	[AMDIL_MOV] = { CAST, LLVMBitCast },
	[AMDIL_ITOF] = { CAST, LLVMSIToFP },
	[AMDIL_UTOF] = { CAST, LLVMUIToFP },
	[AMDIL_ITOD] = { CAST, LLVMSIToFP },
	[AMDIL_UTOD] = { CAST, LLVMUIToFP },
	[AMDIL_D2F] = { CAST, LLVMFPTrunc },
	[AMDIL_F2D] = { CAST, LLVMFPExt },
	[AMDIL_IEQ] = { INTEGER_COMPARISON, LLVMIntEQ },
	[AMDIL_INE] = { INTEGER_COMPARISON, LLVMIntNE },
	[AMDIL_IGE] = { INTEGER_COMPARISON, LLVMIntSGE },
	[AMDIL_ILT] = { INTEGER_COMPARISON, LLVMIntSLT },
	[AMDIL_UGE] = { INTEGER_COMPARISON, LLVMIntUGE },
	[AMDIL_ULT] = { INTEGER_COMPARISON, LLVMIntULT },
	[AMDIL_U64LT] = { INTEGER_COMPARISON, LLVMIntULT },
	[AMDIL_EQ] = { FLOAT_COMPARISON, LLVMRealOEQ },
	[AMDIL_NE] = { FLOAT_COMPARISON, LLVMRealUNE },
	[AMDIL_GE] = { FLOAT_COMPARISON, LLVMRealOGE },
	[AMDIL_LT] = { FLOAT_COMPARISON, LLVMRealOLT },
	[AMDIL_DEQ] = { FLOAT_COMPARISON, LLVMRealOEQ },
	[AMDIL_DNE] = { FLOAT_COMPARISON, LLVMRealUNE },
	[AMDIL_DGE] = { FLOAT_COMPARISON, LLVMRealOGE },
	[AMDIL_DLT] = { FLOAT_COMPARISON, LLVMRealOLT },
	[AMDIL_IMAX] = { INTRINSIC, .function = "llvm.smax" },
	[AMDIL_IMIN] = { INTRINSIC, .function = "llvm.smin" },
	[AMDIL_UMIN] = { INTRINSIC, .function = "llvm.umin" },
	[AMDIL_BITALIGN] = { INTRINSIC, .function = "llvm.fshr" },
	[AMDIL_ABS] = { INTRINSIC, .function = "llvm.fabs" },
	[AMDIL_DABS] = { INTRINSIC, .function = "llvm.fabs" },
	[AMDIL_FMA] = { INTRINSIC, .function = "llvm.fma" },
	[AMDIL_DMAD] = { INTRINSIC, .function = "llvm.fma" },
	[AMDIL_MAX] = { INTRINSIC, .function = "llvm.maximumnum" },
	[AMDIL_MIN] = { INTRINSIC, .function = "llvm.minimumnum" },
	[AMDIL_ROUND_NEGINF] = { INTRINSIC, .function = "llvm.floor" },
	[AMDIL_ROUND_Z] = { INTRINSIC, .function = "llvm.trunc" },
	[AMDIL_SQRT] = { INTRINSIC, .function = "llvm.sqrt" },
	[AMDIL_SIN] = { BUILTIN, .function = "_Z10native_sinf" },
	[AMDIL_COS] = { BUILTIN, .function = "_Z10native_cosf" },
	[AMDIL_DLDEXP] = { BUILTIN, .function = "_Z5ldexpdi" },
	[AMDIL_FTOI] = { BUILTIN, .function = "llvm.fptosi.sat.i32.f32" },
	[AMDIL_FTOU] = { BUILTIN, .function = "llvm.fptoui.sat.i32.f32" },
	[AMDIL_DTOI] = { BUILTIN, .function = "llvm.fptosi.sat.i32.f64" },
};

static bool is_wide_type(char type)
{
	return type == 'l' || type == 'd';
}

static LLVMTypeRef get_llvm_type(const struct spir_builder *spir, char type)
{
	if (is_wide_type(type))
		return type == 'd' ? spir->f64 : spir->i64;
	return type == 'f' ? spir->f32 : spir->i32;
}

/* A shift uses the low 5 or 6 bits of `count`. */
static LLVMValueRef build_shift(const struct spir_builder *spir, LLVMOpcode opcode,
				LLVMValueRef value, LLVMValueRef count)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	count = LLVMBuildAnd(spir->builder, LLVMBuildZExt(spir->builder, count, type, ""),
			     LLVMConstInt(type, LLVMGetIntTypeWidth(type) - 1, false), "");
	return LLVMBuildBinOp(spir->builder, opcode, value, count, "");
}

static LLVMValueRef build_low_bit_mask(const struct spir_builder *spir, LLVMValueRef width)
{
	return LLVMBuildNot(spir->builder,
			    build_shift(spir, LLVMShl, LLVMConstAllOnes(spir->i32), width), "");
}

/* The sources are the field's width, its offset, its value and the word to insert it into. */
static LLVMValueRef build_bit_insert(const struct spir_builder *spir, const LLVMValueRef *sources)
{
	LLVMBuilderRef builder = spir->builder;
	LLVMValueRef mask =
		build_shift(spir, LLVMShl, build_low_bit_mask(spir, sources[0]), sources[1]);
	LLVMValueRef field =
		LLVMBuildAnd(builder, build_shift(spir, LLVMShl, sources[2], sources[1]), mask, "");

	return LLVMBuildOr(builder, field,
			   LLVMBuildAnd(builder, sources[3], LLVMBuildNot(builder, mask, ""), ""),
			   "");
}

/* The sources are the field's width, its offset and the word that contains it. */
static LLVMValueRef build_bit_extract(const struct spir_builder *spir, const LLVMValueRef *sources)
{
	LLVMValueRef mask = build_low_bit_mask(spir, sources[0]);

	return LLVMBuildAnd(spir->builder, build_shift(spir, LLVMLShr, sources[2], sources[1]),
			    mask, "");
}

static LLVMValueRef build_high_product(const struct spir_builder *spir, const LLVMValueRef *sources)
{
	LLVMBuilderRef builder = spir->builder;
	LLVMValueRef left = LLVMBuildZExt(builder, sources[0], spir->i64, "");
	LLVMValueRef product =
		LLVMBuildMul(builder, left, LLVMBuildZExt(builder, sources[1], spir->i64, ""), "");

	return LLVMBuildTrunc(
		builder, LLVMBuildLShr(builder, product, LLVMConstInt(spir->i64, 32, false), ""),
		spir->i32, "");
}

/* Returns `result`, or all ones if `operand` is 0. */
static LLVMValueRef select_ones_if_zero(const struct spir_builder *spir, LLVMValueRef operand,
					LLVMValueRef result)
{
	return LLVMBuildSelect(spir->builder, LLVMBuildIsNull(spir->builder, operand, ""),
			       LLVMConstAllOnes(spir->i32), result, "");
}

static LLVMValueRef build_quotient(const struct spir_builder *spir, const LLVMValueRef *sources)
{
	LLVMValueRef divisor = select_ones_if_zero(spir, sources[1], sources[1]);

	return select_ones_if_zero(spir, sources[1],
				   LLVMBuildUDiv(spir->builder, sources[0], divisor, ""));
}

/* The result is below 1 even if `value` is a tiny negative number. */
static LLVMValueRef build_fraction(const struct spir_builder *spir, LLVMValueRef value)
{
	LLVMValueRef limit = LLVMConstReal(spir->f64, 0x1.fffffffffffffp-1);
	LLVMValueRef fraction = LLVMBuildFSub(
		spir->builder, value,
		spir_call_intrinsic(spir, "llvm.floor", spir->f64, SPIR_ARGS(value)), "");

	return LLVMBuildSelect(spir->builder,
			       LLVMBuildFCmp(spir->builder, LLVMRealOGT, fraction, limit, ""),
			       limit, fraction, "");
}

static LLVMValueRef build_compound_integer(const struct spir_builder *spir, enum amdil_opcode_id id,
					   LLVMValueRef *sources)
{
	LLVMBuilderRef builder = spir->builder;

	switch (id) {
	case AMDIL_CMOV_LOGICAL:
		return LLVMBuildSelect(builder, LLVMBuildIsNotNull(builder, sources[0], ""),
				       sources[1], sources[2], "");
	case AMDIL_INEGATE:
		return LLVMBuildNeg(builder, sources[0], "");
	case AMDIL_UMUL_HIGH:
		return build_high_product(spir, sources);
	case AMDIL_IMAD:
	case AMDIL_UMAD:
		return LLVMBuildAdd(builder, LLVMBuildMul(builder, sources[0], sources[1], ""),
				    sources[2], "");
	case AMDIL_UDIV:
		return build_quotient(spir, sources);
	case AMDIL_ISHL:
		return build_shift(spir, LLVMShl, sources[0], sources[1]);
	case AMDIL_ISHR:
		return build_shift(spir, LLVMAShr, sources[0], sources[1]);
	case AMDIL_USHR:
	case AMDIL_U64SHR:
		return build_shift(spir, LLVMLShr, sources[0], sources[1]);
	case AMDIL_FFB_HI:
		return select_ones_if_zero(
			spir, sources[0],
			spir_call_intrinsic(spir, "llvm.ctlz", spir->i32,
					    SPIR_ARGS(sources[0], LLVMConstNull(spir->i1))));
	case AMDIL_UBIT_EXTRACT:
		return build_bit_extract(spir, sources);
	default:
		return build_bit_insert(spir, sources);
	}
}

static LLVMValueRef build_compound(const struct spir_builder *spir, enum amdil_opcode_id id,
				   LLVMValueRef *sources)
{
	LLVMBuilderRef builder = spir->builder;

	switch (id) {
	case AMDIL_MAD: /* which rounds the product, unlike fma and dmad */
		return LLVMBuildFAdd(builder, LLVMBuildFMul(builder, sources[0], sources[1], ""),
				     sources[2], "");
	case AMDIL_DRSQ:
		return LLVMBuildFDiv(builder, LLVMConstReal(spir->f64, 1),
				     spir_call_intrinsic(spir, "llvm.sqrt", spir->f64, sources, 1),
				     "");
	case AMDIL_DFRAC:
		return build_fraction(spir, sources[0]);
	case AMDIL_DCLASS:
		return LLVMBuildSExt(builder, amdil_build_class_test(spir, sources[0], sources[1]),
				     spir->i32, "");
	case AMDIL_DTRIG_PREOP:
		return amdil_build_trig_preop(spir, sources[0], sources[1]);
	default:
		return build_compound_integer(spir, id, sources);
	}
}

/* A comparison gives all ones for true. */
static LLVMValueRef build_operation(const struct spir_builder *spir, enum amdil_opcode_id id,
				    LLVMValueRef *sources)
{
	const struct operation *operation = &operations[id];
	LLVMTypeRef type = get_llvm_type(spir, amdil_get_operand_type(&amdil_opcodes[id], 0));
	unsigned source_count = amdil_count_operands(&amdil_opcodes[id]) - 1;
	LLVMBuilderRef builder = spir->builder;

	switch (operation->kind) {
	case BINARY:
		return LLVMBuildBinOp(builder, operation->code, sources[0], sources[1], "");
	case CAST:
		return LLVMBuildCast(builder, operation->code, sources[0], type, "");
	case INTEGER_COMPARISON:
		return LLVMBuildSExt(
			builder,
			LLVMBuildICmp(builder, operation->code, sources[0], sources[1], ""), type,
			"");
	case FLOAT_COMPARISON:
		return LLVMBuildSExt(
			builder,
			LLVMBuildFCmp(builder, operation->code, sources[0], sources[1], ""), type,
			"");
	case INTRINSIC:
		return spir_call_intrinsic(spir, operation->function, type, sources, source_count);
	case BUILTIN:
		return spir_call_builtin(spir, operation->function, type, sources, source_count);
	default:
		return build_compound(spir, id, sources);
	}
}

/* A 64-bit source is `lane` and the next one. */
static LLVMValueRef read_typed_source(struct amdil_translator *translator, unsigned index,
				      unsigned lane)
{
	const struct spir_builder *spir = &translator->spir;
	char type = amdil_get_operand_type(&amdil_opcodes[translator->instruction->id], index);
	LLVMValueRef value = amdil_read_source(translator, index, lane);

	if (is_wide_type(type)) {
		LLVMValueRef high =
			LLVMBuildZExt(spir->builder, amdil_read_source(translator, index, lane + 1),
				      spir->i64, "");

		high = LLVMBuildShl(spir->builder, high, LLVMConstInt(spir->i64, 32, false), "");
		value = LLVMBuildOr(spir->builder, high,
				    LLVMBuildZExt(spir->builder, value, spir->i64, ""), "");
	}
	return LLVMBuildBitCast(spir->builder, value, get_llvm_type(spir, type), "");
}

/* Computes the instruction from `lane` of its sources. The result is an i32 or an i64. */
static LLVMValueRef compute_result(struct amdil_translator *translator, unsigned lane)
{
	const struct spir_builder *spir = &translator->spir;
	enum amdil_opcode_id id = translator->instruction->id;
	LLVMValueRef sources[AMDIL_MAX_OPERANDS - 1] = {};

	for (unsigned i = 1; i < amdil_count_operands(&amdil_opcodes[id]); i++)
		sources[i - 1] = read_typed_source(translator, i, lane);
	return LLVMBuildBitCast(spir->builder, build_operation(spir, id, sources),
				is_wide_type(*amdil_opcodes[id].signature) ? spir->i64 : spir->i32,
				"");
}

/* Whether each source has the same value in all of its lanes, or pairs of lanes. */
static bool are_sources_replicated(const struct amdil_instruction *instruction)
{
	const struct amdil_opcode *opcode = &amdil_opcodes[instruction->id];

	for (unsigned i = 1; i < amdil_count_operands(opcode); i++) {
		const struct amdil_operand *source = &instruction->operands[i];
		unsigned period = is_wide_type(amdil_get_operand_type(opcode, i)) ? 2 : 1;

		for (unsigned lane = period; lane < AMDIL_LANE_COUNT; lane++)
			if (source->selectors[lane] != source->selectors[lane - period] ||
			    (source->negated_lanes >> lane ^
			     source->negated_lanes >> (lane - period)) &
				    1)
				return false;
	}
	return true;
}

/*
 * An instruction with a 64-bit operand has one result. It is not known which source lanes it
 * reads unless it writes from x on, but AMD's compiler replicates its sources.
 */
static void translate_wide_instruction(struct amdil_translator *translator)
{
	const struct amdil_instruction *instruction = translator->instruction;
	const struct spir_builder *spir = &translator->spir;
	bool is_wide = is_wide_type(*amdil_opcodes[instruction->id].signature);
	unsigned mask = amdil_get_write_mask(&instruction->operands[0]);
	LLVMValueRef result = compute_result(translator, 0), low = result, high = result;

	if (is_wide ? mask != 0b0011 && mask != 0b1100 : __builtin_popcount(mask) != 1)
		amdil_fail(translator, ACL_UNSUPPORTED, "the write mask of '%s' must select %s",
			   amdil_get_mnemonic(translator), is_wide ? "xy or zw" : "one lane");
	if (!(mask & 1) && !are_sources_replicated(instruction))
		amdil_fail(
			translator, ACL_UNSUPPORTED,
			"'%s' does not write x, so its sources need swizzles such as .xyxy or .x",
			amdil_get_mnemonic(translator));
	if (is_wide) {
		low = LLVMBuildTrunc(spir->builder, result, spir->i32, "");
		high = LLVMBuildTrunc(spir->builder,
				      LLVMBuildLShr(spir->builder, result,
						    LLVMConstInt(spir->i64, 32, false), ""),
				      spir->i32, "");
	}
	amdil_write_destination(translator, (LLVMValueRef[]){ low, high, low, high });
}

void amdil_translate_arithmetic(struct amdil_translator *translator)
{
	const struct amdil_instruction *instruction = translator->instruction;
	LLVMValueRef results[AMDIL_LANE_COUNT] = {};

	if (strpbrk(amdil_opcodes[instruction->id].signature, "ld")) {
		translate_wide_instruction(translator);
		return;
	}
	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++)
		if (amdil_get_write_mask(&instruction->operands[0]) & 1 << lane)
			results[lane] = compute_result(translator, lane);
	amdil_write_destination(translator, results);
}
