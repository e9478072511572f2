/* Checks an instruction against its row of opcodes.def, and calls the row's builder. */
#include "worker/frontend/brig/translator.h"

#define TYPE(name) (1u << BRIG_##name)

enum : uint32_t {
	NO_TYPE = TYPE(NONE),
	UNSIGNED = TYPE(U32) | TYPE(U64),
	SIGNED = TYPE(S32) | TYPE(S64),
	INTEGERS = UNSIGNED | SIGNED,
	FLOATS = TYPE(F16) | TYPE(F32) | TYPE(F64),
	NUMBERS = TYPE(U8) | TYPE(S8) | TYPE(U16) | TYPE(S16) | INTEGERS | FLOATS,
	BITS = TYPE(B32) | TYPE(B64),
	REGISTER_BITS = TYPE(B1) | BITS | TYPE(B128),
	HANDLES = TYPE(SAMP) | TYPE(ROIMG) | TYPE(WOIMG) | TYPE(RWIMG),
	TEXELS = TYPE(U32) | TYPE(S32) | TYPE(F32),
};

static const struct opcode {
	const char *name;
	brig_builder *build;
	const char *operands;
	uint32_t types, source_types;
	const char *rejected_feature;
} opcodes[BRIG_OP_UNKNOWN + 1] = {
#define OPCODE(name, ...) { #name, __VA_ARGS__ },
#define REJECTED(name, feature) { #name, .rejected_feature = feature },
#include "worker/frontend/brig/opcodes.def"
	REJECTED(UNKNOWN, "opcodes outside HSAIL 1.0")
#undef REJECTED
#undef OPCODE
};

const char *brig_get_opcode_name(enum brig_opcode opcode)
{
	return opcodes[opcode].name;
}

static void check_type(struct brig_translator *brig, enum brig_type type, uint32_t allowed_types)
{
	if (type >= BRIG_TYPE_COUNT)
		brig_fail(brig, ACL_UNSUPPORTED, "packed types are not supported");
	else if (type == BRIG_SIG32 || type == BRIG_SIG64)
		brig_fail(brig, ACL_UNSUPPORTED, "signals are not supported");
	else if (!(allowed_types >> type & 1))
		brig_fail(brig, ACL_UNSUPPORTED,
			  "BRIG type %u, of %u bits, is not supported for it", type,
			  brig_get_bit_count(type));
}

static void check_instruction(struct brig_translator *brig, const struct opcode *opcode)
{
	const struct brig_instruction *instruction = brig->instruction;

	if (opcode->rejected_feature) {
		brig_fail(brig, ACL_UNSUPPORTED, "%s are not supported", opcode->rejected_feature);
		return;
	}
	check_type(brig, instruction->type, opcode->types);
	check_type(brig, instruction->source_type, opcode->source_types);
	/* An atomic instruction has as many sources as its operation needs. */
	if (instruction->operand_count != strlen(opcode->operands) &&
	    opcode->build != brig_build_atomic)
		brig_fail(brig, ACL_INVALID_BINARY, "it has %zu operands, and needs %zu",
			  instruction->operand_count, strlen(opcode->operands));
}

static void build_instruction(struct brig_translator *brig, const struct opcode *opcode)
{
	const struct brig_instruction *instruction = brig->instruction;
	LLVMValueRef sources[BRIG_MAX_OPERANDS] = {}, result;
	size_t source_count = 0;

	for (size_t i = 0; opcode->operands[i]; i++) {
		char letter = opcode->operands[i];
		enum brig_type type = letter == 't'   ? instruction->type
				      : letter == 's' ? instruction->source_type
				      : letter == 'u' ? BRIG_U32
						      : BRIG_B1;

		if (letter != 'D' && letter != '-')
			sources[source_count++] =
				brig_read_operand(brig, instruction->operands[i], type);
	}
	result = opcode->build(brig, sources);
	if (!brig->err && opcode->operands[0] == 'D')
		brig_write_operand(brig, instruction->operands[0], instruction->type, result);
}

void brig_translate_instruction(struct brig_translator *brig, struct brig_entry entry)
{
	struct brig_instruction instruction = brig_decode_instruction(&brig->module, entry);

	brig->instruction = &instruction;
	brig->function.instruction_number++;
	check_instruction(brig, &opcodes[instruction.opcode]);
	if (!brig->err)
		build_instruction(brig, &opcodes[instruction.opcode]);
	brig->instruction = nullptr;
}
