/* Fuzzes the gfx6 and gfx7 disassembler. */
#include <stdlib.h>

#include "disassembler/disassembler.h"

/* The comments of a listing must give each byte of the code once, in order. */
static void check_listed_bytes(struct span listing, struct span code)
{
	struct buffer listed_bytes = {};

	while (listing.size) {
		struct span words = span_split(&listing, '\n');

		span_split(&words, '/');
		span_split(&words, ':');
		for (span_take(&words, 1); words.size;) {
			struct span word = span_split(&words, ' ');

			buffer_add_number(&listed_bytes, strtoul(word.data, nullptr, 16),
					  word.size / 2);
		}
	}
	if (!span_equals(buffer_get_span(&listed_bytes), code))
		abort();
	buffer_free(&listed_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span code = { (const char *)data, size };

	for (unsigned generation = 6; generation <= 7; generation++) {
		struct buffer listing = {};

		if (gcn_disassemble(generation, code, 0x100, &listing))
			abort();
		check_listed_bytes(buffer_get_span(&listing), code);
		buffer_free(&listing);
	}
	return 0;
}
