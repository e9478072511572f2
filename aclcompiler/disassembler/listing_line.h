/* The lines of a listing, in the layout that AMD's analysers parse. */
#ifndef DISASSEMBLER_LISTING_LINE_H
#define DISASSEMBLER_LISTING_LINE_H

#include "base/bytes.h"

/*
 * Appends "  TEXT // ADDRESS: WORD...\n". `bytes` is the instruction, and is printed as
 * little-endian numbers of `word_size` bytes, 1 or 4.
 */
void listing_append_instruction(struct buffer *listing, struct span text, uint64_t address,
				struct span bytes, size_t word_size);

/* Appends a .long line for each word of `bytes`, or .byte lines where there is no whole word. */
void listing_append_data(struct buffer *listing, uint64_t address, struct span bytes,
			 size_t word_size);

#endif
