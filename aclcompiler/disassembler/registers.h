/* Prints register and constant operands. */
#ifndef DISASSEMBLER_REGISTERS_H
#define DISASSEMBLER_REGISTERS_H

#include "disassembler/decode.h"
#include "internal/text.h"

/* Values of a 9-bit source field. Narrower scalar fields have the same codes. */
enum gcn_source_code {
	SOURCE_FLAT_SCRATCH = 104, /* the SGPRs come before it */
	SOURCE_VCC = 106,
	SOURCE_TBA = 108,
	SOURCE_TMA = 110,
	SOURCE_TTMP0 = 112,
	SOURCE_M0 = 124,
	SOURCE_EXEC = 126,
	SOURCE_ZERO = 128, /* then 1 to 64 */
	SOURCE_MINUS_ONE = 193,
	SOURCE_MINUS_SIXTEEN = 208,
	SOURCE_FIRST_FLOAT = 240,
	SOURCE_VCCZ = 251,
	SOURCE_VGPR0 = 256,
};

/* Whether `code` is an inline constant. */
static inline bool gcn_is_constant(unsigned code)
{
	return code >= SOURCE_ZERO && code < SOURCE_VCCZ;
}

/*
 * Appends the operand that has source code `code` and is `register_count` words wide. Returns
 * false if the code is reserved, or if the range extends past the end of its register file.
 */
bool gcn_append_source(struct text *text, const struct gcn_instruction *instruction, unsigned code,
		       unsigned register_count);

#endif
