/* Scalar arithmetic and comparisons. */
#include "internal/util.h"
#include "worker/backend/hsail/emitter.h"

enum operator_kind { KIND_NONE, KIND_BITWISE, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT };

static const struct {
	const char *opcode;
	enum operator_kind kind;
} binary_operators[] = {
	[LLVMAdd] = { "add", KIND_UNSIGNED },  [LLVMSub] = { "sub", KIND_UNSIGNED },
	[LLVMMul] = { "mul", KIND_UNSIGNED },  [LLVMUDiv] = { "div", KIND_UNSIGNED },
	[LLVMURem] = { "rem", KIND_UNSIGNED }, [LLVMShl] = { "shl", KIND_UNSIGNED },
	[LLVMLShr] = { "shr", KIND_UNSIGNED }, [LLVMSDiv] = { "div", KIND_SIGNED },
	[LLVMSRem] = { "rem", KIND_SIGNED },   [LLVMAShr] = { "shr", KIND_SIGNED },
	[LLVMAnd] = { "and", KIND_BITWISE },   [LLVMOr] = { "or", KIND_BITWISE },
	[LLVMXor] = { "xor", KIND_BITWISE },   [LLVMFAdd] = { "add", KIND_FLOAT },
	[LLVMFSub] = { "sub", KIND_FLOAT },    [LLVMFMul] = { "mul", KIND_FLOAT },
	[LLVMFDiv] = { "div", KIND_FLOAT },
};

static const char *const integer_predicates[] = {
	[LLVMIntEQ] = "eq",  [LLVMIntNE] = "ne",  [LLVMIntUGT] = "gt", [LLVMIntUGE] = "ge",
	[LLVMIntULT] = "lt", [LLVMIntULE] = "le", [LLVMIntSGT] = "gt", [LLVMIntSGE] = "ge",
	[LLVMIntSLT] = "lt", [LLVMIntSLE] = "le",
};

static const char *const float_predicates[] = {
	[LLVMRealOEQ] = "eq",  [LLVMRealOGT] = "gt",  [LLVMRealOGE] = "ge",  [LLVMRealOLT] = "lt",
	[LLVMRealOLE] = "le",  [LLVMRealONE] = "ne",  [LLVMRealORD] = "num", [LLVMRealUNO] = "nan",
	[LLVMRealUEQ] = "equ", [LLVMRealUGT] = "gtu", [LLVMRealUGE] = "geu", [LLVMRealULT] = "ltu",
	[LLVMRealULE] = "leu", [LLVMRealUNE] = "neu",
};

const char *get_ftz_modifier(const struct emitter *emitter, enum hsail_type type)
{
	return type == TYPE_F32 && emitter->flushes_f32 ? "_ftz" : "";
}

static unsigned get_source_width(const struct emitter *emitter, LLVMValueRef user)
{
	return get_bit_width(emitter, LLVMTypeOf(LLVMGetOperand(user, 0)));
}

struct operand select_integer_operation(struct emitter *emitter, LLVMValueRef value,
					const char *opcode, bool is_signed)
{
	unsigned width = get_source_width(emitter, value), register_width = roundup(width, 32);
	bool is_shift = span_has_prefix(span_from_string(opcode), "sh");
	struct operand left = resize_integer(emitter, get_source(emitter, value, 0), width,
					     register_width, is_signed);
	struct operand right =
		resize_integer(emitter, get_source(emitter, value, 1), width,
			       is_shift ? 32 : register_width, is_signed && !is_shift);
	struct operand result = code_add(&emitter->code, left.type, SOURCES(left, right), "%s_%c%u",
					 opcode, is_signed ? 's' : 'u', register_width);

	return resize_integer(emitter, result, register_width, width, false);
}

struct operand select_float_operation(struct emitter *emitter, LLVMValueRef value,
				      const char *opcode, bool takes_ftz)
{
	enum hsail_type type = get_hsail_type(emitter, LLVMTypeOf(value));
	struct operand sources[MAX_SOURCES + 1] = {};

	get_sources(emitter, value, sources);
	return code_add(&emitter->code, type, sources, "%s%s_%s", opcode,
			takes_ftz ? get_ftz_modifier(emitter, type) : "", type_get_name(type));
}

struct operand select_binary(struct emitter *emitter, LLVMValueRef value, LLVMOpcode opcode)
{
	enum operator_kind kind =
		opcode < ARRAY_SIZE(binary_operators) ? binary_operators[opcode].kind : KIND_NONE;
	struct operand sources[MAX_SOURCES + 1] = {};

	switch (kind) {
	case KIND_BITWISE:
		get_sources(emitter, value, sources);
		return code_add(&emitter->code, sources->type, sources, "%s_%s",
				binary_operators[opcode].opcode, type_get_bit_name(sources->type));
	case KIND_UNSIGNED:
	case KIND_SIGNED:
		return select_integer_operation(emitter, value, binary_operators[opcode].opcode,
						kind == KIND_SIGNED);
	case KIND_FLOAT:
		return select_float_operation(emitter, value, binary_operators[opcode].opcode,
					      true);
	default:
		emitter_reject_value(emitter, value);
		return (struct operand){};
	}
}

struct operand select_integer_comparison(struct emitter *emitter, LLVMValueRef value)
{
	LLVMIntPredicate predicate = LLVMGetICmpPredicate(value);
	unsigned width = get_source_width(emitter, value), register_width = roundup(width, 32);
	bool is_signed = predicate >= LLVMIntSGT;
	struct operand sources[MAX_SOURCES + 1] = {};

	for (unsigned i = 0; i < 2; i++)
		sources[i] = resize_integer(emitter, get_source(emitter, value, i), width,
					    register_width, is_signed);
	return code_add(&emitter->code, TYPE_B1, sources, "cmp_%s_b1_%c%u",
			integer_predicates[predicate], is_signed ? 's' : 'u', register_width);
}

struct operand select_float_comparison(struct emitter *emitter, LLVMValueRef value)
{
	LLVMRealPredicate predicate = LLVMGetFCmpPredicate(value);
	struct operand sources[MAX_SOURCES + 1] = {};

	if (predicate == LLVMRealPredicateFalse || predicate == LLVMRealPredicateTrue)
		return make_constant(TYPE_B1, predicate == LLVMRealPredicateTrue);
	get_sources(emitter, value, sources);
	return code_add(&emitter->code, TYPE_B1, sources, "cmp_%s%s_b1_%s",
			float_predicates[predicate], get_ftz_modifier(emitter, sources->type),
			type_get_name(sources->type));
}
