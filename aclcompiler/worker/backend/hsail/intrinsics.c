/* The calls that remain after inlining: intrinsics that are one instruction, or none. */
#include "internal/util.h"
#include "worker/backend/hsail/emitter.h"

enum intrinsic_kind {
	IGNORED,
	SIGNED,
	UNSIGNED,
	FLOAT,
	FLOAT_WITHOUT_FTZ,
	FLOAT_CLASS,
	CANONICALISE,
	COPY_MEMORY,
	SET_MEMORY,
	HIDDEN_ARGUMENT,
};

/* The name of an intrinsic is followed by the types for which it is overloaded. */
static const struct intrinsic {
	const char *name;
	enum intrinsic_kind kind;
	const char *opcode;
} intrinsics[] = {
	{ "llvm.fmuladd.", FLOAT, "mad" },
	{ "llvm.fma.", FLOAT, "fma" },
	{ "llvm.sqrt.", FLOAT, "sqrt" },
	{ "llvm.floor.", FLOAT, "floor" },
	{ "llvm.ceil.", FLOAT, "ceil" },
	{ "llvm.trunc.", FLOAT, "trunc" },
	{ "llvm.rint.", FLOAT, "rint" },
	{ "llvm.nearbyint.", FLOAT, "rint" },
	{ "llvm.roundeven.", FLOAT, "rint" },
	{ "llvm.minnum.", FLOAT, "min" },
	{ "llvm.maxnum.", FLOAT, "max" },
	{ "llvm.amdgcn.fract.", FLOAT, "fract" },
	{ "llvm.fabs.", FLOAT_WITHOUT_FTZ, "abs" },
	{ "llvm.copysign.", FLOAT_WITHOUT_FTZ, "copysign" },
	{ "llvm.amdgcn.rcp.", FLOAT_WITHOUT_FTZ, "nrcp" },
	{ "llvm.amdgcn.rsq.", FLOAT_WITHOUT_FTZ, "nrsqrt" },
	{ "llvm.amdgcn.sqrt.", FLOAT_WITHOUT_FTZ, "nsqrt" },
	{ "llvm.is.fpclass.", FLOAT_CLASS },
	{ "llvm.amdgcn.class.", FLOAT_CLASS },
	{ "llvm.canonicalize.", CANONICALISE },
	{ "llvm.smin.", SIGNED, "min" },
	{ "llvm.smax.", SIGNED, "max" },
	{ "llvm.umin.", UNSIGNED, "min" },
	{ "llvm.umax.", UNSIGNED, "max" },
	{ "llvm.memcpy.", COPY_MEMORY },
	{ "llvm.memset.", SET_MEMORY },
	{ "llvm.lifetime.", IGNORED },
	{ "llvm.assume", IGNORED },
	{ "llvm.experimental.noalias.scope.decl", IGNORED },
	{ "llvm.prefetch.", IGNORED },
	{ INSTRUCTION_PREFIX "hidden_argument", HIDDEN_ARGUMENT },
};

static struct operand canonicalise_float(struct emitter *emitter, struct operand source)
{
	uint64_t one = source.type == TYPE_F16	 ? 0x3c00
		       : source.type == TYPE_F32 ? 0x3f800000
						 : 0x3ff0000000000000;

	return code_add(&emitter->code, source.type,
			SOURCES(source, make_constant(source.type, one)), "mul%s_%s",
			get_ftz_modifier(emitter, source.type), type_get_name(source.type));
}

static struct operand select_intrinsic(struct emitter *emitter, LLVMValueRef call,
				       const struct intrinsic *intrinsic)
{
	struct operand sources[MAX_SOURCES + 1] = {};

	switch (intrinsic->kind) {
	case SIGNED:
	case UNSIGNED:
		return select_integer_operation(emitter, call, intrinsic->opcode,
						intrinsic->kind == SIGNED);
	case FLOAT:
	case FLOAT_WITHOUT_FTZ:
		return select_float_operation(emitter, call, intrinsic->opcode,
					      intrinsic->kind == FLOAT);
	case FLOAT_CLASS:
		/* LLVM, GCN and HSAIL number the classes alike. */
		get_sources(emitter, call, sources);
		return code_add(&emitter->code, TYPE_B1, sources, "class_b1_%s",
				type_get_name(sources->type));
	case CANONICALISE:
		return canonicalise_float(emitter, get_source(emitter, call, 0));
	case HIDDEN_ARGUMENT:
		return load_hidden_argument(emitter, get_source(emitter, call, 0).constant);
	case COPY_MEMORY:
	case SET_MEMORY:
		select_block_transfer(emitter, call, intrinsic->kind == COPY_MEMORY);
		break;
	case IGNORED:
		break;
	}
	return (struct operand){};
}

struct operand select_call(struct emitter *emitter, LLVMValueRef call)
{
	LLVMValueRef callee = LLVMGetCalledValue(call);
	struct operand sources[MAX_SOURCES + 1] = {};
	struct span name = value_get_name(callee);

	for (size_t i = 0; LLVMIsAFunction(callee) && i < ARRAY_SIZE(intrinsics); i++)
		if (span_has_prefix(name, intrinsics[i].name))
			return select_intrinsic(emitter, call, &intrinsics[i]);
	if (LLVMIsAInlineAsm(callee)) {
		emitter_reject(emitter, "it contains inline assembly");
	} else if (!LLVMIsAFunction(callee)) {
		emitter_reject(emitter, "it contains an indirect call");
	} else if (!span_strip(&name, INSTRUCTION_PREFIX, "") || !is_valid_identifier(name)) {
		emitter_reject(emitter, "there is no instruction for '%.*s'", SPAN_ARGS(name));
	} else {
		get_sources(emitter, call, sources);
		return code_add(&emitter->code, get_hsail_type(emitter, LLVMTypeOf(call)), sources,
				"%.*s", SPAN_ARGS(name));
	}
	return (struct operand){};
}
