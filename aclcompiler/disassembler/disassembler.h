/* Formats machine code as a listing, and decodes gfx6 and gfx7, which LLVM can only assemble. */
#ifndef DISASSEMBLER_DISASSEMBLER_H
#define DISASSEMBLER_DISASSEMBLER_H

#include "protocol/disassembly.h"

/* See protocol/disassembly.h for the formats. */
struct decoded_code {
	struct span bytes;
	uint64_t address;
	size_t word_size;	/* 4 for a GPU, 1 for x86 */
	struct span records;	/* of struct instruction_record */
	struct span line_table; /* may be empty */
};

/*
 * Appends a listing of `code`. Words that are not an instruction are listed as data. A branch to an
 * instruction within the code names a label, ".L" and the target's address. A comment "; PATH:LINE"
 * marks each change of the source line. The only failure is ACL_OUT_OF_MEM. Thread-safe.
 */
acl_error listing_append_code(const struct decoded_code *code, struct buffer *listing);

/* Appends the records of `code`, in the syntax of LLVM's assembler. `generation` is 6 or 7. */
void gcn_decode_code(unsigned generation, struct span code, struct buffer *records);

/* Both steps, for `code` that is loaded at `address` and has no line table. */
acl_error gcn_disassemble(unsigned generation, struct span code, uint64_t address,
			  struct buffer *listing);

#endif
