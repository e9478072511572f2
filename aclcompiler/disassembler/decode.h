/* Splits gfx6 and gfx7 machine code into instructions. */
#ifndef DISASSEMBLER_DECODE_H
#define DISASSEMBLER_DECODE_H

#include "base/bytes.h"
#include "disassembler/encodings.h"

constexpr int GCN_WORD_SIZE = 4;
/* The source operand code that selects the word after a 32-bit instruction. */
constexpr unsigned GCN_SOURCE_LITERAL = 255;

struct gcn_operand {
	const struct gcn_field *field;
	unsigned register_count; /* 0 if the opcode does not fix it */
};

struct gcn_instruction {
	unsigned generation;
	uint64_t bits; /* the first word in the low half */
	size_t size;   /* in bytes, with any literal */
	const struct gcn_encoding *encoding;
	const struct gcn_opcode *opcode; /* null if the words are not an instruction */
	struct gcn_operand operands[6];
	size_t operand_count;
	bool is_branch;
	int32_t branch_offset; /* in bytes, from the start of this instruction */
};

/*
 * Decodes the start of `code`, which holds at least one word, for `generation` 6 or 7. The size is
 * at least one word and at most code.size, also if the opcode is unknown or the code is truncated.
 */
void gcn_decode_instruction(unsigned generation, struct span code,
			    struct gcn_instruction *instruction);

#endif
