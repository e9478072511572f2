/* The outputs of TASK_DISASSEMBLE and TASK_LINE_TABLE. */
#ifndef PROTOCOL_DISASSEMBLY_H
#define PROTOCOL_DISASSEMBLY_H

#include "base/bytes.h"

/*
 * Decoded code is a sequence of these, each followed by a frame with the instruction's text. The
 * text is empty if the bytes are not an instruction. A branch's offset is its last operand.
 */
struct instruction_record {
	uint32_t size;
	uint32_t is_branch;
	int64_t branch_offset; /* in bytes, from the start of the instruction */
};

/*
 * A line table is a sequence of rows in order of address. A row is a uint64_t address, and a frame
 * with "PATH:LINE".
 */
struct address_range {
	uint64_t start, size;
};

#endif
