/* Prints a decoded instruction in the syntax of LLVM's assembler. */
#ifndef DISASSEMBLER_FORMAT_H
#define DISASSEMBLER_FORMAT_H

#include "disassembler/decode.h"
#include "internal/text.h"

/* Enough for any instruction's text and its NUL. */
constexpr int GCN_MAX_TEXT_SIZE = 256;

/*
 * Appends the instruction. The last operand of a branch is its offset in words.
 * Returns false, with partial text, if the opcode is unknown or an operand has a reserved value.
 * Fields that the opcode does not use are ignored.
 */
bool gcn_format_instruction(struct text *text, const struct gcn_instruction *instruction);

#endif
