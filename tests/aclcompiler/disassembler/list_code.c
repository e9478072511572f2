/* gcn-list-code GENERATION FILE: prints the listing of a file of raw gfx6 or gfx7 machine code. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "disassembler/disassembler.h"

int main(int argc, char **argv)
{
	struct buffer code = {}, listing = {};
	bool failed = argc != 3 || file_read(argv[2], INT32_MAX, &code) ||
		      gcn_disassemble(span_parse_decimal(span_from_string(argv[1])),
				      buffer_get_span(&code), 0, &listing);

	fputs(buffer_get_span(&listing).data, stdout);
	buffer_free(&listing);
	buffer_free(&code);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
