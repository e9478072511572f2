#include "disassembler/decode.h"

#include <ctype.h>

static const struct gcn_opcode *find_opcode(const struct gcn_instruction *instruction)
{
	/* gfx7 assigned the number of this opcode to buffer_wbinvl1_vol. */
	static const struct gcn_opcode gfx6_wbinvl1_sc = { "buffer_wbinvl1_sc" };
	const struct gcn_encoding *encoding = instruction->encoding;
	const struct gcn_opcode *opcode = &encoding->opcodes[gcn_extract_bits(
		instruction->bits, encoding->opcode_offset, encoding->opcode_width)];
	bool is_gfx6 = instruction->generation == 6;

	if (is_gfx6 && opcode == &gcn_mubuf_opcodes[0x70])
		return &gfx6_wbinvl1_sc;
	if (!*opcode->mnemonic || opcode->flags & (is_gfx6 ? GCN_GFX7_ONLY : GCN_GFX6_ONLY))
		return nullptr;
	return opcode;
}

static bool selects_literal(const struct gcn_instruction *instruction,
			    const struct gcn_field *field)
{
	bool has_literal_code = gcn_extract_bits(instruction->bits, field->offset, field->width) ==
				GCN_SOURCE_LITERAL;

	if (field->kind == FIELD_SMRD_OFFSET)
		return has_literal_code && instruction->generation == 7;
	return field->kind == FIELD_LITERAL || (field->kind == FIELD_SOURCE && has_literal_code);
}

/* Returns false if the encoding lacks one of the opcode's fields, as VOP3 lacks a literal. */
static bool decode_operands(struct gcn_instruction *instruction)
{
	for (const char *cursor = instruction->opcode->operands; *cursor;) {
		struct gcn_operand operand = { &instruction->encoding->operands[*cursor++ - 'A'] };

		while (isdigit((unsigned char)*cursor))
			operand.register_count = 10 * operand.register_count + (*cursor++ - '0');
		cursor += *cursor == ' ';
		if (operand.field->kind == FIELD_ABSENT)
			return false;
		if (selects_literal(instruction, operand.field))
			instruction->size = 2 * GCN_WORD_SIZE;
		if (operand.field->kind == FIELD_BRANCH) {
			instruction->is_branch = true;
			instruction->branch_offset =
				GCN_WORD_SIZE * (1 + (int16_t)instruction->bits);
		}
		instruction->operands[instruction->operand_count++] = operand;
	}
	return true;
}

void gcn_decode_instruction(unsigned generation, struct span code,
			    struct gcn_instruction *instruction)
{
	size_t available_size = code.size < 2 * GCN_WORD_SIZE ? GCN_WORD_SIZE : 2 * GCN_WORD_SIZE;
	uint64_t bits = span_read_le(code, 0, available_size);

	*instruction = (struct gcn_instruction){ .generation = generation,
						 .bits = bits,
						 .size = GCN_WORD_SIZE,
						 .encoding = gcn_find_encoding(bits) };
	if (!instruction->encoding)
		return;
	instruction->size = instruction->encoding->size;
	instruction->opcode = find_opcode(instruction);
	if (instruction->opcode && !decode_operands(instruction))
		instruction->opcode = nullptr;
	if (instruction->size > available_size) {
		instruction->size = available_size;
		instruction->opcode = nullptr;
	}
}
